//! Splits the head of a declaration into parts, and guesses which part is the declared name.
//!
//! The *head* is the text before the body, the initialiser or the semicolon. Without the macro
//! definitions, `static int __init setup(void) __acquires(lock)` has three candidates for the name.
//! The guess relies on position, and on the convention that macros are uppercase or start with
//! `__`.

use std::ops::Range;

use super::tokens::{ARROW, LITERAL, SCOPE, Token, WORD};

/// The member of the C family that a file is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::languages) enum Dialect {
    C,
    Cpp,
    ObjectiveC,
}

/// A source text and its tokens. The methods take token indices, not byte offsets.
pub(super) struct TokenizedCode<'a> {
    pub(super) text: &'a str,
    pub(super) tokens: Vec<Token>,
    pub(super) dialect: Dialect,
}

/// The syntactic category of a [`HeadPart`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PartKind {
    /// An identifier, with its qualifiers and template arguments.
    Name,
    /// A built-in type, or a tag with its name.
    Type,
    /// One of the keywords `struct`, `class`, `union`, `enum` or `namespace`.
    Tag,
    /// A keyword such as `static` or `const`.
    Specifier,
    /// An attribute or a constraint, which says nothing about the name.
    Annotation,
    /// A `*`, `&` or `^`.
    Pointer,
    /// Parentheses that follow no name, as in `int (*callback)(void)`.
    Group,
}

/// One part of a declaration's head, such as a keyword, or a name with its arguments.
pub(super) struct HeadPart<'a> {
    pub(super) kind: PartKind,
    /// The last word in the part, such as the `name` in `A::name`.
    pub(super) word: &'a str,
    pub(super) tokens: Range<usize>,
    /// The index of the parenthesis that opens the part's arguments.
    pub(super) arguments: Option<usize>,
}

/// The naming convention that a word follows. The variants are ordered from the most likely to be a
/// macro to the least likely.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameStyle {
    /// The word has no lowercase letters.
    AllCaps,
    /// The word starts with `__`.
    Reserved,
    Plain,
}

pub(super) fn name_style(word: &str) -> NameStyle {
    if word.len() > 2 && !word.bytes().any(|byte| byte.is_ascii_lowercase() || !byte.is_ascii()) {
        NameStyle::AllCaps
    } else if word.starts_with("__") {
        NameStyle::Reserved
    } else {
        NameStyle::Plain
    }
}

impl HeadPart<'_> {
    /// Returns whether the part is a name without arguments.
    pub(super) fn is_bare_name(&self) -> bool {
        self.kind == PartKind::Name && self.arguments.is_none()
    }

    /// Returns whether the name is in an ordinary style, so that it does not look like a macro.
    pub(super) fn is_plain(&self) -> bool {
        name_style(self.word) == NameStyle::Plain
    }

    pub(super) fn may_be_type(&self) -> bool {
        self.is_bare_name() || matches!(self.kind, PartKind::Type | PartKind::Pointer)
    }
}

impl<'a> TokenizedCode<'a> {
    /// Returns the [`Token::kind`] at `index`, or 0 past the end of the tokens.
    pub(super) fn token_kind(&self, index: usize) -> u8 {
        self.tokens.get(index).map_or(0, |token| token.kind)
    }

