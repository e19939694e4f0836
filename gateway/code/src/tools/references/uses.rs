//! Implements the `uses` and `callers` relations. The `implementations` relation also uses this
//! search to find subtypes.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use xerj_format::lookup::{FileEntry, FileSelector, TrigramQuery};
use xerj_proto::uses::{
    FactKind, SymbolExpr, SymbolExprId, UNREAD_TERM, UseRole, UseSite, term_of_use,
};

use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use super::requested_symbol::{RequestedSymbol, UseVerdict};
use crate::Result;
use crate::lines::FileLines;
use crate::pending::name_regex;
use crate::resolve::family::LanguageFamily;
use crate::resolve::imported_files::importer_terms;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{SourceFile, SymbolDef};
use crate::tools::references::Resolution;

/// The maximum number of names, including aliases, under which a definition is searched for.
const MAX_ALIASES: usize = 16;

const CASE_INSENSITIVE_LANGUAGES: &[&str] = &["cmake", "fortran", "php", "powershell", "sql"];

/// Finds the uses of the requested symbol that have the given role, or all uses if `role` is
/// `None`. It also follows the aliases under which files re-export the symbol.
pub(super) fn find(
    search: &FolderSearch<'_>,
    requested: &RequestedSymbol,
    role: Option<UseRole>,
) -> Result<Findings> {
    let mut names = IndexSet::from([requested.name.clone()]);
    let mut defs = requested.defs.clone();
    // A constructor is called by the name of its class.
    let classes = requested.defs.iter().filter_map(SymbolDef::constructed_class);
    let classes: Vec<_> = classes.filter(|class| !requested.defs.contains(class)).collect();
    names.extend(classes.iter().map(|class| class.name().to_owned()));
    defs.extend(classes.iter().cloned());
    let with_classes = RequestedSymbol { name: requested.name.clone(), defs };
    let near = requested.defs.first().map_or("", |def| def.source.path());
    let default_exporters = with_classes.defs.iter().filter(|def| is_default_export(def));
    let default_exporters: Vec<_> =
        default_exporters.map(|def| def.source.path().to_owned()).collect();

    let mut found = Findings::default();
    let own_name_count = names.len();
    let mut next = 0;
    while let Some(name) = names.get_index(next).filter(|_| next < MAX_ALIASES).cloned() {
        let is_class = next > 0 && classes.iter().any(|class| class.name() == name);
        let name_search = NameSearch {
            requested: &with_classes,
            name: &name,
            role: if is_class { Some(UseRole::Call) } else { role },
            is_alias: next >= own_name_count,
        };
        let files = search.files_with(&[term_of_use(&name).into_owned()]);
        let mut for_name = name_search.in_files(search, files, near)?;
        if next == 0 && !default_exporters.is_empty() {
            let terms: Vec<_> = default_exporters
                .iter()
                .flat_map(|path| importer_terms(search.cache, path))
                .collect();
            let name_search = NameSearch { name: "default", is_alias: true, ..name_search };
            let files = search.files_with(&terms);
            for_name.merge(name_search.in_files(search, files, near)?);
        }
        names.extend(for_name.aliases.drain(..));
        found.merge(for_name);
        next += 1;
    }
    found.is_incomplete |= names.len() > MAX_ALIASES;
    if role != Some(UseRole::Supertype) {
        found.merge(in_unparsed_files(search, requested, role.is_some())?);
    }
    Ok(found)
}

fn is_default_export(def: &SymbolDef) -> bool {
    def.source.facts_about(FactKind::Export, "default", 0).any(|fact| def.is(fact.object))
}

/// A search for one of the names under which the requested definitions are known.
#[derive(Clone, Copy)]
struct NameSearch<'a> {
    requested: &'a RequestedSymbol,
    name: &'a str,
    role: Option<UseRole>,
    /// Whether the name is an alias. A use of an alias counts only if it resolves to a requested
    /// definition, or is a member of something that may be a module.
    is_alias: bool,
}

