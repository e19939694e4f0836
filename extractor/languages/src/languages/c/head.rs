//! Takes apart the head of a declaration, and guesses which of its words is the declared name.
//!
//! Without the headers, `static int __init setup(void) __acquires(lock)` has three candidates. The
//! guess goes by position, and by the convention that macros are in capitals or start with `__`.

use std::ops::Range;

use super::tokens::{ARROW, LITERAL, SCOPE, Token, WORD};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::languages) enum Dialect {
    C,
    Cpp,
    ObjectiveC,
}

pub(super) struct Code<'a> {
    pub(super) text: &'a str,
    pub(super) tokens: Vec<Token>,
    pub(super) dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// An identifier, with its qualifiers and template arguments.
    Name,
    /// A built-in type, or a tag with its name.
    Type,
    /// `struct`, `class`, `union`, `enum` or `namespace`.
    Tag,
    /// A keyword such as `static` or `const`.
    Specifier,
    /// An attribute or a constraint, which says nothing about the name.
    Annotation,
    Pointer,
    /// Parentheses that follow no name, as in `int (*callback)(void)`.
    Group,
}

pub(super) struct Unit<'a> {
    pub(super) class: Class,
    /// The last word in it.
    pub(super) word: &'a str,
    pub(super) tokens: Range<usize>,
    /// The index of the parenthesis that opens its arguments.
    pub(super) arguments: Option<usize>,
}

/// How much a word looks like a macro, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spelling {
    Capitals,
    Reserved,
    Plain,
}

pub(super) fn spelling(word: &str) -> Spelling {
    if word.len() > 2 && !word.bytes().any(|byte| byte.is_ascii_lowercase() || !byte.is_ascii()) {
        Spelling::Capitals
    } else if word.starts_with("__") {
        Spelling::Reserved
    } else {
        Spelling::Plain
    }
}

impl Unit<'_> {
    pub(super) fn is_bare_name(&self) -> bool {
        self.class == Class::Name && self.arguments.is_none()
    }

    pub(super) fn is_plain(&self) -> bool {
        spelling(self.word) == Spelling::Plain
    }

    pub(super) fn may_be_type(&self) -> bool {
        self.is_bare_name() || matches!(self.class, Class::Type | Class::Pointer)
    }
}

impl<'a> Code<'a> {
    pub(super) fn mark(&self, index: usize) -> u8 {
        self.tokens.get(index).map_or(0, |token| token.mark)
    }

