//! Finds the uses in the arguments of a Rust macro, which the grammar leaves as tokens.
//!
//! Most arguments are ordinary expressions. Chains of paths, members, calls, indices and `?` are
//! recognised from the tokens, so that their receivers have types as they do outside a macro.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, Span, Value};
use crate::visit::Visit;

/// The maximum number of tokens in a pattern or in the parameters of a closure.
const MAX_PATTERN_TOKENS: usize = 24;
/// The maximum number of tokens in a list of type arguments, or in a `let` statement whose value is
/// followed.
const MAX_STATEMENT_TOKENS: usize = 64;

/// Records the uses among the direct children of a group of tokens.
pub(super) fn tokens(visit: &mut Visit) {
    let tokens: Vec<_> = visit.node().all_children().filter(|token| !token.is_extra()).collect();
    visit.add_scope(visit.node(), ScopeKind::Open);
    // The expression that ends at the previous token, if there is one.
    let mut chain: Option<Span> = None;
    let source = visit.source();
    // The first token is the opening bracket.
    let mut at = 1;
    while let Some(&token) = tokens.get(at) {
        let text_at =
            |at: usize| tokens.get(at).map_or("", |token| Span::from(*token).text(source));
        let previous = text_at(at - 1);
        let extended = chain.map(|chain| Span { end: token.end_byte() as u32, ..chain });
        chain = match token.kind() {
            "::" if text_at(at + 1) == "<"
                && let Some(length) = record_type_arguments(visit, &tokens[at + 1..]) =>
            {
                let value = match tokens[at + 1..][..length] {
                    [_, only, _] => Value::from(chain).with_arguments([only]),
                    _ => chain.into(),
                };
                at += length;
                let generic =
                    chain.map(|chain| Span { end: tokens[at].end_byte() as u32, ..chain });
                generic.inspect(|generic| visit.set_value(*generic, value))
            }
            "." | "::" => chain,
            "?" => derive(visit, chain, extended, Operator::Unwrap),
            "await" => derive(visit, chain, extended, Operator::Await),
            "token_tree" if visit.text(token).starts_with('[') => {
                derive(visit, chain, extended, Operator::Index)
            }
            "token_tree" if visit.text(token).starts_with('(') => {
                if let Some((callee, call)) = chain.zip(extended) {
                    let arguments = arguments(visit, token);
                    visit.record_call_at(call, callee, arguments);
                }
                extended
            }
            "|" if chain.is_none() => {
                let closure = (at == 1).then(|| only_closure(visit.node())).flatten();
                at += bind_closure_parameters(visit, &tokens[at + 1..], closure);
                None
            }
            "let" if bind_variable(visit, &tokens[at + 1..]) => None,
            "let" | "for" => {
                bind_pattern(visit, &tokens[at + 1..]);
                None
            }
            "identifier" | "self" | "super" | "crate" | "default" | "union" | "primitive_type" => {
                let following = text_at(at + 1);
                let is_member = record_name(visit, token, previous, following, chain);
                match extended.filter(|_| is_member) {
                    Some(member) => {
                        visit.set_value(member, token.into());
                        Some(member)
                    }
                    None => Some(token.into()),
                }
            }
            kind if kind.ends_with("string_literal") => {
                let key = if previous == "=" { text_at(at - 2) } else { "" };
                if names_an_item(key) {
                    record_item_in_string(visit, token);
                }
                record_format_captures(visit, token);
                Some(token.into())
            }
            _ => None,
        };
        at += 1;
    }
}

/// Records that `result` is an operation on `operand`, and returns it.
fn derive(
    visit: &mut Visit,
    operand: Option<Span>,
    result: Option<Span>,
    operator: Operator,
) -> Option<Span> {
    visit.set_value(result?, Value::from(operand).apply(operator));
    result
}

