//! Declares the request and the hits of the `def` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::interface::{Interface, Locate, NoShorthands, limit_parser, locate_lists};
use crate::path_list;

/// The arguments of `def`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct DefRequest {
    /// One or several with commas: open, io::Reader, scripts.build
    pub name: String,
    /// Only this kind, such as function, class or key
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Only this language, such as python
    #[arg(long, short = 't', value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Look in this installed dependency instead
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// How many for each name; default 10
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for DefRequest {
    const NAME: &str = "def";
    type Hit = DefHit;
    type Summary = DefSummary;
}

impl Interface for DefRequest {
    const DESCRIPTION: &str = "Where functions, types or other names are defined, with their code. \
        Takes names as stack traces spell them, and key paths of JSON, YAML and TOML. A misspelt \
        name gets suggestions.";
    const SUMMARY: &str = "Print the definitions of a name";
    const EXAMPLES: &str = "Examples:
  xerj def Session.open
  xerj def Reader --kind struct --path src
  xerj def 'with_tax, monthly'
  xerj def 'com.shop.Cart$Line.lambda$due$0'
  xerj def scripts.build";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        locate_lists([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One definition. Hits are ordered with source code before tests, and full definitions before
/// prototypes. Keys come last.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DefHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The line on which the name is defined, counted from 1.
    pub line: u32,
    /// The last line of the definition, inclusive.
    pub end_line: u32,
    /// The unqualified name.
    pub name: String,
    /// The kind of definition, such as `function` or `struct`.
    pub kind: String,
    /// The names of the enclosing definitions, joined by dots.
    pub container: Option<String>,
    /// The text from `line` to `end_line`, or only its start if `clipped` is set.
    pub text: String,
    /// Whether the definition is longer than `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The lines of the definition directly above `line`, such as comments, attributes or a return
    /// type.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub preamble: String,
    /// The name in the request that this definition answers.
    pub requested: String,
}

/// The part of a reply of `def` that describes each requested name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DefSummary {
    /// The outcome for each name, in the order of the request.
    pub names: Vec<NameResult>,
}

/// The outcome for one name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct NameResult {
    /// The name as it was given.
    pub name: String,
    /// The number of its definitions, including those beyond `limit`.
    pub total: u64,
    /// Whether too many files have such a key to count them all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub total_is_lower_bound: bool,
    /// The shorter name that matched, if no definition has all the qualifiers that were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_as: Option<String>,
    /// Similar names, if there is no definition.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
}

impl Cites for DefHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}
