//! Defines the component that a whole file stands for, as a Vue or a Razor file does.

use xerj_proto::uses::{Fact, FactKind, SymbolExpr, SymbolExprId, Uses};

use crate::SymbolKind;
use crate::raw_definition::{ContainerSource, DefinitionRole, MAX_NAME_BYTES, RawDefinition};

/// The way in which a file's component relates to the other definitions in the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ComponentStyle {
    /// The file is a module. The component is its default export, and has no members.
    DefaultExport,
    /// The component is a class, and the other definitions are its members.
    Class,
}

/// Returns the name of the component at `path`, which is `PieDial` for `pie-dial.vue` and for
/// `PieDial/index.vue`. A route such as `+page.svelte` or `[id].astro` has no name.
pub(crate) fn name_of_file(path: &str) -> Option<String> {
    let mut stems = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    let file_stem = stems.next()?;
    let stem = if file_stem == "index" { stems.next().unwrap_or(file_stem) } else { file_stem };
    let is_name = stem.len() <= MAX_NAME_BYTES
        && stem.starts_with(char::is_alphabetic)
        && stem.chars().all(|character| character.is_alphanumeric() || "-_".contains(character));
    is_name.then(|| pascal_case(stem))
}

/// Converts a name with hyphens to Pascal case. The result is never longer than the name.
pub(crate) fn pascal_case(name: &str) -> String {
    let capitalised = name.split('-').flat_map(|word| {
        let mut characters = word.chars();
        let first = characters.next().map(|first| first.to_ascii_uppercase());
        first.into_iter().chain(characters)
    });
    capitalised.collect()
}

/// Returns the definition of a component, which spans its whole file.
pub(crate) fn definition(name: &str, style: ComponentStyle, text: &str) -> RawDefinition {
    RawDefinition {
        name: name.to_owned(),
        role: DefinitionRole::Symbol(SymbolKind::Component),
        name_at: 0,
        bytes: 0..text.len(),
        qualifier: String::new(),
        encloses: style == ComponentStyle::Class,
        container_source: ContainerSource::Enclosing,
    }
}

/// Makes the component the file's default export. What a script exports by default is only the
/// component's options, so that export is replaced.
pub(crate) fn export_by_default(name: &str, uses: &mut Uses) {
    let subject = intern(uses, "default", SymbolExpr::Free);
    let object = intern(uses, name, |name| SymbolExpr::Defined(name, 1));
    uses.facts.retain(|fact| (fact.kind, fact.subject) != (FactKind::Export, subject));
    uses.facts.push(Fact { line: 1, kind: FactKind::Export, subject, object });
    uses.facts.sort_by_key(|fact| fact.line);
}

/// Returns the id of an expression about `name`. Both are added unless `uses` has them already.
fn intern(uses: &mut Uses, name: &str, expr_of: fn(u32) -> SymbolExpr) -> SymbolExprId {
    let known_name = uses.names.iter().position(|known| known == name);
    let expr = expr_of(known_name.map_or_else(|| uses.names.push(name), |id| id as u32));
    let id = uses.exprs.iter().position(|known| *known == expr).unwrap_or_else(|| {
        uses.exprs.push(expr);
        uses.exprs.len() - 1
    });
    id as SymbolExprId
}
