//! Implements the `callees` relation, which cites the definitions of the functions that a
//! definition calls.

use itertools::Itertools;
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::{SymbolExpr, UseRole};

use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use super::requested_symbol::{RequestedSymbol, is_reachable_from};
use crate::Result;
use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{SourceFile, SymbolDef};
use crate::tools::references::Resolution;

/// The maximum number of definitions to offer for a call that cannot be resolved. The nearest ones
/// are chosen.
const MAX_GUESSES: usize = 3;
/// The maximum number of definitions in one file that are considered for such a call.
const MAX_CANDIDATES_PER_FILE: usize = 64;

/// Finds the functions that the requested definitions call.
pub(super) fn find(search: &FolderSearch<'_>, wanted: &RequestedSymbol) -> Result<Findings> {
    let resolver = Resolver::new(search.cache);
    let mut found = Findings::default();
    let callers = wanted.defs.iter().filter(|def| def.kind() != "prototype");
    // In minified code, many definitions share their lines and so their calls.
    let callers =
        callers.unique_by(|def| (def.source.path(), def.symbol().line, def.symbol().end_line));
    for caller in callers {
        check_cancelled()?;
        let source = &caller.source;
        let symbol = caller.symbol();
        let first = source.uses.sites.partition_point(|site| site.line < symbol.line);
        let sites =
            source.uses.sites[first..].iter().take_while(|site| site.line <= symbol.end_line);
        let calls = sites.filter(|site| site.role == UseRole::Call);
        for (site, targets) in resolver.resolve_sites(source, calls.unique_by(|site| site.expr)) {
            check_cancelled()?;
            let is_uncertain = targets
                .iter()
                .any(|target| matches!(target, Target::Unknown | Target::Attribute(..)));
            let mut callees: Vec<_> =
                targets.iter().filter_map(Target::definition).cloned().collect();
            let name = source.name_of(site.expr);
            if callees.is_empty() && is_uncertain {
                callees = guess_definitions(search, source, name, source.uses.expr(site.expr));
            }
            if callees.iter().any(|def| def.kind() != "prototype") {
                callees.retain(|def| def.kind() != "prototype");
            }
            if is_uncertain && callees.len() > MAX_GUESSES {
                callees.truncate(MAX_GUESSES);
                found.is_incomplete = true;
            }
            if callees.is_empty() && !name.is_empty() {
                found.external.push(name.to_owned());
            }
            let resolution = if is_uncertain { Resolution::ByName } else { Resolution::Resolved };
            let in_scope =
                callees.into_iter().filter(|def| search.filter.accepts_path(def.source.path()));
            found.citations.extend(in_scope.map(|def| Citation::of(def, resolution)));
        }
    }
    Ok(found)
}

/// Returns the definitions of `name` that an unresolved call in `caller` may refer to, with the
/// likeliest first.
fn guess_definitions(
    search: &FolderSearch<'_>,
    caller: &SourceFile,
    name: &str,
    expr: SymbolExpr,
) -> Vec<SymbolDef> {
    let files = search.cache.nearest_defining(name);
    let mut defs = Vec::new();
    for source in files.to(caller.path()).filter_map(|file| search.cache.source(file.key)) {
        defs.extend(source.named(name).take(MAX_CANDIDATES_PER_FILE));
    }
    defs.retain(|def| is_reachable_from(def, caller, expr));
    let mut prefer = |is_better: &dyn Fn(&SymbolDef) -> bool| {
        if defs.iter().any(is_better) {
            defs.retain(is_better);
        }
    };
    prefer(&|def| def.source.family == caller.family);
    // In C, a call through a member uses a function pointer, and other calls are assumed not to.
    if matches!(expr, SymbolExpr::Member(..)) {
        prefer(&SymbolDef::is_member);
    } else if caller.family == LanguageFamily::C {
        prefer(&|def| !def.is_variable());
    }
    prefer(&|def| !def.is_variable() && def.kind() != "module");
    defs
}
