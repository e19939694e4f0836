//! Groups languages by the rules that their imports follow.

/// A group of languages whose files import each other by the same rules.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) enum LanguageFamily {
    Python,
    /// JavaScript, TypeScript and the formats that embed them.
    Script,
    Rust,
    Go,
    Java,
    /// C, C++ and Objective-C.
    C,
    /// Every other language. Its uses are matched by name only.
    Other,
}

impl LanguageFamily {
    pub(crate) fn of(language: &str) -> Self {
        let known = [Self::Python, Self::Script, Self::Rust, Self::Go, Self::Java, Self::C];
        known
            .into_iter()
            .find(|family| family.languages().contains(&language))
            .unwrap_or(Self::Other)
    }

    /// Returns the family's languages. The list is empty for `Other`, which as a filter selects
    /// every file.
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

    /// Returns whether names are resolved across files in this family.
    pub(crate) fn is_resolved(self) -> bool {
        !matches!(self, Self::C | Self::Other)
    }
}
