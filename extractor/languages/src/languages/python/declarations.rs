//! Records the scopes and signatures of Python's classes and functions.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("class_definition", class),
    UseRule::custom("function_definition", function),
    UseRule::custom("lambda", function),
    UseRule::custom("return_statement", |visit| {
        infer_result(visit, visit.node().first_child().into())
    }),
    UseRule::custom("yield", |visit| infer_result(visit, Value::Unknown)),
];

/// The decorators that leave the parameters of a function as they are.
const PLAIN_DECORATORS: &[&str] =
    &["abstractmethod", "classmethod", "contextmanager", "final", "override", "staticmethod"];

fn class(visit: &mut Visit) {
    let Some((name, body)) = visit.field("name").zip(visit.field("body")) else { return };
    bind_definition(visit, name);
    visit.add_scope(name.end_byte()..body.end_byte(), ScopeKind::Open);
    visit.add_scope(body, ScopeKind::Closed);
    bind_type_parameters(visit, name);
    let bases = visit.node().items("superclasses");
    for &base in bases.iter().filter(|base| base.kind() != "keyword_argument") {
        visit.record_supertype_of(name, base);
    }
    // `Generic[T]` comes last among the bases, and gives the order of the type parameters.
    if let Some(generic) = bases.iter().rfind(|base| base.kind() == "subscript") {
        let arguments = generic.fields("subscript").into_iter().map(Value::from);
        visit.record_fact(FactKind::TypeParameters, name, Value::List(arguments.collect()));
    }
}

fn bind_type_parameters(visit: &mut Visit, definition: Node) {
    let parameters = visit.node().items("type_parameters").into_iter().filter_map(|parameter| {
        let inner = parameter.first_child()?;
        if inner.kind() != "constrained_type" {
            return Some((inner, Vec::new()));
        }
        Some((inner.first_child()?, vec![inner.child_nodes().last().into()]))
    });
    visit.bind_type_parameters(Some(definition), parameters.collect(), definition.end_byte());
}

/// Binds the name of a function or a class. In `class Model(Model)` and in a method's own
/// decorators, the name still refers to its earlier binding, so the new one becomes visible later.
pub(super) fn bind_definition(visit: &mut Visit, name: Node) {
    let bases = visit.node().items("superclasses");
    let extends_namesake = bases.iter().any(|base| visit.text(*base) == visit.text(name));
    let from = if enclosing_class(visit).is_some() {
        visit.node().end_byte()
    } else if extends_namesake && let Some(body) = visit.field("body") {
        body.start_byte()
    } else {
        0
    };
    let scope = function_scope(visit).unwrap_or(name.start_byte());
    visit.bind(name).visible_from(from).in_scope_at(scope);
}

/// Returns the name of the class whose body directly contains the current statement.
fn enclosing_class<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    let owner = visit.nearest_ancestor(&["class_definition", "function_definition"])?;
    owner.field("name").filter(|_| owner.kind() == "class_definition")
}

/// Returns an offset in the scope of the function that directly contains the current node. Its
/// variables belong to that scope, even if they are assigned inside a narrower one.
pub(super) fn function_scope(visit: &Visit) -> Option<usize> {
    let owner = visit.nearest_ancestor(&["class_definition", "function_definition", "lambda"])?;
    Some(owner.field("parameters")?.start_byte())
}

/// Returns the last name of each decorator of the current definition.
fn decorators<'a>(visit: &Visit<'a>) -> Vec<&'a str> {
    let decorated = visit.parent().filter(|parent| parent.kind() == "decorated_definition");
    let decorators = decorated
        .into_iter()
        .flat_map(NodeExt::child_nodes)
        .filter(|child| child.kind() == "decorator");
    decorators
        .filter_map(|decorator| visit.text(decorator).trim_end().rsplit(['.', '@']).next())
        .collect()
}

