//! Records the namespaces and imports in PHP, and where each name is looked up.
//!
//! PHP keeps classes and functions apart, and ignores the case of both, so `config()` and
//! `new Config` differ only in their syntax. A name that no import binds is therefore put in a
//! member scope whose owner is `Named(namespace, kind)`, where the kind is a built-in type that
//! says what to look for. If the namespace is relative, as in `Tax\Rate`, the kind has the first
//! segment as its type argument, because that may be an import.

use tree_sitter::Node;

use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::raw_definition::RawDefinition;
use crate::uses::{Lookup, MAX_PATH_BYTES, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("program", namespaces),
    UseRule::skip("namespace_name"),
    UseRule::custom("namespace_use_clause", use_clause),
    UseRule::custom("qualified_name", qualified_name),
    UseRule::custom("relative_name", qualified_name),
];

/// The namespaces of a file beyond this number are not told apart, which bounds the work per name.
const MAX_NAMESPACES: usize = 1024;

/// The kind of thing that the syntax around a name asks for.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum NameKind {
    /// A class or a constant.
    Class,
    /// A class in a docblock, where PHP does not check that it was imported.
    Documented,
    Function,
}

pub(super) fn is_name(node: Node) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name")
}

/// Returns the code and the name of each namespace. They are the first definitions of a file.
fn defined_namespaces<'v>(visit: &'v Visit) -> impl Iterator<Item = (Span, Span)> + 'v {
    let is_namespace = |entry: &&RawDefinition| entry.kind() == Some(SymbolKind::Module);
    visit.findings.entries.iter().take(MAX_NAMESPACES).take_while(is_namespace).map(|entry| {
        let prefix_length = entry.qualifier.len() + usize::from(!entry.qualifier.is_empty());
        let path = entry.name_at.saturating_sub(prefix_length)..entry.name_at + entry.name.len();
        (entry.bytes.clone().into(), path.into())
    })
}

fn namespaces(visit: &mut Visit) {
    visit.add_member_scope(visit.node(), Value::Builtin("class").named(Span::UNKNOWN));
    for (code, path) in defined_namespaces(visit).collect::<Vec<_>>() {
        visit.add_scope(code, ScopeKind::Open);
        visit.add_member_scope(code, Value::Builtin("class").named(path));
    }
}

fn namespace_at(visit: &Visit, at: u32) -> Span {
    let around = defined_namespaces(visit).find(|(code, _)| (code.start..code.end).contains(&at));
    around.map_or(Span::UNKNOWN, |(_, path)| path)
}

fn qualified_name(visit: &mut Visit) {
    visit.skip_uses();
    // The rule for a call has recorded the name of a function already.
    if visit.ancestor_kind(1) != "function_call_expression" {
        record(visit, visit.text(visit.node()), NameKind::Class);
    }
}

/// Records the use of a name that may be qualified, and returns what it refers to. `path` must be
/// a slice of the source.
pub(super) fn record(visit: &mut Visit, path: &str, kind: NameKind) -> Value {
    if path.len() > MAX_PATH_BYTES {
        return Value::Unknown;
    }
    let whole = visit.span_of(path);
    let Some((prefix, name)) = path.rsplit_once('\\') else {
        let marker = match kind {
            NameKind::Class => "class",
            NameKind::Documented => "documented",
            NameKind::Function => "function_or_global",
        };
        let owner = Value::Builtin(marker).named(namespace_at(visit, whole.start));
        visit.add_member_scope(whole, owner);
        visit.set_lookup(whole, Lookup::Scopes);
        return whole.into();
    };
    let marker = Value::Builtin(if kind == NameKind::Function { "function" } else { "class" });
    let (first, rest) = prefix.split_once('\\').unwrap_or((prefix, ""));
    let owner = match first {
        "" => marker.named(visit.span_of(rest)),
        "namespace" if rest.is_empty() => marker.named(namespace_at(visit, whole.start)),
        "namespace" => Value::Builtin("unknown").named(Span::UNKNOWN),
        _ => {
            let first = visit.span_of(first);
            visit.set_lookup(first, Lookup::Scopes);
            marker.with_arguments([first]).named(visit.span_of(rest))
        }
    };
    let name = visit.span_of(name);
    visit.add_member_scope(name, owner);
    visit.set_lookup(name, Lookup::Free);
    visit.set_value(whole, name.into());
    name.into()
}

fn use_clause(visit: &mut Visit) {
    visit.skip_uses();
    let Some(item) = visit.node().first_child() else { return };
    let is_grouped = visit.ancestor_kind(1) == "namespace_use_group";
    let prefix = visit.ancestor(2).filter(|_| is_grouped).and_then(NodeExt::first_child);
    let prefix = prefix.map_or("", |prefix| visit.text(prefix));
    if prefix.len() > MAX_PATH_BYTES {
        return;
    }
    let path = [prefix, visit.text(item)].join("\\");
    let path = path.trim_start_matches('\\');
    let (namespace, name) = path.rsplit_once('\\').unwrap_or(("", path));
    let alias = visit.field("alias").map_or(name, |alias| visit.text(alias));
    visit.record_import(namespace).name(name).alias(alias).reported_at(item);
}
