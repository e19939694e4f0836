//! Declares the request of the `read` tool.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use xerj_api::CodeRequest;

use super::entry_page::EntryPage;
use super::location::split_trace;
use super::reply::{ReadHit, ReadSummary};
use crate::interface::{Interface, Locate};
use crate::{Result, ToolError};

const MAX_LOCATIONS: usize = 40;
const MAX_LOCATION_BYTES: usize = 4096;

/// The arguments of `read`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields, remote = "Self")]
pub struct ReadRequest {
    /// A file, a.py:40, a.py:40-90, or a folder or glob to list
    #[serde(alias = "file_path", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Several of those, in one call
    #[arg(long, value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The first line, counted from 1
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    /// The last line; by default 200 lines are read
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// A definition, heading or key in the file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["start_line", "end_line"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A document's page, slide, cell or sheet, by its position
    #[arg(long, value_name = "N")]
    #[arg(conflicts_with_all = ["start_line", "end_line", "symbol", "outline"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// List the definitions, headings or keys of the file or symbol
    #[arg(long, conflicts_with_all = ["start_line", "end_line"])]
    pub outline: bool,
    /// Entries to skip in an outline or listing; else the first line
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// How many entries or lines
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Look in this installed dependency instead
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Reply size in tokens; up to 6000 over MCP
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    pub max_tokens: Option<usize>,
}

/// The further locations on the command line.
#[derive(clap::Args)]
pub struct MoreLocations {
    /// More locations, which share the reply
    #[arg(value_name = "MORE")]
    more_locations: Vec<String>,
}

impl Serialize for ReadRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for ReadRequest {
    /// Also accepts a list as `path`, and a single location as `paths`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        if fields.get("path").is_some_and(Value::is_array) && !fields.contains_key("paths") {
            let list = fields.remove("path").unwrap_or_default();
            fields.insert("paths".to_owned(), list);
        }
        if let Some(only) = fields.get_mut("paths").filter(|paths| paths.is_string()) {
            *only = Value::Array(vec![only.take()]);
        }
        let mut track = serde_path_to_error::Track::new();
        let tracked = serde_path_to_error::Deserializer::new(Value::Object(fields), &mut track);
        Self::deserialize(tracked)
            .map_err(|error| serde::de::Error::custom(format!("{}: {error}", track.path())))
    }
}

impl ReadRequest {
    /// Returns the distinct locations of `path` and `paths`, in order.
    pub fn locations(&self) -> Vec<&str> {
        let path = self.path.iter().filter(|path| !path.is_empty());
        path.chain(&self.paths).flat_map(|text| split_trace(text)).unique().collect()
    }

    pub(super) fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref().filter(|symbol| !symbol.is_empty())
    }

    pub(super) fn entry_page(&self) -> EntryPage {
        let limit = self.limit.map(|limit| limit as usize);
        EntryPage { offset: self.offset.unwrap_or(0) as usize, limit }
    }

    /// Returns whether the request asks for a part of a file, and so cannot be a listing.
    pub(super) fn needs_one_file(&self) -> bool {
        let number = self.start_line.or(self.end_line).or(self.page);
        number.is_some() || self.symbol().is_some() || self.outline
    }

    /// Rejects a request that is too large, or whose arguments contradict each other.
    pub(super) fn check(&self) -> Result<()> {
        let has_range = self.start_line.or(self.end_line).is_some();
        let has_count = self.offset.or(self.limit).is_some() && !self.outline;
        let has_section = self.symbol().is_some() || self.outline;
        let selectors = [has_range || has_count, has_section, self.page.is_some()];
        let problem = if selectors.into_iter().filter(|is_given| *is_given).count() > 1 {
            "give lines, or `symbol`, or `page`, or `outline`, and not several".to_owned()
        } else if self.start_line.and(self.offset).is_some() {
            "start_line and offset both give the first line; give one".to_owned()
        } else if self.end_line.and(self.limit).is_some() {
            "end_line and limit both give the last line; give one".to_owned()
        } else if self.limit == Some(0) {
            "limit must be at least 1".to_owned()
        } else if self.locations().len() > MAX_LOCATIONS {
            format!("one call reads up to {MAX_LOCATIONS} locations; split the list")
        } else if self.paths.iter().any(|path| path.len() > MAX_LOCATION_BYTES) {
            format!("a location is over {MAX_LOCATION_BYTES} bytes; shorten it")
        } else {
            return Ok(());
        };
        Err(ToolError::Invalid(problem))
    }
}

impl CodeRequest for ReadRequest {
    const NAME: &str = "read";
    type Hit = ReadHit;
    type Summary = ReadSummary;
}

impl Interface for ReadRequest {
    const DESCRIPTION: &str = "Read files with line numbers: a range, one definition, or an \
        outline. path:LINE gives the definition around that line, also for a CI log's path or a \
        whole stack trace. A folder or glob lists its files, in place of ls and find.";
    const SUMMARY: &str = "Print lines, a definition or the outline of a file, or list a folder";
    const EXAMPLES: &str = "Examples:
  xerj read shop/cart.py:7          the definition around line 7
  xerj read shop/cart.py:1-40 shop/tax.py
  xerj read shop/cart.py --symbol Cart.due
  xerj read shop/cart.py --outline
  xerj read manual.pdf --page 12
  xerj read shop                    the files in a folder
  xerj read 'test_*.py'";

    type Shorthands = MoreLocations;

    fn complete(&mut self, more: MoreLocations, locate: Locate<'_>) -> Result<(), &'static str> {
        self.paths.extend(more.more_locations);
        if self.path.is_none() && self.paths.is_empty() {
            return Err("give a file or a location to read, or a folder such as . to list");
        }
        for path in self.path.iter_mut().chain(&mut self.paths) {
            *path = locate(path);
        }
        Ok(())
    }
}
