//! Parses the types in PHP's docblocks, in the syntax that PHPStan and Psalm share.

use super::names::{self, NameKind};
use super::types::{SCALAR, array_of, keyword_type};
use crate::uses::Value;
use crate::visit::Visit;

/// The maximum nesting of a type, which bounds the recursion.
const MAX_DEPTH: usize = 12;

/// Parses the type with which `text` starts, and records the names in it as uses. Returns the type
/// and the text after it. `text` must be a slice of the source.
pub(super) fn parse<'a>(visit: &mut Visit<'a>, text: &'a str) -> Option<(Value, &'a str)> {
    let mut parser = Parser { visit, rest: text, depth: 0 };
    let value = parser.union()?;
    Some((value, parser.rest))
}

struct Parser<'v, 'a> {
    visit: &'v mut Visit<'a>,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'_, 'a> {
    /// Consumes `token` if it comes next without any space.
    fn accept(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    /// Consumes `token` and the space around it, if it comes next.
    fn accept_spaced(&mut self, token: &str) -> bool {
        let Some(rest) = skip_space(self.rest).strip_prefix(token) else { return false };
        self.rest = skip_space(rest);
        true
    }

    fn union(&mut self) -> Option<Value> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let mut alternatives = vec![self.intersection()?];
        while self.accept_spaced("|") {
            alternatives.push(self.intersection()?);
        }
        self.depth -= 1;
        if alternatives.len() == 1 { alternatives.pop() } else { Some(Value::either(alternatives)) }
    }

    fn intersection(&mut self) -> Option<Value> {
        let mut bounds = vec![self.array()?];
        // In `Cart &$cart`, the ampersand marks a reference.
        let is_reference = |rest: &str| ["&$", "&."].iter().any(|mark| rest.starts_with(mark));
        while !is_reference(skip_space(self.rest)) && self.accept_spaced("&") {
            bounds.push(self.array()?);
        }
        if bounds.len() == 1 { bounds.pop() } else { Some(Value::intersection(bounds)) }
    }

    fn array(&mut self) -> Option<Value> {
        self.accept("?");
        let mut value = self.atom()?;
        for _ in 0..MAX_DEPTH {
            if self.accept("[]") {
                value = array_of(value);
            }
        }
        // An offset such as `T['key']` has a type that is not followed.
        (!self.rest.starts_with('[')).then_some(value)
    }

    fn atom(&mut self) -> Option<Value> {
        let position = self.visit.span_of(self.rest);
        if self.accept("$this") {
            return Some(Value::ImplicitName("static", position));
        }
        if self.accept("(") {
            let inner = self.union()?;
            return self.accept(")").then_some(inner);
        }
        if let Some(quoted) = self.rest.strip_prefix(['\'', '"']) {
            self.rest = quoted.split_once(['\'', '"'])?.1;
            return Some(Value::Builtin(SCALAR));
        }
        let is_letter = |letter: char| letter.is_alphanumeric() || "_-\\".contains(letter);
        let name =
            self.rest.split(|letter| !is_letter(letter)).next().filter(|name| !name.is_empty())?;
        self.rest = &self.rest[name.len()..];
        if self.rest.starts_with("::") {
            return None;
        }
        if self.accept("{") {
            self.skip_shape()?;
            return Some(if name == "object" { Value::Unknown } else { array_of(Value::Unknown) });
        }
        if self.accept("(") {
            let parameters = self.list(")")?;
            let has_result = self.accept_spaced(":");
            let result = if has_result { self.union()? } else { Value::Unknown };
            return Some(Value::function(parameters, result));
        }
        let arguments = if self.accept("<") { self.list(">")? } else { Vec::new() };
        Some(self.named(name, arguments))
    }

    /// Parses the items of a list up to its `closing` bracket.
    fn list(&mut self, closing: &str) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        loop {
            self.rest = skip_space(self.rest);
            if self.accept(closing) {
                return Some(items);
            }
            items.push(self.union()?);
            // A parameter of a callable may have a name and a default marker.
            self.rest = &self.rest[self.rest.find([',', ')', '>'])?..];
            self.accept(",");
        }
    }

    /// Skips the rest of a shape such as `array{id: int}`.
    fn skip_shape(&mut self) -> Option<()> {
        let mut open_count = 1;
        while open_count > 0 {
            self.rest = &self.rest[self.rest.find(['{', '}'])?..];
            open_count += if self.rest.starts_with('{') { 1 } else { -1 };
            self.rest = &self.rest[1..];
        }
        Some(())
    }

    fn named(&mut self, name: &'a str, mut arguments: Vec<Value>) -> Value {
        match name {
            "array" | "iterable" | "list" | "non-empty-array" | "non-empty-list" => {
                return array_of(arguments.pop().unwrap_or_default());
            }
            "class-string" => return Value::builtin_of("type", arguments),
            "array-key" | "numeric" | "resource" | "scalar" => return Value::Builtin(SCALAR),
            _ if name.ends_with("-string") || name.ends_with("-int") => {
                return Value::Builtin(SCALAR);
            }
            _ if name.contains('-') || name.starts_with(|first: char| first.is_ascii_digit()) => {
                return Value::Unknown;
            }
            _ => {}
        }
        if let Some(builtin) = keyword_type(name) {
            return builtin;
        }
        let class = names::record(self.visit, name, NameKind::Documented);
        if arguments.is_empty() || name == "static" {
            return class;
        }
        // The key of an iterator may be omitted.
        let is_iterator = matches!(
            name.trim_start_matches('\\'),
            "Generator" | "Iterator" | "IteratorAggregate" | "Traversable"
        );
        if is_iterator && arguments.len() == 1 {
            arguments.insert(0, Value::Unknown);
        }
        class.with_arguments(arguments)
    }
}

/// Skips white space, and the asterisk with which a line of a docblock starts.
fn skip_space(text: &str) -> &str {
    text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '*')
}
