//! Defines a decoded source file and a handle to one of its definitions.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use xerj_format::FileRecord;
use xerj_proto::Symbol;
use xerj_proto::uses::{Fact, FactKind, Import, NameId, SymbolExpr, SymbolExprId, Uses};

use super::family::LanguageFamily;
use super::position_index::PositionIndex;
use crate::Result;
use crate::enclosing::EnclosingSymbols;
use crate::paths::folder_of;

/// A decoded file with its definitions, imports and uses of names.
pub(crate) struct SourceFile {
    pub(crate) record: FileRecord,
    pub(crate) family: LanguageFamily,
    pub(crate) uses: Uses,
    /// The file's definitions. They are decoded lazily, because a search does not need them for
    /// most files.
    symbols: OnceLock<Vec<Symbol>>,
    tables: LookupTables,
}

/// Lookup tables for one file, each built on first use. Without them, resolving all names in a
/// large file would take quadratic time.
#[derive(Default)]
struct LookupTables {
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

impl SourceFile {
    pub(crate) fn new(record: FileRecord) -> Result<Arc<Self>> {
        let family = LanguageFamily::of(&record.language);
        let uses = record.uses()?;
        Ok(Arc::new(Self {
            record,
            family,
            uses,
            symbols: OnceLock::new(),
            tables: LookupTables::default(),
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

    /// Returns the last name in an expression, such as `total` in `cart.total`.
    pub(crate) fn name_of(&self, expr: SymbolExprId) -> &str {
        self.name(self.uses.name_of(expr))
    }

    /// Returns the file's definitions. A damaged outline yields none, so nothing resolves and no
    /// use is wrongly left out.
    pub(crate) fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| self.record.outline().unwrap_or_default().symbols)
    }

    /// Returns the file's definitions of a name, in any container.
    pub(crate) fn named(self: &Arc<Self>, name: &str) -> impl Iterator<Item = SymbolDef> {
        let build = || PositionIndex::new(self.symbols(), |symbol| Some(symbol.name.as_str()));
        let positions = self.tables.symbols_by_name.get_or_init(build).candidates(name);
        positions.map(|position| self.def(position)).filter(move |def| def.name() == name)
    }

    /// Returns the file's definitions of a name whose innermost container is called `owner`.
    pub(crate) fn members(
        self: &Arc<Self>,
        owner: &str,
        name: &str,
    ) -> impl Iterator<Item = SymbolDef> {
        let index = self.tables.symbols_by_owner_and_name.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| {
                Some((last_name(&symbol.container), symbol.name.as_str()))
            })
        });
        let defs = index.candidates((owner, name)).map(|position| self.def(position));
        defs.filter(move |def| def.name() == name && def.owner_name() == owner)
    }

