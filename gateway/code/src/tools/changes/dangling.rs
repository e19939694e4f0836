//! Finds the uses that referred to a definition or a file in the base, and refer to nothing now.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::{file_name, folder_of};
use xerj_proto::uses::{FactKind, Import, SymbolExpr, UseRole, UseSite, term_of_use};
use xerj_resolve::{Resolver, SourceFile, SymbolDef, Verdict};

use super::changed_files::FileText;
use super::inheritance::{is_abstract, lacks_body};
use crate::Result;
use crate::relations::{
    Citation, Findings, FolderSearch, RequestedSymbol, Resolution, imports, uses,
};

/// The number of names that are followed when a file has lost many.
const MAX_LOST_NAMES: usize = 40;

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
        let needs_body = def.is_function()
            && !def.is_declaration()
            && !is_abstract(def, &old.lines)
            && !new.is_some_and(|new| self.has_implementation(new, def));
        let mut has_no_body = HashMap::new();
        found.citations.retain_mut(|citation| {
            let Some(site) = citation.site else { return true };
            let usage = resolver.resolve(&citation.source, &site);
            let mut can_replace = |other: &&SymbolDef| {
                // A prototype or an interface's method does not replace the function itself.
                let is_bodiless = needs_body
                    && *has_no_body
                        .entry((other.file.id, other.symbol().line))
                        .or_insert_with(|| lacks_body(&self.current, other));
                let is_its_class = def.is_constructor() && other.is_type();
                !is_bodiless && !is_its_class && usage.may_refer_to(other)
            };
            if !usage.definitions().any(|other| can_replace(&other)) {
                return true;
            }
            // Another overload now takes the call, but its types may not fit.
            let is_overload = |other: &SymbolDef| {
                site.role == UseRole::Call
                    && other.is_function()
                    && other.file.path() == def.file.path()
                    && other.symbol().container == def.symbol().container
            };
            let was_resolved = citation.resolution == Resolution::Resolved;
            citation.resolution = Resolution::ByName;
            was_resolved && (usage.is_uncertain() || usage.definitions().any(is_overload))
        });
        Ok(found)
    }

    /// Returns whether the class of an old method still has or inherits that method with a body.
    fn has_implementation(&self, new: &FileText, method: &SymbolDef) -> bool {
        let resolver = Resolver::new(self.current.sources);
        let owners = new.source.named(method.owner_name());
        let mut members = owners.flat_map(|owner| resolver.members_of(&owner, method.name()));
        method.is_member() && members.any(|member| !lacks_body(&self.current, &member))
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

    /// Finds the uses of the names that a file no longer imports or exports.
    pub(super) fn lost_names(&self, old: &FileText, new: &FileText) -> Result<Findings> {
        let now = Resolver::new(self.current.sources);
        let has_wildcard = new.source.uses.imports.iter().any(|import| import.is_wildcard);
        let mut found = Findings::default();
        for name in lost_names(old, new).take(MAX_LOST_NAMES) {
            let is_named = |source: &SourceFile, site: &UseSite| source.name_of(site.expr) == name;
            for site in new.source.uses.sites.iter().filter(|site| is_named(&new.source, site)) {
                let is_unbound = matches!(
                    new.source.uses.expr(site.expr),
                    SymbolExpr::Free(_) | SymbolExpr::Scoped(..)
                );
                if is_unbound && now.resolve(&new.source, site).definitions().next().is_none() {
                    // A wildcard import of a dependency may provide the name now.
                    let resolution =
                        if has_wildcard { Resolution::ByName } else { Resolution::Resolved };
                    found.citations.push(Citation::at(&new.source, site.line, resolution));
                }
            }
            let users = self.base.files_with(&[term_of_use(name).into_owned()]);
            found.merge(self.base.examine_files(users, new.source.path(), |before, source| {
                let now = Resolver::new(self.current.sources);
                let is_defined = |resolver: &Resolver<'_>, site: &UseSite| {
                    resolver.resolve(source, site).definitions().next().is_some()
                };
                let is_dangling = |site: &&UseSite| {
                    let may_come_from_file = site.role == UseRole::Import
                        || matches!(source.uses.expr(site.expr), SymbolExpr::Member(..));
                    may_come_from_file
                        && is_named(source, site)
                        && !is_defined(&now, site)
                        && is_defined(before, site)
                };
                let sites = source.uses.sites.iter().filter(is_dangling);
                let citations =
                    sites.map(|site| Citation::at(source, site.line, Resolution::Resolved));
                Ok(Findings { citations: citations.collect(), ..Findings::default() })
            })?);
        }
        Ok(found)
    }

    /// Finds the imports of a moved file that led to a file only from its old place.
    pub(super) fn imports_of_moved(&self, old: &FileText, new: &FileText) -> Findings {
        let lines_leading_to_files = |file: &FileText, search: &FolderSearch<'_>| -> Vec<u32> {
            let citations = imports::imports(search, &file.source).citations.into_iter();
            let certain = citations.filter(|citation| citation.resolution == Resolution::Resolved);
            certain.map(|citation| citation.line).collect()
        };
        let old_lines = lines_leading_to_files(old, &self.base).into_iter();
        let worked: HashSet<_> = old_lines.map(|line| old.lines.line(line)).collect();
        let working = lines_leading_to_files(new, &self.current);
        let lines = new.source.uses.imports.iter().map(|import| import.line);
        let broken =
            lines.filter(|line| !working.contains(line) && worked.contains(new.lines.line(*line)));
        let citations = broken.map(|line| Citation::at(&new.source, line, Resolution::Resolved));
        Findings { citations: citations.collect(), ..Findings::default() }
    }
}

/// Returns the names that the old version imported or exported, and that the new one does not.
pub(super) fn lost_names<'a>(
    old: &'a FileText,
    new: &'a FileText,
) -> impl Iterator<Item = &'a str> {
    fn names(source: &SourceFile) -> impl Iterator<Item = &str> {
        let imported = source.uses.imports.iter().map(|import| source.local_name(import));
        let exports = source.uses.facts.iter().filter(|fact| fact.kind == FactKind::Export);
        imported.chain(exports.map(|fact| source.name_of(fact.subject)))
    }
    let kept: HashSet<_> = names(&new.source).collect();
    // A definition that was removed has a hit of its own.
    let is_removed = |name: &str| {
        old.source.named(name).next().is_some() && new.source.named(name).next().is_none()
    };
    names(&old.source)
        .filter(move |name| !name.is_empty() && !kept.contains(name) && !is_removed(name))
        .unique()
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
