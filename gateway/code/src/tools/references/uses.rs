//! `uses` and `callers`, and the search by name that `implementations` shares with them.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use xerj_format::lookup::{Selector, TrigramQuery};
use xerj_proto::uses::{FactKind, Meaning, MeaningId, Role, Site, UNREAD_TERM, term_of_use};

use super::findings::{Citation, Findings, Search};
use super::imports::terms_of_file;
use super::wanted::{Verdict, Wanted};
use crate::Result;
use crate::file::Lines;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{Def, Family, Source};
use crate::tools::references::Resolution;

/// How many names a definition is followed under.
const MAX_ALIASES: usize = 16;

const CASELESS_LANGUAGES: &[&str] = &["cmake", "fortran", "php", "powershell", "sql"];

/// The uses in one role, or in any.
pub(super) fn find(search: &Search<'_>, wanted: &Wanted, role: Option<Role>) -> Result<Findings> {
    let mut names = IndexSet::from([wanted.name.clone()]);
    let mut defs = wanted.defs.clone();
    // A constructor is called by the name of its class.
    let classes = wanted.defs.iter().filter_map(Def::constructed);
    let classes: Vec<_> = classes.filter(|class| !wanted.defs.contains(class)).collect();
    names.extend(classes.iter().map(|class| class.name().to_owned()));
    defs.extend(classes.iter().cloned());
    let whole = Wanted { name: wanted.name.clone(), defs };
    let near = wanted.defs.first().map_or("", |def| def.source.path());
    let exporters = whole.defs.iter().filter(|def| is_default_export(def));
    let exporters: Vec<_> = exporters.map(|def| def.source.path().to_owned()).collect();

    let mut found = Findings::default();
    let own_names = names.len();
    let mut next = 0;
    while let Some(name) = names.get_index(next).filter(|_| next < MAX_ALIASES).cloned() {
        let is_class = next > 0 && classes.iter().any(|class| class.name() == name);
        let probe = Probe {
            wanted: &whole,
            name: &name,
            role: if is_class { Some(Role::Call) } else { role },
            is_alias: next >= own_names,
        };
        let files = search.files_with(&[term_of_use(&name).into_owned()]);
        let mut more =
            search.through(files, near, |resolver, source| Ok(probe.in_file(resolver, source)))?;
        if next == 0 && !exporters.is_empty() {
            let terms: Vec<_> =
                exporters.iter().flat_map(|it| terms_of_file(search.library, it)).collect();
            let probe = Probe { name: "default", is_alias: true, ..probe };
            let files = search.files_with(&terms);
            more.absorb(
                search
                    .through(files, near, |resolver, source| Ok(probe.in_file(resolver, source)))?,
            );
        }
        names.extend(more.aliases.drain(..));
        found.absorb(more);
        next += 1;
    }
    found.is_cut_short |= names.len() > MAX_ALIASES;
    if role != Some(Role::Supertype) {
        found.absorb(in_unread_files(search, wanted, role.is_some())?);
    }
    Ok(found)
}

fn is_default_export(def: &Def) -> bool {
    def.source.facts_about(FactKind::Export, "default", 0).any(|fact| def.is(fact.object))
}

/// Looks for one of the names that the wanted definitions go by.
#[derive(Clone, Copy)]
struct Probe<'a> {
    wanted: &'a Wanted,
    name: &'a str,
    role: Option<Role>,
    /// Under another name, a use counts if it is resolved, or a member of what may be a module.
    is_alias: bool,
}

