//! Plans `term` and `terms`, which match exact values in any type of field.

use std::ops::Bound::Included;
use std::sync::{Arc, OnceLock};

use xerj_api::matches_wildcard;
use xerj_format::mapped::boolean_term;
use xerj_mapping::{Field, FieldType, ip, parse_boolean};
use xerj_proto::fault::Result;

use super::fields::{check_searchable, invalid_value_for, vector_field_error};
use super::planner::query_error;
use super::ranges::DateOptions;
use super::{Plan, Planner, TermPlan, TermSetPlan};
use crate::dsl::Operator;
use crate::reader::TermMatcher;
use crate::reader::terms::{TermField, TermStatistics};

/// The maximum number of values in `terms`, which is Elasticsearch's `index.max_terms_count`.
const MAX_TERMS: usize = 65_536;

impl Planner<'_> {
    pub(super) fn plan_term(&mut self, field: &Field, value: &str) -> Result<Plan> {
        self.count_text(value)?;
        check_searchable(field)?;
        match field.kind {
            _ if matches!(field.path.as_str(), "_id" | "_index") => {
                self.plan_terms(field, &[value.into()])
            }
            FieldType::Text(_) => self.scored_term(field, value),
            // OpenSearch gives every keyword the score 1.
            FieldType::Keyword => self
                .unscored(|planner| planner.scored_term(field, &field.normalise(value)))
                .map(Plan::constant),
            _ => self.plan_terms(field, &[value.into()]),
        }
    }

    pub(super) fn plan_terms(&mut self, field: &Field, values: &[String]) -> Result<Plan> {
        if values.len() > MAX_TERMS {
            return Err(query_error(format!(
                "[terms] has over {MAX_TERMS} values; split the search"
            )));
        }
        if values.is_empty() {
            return Ok(Plan::Nothing);
        }
        check_searchable(field)?;
        match &field.kind {
            _ if field.path == "_index" => {
                let matches_index =
                    values.iter().any(|name| matches_wildcard(name, self.reader.name()));
                self.count_clause(if matches_index { Plan::All } else { Plan::Nothing })
            }
            _ if field.path == "_id"
                && (self.reader.is_file_view() || self.reader.is_dataset()) =>
            {
                let found = values.iter().filter_map(|id| self.reader.find(id).transpose());
                let addresses = found.map(|found| found.map(|(address, _)| address));
                self.count_clause(Plan::Documents(addresses.collect::<Result<_>>()?))
            }
            FieldType::Text(_) | FieldType::Keyword => {
                let terms = values.iter().map(|value| field.normalise(value).into_owned());
                self.term_set(field, TermMatcher::listed(terms.collect()))
            }
            FieldType::Boolean => {
                let values = values
                    .iter()
                    .map(|value| parse_boolean(value).map_err(invalid_value_for(field)));
                self.plan_booleans(field, &values.collect::<Result<Vec<_>>>()?)
            }
            FieldType::Vector(_) => Err(vector_field_error(field)),
            FieldType::Ip => self.plan_ip_addresses(field, values),
            FieldType::Number(_) | FieldType::Date(_) => {
                let dates = DateOptions::default();
                let range =
                    |value| self.stored_range(field, Included(value), Included(value), &dates);
                let ranges = values.iter().filter_map(|value| range(value).transpose());
                self.plan_numeric_ranges(field, ranges.collect::<Result<_>>()?)
            }
        }
    }

    /// Plans a single index term that is scored by BM25.
    pub(super) fn scored_term(&mut self, field: &Field, text: &str) -> Result<Plan> {
        let field = Arc::new(TermField::new(self.reader, field));
        let statistics = self.statistics(&field, [text])?;
        self.count_clause(Plan::Term(TermPlan { field, text: text.into(), statistics }))
    }

    /// Gathers the statistics of some terms, unless scores are not needed.
    pub(super) fn statistics<'t>(
        &self,
        field: &TermField,
        texts: impl IntoIterator<Item = &'t str>,
    ) -> Result<TermStatistics> {
        if self.is_scoring {
            field.statistics(self.reader, texts)
        } else {
            Ok(TermStatistics::default())
        }
    }

    /// Plans a constant-score match on any term that `matcher` accepts.
    pub(super) fn term_set(&mut self, field: &Field, matcher: TermMatcher) -> Result<Plan> {
        self.usage.compiled_bytes += matcher.compiled_bytes();
        let collected = (0..self.reader.segment_count()).map(|_| OnceLock::new()).collect();
        let field = Arc::new(TermField::new(self.reader, field));
        self.count_clause(Plan::Terms(TermSetPlan { field, matcher, collected }))
    }

    /// Plans a match on boolean values. A single value is scored by BM25, whichever type of query
    /// asks for it.
    pub(super) fn plan_booleans(&mut self, field: &Field, values: &[bool]) -> Result<Plan> {
        match (values.contains(&false), values.contains(&true)) {
            (false, false) => Ok(Plan::Nothing),
            (true, true) => self.count_clause(self.has_value(field)),
            (_, value) if field.is_indexed => self.scored_term(field, boolean_term(value)),
            (_, value) => self.scored_term(field, boolean_term(value)).map(Plan::constant),
        }
    }

    /// Plans a match on IP values, each of which is an address or a CIDR network.
    fn plan_ip_addresses(&mut self, field: &Field, values: &[String]) -> Result<Plan> {
        let mut single = Vec::new();
        let mut plans = Vec::new();
        for value in values {
            match ip::network(value).map_err(invalid_value_for(field))? {
                (first, last) if first == last => single.push(first),
                (first, last) => {
                    let network = TermMatcher::between(Included(first), Included(last));
                    plans.push(self.term_set(field, network)?);
                }
            }
        }
        if !single.is_empty() {
            plans.push(self.term_set(field, TermMatcher::listed(single))?);
        }
        Ok(Plan::joined(plans, Operator::Or).constant())
    }
}
