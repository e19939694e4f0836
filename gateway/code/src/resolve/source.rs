//! One file as resolution sees it, and a definition in it.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use xerj_format::FileRecord;
use xerj_proto::Symbol;
use xerj_proto::uses::{Fact, FactKind, Import, Meaning, MeaningId, NameId, Uses};

use super::position_index::PositionIndex;
use crate::Result;
use crate::file::EnclosingSymbols;
use crate::paths::folder_of;

/// Languages whose files import each other, and by the same rules.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Family {
    Python,
    Script,
    Rust,
    Go,
    Java,
    C,
    /// All that goes by name.
    Other,
}

impl Family {
    pub(crate) fn of(language: &str) -> Self {
        let known = [Self::Python, Self::Script, Self::Rust, Self::Go, Self::Java, Self::C];
        known.into_iter().find(|it| it.languages().contains(&language)).unwrap_or(Self::Other)
    }

    pub(crate) fn languages(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["python"],
            Self::Script => &["javascript", "svelte", "tsx", "typescript", "vue"],
            Self::Rust => &["rust"],
            Self::Go => &["go"],
            Self::Java => &["java"],
            Self::C => &["c", "cpp", "objc"],
            Self::Other => &[],
        }
    }

    pub(crate) fn is_resolved(self) -> bool {
        !matches!(self, Self::C | Self::Other)
    }
}

pub(crate) struct Source {
    pub(crate) record: FileRecord,
    pub(crate) family: Family,
    pub(crate) uses: Uses,
    /// Most files that are searched are never asked for their definitions.
    symbols: OnceLock<Vec<Symbol>>,
    indices: Indices,
}

/// Each is built on first use. Without them, resolving all of a large file takes quadratic time.
#[derive(Default)]
struct Indices {
    symbols_by_name: OnceLock<PositionIndex>,
    symbols_by_name_and_line: OnceLock<PositionIndex>,
    symbols_by_owner_and_name: OnceLock<PositionIndex>,
    symbols_by_parent_and_name: OnceLock<PositionIndex>,
    enclosing_symbols: OnceLock<EnclosingSymbols>,
    modules: OnceLock<Vec<usize>>,
    facts_by_subject: OnceLock<PositionIndex>,
    imports_by_local_name: OnceLock<PositionIndex>,
    wildcards: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(record: FileRecord) -> Result<Arc<Self>> {
        let (family, uses) = (Family::of(&record.language), record.uses()?);
        Ok(Arc::new(Self {
            record,
            family,
            uses,
            symbols: OnceLock::new(),
            indices: Indices::default(),
        }))
    }

    pub(crate) fn path(&self) -> &str {
        &self.record.path
    }

    pub(crate) fn folder(&self) -> &str {
        folder_of(self.path())
    }

    pub(crate) fn name(&self, name: NameId) -> &str {
        self.uses.names.get(name)
    }

    /// The name that a meaning ends in.
    pub(crate) fn name_of(&self, meaning: MeaningId) -> &str {
        self.name(self.uses.name_of(meaning))
    }

