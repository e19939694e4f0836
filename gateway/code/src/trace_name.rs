//! Translates a function's name as a stack trace spells it into the names that its source has.
//!
//! A closure, a lambda or a state machine stands for the function that contains it. Parameters,
//! generic arguments and hashes are dropped.

use std::sync::LazyLock;

use regex::Regex;

use crate::symbol_name::SymbolName;

/// The component that stands for a constructor while a name is rewritten.
const CONSTRUCTOR: &str = "new$init";

/// Each pattern with its replacement, in the order in which they apply.
const REWRITES: &[(&str, &str)] = &[
    // The words before a name, and what follows it in Node, the kernel, Go and Rust
    (r"^(?:at |in |async |bound |[gs]et |(?:block|rescue|ensure)(?: \(\d+ levels\))? in )+", ""),
    (r" \[as [^\]]*\]|\+0x[[:xdigit:]]+.*|-fm$|-range\d+|::h[[:xdigit:]]{16}$", ""),
    (r"\(anonymous namespace\)::|<top \(required\)>", ""),
    // Constructors
    (r"^new ([^\s(]+).*", "${1}.new$$init"),
    (r"\.(?:<init>|\.ctor|lambda\$new\$\d+)", ".new$$init"),
    // PHP names a closure after the function that contains it.
    (r"^(?:\S+(?:->|::))?(?:\{closure:)+([^(]+)\(.*", "${1}"),
    // C# local functions, lambdas, iterators and state machines
    (r"<+(\w+)>g__(\w+)\|\w+(?:>d\S*)?", "${1}.${2}"),
    (r"<+(\w+)>[bd]__\w*(?:>d)?(?:`\d+)?(?:\.MoveNext)?", "${1}"),
    (r"<>c\w*|`\d+|\.\.cctor", ""),
    // The JVM's lambdas, proxies, bridges and coroutines
    (r"\$\$(?:Lambda|Enhancer|Spring|FastClass)[^.]*", ""),
    (r"(\$\d+)\.(?:invoke|invokeSuspend)\b", "${1}"),
    (r"\b(?:lambda(?:\$static)?|access)\$|\$(?:anonfun|anon|default|adapted|lambda)\b", "$$"),
    (r"\$(?:suspendImpl|Companion|DefaultImpls)\b|\BKt\b", ""),
    // Go's closures and GCC's clones
    (r"\.(?:(?:func|gowrap|deferwrap)\d+|(?:part|isra|constprop|lto_priv|llvm)\.\d+|cold$)", ""),
    // Go's receivers
    (r"(^|\.)\(\*?([^()]+)\)\.", "${1}${2}."),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    REWRITES.iter().map(|(pattern, replacement)| (compile(pattern), *replacement)).collect()
});

static OPERATOR: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\boperator ?(\(\)|\[\]|[^\w\s(]+|new\b|delete\b)"));

/// Qualifiers that a runtime adds, and that no definition has.
const RUNTIME_QUALIFIERS: [&str; 6] =
    ["Function", "Module", "Object", "__main__", "exports", "main"];

/// One way to read a name from a stack trace.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) struct TraceName {
    components: Vec<String>,
    /// The only kind of definition that the name can mean.
    pub(crate) kind: Option<&'static str>,
    /// Whether some of the outer qualifiers are left out.
    pub(crate) is_shortened: bool,
}

impl TraceName {
    /// Returns the readings of `text`, with the most faithful first.
    ///
    /// A trace qualifies a name with its module's full name, which need not appear in the path of
    /// its file. The later readings therefore drop the outer qualifiers one by one.
    pub(crate) fn readings(text: &str) -> Vec<Self> {
        /// Further qualifiers are dropped at once, which bounds the number of lookups.
        const MAX_COMPONENTS: usize = 12;
        let spellings = spellings(text);
        let mut readings = spellings.clone();
        for spelling in spellings {
            let count = spelling.components.len();
            // Only a qualifier that is surely a module may be dropped as the last one.
            let is_free_function = count >= 2 && {
                let qualifier = spelling.components[count - 2].as_str();
                let is_module =
                    qualifier.starts_with(char::is_lowercase) && text.contains(['{', '/']);
                RUNTIME_QUALIFIERS.contains(&qualifier) || is_module || has_rust_hash(text)
            };
            let min_count = if is_free_function { 1 } else { 2 };
            readings.extend((min_count..count.min(MAX_COMPONENTS)).rev().map(|kept| Self {
                components: spelling.components[count - kept..].to_vec(),
                kind: spelling.kind,
                is_shortened: true,
            }));
        }
        readings
    }

