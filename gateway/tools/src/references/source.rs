//! One file as resolution sees it, and a definition in it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use xerj_format::FileRecord;
use xerj_format::uses::{Fact, FactKind, Import, Meaning, MeaningId, NameId, Uses};
use xerj_proto::Symbol;

use crate::Result;
use crate::file::enclosing;
use crate::paths::folder_of;

/// Languages whose files import each other, and by the same rules.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Family {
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
    pub(super) fn of(language: &str) -> Self {
        let known = [Self::Python, Self::Script, Self::Rust, Self::Go, Self::Java, Self::C];
        known.into_iter().find(|it| it.languages().contains(&language)).unwrap_or(Self::Other)
    }

    pub(super) fn languages(self) -> &'static [&'static str] {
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

    pub(super) fn is_resolved(self) -> bool {
        !matches!(self, Self::C | Self::Other)
    }
}

pub(super) struct Source {
    pub(super) record: FileRecord,
    pub(super) family: Family,
    pub(super) uses: Uses,
    /// Most files that are searched are never asked for their definitions.
    symbols: OnceLock<Vec<Symbol>>,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Source {
    pub(super) fn new(record: FileRecord) -> Result<Arc<Self>> {
        let (family, uses) = (Family::of(&record.language), record.uses()?);
        Ok(Arc::new(Self {
            record,
            family,
            uses,
            symbols: OnceLock::new(),
            by_name: OnceLock::new(),
        }))
    }

    pub(super) fn path(&self) -> &str {
        &self.record.path
    }

    pub(super) fn folder(&self) -> &str {
        folder_of(self.path())
    }

    pub(super) fn name(&self, name: NameId) -> &str {
        self.uses.names.get(name)
    }

    /// The name that a meaning ends in.
    pub(super) fn name_of(&self, meaning: MeaningId) -> &str {
        self.name(self.uses.name_of(meaning))
    }

    /// A damaged outline resolves nothing, which leaves every use in.
    pub(super) fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| self.record.outline().unwrap_or_default().symbols)
    }

    /// Its definitions of a name, in any container.
    pub(super) fn named(self: &Arc<Self>, name: &str) -> impl Iterator<Item = Def> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (position, symbol) in self.symbols().iter().enumerate() {
                by_name.entry(symbol.name.clone()).or_default().push(position);
            }
            by_name
        });
        by_name.get(name).into_iter().flatten().map(|&position| self.def(position))
    }

    pub(super) fn def(self: &Arc<Self>, position: usize) -> Def {
        Def { source: Arc::clone(self), position }
    }

    /// The definition that a meaning names outright.
    pub(super) fn defined(self: &Arc<Self>, meaning: MeaningId) -> Option<Def> {
        let Meaning::Defined(name, line) = self.uses.meaning(meaning) else { return None };
        self.named(self.name(name)).find(|def| def.symbol().line == line)
    }

    /// The innermost definition around a line.
    pub(super) fn around(self: &Arc<Self>, line: u32) -> Option<Def> {
        let symbol = enclosing(self.symbols(), line)?;
        Some(self.def(self.symbols().element_offset(symbol)?))
    }

    /// The container of the names of the innermost module around a line.
    pub(super) fn module_at(&self, line: u32) -> String {
        let is_around = |it: &&Symbol| it.kind == "module" && it.line < line && line <= it.end_line;
        self.symbols().iter().rfind(is_around).map(Symbol::qualified_name).unwrap_or_default()
    }

    pub(super) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        self.uses.facts.iter().filter(move |fact| fact.kind == kind)
    }

    pub(super) fn package(&self) -> &str {
        self.facts(FactKind::Package).next().map_or("", |fact| self.name_of(fact.subject))
    }

    /// The name by which the file knows an import.
    pub(super) fn local_name(&self, import: &Import) -> &str {
        self.name(if import.alias == 0 { import.name } else { import.alias })
    }
}

/// A definition.
#[derive(Clone)]
pub(super) struct Def {
    pub(super) source: Arc<Source>,
    position: usize,
}

impl PartialEq for Def {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && self.source.path() == other.source.path()
    }
}

impl Def {
    pub(super) fn symbol(&self) -> &Symbol {
        &self.source.symbols()[self.position]
    }

    pub(super) fn name(&self) -> &str {
        &self.symbol().name
    }

    pub(super) fn kind(&self) -> &str {
        &self.symbol().kind
    }

    pub(super) fn parent(&self) -> Option<Def> {
        let parent = self.symbol().parent? as usize;
        (parent < self.position).then(|| self.source.def(parent))
    }

    /// The last name of its container.
    pub(super) fn owner_name(&self) -> &str {
        self.symbol().container.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn is_type(&self) -> bool {
        ["class", "enum", "interface", "protocol", "struct", "trait", "type", "union"]
            .contains(&self.kind())
    }

    pub(super) fn is_function(&self) -> bool {
        matches!(self.kind(), "function" | "prototype")
    }

    pub(super) fn is_variable(&self) -> bool {
        matches!(self.kind(), "constant" | "property" | "variable")
    }

    /// Whether it is reached through a type or an object, and not by its name alone.
    pub(super) fn is_member(&self) -> bool {
        let parent = self.parent().filter(|parent| parent.name() == self.owner_name());
        !self.symbol().container.is_empty()
            && parent.is_none_or(|parent| parent.is_type() || parent.is_variable())
    }

    /// The class that it constructs.
    pub(super) fn constructed(&self) -> Option<Def> {
        let class = self.parent().filter(|parent| parent.is_type() && self.is_function())?;
        ["__init__", "__new__", "constructor", class.name()].contains(&self.name()).then_some(class)
    }

    /// The facts of a kind whose subject it is.
    pub(super) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        self.source.facts(kind).filter(|fact| self.is(fact.subject))
    }

    /// Whether a meaning in its own file names it outright.
    pub(super) fn is(&self, meaning: MeaningId) -> bool {
        matches!(self.source.uses.meaning(meaning), Meaning::Defined(name, line)
            if line == self.symbol().line && self.source.name(name) == self.name())
    }

    /// Whether it is `static` in a C file that is no header.
    pub(super) fn is_file_local(&self) -> bool {
        self.source.path().ends_with(".c") && self.facts(FactKind::FileLocal).next().is_some()
    }
}
