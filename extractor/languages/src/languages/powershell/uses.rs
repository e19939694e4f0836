//! Finds the commands, method calls, imports and base types in PowerShell.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use super::without_scope;
use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::Child;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("command", command),
    UseRule::call("invocation_expression", Child("member_name")),
    UseRule::custom("variable", variable),
    UseRule::skip("function_name"),
    UseRule::custom("command_parameter", parameter),
    UseRule::custom("string_literal", string),
    UseRule::supertypes("class_statement", Child("type_spec")),
    UseRule::custom("using_statement", using),
];

fn command(visit: &mut Visit) {
    let Some(name) = visit.field("command_name") else { return };
    let text = visit.text(name);
    let operator = visit.node().child_of_kind("command_invocation_operator");
    let is_script = text.trim_end_matches(['"', '\'']).ends_with(".ps1");
    if is_script || operator.is_some_and(|operator| visit.text(operator) == ".") {
        return visit.import_file(text);
    }
    if name.kind() == "command_name" {
        // A command may be qualified by its module, as in `Shop\Get-Cart`.
        visit.record_text_use(text.rsplit('\\').next().unwrap_or(text), UseRole::Call);
    } else if text.starts_with('$') && !text.contains(['.', '(']) {
        visit.record_text_use(variable_name(text), UseRole::Call);
    } else {
        visit.record_call(name);
    }
    let mut arguments = visit.field("command_elements").into_iter().flat_map(NodeExt::child_nodes);
    let is_value =
        |node: &Node| !matches!(node.kind(), "command_argument_sep" | "command_parameter");
    let Some(first) = arguments.find(is_value) else { return };
    if text.eq_ignore_ascii_case("Import-Module") {
        visit.import_file(visit.text(first));
    } else if text.eq_ignore_ascii_case("New-Object") {
        visit.set_role(first, UseRole::Call);
    }
}

fn variable_name(text: &str) -> &str {
    without_scope(text.trim_matches(['$', '@', '{', '}']))
}

fn variable(visit: &mut Visit) {
    visit.skip_uses();
    visit.record_text_use(variable_name(visit.text(visit.node())), UseRole::Other);
}

/// Records a named argument such as `-Owner`, which refers to a parameter that a script defines.
fn parameter(visit: &mut Visit) {
    visit.record_text_use(visit.text(visit.node()).trim_matches(['-', ':']), UseRole::Other);
}

/// Records a string of the form `Verb-Noun`, because manifests and `Export-ModuleMember` list
/// functions as strings.
fn string(visit: &mut Visit) {
    let name = visit.text(visit.node()).trim_matches(['"', '\'']);
    if name.split_once('-').is_some_and(|(verb, noun)| is_plain_name(verb) && is_plain_name(noun)) {
        visit.record_text_use(name, UseRole::Other);
    }
}

fn using(visit: &mut Visit) {
    if let Some(module) = visit.node().child_nodes().last() {
        visit.import_file(visit.text(module));
    }
}