/// Records the use of a name, and returns whether it is a member of the `chain` before it.
fn record_name(
    visit: &mut Visit,
    name: Node,
    previous: &str,
    following: &str,
    chain: Option<Span>,
) -> bool {
    let owner = chain.unwrap_or(Span::UNKNOWN);
    let lookup = match (previous, following) {
        (".", _) => Lookup::MemberOf(owner),
        ("::", _) => Lookup::QualifiedBy(owner),
        ("'", _) => Lookup::NotAUse,
        (_, "!") => Lookup::Free,
        (_, "::") if visit.text(name) == "self" => Lookup::Free,
        (_, "::") => Lookup::SkipVariables,
        _ => Lookup::Scopes,
    };
    visit.record_use(name, if following == "!" { UseRole::Call } else { UseRole::Other }, lookup);
    matches!(previous, "." | "::")
}

/// Records the names in the type arguments that `tokens` start with, and returns their number of
/// tokens, including the angle brackets.
fn record_type_arguments(visit: &mut Visit, tokens: &[Node]) -> Option<usize> {
    let mut depth = 0;
    let closes_list = |token: &Node| {
        let text = visit.text(*token);
        depth += match text.as_bytes().first() {
            Some(b'<') => text.len() as isize,
            Some(b'>') => -(text.len() as isize),
            _ => 0,
        };
        depth <= 0
    };
    let length = tokens.iter().take(MAX_STATEMENT_TOKENS).position(closes_list)? + 1;
    for pair in tokens[..length].windows(2) {
        let &[previous, name] = pair else { continue };
        if name.kind() != "identifier" {
            continue;
        }
        let is_qualified = previous.kind() == "::";
        let lookup =
            if is_qualified { Lookup::QualifiedBy(Span::UNKNOWN) } else { Lookup::SkipVariables };
        visit.set_lookup(name, lookup);
    }
    Some(length)
}

/// Binds the parameters of a closure, given the tokens after its first `|`. Returns the number of
/// tokens up to and including the second `|`. The parameters have types if the `closure` is known.
fn bind_closure_parameters(visit: &mut Visit, tokens: &[Node], closure: Option<Span>) -> usize {
    let is_pipe = |token: &Node| token.kind() == "|";
    let Some(length) = tokens.iter().take(MAX_PATTERN_TOKENS).position(is_pipe) else { return 0 };
    let parameters = tokens[..length].split(|token| token.kind() == ",");
    if let Some(closure) = closure {
        let unknown_types = parameters.clone().map(|_| Value::Unknown);
        visit.set_value(closure, Value::function(unknown_types, Value::Unknown));
    }
    for (position, parameter) in parameters.enumerate() {
        let parts: Vec<_> =
            parameter.iter().filter(|token| !matches!(visit.text(**token), "&" | "mut")).collect();
        match parts[..] {
            [&name, colon, &declared] if colon.kind() == ":" => {
                visit.set_lookup(declared, Lookup::SkipVariables);
                visit.bind_variable(name, Value::instance(declared), name.start_byte());
            }
            [&name]
                if name.kind() == "identifier"
                    && let Some(closure) = closure =>
            {
                let value = Value::lambda_parameter(closure, position);
                visit.bind_variable(name, value, name.start_byte());
            }
            _ => parameter.iter().for_each(|token| bind_names(visit, *token)),
        }
    }
    length + 1
}

/// Binds the variable in `name = value;`, given the tokens after `let`. Returns whether the
/// statement has that form.
fn bind_variable(visit: &mut Visit, tokens: &[Node]) -> bool {
    let is_mutable = tokens.first().is_some_and(|first| visit.text(*first) == "mut");
    let tokens = if is_mutable { &tokens[1..] } else { tokens };
    let Some(end) = tokens.iter().take(MAX_STATEMENT_TOKENS).position(|token| token.kind() == ";")
    else {
        return false;
    };
    let [name, equals, first, ..] = tokens[..end] else { return false };
    let is_simple = name.kind() == "identifier" && equals.kind() == "=";
    if is_simple {
        let value = Span::from(first.start_byte()..tokens[end - 1].end_byte());
        visit.bind_variable(name, value, tokens[end].start_byte());
    }
    is_simple
}

