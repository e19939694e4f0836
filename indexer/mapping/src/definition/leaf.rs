//! Parses the type and parameters of one field, and checks which of them an update may change.

use std::str::FromStr;

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::{Parameters, scalar_text};
use super::type_change_error;
use crate::analysis::Analyser;
use crate::dates::DateFormat;
use crate::mapping::MAX_FIELDS;
use crate::{
    Field, FieldType, FieldValue, MAX_DIMENSIONS, NumberType, Similarity, TextOptions,
    VectorOptions, excerpt, ip, parse_boolean,
};

/// Parses the definition of a field, except for its `fields` parameter.
pub(super) fn parse(path: &str, kind: &str, parameters: &mut Parameters<'_>) -> Result<Field> {
    let mut field = Field::new(path, field_type(kind, parameters)?);
    field.is_indexed = parameters.boolean("index")?.unwrap_or(true);
    let copy_to = parameters.strings("copy_to")?.unwrap_or_default();
    if copy_to.len() > MAX_FIELDS {
        return Err(parameters.error(&format!("is copied to more than {MAX_FIELDS} fields")));
    }
    field.copy_to = copy_to.into_iter().map(str::to_owned).collect();
    let meta = parameters.read("meta", "an object of up to 5 short strings", |meta| {
        let is_short = |text: &str, max_chars| text.chars().count() <= max_chars;
        meta.as_object().filter(|meta| {
            let mut entries = meta.iter();
            meta.len() <= 5
                && entries.all(|(key, value)| {
                    is_short(key, 20) && value.as_str().is_some_and(|text| is_short(text, 50))
                })
        })
    })?;
    field.meta = meta.cloned().unwrap_or_default();
    parameters.require_default("store", &false.into())?;
    if field.kind.can_have_doc_values() {
        field.has_doc_values = parameters.boolean("doc_values")?.unwrap_or(true);
        field.null_value = null_value(&field.kind, parameters)?;
    }
    match field.kind {
        FieldType::Text(_) => text_parameters(&mut field, parameters)?,
        FieldType::Keyword => keyword_parameters(&mut field, parameters)?,
        FieldType::Number(_) => {
            field.coerce = parameters.boolean("coerce")?;
            field.ignore_malformed = parameters.boolean("ignore_malformed")?;
        }
        FieldType::Date(_) | FieldType::Ip | FieldType::Boolean => {
            field.ignore_malformed = parameters.boolean("ignore_malformed")?;
        }
        FieldType::Vector(_) => {
            accept_hint(&mut field, parameters, "element_type", "float", &[])?;
            // The search method depends only on the number of vectors, so these options have no
            // effect.
            let options = parameters.object("index_options")?;
            if let Some(options) = options {
                field.ignored_parameters.insert("index_options".into(), options.clone().into());
            }
        }
    }
    Ok(field)
}

fn field_type(name: &str, parameters: &mut Parameters<'_>) -> Result<FieldType> {
    Ok(match name {
        "text" => FieldType::Text(text_options(parameters)?),
        "semantic_text" => {
            FieldType::Text(TextOptions { is_semantic: true, ..text_options(parameters)? })
        }
        "dense_vector" => FieldType::Vector(vector_options(parameters)?),
        "keyword" => FieldType::Keyword,
        "long" => FieldType::Number(NumberType::Long),
        "integer" => FieldType::Number(NumberType::Integer),
        "short" => FieldType::Number(NumberType::Short),
        "byte" => FieldType::Number(NumberType::Byte),
        "double" => FieldType::Number(NumberType::Double),
        "float" => FieldType::Number(NumberType::Float),
        "half_float" => FieldType::Number(NumberType::HalfFloat),
        "unsigned_long" => FieldType::Number(NumberType::UnsignedLong),
        "scaled_float" => {
            let factor = parameters.read("scaling_factor", "a positive number", |factor| {
                scalar_text(factor)?
                    .parse()
                    .ok()
                    .filter(|factor: &f64| factor.is_normal() && *factor > 0.0)
            })?;
            let factor = factor.ok_or_else(|| parameters.error("needs a [scaling_factor]"))?;
            FieldType::Number(NumberType::ScaledFloat(factor))
        }
        "boolean" => FieldType::Boolean,
        "date" => {
            let format: DateFormat = parse_named(parameters, "format")?.unwrap_or_default();
            FieldType::Date(format.with_print_format(parse_named(parameters, "print_format")?))
        }
        "ip" => FieldType::Ip,
        _ => {
            return Err(parameters.error(&format!(
                "has the type [{}], which is not supported; use text, keyword, long, integer, \
                 short, byte, double, float, half_float, scaled_float, unsigned_long, boolean, \
                 date, ip, semantic_text, dense_vector or object",
                excerpt(name)
            )));
        }
    })
}

