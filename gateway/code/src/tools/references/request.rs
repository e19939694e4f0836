//! `references`: how a definition or a file is connected to the rest.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::interface::{Interface, Locate, NoShorthands, limit_parser, locate_all};

/// The arguments of `references`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ReferencesRequest {
    /// Bare or qualified; a file for importers and imports
    pub name: String,
    /// What to look for; default uses
    #[arg(long, short, value_enum, default_value_t, hide_default_value = true)]
    pub relation: Relation,
    /// The file of the definition, if several have the name
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// How many steps to follow, from 1 to 3
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=3))]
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
    const DESCRIPTION: &str = "Uses, callers, callees or implementations of a name; importers or imports of a \
        file. Follows scopes, imports and aliases, and leaves out other things of the same name. \
        Uncertain hits are kept and marked.";
    const SUMMARY: &str =
        "Print the uses, callers or implementations of a name, or the importers of a file";
    const EXAMPLES: &str = "Examples:
  xerj refs total --relation callers --path shop/tax.py
  xerj refs shop/tax.py --relation importers";
    const COMMAND: &str = "refs";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        if matches!(self.relation, Relation::Importers | Relation::Imports) {
            self.name = locate(&self.name);
        }
        locate_all([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One use; for `callees`, the definition that is called. Source comes before tests.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReferenceHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// In a document.
    #[serde(flatten)]
    pub location: Location,
    /// Counted from 1.
    pub line: u32,
    /// That line; of a very long one, a piece.
    pub text: String,
    /// The qualified name of the definition around it; for `callees`, of the one that is called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// How sure it is.
    pub resolution: Resolution,
    /// The step at which it was reached, from 1.
    pub depth: u32,
    /// Past the first step: the name, or the file, that it leads to or from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// For `imports`: the indexed files that the line names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imported: Vec<String>,
}

impl Cites for ReferenceHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// What to look for.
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
}

/// How sure a hit is.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// Only the name is the same.
    #[default]
    ByName,
    /// Scopes or imports lead to the definition.
    Resolved,
}

/// What the hits are about.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReferencesSummary {
    /// The definitions that were meant; the first few, if there are many.
    pub definitions: Vec<Definition>,
    /// How many there are.
    pub definition_count: u64,
    /// Uses of the name that resolve to something else.
    pub left_out: Vec<LeftOutUses>,
    /// For `callees`: what is called and not defined in the index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub external: Vec<String>,
}

/// Where something is defined.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Definition {
    /// Its file.
    pub path: String,
    /// The line of the name.
    pub line: u32,
    /// Qualified.
    pub name: String,
    /// Such as `function` or `struct`.
    pub kind: String,
}

/// Uses that belong to something else of the same name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LeftOutUses {
    /// What they resolve to; absent for what is outside the index, and for all past the first few.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Definition>,
    /// How many.
    pub count: u64,
}