/// Binds the names in the pattern that `tokens` start with to unknown values.
fn bind_pattern(visit: &mut Visit, tokens: &[Node]) {
    for &token in tokens.iter().take(MAX_PATTERN_TOKENS) {
        if matches!(token.kind(), "=" | ":" | ";") || visit.text(token) == "in" {
            break;
        }
        bind_names(visit, token);
    }
}

/// Binds a lowercase name, or those in a group of tokens, to unknown values.
fn bind_names(visit: &mut Visit, token: Node) {
    let scope = visit.node().start_byte();
    for name in token.child_nodes().chain([token]) {
        if name.kind() == "identifier" && !visit.text(name).starts_with(char::is_uppercase) {
            visit.bind(name).shadowing_from(name.start_byte()).in_scope_at(scope);
        }
    }
}

/// Returns the span of the closure that is the only argument in a group, if there is one.
fn only_closure(group: Node) -> Option<Span> {
    let first = group.child(1).filter(|first| first.kind() == "|")?;
    let mut body = group.all_children().skip(2).skip_while(|token| token.kind() != "|");
    body.all(|token| token.kind() != ",").then(|| (first.start_byte()..group.end_byte() - 1).into())
}

/// Splits a group at its commas. Returns `None` if a comma may belong to something else, or if a
/// macro's variable may supply several arguments.
fn arguments(visit: &Visit, group: Node) -> Option<Vec<Value>> {
    if let Some(closure) = only_closure(group) {
        return Some(vec![closure.into()]);
    }
    let tokens: Vec<_> = group.all_children().filter(|token| !token.is_extra()).collect();
    let inner = tokens.get(1..tokens.len() - 1)?;
    if inner.iter().any(|token| visit.text(*token).starts_with(['|', '<', '$', '#'])) {
        return None;
    }
    let value = |argument: &[Node]| {
        let first = argument.iter().find(|token| !matches!(visit.text(**token), "&" | "mut"));
        let ends = first.zip(argument.last());
        Value::from(ends.map(|(first, last)| Span::from(first.start_byte()..last.end_byte())))
    };
    let arguments = inner.split(|token| token.kind() == ",");
    Some(arguments.filter(|argument| !argument.is_empty()).map(value).collect())
}

/// Returns whether the string in the attribute `key = "…"` is the path of an item, as in serde's
/// `default = "name"`.
fn names_an_item(key: &str) -> bool {
    ["default", "from", "getter", "into", "try_from", "with"].contains(&key)
        || ["_fn", "_if", "_with"].iter().any(|ending| key.ends_with(ending))
}

fn is_word_character(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// Records the last name of the path that a string contains.
fn record_item_in_string(visit: &mut Visit, string: Node) {
    let start = string.start_byte();
    let path = visit.text(string).trim_end_matches('"');
    let name_at = path.trim_end_matches(is_word_character).len();
    if name_at < path.len() {
        let name = start + name_at..start + path.len();
        visit.record_use(name, UseRole::Other, Lookup::MemberOf(Span::UNKNOWN));
    }
}

/// Records the variables that a format string captures, as in `{name}` and `{name:?}`.
fn record_format_captures(visit: &mut Visit, string: Node) {
    let text = visit.text(string);
    let start = string.start_byte();
    for (brace, _) in text.match_indices('{') {
        let is_unicode_escape = text[..brace].ends_with("\\u");
        let after = text[brace + 1..].trim_start_matches(is_word_character);
        let name = brace + 1..text.len() - after.len();
        let is_name = text[name.clone()].starts_with(|first: char| !first.is_ascii_digit());
        if !is_unicode_escape && is_name && after.starts_with(['}', ':']) {
            visit.record_use(start + name.start..start + name.end, UseRole::Other, Lookup::Scopes);
        }
    }
}
