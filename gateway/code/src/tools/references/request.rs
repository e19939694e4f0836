//! Declares the request and the reply of the `references` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::interface::{Interface, Locate, NoShorthands, limit_parser, locate_lists};
use crate::path_list;
use crate::relations::Resolution;

/// The arguments of `references`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ReferencesRequest {
    /// Bare or qualified; a file for importers and imports
    pub name: String,
    /// What to look for; default uses
    #[arg(long, short, value_enum, default_value_t, hide_default_value = true)]
    pub relation: Relation,
    /// Give the chains of calls from name to this one
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The definition's file, or FILE:LINE for one overload
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Only uses in this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// How many steps to follow: up to 3, or 16 for tests and to
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    /// How many hits; default 50
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for ReferencesRequest {
    const NAME: &str = "references";
    type Hit = ReferenceHit;
    type Summary = ReferencesSummary;
}

impl Interface for ReferencesRequest {
    const DESCRIPTION: &str = "Uses, callers, callees or implementations of a name, the tests that \
        reach it, or the calls that lead from it to another; importers or imports of a file. Unlike \
        grep, it follows imports, types and overloads. Possible hits are marked ?.";
    const SUMMARY: &str =
        "Print the uses, callers, tests or implementations of a name, or the importers of a file";
    const EXAMPLES: &str = "Examples:
  xerj refs total --relation callers --path shop/tax.py
  xerj refs total --relation tests
  xerj refs monthly --to total      the chains of calls between them
  xerj refs shop/tax.py --relation importers";
    const COMMAND: &str = "refs";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        if matches!(self.relation, Relation::Importers | Relation::Imports) {
            self.name = locate(&self.name);
        }
        locate_lists([&mut self.path, &mut self.within, &mut self.exclude], locate);
        Ok(())
    }
}

/// One use or, for `callees`, one called definition. Resolved hits come first, and
/// among them hits in source code come before hits in tests.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReferenceHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The line number, counted from 1.
    pub line: u32,
    /// The text of the line, or part of it if it is very long.
    pub text: String,
    /// The qualified name of the enclosing definition or, for `callees`, of the called definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Whether the hit was resolved or only matched by name.
    pub resolution: Resolution,
    /// The step at which the hit was found, counted from 1.
    pub depth: u32,
    /// After the first step, the name or the file through which the hit was reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// With `to`, the number of the chain that this call is in, counted from 1. `depth` is then the
    /// call's position in that chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain: Option<u32>,
    /// With `to`, the qualified name of the definition that is called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    /// For `imports`, the indexed files that the line imports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imported: Vec<String>,
}

impl Cites for ReferenceHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The kind of connection to look for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// Every use: calls, imports, types and values.
    #[default]
    Uses,
    /// Calls of it, cited at the call.
    Callers,
    /// What it calls, cited at the definition.
    Callees,
    /// Its subtypes, cited at the subtype.
    Implementations,
    /// The files that import it, cited at the import.
    Importers,
    /// What it imports, cited at the import.
    Imports,
    /// The tests that reach it, directly or through other code.
    Tests,
}

/// The part of a reply of `references` that describes what the hits refer to.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReferencesSummary {
    /// The definitions that matched the requested name, or the first few if there are many.
    pub definitions: Vec<Definition>,
    /// The total number of definitions that matched.
    pub definition_count: u64,
    /// The number of hits in the total that are resolved. The others are possible.
    pub resolved: u64,
    /// The path to which the hits were limited, by `within` or by a `path` without a definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The uses of the name that were left out because they cannot refer to these definitions.
    pub left_out: Vec<LeftOutUses>,
    /// For `callees`, the called names that the index does not define.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub external: Vec<String>,
}

/// The location and name of a definition.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Definition {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The line on which the name is defined.
    pub line: u32,
    /// The qualified name.
    pub name: String,
    /// The kind of definition, such as `function` or `struct`.
    pub kind: String,
    /// The text of the line, if there are several definitions to choose from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Cites for Definition {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// A group of uses that refer to something else of the same name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LeftOutUses {
    /// Why the uses were left out.
    pub reason: LeftOutReason,
    /// The definition that the uses refer to, if it is one of the most used few.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Definition>,
    /// The number of uses in the group.
    pub count: u64,
}

/// The reason why a use cannot refer to the requested definitions.
#[derive(
    Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize,
)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutReason {
    /// It refers to another definition in the index.
    #[default]
    OtherDefinition,
    /// It refers to something outside the index, or to a local value.
    External,
    /// Its receiver has another type.
    OtherReceiver,
    /// It has too few or too many arguments.
    ArgumentCount,
    /// The definition is not visible from its file.
    NotVisible,
    /// Its language cannot call that of the definition.
    OtherLanguage,
}
