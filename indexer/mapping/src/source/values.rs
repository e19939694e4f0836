//! Converts a JSON scalar to the value that a field stores.

use serde_json::Value;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::json::Scalar;
use crate::analysis::Analyser;
use crate::{Field, FieldType, FieldValue, Mapping, ip, parse_boolean};

/// A callback that receives each value of a document together with the field that indexes it.
pub(super) type VisitField<'v> = dyn FnMut(&Field, FieldValue<'_>) + 'v;

/// The maximum length of a term. This is Lucene's limit, which clients expect.
const MAX_TERM_BYTES: usize = 32766;

/// Converts a scalar for a field and each of its multi-fields, and passes the results to `visit`.
pub(super) fn emit(
    mapping: &Mapping,
    field: &Field,
    scalar: &Scalar<'_>,
    visit: &mut VisitField<'_>,
) -> Result<()> {
    emit_for_field(field, scalar, visit)?;
    let mut multi_fields = field.multi_fields.iter().filter_map(|path| mapping.field(path));
    multi_fields.try_for_each(|field| emit(mapping, field, scalar, visit))
}

fn emit_for_field(field: &Field, scalar: &Scalar<'_>, visit: &mut VisitField<'_>) -> Result<()> {
    let coerce = field.coerce.unwrap_or(true);
    let text = match scalar {
        Scalar::Null => return emit_null(field, visit),
        Scalar::Boolean(true) => "true",
        Scalar::Boolean(false) => "false",
        Scalar::Number(text) => text,
        Scalar::String(text) => &**text,
    };
    let number = match &field.kind {
        FieldType::Text(options) => {
            if options.analyser == Analyser::Keyword && field.is_indexed {
                check_term_length(field, text)?;
            }
            visit(field, FieldValue::Text(text));
            return Ok(());
        }
        FieldType::Vector(_) => Err(Fault::illegal_argument("give it a list of numbers")),
        FieldType::Keyword => return emit_keyword(field, text, visit),
        FieldType::Ip => {
            let emitted = ip::encode(text).map(|term| visit(field, FieldValue::Text(&term)));
            return emitted.or_else(|fault| handle_malformed(field, &fault));
        }
        FieldType::Number(_) if !coerce && matches!(scalar, Scalar::String(_)) => {
            Err(Fault::illegal_argument("it is a string, and [coerce] is off"))
        }
        FieldType::Number(_) if text.is_empty() => return emit_null(field, visit),
        FieldType::Number(number) => number.parse(text, coerce),
        FieldType::Boolean if text.is_empty() => Ok(0),
        FieldType::Boolean => parse_boolean(text).map(i64::from),
        FieldType::Date(format) => format.parse(text),
    };
    let emitted = number.map(|number| visit(field, FieldValue::Number(number)));
    emitted.or_else(|fault| handle_malformed(field, &fault))
}

/// Emits the field's `null_value`, if it has one.
fn emit_null(field: &Field, visit: &mut VisitField<'_>) -> Result<()> {
    match &field.null_value {
        Some(Value::String(text)) => emit_for_field(field, &Scalar::String(text.into()), visit),
        Some(Value::Bool(value)) => emit_for_field(field, &Scalar::Boolean(*value), visit),
        Some(number) => emit_for_field(field, &Scalar::Number(&number.to_string()), visit),
        None => Ok(()),
    }
}

fn emit_keyword(field: &Field, text: &str, visit: &mut VisitField<'_>) -> Result<()> {
    // The limit counts UTF-16 code units. A text never has more of those than it has bytes.
    let exceeds = |limit: u32| {
        text.len() > limit as usize && text.encode_utf16().nth(limit as usize).is_some()
    };
    if field.ignore_above.is_some_and(exceeds) {
        return Ok(());
    }
    let term = field.normalise(text);
    if field.is_indexed || field.has_doc_values {
        check_term_length(field, &term)?;
    }
    visit(field, FieldValue::Text(&term));
    Ok(())
}

fn check_term_length(field: &Field, term: &str) -> Result<()> {
    if term.len() <= MAX_TERM_BYTES {
        return Ok(());
    }
    Err(Fault::illegal_argument(format!(
        "field [{}] has a term of {} bytes, and the limit is {MAX_TERM_BYTES}; map it as text, \
         or set [ignore_above]",
        field.path,
        term.len()
    )))
}

/// Reports a value that does not fit its field, unless the field has `ignore_malformed`.
fn handle_malformed(field: &Field, cause: &Fault) -> Result<()> {
    if field.ignore_malformed == Some(true) {
        return Ok(());
    }
    let path = &field.path;
    let kind = field.kind.name();
    let reason = format!("field [{path}] of type [{kind}] cannot take this value: {cause}");
    Err(Fault::new(FaultKind::MAPPER_PARSING, reason))
}
