//! Turns a scalar of a source into the value that a field keeps.

use serde_json::Value;
use xerj_proto::fault::{Fault, Kind, Result};

use super::Visit;
use super::scanner::Scalar;
use crate::analysis::Analyser;
use crate::{Field, FieldType, FieldValue, Mapping, ip, parse_boolean};

/// Lucene's limit, which clients expect.
const MOST_TERM_BYTES: usize = 32766;

/// Gives a scalar to a field and to its multi-fields.
pub(super) fn give(
    mapping: &Mapping,
    field: &Field,
    scalar: &Scalar<'_>,
    visit: &mut Visit<'_>,
) -> Result<()> {
    give_one(field, scalar, visit)?;
    let mut multi_fields = field.multi_fields.iter().filter_map(|path| mapping.field(path));
    multi_fields.try_for_each(|field| give(mapping, field, scalar, visit))
}

fn give_one(field: &Field, scalar: &Scalar<'_>, visit: &mut Visit<'_>) -> Result<()> {
    let coerce = field.coerce.unwrap_or(true);
    let text = match scalar {
        Scalar::Null => return give_null(field, visit),
        Scalar::Boolean(true) => "true",
        Scalar::Boolean(false) => "false",
        Scalar::Number(text) => text,
        Scalar::String(text) => &**text,
    };
    let number = match &field.kind {
        FieldType::Text(options) => {
            if options.analyser == Analyser::Keyword && field.is_indexed {
                check_term(field, text)?;
            }
            visit(field, FieldValue::Text(text));
            return Ok(());
        }
        FieldType::Vector(_) => Err(Fault::illegal_argument("give it a list of numbers")),
        FieldType::Keyword => return give_keyword(field, text, visit),
        FieldType::Ip => {
            let given = ip::encode(text).map(|term| visit(field, FieldValue::Text(&term)));
            return given.or_else(|fault| malformed(field, &fault));
        }
        FieldType::Number(_) if !coerce && matches!(scalar, Scalar::String(_)) => {
            Err(Fault::illegal_argument("it is a string, and [coerce] is off"))
        }
        FieldType::Number(_) if text.is_empty() => return give_null(field, visit),
        FieldType::Number(number) => number.parse(text, coerce),
        FieldType::Boolean if text.is_empty() => Ok(0),
        FieldType::Boolean => parse_boolean(text).map(i64::from),
        FieldType::Date(format) => format.parse(text),
    };
    let given = number.map(|number| visit(field, FieldValue::Number(number)));
    given.or_else(|fault| malformed(field, &fault))
}

fn give_null(field: &Field, visit: &mut Visit<'_>) -> Result<()> {
    match &field.null_value {
        Some(Value::String(text)) => give_one(field, &Scalar::String(text.into()), visit),
        Some(Value::Bool(value)) => give_one(field, &Scalar::Boolean(*value), visit),
        Some(number) => give_one(field, &Scalar::Number(&number.to_string()), visit),
        None => Ok(()),
    }
}

fn give_keyword(field: &Field, text: &str, visit: &mut Visit<'_>) -> Result<()> {
    // The limit counts UTF-16 code units, of which a text has no more than it has bytes.
    let is_above =
        |most: u32| text.len() > most as usize && text.encode_utf16().nth(most as usize).is_some();
    if field.ignore_above.is_some_and(is_above) {
        return Ok(());
    }
    let term = field.normalise(text);
    if field.is_indexed || field.has_doc_values {
        check_term(field, &term)?;
    }
    visit(field, FieldValue::Text(&term));
    Ok(())
}

fn check_term(field: &Field, term: &str) -> Result<()> {
    if term.len() <= MOST_TERM_BYTES {
        return Ok(());
    }
    Err(Fault::illegal_argument(format!(
        "field [{}] has a term of {} bytes, and the limit is {MOST_TERM_BYTES}; map it as text, \
         or set [ignore_above]",
        field.path,
        term.len()
    )))
}

fn malformed(field: &Field, cause: &Fault) -> Result<()> {
    if field.ignore_malformed == Some(true) {
        return Ok(());
    }
    let (path, kind) = (&field.path, field.kind.name());
    let why = format!("field [{path}] of type [{kind}] cannot take this value: {cause}");
    Err(Fault::new(Kind::MAPPER_PARSING, why))
}
