//! `map`: what a repository is.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_api::{Cites, CodeRequest};

use crate::interface::{Interface, Locate, locate_all};

/// The arguments of `map`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct MapRequest {
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Reply size in tokens; default 600
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
}

impl CodeRequest for MapRequest {
    const NAME: &str = "map";
    type Hit = MapHit;
    type Summary = MapSummary;
}

/// Lets the path be typed without its flag.
#[derive(clap::Args)]
pub struct PositionalPath {
    /// The same as --path
    #[arg(value_name = "PATH", conflicts_with = "path")]
    location: Option<String>,
}

impl Interface for MapRequest {
    const DESCRIPTION: &str = "An overview of a repository or folder in about 2 KB: languages, folders, the most \
        used files and their main definitions, tables with their columns, and the state of the index.";
    const SUMMARY: &str = "Print an overview of a repository";
    const EXAMPLES: &str = "Examples:
  xerj map
  xerj map src/net --max-tokens 2000";
    const NODE_APPLIES_MAX_TOKENS: bool = true;

    type Shorthands = PositionalPath;

    fn complete(
        &mut self,
        positional: PositionalPath,
        locate: Locate<'_>,
    ) -> Result<(), &'static str> {
        self.path = positional.location.or(self.path.take());
        locate_all([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One of the main files, those that the rest refers to most first. `total` counts all files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MapHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// Those of its definitions that are referred to most.
    pub symbols: Vec<MapSymbol>,
}

impl Cites for MapHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// One of the main definitions of a file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MapSymbol {
    /// Qualified.
    pub name: String,
    /// Such as `function` or `struct`.
    pub kind: String,
    /// The line of the name.
    pub line: u32,
    /// Files that use this name.
    pub used_in: u64,
}

/// Of the files as a whole.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MapSummary {
    /// The largest first.
    pub languages: Vec<LanguageSize>,
    /// The largest, in the order of their paths.
    pub folders: Vec<FolderSize>,
    /// Folders at the top that the list leaves out.
    pub more_folders: u64,
    /// What the README says first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Those with a table among the files, the largest of each folder first.
    pub datasets: Vec<DatasetSummary>,
    /// Tables among the files whose rows have no index.
    pub text_only_tables: u64,
}

/// Tables with the same columns, whose rows are one index.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetSummary {
    /// `<prefix>-<dataset>`.
    pub index: String,
    /// Of all its tables.
    pub rows: u64,
    /// The first of the files that they are in.
    pub files: Vec<String>,
    /// Files that the list leaves out.
    pub more_files: u64,
    /// In the order of its first table.
    pub columns: Vec<DatasetColumn>,
    /// A first look at it.
    pub query: DatasetQuery,
}

/// A field of a dataset's rows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetColumn {
    /// In snake case.
    pub name: String,
    /// As in `_mapping`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Up to three of its values.
    pub examples: Vec<Value>,
    /// How it was read, where that is not plain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}

/// A request that can be sent as it is.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetQuery {
    /// A method and a path.
    pub request: String,
    /// Its JSON.
    pub body: Value,
}

/// How much there is of a language.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LanguageSize {
    /// As in the `language` argument.
    pub language: String,
    /// Files in it.
    pub files: u64,
}

/// How large a folder is.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FolderSize {
    /// Relative to the indexed folder.
    pub path: String,
    /// Files in it and below it.
    pub files: u64,
}