    /// Returns the definitions of a name that are directly inside `parent`.
    pub(crate) fn children(
        self: &Arc<Self>,
        parent: &SymbolDef,
        name: &str,
    ) -> impl Iterator<Item = SymbolDef> {
        let index = self.tables.symbols_by_parent_and_name.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| {
                Some((symbol.parent? as usize, symbol.name.as_str()))
            })
        });
        let defs = index.candidates((parent.position, name)).map(|position| self.def(position));
        defs.filter(move |def| def.name() == name && def.parent().as_ref() == Some(parent))
    }

    /// Returns the file's definitions of a name whose full container name is `container`.
    pub(crate) fn contained(
        self: &Arc<Self>,
        container: &str,
        name: &str,
    ) -> impl Iterator<Item = SymbolDef> {
        let members = self.members(last_name(container), name);
        members.filter(move |def| def.symbol().container == container)
    }

    /// Returns the definition at `position` in [`Self::symbols`].
    pub(crate) fn def(self: &Arc<Self>, position: usize) -> SymbolDef {
        SymbolDef { source: Arc::clone(self), position }
    }

    /// Returns the definition that an expression names directly, if it names one in this file.
    pub(crate) fn defined(self: &Arc<Self>, expr: SymbolExprId) -> Option<SymbolDef> {
        let SymbolExpr::Defined(name, line) = self.uses.expr(expr) else { return None };
        let index = self.tables.symbols_by_name_and_line.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| Some((symbol.name.as_str(), symbol.line)))
        });
        let positions = index.candidates((self.name(name), line));
        positions.map(|position| self.def(position)).find(|def| def.is(expr))
    }

    /// Returns the innermost definition that contains a line.
    pub(crate) fn enclosing_def(self: &Arc<Self>, line: u32) -> Option<SymbolDef> {
        let build = || EnclosingSymbols::new(self.symbols());
        let symbol = self.tables.enclosing_symbols.get_or_init(build).at(self.symbols(), line)?;
        Some(self.def(self.symbols().element_offset(symbol)?))
    }

    /// Returns the qualified name of the innermost inline module that contains a line, or an empty
    /// string at the top level.
    pub(crate) fn module_at(&self, line: u32) -> String {
        let symbols = self.symbols();
        let build = || symbols.iter().positions(|symbol| symbol.kind == "module").collect();
        let positions = self.tables.modules.get_or_init(build).iter();
        let mut modules = positions.map(|&position| &symbols[position]);
        let innermost = modules.rfind(|module| module.line < line && line <= module.end_line);
        innermost.map(Symbol::qualified_name).unwrap_or_default()
    }

    /// Returns the facts of one kind whose subject is called `name`.
    ///
    /// `line` is the line on which the subject is defined or, for a member, the line of its owner.
    /// It is 0 for any other subject, and for all exports.
    pub(crate) fn facts_about(
        &self,
        kind: FactKind,
        name: &str,
        line: u32,
    ) -> impl Iterator<Item = &Fact> {
        let build = || PositionIndex::new(&self.uses.facts, |fact| Some(self.key_of(fact)));
        let key = (kind as u8, name, line);
        let positions = self.tables.facts_by_subject.get_or_init(build).candidates(key);
        let facts = positions.map(|position| &self.uses.facts[position]);
        facts.filter(move |fact| self.key_of(fact) == key)
    }

    /// Returns the kind, name and line by which [`Self::facts_about`] finds a fact.
    fn key_of(&self, fact: &Fact) -> (u8, &str, u32) {
        let owner_or_subject = match self.uses.expr(fact.subject) {
            SymbolExpr::Member(owner, _) => self.uses.expr(owner),
            subject => subject,
        };
        let line = match owner_or_subject {
            SymbolExpr::Defined(_, line) if fact.kind != FactKind::Export => line,
            _ => 0,
        };
        (fact.kind as u8, self.name_of(fact.subject), line)
    }

    /// Returns the imports that bind the local name `name`.
    pub(crate) fn imports_named(&self, name: &str) -> impl Iterator<Item = &Import> {
        let imports = &self.uses.imports;
        let build = || PositionIndex::new(imports, |import| Some(self.local_name(import)));
        let positions = self.tables.imports_by_local_name.get_or_init(build).candidates(name);
        let candidates = positions.map(|position| &imports[position]);
        candidates.filter(move |import| self.local_name(import) == name)
    }

    pub(crate) fn wildcards(&self) -> impl Iterator<Item = &Import> {
        let imports = &self.uses.imports;
        let build = || imports.iter().positions(|import| import.is_wildcard).collect();
        self.tables.wildcards.get_or_init(build).iter().map(|&position| &imports[position])
    }

    pub(crate) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        self.uses.facts.iter().filter(move |fact| fact.kind == kind)
    }

    /// Returns the package that the file declares, or an empty string.
    pub(crate) fn package(&self) -> &str {
        self.facts(FactKind::Package).next().map_or("", |fact| self.name_of(fact.subject))
    }

    /// Returns the name that an import binds in this file, which is its alias if it has one.
    pub(crate) fn local_name(&self, import: &Import) -> &str {
        self.name(if import.alias == 0 { import.name } else { import.alias })
    }
}

/// Returns the last component of a dotted container name.
fn last_name(container: &str) -> &str {
    container.rsplit('.').next().unwrap_or_default()
}

/// A handle to one definition in a [`SourceFile`]. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct SymbolDef {
    pub(crate) source: Arc<SourceFile>,
    position: usize,
}

impl PartialEq for SymbolDef {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && self.source.path() == other.source.path()
    }
}

impl Eq for SymbolDef {}

impl Hash for SymbolDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.path(), self.position).hash(state);
    }
}

impl SymbolDef {
    pub(crate) fn symbol(&self) -> &Symbol {
        &self.source.symbols()[self.position]
    }

    pub(crate) fn name(&self) -> &str {
        &self.symbol().name
    }

    pub(crate) fn kind(&self) -> &str {
        &self.symbol().kind
    }

    pub(crate) fn parent(&self) -> Option<SymbolDef> {
        let parent = self.symbol().parent? as usize;
        (parent < self.position).then(|| self.source.def(parent))
    }

    /// Returns the name of the innermost container, such as the class of a method.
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

    /// Returns whether the definition is accessed through a type or an object, and not by its name
    /// alone.
    pub(crate) fn is_member(&self) -> bool {
        let parent = self.parent().filter(|parent| parent.name() == self.owner_name());
        !self.symbol().container.is_empty()
            && parent.is_none_or(|parent| parent.is_type() || parent.is_variable())
    }

    /// Returns the class that this definition constructs, if it is a constructor.
    pub(crate) fn constructed_class(&self) -> Option<SymbolDef> {
        let class = self.parent().filter(|parent| parent.is_type() && self.is_function())?;
        ["__init__", "__new__", "constructor", class.name()].contains(&self.name()).then_some(class)
    }

    /// Returns the facts of one kind whose subject is this definition. It does not find exports.
    pub(crate) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        let facts = self.source.facts_about(kind, self.name(), self.symbol().line);
        facts.filter(|fact| self.is(fact.subject))
    }

    /// Returns whether an expression in the same file names this definition directly.
    pub(crate) fn is(&self, expr: SymbolExprId) -> bool {
        matches!(self.source.uses.expr(expr), SymbolExpr::Defined(name, line)
            if line == self.symbol().line && self.source.name(name) == self.name())
    }

    /// Returns whether the definition is `static` in a C file that is not a header.
    pub(crate) fn is_file_local(&self) -> bool {
        self.source.path().ends_with(".c") && self.facts(FactKind::FileLocal).next().is_some()
    }
}
