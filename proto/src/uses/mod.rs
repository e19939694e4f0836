//! The names that one source file uses and imports.
//!
//! The extractor builds a [`Uses`] for each file, the index stores it in packed form, and the
//! gateway reads it to resolve references. It depends on no other file, so it stays valid when
//! other files change.
//!
//! Each [`UseSite`] has a [`SymbolExpr`], which is a small expression such as "the member `total`
//! of whatever the second import names". The gateway evaluates these expressions at query time,
//! with the help of each file's [`Import`]s and [`Fact`]s.

mod display;
mod expr;
mod fact;
mod packed;
mod terms;

pub use expr::{Operator, SymbolExpr};
pub use fact::{Fact, FactKind};
pub use terms::{IMPORT_MARK, UNREAD_TERM, import_terms_of_file, last_component, term_of_use};

/// An index into [`Uses::names`]. Index 0 is the empty name.
pub type NameId = u32;
/// An index into [`Uses::exprs`]. Index 0 is [`SymbolExpr::Unknown`].
pub type SymbolExprId = u32;

/// The names that one file uses and imports. Uses of local variables are left out.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Uses {
    /// The distinct names and module paths.
    pub names: NameTable,
    /// The distinct expressions. Each comes after the expressions that it contains.
    pub exprs: Vec<SymbolExpr>,
    /// The use sites, sorted by line. No two sites are equal.
    pub sites: Vec<UseSite>,
    /// The imports, in file order.
    pub imports: Vec<Import>,
    /// The additional facts that resolving a name needs.
    pub facts: Vec<Fact>,
    /// Whether the uses were stored in data folder format 2, which has no arguments, signatures or
    /// modifiers, and does not tell a path from a member of a value.
    pub lacks_details: bool,
}

/// A list of strings that share one allocation.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct NameTable {
    text: String,
    ends: Vec<u32>,
}

/// One use of a name.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct UseSite {
    /// The line of the name, counted from 1.
    pub line: u32,
    /// The expression that the name refers to.
    pub expr: SymbolExprId,
    /// The way in which the name is used.
    pub role: UseRole,
    /// For a call, the list of its arguments. It is [`SymbolExpr::Unknown`] if they are not known.
    pub arguments: SymbolExprId,
}

/// The way in which a name is used. If a language's rules assign several roles, the last variant
/// wins.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum UseRole {
    /// The name is used as a value or a type.
    Other,
    /// The name is called or instantiated.
    Call,
    /// The name is extended or implemented.
    Supertype,
    /// The name is imported.
    Import,
}

/// One imported name or module. A statement that lists several names produces one import for each.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Import {
    /// The line of the import, counted from 1.
    pub line: u32,
    /// The module path as it is written, without quotes.
    pub module: NameId,
    /// The name that is imported from the module, or the empty name if the module itself is
    /// imported.
    pub name: NameId,
    /// The local name of the import, if it is renamed.
    pub alias: NameId,
    /// Whether all of the module's names are imported.
    pub is_wildcard: bool,
    /// Whether the file explicitly re-exports the import.
    pub is_reexport: bool,
}

impl NameTable {
    /// Appends a name without checking for duplicates, and returns its id.
    pub fn push(&mut self, name: &str) -> NameId {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    /// Returns a name, or the empty string if the id is out of range.
    pub fn get(&self, name: NameId) -> &str {
        let end = |name: u32| self.ends.get(name as usize).map_or(0, |&end| end as usize);
        self.text.get(name.checked_sub(1).map_or(0, end)..end(name)).unwrap_or_default()
    }

    /// Iterates over the names in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len() as u32).map(|name| self.get(name))
    }
}

impl Uses {
    /// Returns an expression, or [`SymbolExpr::Unknown`] if the id is out of range.
    pub fn expr(&self, id: SymbolExprId) -> SymbolExpr {
        self.exprs.get(id as usize).copied().unwrap_or(SymbolExpr::Unknown)
    }

    /// Iterates over the items of a list. Any other expression has none.
    pub fn items(&self, mut list: SymbolExprId) -> impl Iterator<Item = SymbolExprId> {
        std::iter::from_fn(move || match self.expr(list) {
            SymbolExpr::List(first, rest) if rest < list => {
                list = rest;
                Some(first)
            }
            _ => None,
        })
    }

    /// Returns the last name in an expression. For an import, that is the name in the source
    /// module, or the alias if the import has no such name or is a `default` import.
    pub fn name_of(&self, mut id: SymbolExprId) -> NameId {
        loop {
            return match self.expr(id) {
                SymbolExpr::Free(name)
                | SymbolExpr::Defined(name, _)
                | SymbolExpr::Scoped(name, _)
                | SymbolExpr::Member(_, name)
                | SymbolExpr::Qualified(_, name) => name,
                SymbolExpr::Imported(index) => {
                    self.imports.get(index as usize).map_or(0, |import| {
                        let is_nameless =
                            import.name == 0 || self.names.get(import.name) == "default";
                        if is_nameless && import.alias != 0 { import.alias } else { import.name }
                    })
                }
                SymbolExpr::Either(first, _) | SymbolExpr::Generic(first, _) if first < id => {
                    id = first;
                    continue;
                }
                _ => 0,
            };
        }
    }
}
