//! Guesses whether a call wraps a function in another, as `guarded(async () => {…})` does.
//!
//! Syntax cannot tell such a call from `items.map(item => …)`, so the guess relies on the callee's
//! name and on the position of the function among the arguments.

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::visit::Visit;

/// The maximum number of wrappers around one function.
const MAX_DEPTH: usize = 6;

/// These return a function whatever their argument is.
const CERTAIN_WRAPPERS: &[&str] = &["debounce", "forwardRef", "memo", "throttle", "useCallback"];

/// These return a function if they are given one.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "catchAsync", "createAsyncThunk", "createSelector", "curry", "memoize", "mutation", "observer",
    "onCall", "onRequest", "once", "promisify", "query", "useEffectEvent", "useEvent",
];

/// These take a callback, and return something other than a function.
#[rustfmt::skip]
const CALLBACK_TAKERS: &[&str] = &[
    "computed", "derived", "dynamic", "effect", "every", "filter", "find", "lazy", "map",
    "produce", "queueMicrotask", "reduce", "requestAnimationFrame", "requestIdleCallback", "retry",
    "run", "setImmediate", "setInterval", "setTimeout", "some", "untrack", "watch", "watchEffect",
];

/// A name that starts with one of these words returns a value that it makes or finds.
const VALUE_VERBS: &[&str] = &["build", "compute", "create", "define", "get", "try", "use"];

/// Returns whether `call` is likely to return a function. A local variable is far more often the
/// result of a callback, so there the callee's name must say that it is a wrapper.
pub(super) fn returns_function(visit: &Visit, call: Node) -> bool {
    let name = callee_name(visit, call).map_or("", |callee| callee.name);
    if CERTAIN_WRAPPERS.contains(&name) {
        return true;
    }
    let is_variable = visit.node().kind() == "variable_declarator"
        || visit.field("left").is_some_and(|target| target.kind() == "identifier");
    let needs_wrapper_name = is_variable && visit.is_local();
    let mut call = call;
    for _ in 0..MAX_DEPTH {
        let Some(wrapped) = wrapped_argument(visit, call, needs_wrapper_name) else { break };
        if is_function(wrapped) {
            return true;
        }
        call = wrapped;
    }
    false
}

struct Callee<'a> {
    name: &'a str,
    is_method: bool,
}

/// Returns the last name of the callee. For `connect(options)(…)`, that is `connect`.
fn callee_name<'a>(visit: &Visit<'a>, call: Node) -> Option<Callee<'a>> {
    let callee = call.field("function")?;
    let callee = callee.field("function").unwrap_or(callee);
    let method = callee.field("property");
    let name = method.or((callee.kind() == "identifier").then_some(callee))?;
    Some(Callee { name: visit.text(name), is_method: method.is_some() })
}

/// Returns the argument that `call` may wrap, which is a function or a further call.
fn wrapped_argument<'a>(visit: &Visit, call: Node<'a>, needs_name: bool) -> Option<Node<'a>> {
    let Callee { name, is_method } = callee_name(visit, call)?;
    let arguments: Vec<_> = call.field("arguments")?.child_nodes().collect();
    let last_call = || arguments.iter().rposition(|argument| argument.kind() == "call_expression");
    let position =
        arguments.iter().position(|&argument| is_function(argument)).or_else(last_call)?;
    // A local `query` or `withLock` usually runs its callback at once.
    let runs_callback = needs_name && (name == "query" || starts_with_word(name, "with"));
    if is_wrapper_name(name) && !runs_callback {
        return Some(arguments[position]);
    }
    let returns_value = CALLBACK_TAKERS.contains(&name)
        || VALUE_VERBS.iter().any(|verb| starts_with_word(name, verb));
    // In `sortBy(items, item => …)`, the data comes first. A wrapper has at most a name or options.
    let follows_only_options =
        arguments[..position].iter().all(|argument| matches!(argument.kind(), "object" | "string"));
    let is_wrapper = !needs_name && !is_method && !returns_value && follows_only_options;
    is_wrapper.then_some(arguments[position])
}

fn is_wrapper_name(name: &str) -> bool {
    WRAPPERS.contains(&name)
        || ["guard", "guarded", "with", "wrap"].iter().any(|word| starts_with_word(name, word))
        || ["Handler", "Middleware", "Wrap", "Wrapper"].iter().any(|word| name.ends_with(word))
        || name == "handler"
}

/// Returns whether `word` is the first word of a name in camel case.
fn starts_with_word(name: &str, word: &str) -> bool {
    name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}
