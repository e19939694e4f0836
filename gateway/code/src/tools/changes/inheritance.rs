//! Finds the subtypes that a change to a method affects.

use xerj_proto::Symbol;
use xerj_resolve::{Resolver, SymbolDef};

use super::changed_files::FileText;
use super::dangling::DanglingSearch;
use crate::Result;
use crate::lines::FileLines;
use crate::relations::{Citation, FolderSearch, RequestedSymbol, implementations};

/// Finds the overrides of a definition, if it is a method.
pub(super) fn overrides(search: &FolderSearch<'_>, def: &SymbolDef) -> Result<Vec<Citation>> {
    if !def.is_function() || !def.is_member() || def.is_constructor() {
        return Ok(Vec::new());
    }
    Ok(implementations::find(search, &RequestedSymbol::from_def(def.clone()))?.citations)
}

/// Returns whether a definition is a method that subtypes must implement. `lines` are those of its
/// file.
pub(super) fn is_abstract(def: &SymbolDef, lines: &FileLines) -> bool {
    let Symbol { start_line, line, end_line, .. } = *def.symbol();
    let head = lines.get(start_line..=line);
    let last_line = lines.line(end_line);
    let has_body = last_line.contains(['}', '=']) || (def.file.language() == "python");
    let is_in_interface = def.parent().is_some_and(|owner| owner.is_interface());
    let is_marked = lines.line(line).contains("abstract ")
        || head.contains("abstractmethod")
        || last_line.contains("= 0;");
    def.is_function()
        && def.is_member()
        && (is_marked || (is_in_interface && (!has_body || def.file.language() == "go")))
}

/// Returns whether a current definition only declares a function that is defined elsewhere.
pub(super) fn lacks_body(search: &FolderSearch<'_>, def: &SymbolDef) -> bool {
    let lines = || search.index.record(&def.file).and_then(|record| FileLines::of(&record));
    def.kind() == "prototype"
        || (def.is_function()
            && def.is_member()
            && lines().is_ok_and(|lines| is_abstract(def, &lines)))
}

/// Finds the types that implemented an interface in the base, and lack the method that it gained.
pub(super) fn implementers_without(
    search: &DanglingSearch<'_>,
    method: &SymbolDef,
    old: &FileText,
) -> Result<Vec<Citation>> {
    let Some(interface) = old.source.named(method.owner_name()).find(SymbolDef::is_type) else {
        return Ok(Vec::new());
    };
    let subtypes = implementations::find(&search.base, &RequestedSymbol::from_def(interface))?;
    let mut subtypes = in_current_files(&search.current, subtypes.citations);
    let resolver = Resolver::new(search.current.sources);
    let lacks_method = |subtype: &SymbolDef| {
        let members = resolver.members_of(subtype, method.name());
        !subtype.is_interface() && members.iter().all(|member| lacks_body(&search.current, member))
    };
    subtypes.retain(|citation| citation.def.as_ref().is_some_and(lacks_method));
    Ok(subtypes)
}

/// Moves the citations of definitions in old versions to those definitions as they are now, and
/// drops the ones that are gone.
pub(super) fn in_current_files(
    search: &FolderSearch<'_>,
    citations: Vec<Citation>,
) -> Vec<Citation> {
    let moved = |citation: Citation| {
        let Some(def) = &citation.def else { return Some(citation) };
        let files = search.sources.files_defining(def.name());
        let file = files.iter().find(|file| file.path == def.file.path())?;
        if Some(file.id) == def.file.id {
            return Some(citation);
        }
        let is_same = |current: &SymbolDef| current.symbol().container == def.symbol().container;
        let current = search.sources.file(file.id)?.named(def.name()).find(is_same)?;
        Some(Citation::of(current, citation.resolution))
    };
    citations.into_iter().filter_map(moved).collect()
}
