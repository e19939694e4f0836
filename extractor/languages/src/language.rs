//! Describes a language: which files are written in it, and how they are parsed.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use crate::component::ComponentStyle;
use crate::languages::DOCUMENT_LANGUAGES;
use crate::rule::{Rule, RuleTable};
use crate::template::Template;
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
    pub(crate) preprocessor: Option<fn(&str) -> Option<String>>,
    pub(crate) file_component: Option<ComponentStyle>,
    rule_table: OnceLock<Option<RuleTable>>,
}

/// A function that reports whether the start of a file looks like a particular language.
type Sniffer = fn(&str) -> bool;

/// The way in which a language's files are parsed.
#[derive(Clone, Copy)]
pub(crate) enum Parsing {
    /// The language has a tree-sitter grammar.
    Grammar(fn() -> tree_sitter::Language),
    /// The language is markup with no grammar here. The function finds the uses in the markup, and
    /// the regions that hold code in other languages.
    Host(fn(&mut Template)),
}

/// A byte range of a file that is parsed separately, such as a `<script>` element.
pub(crate) struct Region {
    pub(crate) language: &'static Language,
    pub(crate) bytes: Range<usize>,
}

impl Language {
    /// Returns the name that users see, such as `rust` or `csharp`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Returns whether the language's files are documents, which use code but define nothing.
    pub fn is_document(&self) -> bool {
        DOCUMENT_LANGUAGES.iter().any(|language| std::ptr::eq(*language, self))
    }

    /// Creates a language that has a grammar. `rules` is a list of lists, so that related languages
    /// can share rules.
    pub(crate) const fn new(
        name: &'static str,
        grammar: fn() -> tree_sitter::Language,
        rules: &'static [&'static [Rule]],
    ) -> Self {
        Self::with_parsing(name, Parsing::Grammar(grammar), rules)
    }

    /// Creates a host language, which only embeds regions of other languages, as Vue embeds
    /// scripts.
    pub(crate) const fn host(name: &'static str, read: fn(&mut Template)) -> Self {
        Self::with_parsing(name, Parsing::Host(read), &[])
    }

    /// Creates a language with the grammar and the rules of `base`, but none of its files.
    pub(crate) const fn dialect(name: &'static str, base: &Language) -> Self {
        Self::with_parsing(name, base.parsing, base.rules).uses(base.use_rules)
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
            preprocessor: None,
            file_component: None,
            rule_table: OnceLock::new(),
        }
    }

    /// Replaces the rules that find definitions.
    pub(crate) const fn definitions(mut self, rules: &'static [&'static [Rule]]) -> Self {
        self.rules = rules;
        self
    }

    /// Declares that each file defines a component, which is named after the file.
    pub(crate) const fn file_component(mut self, style: ComponentStyle) -> Self {
        self.file_component = Some(style);
        self
    }

    /// Sets the rules that find calls, imports and supertypes. Without such rules, every identifier
    /// is a plain use.
    pub(crate) const fn uses(mut self, rules: &'static [&'static [UseRule]]) -> Self {
        self.use_rules = rules;
        self
    }

    /// Sets the file extensions that belong to this language, without the dot. A lowercase
    /// extension matches case-insensitively.
    pub(crate) const fn extensions(mut self, extensions: &'static [&'static str]) -> Self {
        self.extensions = extensions;
        self
    }

    /// Sets the extensions that this language claims only if `looks_like` accepts the start of the
    /// file. Such a claim takes priority over a language that lists the extension unconditionally.
    pub(crate) const fn shared_extensions(
        mut self,
        extensions: &'static [&'static str],
        looks_like: Sniffer,
    ) -> Self {
        self.shared_extensions = Some((extensions, looks_like));
        self
    }

    /// Sets the exact file names that belong to this language, such as `Makefile`.
    pub(crate) const fn file_names(mut self, file_names: &'static [&'static str]) -> Self {
        self.file_names = file_names;
        self
    }

    /// Sets the interpreters that a shebang line may name. Versions are ignored, so `python` also
    /// matches `python3.12`.
    pub(crate) const fn interpreters(mut self, interpreters: &'static [&'static str]) -> Self {
        self.interpreters = interpreters;
        self
    }

    /// Sets a preprocessor, which rewrites syntax that the grammar cannot parse, or returns `None`
    /// to change nothing. Every byte must keep its offset, because only the parser sees the
    /// rewritten text and the rules read the original.
    pub(crate) const fn preprocessor(mut self, preprocessor: fn(&str) -> Option<String>) -> Self {
        self.preprocessor = Some(preprocessor);
        self
    }

    /// Returns the grammar and its rules, building the table on first use. Returns `None` for a
    /// host language.
    pub(crate) fn rule_table(&self) -> Option<&RuleTable> {
        let build = || match self.parsing {
            Parsing::Grammar(grammar) => {
                Some(RuleTable::new(grammar(), self.rules, self.use_rules))
            }
            Parsing::Host(_) => None,
        };
        self.rule_table.get_or_init(build).as_ref()
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
