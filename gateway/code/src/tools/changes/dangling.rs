//! Finds the uses that referred to a definition or a file in the base, and refer to nothing now.

use std::collections::HashSet;
use std::sync::Arc;

use xerj_proto::path::{file_name, folder_of};
use xerj_proto::uses::{Import, UseSite};
use xerj_resolve::{Resolver, SourceFile, SymbolDef, Verdict};

use super::changed_files::FileText;
use crate::Result;
use crate::relations::{
    Citation, Findings, FolderSearch, RequestedSymbol, Resolution, imports, uses,
};

/// Two views of one folder.
#[derive(Clone, Copy)]
pub(super) struct DanglingSearch<'a> {
    /// The folder as it is.
    pub(super) current: FolderSearch<'a>,
    /// The folder with the definitions that it had in the base.
    pub(super) base: FolderSearch<'a>,
}

impl DanglingSearch<'_> {
    /// Finds the dangling uses of a definition. `old` is the file that held it, and `new` is that
    /// file now.
    pub(super) fn uses(
        &self,
        def: &SymbolDef,
        old: &FileText,
        new: Option<&FileText>,
    ) -> Result<Findings> {
        let requested = RequestedSymbol::from_def(def.clone());
        let mut found = uses::find(&self.base, &requested, None)?;
        if let Some(new) = new {
            found.citations.retain(|citation| citation.source.path() != new.source.path());
            found.citations.extend(self.uses_in_own_file(&requested, old, new));
        }
        let resolver = Resolver::new(self.current.sources);
        found.citations.retain_mut(|citation| {
            let Some(site) = citation.site else { return true };
            let usage = resolver.resolve(&citation.source, &site);
            // A prototype that was left behind does not replace the function itself.
            let can_replace = |other: &&SymbolDef| {
                let is_c = matches!(def.file.language(), "c" | "cpp" | "objc");
                let is_bodiless = is_c && other.is_declaration() && !def.is_declaration();
                let is_its_class = def.is_constructor() && other.is_type();
                !is_bodiless && !is_its_class && usage.may_refer_to(other)
            };
            if !usage.definitions().any(|other| can_replace(&other)) {
                return true;
            }
            // Several overloads remain, none of which clearly takes these arguments.
            let was_resolved = citation.resolution == Resolution::Resolved;
            citation.resolution = Resolution::ByName;
            was_resolved && usage.is_uncertain()
        });
        Ok(found)
    }

    /// Finds the uses in the file that held the definition. They cannot be resolved against the old
    /// version, so a line counts as certain if the old version has it with such a use.
    fn uses_in_own_file(
        &self,
        requested: &RequestedSymbol,
        old: &FileText,
        new: &FileText,
    ) -> Vec<Citation> {
        let resolver = Resolver::new(self.base.sources);
        let sites_in = |source: &Arc<SourceFile>| -> Vec<UseSite> {
            let sites = source.uses.sites.iter();
            sites.filter(|site| source.name_of(site.expr) == requested.name).copied().collect()
        };
        let mut resolved_lines = HashSet::new();
        let mut other_lines = HashSet::new();
        for site in sites_in(&old.source) {
            let text = old.lines.line(site.line).trim();
            match resolver.judge(&resolver.resolve(&old.source, &site), &requested.defs) {
                Verdict::Resolved => resolved_lines.insert(text),
                Verdict::LeftOut(_) => other_lines.insert(text),
                Verdict::Possible => false,
            };
        }
        let cite = |site: UseSite| {
            let text = new.lines.line(site.line).trim();
            let is_certain = resolved_lines.contains(text);
            let resolution = if is_certain { Resolution::Resolved } else { Resolution::ByName };
            let citation = Citation::at(&new.source, site.line, resolution);
            (is_certain || !other_lines.contains(text))
                .then_some(Citation { site: Some(site), ..citation })
        };
        sites_in(&new.source).into_iter().filter_map(cite).collect()
    }

    /// Finds the imports of a file that is gone.
    pub(super) fn imports(&self, old: &FileText) -> Result<Findings> {
        let mut found = imports::importers(&self.base, &old.source)?;
        let resolver = Resolver::new(self.current.sources);
        found.citations.retain(|Citation { source, line, .. }| {
            let is_replaced = |import: &Import| {
                let (files, is_certain) = resolver.imported_files(source, import);
                is_certain && files.iter().any(|path| replaces(path, old.source.path()))
            };
            let mut on_line = source.uses.imports.iter().filter(|import| import.line == *line);
            !on_line.any(is_replaced)
        });
        Ok(found)
    }
}

/// Returns whether the file at `path` provides the module that `old_path` provided, as `tax.ts` or
/// `tax/index.js` does for `tax.js`. In Go, any file of the same directory does.
fn replaces(path: &str, old_path: &str) -> bool {
    fn module_name(path: &str) -> &str {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        if ["__init__", "index", "mod"].contains(&stem) { file_name(folder_of(path)) } else { stem }
    }
    module_name(path) == module_name(old_path)
        || (path.ends_with(".go") && folder_of(path) == folder_of(old_path))
}