impl NameSearch<'_> {
    fn in_files(
        &self,
        search: &FolderSearch<'_>,
        files: Vec<FileEntry>,
        near: &str,
    ) -> Result<Findings> {
        search.examine_files(files, near, |resolver, source| Ok(self.in_file(resolver, source)))
    }

    /// Returns, for each expression in the file, whether it ends in the name that is searched for.
    fn matching_expressions(&self, source: &SourceFile) -> Vec<bool> {
        let uses = &source.uses;
        let ignores_case = CASE_INSENSITIVE_LANGUAGES.contains(&source.record.language.as_str());
        let is_name = |name: &str| {
            name == self.name || (ignores_case && name.eq_ignore_ascii_case(self.name))
        };
        let mut is_named = Vec::with_capacity(uses.exprs.len());
        for (id, expr) in (0..).zip(&uses.exprs) {
            let is_known = |id: SymbolExprId| is_named.get(id as usize) == Some(&true);
            let is_match = match *expr {
                SymbolExpr::Either(first, second) => is_known(first) || is_known(second),
                SymbolExpr::Imported(position) if self.name == "default" => {
                    let import = uses.imports.get(position as usize);
                    import.is_some_and(|import| matches!(source.name(import.name), "" | "default"))
                }
                _ => is_name(source.name_of(id)),
            };
            is_named.push(is_match);
        }
        is_named
    }

    /// Finds the uses of the name in one file, and the aliases under which the file re-exports it.
    fn in_file(&self, resolver: &Resolver<'_>, source: &Arc<SourceFile>) -> Findings {
        let uses = &source.uses;
        let matching = self.matching_expressions(source);
        let is_named = |expr: SymbolExprId| matching.get(expr as usize) == Some(&true);

        let mut found = Findings::default();
        let sites = uses.sites.iter().filter(|site| {
            is_named(site.expr)
                && (self.role.is_none_or(|role| role == site.role) || site.role == UseRole::Import)
        });
        // Subtypes are found through facts, because a supertype may be named on a line that is not
        // the subtype's and that has no recorded use.
        let facts = uses.facts.iter().filter(|fact| is_named(fact.object));
        let supertypes: Vec<_> = facts
            .clone()
            .filter(|fact| {
                fact.kind == FactKind::Supertype && self.role == Some(UseRole::Supertype)
            })
            .collect();
        let sites = sites
            .filter(|site| self.role != Some(UseRole::Supertype) || site.role == UseRole::Import);
        for (site, targets) in resolver.resolve_sites(source, sites) {
            let Some(verdict) = self.judge(resolver, source, site.expr, &targets) else {
                continue;
            };
            if let UseVerdict::Kept(_) = verdict
                && let SymbolExpr::Imported(position) = uses.expr(site.expr)
                && let Some(import) = uses.imports.get(position as usize)
                && site.role == UseRole::Import
                && source.family.is_resolved()
                && (import.is_reexport || source.family == LanguageFamily::Python)
            {
                found.aliases.push(source.local_name(import).to_owned());
            }
            if self.role.is_none_or(|role| role == site.role) {
                found.add(source, site.line, verdict);
            }
        }
        for fact in supertypes {
            let site = UseSite { line: fact.line, expr: fact.object, role: UseRole::Supertype };
            let Some((_, targets)) = resolver.resolve_sites(source, [&site].into_iter()).pop()
            else {
                continue;
            };
            match self.judge(resolver, source, fact.object, &targets) {
                Some(UseVerdict::Kept(resolution)) => {
                    let citation =
                        cite_subtype(resolver, source, fact.subject, fact.line, resolution);
                    found.citations.push(citation);
                }
                Some(UseVerdict::LeftOut(def)) => found.left_out.push(def),
                None => {}
            }
        }
        let exports = facts.filter(|fact| fact.kind == FactKind::Export);
        let exported = exports.map(|fact| source.name_of(fact.subject));
        found.aliases.extend(exported.map(str::to_owned));
        found.aliases.retain(|alias| alias != "default" && alias != "_");
        found
    }

    /// Decides whether a use refers to the requested symbol. Returns `None` if the use should be
    /// neither cited nor counted as left out.
    fn judge(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<SourceFile>,
        expr: SymbolExprId,
        targets: &[Target],
    ) -> Option<UseVerdict> {
        if resolver.cache.is_cancelled() {
            return None;
        }
        let is_requested = |def: &SymbolDef| self.requested.defs.contains(def);
        let is_found = targets.iter().any(|target| target.definition().is_some_and(is_requested));
        let may_be_exported = self.name != "default"
            && matches!(source.uses.expr(expr), SymbolExpr::Member(..))
            && targets.iter().any(|target| matches!(target, Target::Unknown));
        (is_found || may_be_exported || !self.is_alias)
            .then(|| self.requested.judge(resolver, source, expr, targets))
    }
}

/// Cites a subtype at the line of its name. A Rust `impl` is cited at its own line instead.
fn cite_subtype(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    subject: SymbolExprId,
    line: u32,
    resolution: Resolution,
) -> Citation {
    let targets = resolver.resolve(source, subject, line);
    match targets.first().and_then(|target| target.definition()).cloned() {
        Some(def) if source.family != LanguageFamily::Rust => Citation::of(def, resolution),
        def => Citation { def, ..Citation::at(source, line, resolution) },
    }
}

/// Finds the name as a whole word in source files that could not be parsed.
fn in_unparsed_files(
    search: &FolderSearch<'_>,
    requested: &RequestedSymbol,
    only_calls: bool,
) -> Result<Findings> {
    let mut files = search.files_with(&[UNREAD_TERM.to_owned()]);
    if !files.is_empty() {
        let lower = requested.name.to_ascii_lowercase();
        let trigrams =
            lower.as_bytes().array_windows().map(|trigram| TrigramQuery::Trigram(*trigram));
        let query = TrigramQuery::All(trigrams.collect());
        let regex = name_regex(&requested.name);
        let selector = FileSelector::Matches { trigrams: &query, regex: &regex };
        let containing = search.cache.select(selector, search.filter);
        let containing: HashSet<_> = containing.iter().map(|file| file.key).collect();
        files.retain(|file| containing.contains(&file.key));
    }
    search.examine_files(files, "", |_, source| {
        let lines = FileLines::of(&source.record)?;
        // Assembly files have no recorded language, and their calls have no parentheses.
        let needs_parenthesis = only_calls && !source.record.language.is_empty();
        let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
        let is_use = |line: &str| {
            line.match_indices(&requested.name).any(|(offset, name)| {
                let rest = &line[offset + name.len()..];
                !line[..offset].ends_with(is_word_character)
                    && !rest.starts_with(is_word_character)
                    && (!needs_parenthesis || rest.trim_start().starts_with(['(', '<', '!']))
            })
        };
        let defined: HashSet<_> =
            source.named(&requested.name).map(|def| def.symbol().line).collect();
        let numbers =
            lines.numbers().filter(|line| is_use(lines.line(*line)) && !defined.contains(line));
        let citations =
            numbers.map(|line| Citation::at(source, line, Resolution::ByName)).collect();
        Ok(Findings { citations, ..Findings::default() })
    })
}
