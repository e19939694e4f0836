//! C, and what C++ and Objective-C share with it.

mod bodies;
mod head;
mod macros;
mod tokens;
pub(super) mod uses;

use tree_sitter::Node;

pub(super) use self::head::Dialect;
use self::head::{Spelling, spelling};
pub(super) use self::macros::without_macros;
pub(super) use self::tokens::without_comments;
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::uses::words::is_word_byte;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("c", || tree_sitter_c::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, uses::STATIC_RULES])
        .extensions(&["c", "h"])
        .prepare(|text| without_macros(text, Dialect::C));

pub(super) const RULES: &[Rule] = &[
    Rule::custom("function_definition", function),
    Rule::custom("declaration", declaration).outside_functions(),
    Rule::custom("field_declaration", declaration),
    Rule::custom("type_definition", type_definition),
    Rule::custom("struct_specifier", |visit| tagged_type(visit, Kind::Struct)),
    Rule::custom("union_specifier", |visit| tagged_type(visit, Kind::Union)),
    Rule::custom("enum_specifier", |visit| tagged_type(visit, Kind::Enum)),
    Rule::field("enumerator", "name", Kind::Variant),
    Rule::custom("comment", comment_or_directive),
];

/// What a declarator declares.
pub(super) struct Declared<'a> {
    pub(super) name: &'a str,
    pub(super) at: usize,
    /// The `A.B` of `A::B::name`.
    pub(super) qualifier: String,
    is_function: bool,
}

/// Finds the name inside the pointers, arrays, parameters and qualifiers of a declarator.
pub(super) fn declared<'a>(visit: &Visit<'a>, mut node: Node<'a>) -> Option<Declared<'a>> {
    let mut is_function = false;
    let mut scopes = Vec::new();
    loop {
        node = match node.kind() {
            "qualified_identifier" => {
                scopes.extend(
                    node.field("scope").map(|it| visit.text(it.field("name").unwrap_or(it))),
                );
                node.fields("name").pop()?
            }
            "template_function" | "template_method" | "template_type" => node.field("name")?,
            "parenthesized_declarator" => node.parts().last()?,
            "attributed_declarator" | "dependent_name" => node.parts().next()?,
            "structured_binding_declarator" => return None,
            kind if kind.ends_with("declarator") => {
                is_function = kind == "function_declarator";
                node.field("declarator").or_else(|| node.parts().next())?
            }
            _ => break,
        };
    }
    let mut name = visit.text(node);
    if node.kind() == "operator_cast" {
        is_function = true;
        name = name.split('(').next()?;
    }
    // Recovery from an error can take a statement for a declaration.
    let is_keyword = matches!(name, "if" | "else" | "for" | "while" | "switch" | "return" | "void");
    let qualifier = scopes.join(".");
    (!is_keyword).then_some(Declared { name, at: node.start_byte(), qualifier, is_function })
}

fn function(visit: &mut Visit) {
    let Some(found) = visit.field("declarator").and_then(|it| declared(visit, it)) else { return };
    visit.local(visit.field("body").map_or(0..0, |body| body.byte_range()));
    if let Some(call) = MacroCall::at(visit, &found) {
        call.define_function(visit);
    } else if found.is_function {
        let start = start_with_templates(visit);
        visit
            .define_as(found.name, found.at, Kind::Function)
            .within(&found.qualifier)
            .starting_at(start);
    }
}

fn declaration(visit: &mut Visit) {
    let node = visit.node();
    let has = |keyword| {
        let mut specifiers = node.parts().take_while(|part| !part.kind().ends_with("declarator"));
        specifiers.any(|part| visit.text(part) == keyword)
    };
    let (is_extern, is_static) = (has("extern"), has("static"));
    let is_member = node.kind() == "field_declaration";
    let (is_const, is_constexpr) = (has("const") && (is_static || !is_member), has("constexpr"));
    let start = start_with_templates(visit);
    for declarator in node.fields("declarator") {
        let Some(found) = declared(visit, declarator) else { continue };
        if let Some(call) = MacroCall::at(visit, &found) {
            call.define_variable(visit, is_static, is_member);
            continue;
        }
        let is_pointer = declarator.field("declarator").unwrap_or(declarator).kind()
            == "pointer_declarator"
            || declarator.kind() == "pointer_declarator";
        let value = declarator.field("value");
        let kind = if found.is_function {
            Kind::Prototype
        } else if value.is_some_and(|value| value.kind() == "lambda_expression") {
            Kind::Function
        } else if is_extern && value.is_none() {
            // The variable is defined elsewhere.
            Kind::Prototype
        } else if is_constexpr || (is_const && !is_pointer) {
            Kind::Constant
        } else if is_member {
            Kind::Property
        } else {
            Kind::Variable
        };
        let definition = visit.define_as(found.name, found.at, kind);
        let definition = definition.within(&found.qualifier).starting_at(start);
        if !has_anonymous_type(node) {
            definition.leaf();
        }
    }
}

