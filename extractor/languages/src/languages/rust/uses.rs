//! Rust's scopes, calls and `use` declarations.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

use crate::syntax::Syntax;
use crate::uses::Place::{Field, First};
use crate::uses::{Lookup, MAX_PATH_BYTES, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("struct_expression", Field("name")),
    UseRule::custom("macro_invocation", macro_call),
    UseRule::custom("token_tree", tokens),
    UseRule::custom("token_repetition", tokens),
    UseRule::name("metavariable", Lookup::Never),
    UseRule::skip("lifetime"),
    UseRule::skip("label"),
    UseRule::skip("visibility_modifier"),
    UseRule::member("field_expression", Field("value"), Field("field")),
    UseRule::custom("scoped_identifier", path),
    UseRule::custom("scoped_type_identifier", path),
    UseRule::name("field_identifier", Lookup::In(Span::UNKNOWN)),
    UseRule::custom("type_identifier", |visit| past_variables(visit, visit.node())),
    UseRule::custom("shorthand_field_initializer", |visit| field_of_struct(visit, visit.node())),
    UseRule::custom("field_initializer", |visit| {
        visit.field("field").into_iter().for_each(|name| field_of_struct(visit, name));
    }),
    UseRule::same_as("generic_function", Field("function")),
    UseRule::same_as("generic_type_with_turbofish", Field("type")),
    UseRule::same_as("reference_type", Field("type")),
    UseRule::same_as("reference_expression", Field("value")),
    UseRule::same_as("dynamic_type", Field("trait")),
    UseRule::same_as("abstract_type", Field("trait")),
    UseRule::same_as("parenthesized_expression", First),
    UseRule::same_as("await_expression", First),
    UseRule::custom("generic_type", generic),
    UseRule::custom("use_declaration", use_declaration),
    UseRule::custom("mod_item", module),
    UseRule::custom("impl_item", implementation),
    UseRule::custom("trait_item", declared_trait),
    UseRule::custom("function_item", function),
    UseRule::custom("function_signature_item", function),
    UseRule::custom("struct_item", item),
    UseRule::custom("union_item", item),
    UseRule::custom("enum_item", item),
    UseRule::custom("type_item", item),
    UseRule::custom("const_item", item),
    UseRule::custom("static_item", item),
    UseRule::custom("field_declaration", typed),
    UseRule::scope("block"),
    UseRule::scope("if_expression"),
    UseRule::scope("while_expression"),
    UseRule::scope("for_expression"),
    UseRule::scope("match_arm"),
    UseRule::scope("closure_expression"),
    UseRule::custom("closure_parameters", |visit| {
        let untyped = visit.node().parts().filter(|it| it.kind() != "parameter");
        untyped.for_each(|it| bind_pattern(visit, it, None, it.end_byte()));
    }),
    UseRule::custom("parameter", variable),
    UseRule::custom("let_declaration", variable),
    UseRule::custom("let_condition", |visit| bind_after(visit, Some(visit.node()))),
    UseRule::custom("for_expression", |visit| bind_after(visit, visit.field("value"))),
    UseRule::custom("match_pattern", |visit| {
        let pattern = visit.node().parts().next();
        pattern.into_iter().for_each(|it| bind_pattern(visit, it, None, it.end_byte()));
    }),
];

/// `Self` is bound like a variable, and is the one type that is.
fn past_variables(visit: &mut Visit, name: Node) {
    match visit.text(name) {
        "Self" => {}
        "self" => visit.look_up(name, Lookup::Free),
        _ => visit.look_up(name, Lookup::PastVariables),
    }
}

fn path(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let qualifier = visit.field("path");
    if let Some(head) = qualifier.filter(|it| it.named_child_count() == 0) {
        past_variables(visit, head);
    }
    visit.member(qualifier.map_or(Span::UNKNOWN, Span::from), name);
}

fn field_of_struct(visit: &mut Visit, name: Node) {
    let owner = visit.ancestor(2).and_then(|literal| literal.field("name"));
    visit.look_up(name, Lookup::In(owner.map_or(Span::UNKNOWN, Span::from)));
}

