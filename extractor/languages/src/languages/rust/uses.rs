//! Finds the scopes, calls and `use` declarations in Rust.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, MAX_PATH_BYTES, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("struct_expression", Field("name")),
    UseRule::custom("macro_invocation", macro_call),
    UseRule::custom("token_tree", tokens),
    UseRule::custom("token_repetition", tokens),
    UseRule::identifier("metavariable", Lookup::NotAUse),
    UseRule::skip("lifetime"),
    UseRule::skip("label"),
    UseRule::skip("visibility_modifier"),
    UseRule::member("field_expression", Field("value"), Field("field")),
    UseRule::custom("scoped_identifier", path),
    UseRule::custom("scoped_type_identifier", path),
    UseRule::identifier("field_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::custom("type_identifier", |visit| type_or_module_name(visit, visit.node())),
    UseRule::custom("shorthand_field_initializer", |visit| field_of_struct(visit, visit.node())),
    UseRule::custom("field_initializer", |visit| {
        if let Some(name) = visit.field("field") {
            field_of_struct(visit, name);
        }
    }),
    UseRule::wrapper("generic_function", Field("function")),
    UseRule::wrapper("generic_type_with_turbofish", Field("type")),
    UseRule::wrapper("reference_type", Field("type")),
    UseRule::wrapper("reference_expression", Field("value")),
    UseRule::wrapper("dynamic_type", Field("trait")),
    UseRule::wrapper("abstract_type", Field("trait")),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("await_expression", First),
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
    UseRule::custom("field_declaration", declared_type),
    UseRule::scope("block"),
    UseRule::scope("if_expression"),
    UseRule::scope("while_expression"),
    UseRule::scope("for_expression"),
    UseRule::scope("match_arm"),
    UseRule::scope("closure_expression"),
    UseRule::custom("closure_parameters", |visit| {
        let untyped = visit.node().child_nodes().filter(|pattern| pattern.kind() != "parameter");
        untyped.for_each(|pattern| bind_pattern(visit, pattern, None, pattern.end_byte()));
    }),
    UseRule::custom("parameter", variable),
    UseRule::custom("let_declaration", variable),
    UseRule::custom("let_condition", |visit| bind_after(visit, Some(visit.node()))),
    UseRule::custom("for_expression", |visit| bind_after(visit, visit.field("value"))),
    UseRule::custom("match_pattern", |visit| {
        let pattern = visit.node().child_nodes().next();
        if let Some(pattern) = pattern {
            bind_pattern(visit, pattern, None, pattern.end_byte());
        }
    }),
];

/// Records a type or module name, which variables cannot shadow. `Self` is the exception, because
/// it is bound like a variable.
fn type_or_module_name(visit: &mut Visit, name: Node) {
    match visit.text(name) {
        "Self" => {}
        "self" => visit.set_lookup(name, Lookup::Free),
        _ => visit.set_lookup(name, Lookup::SkipVariables),
    }
}

fn path(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let qualifier = visit.field("path");
    if let Some(head) = qualifier.filter(|qualifier| qualifier.named_child_count() == 0) {
        type_or_module_name(visit, head);
    }
    visit.record_member(qualifier.map_or(Span::UNKNOWN, Span::from), name);
}

/// Records `name` as a member of the struct in the enclosing struct literal.
fn field_of_struct(visit: &mut Visit, name: Node) {
    let owner = visit.ancestor(2).and_then(|literal| literal.field("name"));
    visit.set_lookup(name, Lookup::MemberOf(owner.map_or(Span::UNKNOWN, Span::from)));
}

fn macro_call(visit: &mut Visit) {
    let Some(name) = visit.field("macro") else { return };
    visit.set_role(name, UseRole::Call);
    if name.kind() == "identifier" {
        visit.set_lookup(name, Lookup::Free);
    }
}