fn type_definition(visit: &mut Visit) {
    let node = visit.node();
    for declarator in node.fields("declarator") {
        let Some(found) = declared(visit, declarator) else { continue };
        let definition = visit.define_as(found.name, found.at, Kind::Type);
        if !has_anonymous_type(node) {
            definition.leaf();
        }
    }
}

/// The members of `struct { … } name` go by the declared name, for want of another.
fn has_anonymous_type(declaration: Node) -> bool {
    declaration
        .field("type")
        .is_some_and(|it| it.field("body").is_some() && it.field("name").is_none())
}

pub(super) fn tagged_type(visit: &mut Visit, kind: Kind) {
    if visit.field("body").is_some()
        && let Some(found) = visit.field("name").and_then(|name| declared(visit, name))
    {
        let start = start_with_templates(visit);
        visit.define_as(found.name, found.at, kind).within(&found.qualifier).starting_at(start);
    }
}

/// Where the node starts, counting the `template <…>` in front of it.
pub(super) fn start_with_templates(visit: &Visit) -> usize {
    let templates = (1..=4).map_while(|levels| visit.ancestor(levels));
    let outermost = templates.take_while(|it| it.kind() == "template_declaration").last();
    outermost.unwrap_or(visit.node()).start_byte()
}

fn comment_or_directive(visit: &mut Visit) {
    let node = visit.node();
    let Some(directive) = visit.text(node).strip_prefix('#') else {
        return visit.leading(node.byte_range());
    };
    if let Some(rest) = directive.trim_start().strip_prefix("define") {
        let rest = rest.trim_start_matches([' ', '\t', '\\', '\r', '\n']);
        visit.define_as(first_word(rest), node.end_byte() - rest.len(), Kind::Macro).leaf();
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word_byte(byte)).count()]
}

/// A call that stands where a declaration should, such as `DEFINE_MUTEX(lock)`.
struct MacroCall<'a> {
    name: &'a str,
    at: usize,
    /// The first two arguments and their offsets, where they are single words.
    arguments: Vec<Option<(&'a str, usize)>>,
}

impl<'a> MacroCall<'a> {
    fn at(visit: &Visit<'a>, found: &Declared) -> Option<Self> {
        let source = visit.source();
        let at = found.at.checked_sub(2)?;
        if !is_word_byte(source.as_bytes()[at + 1]) {
            return None;
        }
        let call = source.get(at..visit.node().end_byte())?;
        let open = call.find('(')?;
        let mut offset = at + open + 1;
        let arguments = call[open + 1..].split(')').next()?.split(',').take(2).map(|argument| {
            let (word, start) =
                (argument.trim(), offset + argument.len() - argument.trim_start().len());
            offset += argument.len() + 1;
            let is_name =
                first_word(word) == word && word.starts_with(|c: char| !c.is_ascii_digit());
            is_name.then_some((word, start))
        });
        Some(Self { name: first_word(call), at, arguments: arguments.collect() })
    }

    fn define_function(&self, visit: &mut Visit) {
        match self.arguments[..] {
            // An old-style function that leaves out its `int`.
            _ if spelling(self.name) != Spelling::Capitals && !self.name.contains("DEFINE") => {
                visit.define_as(self.name, self.at, Kind::Function);
            }
            [Some((suite, _)), Some((test, at))] if self.name.contains("TEST") => {
                visit.define_as(test, at, Kind::Function).within(suite);
            }
            [Some((name, at)), ..] => {
                let prefix = match self.name.split_once("SYSCALL_DEFINE") {
                    Some(("COMPAT_", _)) => "compat_sys_",
                    Some(_) => "sys_",
                    None => "",
                };
                visit.define_as(&format!("{prefix}{name}"), at, Kind::Function);
            }
            _ => {}
        }
    }

    fn define_variable(&self, visit: &mut Visit, is_static: bool, is_member: bool) {
        let declares = self.name.starts_with("DECLARE_") || self.name.ends_with("_HEAD");
        let makes_code = ["ATTR", "CLASS", "EVENT", "FN", "FUNC", "TYPE"]
            .iter()
            .any(|it| self.name.contains(it));
        if makes_code
            || !(self.name.starts_with("DEFINE_") || (declares && (is_static || is_member)))
        {
            return;
        }
        let takes_type_first = self.name.contains("PER_CPU") || self.name.contains("FLEX_ARRAY");
        if let Some(&Some((name, at))) = self.arguments.get(usize::from(takes_type_first)) {
            visit
                .define_as(name, at, if is_member { Kind::Property } else { Kind::Variable })
                .leaf();
        }
    }
}
