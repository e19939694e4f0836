//! The description of a language: which files are in it, and how to read them.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use crate::rule::{Dispatch, Rule};
use crate::uses::UseRule;

/// A programming language whose definitions can be read.
pub struct Language {
    name: &'static str,
    pub(crate) parsing: Parsing,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) shared_extensions: Option<(&'static [&'static str], Sniffer)>,
    pub(crate) file_names: &'static [&'static str],
    pub(crate) interpreters: &'static [&'static str],
    pub(crate) rules: &'static [&'static [Rule]],
    pub(crate) use_rules: &'static [&'static [UseRule]],
    pub(crate) prepare: Option<fn(&str) -> Option<String>>,
    dispatch: OnceLock<Option<Dispatch>>,
}

/// Says whether a text looks like a language.
type Sniffer = fn(&str) -> bool;

pub(crate) enum Parsing {
    Grammar(fn() -> tree_sitter::Language),
    /// Markup, whose definitions are all in regions of other languages.
    Host(fn(&str) -> Vec<Region>),
}

/// A part of a file that is parsed by itself.
pub(crate) struct Region {
    pub(crate) language: &'static Language,
    pub(crate) bytes: Range<usize>,
}

impl Language {
    /// The name as users see it, such as `rust` or `csharp`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A language with a grammar. `rules` is a list of lists, so that relatives can share some.
    pub(crate) const fn new(
        name: &'static str,
        grammar: fn() -> tree_sitter::Language,
        rules: &'static [&'static [Rule]],
    ) -> Self {
        Self::with_parsing(name, Parsing::Grammar(grammar), rules)
    }

    /// A language that only holds regions of others, as Vue holds scripts.
    pub(crate) const fn host(name: &'static str, regions: fn(&str) -> Vec<Region>) -> Self {
        Self::with_parsing(name, Parsing::Host(regions), &[])
    }

    const fn with_parsing(
        name: &'static str,
        parsing: Parsing,
        rules: &'static [&'static [Rule]],
    ) -> Self {
        Self {
            name,
            parsing,
            extensions: &[],
            shared_extensions: None,
            file_names: &[],
            interpreters: &[],
            rules,
            use_rules: &[],
            prepare: None,
            dispatch: OnceLock::new(),
        }
    }

    /// What its calls, imports and supertypes are. Without any, each identifier is a plain use.
    pub(crate) const fn uses(mut self, rules: &'static [&'static [UseRule]]) -> Self {
        self.use_rules = rules;
        self
    }

    /// The extensions that it owns, without the dot. One in lower case matches in any case.
    pub(crate) const fn extensions(mut self, extensions: &'static [&'static str]) -> Self {
        self.extensions = extensions;
        self
    }

    /// Extensions that it takes, ahead of their owner if any, when the start of the text passes
    /// `looks_like`.
    pub(crate) const fn shared_extensions(
        mut self,
        extensions: &'static [&'static str],
        looks_like: Sniffer,
    ) -> Self {
        self.shared_extensions = Some((extensions, looks_like));
        self
    }

    /// Whole file names, such as `Makefile`.
    pub(crate) const fn file_names(mut self, file_names: &'static [&'static str]) -> Self {
        self.file_names = file_names;
        self
    }

    /// The programs that a shebang may name, without a version: `python` covers `python3.12`.
    pub(crate) const fn interpreters(mut self, interpreters: &'static [&'static str]) -> Self {
        self.interpreters = interpreters;
        self
    }

    /// Rewrites what the grammar cannot parse, or returns `None` to change nothing. Every byte must
    /// keep its offset. Only the parser sees the result: rules read the original text.
    pub(crate) const fn prepare(mut self, prepare: fn(&str) -> Option<String>) -> Self {
        self.prepare = Some(prepare);
        self
    }

    /// The grammar and its rules by node kind, built on first use. A host has none.
    pub(crate) fn dispatch(&self) -> Option<&Dispatch> {
        let build = || match self.parsing {
            Parsing::Grammar(grammar) => Some(Dispatch::new(grammar(), self.rules, self.use_rules)),
            Parsing::Host(_) => None,
        };
        self.dispatch.get_or_init(build).as_ref()
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