fn macro_call(visit: &mut Visit) {
    let Some(name) = visit.field("macro") else { return };
    visit.role(name, Role::Call);
    if name.kind() == "identifier" {
        visit.look_up(name, Lookup::Free);
    }
}

/// A format string captures `{name}`, and an attribute such as `default = "name"` names an item.
fn names_in_string(visit: &mut Visit, string: Node, key: &str) {
    let (text, start) = (visit.text(string), string.start_byte());
    let is_word = |c: char| c == '_' || c.is_alphanumeric();
    let names_an_item = ["default", "from", "getter", "into", "try_from", "with"].contains(&key)
        || ["_fn", "_if", "_with"].iter().any(|ending| key.ends_with(ending));
    let path = text.trim_end_matches('"');
    let name_at = path.trim_end_matches(is_word).len();
    if names_an_item && name_at < path.len() {
        visit.use_name(start + name_at..start + path.len(), Role::Other, Lookup::In(Span::UNKNOWN));
    }
    for (brace, _) in text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with("\\u")) {
        let after = text[brace + 1..].trim_start_matches(is_word);
        let name = brace + 1..text.len() - after.len();
        if after.starts_with(['}', ':'])
            && text[name.clone()].starts_with(|c: char| !c.is_ascii_digit())
        {
            visit.use_name(start + name.start..start + name.end, Role::Other, Lookup::Scopes);
        }
    }
}

/// A macro's arguments are mere tokens, in which calls and paths still show.
fn tokens(visit: &mut Visit) {
    let tokens: Vec<_> = visit.node().all_children().collect();
    for (at, &string) in
        tokens.iter().enumerate().filter(|(_, it)| it.kind().ends_with("string_literal"))
    {
        let key =
            at.checked_sub(2).filter(|key| tokens[key + 1].kind() == "=").map(|key| tokens[key]);
        names_in_string(visit, string, key.map_or("", |key| visit.text(key)));
    }
    for (at, &token) in tokens.iter().enumerate().filter(|(_, it)| it.kind() == "identifier") {
        let before = |steps| at.checked_sub(steps).map(|at| tokens[at]);
        let after = |steps| tokens.get(at + steps).map_or("", |it: &Node| visit.text(*it));
        let (next, after_next) = (after(1), after(2));
        let lookup = match before(1).map_or("", |it| visit.text(it)) {
            "." | "::" => Lookup::In(before(2).map_or(Span::UNKNOWN, Span::from)),
            "'" => Lookup::Never,
            _ if next == "!" => Lookup::Free,
            _ if next == "::" && visit.text(token) != "Self" => Lookup::PastVariables,
            _ => Lookup::Scopes,
        };
        let is_call = next.starts_with('(') || next == "!" || (next, after_next) == ("::", "<");
        visit.use_name(token, if is_call { Role::Call } else { Role::Other }, lookup);
    }
}

fn generic(visit: &mut Visit) {
    let Some(name) = visit.field("type") else { return };
    let is_pointer = matches!(visit.text(name), "Arc" | "Box" | "Pin" | "Rc")
        && visit.ancestor_kind(1) != "impl_item";
    let argument = visit.field("type_arguments").and_then(|it| it.parts().next());
    visit.value(visit.node(), Value::Of(argument.filter(|_| is_pointer).unwrap_or(name).into()));
}

