//! Erlang. Clauses joined by semicolons are one function.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("erlang", || tree_sitter_erlang::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["erl", "escript", "hrl"])
        .interpreters(&["escript"]);

const RULES: &[Rule] = &[
    Rule::custom("source_file", functions),
    Rule::custom("ERROR", functions),
    Rule::custom("module_attribute", module),
    Rule::custom("pp_define", |visit| named(visit, &["lhs", "name"], Kind::Macro)),
    Rule::custom("record_decl", |visit| named(visit, &["name"], Kind::Record)),
    Rule::custom("record_field", |visit| named(visit, &["name"], Kind::Field))
        .under(&["record_decl"]),
    Rule::custom("type_alias", |visit| named(visit, &["name", "name"], Kind::Type)),
    Rule::custom("opaque", |visit| named(visit, &["name", "name"], Kind::Type)),
    Rule::custom("nominal", |visit| named(visit, &["name", "name"], Kind::Type)),
    Rule::custom("callback", |visit| named(visit, &["fun"], Kind::Function)),
    Rule::leading("spec"),
    Rule::custom("wild_attribute", documentation),
];

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches('\'')
}

/// Defines the name at the end of a path of fields.
fn named(visit: &mut Visit, path: &[&str], kind: Kind) {
    if let Some(name) = path.iter().try_fold(visit.node(), |node, field| node.field(field)) {
        visit.define_text(unquoted(visit, name), kind);
    }
}

fn module(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let end = visit.source().len();
    visit.define_text(unquoted(visit, name), Kind::Module).ending_at(end);
}

fn documentation(visit: &mut Visit) {
    if visit.field("name").is_some_and(|name| visit.text(name) == "-doc") {
        visit.leading(visit.node().byte_range());
    }
}

/// The grammar makes each clause a form of its own.
fn functions(visit: &mut Visit) {
    let mut forms = visit.node().parts().filter(|form| form.kind() == "fun_decl").peekable();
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
        let definition = visit.define_text(unquoted(visit, name), Kind::Function);
        definition.spanning(first).ending_at(last.end_byte());
    }
}

/// A clause that a macro writes has none.
fn clause_name(form: Node) -> Option<Node> {
    let clause = form.field("clause").filter(|clause| clause.kind() == "function_clause")?;
    clause.field("name").filter(|name| name.kind() == "atom")
}
