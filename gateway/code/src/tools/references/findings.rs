//! What one step of a search found, and the search through files that each relation shares.

use std::sync::Arc;

use itertools::Itertools;
use xerj_format::lookup::{FileEntry, Filter, Selector};

use super::wanted::Verdict;
use crate::Result;
use crate::parallel::try_map;
use crate::paths::distance;
use crate::resolve::library::Library;
use crate::resolve::resolver::Resolver;
use crate::resolve::source::{Def, Source};
use crate::role::Role;
use crate::tools::references::Resolution;

/// Once there are enough hits, counting stops after this many files.
const FILES_COUNTED: usize = 384;
const FILES_AT_A_TIME: usize = 128;

/// A line that answers the question.
pub(super) struct Citation {
    pub(super) source: Arc<Source>,
    pub(super) line: u32,
    pub(super) resolution: Resolution,
    /// The definition that is cited, where it is not merely the one around the line.
    pub(super) def: Option<Def>,
    /// For `imports`, the files that are imported.
    pub(super) imported: Vec<String>,
}

impl Citation {
    pub(super) fn at(source: &Arc<Source>, line: u32, resolution: Resolution) -> Self {
        Self { source: Arc::clone(source), line, resolution, def: None, imported: Vec::new() }
    }

    pub(super) fn of(def: Def, resolution: Resolution) -> Self {
        let cited = Self::at(&def.source, def.symbol().line, resolution);
        Self { def: Some(def), ..cited }
    }

    pub(super) fn definition(&self) -> Option<Def> {
        self.def.clone().or_else(|| self.source.around(self.line))
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) citations: Vec<Citation>,
    /// For each use that was left out, what it is one of.
    pub(super) left_out: Vec<Option<Def>>,
    /// Names that are called and not defined.
    pub(super) external: Vec<String>,
    /// Other names under which files pass the wanted definitions on.
    pub(super) aliases: Vec<String>,
    pub(super) is_cut_short: bool,
}

impl Findings {
    pub(super) fn add(&mut self, source: &Arc<Source>, line: u32, verdict: Verdict) {
        match verdict {
            Verdict::Kept(resolution) => {
                self.citations.push(Citation::at(source, line, resolution))
            }
            Verdict::LeftOut(def) => self.left_out.push(def),
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.citations.extend(other.citations);
        self.left_out.extend(other.left_out);
        self.external.extend(other.external);
        self.aliases.extend(other.aliases);
        self.is_cut_short |= other.is_cut_short;
    }
}

/// Where and how far one folder is searched.
pub(super) struct Search<'a> {
    pub(super) library: &'a Library<'a>,
    pub(super) filter: &'a Filter,
    pub(super) limit: usize,
}

impl Search<'_> {
    /// The files that have any of these terms.
    pub(super) fn files_with(&self, terms: &[String]) -> Vec<FileEntry> {
        let each = terms
            .iter()
            .unique()
            .map(|it| self.library.select(Selector::References(it), self.filter));
        each.flatten().unique_by(|file| file.key).collect()
    }

    /// Examines files, the most useful first, until that only adds to a count. Those that share
    /// more of their path with `near` come earlier.
    pub(super) fn through(
        &self,
        mut files: Vec<FileEntry>,
        near: &str,
        examine: impl Fn(&Resolver<'_>, &Arc<Source>) -> Result<Findings> + Sync,
    ) -> Result<Findings> {
        if files.len() > FILES_COUNTED {
            files.sort_by_cached_key(|file| (Role::of(&file.path), distance(&file.path, near)));
        }
        let mut found = Findings::default();
        for (batch, files) in files.chunks(FILES_AT_A_TIME).enumerate() {
            if batch * FILES_AT_A_TIME >= FILES_COUNTED && found.citations.len() >= self.limit {
                found.is_cut_short = true;
                break;
            }
            let in_file = |file: &FileEntry| {
                examine(&Resolver::new(self.library), &self.library.read(file.key)?)
            };
            let each = try_map(files, in_file)?;
            each.into_iter().for_each(|in_file| found.absorb(in_file));
        }
        Ok(found)
    }
}