fn use_declaration(visit: &mut Visit) {
    let is_public = visit.node().child_of_kind("visibility_modifier").is_some();
    visit.skip_uses();
    let mut trees = Vec::from_iter(visit.field("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = trees.pop() {
        let written = match tree.kind() {
            "use_list" => None,
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            "use_wildcard" => tree.parts().next(),
            _ => Some(tree),
        };
        let own = written.map(|it| visit.text(it).trim_start_matches("::"));
        let path = match own.filter(|own| *own != "self" || prefix.is_empty()) {
            Some(own) if prefix.is_empty() => own.to_owned(),
            Some(own) => format!("{prefix}::{own}"),
            None => prefix,
        };
        let is_list = tree.kind().ends_with("use_list");
        // The `Kind` of `use a::Kind::*` and of `use a::Kind::One` is used too.
        let is_qualifier = is_list || tree.kind() == "use_wildcard";
        let qualifier =
            if is_qualifier { written } else { written.and_then(|it| it.field("path")) };
        if let Some(last) = qualifier.map(|it| it.field("name").unwrap_or(it))
            && visit.text(last).starts_with(char::is_uppercase)
        {
            visit.use_name(last, Role::Import, Lookup::In(Span::UNKNOWN));
        }
        if is_list {
            // Without a bound, the paths of lists within lists would add up.
            let items = tree.field("list").unwrap_or(tree).parts();
            trees
                .extend(items.filter(|_| path.len() < MAX_PATH_BYTES).map(|it| (path.clone(), it)));
        } else if tree.kind() == "use_wildcard" {
            let import = visit.import(&path).wildcard().at(tree);
            let _ = if is_public { import.reexported() } else { import };
        } else {
            let (module, name) = path.rsplit_once("::").unwrap_or(("", &path));
            let alias = tree.field("alias").map_or(name, |it| visit.text(it));
            let import = visit.import(module).name(name).at(tree);
            if is_public { import.reexported() } else { import }.alias(alias);
        }
    }
}

fn module(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    if let Some(body) = visit.field("body") {
        visit.scope(body, ScopeKind::Open);
    } else {
        visit.import(&format!("self::{}", visit.text(name)));
    }
}

fn bind_self(visit: &mut Visit, owner: Node) {
    let Some(body) = visit.field("body") else { return };
    visit.scope(body, ScopeKind::Open);
    for word in ["self", "Self"] {
        visit.bind(body).named(word).to(Some(owner));
    }
}

fn implementation(visit: &mut Visit) {
    let Some(implementor) = visit.field("type") else { return };
    bind_self(visit, implementor);
    if let Some(implemented) = visit.field("trait") {
        visit.supertype_of(implementor, implemented);
    }
}

fn declared_trait(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    bind_self(visit, name);
    for bound in visit.field("bounds").into_iter().flat_map(Syntax::parts) {
        visit.supertype_of(name, bound);
    }
}

fn item(visit: &mut Visit) {
    let is_member = matches!(visit.ancestor_kind(2), "impl_item" | "trait_item");
    if let Some(name) = visit.field("name").filter(|_| !is_member) {
        visit.bind(name);
    }
    typed(visit);
}

fn typed(visit: &mut Visit) {
    let declared = visit.field("type").or(visit.field("return_type"));
    if let Some((name, declared)) = visit.field("name").zip(declared) {
        visit.fact(FactKind::Type, name, declared);
    }
}

fn function(visit: &mut Visit) {
    item(visit);
    if let Some(name) = visit.field("name") {
        visit.scope(name.end_byte()..visit.node().end_byte(), ScopeKind::Open);
    }
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("pattern") else { return };
    let held = visit.field("type").or(visit.field("value"));
    // The parameters of a function's type bind nothing.
    if visit.ancestor_kind(2) == "function_type" {
        return visit.look_up(pattern, Lookup::Never);
    }
    bind_pattern(visit, pattern, held, visit.node().end_byte());
}

fn bind_after(visit: &mut Visit, before: Option<Node>) {
    if let Some((pattern, before)) = visit.field("pattern").zip(before) {
        bind_pattern(visit, pattern, None, before.end_byte());
    }
}

fn bind_pattern(visit: &mut Visit, whole: Node, held: Option<Node>, from: usize) {
    let mut patterns = vec![whole];
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            // A capital starts a constant or a variant.
            "identifier" if !visit.text(pattern).starts_with(char::is_uppercase) => {
                visit.look_up(pattern, Lookup::Never);
                visit.bind(pattern).to(held.filter(|_| pattern == whole)).after(from);
            }
            "shorthand_field_identifier" => {
                visit.look_up(pattern, Lookup::In(Span::UNKNOWN));
                visit.bind(pattern).after(from);
            }
            "scoped_identifier" | "macro_invocation" | "range_pattern" => {}
            _ => patterns.extend(pattern.parts().filter(|it| Some(*it) != pattern.field("type"))),
        }
    }
}
