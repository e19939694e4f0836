//! Defines a decoded source file.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use itertools::Itertools;
use xerj_proto::Symbol;
use xerj_proto::path::folder_of;
use xerj_proto::uses::{Fact, FactKind, Import, NameId, SymbolExpr, SymbolExprId, Uses};

use crate::definition::last_name;
use crate::enclosing::EnclosingSymbols;
use crate::languages::{self, LanguageRules};
use crate::position_index::PositionIndex;
use crate::{FileId, SymbolDef};

type SymbolDecoder = Box<dyn FnOnce() -> Vec<Symbol> + Send>;

/// A decoded file with its definitions, imports and uses of names.
pub struct SourceFile {
    /// The file's id in its index. The stub of a standard library has none.
    pub id: Option<FileId>,
    /// The names that the file uses and imports.
    pub uses: Uses,
    /// A number that no other file has in this process.
    pub(crate) serial: u64,
    pub(crate) rules: &'static dyn LanguageRules,
    path: String,
    language: String,
    /// The file's definitions. They are decoded lazily, because a search does not need them for
    /// most files.
    symbols: LazyLock<Vec<Symbol>, SymbolDecoder>,
    tables: LookupTables,
}

/// Lookup tables for one file, each built on first use. Without them, resolving all names in a
/// large file would take quadratic time.
#[derive(Default)]
struct LookupTables {
    symbols_by_name: OnceLock<PositionIndex>,
    symbols_by_name_and_line: OnceLock<PositionIndex>,
    symbols_by_owner_and_name: OnceLock<PositionIndex>,
    enclosing_symbols: OnceLock<EnclosingSymbols>,
    modules: OnceLock<Vec<usize>>,
    facts_by_subject: OnceLock<PositionIndex>,
    imports_by_local_name: OnceLock<PositionIndex>,
    wildcards: OnceLock<Vec<usize>>,
    package: OnceLock<String>,
}