    pub(crate) fn as_symbol_name(&self) -> SymbolName<'_> {
        SymbolName::from_components(&self.components)
    }

    pub(crate) fn dotted(&self) -> String {
        self.components.join(".")
    }
}

fn compile(pattern: &str) -> Regex {
    // ASCII word boundaries keep the regexes small and fast.
    let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\B", r"(?-u:\B)");
    Regex::new(&pattern.replace(r"\w", "[[:word:]]")).expect("the pattern is valid")
}

fn has_rust_hash(text: &str) -> bool {
    let hash = text.trim().rsplit_once("::h").map_or("", |(_, hash)| hash);
    hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Returns the full names that `text` may stand for.
fn spellings(text: &str) -> Vec<TraceName> {
    let mut text = text.trim().trim_matches(['`', '\'', '"']).to_owned();
    for (pattern, replacement) in PATTERNS.iter() {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    let name = |components, kind| TraceName { components, kind, is_shortened: false };
    let mut spellings = Vec::new();
    for path in rust_paths(&text) {
        let mut components = components(&path);
        if path.contains(CONSTRUCTOR) {
            components.truncate(components.len().saturating_sub(2));
            let class = components.last().cloned();
            for constructor in class.into_iter().chain(["constructor".to_owned()]) {
                spellings.push(name([&components[..], &[constructor]].concat(), Some("function")));
            }
        }
        let Some((last, qualifiers)) = components.split_last() else { continue };
        // .NET names the accessors of a property after it.
        let property = ["get_", "set_"].iter().find_map(|prefix| last.strip_prefix(prefix));
        let property = property.filter(|name| name.starts_with(char::is_uppercase));
        let property = property.map(|property| [qualifiers, &[property.to_owned()]].concat());
        spellings.extend([components].into_iter().chain(property).map(|names| name(names, None)));
    }
    spellings
}

/// Rewrites Rust's `<T as Trait>::m` and `module::<impl Trait for T>::m` as `T::m` and `Trait::m`.
/// Any other name is returned as it is.
fn rust_paths(text: &str) -> Vec<String> {
    let start = if text.starts_with('<') { Some(0) } else { text.find("<impl ") };
    let split = start.and_then(|start| {
        let mut depth = 0;
        let length = text[start..].find(|character| {
            depth += i32::from(character == '<') - i32::from(character == '>');
            depth == 0
        })?;
        let member = text[start + length + 1..].strip_prefix("::")?;
        Some((without_brackets(&text[start + 1..start + length]), member))
    });
    let Some((header, member)) = split else { return vec![text.to_owned()] };
    let owners = match (header.split_once(" as "), header.split_once(" for ")) {
        (Some((own_type, own_trait)), _) | (_, Some((own_trait, own_type))) => {
            vec![own_type, own_trait]
        }
        _ => vec![header.as_str()],
    };
    // Only the last word is the path, as in `&mut T`, `dyn Trait` and `impl T`.
    let paths = owners.into_iter().filter_map(|owner| owner.split([' ', '&', '*']).next_back());
    paths.filter(|path| !path.is_empty()).map(|path| format!("{path}::{member}")).collect()
}

/// Splits a name into identifiers, without its return type, generic arguments and parameters.
fn components(text: &str) -> Vec<String> {
    // An operator after the parameters belongs to a lambda inside the function.
    let operator = OPERATOR.captures(text).and_then(|groups| {
        let before = &text[..groups.get(0)?.start()];
        let space = if groups[1].starts_with(char::is_alphabetic) { " " } else { "" };
        let name = format!("operator{space}{}", &groups[1]);
        (!without_brackets(before).contains('(')).then_some((before, name))
    });
    let plain = without_brackets(operator.as_ref().map_or(text, |(before, _)| before));
    let callee = plain.split('(').next().unwrap_or_default();
    let callee = if operator.is_some() { callee } else { callee.trim_end() };
    let path = callee.rsplit(' ').next().unwrap_or_default().replace("->", ".");
    // In JavaScript's `Cart.#total`, the `#` is part of a private name.
    let private_start = path.rfind(".#").map_or(path.len(), |dot| dot + 1);
    let (path, private) = path.split_at(private_start);
    let names = path.split(['.', ':', '#', '/', '\\', '+', '$', '*', '&']);
    let is_identifier = |name: &&str| name.starts_with(|first: char| !first.is_ascii_digit());
    let names = names.chain([private]).filter(is_identifier).map(str::to_owned);
    names.chain(operator.map(|(_, name)| name)).collect()
}

/// Removes everything in angle brackets, square brackets and braces.
fn without_brackets(text: &str) -> String {
    let mut depth = 0_usize;
    let mut previous = ' ';
    let is_outside = |character: &char| {
        let is_arrow = *character == '>' && previous == '-';
        previous = *character;
        match character {
            '<' | '[' | '{' => depth += 1,
            '>' | ']' | '}' if !is_arrow => depth = depth.saturating_sub(1),
            _ => return depth == 0,
        }
        false
    };
    text.chars().filter(is_outside).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_runtime_s_spelling_gives_the_names_in_the_source() {
        for (text, expected) in [
            ("com.a.B$C.lambda$run$0", "com.a.B.C.run"),
            ("at a.B$1.run(B.java:12)", "a.B.run"),
            ("a.B.<init>", "a.B.B a.B.constructor a.B"),
            ("a.B.<clinit>", "a.B"),
            ("a.B$$EnhancerBySpringCGLIB$$1f.pay", "a.B.pay"),
            ("a.CartKt$load$1.invokeSuspend", "a.Cart.load"),
            ("a.B$.$anonfun$run$1", "a.B.run"),
            ("pkg.(*T[...]).M.func1.2", "pkg.T.M"),
            ("<&a::T<U> as b::Tr<V>>::m::{{closure}}::h0123456789abcdef", "a.T.m b.Tr.m"),
            ("a::<impl b::Tr for a::T>::m", "a.T.m b.Tr.m"),
            ("void ns::Buf<int, 2>::read<char>(char*, int) const", "ns.Buf.read"),
            ("ns::f(int)::{lambda()#1}::operator()() const", "ns.f"),
            ("bool ns::V<int>::operator<(V const&)", "ns.V.operator<"),
            ("(anonymous namespace)::Buf::~Buf()", "Buf.~Buf"),
            ("vfs_read.part.0+0x9d/0x150", "vfs_read"),
            ("A.B+C.<Run>d__4.MoveNext()", "A.B.C.Run"),
            ("A.B`1.<>c__DisplayClass1_0.<Run>b__0(Int32 x)", "A.B.Run"),
            ("A.B.get_Total", "A.B.get_Total A.B.Total"),
            ("Cart.due.<locals>.inner.<locals>.<lambda>", "Cart.due.inner"),
            ("async Foo.bar [as baz]", "Foo.bar"),
            ("new Foo", "Foo.Foo Foo.constructor Foo"),
            ("block (2 levels) in A::B#c?", "A.B.c?"),
            (r"A\B->c(Object(D), 1)", "A.B.c"),
            (r"A\B->{closure:A\B::c():12}()", "A.B.c"),
            ("<module>", ""),
        ] {
            assert_eq!(spellings(text).iter().map(TraceName::dotted).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn a_class_is_never_dropped_from_a_method() {
        let last = |text| TraceName::readings(text).pop().unwrap().dotted();
        assert_eq!(last("java.util.List.add"), "List.add");
        assert_eq!(last("main.run.func1"), "run");
    }
}