    pub(super) fn word(&self, index: usize) -> &'a str {
        self.tokens.get(index).and_then(|token| self.text.get(token.bytes.clone())).unwrap_or("")
    }

    /// Returns the index after the token at `index`. If that token opens a bracket, the whole
    /// bracketed group is skipped.
    pub(super) fn after(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.closing_index) + 1
    }

    pub(super) fn classify(&self, word: &str) -> PartKind {
        let is_cpp = self.dialect == Dialect::Cpp;
        match word {
            "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed"
            | "unsigned" | "bool" | "_Bool" | "typeof" | "__typeof__" | "__typeof" => {
                PartKind::Type
            }
            "auto" | "decltype" if is_cpp => PartKind::Type,
            "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" => {
                PartKind::Annotation
            }
            "struct" | "union" | "enum" => PartKind::Tag,
            "class" | "namespace" if is_cpp => PartKind::Tag,
            "static" | "extern" | "inline" | "const" | "volatile" | "register" | "typedef" => {
                PartKind::Specifier
            }
            "constexpr" | "consteval" | "constinit" | "explicit" | "friend" | "mutable"
            | "noexcept" | "thread_local" | "typename" | "virtual"
                if is_cpp =>
            {
                PartKind::Specifier
            }
            _ => PartKind::Name,
        }
    }

    /// Splits the head that starts at `at`. Returns its parts and the index of the token after
    /// them.
    pub(super) fn head_parts(&self, mut at: usize) -> (Vec<HeadPart<'a>>, usize) {
        let mut parts = Vec::new();
        loop {
            let start = at;
            let (kind, word, end) = match self.token_kind(at) {
                WORD | SCOPE | b'~' if self.is_boundary(at) => break,
                WORD if self.dialect == Dialect::Cpp && self.word(at) == "requires" => {
                    (PartKind::Annotation, "", self.after_constraint(at + 1))
                }
                WORD if self.classify(self.word(at)) != PartKind::Name => {
                    (self.classify(self.word(at)), self.word(at), at + 1)
                }
                WORD | SCOPE | b'~' => {
                    let (word, end) = self.name(at);
                    (PartKind::Name, word, end)
                }
                b'*' | b'&' | b'^' => (PartKind::Pointer, "", at + 1),
                b'(' => (PartKind::Group, "", self.after(at)),
                b'[' if self.token_kind(at + 1) == b'[' => {
                    (PartKind::Annotation, "", self.after(at))
                }
                // A literal here is the string in `extern "C"`.
                LITERAL => (PartKind::Specifier, "", at + 1),
                _ => break,
            };
            let takes_arguments = matches!(kind, PartKind::Name | PartKind::Annotation)
                || word.contains("typeof")
                || matches!(word, "decltype" | "explicit" | "noexcept");
            let has_arguments = takes_arguments
                && self.token_kind(end) == b'('
                && (kind != PartKind::Name || !self.is_declarator_group(end));
            at = if has_arguments { self.after(end) } else { end };
            let arguments = has_arguments.then_some(end);
            parts.push(HeadPart { kind, word, tokens: start..at, arguments });
        }
        (parts, at)
    }

    /// Returns whether the word at `at` is a C++ keyword that ends the current head.
    fn is_boundary(&self, at: usize) -> bool {
        self.dialect == Dialect::Cpp
            && matches!(
                self.word(at),
                "concept"
                    | "private"
                    | "protected"
                    | "public"
                    | "static_assert"
                    | "template"
                    | "try"
                    | "using"
            )
    }

    /// Returns whether the parentheses at `open` enclose the declared name rather than arguments.
    pub(super) fn is_declarator_group(&self, open: usize) -> bool {
        let is_pointer = matches!(self.token_kind(open + 1), b'*' | b'^' | b'&');
        let next = self.token_kind(self.after(open));
        next == b'(' || (is_pointer && next == b'[')
    }

    /// Reads the possibly qualified name at `at`. Returns its last word and the index after it.
    fn name(&self, mut at: usize) -> (&'a str, usize) {
        loop {
            while matches!(self.token_kind(at), SCOPE | b'~') {
                at += 1;
            }
            let word = self.word(at);
            if self.token_kind(at) != WORD {
                return ("", at);
            }
            at += 1;
            if self.dialect == Dialect::Cpp && word == "operator" {
                at = self.after(at);
                while !matches!(self.token_kind(at), 0 | b'(' | b';' | b'{' | b'}') {
                    at += 1;
                }
                return (word, at);
            }
            if self.token_kind(at) == b'<' {
                at = self.after_angles(at);
            }
            if self.token_kind(at) != SCOPE {
                return (word, at);
            }
            if self.word(at + 1) == "template" {
                at += 2;
            }
        }
    }

    /// Returns the index after the constraint of a `requires` clause, whose terms are joined by
    /// `&&` and `||`.
    fn after_constraint(&self, mut at: usize) -> usize {
        loop {
            at = match self.word(at) {
                "(" => self.after(at),
                "requires" if self.token_kind(at + 1) == b'(' => self.after(self.after(at + 1)),
                "requires" => self.after(at + 1),
                _ => self.name(at).1,
            };
            if !matches!(
                (self.token_kind(at), self.token_kind(at + 1)),
                (b'&', b'&') | (b'|', b'|')
            ) {
                return at;
            }
            at += 2;
        }
    }

    /// Returns the index after the template brackets that open at `at`.
    pub(super) fn after_angles(&self, mut at: usize) -> usize {
        let mut depth = 0;
        loop {
            match self.token_kind(at) {
                b'<' => depth += 1,
                b'>' if depth == 1 => return at + 1,
                b'>' => depth -= 1,
                0 | b';' | b'{' | b'}' => return at,
                _ => {}
            }
            at = self.after(at);
        }
    }

    /// Returns the index of the part that is a function's name with its parameters, if the head
    /// declares a function. `stop` is the token after the parts.
    pub(super) fn find_function_name(&self, parts: &[HeadPart], stop: usize) -> Option<usize> {
        let has_body = matches!(self.token_kind(stop), b'{' | ARROW);
        let score = |index: usize| {
            let part = &parts[index];
            let open = part.arguments.filter(|_| part.kind == PartKind::Name)?;
            if matches!(part.word, "asm" | "__asm__" | "throw") {
                return None;
            }
            let before = |distance| index.checked_sub(distance).map(|index| &parts[index]);
            let mut earlier = parts[..index].iter().rev().take(3);
            let is_typed = earlier
                .find(|part| part.kind != PartKind::Annotation)
                .is_some_and(HeadPart::may_be_type);
            if !part.is_plain() {
                let is_parameter =
                    matches!(self.token_kind(open + 1), WORD | SCOPE | b')' | b'.' | b'[')
                        && self.word(open + 1) != "sizeof";
                // A macro may annotate a variable, as in `int count GUARDED_BY(lock);`.
                let follows_variable = !has_body
                    && before(1).is_some_and(|name| name.is_bare_name() && name.is_plain())
                    && before(2).is_some_and(|part| part.may_be_type() && part.is_plain());
                if is_typed && (!is_parameter || follows_variable) {
                    return None;
                }
            }
            // An ordinary naming style and a preceding type both make a candidate more likely.
            Some(2 * name_style(part.word) as u8 + 3 * u8::from(is_typed))
        };
        let scored = (0..parts.len()).rev().filter_map(|index| Some((index, score(index)?)));
        let (best, _) = scored.max_by_key(|&(_, score)| score)?;
        // In `DECLARE(x) int count;`, the call is a macro in front of a variable.
        let rest = &parts[best + 1..];
        let is_typedef = parts.iter().any(|part| part.word == "typedef");
        let starts_declaration = |part: &HeadPart| {
            matches!(part.kind, PartKind::Type | PartKind::Tag)
                || (part.is_bare_name() && (part.is_plain() || is_typedef))
        };
        let is_prefix = !has_body
            && !parts[best].is_plain()
            && rest
                .iter()
                .any(|part| starts_declaration(part) && !matches!(part.word, "override" | "final"));
        (!is_prefix).then_some(best)
    }
}

/// Returns the index of the part that names a variable, a field or a type alias.
pub(super) fn find_variable_name(parts: &[HeadPart]) -> Option<usize> {
    let last = parts
        .iter()
        .rposition(HeadPart::may_be_type)
        .filter(|&index| parts[index].is_bare_name())?;
    if parts[last].is_plain() {
        return Some(last);
    }
    // The last part may be an attribute macro, as in `int count __read_mostly`.
    let before_attributes = parts[..last].iter().rposition(|part| {
        part.kind != PartKind::Name || (part.arguments.is_none() && part.is_plain())
    });
    let is_name = |&index: &usize| {
        let is_type =
            |part: &HeadPart| part.may_be_type() && name_style(part.word) != NameStyle::AllCaps;
        parts[index].is_bare_name() && parts[..index].iter().any(is_type)
    };
    Some(before_attributes.filter(is_name).unwrap_or(last))
}
