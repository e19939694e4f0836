//! The names that one file uses and imports, and their packed form.
//!
//! [`Uses`] says all that the file alone can say, and nothing of any other file, so it stays true
//! whatever else changes. Each [`Site`] has a [`Meaning`]: a small expression, such as "the member
//! `total` of what the second import names", that the gateway works out when it is asked.

mod display;
mod packed;
mod terms;

pub use terms::{IMPORT_MARK, UNREAD_TERM, import_terms_of_file, last_component, term_of_use};

/// A position in [`Uses::names`]. The first name is the empty one.
pub type NameId = u32;
/// A position in [`Uses::meanings`]. The first meaning is [`Meaning::Unknown`].
pub type MeaningId = u32;

/// What one file uses. Uses of local variables are not among it.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Uses {
    /// Each distinct name and module.
    pub names: Names,
    /// Each distinct meaning, after those that it is made of.
    pub meanings: Vec<Meaning>,
    /// By line. A line has each meaning in each role once.
    pub sites: Vec<Site>,
    /// In file order.
    pub imports: Vec<Import>,
    /// What else resolution needs.
    pub facts: Vec<Fact>,
}

/// Strings in one allocation.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Names {
    text: String,
    ends: Vec<u32>,
}

/// One use of a name.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Site {
    /// The line of the name, counted from 1.
    pub line: u32,
    /// What it stands for.
    pub meaning: MeaningId,
    /// What is done with it.
    pub role: Role,
}

/// What is done with a name. Where rules disagree, the later one here holds.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Role {
    /// It is a value or a type.
    Other,
    /// It is called or instantiated.
    Call,
    /// It is extended or implemented.
    Supertype,
    /// It is imported.
    Import,
}

/// What an expression stands for, as far as its file says. A type stands for its instances too.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Meaning {
    /// The file does not say.
    Unknown,
    /// A name that no scope binds.
    Free(NameId),
    /// The file's own definition of this name on this line.
    Defined(NameId, u32),
    /// What the import at this position names.
    Imported(u32),
    /// A name after a receiver or a qualifier.
    Member(MeaningId, NameId),
    /// What calling this gives.
    Result(MeaningId),
    /// The supertypes of this type.
    Super(MeaningId),
    /// One of two, for a name that a scope binds twice.
    Either(MeaningId, MeaningId),
}

/// One imported thing. A statement that lists several makes one of each.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Import {
    /// Counted from 1.
    pub line: u32,
    /// As written, without quotes.
    pub module: NameId,
    /// What is taken from the module; empty for the module itself.
    pub name: NameId,
    /// The name that it goes by in the file, if that is another.
    pub alias: NameId,
    /// It takes all of the module's names.
    pub is_wildcard: bool,
    /// The file says that it passes it on.
    pub is_reexport: bool,
}

/// A statement about the file's definitions.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Fact {
    /// Where it is made.
    pub line: u32,
    /// What is said.
    pub kind: FactKind,
    /// Of what.
    pub subject: MeaningId,
    /// The other side, if the kind has one.
    pub object: MeaningId,
}

/// What a [`Fact`] says.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum FactKind {
    /// The subject extends or implements the object.
    Supertype,
    /// The subject is a variable that holds the object, or a function that returns it.
    Type,
    /// Other files know the object by the subject's name.
    Export,
    /// No other file can name the subject, but by including this one.
    FileLocal,
    /// The subject's name is the file's package.
    Package,
}

impl Names {
    /// Adds a name, without looking whether it is there.
    pub fn push(&mut self, name: &str) -> NameId {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    /// Empty for a position that it does not have.
    pub fn get(&self, name: NameId) -> &str {
        let end = |name: u32| self.ends.get(name as usize).map_or(0, |&end| end as usize);
        self.text.get(name.checked_sub(1).map_or(0, end)..end(name)).unwrap_or_default()
    }

    /// In the order of their positions.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len() as u32).map(|name| self.get(name))
    }
}

impl Uses {
    /// [`Meaning::Unknown`] for a position that it does not have.
    pub fn meaning(&self, meaning: MeaningId) -> Meaning {
        self.meanings.get(meaning as usize).copied().unwrap_or(Meaning::Unknown)
    }

    /// The name that a meaning ends in; of an import, the name in the module that it comes from.
    pub fn name_of(&self, mut meaning: MeaningId) -> NameId {
        loop {
            return match self.meaning(meaning) {
                Meaning::Free(name) | Meaning::Defined(name, _) | Meaning::Member(_, name) => name,
                Meaning::Imported(import) => self.imports.get(import as usize).map_or(0, |it| {
                    let is_nameless = it.name == 0 || self.names.get(it.name) == "default";
                    if is_nameless && it.alias != 0 { it.alias } else { it.name }
                }),
                Meaning::Either(first, _) if first < meaning => {
                    meaning = first;
                    continue;
                }
                _ => 0,
            };
        }
    }
}
