//! `callees`: what a definition calls, cited where that is defined.

use itertools::Itertools;
use xerj_api::Resolution;
use xerj_format::uses::{Meaning, Role as UseRole};

use super::findings::{Citation, Findings, Search};
use super::resolve::{Resolver, Target};
use super::source::{Def, Family, Source};
use super::wanted::{Wanted, is_within_reach};
use crate::paths::distance;
use crate::role::Role;

/// A call that is not resolved is given this many of the definitions of its name, the nearest.
const MAX_GUESSES: usize = 3;
/// And this many files are read to find them.
const MAX_FILES_READ: usize = 12;

pub(super) fn find(search: &Search<'_>, wanted: &Wanted) -> Findings {
    let resolver = Resolver::new(search.library);
    let mut found = Findings::default();
    for caller in wanted.defs.iter().filter(|def| def.kind() != "prototype") {
        let (source, symbol) = (&caller.source, caller.symbol());
        let calls = source.uses.sites.iter().filter(|site| {
            site.role == UseRole::Call && (symbol.line..=symbol.end_line).contains(&site.line)
        });
        for (site, targets) in resolver.sites(source, calls.unique_by(|site| site.meaning)) {
            let is_open =
                targets.iter().any(|it| matches!(it, Target::Unknown | Target::Attribute(..)));
            let mut callees: Vec<_> =
                targets.iter().filter_map(Target::definition).cloned().collect();
            let name = source.name_of(site.meaning);
            if callees.is_empty() && is_open {
                callees = guesses(search, source, name, source.uses.meaning(site.meaning));
            }
            if callees.iter().any(|def| def.kind() != "prototype") {
                callees.retain(|def| def.kind() != "prototype");
            }
            if is_open && callees.len() > MAX_GUESSES {
                callees.truncate(MAX_GUESSES);
                found.is_cut_short = true;
            }
            if callees.is_empty() && !name.is_empty() {
                found.external.push(name.to_owned());
            }
            let resolution = if is_open { Resolution::ByName } else { Resolution::Resolved };
            let admitted =
                callees.into_iter().filter(|it| search.filter.admits_path(it.source.path()));
            found.citations.extend(admitted.map(|def| Citation::of(def, resolution)));
        }
    }
    found
}

/// The definitions of a name that a call in `caller` may mean, the likeliest first.
fn guesses(search: &Search<'_>, caller: &Source, name: &str, meaning: Meaning) -> Vec<Def> {
    let files = search.library.defining(name);
    let nearest = files.iter().sorted_by_cached_key(|file| {
        // Where a file-local name is common, a header has the one that can be called.
        let is_other_unit = file.path.ends_with(".c") && files.len() > MAX_FILES_READ;
        let is_elsewhere = file.path != caller.path();
        (is_elsewhere, is_other_unit, Role::of(&file.path), distance(&file.path, caller.path()))
    });
    let sources = nearest.take(MAX_FILES_READ).filter_map(|file| search.library.source(file.key));
    let mut defs: Vec<_> = sources.flat_map(|it| it.named(name).collect::<Vec<_>>()).collect();
    defs.retain(|def| is_within_reach(def, caller, meaning));
    let mut prefer = |is_better: &dyn Fn(&Def) -> bool| {
        if defs.iter().any(is_better) {
            defs.retain(is_better);
        }
    };
    prefer(&|def| def.source.family == caller.family);
    // In C a call through a member is one of a pointer, and no other call is.
    if matches!(meaning, Meaning::Member(..)) {
        prefer(&Def::is_member);
    } else if caller.family == Family::C {
        prefer(&|def| !def.is_variable());
    }
    prefer(&|def| !def.is_variable() && def.kind() != "module");
    defs
}
