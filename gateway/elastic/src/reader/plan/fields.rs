//! Resolves field names and patterns to searchable fields, and plans the `exists` query.

use std::collections::BTreeMap;
use std::sync::Arc;

use xerj_api::matches_wildcard;
use xerj_format::SYMBOL_FIELDS;
use xerj_format::mapped::ID_COLUMN;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::planner::query_error;
use super::{Plan, Planner};
use crate::dsl::Operator;
use crate::reader::IndexReader;

/// Metadata fields that exist in Elasticsearch but cannot be searched here. A query on one is
/// rejected, because matching nothing would be a wrong answer.
const UNSEARCHABLE_METADATA: [&str; 6] =
    ["_source", "_seq_no", "_version", "_routing", "_ignored", "_field_names"];

/// One of several fields in which a text is searched for.
#[derive(Clone, Copy)]
pub(super) struct BoostedField<'a> {
    pub(super) field: &'a Field,
    pub(super) boost: f32,
    /// Whether the field is skipped if its type cannot hold the text. This is set for the fields of
    /// files and datasets that were selected only by wildcard patterns.
    pub(super) is_lenient: bool,
}

impl IndexReader {
    /// Looks a field up like [`Self::field`], but returns an error for a field that exists and
    /// cannot be searched or aggregated.
    pub(crate) fn searchable_field(&self, name: &str) -> Result<Option<&Field>> {
        if self.is_symbol_field(name) {
            let remedy = r#"search [defs], as in {"match": {"defs": "NAME"}}"#;
            return Err(query_error(format!("[symbols] is stored and not searchable; {remedy}")));
        }
        match self.field(name) {
            None if UNSEARCHABLE_METADATA.contains(&name) => Err(query_error(format!(
                "[{name}] is not searchable; search a field of the documents"
            ))),
            field => Ok(field),
        }
    }

    fn is_symbol_field(&self, name: &str) -> bool {
        self.is_file_view() && (name == "symbols" || SYMBOL_FIELDS.contains(&name))
    }
}

impl<'a> Planner<'a> {
    /// Returns the field with this name, or `None` if the index lacks it.
    pub(super) fn field(&self, name: &str) -> Result<Option<&'a Field>> {
        self.reader.searchable_field(name)
    }

    /// Returns the fields that a name or a wildcard pattern selects.
    fn fields_matching(&self, pattern: &str) -> Result<Vec<&'a Field>> {
        if !pattern.contains('*') {
            return Ok(self.field(pattern)?.into_iter().collect());
        }
        // A dataset's `.keyword` subfield finds nothing that its column does not, and would count
        // towards the clause limit.
        let is_useful = |field: &&Field| {
            !self.reader.is_dataset() || field.path == field.source_path || pattern.contains('.')
        };
        // A number in a search of all fields must not find files by the time of their last change.
        let is_file_date = |field: &&Field| {
            pattern == "*" && self.reader.is_file_view() && field.path == "ax_modified"
        };
        let fields =
            self.reader.mapping().fields().filter(is_useful).filter(|field| !is_file_date(field));
        Ok(fields.filter(|field| matches_wildcard(pattern, &field.path)).collect())
    }

    /// Resolves boosted names and patterns to fields. A field that several patterns select is
    /// returned once, with the product of their boosts.
    pub(super) fn resolve_fields(
        &mut self,
        patterns: &[(String, f32)],
    ) -> Result<Vec<BoostedField<'a>>> {
        let mut resolved = BTreeMap::new();
        for (pattern, boost) in patterns {
            let fields = self.fields_matching(pattern)?;
            self.count_steps(fields.len().max(1))?;
            for field in fields {
                let is_lenient = self.reader.is_file_view() || self.reader.is_dataset();
                let initial = BoostedField {
                    field: self.reader.full_text_field(field),
                    boost: 1.0,
                    is_lenient,
                };
                let entry = resolved.entry(&field.path).or_insert(initial);
                entry.boost *= boost;
                entry.is_lenient &= pattern.contains('*');
            }
        }
        Ok(resolved.into_values().collect())
    }

    /// Plans an `exists` query. `name` may be a field, an object or a pattern.
    pub(super) fn plan_exists(&mut self, name: &str) -> Result<Plan> {
        if let Some(count) =
            self.reader.field("symbol_count").filter(|_| self.reader.is_symbol_field(name))
        {
            return self.plan_numeric_ranges(count, vec![1..=i64::MAX]);
        }
        let mut fields = self.fields_matching(name)?;
        if fields.is_empty() {
            fields.extend(self.reader.mapping().fields_under(name));
        }
        self.count_steps(fields.len())?;
        let plans = fields.into_iter().map(|field| self.has_value(field)).collect();
        self.count_clause(Plan::joined(plans, Operator::Or).constant())
    }

    /// Returns a plan that matches the documents with a value in `field`.
    pub(super) fn has_value(&self, field: &Field) -> Plan {
        let column = match (self.reader.is_file_view(), field.path.as_str()) {
            (_, "_id" | "_index") | (true, "ax_path" | "ax_format" | "title" | "body") => None,
            (true, "ax_modified") | (false, _) => Some(field),
            (true, _) => self.reader.field("symbol_count"),
        };
        column.map_or(Plan::All, |field| Plan::Exists(Arc::new(field.clone())))
    }
}

/// Rejects a field that has neither an inverted index nor a column that queries can use.
pub(super) fn check_searchable(field: &Field) -> Result<()> {
    if field.is_indexed || (field.has_doc_values && !matches!(field.kind, FieldType::Text(_))) {
        return Ok(());
    }
    let remedy = match field.path.as_str() {
        "ax_locator" => "in a large dataset, search by [ids] or by a column",
        _ => "map it with \"index\": true in a new index",
    };
    Err(query_error(format!("[{}] is not indexed, so it cannot be searched; {remedy}", field.path)))
}

/// Rejects a field that is not searchable text or a keyword. `query` describes the query in the
/// error message.
pub(super) fn check_string(field: &Field, query: &str) -> Result<()> {
    let kind = match field.kind {
        _ if field.path.starts_with('_') && field.number == ID_COLUMN => &field.path,
        FieldType::Text(_) | FieldType::Keyword => return check_searchable(field),
        _ => field.kind.name(),
    };
    Err(query_error(format!(
        "{query} takes a text or keyword field, and [{}] is of type [{kind}]; give \
         whole values in [terms]",
        field.path
    )))
}

/// Returns a function that turns an error in parsing a value into a query error about `field`.
pub(super) fn invalid_value_for(field: &Field) -> impl Fn(Fault) -> Fault {
    |fault| fault.within(&field.path).with_kind(FaultKind::QUERY_SHARD)
}

/// Creates the error for a term or range query on a vector field.
pub(super) fn vector_field_error(field: &Field) -> Fault {
    query_error(format!("[{}] is a vector; search it with [knn]", field.path))
}