/// Records the names in a string. A format string captures `{name}`, and an attribute such as
/// `default = "name"` refers to an item. `key` is the word before the `=`, if there is one.
fn names_in_string(visit: &mut Visit, string: Node, key: &str) {
    let text = visit.text(string);
    let start = string.start_byte();
    let is_word = |c: char| c == '_' || c.is_alphanumeric();
    let names_an_item = ["default", "from", "getter", "into", "try_from", "with"].contains(&key)
        || ["_fn", "_if", "_with"].iter().any(|ending| key.ends_with(ending));
    let path = text.trim_end_matches('"');
    let name_at = path.trim_end_matches(is_word).len();
    if names_an_item && name_at < path.len() {
        visit.record_use(
            start + name_at..start + path.len(),
            UseRole::Other,
            Lookup::MemberOf(Span::UNKNOWN),
        );
    }
    for (brace, _) in text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with("\\u")) {
        let after = text[brace + 1..].trim_start_matches(is_word);
        let name = brace + 1..text.len() - after.len();
        if after.starts_with(['}', ':'])
            && text[name.clone()].starts_with(|c: char| !c.is_ascii_digit())
        {
            visit.record_use(start + name.start..start + name.end, UseRole::Other, Lookup::Scopes);
        }
    }
}

/// Records the uses in a macro's arguments. They are unparsed tokens, but calls and paths can be
/// recognised from the neighbouring tokens.
fn tokens(visit: &mut Visit) {
    let tokens: Vec<_> = visit.node().all_children().collect();
    for (at, &string) in
        tokens.iter().enumerate().filter(|(_, token)| token.kind().ends_with("string_literal"))
    {
        let key =
            at.checked_sub(2).filter(|key| tokens[key + 1].kind() == "=").map(|key| tokens[key]);
        names_in_string(visit, string, key.map_or("", |key| visit.text(key)));
    }
    for (at, &token) in tokens.iter().enumerate().filter(|(_, token)| token.kind() == "identifier")
    {
        let before = |steps| at.checked_sub(steps).map(|at| tokens[at]);
        let after = |steps| tokens.get(at + steps).map_or("", |token: &Node| visit.text(*token));
        let next = after(1);
        let after_next = after(2);
        let lookup = match before(1).map_or("", |token| visit.text(token)) {
            "." | "::" => Lookup::MemberOf(before(2).map_or(Span::UNKNOWN, Span::from)),
            "'" => Lookup::NotAUse,
            _ if next == "!" => Lookup::Free,
            _ if next == "::" && visit.text(token) != "Self" => Lookup::SkipVariables,
            _ => Lookup::Scopes,
        };
        let is_call = next.starts_with('(') || next == "!" || (next, after_next) == ("::", "<");
        visit.record_use(token, if is_call { UseRole::Call } else { UseRole::Other }, lookup);
    }
}

/// Resolves a generic type to its name, or to its argument for a smart pointer such as `Box<T>`.
fn generic(visit: &mut Visit) {
    let Some(name) = visit.field("type") else { return };
    let is_pointer = matches!(visit.text(name), "Arc" | "Box" | "Pin" | "Rc")
        && visit.ancestor_kind(1) != "impl_item";
    let argument =
        visit.field("type_arguments").and_then(|arguments| arguments.child_nodes().next());
    let resolved = argument.filter(|_| is_pointer).unwrap_or(name);
    visit.set_value(visit.node(), Value::SameAs(resolved.into()));
}

