//! From names and patterns to fields, and `exists`.

use std::collections::BTreeMap;
use std::sync::Arc;

use xerj_api::matches_wildcard;
use xerj_format::SYMBOL_FIELDS;
use xerj_format::mapped::ID_COLUMN;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use super::planner::misfit;
use super::{Plan, Planner};
use crate::dsl::Operator;
use crate::reader::Reader;

/// Elasticsearch knows these, so matching nothing would be a wrong answer.
const UNSEARCHABLE_METADATA: [&str; 6] =
    ["_source", "_seq_no", "_version", "_routing", "_ignored", "_field_names"];

/// One of several fields that a text is sought in.
#[derive(Clone, Copy)]
pub(super) struct Chosen<'a> {
    pub(super) field: &'a Field,
    pub(super) boost: f32,
    /// In a folder, a pattern passes over the fields that the text cannot be a value of.
    pub(super) is_lenient: bool,
}

impl Reader {
    /// As [`Self::field`], but it refuses what the index has and cannot search or aggregate.
    pub fn searchable_field(&self, name: &str) -> Result<Option<&Field>> {
        if self.is_of_symbols(name) {
            let cure = r#"search [defs], as in {"match": {"defs": "NAME"}}"#;
            return Err(misfit(format!("[symbols] is stored and not searchable; {cure}")));
        }
        match self.field(name) {
            None if UNSEARCHABLE_METADATA.contains(&name) => {
                Err(misfit(format!("[{name}] is not searchable; search a field of the documents")))
            }
            field => Ok(field),
        }
    }

    fn is_of_symbols(&self, name: &str) -> bool {
        self.is_files() && (name == "symbols" || SYMBOL_FIELDS.contains(&name))
    }
}

impl<'a> Planner<'a> {
    /// `None` if the index lacks it.
    pub(super) fn field(&self, name: &str) -> Result<Option<&'a Field>> {
        self.reader.searchable_field(name)
    }

    fn matching(&self, pattern: &str) -> Result<Vec<&'a Field>> {
        if !pattern.contains('*') {
            return Ok(self.field(pattern)?.into_iter().collect());
        }
        // A dataset's `.keyword` finds nothing that its column does not, and would cost clauses.
        let is_worthwhile = |field: &&Field| {
            !self.reader.is_dataset() || field.path == field.source_path || pattern.contains('.')
        };
        let fields = self.reader.mapping().fields().filter(is_worthwhile);
        Ok(fields.filter(|field| matches_wildcard(pattern, &field.path)).collect())
    }

    /// A field that several patterns name counts once, with the product of their boosts.
    pub(super) fn choose(&mut self, patterns: &[(String, f32)]) -> Result<Vec<Chosen<'a>>> {
        let mut chosen = BTreeMap::new();
        for (pattern, boost) in patterns {
            let fields = self.matching(pattern)?;
            self.step(fields.len().max(1))?;
            for field in fields {
                let is_lenient = self.reader.is_files() || self.reader.is_dataset();
                let fresh = Chosen { field: self.reader.by_words(field), boost: 1.0, is_lenient };
                let entry = chosen.entry(&field.path).or_insert(fresh);
                entry.boost *= boost;
                entry.is_lenient &= pattern.contains('*');
            }
        }
        Ok(chosen.into_values().collect())
    }

    /// `name` is a field, an object or a pattern.
    pub(super) fn exists(&mut self, name: &str) -> Result<Plan> {
        if let Some(count) =
            self.reader.field("symbol_count").filter(|_| self.reader.is_of_symbols(name))
        {
            return self.numbers(count, vec![1..=i64::MAX]);
        }
        let mut fields = self.matching(name)?;
        if fields.is_empty() {
            fields.extend(self.reader.mapping().fields_under(name));
        }
        self.step(fields.len())?;
        let plans = fields.into_iter().map(|field| self.has_value(field)).collect();
        self.clause(Plan::joined(plans, Operator::Or).constant())
    }

    pub(super) fn has_value(&self, field: &Field) -> Plan {
        let column = match (self.reader.is_files(), field.path.as_str()) {
            (_, "_id" | "_index") | (true, "ax_path" | "ax_format" | "title" | "body") => None,
            (true, _) => self.reader.field("symbol_count"),
            (false, _) => Some(field),
        };
        column.map_or(Plan::All, |field| Plan::Exists(Arc::new(field.clone())))
    }
}

pub(super) fn check_searchable(field: &Field) -> Result<()> {
    if field.is_indexed || (field.has_doc_values && !matches!(field.kind, FieldType::Text(_))) {
        return Ok(());
    }
    let cure = match field.path.as_str() {
        "ax_locator" => "in a large dataset, search by [ids] or by a column",
        _ => "map it with \"index\": true in a new index",
    };
    Err(misfit(format!("[{}] is not indexed, so it cannot be searched; {cure}", field.path)))
}

/// For a query that only text and keywords take.
pub(super) fn check_string(field: &Field, query: &str) -> Result<()> {
    let kind = match field.kind {
        _ if field.path.starts_with('_') && field.number == ID_COLUMN => &field.path,
        FieldType::Text(_) | FieldType::Keyword => return check_searchable(field),
        _ => field.kind.name(),
    };
    Err(misfit(format!(
        "{query} takes a text or keyword field, and [{}] is of type [{kind}]; give whole values in [terms]",
        field.path
    )))
}