/// Makes a function a scope, binds its name and parameters, and records its signature.
fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(body) = visit.field("body") else { return };
    let name = visit.field("name");
    let start = name.map_or(node.start_byte(), |name| name.end_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    let class = name.and(enclosing_class(visit));
    let decorators = decorators(visit);
    let this = class.map(|class| Value::from(class).apply(Operator::This));
    let receiver = this.clone().and_then(|this| receiver(visit, this, &decorators));
    let mut parameters = bind_parameters(visit, receiver, body.start_byte());
    let Some(name) = name else { return visit.evaluates_to(Value::function(parameters, body)) };
    bind_definition(visit, name);
    bind_type_parameters(visit, name);
    if class.is_some() {
        visit.bind(start..start).with_implicit_name("__class__").with_value(class);
    }
    if let Some(returned) = visit.field("return_type") {
        let is_self = visit.text(returned).trim_matches('"').rsplit('.').next() == Some("Self");
        let returned =
            if is_self { Value::SelfType(Box::new(this.into())) } else { returned.into() };
        visit.record_fact(FactKind::Type, name, Value::instance(returned));
    }
    // Any other decorator may supply arguments or accept further ones.
    if decorators.iter().any(|decorator| !PLAIN_DECORATORS.contains(decorator)) {
        parameters =
            parameters.into_iter().map(|parameter| parameter.apply(Operator::Optional)).collect();
        parameters.push(Value::unknown_rest());
    }
    visit.record_parameters(name, parameters);
    let is_getter =
        decorators.iter().any(|decorator| decorator.ends_with("property") || *decorator == "reify");
    visit.record_modifier(name, FactKind::Getter, is_getter);
    visit.record_modifier(name, FactKind::Abstract, decorators.contains(&"abstractmethod"));
}

/// Returns what the first parameter of the current method holds, unless the method is static.
fn receiver(visit: &Visit, this: Value, decorators: &[&str]) -> Option<Value> {
    if decorators.contains(&"staticmethod") {
        return None;
    }
    let is_new = visit.field("name").is_some_and(|name| visit.text(name) == "__new__");
    let takes_class = is_new || decorators.contains(&"classmethod");
    Some(if takes_class { Value::builtin_instance("type", [this]) } else { this })
}

/// Binds the parameters of the current function from the offset `from` on, and returns their
/// types. The first parameter holds the `receiver`, if there is one.
fn bind_parameters(visit: &mut Visit, mut receiver: Option<Value>, from: usize) -> Vec<Value> {
    let mut types = Vec::new();
    let parameters = visit.node().items("parameters").into_iter();
    for parameter in parameters.filter(|parameter| !parameter.kind().ends_with("separator")) {
        let (name, is_spread) = parameter_name(parameter);
        let value = match receiver.take().filter(|_| !is_spread) {
            Some(receiver) => receiver,
            None => {
                let position = types.len();
                let has_default = parameter.field("value").is_some();
                let described = Value::from(parameter.field("type")).named(name);
                let described = described.apply_if(has_default, Operator::Optional);
                types.push(described.apply_if(is_spread, Operator::Spread));
                parameter_value(visit, parameter, position, is_spread)
            }
        };
        // The parameters are not visible in annotations and default values.
        visit.set_lookup(name, Lookup::NotAUse);
        visit.bind(name).with_value(value).visible_from(from);
    }
    types
}

/// Returns the name of a parameter, and whether it has a `*` or a `**`.
fn parameter_name(parameter: Node<'_>) -> (Node<'_>, bool) {
    let mut name = parameter;
    let mut is_spread = false;
    while name.kind() != "identifier"
        && let Some(inner) = name.first_child()
    {
        is_spread |= name.kind().ends_with("splat_pattern");
        name = inner;
    }
    (name, is_spread)
}

/// Returns the value that a parameter holds inside the current function.
fn parameter_value(visit: &Visit, parameter: Node, position: usize, is_spread: bool) -> Value {
    let declared = parameter.field("type");
    if is_spread && visit.text(parameter).starts_with("**") {
        Value::builtin_instance("dict", [Value::Builtin("string"), declared.into()])
    } else if is_spread {
        Value::builtin_instance("Sequence", [declared])
    } else if visit.node().kind() == "lambda" {
        Value::lambda_parameter(visit.node(), position)
    } else {
        Value::instance(declared)
    }
}

/// Records a result of the enclosing function, unless it declares its type.
fn infer_result(visit: &mut Visit, result: Value) {
    let function = visit.nearest_ancestor(&["function_definition"]);
    let name = function
        .filter(|function| function.field("return_type").is_none())
        .and_then(|function| function.field("name"));
    let is_bare_return =
        visit.node().kind() == "return_statement" && visit.node().named_child_count() == 0;
    if let Some(name) = name.filter(|_| !is_bare_return) {
        visit.record_fact(FactKind::Type, name, result);
    }
}
