//! Implements the `uses` and `callers` relations. The `implementations` relation also uses this
//! search to find subtypes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use xerj_format::lookup::{FileSelector, TrigramQuery};
use xerj_proto::uses::{
    Fact, FactKind, SymbolExpr, SymbolExprId, UNREAD_TERM, UseRole, UseSite, term_of_use,
};
use xerj_resolve::{Exclusion, IndexedFile, Resolver, SourceFile, SymbolDef, Verdict, can_call};

use super::Resolution;
use super::findings::{Citation, Findings, Judgement};
use super::folder_search::FolderSearch;
use super::requested_symbol::RequestedSymbol;
use crate::Result;
use crate::lines::FileLines;
use crate::pending::name_regex;

/// The maximum number of names, including aliases, under which a definition is searched for.
const MAX_ALIASES: usize = 32;

/// The maximum number of classes whose users are examined before all other files.
const MAX_OWNERS: usize = 4;

const CASE_INSENSITIVE_LANGUAGES: &[&str] = &["cmake", "fortran", "php", "powershell", "sql"];

/// Finds the uses of the requested symbol that have the given role, or all uses if `role` is
/// `None`. It also follows the aliases under which files re-export the symbol.
pub(crate) fn find(
    search: &FolderSearch<'_>,
    requested: &RequestedSymbol,
    role: Option<UseRole>,
) -> Result<Findings> {
    let mut names = IndexSet::from([requested.name.clone()]);
    let resolver = Resolver::new(search.sources);
    let classes = constructing_classes(search, requested)?;
    names.extend(classes.iter().map(|class| class.name().to_owned()));
    let near = requested.defs.first().map_or("", |def| def.file.path());
    let default_exports =
        requested.defs.iter().chain(&classes).filter(|def| is_default_export(def));
    let importer_terms: Vec<_> = default_exports
        .flat_map(|def| resolver.importer_terms(def.file.path(), def.file.language()))
        .collect();

    let mut found = Findings::default();
    let own_name_count = names.len();
    let mut next = 0;
    while let Some(name) = names.get_index(next).filter(|_| next < MAX_ALIASES).cloned() {
        let is_through_class = next > 0 && !classes.is_empty();
        let role = if is_through_class { Some(UseRole::Call) } else { role };
        let name_search = NameSearch {
            requested,
            classes: &classes,
            name: &name,
            role,
            is_alias: next >= own_name_count,
        };
        let mut for_name =
            name_search.with_terms(search, &[term_of_use(&name).into_owned()], near)?;
        if next == 0 && !importer_terms.is_empty() {
            let name_search = NameSearch { name: "default", is_alias: true, ..name_search };
            for_name.merge(name_search.with_terms(search, &importer_terms, near)?);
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

/// Finds the code that depends on the requested symbol, which is every use except its imports.
pub(crate) fn dependents(
    search: &FolderSearch<'_>,
    requested: &RequestedSymbol,
) -> Result<Findings> {
    let mut found = find(search, requested, None)?;
    found.citations.retain(|citation| !citation.is_import());
    Ok(found)
}

/// Estimates the number of files that a search for the uses of a definition examines.
pub(super) fn cost(search: &FolderSearch<'_>, def: &SymbolDef) -> usize {
    let name = if def.is_constructor() { def.owner_name() } else { def.name() };
    1 + search.files_with(&[term_of_use(name).into_owned()]).len()
}

/// Returns the classes by whose names the requested constructors are called: their own classes, and
/// the subclasses that inherit them.
fn constructing_classes(
    search: &FolderSearch<'_>,
    requested: &RequestedSymbol,
) -> Result<Vec<SymbolDef>> {
    let resolver = Resolver::new(search.sources);
    let constructors = requested.defs.iter().filter(|def| def.is_constructor());
    let mut classes: IndexSet<_> =
        constructors.filter_map(|constructor| resolver.owner_definition(constructor)).collect();
    let everywhere = search.everywhere();
    let mut next = 0;
    // A constructor that has the name of its class is not inherited.
    while let Some(class) = classes
        .get_index(next)
        .filter(|class| class.name() != requested.name && classes.len() <= MAX_ALIASES)
    {
        let subtypes =
            find(&everywhere, &RequestedSymbol::from_def(class.clone()), Some(UseRole::Supertype))?;
        let subclasses = subtypes.citations.into_iter().filter_map(|citation| citation.def);
        classes.extend(subclasses.filter(|subclass| {
            subclass.file.members(subclass.name(), &requested.name).next().is_none()
        }));
        next += 1;
    }
    Ok(classes.into_iter().collect())
}

fn is_default_export(def: &SymbolDef) -> bool {
    def.file.facts_about(FactKind::Export, "default", 0).any(|fact| def.is(fact.object))
}

/// A search for one of the names under which the requested definitions are known.
#[derive(Clone, Copy)]
struct NameSearch<'a> {
    requested: &'a RequestedSymbol,
    /// The classes whose constructors are requested.
    classes: &'a [SymbolDef],
    name: &'a str,
    role: Option<UseRole>,
    /// Whether the name is an alias. A use of an alias counts only if it resolves to a requested
    /// definition, or is a member of something that may be a module.
    is_alias: bool,
}

impl NameSearch<'_> {
    /// Searches the files that have any of the terms.
    fn with_terms(
        &self,
        search: &FolderSearch<'_>,
        terms: &[String],
        near: &str,
    ) -> Result<Findings> {
        let examine =
            |resolver: &Resolver<'_>, source: &Arc<SourceFile>| Ok(self.in_file(resolver, source));
        let (likely, others) = self.split_by_likelihood(search, search.files_with(terms));
        let mut found = search.examine_likely_first(likely, others, near, examine)?;
        // A file outside the filter may give the symbol the name that the files inside it use.
        if !search.filter.accepts_all()
            && self.requested.defs.iter().any(|def| !def.is_member() && def.file.may_be_renamed())
        {
            let everywhere = search.everywhere();
            let is_outside = |file: &IndexedFile| !search.filter.accepts_path(&file.path);
            let outside = everywhere.files_with(terms).into_iter().filter(is_outside).collect();
            found.aliases.extend(everywhere.examine_files(outside, near, examine)?.aliases);
        }
        Ok(found)
    }

    /// Separates the files that also name the class of a requested member from the others. Most
    /// resolved uses are in those files, however common the member's name is.
    fn split_by_likelihood(
        &self,
        search: &FolderSearch<'_>,
        files: Vec<IndexedFile>,
    ) -> (Vec<IndexedFile>, Vec<IndexedFile>) {
        let members = self.requested.defs.iter().filter(|def| def.is_member());
        let owners = members.map(|def| term_of_use(def.owner_name()).into_owned());
        let terms: Vec<_> = owners.unique().take(MAX_OWNERS + 1).collect();
        if terms.len() > MAX_OWNERS {
            return (Vec::new(), files);
        }
        let likely: HashSet<_> = search.files_with(&terms).iter().map(|file| file.id).collect();
        files.into_iter().partition(|file| likely.contains(&file.id))
    }

    /// Returns, for each expression in the file, whether it ends in the name that is searched for.
    fn matching_expressions(&self, source: &SourceFile) -> Vec<bool> {
        let uses = &source.uses;
        let ignores_case = CASE_INSENSITIVE_LANGUAGES.contains(&source.language());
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
        let mut verdicts = HashMap::new();
        let mut judge = |site: UseSite| {
            let key = (site.expr, site.role as u8, site.arguments);
            verdicts.entry(key).or_insert_with(|| self.judge(resolver, source, &site)).clone()
        };
        // Subtypes are found through facts, because a supertype may be named on a line that is not
        // the subtype's and that has no recorded use.
        let wants_subtypes = self.role == Some(UseRole::Supertype);
        let is_wanted =
            |site: &UseSite| self.role.is_none_or(|role| role == site.role) && !wants_subtypes;
        for site in uses
            .sites
            .iter()
            .filter(|site| is_named(site.expr) && (is_wanted(site) || site.role == UseRole::Import))
        {
            if let SymbolExpr::Imported(position) = uses.expr(site.expr)
                && let Some(import) = uses.imports.get(position as usize)
                && site.role == UseRole::Import
                && source.passes_on(import)
                && self.may_name_symbol(resolver, source, site)
            {
                found.aliases.push(source.local_name(import).to_owned());
            }
            if let Some(judgement) = is_wanted(site).then(|| judge(*site)).flatten() {
                found.add(source, site.line, Some(*site), judgement);
            }
        }
        for fact in uses.facts.iter().filter(|fact| is_named(fact.object)) {
            let site = |role| UseSite { line: fact.line, expr: fact.object, role, arguments: 0 };
            let is_alias = || {
                source
                    .defined(fact.subject)
                    .is_some_and(|def| def.is_variable() && !def.is_member())
            };
            match fact.kind {
                FactKind::Supertype if wants_subtypes => match judge(site(UseRole::Supertype))
                    .map(|judgement| judgement.verdict)
                {
                    Some(Verdict::LeftOut(reason)) => found.left_out.push(reason),
                    Some(kept) => found.citations.push(cite_subtype(resolver, source, fact, &kept)),
                    None => {}
                },
                FactKind::Export | FactKind::Type
                    if source.name_of(fact.subject) != self.name
                        && (fact.kind == FactKind::Export || is_alias()) =>
                {
                    let is_symbol = self.may_name_symbol(resolver, source, &site(UseRole::Import));
                    found
                        .aliases
                        .extend(is_symbol.then(|| source.name_of(fact.subject).to_owned()));
                }
                _ => {}
            }
        }
        found.aliases.retain(|alias| alias != "default" && alias != "_");
        found
    }

    /// Returns whether a name resolves to a requested function or type, or to a requested class.
    fn may_name_symbol(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<SourceFile>,
        site: &UseSite,
    ) -> bool {
        let usage = resolver.resolve(source, site);
        let is_requested =
            |def: &SymbolDef| self.requested.defs.contains(def) || self.classes.contains(def);
        usage.definitions().any(is_requested)
            || (usage.is_unresolved()
                && site.role == UseRole::Import
                && matches!(source.uses.expr(site.expr), SymbolExpr::Imported(_))
                && !self.is_alias)
    }

    /// Decides whether a use refers to the requested symbol. Returns `None` if the use should be
    /// neither cited nor counted as left out.
    fn judge(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<SourceFile>,
        site: &UseSite,
    ) -> Option<Judgement> {
        let usage = resolver.resolve(source, site);
        let verdict = resolver.judge(&usage, &self.requested.defs);
        let is_found = usage.definitions().any(|def| self.requested.defs.contains(def));
        let may_be_exported = self.name != "default"
            && matches!(source.uses.expr(site.expr), SymbolExpr::Member(..))
            && usage.is_unresolved();
        let is_guess = matches!(verdict, Verdict::Possible) && usage.definitions().next().is_none();
        (is_found || may_be_exported || !self.is_alias).then_some(Judgement { verdict, is_guess })
    }
}

/// Cites a subtype at the line of its name. A Rust `impl` is cited at its own line instead.
fn cite_subtype(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    fact: &Fact,
    verdict: &Verdict,
) -> Citation {
    let resolution = Resolution::of(matches!(verdict, Verdict::Resolved));
    match resolver.type_definition(source, fact.subject) {
        Some(def) if source.language() != "rust" => Citation::of(def, resolution),
        def => Citation { def, ..Citation::at(source, fact.line, resolution) },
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
        let selector = FileSelector::Matches { trigrams: &query, regex: &regex, multiline: false };
        let containing = search.index.select(selector, search.filter);
        let containing: HashSet<_> = containing.iter().map(|file| file.id).collect();
        files.retain(|file| containing.contains(&file.id));
    }
    search.examine_files(files, "", |_, source| {
        let lines = FileLines::of(&search.index.record(source)?)?;
        // Assembly files have no recorded language, and their calls have no parentheses.
        let needs_parenthesis = only_calls && !source.language().is_empty();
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
        let is_callable = requested.defs.is_empty()
            || requested.defs.iter().any(|def| can_call(source.language(), def));
        let verdict = if is_callable {
            Verdict::Possible
        } else {
            Verdict::LeftOut(Exclusion::OtherLanguage)
        };
        let mut found = Findings::default();
        let judgement = Judgement { verdict, is_guess: true };
        numbers.for_each(|line| found.add(source, line, None, judgement.clone()));
        Ok(found)
    })
}
