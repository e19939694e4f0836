//! Links each read of a PHP variable to the writes that may reach it.
//!
//! A variable belongs to its whole function and may change its type with each assignment, so the
//! lexical scopes that other languages use do not describe it. Each write has a block, in the rest
//! of which it has certainly happened. A read sees the latest write whose block contains it, and
//! every write that may have happened since, including those of an earlier turn of a loop.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::docblock::Docblock;
use super::narrowing::{is_own_property, narrowings, operator_of};
use crate::node_ext::NodeExt;
use crate::uses::{Span, Value};
use crate::visit::Visit;

/// A read with more possible writes than this has an unknown value.
const MAX_ALTERNATIVES: usize = 8;
/// The maximum number of writes and of loops that are examined for one read.
const MAX_SEARCHED: usize = 64;

/// A variable, as the offset of its function and its name.
type Variable<'a> = (usize, &'a str);

/// Stands for the function of the code that is outside all functions.
const TOP_LEVEL: usize = 0;

/// The extent of a write.
#[derive(Clone, Copy)]
struct Effect {
    /// The code in which the write has certainly happened.
    certain: Span,
    /// The offset up to which the write may have happened.
    reach: u32,
}

struct Write {
    effect: Effect,
    value: Value,
}

struct Loop {
    code: Span,
    outer: Option<usize>,
}

/// The surroundings of a node.
#[derive(Clone, Copy)]
struct Context {
    /// The offset of the enclosing function, or [`TOP_LEVEL`].
    function: usize,
    /// The code that runs whenever the node does.
    block: Span,
    /// The offset beyond which no code can run after the node.
    reach: u32,
    innermost_loop: Option<usize>,
    /// The effect of writing to the node, if it is the target of an assignment.
    target_of: Option<Effect>,
}

#[derive(Default)]
struct Flow<'a> {
    writes: FxHashMap<Variable<'a>, Vec<Write>>,
    reads: Vec<(Node<'a>, Context)>,
    loops: Vec<Loop>,
}

/// Sets the value of every variable that the file reads. Other rules set those of the writes.
pub(super) fn link_reads_to_writes(visit: &mut Visit) {
    let root = visit.node();
    let mut flow = Flow::default();
    let context = Context {
        function: TOP_LEVEL,
        block: root.into(),
        reach: u32::MAX,
        innermost_loop: None,
        target_of: None,
    };
    let mut pending = vec![(root, context)];
    while let Some((node, context)) = pending.pop() {
        flow.examine(visit, node, context, &mut pending);
    }
    for writes in flow.writes.values_mut() {
        writes.sort_by_key(|write| write.effect.certain.start);
    }
    for &(read, context) in &flow.reads {
        if let Some(values) = flow.values_at(visit.text(read), read.start_byte() as u32, context) {
            visit.set_value(read, Value::either(values));
        }
    }
}

impl Effect {
    /// Returns the effect of a write that holds in `code` and nowhere else.
    fn confined_to(code: Span) -> Self {
        Self { certain: code, reach: code.end }
    }
}

impl<'a> Flow<'a> {
    fn write(&mut self, variable: Variable<'a>, effect: Effect, value: Value) {
        self.writes.entry(variable).or_default().push(Write { effect, value });
    }

