//! `callees`: what a definition calls, cited where that is defined.

use itertools::Itertools;
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::{Meaning, Role};

use super::findings::{Citation, Findings, Search};
use super::wanted::{Wanted, is_within_reach};
use crate::Result;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{Def, Family, Source};
use crate::tools::references::Resolution;

/// A call that is not resolved is given this many of the definitions of its name, the nearest.
const MAX_GUESSES: usize = 3;
/// They are chosen among this many definitions from each file.
const MAX_CANDIDATES_PER_FILE: usize = 64;

pub(super) fn find(search: &Search<'_>, wanted: &Wanted) -> Result<Findings> {
    let resolver = Resolver::new(search.library);
    let mut found = Findings::default();
    let callers = wanted.defs.iter().filter(|def| def.kind() != "prototype");
    // In minified code, many definitions share their lines and so their calls.
    let callers =
        callers.unique_by(|def| (def.source.path(), def.symbol().line, def.symbol().end_line));
    for caller in callers {
        check_cancelled()?;
        let (source, symbol) = (&caller.source, caller.symbol());
        let first = source.uses.sites.partition_point(|site| site.line < symbol.line);
        let sites =
            source.uses.sites[first..].iter().take_while(|site| site.line <= symbol.end_line);
        let calls = sites.filter(|site| site.role == Role::Call);
        for (site, targets) in resolver.sites(source, calls.unique_by(|site| site.meaning)) {
            check_cancelled()?;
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
    Ok(found)
}

/// The definitions of a name that a call in `caller` may mean, the likeliest first.
fn guesses(search: &Search<'_>, caller: &Source, name: &str, meaning: Meaning) -> Vec<Def> {
    let files = search.library.nearest_defining(name);
    let mut defs = Vec::new();
    for source in files.to(caller.path()).filter_map(|file| search.library.source(file.key)) {
        defs.extend(source.named(name).take(MAX_CANDIDATES_PER_FILE));
    }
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