    pub(super) fn word(&self, index: usize) -> &'a str {
        self.tokens.get(index).and_then(|token| self.text.get(token.bytes.clone())).unwrap_or("")
    }

    /// The index after a token, or after the brackets that it opens.
    pub(super) fn after(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.closer) + 1
    }

    pub(super) fn class(&self, word: &str) -> Class {
        let is_cpp = self.dialect == Dialect::Cpp;
        match word {
            "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed"
            | "unsigned" | "bool" | "_Bool" | "typeof" | "__typeof__" | "__typeof" => Class::Type,
            "auto" | "decltype" if is_cpp => Class::Type,
            "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" => {
                Class::Annotation
            }
            "struct" | "union" | "enum" => Class::Tag,
            "class" | "namespace" if is_cpp => Class::Tag,
            "static" | "extern" | "inline" | "const" | "volatile" | "register" | "typedef" => {
                Class::Specifier
            }
            "constexpr" | "consteval" | "constinit" | "explicit" | "friend" | "mutable"
            | "noexcept" | "thread_local" | "typename" | "virtual"
                if is_cpp =>
            {
                Class::Specifier
            }
            _ => Class::Name,
        }
    }

    /// The units from `at`, and the index of the token that ends them.
    pub(super) fn units(&self, mut at: usize) -> (Vec<Unit<'a>>, usize) {
        let mut units = Vec::new();
        loop {
            let start = at;
            let (class, word, end) = match self.mark(at) {
                WORD | SCOPE | b'~' if self.is_boundary(at) => break,
                WORD if self.dialect == Dialect::Cpp && self.word(at) == "requires" => {
                    (Class::Annotation, "", self.after_constraint(at + 1))
                }
                WORD if self.class(self.word(at)) != Class::Name => {
                    (self.class(self.word(at)), self.word(at), at + 1)
                }
                WORD | SCOPE | b'~' => {
                    let (word, end) = self.name(at);
                    (Class::Name, word, end)
                }
                b'*' | b'&' | b'^' => (Class::Pointer, "", at + 1),
                b'(' => (Class::Group, "", self.after(at)),
                b'[' if self.mark(at + 1) == b'[' => (Class::Annotation, "", self.after(at)),
                // The string of `extern "C"`.
                LITERAL => (Class::Specifier, "", at + 1),
                _ => break,
            };
            let takes_arguments = matches!(class, Class::Name | Class::Annotation)
                || word.contains("typeof")
                || matches!(word, "decltype" | "explicit" | "noexcept");
            let has_arguments = takes_arguments
                && self.mark(end) == b'('
                && (class != Class::Name || !self.is_declarator_group(end));
            at = if has_arguments { self.after(end) } else { end };
            let arguments = has_arguments.then_some(end);
            units.push(Unit { class, word, tokens: start..at, arguments });
        }
        (units, at)
    }

    /// Whether the word at `at` cannot be part of the units before it.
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

    /// Whether the parentheses at `open` hold the declared name, not arguments.
    pub(super) fn is_declarator_group(&self, open: usize) -> bool {
        let is_pointer = matches!(self.mark(open + 1), b'*' | b'^' | b'&');
        let next = self.mark(self.after(open));
        next == b'(' || (is_pointer && next == b'[')
    }

    /// The last word and the end of the possibly qualified name at `at`.
    fn name(&self, mut at: usize) -> (&'a str, usize) {
        loop {
            while matches!(self.mark(at), SCOPE | b'~') {
                at += 1;
            }
            let word = self.word(at);
            if self.mark(at) != WORD {
                return ("", at);
            }
            at += 1;
            if self.dialect == Dialect::Cpp && word == "operator" {
                at = self.after(at);
                while !matches!(self.mark(at), 0 | b'(' | b';' | b'{' | b'}') {
                    at += 1;
                }
                return (word, at);
            }
            if self.mark(at) == b'<' {
                at = self.after_angles(at);
            }
            if self.mark(at) != SCOPE {
                return (word, at);
            }
            if self.word(at + 1) == "template" {
                at += 2;
            }
        }
    }

    /// The end of the terms, joined by `&&` and `||`, that follow `requires`.
    fn after_constraint(&self, mut at: usize) -> usize {
        loop {
            at = match self.word(at) {
                "(" => self.after(at),
                "requires" if self.mark(at + 1) == b'(' => self.after(self.after(at + 1)),
                "requires" => self.after(at + 1),
                _ => self.name(at).1,
            };
            if !matches!((self.mark(at), self.mark(at + 1)), (b'&', b'&') | (b'|', b'|')) {
                return at;
            }
            at += 2;
        }
    }

    pub(super) fn after_angles(&self, mut at: usize) -> usize {
        let mut depth = 0;
        loop {
            match self.mark(at) {
                b'<' => depth += 1,
                b'>' if depth == 1 => return at + 1,
                b'>' => depth -= 1,
                0 | b';' | b'{' | b'}' => return at,
                _ => {}
            }
            at = self.after(at);
        }
    }

    /// Which of the units is the name of a function, with its parameters.
    pub(super) fn function(&self, units: &[Unit], stop: usize) -> Option<usize> {
        let has_body = matches!(self.mark(stop), b'{' | ARROW);
        let score = |index: usize| {
            let unit = &units[index];
            let open = unit.arguments.filter(|_| unit.class == Class::Name)?;
            if matches!(unit.word, "asm" | "__asm__" | "throw") {
                return None;
            }
            let before = |distance| index.checked_sub(distance).map(|index| &units[index]);
            let mut earlier = units[..index].iter().rev().take(3);
            let is_typed =
                earlier.find(|it| it.class != Class::Annotation).is_some_and(Unit::may_be_type);
            if !unit.is_plain() {
                let is_parameter = matches!(self.mark(open + 1), WORD | SCOPE | b')' | b'.' | b'[')
                    && self.word(open + 1) != "sizeof";
                // As in `int count GUARDED_BY(lock);`.
                let follows_variable = !has_body
                    && before(1).is_some_and(|name| name.is_bare_name() && name.is_plain())
                    && before(2).is_some_and(|it| it.may_be_type() && it.is_plain());
                if is_typed && (!is_parameter || follows_variable) {
                    return None;
                }
            }
            Some(2 * spelling(unit.word) as u8 + 3 * u8::from(is_typed))
        };
        let scored = (0..units.len()).rev().filter_map(|index| Some((index, score(index)?)));
        let (best, _) = scored.max_by_key(|&(_, score)| score)?;
        // In `DECLARE(x) int count;`, the call is a macro in front of a variable.
        let rest = &units[best + 1..];
        let is_typedef = units.iter().any(|unit| unit.word == "typedef");
        let starts_declaration = |unit: &Unit| {
            matches!(unit.class, Class::Type | Class::Tag)
                || (unit.is_bare_name() && (unit.is_plain() || is_typedef))
        };
        let is_prefix = !has_body
            && !units[best].is_plain()
            && rest
                .iter()
                .any(|unit| starts_declaration(unit) && !matches!(unit.word, "override" | "final"));
        (!is_prefix).then_some(best)
    }
}

/// Which of the units is the name of a variable, a field or a type alias.
pub(super) fn variable(units: &[Unit]) -> Option<usize> {
    let last = units.iter().rposition(Unit::may_be_type).filter(|&it| units[it].is_bare_name())?;
    if units[last].is_plain() {
        return Some(last);
    }
    // As in `int count __read_mostly`.
    let before_attributes = units[..last].iter().rposition(|unit| {
        unit.class != Class::Name || (unit.arguments.is_none() && unit.is_plain())
    });
    let is_name = |&index: &usize| {
        let is_type = |unit: &Unit| unit.may_be_type() && spelling(unit.word) != Spelling::Capitals;
        units[index].is_bare_name() && units[..index].iter().any(is_type)
    };
    Some(before_attributes.filter(is_name).unwrap_or(last))
}
