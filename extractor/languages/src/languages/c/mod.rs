//! Finds definitions in C. C++ and Objective-C build on these rules.
//!
//! The grammars cannot parse unexpanded macros, so the text is rewritten first. `tokens` turns
//! directives into comments, `head` guesses which word a declaration declares, and `macros` and
//! `bodies` hide the macros in declarations and in function bodies. `initialisers` hides tables of
//! numbers, which only cost time, and `launches` turns kernel launches into calls.

mod bodies;
mod head;
mod initialisers;
mod launches;
mod macros;
mod tokens;
pub(super) mod uses;

use tree_sitter::Node;

pub(super) use self::head::Dialect;
use self::head::{NameStyle, name_style};
pub(super) use self::macros::without_macros;
pub(super) use self::tokens::without_comments;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::uses::words::is_word_byte;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("c", || tree_sitter_c::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, uses::STATIC_RULES])
        .extensions(&["c", "h"])
        .preprocessor(|text| without_macros(text, Dialect::C));

pub(super) const RULES: &[Rule] = &[
    Rule::custom("function_definition", function),
    Rule::custom("declaration", declaration).outside_functions(),
    Rule::custom("field_declaration", declaration),
    Rule::custom("type_definition", type_definition),
    Rule::custom("struct_specifier", |visit| tagged_type(visit, SymbolKind::Struct)),
    Rule::custom("union_specifier", |visit| tagged_type(visit, SymbolKind::Union)),
    Rule::custom("enum_specifier", |visit| tagged_type(visit, SymbolKind::Enum)),
    Rule::field("enumerator", "name", SymbolKind::Variant),
    Rule::custom("comment", comment_or_directive),
];

/// The name that a declarator declares.
pub(super) struct DeclaredName<'a> {
    pub(super) name: &'a str,
    /// The byte offset of the name.
    pub(super) at: usize,
    /// The dotted qualifier, such as `A.B` for `A::B::name`.
    pub(super) qualifier: String,
    is_function: bool,
}

/// Finds the name inside the pointers, arrays, parameters and qualifiers of a declarator.
pub(super) fn declared_name<'a>(visit: &Visit<'a>, mut node: Node<'a>) -> Option<DeclaredName<'a>> {
    let mut is_function = false;
    let mut scopes = Vec::new();
    loop {
        node = match node.kind() {
            "qualified_identifier" => {
                if let Some(scope) = node.field("scope") {
                    scopes.push(visit.text(scope.field("name").unwrap_or(scope)));
                }
                node.fields("name").pop()?
            }
            "template_function" | "template_method" | "template_type" => node.field("name")?,
            "parenthesized_declarator" => node.child_nodes().last()?,
            "attributed_declarator" | "dependent_name" => node.child_nodes().next()?,
            "structured_binding_declarator" => return None,
            kind if kind.ends_with("declarator") => {
                is_function = kind == "function_declarator";
                node.field("declarator").or_else(|| node.child_nodes().next())?
            }
            _ => break,
        };
    }
    let mut name = visit.text(node);
    if node.kind() == "operator_cast" {
        is_function = true;
        name = name.split('(').next()?;
    }
    // Error recovery can mistake a statement for a declaration.
    let is_keyword = matches!(name, "if" | "else" | "for" | "while" | "switch" | "return" | "void");
    let qualifier = scopes.join(".");
    (!is_keyword).then_some(DeclaredName { name, at: node.start_byte(), qualifier, is_function })
}

fn function(visit: &mut Visit) {
    let Some(declared) =
        visit.field("declarator").and_then(|declarator| declared_name(visit, declarator))
    else {
        return;
    };
    visit.mark_local(visit.field("body").map_or(0..0, |body| body.byte_range()));
    if let Some(call) = MacroCall::at(visit, &declared) {
        call.define_function(visit);
    } else if declared.is_function {
        let start = start_with_templates(visit);
        visit
            .define_at(declared.name, declared.at, SymbolKind::Function)
            .qualified_by(&declared.qualifier)
            .starting_at(start);
    }
}

fn declaration(visit: &mut Visit) {
    let node = visit.node();
    let has_keyword = |keyword| {
        let mut specifiers =
            node.child_nodes().take_while(|child| !child.kind().ends_with("declarator"));
        specifiers.any(|child| visit.text(child) == keyword)
    };
    let is_extern = has_keyword("extern");
    let is_static = has_keyword("static");
    let is_member = node.kind() == "field_declaration";
    let is_const = has_keyword("const") && (is_static || !is_member);
    let is_constexpr = has_keyword("constexpr");
    let start = start_with_templates(visit);
    for declarator in node.fields("declarator") {
        let Some(declared) = declared_name(visit, declarator) else { continue };
        if let Some(call) = MacroCall::at(visit, &declared) {
            call.define_variable(visit, is_static, is_member);
            continue;
        }
        let is_pointer = declarator.field("declarator").unwrap_or(declarator).kind()
            == "pointer_declarator"
            || declarator.kind() == "pointer_declarator";
        let value = declarator.field("value");
        let kind = if declared.is_function {
            SymbolKind::Prototype
        } else if value.is_some_and(|value| value.kind() == "lambda_expression") {
            SymbolKind::Function
        } else if is_extern && value.is_none() {
            // The variable is defined elsewhere.
            SymbolKind::Prototype
        } else if is_constexpr || (is_const && !is_pointer) {
            SymbolKind::Constant
        } else if is_member {
            SymbolKind::Property
        } else {
            SymbolKind::Variable
        };
        let definition = visit.define_at(declared.name, declared.at, kind);
        let definition = definition.qualified_by(&declared.qualifier).starting_at(start);
        if !has_anonymous_type(node) {
            definition.without_members();
        }
    }
}