    /// A damaged outline resolves nothing, which leaves every use in.
    pub(crate) fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| self.record.outline().unwrap_or_default().symbols)
    }

    /// Its definitions of a name, in any container.
    pub(crate) fn named(self: &Arc<Self>, name: &str) -> impl Iterator<Item = Def> {
        let build = || PositionIndex::new(self.symbols(), |symbol| Some(symbol.name.as_str()));
        let positions = self.indices.symbols_by_name.get_or_init(build).candidates(name);
        positions.map(|position| self.def(position)).filter(move |def| def.name() == name)
    }

    /// Its definitions of a name whose container ends in `owner`.
    pub(crate) fn members(self: &Arc<Self>, owner: &str, name: &str) -> impl Iterator<Item = Def> {
        let index = self.indices.symbols_by_owner_and_name.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| {
                Some((last_name(&symbol.container), symbol.name.as_str()))
            })
        });
        let defs = index.candidates((owner, name)).map(|position| self.def(position));
        defs.filter(move |def| def.name() == name && def.owner_name() == owner)
    }

    /// Its definitions of a name directly inside another definition.
    pub(crate) fn children(
        self: &Arc<Self>,
        parent: &Def,
        name: &str,
    ) -> impl Iterator<Item = Def> {
        let index = self.indices.symbols_by_parent_and_name.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| {
                Some((symbol.parent? as usize, symbol.name.as_str()))
            })
        });
        let defs = index.candidates((parent.position, name)).map(|position| self.def(position));
        defs.filter(move |def| def.name() == name && def.parent().as_ref() == Some(parent))
    }

    /// Its definitions of a name in exactly this container.
    pub(crate) fn contained(
        self: &Arc<Self>,
        container: &str,
        name: &str,
    ) -> impl Iterator<Item = Def> {
        let members = self.members(last_name(container), name);
        members.filter(move |def| def.symbol().container == container)
    }

    pub(crate) fn def(self: &Arc<Self>, position: usize) -> Def {
        Def { source: Arc::clone(self), position }
    }

    /// The definition that a meaning names outright.
    pub(crate) fn defined(self: &Arc<Self>, meaning: MeaningId) -> Option<Def> {
        let Meaning::Defined(name, line) = self.uses.meaning(meaning) else { return None };
        let index = self.indices.symbols_by_name_and_line.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| Some((symbol.name.as_str(), symbol.line)))
        });
        let positions = index.candidates((self.name(name), line));
        positions.map(|position| self.def(position)).find(|def| def.is(meaning))
    }

    /// The innermost definition around a line.
    pub(crate) fn around(self: &Arc<Self>, line: u32) -> Option<Def> {
        let build = || EnclosingSymbols::new(self.symbols());
        let symbol = self.indices.enclosing_symbols.get_or_init(build).at(self.symbols(), line)?;
        Some(self.def(self.symbols().element_offset(symbol)?))
    }

    /// The container of the names of the innermost module around a line.
    pub(crate) fn module_at(&self, line: u32) -> String {
        let symbols = self.symbols();
        let build = || symbols.iter().positions(|symbol| symbol.kind == "module").collect();
        let positions = self.indices.modules.get_or_init(build).iter();
        let mut modules = positions.map(|&position| &symbols[position]);
        let innermost = modules.rfind(|module| module.line < line && line <= module.end_line);
        innermost.map(Symbol::qualified_name).unwrap_or_default()
    }

    /// The facts of a kind whose subject ends in `name`, and is defined on `line` or is a member of
    /// what is. The line is 0 for other subjects, and for all exports.
    pub(crate) fn facts_about(
        &self,
        kind: FactKind,
        name: &str,
        line: u32,
    ) -> impl Iterator<Item = &Fact> {
        let build = || PositionIndex::new(&self.uses.facts, |fact| Some(self.key_of(fact)));
        let key = (kind as u8, name, line);
        let positions = self.indices.facts_by_subject.get_or_init(build).candidates(key);
        let facts = positions.map(|position| &self.uses.facts[position]);
        facts.filter(move |fact| self.key_of(fact) == key)
    }

    fn key_of(&self, fact: &Fact) -> (u8, &str, u32) {
        let anchor = match self.uses.meaning(fact.subject) {
            Meaning::Member(owner, _) => self.uses.meaning(owner),
            subject => subject,
        };
        let line = match anchor {
            Meaning::Defined(_, line) if fact.kind != FactKind::Export => line,
            _ => 0,
        };
        (fact.kind as u8, self.name_of(fact.subject), line)
    }

    /// The imports that the file knows by `name`.
    pub(crate) fn imports_named(&self, name: &str) -> impl Iterator<Item = &Import> {
        let imports = &self.uses.imports;
        let build = || PositionIndex::new(imports, |import| Some(self.local_name(import)));
        let positions = self.indices.imports_by_local_name.get_or_init(build).candidates(name);
        let candidates = positions.map(|position| &imports[position]);
        candidates.filter(move |import| self.local_name(import) == name)
    }

    pub(crate) fn wildcards(&self) -> impl Iterator<Item = &Import> {
        let imports = &self.uses.imports;
        let build = || imports.iter().positions(|import| import.is_wildcard).collect();
        self.indices.wildcards.get_or_init(build).iter().map(|&position| &imports[position])
    }

    pub(crate) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        self.uses.facts.iter().filter(move |fact| fact.kind == kind)
    }

    pub(crate) fn package(&self) -> &str {
        self.facts(FactKind::Package).next().map_or("", |fact| self.name_of(fact.subject))
    }

    /// The name by which the file knows an import.
    pub(crate) fn local_name(&self, import: &Import) -> &str {
        self.name(if import.alias == 0 { import.name } else { import.alias })
    }
}

fn last_name(container: &str) -> &str {
    container.rsplit('.').next().unwrap_or_default()
}

/// A definition.
#[derive(Clone)]
pub(crate) struct Def {
    pub(crate) source: Arc<Source>,
    position: usize,
}

impl PartialEq for Def {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && self.source.path() == other.source.path()
    }
}

impl Eq for Def {}

impl Hash for Def {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.path(), self.position).hash(state);
    }
}

impl Def {
    pub(crate) fn symbol(&self) -> &Symbol {
        &self.source.symbols()[self.position]
    }

    pub(crate) fn name(&self) -> &str {
        &self.symbol().name
    }

    pub(crate) fn kind(&self) -> &str {
        &self.symbol().kind
    }

    pub(crate) fn parent(&self) -> Option<Def> {
        let parent = self.symbol().parent? as usize;
        (parent < self.position).then(|| self.source.def(parent))
    }

    /// The last name of its container.
    pub(crate) fn owner_name(&self) -> &str {
        last_name(&self.symbol().container)
    }

    pub(crate) fn is_type(&self) -> bool {
        ["class", "enum", "interface", "protocol", "struct", "trait", "type", "union"]
            .contains(&self.kind())
    }

    pub(crate) fn is_function(&self) -> bool {
        matches!(self.kind(), "function" | "prototype")
    }

    pub(crate) fn is_variable(&self) -> bool {
        matches!(self.kind(), "constant" | "property" | "variable")
    }

    /// Whether it is reached through a type or an object, and not by its name alone.
    pub(crate) fn is_member(&self) -> bool {
        let parent = self.parent().filter(|parent| parent.name() == self.owner_name());
        !self.symbol().container.is_empty()
            && parent.is_none_or(|parent| parent.is_type() || parent.is_variable())
    }

    /// The class that it constructs.
    pub(crate) fn constructed(&self) -> Option<Def> {
        let class = self.parent().filter(|parent| parent.is_type() && self.is_function())?;
        ["__init__", "__new__", "constructor", class.name()].contains(&self.name()).then_some(class)
    }

    /// The facts of a kind, other than exports, whose subject it is.
    pub(crate) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        let facts = self.source.facts_about(kind, self.name(), self.symbol().line);
        facts.filter(|fact| self.is(fact.subject))
    }

    /// Whether a meaning in its own file names it outright.
    pub(crate) fn is(&self, meaning: MeaningId) -> bool {
        matches!(self.source.uses.meaning(meaning), Meaning::Defined(name, line)
            if line == self.symbol().line && self.source.name(name) == self.name())
    }

    /// Whether it is `static` in a C file that is no header.
    pub(crate) fn is_file_local(&self) -> bool {
        self.source.path().ends_with(".c") && self.facts(FactKind::FileLocal).next().is_some()
    }
}