impl SourceFile {
    /// Creates a file. `symbols` decodes its definitions, and is called when they are first needed.
    pub fn new(
        id: Option<FileId>,
        path: &str,
        language: &str,
        uses: Uses,
        symbols: impl FnOnce() -> Vec<Symbol> + Send + 'static,
    ) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            id,
            uses,
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            rules: languages::rules_of(language),
            path: path.to_owned(),
            language: language.to_owned(),
            symbols: LazyLock::new(Box::new(symbols)),
            tables: LookupTables::default(),
        }
    }

    /// Estimates the memory that the file takes once its definitions are decoded.
    pub(crate) fn approximate_bytes(&self) -> usize {
        let Uses { exprs, sites, facts, .. } = &self.uses;
        1024 + 48 * exprs.len() + 32 * sites.len() + 96 * facts.len()
    }

    /// Returns the path, relative to the indexed folder.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Returns the name of the language, which is empty if it is unknown.
    pub fn language(&self) -> &str {
        &self.language
    }

    pub(crate) fn folder(&self) -> &str {
        folder_of(&self.path)
    }

    /// Returns whether this is the stub of a standard library.
    pub(crate) fn is_standard(&self) -> bool {
        self.id.is_none()
    }

    /// Returns one of the file's names.
    pub fn name(&self, name: NameId) -> &str {
        self.uses.names.get(name)
    }

    /// Returns the last name in an expression, such as `total` in `cart.total`.
    pub fn name_of(&self, expr: SymbolExprId) -> &str {
        self.name(self.uses.name_of(expr))
    }

    /// Returns the file's definitions.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// Returns the file's definitions of a name, in any container.
    pub fn named(self: &Arc<Self>, name: &str) -> impl Iterator<Item = SymbolDef> {
        let build = || PositionIndex::new(self.symbols(), |symbol| Some(symbol.name.as_str()));
        let positions = self.tables.symbols_by_name.get_or_init(build).candidates(name);
        positions.map(|position| self.def(position)).filter(move |def| def.name() == name)
    }

    /// Returns the file's definitions of a name whose innermost container is called `owner`.
    pub fn members(self: &Arc<Self>, owner: &str, name: &str) -> impl Iterator<Item = SymbolDef> {
        let index = self.tables.symbols_by_owner_and_name.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| {
                Some((last_name(&symbol.container), symbol.name.as_str()))
            })
        });
        let defs = index.candidates((owner, name)).map(|position| self.def(position));
        defs.filter(move |def| def.name() == name && def.owner_name() == owner)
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
    pub fn def(self: &Arc<Self>, position: usize) -> SymbolDef {
        SymbolDef { file: Arc::clone(self), position }
    }

    /// Returns the definition that an expression names directly, if it names one in this file.
    pub fn defined(self: &Arc<Self>, expr: SymbolExprId) -> Option<SymbolDef> {
        let SymbolExpr::Defined(name, line) = self.uses.expr(expr) else { return None };
        let index = self.tables.symbols_by_name_and_line.get_or_init(|| {
            PositionIndex::new(self.symbols(), |symbol| Some((symbol.name.as_str(), symbol.line)))
        });
        let positions = index.candidates((self.name(name), line));
        positions.map(|position| self.def(position)).find(|def| def.is(expr))
    }

    /// Returns the innermost definition that contains a line.
    pub fn enclosing_def(self: &Arc<Self>, line: u32) -> Option<SymbolDef> {
        let build = || EnclosingSymbols::new(self.symbols());
        let symbol = self.tables.enclosing_symbols.get_or_init(build).at(self.symbols(), line)?;
        Some(self.def(self.symbols().element_offset(symbol)?))
    }

    /// Returns the qualified name of the innermost inline module that contains a line, or an empty
    /// string at the top level.
    pub fn module_at(&self, line: u32) -> String {
        let symbols = self.symbols();
        let build = || symbols.iter().positions(|symbol| symbol.kind == "module").collect();
        let positions = self.tables.modules.get_or_init(build).iter();
        let mut modules = positions.map(|&position| &symbols[position]);
        let innermost = modules.rfind(|module| module.line < line && line <= module.end_line);
        innermost.map(Symbol::qualified_name).unwrap_or_default()
    }

    /// Returns the facts of one kind whose subject is called `name`.
    ///
    /// `line` is the line on which the subject is defined or, for an assigned attribute, the line
    /// of its class. It is 0 for any other subject, and for all exports.
    pub fn facts_about(
        &self,
        kind: FactKind,
        name: &str,
        line: u32,
    ) -> impl Iterator<Item = &Fact> {
        let build = || PositionIndex::new(&self.uses.facts, |fact| Some(self.key_of(fact)));
        let key = (kind, name, line);
        let positions = self.tables.facts_by_subject.get_or_init(build).candidates(key);
        let facts = positions.map(|position| &self.uses.facts[position]);
        facts.filter(move |fact| self.key_of(fact) == key)
    }

    /// Returns the kind, name and line by which [`Self::facts_about`] finds a fact.
    fn key_of(&self, fact: &Fact) -> (FactKind, &str, u32) {
        let mut owner_or_subject = self.uses.expr(fact.subject);
        if let SymbolExpr::Member(owner, _) = owner_or_subject {
            owner_or_subject = self.uses.expr(owner);
        }
        if let SymbolExpr::Unary(_, class) = owner_or_subject {
            owner_or_subject = self.uses.expr(class);
        }
        let line = match owner_or_subject {
            SymbolExpr::Defined(_, line) if fact.kind != FactKind::Export => line,
            _ => 0,
        };
        (fact.kind, self.name_of(fact.subject), line)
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
    pub fn package(&self) -> &str {
        let join =
            || self.facts(FactKind::Package).map(|fact| self.name_of(fact.subject)).join(".");
        self.tables.package.get_or_init(join)
    }

    /// Returns the name that an import binds in this file, which is its alias if it has one.
    pub fn local_name(&self, import: &Import) -> &str {
        self.name(if import.alias == 0 { import.name } else { import.alias })
    }
}