impl Probe<'_> {
    fn in_file(&self, resolver: &Resolver<'_>, source: &Arc<Source>) -> Findings {
        let uses = &source.uses;
        let is_caseless = CASELESS_LANGUAGES.contains(&source.record.language.as_str());
        let is_name =
            |name: &str| name == self.name || (is_caseless && name.eq_ignore_ascii_case(self.name));
        let mut is_named = Vec::with_capacity(uses.meanings.len());
        for (id, meaning) in (0..).zip(&uses.meanings) {
            let is_known = |id: MeaningId| is_named.get(id as usize) == Some(&true);
            let is_it = match *meaning {
                Meaning::Either(first, second) => is_known(first) || is_known(second),
                Meaning::Imported(at) if self.name == "default" => {
                    let import = uses.imports.get(at as usize);
                    import.is_some_and(|it| matches!(source.name(it.name), "" | "default"))
                }
                _ => is_name(source.name_of(id)),
            };
            is_named.push(is_it);
        }
        let is_named = |meaning: MeaningId| is_named.get(meaning as usize) == Some(&true);

        let mut found = Findings::default();
        let sites = uses.sites.iter().filter(|site| {
            is_named(site.meaning)
                && (self.role.is_none_or(|role| role == site.role) || site.role == Role::Import)
        });
        // A supertype's line may be neither the subtype's, nor have a site of its own.
        let facts = uses.facts.iter().filter(|fact| is_named(fact.object));
        let supertypes: Vec<_> = facts
            .clone()
            .filter(|fact| fact.kind == FactKind::Supertype && self.role == Some(Role::Supertype))
            .collect();
        for (site, targets) in resolver.sites(
            source,
            sites.filter(|it| self.role != Some(Role::Supertype) || it.role == Role::Import),
        ) {
            let Some(verdict) = self.judge(resolver, source, site.meaning, &targets) else {
                continue;
            };
            if let (Verdict::Kept(_), Meaning::Imported(at)) =
                (&verdict, uses.meaning(site.meaning))
                && let Some(import) = uses.imports.get(at as usize)
                && site.role == Role::Import
                && source.family.is_resolved()
                && (import.is_reexport || source.family == Family::Python)
            {
                found.aliases.push(source.local_name(import).to_owned());
            }
            if self.role.is_none_or(|role| role == site.role) {
                found.add(source, site.line, verdict);
            }
        }
        for fact in supertypes {
            let site = Site { line: fact.line, meaning: fact.object, role: Role::Supertype };
            let Some((_, targets)) = resolver.sites(source, [&site].into_iter()).pop() else {
                continue;
            };
            match self.judge(resolver, source, fact.object, &targets) {
                Some(Verdict::Kept(resolution)) => {
                    found.citations.push(subtype(
                        resolver,
                        source,
                        fact.subject,
                        fact.line,
                        resolution,
                    ));
                }
                Some(Verdict::LeftOut(def)) => found.left_out.push(def),
                None => {}
            }
        }
        let exports = facts.filter(|fact| fact.kind == FactKind::Export);
        let exported = exports.map(|fact| source.name_of(fact.subject));
        found.aliases.extend(exported.map(str::to_owned));
        found.aliases.retain(|alias| alias != "default" && alias != "_");
        found
    }

    fn judge(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<Source>,
        meaning: MeaningId,
        targets: &[Target],
    ) -> Option<Verdict> {
        if resolver.library.is_cancelled() {
            return None;
        }
        let is_wanted = |def: &Def| self.wanted.defs.contains(def);
        let is_found = targets.iter().any(|it| it.definition().is_some_and(is_wanted));
        let may_be_exported = self.name != "default"
            && matches!(source.uses.meaning(meaning), Meaning::Member(..))
            && targets.iter().any(|it| matches!(it, Target::Unknown));
        (is_found || may_be_exported || !self.is_alias)
            .then(|| self.wanted.judge(resolver, source, meaning, targets))
    }
}

/// Cites a subtype at its name, and a Rust `impl` where it stands.
fn subtype(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    subject: MeaningId,
    line: u32,
    resolution: Resolution,
) -> Citation {
    let targets = resolver.meaning(source, subject, line);
    match targets.first().and_then(|it| it.definition()).cloned() {
        Some(def) if source.family != Family::Rust => Citation::of(def, resolution),
        def => Citation { def, ..Citation::at(source, line, resolution) },
    }
}

/// Finds the name as a word in source code that was not parsed.
fn in_unread_files(search: &Search<'_>, wanted: &Wanted, only_calls: bool) -> Result<Findings> {
    let mut files = search.files_with(&[UNREAD_TERM.to_owned()]);
    if !files.is_empty() {
        let lower = wanted.name.to_ascii_lowercase();
        let trigrams = lower.as_bytes().array_windows().map(|it| TrigramQuery::Has(*it));
        let query = TrigramQuery::All(trigrams.collect());
        let holding = search.library.select(Selector::Trigrams(&query), search.filter);
        let holding: HashSet<_> = holding.iter().map(|file| file.key).collect();
        files.retain(|file| holding.contains(&file.key));
    }
    search.through(files, "", |_, source| {
        let lines = Lines::of(&source.record)?;
        // Assembly has no parentheses, and no language.
        let needs_parenthesis = only_calls && !source.record.language.is_empty();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_use = |line: &str| {
            line.match_indices(&wanted.name).any(|(at, name)| {
                let rest = &line[at + name.len()..];
                !line[..at].ends_with(is_word)
                    && !rest.starts_with(is_word)
                    && (!needs_parenthesis || rest.trim_start().starts_with(['(', '<', '!']))
            })
        };
        let defined: HashSet<_> = source.named(&wanted.name).map(|def| def.symbol().line).collect();
        let numbers =
            lines.numbers().filter(|line| is_use(lines.line(*line)) && !defined.contains(line));
        let citations =
            numbers.map(|line| Citation::at(source, line, Resolution::ByName)).collect();
        Ok(Findings { citations, ..Findings::default() })
    })
}
