//! Finds the calls, imports and inheritance in Solidity. Emitting an event, reverting with an error
//! and applying a modifier all count as calls.

use tree_sitter::Node;

use crate::languages::text_names::dotted_path;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("emit_statement", Field("name")),
    UseRule::call("revert_statement", Field("error")),
    UseRule::call("modifier_invocation", First),
    UseRule::call("yul_function_call", Field("function")),
    UseRule::wrapper("struct_expression", Field("type")),
    UseRule::wrapper("new_expression", Field("name")),
    // The grammar parses `a + f(x)` as `(a + f)(x)`.
    UseRule::wrapper("binary_expression", Field("right")),
    UseRule::wrapper("unary_expression", Field("argument")),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::custom("user_defined_type", dotted_path),
    UseRule::supertypes("inheritance_specifier", Field("ancestor")),
    UseRule::custom("import_directive", import),
];

fn import(visit: &mut Visit) {
    let Some(source) = visit.field("source").map(|source| visit.text(source)) else { return };
    let names = visit.node().fields("import_name");
    let mut aliases = visit.node().fields("alias").into_iter().peekable();
    if names.is_empty() {
        return visit.import_file(source);
    }
    visit.skip_uses();
    for (index, &name) in names.iter().enumerate() {
        let limit = names.get(index + 1).map_or(usize::MAX, Node::start_byte);
        let alias =
            aliases.next_if(|alias| alias.start_byte() < limit).map(|alias| visit.text(alias));
        let text = visit.text(name);
        let import = visit.record_import(source).name(text).reported_at(name);
        if let Some(alias) = alias {
            import.alias(alias);
        }
    }
}