/// Flattens a `use` tree, and records one import for each of its leaves.
fn use_declaration(visit: &mut Visit) {
    let is_public = visit.node().child_of_kind("visibility_modifier").is_some();
    visit.skip_uses();
    let mut trees = Vec::from_iter(visit.field("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = trees.pop() {
        let path_node = match tree.kind() {
            "use_list" => None,
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            "use_wildcard" => tree.child_nodes().next(),
            _ => Some(tree),
        };
        let own_path = path_node.map(|path| visit.text(path).trim_start_matches("::"));
        let path = match own_path.filter(|own_path| *own_path != "self" || prefix.is_empty()) {
            Some(own_path) if prefix.is_empty() => own_path.to_owned(),
            Some(own_path) => format!("{prefix}::{own_path}"),
            None => prefix,
        };
        let is_list = tree.kind().ends_with("use_list");
        // The `Kind` in `use a::Kind::*` and in `use a::Kind::One` also counts as used.
        let is_qualifier = is_list || tree.kind() == "use_wildcard";
        let qualifier =
            if is_qualifier { path_node } else { path_node.and_then(|path| path.field("path")) };
        if let Some(last) = qualifier.map(|path| path.field("name").unwrap_or(path))
            && visit.text(last).starts_with(char::is_uppercase)
        {
            visit.record_use(last, UseRole::Import, Lookup::MemberOf(Span::UNKNOWN));
        }
        if is_list {
            // The length is limited, because deeply nested lists would otherwise copy ever longer
            // paths.
            let items = tree.field("list").unwrap_or(tree).child_nodes();
            trees.extend(
                items.filter(|_| path.len() < MAX_PATH_BYTES).map(|item| (path.clone(), item)),
            );
        } else if tree.kind() == "use_wildcard" {
            let import = visit.record_import(&path).wildcard().reported_at(tree);
            if is_public {
                import.reexported();
            }
        } else {
            let (module, name) = path.rsplit_once("::").unwrap_or(("", &path));
            let alias = tree.field("alias").map_or(name, |alias| visit.text(alias));
            let import = visit.record_import(module).name(name).reported_at(tree);
            let import = if is_public { import.reexported() } else { import };
            import.alias(alias);
        }
    }
}

fn module(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    if let Some(body) = visit.field("body") {
        visit.add_scope(body, ScopeKind::Open);
    } else {
        visit.record_import(&format!("self::{}", visit.text(name)));
    }
}

/// Binds `self` and `Self` to `owner` inside the body of an `impl` or a trait.
fn bind_self(visit: &mut Visit, owner: Node) {
    let Some(body) = visit.field("body") else { return };
    visit.add_scope(body, ScopeKind::Open);
    for word in ["self", "Self"] {
        visit.bind(body).with_implicit_name(word).with_value(Some(owner));
    }
}

fn implementation(visit: &mut Visit) {
    let Some(implementor) = visit.field("type") else { return };
    bind_self(visit, implementor);
    if let Some(implemented) = visit.field("trait") {
        visit.record_supertype_of(implementor, implemented);
    }
}

fn declared_trait(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    bind_self(visit, name);
    for bound in visit.field("bounds").into_iter().flat_map(NodeExt::child_nodes) {
        visit.record_supertype_of(name, bound);
    }
}

/// Binds the name of an item, unless it is an associated item, and records its type.
fn item(visit: &mut Visit) {
    let is_member = matches!(visit.ancestor_kind(2), "impl_item" | "trait_item");
    if let Some(name) = visit.field("name").filter(|_| !is_member) {
        visit.bind(name);
    }
    declared_type(visit);
}

/// Records the declared type of a field or a constant, or the return type of a function.
fn declared_type(visit: &mut Visit) {
    let declared = visit.field("type").or(visit.field("return_type"));
    if let Some((name, declared)) = visit.field("name").zip(declared) {
        visit.record_fact(FactKind::Type, name, declared);
    }
}

fn function(visit: &mut Visit) {
    item(visit);
    if let Some(name) = visit.field("name") {
        visit.add_scope(name.end_byte()..visit.node().end_byte(), ScopeKind::Open);
    }
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("pattern") else { return };
    let type_or_value = visit.field("type").or(visit.field("value"));
    // The parameters of a function pointer type bind nothing.
    if visit.ancestor_kind(2) == "function_type" {
        return visit.set_lookup(pattern, Lookup::NotAUse);
    }
    bind_pattern(visit, pattern, type_or_value, visit.node().end_byte());
}

/// Binds the node's pattern, which becomes visible at the end of `before`.
fn bind_after(visit: &mut Visit, before: Option<Node>) {
    if let Some((pattern, before)) = visit.field("pattern").zip(before) {
        bind_pattern(visit, pattern, None, before.end_byte());
    }
}

/// Binds the variables in the pattern `whole`, which become visible at the offset `from`.
fn bind_pattern(visit: &mut Visit, whole: Node, type_or_value: Option<Node>, from: usize) {
    let mut patterns = vec![whole];
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            // A capitalised name is a constant or an enum variant.
            "identifier" if !visit.text(pattern).starts_with(char::is_uppercase) => {
                visit.set_lookup(pattern, Lookup::NotAUse);
                visit
                    .bind(pattern)
                    .with_value(type_or_value.filter(|_| pattern == whole))
                    .shadowing_from(from);
            }
            "shorthand_field_identifier" => {
                visit.set_lookup(pattern, Lookup::MemberOf(Span::UNKNOWN));
                visit.bind(pattern).shadowing_from(from);
            }
            "scoped_identifier" | "macro_invocation" | "range_pattern" => {}
            _ => patterns.extend(
                pattern.child_nodes().filter(|child| Some(*child) != pattern.field("type")),
            ),
        }
    }
}