/// Parses a parameter that names an analyser or a date format. The value `default` counts as
/// absent.
fn parse_named<T: FromStr<Err = Fault>>(
    parameters: &mut Parameters<'_>,
    name: &'static str,
) -> Result<Option<T>> {
    let parsed = parameters.string(name)?.filter(|text| *text != "default").map(str::parse);
    parsed.transpose().map_err(|fault| parameters.error(&format!("has a bad [{name}]: {fault}")))
}

fn text_options(parameters: &mut Parameters<'_>) -> Result<TextOptions> {
    let analyser: Option<Analyser> = parse_named(parameters, "analyzer")?;
    let search_analyser = parse_named(parameters, "search_analyzer")?;
    let gap = parameters.count("position_increment_gap")?;
    parameters.require_default("fielddata", &false.into())?;

    let default = TextOptions::default();
    Ok(TextOptions {
        analyser: analyser.unwrap_or(default.analyser),
        search_analyser: search_analyser.or(analyser).unwrap_or(default.analyser),
        position_increment_gap: gap.unwrap_or(default.position_increment_gap),
        norms: parameters.boolean("norms")?.unwrap_or(default.norms),
        is_semantic: false,
        has_explicit_analyser: analyser.is_some(),
        has_explicit_search_analyser: search_analyser.is_some() && analyser.is_none(),
        has_explicit_gap: gap.is_some(),
    })
}

fn vector_options(parameters: &mut Parameters<'_>) -> Result<VectorOptions> {
    let dimensions = parameters.read("dims", &format!("1 to {MAX_DIMENSIONS}"), |dims| {
        scalar_text(dims)?.parse().ok().filter(|dims| (1..=MAX_DIMENSIONS).contains(dims))
    })?;
    let expected = "cosine, dot_product, max_inner_product or l2_norm";
    let similarity = parameters.read("similarity", expected, |name| {
        let name = if name == "l2" { "l2_norm" } else { name.as_str()? };
        Similarity::ALL.into_iter().find(|similarity| similarity.name() == name)
    })?;
    Ok(VectorOptions { dimensions, similarity: similarity.unwrap_or(Similarity::Cosine) })
}

/// Accepts a parameter that has no effect on results, provided that its value is the default or is
/// listed in `accepted`. A non-default value is stored so that `GET _mapping` can show it.
fn accept_hint(
    field: &mut Field,
    parameters: &mut Parameters<'_>,
    name: &'static str,
    default: &str,
    accepted: &[&str],
) -> Result<()> {
    let Some(text) = parameters.scalar(name)?.filter(|text| text != default) else { return Ok(()) };
    if !accepted.contains(&&*text) {
        return Err(parameters
            .error(&format!("does not support [{name}: {}]; leave it out", excerpt(&text))));
    }
    field
        .ignored_parameters
        .insert(name.to_owned(), if text == "true" { true.into() } else { text.into() });
    Ok(())
}

