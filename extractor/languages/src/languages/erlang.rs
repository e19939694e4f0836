//! Finds definitions in Erlang. Clauses that are joined by semicolons form one function.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("erlang", || tree_sitter_erlang::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["erl", "escript", "hrl"])
        .interpreters(&["escript"]);

const RULES: &[Rule] = &[
    Rule::custom("source_file", functions),
    Rule::custom("ERROR", functions),
    Rule::custom("module_attribute", module),
    Rule::custom("pp_define", |visit| define_at_path(visit, &["lhs", "name"], SymbolKind::Macro)),
    Rule::custom("record_decl", |visit| define_at_path(visit, &["name"], SymbolKind::Record)),
    Rule::custom("record_field", |visit| define_at_path(visit, &["name"], SymbolKind::Field))
        .with_parent(&["record_decl"]),
    Rule::custom("type_alias", |visit| define_at_path(visit, &["name", "name"], SymbolKind::Type)),
    Rule::custom("opaque", |visit| define_at_path(visit, &["name", "name"], SymbolKind::Type)),
    Rule::custom("nominal", |visit| define_at_path(visit, &["name", "name"], SymbolKind::Type)),
    Rule::custom("callback", |visit| define_at_path(visit, &["fun"], SymbolKind::Function)),
    Rule::preamble("spec"),
    Rule::custom("wild_attribute", documentation),
];

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches('\'')
}

/// Defines the name that is reached by following the fields in `path` from the current node.
fn define_at_path(visit: &mut Visit, path: &[&str], kind: SymbolKind) {
    if let Some(name) = path.iter().try_fold(visit.node(), |node, field| node.field(field)) {
        visit.define_text(unquoted(visit, name), kind);
    }
}

fn module(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let end = visit.source().len();
    visit.define_text(unquoted(visit, name), SymbolKind::Module).ending_at(end);
}

fn documentation(visit: &mut Visit) {
    if visit.field("name").is_some_and(|name| visit.text(name) == "-doc") {
        visit.mark_preamble(visit.node().byte_range());
    }
}

/// Defines the functions in a file. The grammar makes each clause a separate top-level node, so
/// consecutive clauses are merged here.
fn functions(visit: &mut Visit) {
    let mut forms = visit.node().child_nodes().filter(|form| form.kind() == "fun_decl").peekable();
    while let Some(first) = forms.next() {
        let Some(name) = clause_name(first) else { continue };
        let is_same = |form: &Node| {
            clause_name(*form).is_none_or(|other| visit.text(other) == visit.text(name))
        };
        let mut last = first;
        while visit.text(last).ends_with(';')
            && let Some(next) = forms.next_if(is_same)
        {
            last = next;
        }
        let definition = visit.define_text(unquoted(visit, name), SymbolKind::Function);
        definition.spanning(first).ending_at(last.end_byte());
    }
}

/// Returns the name of a function clause, or `None` if a macro generates the clause.
fn clause_name(form: Node) -> Option<Node> {
    let clause = form.field("clause").filter(|clause| clause.kind() == "function_clause")?;
    clause.field("name").filter(|name| name.kind() == "atom")
}