    /// Records the reads and writes of one node, and queues its children.
    fn examine(
        &mut self,
        visit: &mut Visit<'a>,
        node: Node<'a>,
        mut context: Context,
        pending: &mut Vec<(Node<'a>, Context)>,
    ) {
        let code = Span::from(node);
        match node.kind() {
            kind if kind == "variable_name" || is_own_property(visit, node) => {
                let name = visit.text(node);
                match context.target_of {
                    Some(effect) => self.write((context.function, name), effect, node.into()),
                    None => self.reads.push((node, context)),
                }
                return;
            }
            "comment" => {
                let effect = Effect::confined_to(Span { start: code.end, ..context.block });
                for (name, declared) in Docblock::of_comment(visit, node).typed_tags(visit, "var") {
                    self.write((context.function, name), effect, Value::instance(declared));
                }
                return;
            }
            "anonymous_function"
            | "function_definition"
            | "method_declaration"
            | "property_hook" => {
                self.capture(visit, node, context);
                context.function = node.start_byte();
                context.block = code;
                context.innermost_loop = None;
            }
            // An arrow function sees the variables around it, but its own writes stay inside.
            "arrow_function" => {
                context.block = code;
                context.reach = code.end;
            }
            "do_statement" | "for_statement" | "foreach_statement" | "while_statement" => {
                context.innermost_loop = Some(self.add_loop(node, context.innermost_loop));
            }
            _ => {}
        }
        for narrowing in narrowings(visit, node, context.block) {
            let effect = Effect::confined_to(narrowing.guarded);
            self.write((context.function, narrowing.variable), effect, narrowing.value());
        }
        queue_children(node, context, pending);
    }

    /// Records a loop that is inside the loop `outer`, and returns its index.
    fn add_loop(&mut self, statement: Node, outer: Option<usize>) -> usize {
        // The initialiser of a `for` and the subject of a `foreach` run only once.
        let once = match statement.kind() {
            "foreach_statement" => statement.first_child(),
            _ => statement.field("initialize"),
        };
        let start = once.map_or(statement.start_byte(), |once| once.end_byte());
        self.loops.push(Loop { code: Span::from(start..statement.end_byte()), outer });
        self.loops.len() - 1
    }

    /// Records the variables that a closure takes from the function around it.
    fn capture(&mut self, visit: &Visit<'a>, closure: Node<'a>, context: Context) {
        let clause = closure.child_of_kind("anonymous_function_use_clause");
        let inside = Effect::confined_to(closure.into());
        for captured in clause.into_iter().flat_map(NodeExt::child_nodes) {
            let variable = captured.child_of_kind("variable_name").unwrap_or(captured);
            let name = visit.text(variable);
            let mut values = vec![Value::from(variable)];
            if captured.kind() == "by_ref" {
                // Either function may write to a shared variable at any time.
                let end = inside.certain.end;
                let effect = Effect { certain: Span { start: end, end }, reach: u32::MAX };
                self.write((context.function, name), effect, Value::Unknown);
                values.push(Value::Unknown);
            }
            self.reads.push((variable, context));
            self.write((closure.start_byte(), name), inside, Value::either(values));
        }
    }

    /// Returns the values that a variable may have at the offset `at`, if they are known.
    fn values_at(&self, name: &'a str, at: u32, context: Context) -> Option<Vec<Value>> {
        let writes = self.writes.get(&(context.function, name))?;
        let (earlier, later) =
            writes.split_at(writes.partition_point(|write| write.effect.certain.start <= at));
        let mut values = Vec::new();
        let mut certain_from = None;
        for write in earlier.iter().rev().take(MAX_SEARCHED) {
            if at < write.effect.reach {
                values.push(write.value.clone());
            }
            if at < write.effect.certain.end {
                certain_from = Some(write.effect.certain.start);
                break;
            }
        }
        // Unless they are narrowed, `$this` and its properties have the types of their class.
        let is_declared_by_class = name == "$this" || name.contains("->");
        if certain_from.is_none() && is_declared_by_class {
            return None;
        }
        // Another file may have set a global variable.
        let may_have_other_writes = context.function == TOP_LEVEL || earlier.len() > MAX_SEARCHED;
        if certain_from.is_none() && may_have_other_writes {
            values.push(Value::Unknown);
        }
        let loops = std::iter::successors(context.innermost_loop, |&inner| self.loops[inner].outer);
        let loops = loops.take(MAX_SEARCHED).map(|index| self.loops[index].code);
        let repeated = loops.filter(|code| code.start <= at && certain_from <= Some(code.start));
        if let Some(outermost) = repeated.last() {
            let in_loop = later.partition_point(|write| write.effect.certain.start < outermost.end);
            if in_loop > MAX_SEARCHED {
                return None;
            }
            let lasting =
                later[..in_loop].iter().filter(|write| write.effect.reach >= outermost.end);
            values.extend(lasting.map(|write| write.value.clone()));
        }
        (values.len() <= MAX_ALTERNATIVES).then_some(values)
    }
}

/// Queues the children of `node`, each with its own context.
fn queue_children<'a>(node: Node<'a>, context: Context, pending: &mut Vec<(Node<'a>, Context)>) {
    let is_pattern = matches!(
        node.kind(),
        "array_creation_expression"
            | "array_element_initializer"
            | "by_ref"
            | "list_literal"
            | "pair"
    );
    let target = target_of(node, context);
    let children = node.all_children().filter(Node::is_named);
    for child in children.filter(|child| child.kind() != "anonymous_function_use_clause") {
        let mut inner = context;
        // The parts of a pattern are written to whenever the pattern is.
        if !is_pattern {
            let written = target.filter(|(only, _)| only.is_none_or(|only| only == child));
            inner.target_of = written.map(|(_, effect)| effect);
        }
        if is_conditional(node, child) {
            inner.block = child.into();
            if node.kind() == "if_statement" && returns(child) {
                inner.reach = inner.block.end;
            }
        }
        pending.push((child, inner));
    }
}

/// Returns the child to which a node writes, and the effect of that. If there is an effect but no
/// child, the node writes to all of its children.
fn target_of(node: Node<'_>, context: Context) -> Option<(Option<Node<'_>>, Effect)> {
    let effect = |start: usize, end: u32| Effect {
        certain: Span { start: start as u32, end },
        reach: context.reach,
    };
    let onwards = effect(node.end_byte(), context.block.end);
    let (target, effect) = match node.kind() {
        "global_declaration" => return Some((None, onwards)),
        "assignment_expression" | "reference_assignment_expression" => {
            (node.field("left")?, onwards)
        }
        "augmented_assignment_expression" if operator_of(node) == "??=" => {
            (node.field("left")?, effect(node.end_byte(), node.end_byte() as u32))
        }
        "catch_clause" => {
            let variable = node.field("name")?;
            (variable, effect(variable.end_byte(), node.end_byte() as u32))
        }
        "foreach_statement" => {
            let variables = node.child_nodes().nth(1)?;
            (variables, effect(variables.end_byte(), node.end_byte() as u32))
        }
        "property_promotion_parameter"
        | "simple_parameter"
        | "static_variable_declaration"
        | "variadic_parameter" => (node.field("name")?, onwards),
        _ => return None,
    };
    Some((Some(target), effect))
}

/// Returns whether `parent` may run without running `child`.
fn is_conditional(parent: Node, child: Node) -> bool {
    match parent.kind() {
        "binary_expression" => {
            matches!(operator_of(parent), "&&" | "||" | "??" | "and" | "or")
                && parent.field("right") == Some(child)
        }
        "conditional_expression" | "else_if_clause" | "if_statement" | "while_statement" => {
            parent.field("condition") != Some(child)
        }
        "for_statement" => parent.field("initialize") != Some(child),
        "foreach_statement" | "match_block" | "switch_block" | "try_statement" => true,
        _ => false,
    }
}

/// Returns whether a block ends by leaving its function.
fn returns(block: Node) -> bool {
    block.kind() == "compound_statement"
        && block.child_nodes().last().is_some_and(|last| last.kind() == "return_statement")
}
