//! Declares the request and the reply of the `map` tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_api::{Cites, CodeRequest};

use crate::interface::{Interface, Locate, locate_lists};
use crate::path_list;

/// The arguments of `map`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct MapRequest {
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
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
    #[arg(value_name = "PATH")]
    locations: Vec<String>,
}

impl Interface for MapRequest {
    const DESCRIPTION: &str = "An overview of a repository or folder in about 2 KB: its purpose, \
        languages, folders, documents, most used files with their main definitions, and tables.";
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
        self.path.extend(positional.locations);
        locate_lists([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One of the main files. Hits are ordered with the most used file first, and the reply's `total`
/// counts all files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MapHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The file's most used definitions.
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
    /// The qualified name.
    pub name: String,
    /// The kind of definition, such as `function` or `struct`.
    pub kind: String,
    /// The line on which the name is defined.
    pub line: u32,
    /// An estimate of the number of files that use this name.
    pub used_in: u64,
}

/// The part of a map that describes the selected files as a whole.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MapSummary {
    /// The languages, ordered by descending number of files.
    pub languages: Vec<LanguageSize>,
    /// The largest directories, ordered by path.
    pub folders: Vec<FolderSize>,
    /// The number of top-level directories that `folders` omits.
    pub more_folders: u64,
    /// The opening paragraph of the README.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// The documents, with those to read first at the start.
    pub documents: FileList,
    /// The files at the top of the selection that are not documents.
    pub top_files: FileList,
    /// The number of tables that are test data of a source project. The other fields omit them.
    pub fixture_tables: u64,
    /// The directory of test data that has the most of those tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixture_folder: Option<String>,
    /// The datasets that have a table among the selected files. Within each indexed folder, the
    /// largest comes first.
    pub datasets: Vec<DatasetSummary>,
    /// The number of such datasets that `datasets` omits.
    pub more_datasets: u64,
    /// The number of selected tables whose rows have no index, and which are searchable only as
    /// text.
    pub text_only_tables: u64,
    /// The message about the items of `path` that match no file, while others do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_warning: Option<String>,
}

/// The start of a list of files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FileList {
    /// The paths, which are absolute if several folders were mapped.
    pub paths: Vec<String>,
    /// The number of files that `paths` omits.
    pub more: u64,
}

/// A group of tables with the same columns, whose rows form one index.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetSummary {
    /// The name of the index, which has the form `<prefix>-<dataset>`.
    pub index: String,
    /// The number of the dataset's rows in the selected files, which the other fields describe.
    pub rows: u64,
    /// The number of its rows in other files.
    pub other_rows: u64,
    /// The first few of the files that contain the tables.
    pub files: Vec<String>,
    /// The number of files that `files` omits.
    pub more_files: u64,
    /// The columns, in the order of the dataset's first table. `ax_sheet` and `ax_table` follow if
    /// they tell its tables apart.
    pub columns: Vec<DatasetColumn>,
    /// The doubts about whole tables that could make a count or a sum wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// An example query that gives a first look at the selected rows.
    pub query: DatasetQuery,
}

/// A column of a dataset, which is a field of its index.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetColumn {
    /// The name of the field, in snake case.
    pub name: String,
    /// The type of the field, as `_mapping` reports it.
    #[serde(rename = "type")]
    pub kind: String,
    /// Up to three example values.
    pub examples: Vec<Value>,
    /// Remarks on how the values were interpreted, where that is not obvious.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}

/// An HTTP request that can be sent to the node unchanged.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetQuery {
    /// The HTTP method and the path.
    pub request: String,
    /// The JSON body.
    pub body: Value,
}

/// The number of files in one language.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LanguageSize {
    /// The name of the language, as the `language` argument accepts it.
    pub language: String,
    /// The number of files in the language.
    pub files: u64,
}

/// The number of files in one directory.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FolderSize {
    /// The path of the directory, relative to the indexed folder.
    pub path: String,
    /// The number of files in the directory and its subdirectories.
    pub files: u64,
}