fn type_definition(visit: &mut Visit) {
    let node = visit.node();
    for declarator in node.fields("declarator") {
        let Some(declared) = declared_name(visit, declarator) else { continue };
        let definition = visit.define_at(declared.name, declared.at, SymbolKind::Type);
        if !has_anonymous_type(node) {
            definition.without_members();
        }
    }
}

/// Returns whether the declaration is like `struct { … } name`. The members of such a type use the
/// declared name as their container.
fn has_anonymous_type(declaration: Node) -> bool {
    declaration.field("type").is_some_and(|type_node| {
        type_node.field("body").is_some() && type_node.field("name").is_none()
    })
}

/// Defines a struct, union, enum or class, unless the node only mentions it.
pub(super) fn tagged_type(visit: &mut Visit, kind: SymbolKind) {
    if visit.field("body").is_some()
        && let Some(declared) = visit.field("name").and_then(|name| declared_name(visit, name))
    {
        let start = start_with_templates(visit);
        visit
            .define_at(declared.name, declared.at, kind)
            .qualified_by(&declared.qualifier)
            .starting_at(start);
    }
}

/// Returns the start of the node, including any `template <…>` in front of it.
pub(super) fn start_with_templates(visit: &Visit) -> usize {
    let templates = (1..=4).map_while(|levels| visit.ancestor(levels));
    let outermost =
        templates.take_while(|ancestor| ancestor.kind() == "template_declaration").last();
    outermost.unwrap_or(visit.node()).start_byte()
}

/// Handles a comment node, which is either a real comment or a directive that preprocessing turned
/// into one.
fn comment_or_directive(visit: &mut Visit) {
    let node = visit.node();
    let Some(directive) = visit.text(node).strip_prefix('#') else {
        return visit.mark_preamble(node.byte_range());
    };
    if let Some(rest) = directive.trim_start().strip_prefix("define") {
        let rest = rest.trim_start_matches([' ', '\t', '\\', '\r', '\n']);
        visit
            .define_at(first_word(rest), node.end_byte() - rest.len(), SymbolKind::Macro)
            .without_members();
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word_byte(byte)).count()]
}

/// A macro call in the position of a declaration, such as `DEFINE_MUTEX(lock)`.
struct MacroCall<'a> {
    name: &'a str,
    at: usize,
    /// The first two arguments with their offsets. An argument is `None` unless it is a single
    /// word.
    arguments: Vec<Option<(&'a str, usize)>>,
}

impl<'a> MacroCall<'a> {
    /// Returns the macro call if preprocessing rewrote this declaration from one. See
    /// `split_macro_call` in `macros.rs`.
    fn at(visit: &Visit<'a>, declared: &DeclaredName) -> Option<Self> {
        let source = visit.source();
        let at = declared.at.checked_sub(2)?;
        if !is_word_byte(source.as_bytes()[at + 1]) {
            return None;
        }
        let call = source.get(at..visit.node().end_byte())?;
        let open = call.find('(')?;
        let mut offset = at + open + 1;
        let arguments = call[open + 1..].split(')').next()?.split(',').take(2).map(|argument| {
            let word = argument.trim();
            let start = offset + argument.len() - argument.trim_start().len();
            offset += argument.len() + 1;
            let is_name =
                first_word(word) == word && word.starts_with(|c: char| !c.is_ascii_digit());
            is_name.then_some((word, start))
        });
        Some(Self { name: first_word(call), at, arguments: arguments.collect() })
    }

    /// Defines the function that a macro call with a body stands for, such as a test or a system
    /// call.
    fn define_function(&self, visit: &mut Visit) {
        match self.arguments[..] {
            // This is an old-style function that omits its `int` return type.
            _ if name_style(self.name) != NameStyle::AllCaps && !self.name.contains("DEFINE") => {
                visit.define_at(self.name, self.at, SymbolKind::Function);
            }
            [Some((suite, _)), Some((test, at))] if self.name.contains("TEST") => {
                visit.define_at(test, at, SymbolKind::Function).qualified_by(suite);
            }
            [Some((name, at)), ..] => {
                let prefix = match self.name.split_once("SYSCALL_DEFINE") {
                    Some(("COMPAT_", _)) => "compat_sys_",
                    Some(_) => "sys_",
                    None => "",
                };
                visit.define_at(&format!("{prefix}{name}"), at, SymbolKind::Function);
            }
            _ => {}
        }
    }

    /// Defines the variable that a macro such as `DEFINE_MUTEX` or `LIST_HEAD` declares.
    fn define_variable(&self, visit: &mut Visit, is_static: bool, is_member: bool) {
        let declares = self.name.starts_with("DECLARE_") || self.name.ends_with("_HEAD");
        let generates_code = ["ATTR", "CLASS", "EVENT", "FN", "FUNC", "TYPE"]
            .iter()
            .any(|word| self.name.contains(word));
        if generates_code
            || !(self.name.starts_with("DEFINE_") || (declares && (is_static || is_member)))
        {
            return;
        }
        let takes_type_first = self.name.contains("PER_CPU") || self.name.contains("FLEX_ARRAY");
        if let Some(&Some((name, at))) = self.arguments.get(usize::from(takes_type_first)) {
            visit
                .define_at(
                    name,
                    at,
                    if is_member { SymbolKind::Property } else { SymbolKind::Variable },
                )
                .without_members();
        }
    }
}
