//! Holds the results of one step of a search.

use std::sync::Arc;

use xerj_proto::uses::{UseRole, UseSite};
use xerj_resolve::{Exclusion, SourceFile, SymbolDef, Verdict};

use super::Resolution;

/// A line that will become a hit.
#[derive(Clone)]
pub(crate) struct Citation {
    pub(crate) source: Arc<SourceFile>,
    pub(crate) line: u32,
    pub(crate) resolution: Resolution,
    /// The cited definition, if the citation is of a definition and not of a use.
    pub(crate) def: Option<SymbolDef>,
    /// For the `imports` relation, the files that the line imports.
    pub(crate) imported: Vec<String>,
    /// The cited use, if the file was parsed.
    pub(crate) site: Option<UseSite>,
    /// Whether nothing but the name connects the use with the definition. Any other possible use
    /// has a known target, such as an interface's method that the definition implements.
    pub(crate) is_guess: bool,
}

impl Citation {
    /// Cites a line of a file.
    pub(crate) fn at(source: &Arc<SourceFile>, line: u32, resolution: Resolution) -> Self {
        Self {
            source: Arc::clone(source),
            line,
            resolution,
            def: None,
            imported: Vec::new(),
            site: None,
            is_guess: false,
        }
    }

    /// Cites a definition, at the line of its name.
    pub(crate) fn of(def: SymbolDef, resolution: Resolution) -> Self {
        let cited = Self::at(&def.file, def.symbol().line, resolution);
        Self { def: Some(def), ..cited }
    }

    pub(crate) fn is_import(&self) -> bool {
        self.site.is_some_and(|site| site.role == UseRole::Import)
    }

    /// Returns the cited definition, or else the definition that encloses the line.
    pub(crate) fn definition(&self) -> Option<SymbolDef> {
        self.def.clone().or_else(|| self.source.enclosing_def(self.line))
    }
}

/// The decision on one use.
#[derive(Clone)]
pub(super) struct Judgement {
    pub(super) verdict: Verdict,
    /// See [`Citation::is_guess`].
    pub(super) is_guess: bool,
}

/// The results of one step of a search.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) citations: Vec<Citation>,
    /// The reason for each use that was left out.
    pub(crate) left_out: Vec<Exclusion>,
    /// The names that are called but are not defined in the index.
    pub(crate) external: Vec<String>,
    /// Other names under which files re-export the requested definitions.
    pub(crate) aliases: Vec<String>,
    /// Whether the search stopped early, so that there may be more results.
    pub(crate) is_incomplete: bool,
}

impl Findings {
    /// Records the use on `line` as a citation or as left out, according to the judgement.
    pub(super) fn add(
        &mut self,
        source: &Arc<SourceFile>,
        line: u32,
        site: Option<UseSite>,
        Judgement { verdict, is_guess }: Judgement,
    ) {
        let resolution = match verdict {
            Verdict::Resolved => Resolution::Resolved,
            Verdict::Possible => Resolution::ByName,
            Verdict::LeftOut(reason) => return self.left_out.push(reason),
        };
        self.citations.push(Citation { site, is_guess, ..Citation::at(source, line, resolution) });
    }

    pub(crate) fn resolved_count(&self) -> usize {
        self.citations.iter().filter(|citation| citation.resolution == Resolution::Resolved).count()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.citations.extend(other.citations);
        self.left_out.extend(other.left_out);
        self.external.extend(other.external);
        self.aliases.extend(other.aliases);
        self.is_incomplete |= other.is_incomplete;
    }
}
