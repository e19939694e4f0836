//! Implements the `callees` relation, which cites the definitions of the functions that a
//! definition calls.

use std::collections::HashMap;

use itertools::Itertools;
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::{SymbolExpr, UseRole, UseSite};
use xerj_resolve::{ResolvedUse, Resolver, SourceFile, SymbolDef};

use super::Resolution;
use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use super::nearest::NearestFiles;
use super::requested_symbol::RequestedSymbol;
use crate::Result;

/// The maximum number of definitions to offer for a call that cannot be resolved. The nearest ones
/// are chosen.
const MAX_GUESSES: usize = 3;
/// The maximum number of definitions in one file that are considered for such a call.
const MAX_CANDIDATES_PER_FILE: usize = 64;

/// Finds the functions that the requested definitions call.
pub(crate) fn find(search: &FolderSearch<'_>, requested: &RequestedSymbol) -> Result<Findings> {
    let resolver = Resolver::new(search.sources);
    let mut nearest_files = HashMap::new();
    let mut found = Findings::default();
    let callers = requested.defs.iter().filter(|def| def.kind() != "prototype");
    // In minified code, many definitions share their lines and so their calls.
    for caller in
        callers.unique_by(|def| (def.file.path(), def.symbol().line, def.symbol().end_line))
    {
        let source = &caller.file;
        let symbol = caller.symbol();
        let first = source.uses.sites.partition_point(|site| site.line < symbol.line);
        let sites =
            source.uses.sites[first..].iter().take_while(|site| site.line <= symbol.end_line);
        for site in sites
            .filter(|site| site.role == UseRole::Call)
            .unique_by(|site| (site.expr, site.arguments))
        {
            check_cancelled()?;
            let call = resolver.resolve(source, site);
            let name = source.name_of(site.expr);
            let mut callees: Vec<_> = call.definitions().unique().cloned().collect();
            if callees.is_empty() && call.is_unresolved() {
                let nearest = nearest_files
                    .entry(name)
                    .or_insert_with(|| NearestFiles::new(&search.sources.files_defining(name)));
                callees = guess_definitions(search, nearest, source, site, &call);
            }
            prefer(&mut callees, |def| def.kind() != "prototype");
            prefer(&mut callees, |def| !def.is_constructor());
            if call.is_uncertain() && callees.len() > MAX_GUESSES {
                callees.truncate(MAX_GUESSES);
                found.is_incomplete = true;
            }
            if callees.is_empty() && !name.is_empty() {
                found.external.push(name.to_owned());
            }
            let resolution = Resolution::of(!call.is_uncertain());
            let in_scope =
                callees.into_iter().filter(|def| search.filter.accepts_path(def.file.path()));
            found.citations.extend(in_scope.map(|def| Citation::of(def, resolution)));
        }
    }
    Ok(found)
}

/// Keeps only the better definitions, if there are any.
fn prefer(defs: &mut Vec<SymbolDef>, is_better: impl Fn(&SymbolDef) -> bool) {
    if defs.iter().any(&is_better) {
        defs.retain(is_better);
    }
}

/// Returns the definitions that an unresolved call in `caller` may refer to, with the likeliest
/// first.
fn guess_definitions(
    search: &FolderSearch<'_>,
    nearest: &NearestFiles,
    caller: &SourceFile,
    site: &UseSite,
    call: &ResolvedUse,
) -> Vec<SymbolDef> {
    let mut defs = Vec::new();
    for source in nearest.to(caller.path()).filter_map(|file| search.sources.file(file.id)) {
        defs.extend(source.named(caller.name_of(site.expr)).take(MAX_CANDIDATES_PER_FILE));
    }
    defs.retain(|def| call.may_refer_to(def));
    // In C, a call through a member uses a function pointer, and other calls are assumed not to.
    if matches!(caller.uses.expr(site.expr), SymbolExpr::Member(..)) {
        prefer(&mut defs, SymbolDef::is_member);
    }
    prefer(&mut defs, |def| !def.is_variable() && def.kind() != "module");
    prefer(&mut defs, |def| def.file.language() == caller.language());
    defs
}
