//! Holds the results of one step of a `references` search.

use std::sync::Arc;

use xerj_resolve::{Exclusion, SourceFile, SymbolDef, Verdict};

use crate::tools::references::Resolution;

/// A line that will become a hit.
pub(super) struct Citation {
    pub(super) source: Arc<SourceFile>,
    pub(super) line: u32,
    pub(super) resolution: Resolution,
    /// The cited definition, if the citation is of a definition and not of a use.
    pub(super) def: Option<SymbolDef>,
    /// For the `imports` relation, the files that the line imports.
    pub(super) imported: Vec<String>,
}

impl Citation {
    /// Cites a line of a file.
    pub(super) fn at(source: &Arc<SourceFile>, line: u32, resolution: Resolution) -> Self {
        Self { source: Arc::clone(source), line, resolution, def: None, imported: Vec::new() }
    }

    /// Cites a definition, at the line of its name.
    pub(super) fn of(def: SymbolDef, resolution: Resolution) -> Self {
        let cited = Self::at(&def.file, def.symbol().line, resolution);
        Self { def: Some(def), ..cited }
    }

    /// Returns the cited definition, or else the definition that encloses the line.
    pub(super) fn definition(&self) -> Option<SymbolDef> {
        self.def.clone().or_else(|| self.source.enclosing_def(self.line))
    }
}

/// The results of one step of a search.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) citations: Vec<Citation>,
    /// The reason for each use that was left out.
    pub(super) left_out: Vec<Exclusion>,
    /// The names that are called but are not defined in the index.
    pub(super) external: Vec<String>,
    /// Other names under which files re-export the requested definitions.
    pub(super) aliases: Vec<String>,
    /// Whether the search stopped early, so that there may be more results.
    pub(super) is_incomplete: bool,
}

impl Findings {
    /// Records the use on `line` as a citation or as left out, according to the verdict.
    pub(super) fn add(&mut self, source: &Arc<SourceFile>, line: u32, verdict: Verdict) {
        match verdict {
            Verdict::Resolved => {
                self.citations.push(Citation::at(source, line, Resolution::Resolved))
            }
            Verdict::Possible => {
                self.citations.push(Citation::at(source, line, Resolution::ByName))
            }
            Verdict::LeftOut(reason) => self.left_out.push(reason),
        }
    }

    pub(super) fn resolved_count(&self) -> usize {
        self.citations.iter().filter(|citation| citation.resolution == Resolution::Resolved).count()
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.citations.extend(other.citations);
        self.left_out.extend(other.left_out);
        self.external.extend(other.external);
        self.aliases.extend(other.aliases);
        self.is_incomplete |= other.is_incomplete;
    }
}
