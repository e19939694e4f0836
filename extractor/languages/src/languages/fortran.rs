//! Finds definitions in Fortran, in both free and fixed source form.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("fortran", || tree_sitter_fortran::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["f", "f03", "f08", "f18", "f77", "f90", "f95", "for", "fpp", "ftn"])
        .preprocessor(as_free_form);

const RULES: &[Rule] = &[
    Rule::custom("program_statement", |visit| program_unit(visit, SymbolKind::Program)),
    Rule::custom("module_statement", |visit| program_unit(visit, SymbolKind::Module)),
    Rule::custom("submodule_statement", |visit| program_unit(visit, SymbolKind::Module)),
    Rule::custom("block_data_statement", |visit| program_unit(visit, SymbolKind::Block)),
    Rule::custom("derived_type_statement", |visit| program_unit(visit, SymbolKind::Struct)),
    Rule::custom("interface_statement", |visit| program_unit(visit, SymbolKind::Interface)),
    Rule::custom("function_statement", procedure),
    Rule::custom("subroutine_statement", procedure),
    Rule::custom("module_procedure_statement", procedure),
    Rule::custom("variable_declaration", variables).outside_functions(),
    Rule::custom("enumerator_statement", |visit| declarators(visit, SymbolKind::Variant)),
    Rule::custom("procedure_statement", |visit| declarators(visit, SymbolKind::Function))
        .with_parent(&["derived_type_procedures"]),
    Rule::field("preproc_def", "name", SymbolKind::Macro),
    Rule::field("preproc_function_def", "name", SymbolKind::Macro),
];

/// Defines a program unit, such as a module or a function. The rule matches the opening statement,
/// because that node exists even if the body fails to parse.
fn program_unit(visit: &mut Visit, kind: SymbolKind) {
    let statement = visit.node();
    let name = statement.child_nodes().find_map(|child| match child.kind() {
        "name" | "type_name" => Some(child),
        "operator" => child.child_nodes().next(),
        _ => None,
    });
    let span_node = visit.parent().filter(|parent| !parent.is_error()).unwrap_or(statement);
    let Some(name) = name else { return };
    visit.define(name, kind).spanning(span_node).starting_at(statement.start_byte());
    if kind == SymbolKind::Program {
        visit.mark_local(statement.end_byte()..span_node.end_byte());
    }
}

fn procedure(visit: &mut Visit) {
    let is_declared = visit.ancestor_kind(2) == "interface";
    program_unit(visit, if is_declared { SymbolKind::Prototype } else { SymbolKind::Function });
}

fn variables(visit: &mut Visit) {
    let is_parameter = |attribute: &Node| visit.text(*attribute).eq_ignore_ascii_case("parameter");
    let kind = match visit.enclosing_kind() {
        Some(SymbolKind::Struct) => SymbolKind::Property,
        Some(SymbolKind::Module) if visit.node().fields("attribute").iter().any(is_parameter) => {
            SymbolKind::Constant
        }
        Some(SymbolKind::Module) => SymbolKind::Variable,
        _ => return,
    };
    declarators(visit, kind);
}

fn declarators(visit: &mut Visit, kind: SymbolKind) {
    let declarators = visit.node().fields("declarator");
    for &declarator in &declarators {
        let mut name = declarator;
        while let Some(inner) = name.child_nodes().next() {
            name = inner;
        }
        // A generic binding may be an operator, and its keyword is not a name.
        if matches!(name.kind(), "identifier" | "method_name" | "operator_name") {
            // One statement may list a whole page of constants, so each one spans only its own
            // declarator.
            let span_node = if declarators.len() == 1 { visit.node() } else { declarator };
            visit.define(name, kind).spanning(span_node).without_members();
        }
    }
}

/// The zero-based column that marks a continuation line in fixed form. The columns before it hold a
/// statement label.
const CONTINUATION_COLUMN: usize = 5;
/// The columns that hold the sequence number of a punched card, which is not code.
const CARD_SEQUENCE_COLUMNS: std::ops::Range<usize> = 72..80;

fn is_fixed_comment(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'C' | b'c' | b'*')) || line.trim_ascii().is_empty()
}

/// Returns whether `text` is in fixed form. The file extension is unreliable, but a free-form file
/// always has some code in the label columns.
fn is_fixed_form(text: &str) -> bool {
    text.lines().map(str::as_bytes).filter(|line| !is_fixed_comment(line)).all(|line| {
        let mut label = line.iter().take(CONTINUATION_COLUMN);
        let first = label.find(|byte| !matches!(byte, b' ' | b'0'..=b'9'));
        first.is_none_or(|byte| matches!(byte, b'\t' | b'!' | b'#' | b'\x0c'))
    })
}

/// Converts fixed form to free form, which is all that the grammar accepts. Comment lines get a
/// `!`, and continuation lines are joined.
fn as_free_form(text: &str) -> Option<String> {
    if !is_fixed_form(text) {
        return None;
    }
    let mut free = text.as_bytes().to_vec();
    let mut start = 0;
    let mut previous_code_end = None;
    for line in text.split_inclusive('\n').map(str::as_bytes) {
        let content = line.trim_ascii_end();
        let marker = continuation_marker(content);
        if is_fixed_comment(content) {
            if !content.is_empty() {
                free[start] = b'!';
            }
        } else if marker.is_some() || !matches!(content.trim_ascii_start(), [b'!' | b'#', ..]) {
            if let Some((marker, previous_end)) = marker.zip(previous_code_end) {
                free[previous_end..=start + marker].fill(b' ');
            }
            let mut length = content.len();
            if has_card_sequence(content) {
                length = CARD_SEQUENCE_COLUMNS.start;
                free[start + length..start + content.len()].fill(b' ');
            }
            let first = marker.map_or(0, |marker| marker + 1);
            previous_code_end = Some(start + first + code_length(&content[first..length]));
        }
        start += line.len();
    }
    String::from_utf8(free).ok()
}

fn continuation_marker(line: &[u8]) -> Option<usize> {
    match line {
        [b'\t', b'1'..=b'9', ..] => Some(1),
        [b' ', b' ', b' ', b' ', b' ', marker, ..]
            if marker.is_ascii_graphic() && *marker != b'0' =>
        {
            Some(CONTINUATION_COLUMN)
        }
        _ => None,
    }
}

fn has_card_sequence(line: &[u8]) -> bool {
    line.len() == CARD_SEQUENCE_COLUMNS.end
        && line.last().is_some_and(u8::is_ascii_digit)
        && line[CARD_SEQUENCE_COLUMNS]
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b' ')
}

/// Returns the length of a line without its comment, and without the trailing `&` of code that is
/// valid in both forms.
fn code_length(line: &[u8]) -> usize {
    let mut quote = None;
    let end = line.iter().position(|&byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(byte, b'!' | b'&')
    });
    end.unwrap_or(line.len())
}
