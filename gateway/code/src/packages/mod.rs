//! Finds the dependency that a name is imported from, so that `def` can look there unasked.
//!
//! [`imports_of`] reads the imports of an indexed folder, and returns each [`ImportedName`] that
//! may be meant. The gateway finds and indexes the installed packages that provide those modules,
//! and repeats the request in them through [`FollowsImports`].

mod definitions;
mod exports;
mod imports;
mod written_name;

use xerj_api::{CodeRequest, ReplyTo};

pub(crate) use self::exports::exported_definitions;
pub use self::imports::{ImportedName, direct_imports_of, imports_of, wildcard_reexports};

/// A family of languages that share a package manager.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Ecosystem {
    /// JavaScript and TypeScript, whose packages are in `node_modules`.
    Npm,
    /// Python, whose packages are in a virtual environment.
    Python,
    /// Rust, whose packages are Cargo's crates.
    Cargo,
    /// Go, whose packages are in modules.
    Go,
    /// PHP, whose packages Composer installs in `vendor`.
    Composer,
}

impl Ecosystem {
    /// Every ecosystem, in the order in which a package's name is looked up.
    pub const ALL: [Self; 5] = [Self::Npm, Self::Python, Self::Cargo, Self::Go, Self::Composer];

    fn of_language(language: &str) -> Option<Self> {
        match language {
            "angular" | "astro" | "javascript" | "mdx" | "svelte" | "tsx" | "typescript"
            | "vue" => Some(Self::Npm),
            "python" => Some(Self::Python),
            "rust" => Some(Self::Cargo),
            "go" => Some(Self::Go),
            "php" => Some(Self::Composer),
            _ => None,
        }
    }
}

/// A requested name that a dependency may define.
#[derive(Clone, Debug)]
pub struct UndefinedName {
    /// The name, as the request gives it.
    pub name: String,
    /// Whether the folder has something else of that name, such as a key in a JSON file.
    pub has_hits: bool,
    /// Whether the folder has methods of that name. Then only an import of the bare name itself
    /// shows that something else may be meant.
    pub has_methods: bool,
}

/// A request for definitions that can be repeated in the package that a name is imported from.
pub trait FollowsImports<T: CodeRequest>: Sync {
    /// Returns the requested names for which the folder's own reply is not the whole answer.
    fn undefined_names(&self, reply: &ReplyTo<T>) -> Vec<UndefinedName>;

    /// Returns the same request for one name.
    fn request_for(&self, name: &str) -> T;

    /// Returns whether `reply` has a definition of `name`, spelt exactly so.
    fn defines(&self, reply: &ReplyTo<T>, name: &str) -> bool;

    /// Adds the definitions that a package has for one of the undefined names to `reply`.
    fn merge(&self, reply: &mut ReplyTo<T>, name: &str, found: ReplyTo<T>);
}