fn text_parameters(field: &mut Field, parameters: &mut Parameters<'_>) -> Result<()> {
    const TERM_VECTORS: [&str; 4] =
        ["yes", "with_positions", "with_offsets", "with_positions_offsets"];
    accept_hint(field, parameters, "term_vector", "no", &TERM_VECTORS)?;
    accept_hint(field, parameters, "index_options", "positions", &["offsets"])?;
    accept_hint(field, parameters, "similarity", "", &["BM25"])?;
    accept_hint(field, parameters, "eager_global_ordinals", "false", &["true"])?;
    parameters.require_default("doc_values", &false.into())
}

fn keyword_parameters(field: &mut Field, parameters: &mut Parameters<'_>) -> Result<()> {
    field.ignore_above =
        parameters.count("ignore_above")?.filter(|limit| *limit != i32::MAX.cast_unsigned());
    let expected = "[lowercase], the only normalizer that is supported,";
    let normaliser =
        parameters.read("normalizer", expected, |name| (name == "lowercase").then_some(()))?;
    field.is_lowercased = normaliser.is_some();
    accept_hint(field, parameters, "similarity", "", &["BM25"])?;
    accept_hint(field, parameters, "eager_global_ordinals", "false", &["true"])?;
    parameters.require_default("index_options", &"docs".into())?;
    parameters.require_default("norms", &false.into())
}

/// Parses `null_value` into the form that `GET _mapping` shows, which is also a valid value in a
/// document.
fn null_value(kind: &FieldType, parameters: &mut Parameters<'_>) -> Result<Option<Value>> {
    let value = parameters.read("null_value", "a value of the field's type", |value| {
        if value.is_null() {
            return Some(None);
        }
        let text = scalar_text(value)?;
        let normalised = match kind {
            FieldType::Number(number @ (NumberType::HalfFloat | NumberType::ScaledFloat(_))) => {
                number.parse(&text, false).map(|_| text.trim().parse::<f64>().ok().into())
            }
            FieldType::Number(number) => {
                number.parse(&text, false).map(|stored| kind.to_json(FieldValue::Number(stored)))
            }
            FieldType::Boolean => parse_boolean(&text).map(Value::from),
            FieldType::Date(format) => format.parse(&text).map(|_| text.into()),
            FieldType::Ip => ip::encode(&text).map(|_| text.into()),
            FieldType::Text(_) | FieldType::Keyword | FieldType::Vector(_) => Ok(text.into()),
        };
        normalised.ok().map(Some)
    })?;
    Ok(value.flatten())
}

/// Rejects changes to a field that would not apply to the documents that are already indexed.
pub(super) fn check_update(old: &Field, new: &Field) -> Result<()> {
    if old.kind.name() != new.kind.name() {
        return Err(type_change_error(&old.path, old.kind.name(), new.kind.name()));
    }
    let mut changes = vec![
        ("index", old.is_indexed != new.is_indexed),
        ("doc_values", old.has_doc_values != new.has_doc_values),
        ("normalizer", old.is_lowercased != new.is_lowercased),
        ("null_value", old.null_value != new.null_value),
    ];
    match (&old.kind, &new.kind) {
        (FieldType::Text(old), FieldType::Text(new)) => changes.extend([
            (
                "analyzer",
                (old.analyser, old.has_explicit_analyser)
                    != (new.analyser, new.has_explicit_analyser),
            ),
            ("position_increment_gap", old.position_increment_gap != new.position_increment_gap),
            ("norms", new.norms && !old.norms),
        ]),
        (FieldType::Date(old), FieldType::Date(new)) => changes.push(("format", old != new)),
        (FieldType::Vector(old), FieldType::Vector(new)) => changes.extend([
            ("dims", old.dimensions.is_some() && old.dimensions != new.dimensions),
            ("similarity", old.similarity != new.similarity),
        ]),
        (old, new) => changes.push(("scaling_factor", old != new)),
    }
    match changes.into_iter().find(|(_, is_changed)| *is_changed) {
        Some((name, _)) => Err(Fault::illegal_argument(format!(
            "field [{}] cannot change its [{name}]; repeat the value that it has, or make a new \
             index",
            old.path
        ))),
        None => Ok(()),
    }
}
