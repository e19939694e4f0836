//! Whole values of any type of field: `term` and `terms`.

use std::ops::Bound::Included;
use std::sync::{Arc, OnceLock};

use xerj_api::matches_wildcard;
use xerj_format::mapped::boolean_term;
use xerj_mapping::{Field, FieldType, ip, parse_boolean};
use xerj_proto::fault::{Fault, Kind, Result};

use super::fields::check_searchable;
use super::planner::misfit;
use super::ranges::Dates;
use super::{Plan, Planner, Term, Terms};
use crate::dsl::Operator;
use crate::reader::TermMatcher;
use crate::reader::terms::{Statistics, TermField};

/// As Elasticsearch's `index.max_terms_count`.
const MAX_TERMS: usize = 65_536;

/// A value that its field cannot hold.
pub(super) fn not_of(field: &Field) -> impl Fn(Fault) -> Fault {
    |fault| fault.within(&field.path).of_kind(Kind::QUERY_SHARD)
}

pub(super) fn only_by_knn(field: &Field) -> Fault {
    misfit(format!("[{}] is a vector; search it with [knn]", field.path))
}

impl Planner<'_> {
    pub(super) fn term(&mut self, field: &Field, value: &str) -> Result<Plan> {
        self.read(value)?;
        check_searchable(field)?;
        match field.kind {
            _ if matches!(field.path.as_str(), "_id" | "_index") => {
                self.any_term(field, &[value.into()])
            }
            FieldType::Text(_) => self.scored_term(field, value),
            // OpenSearch gives every keyword the score 1.
            FieldType::Keyword => self
                .unscored(|planner| planner.scored_term(field, &field.normalise(value)))
                .map(Plan::constant),
            _ => self.any_term(field, &[value.into()]),
        }
    }

    pub(super) fn any_term(&mut self, field: &Field, values: &[String]) -> Result<Plan> {
        if values.len() > MAX_TERMS {
            return Err(misfit(format!("[terms] has over {MAX_TERMS} values; split the search")));
        }
        if values.is_empty() {
            return Ok(Plan::Nothing);
        }
        check_searchable(field)?;
        match &field.kind {
            _ if field.path == "_index" => {
                let is_named = values.iter().any(|name| matches_wildcard(name, self.reader.name()));
                self.clause(if is_named { Plan::All } else { Plan::Nothing })
            }
            _ if field.path == "_id" && (self.reader.is_files() || self.reader.is_dataset()) => {
                let found = values.iter().filter_map(|id| self.reader.find(id).transpose());
                let addresses = found.map(|found| found.map(|(address, _)| address));
                self.clause(Plan::Documents(addresses.collect::<Result<_>>()?))
            }
            FieldType::Text(_) | FieldType::Keyword => {
                let terms = values.iter().map(|value| field.normalise(value).into_owned());
                self.term_set(field, TermMatcher::listed(terms.collect()))
            }
            FieldType::Boolean => {
                let values = values.iter().map(|value| parse_boolean(value).map_err(not_of(field)));
                self.booleans(field, &values.collect::<Result<Vec<_>>>()?)
            }
            FieldType::Vector(_) => Err(only_by_knn(field)),
            FieldType::Ip => self.addresses(field, values),
            FieldType::Number(_) | FieldType::Date(_) => {
                let dates = Dates::default();
                let range =
                    |value| self.stored_range(field, Included(value), Included(value), &dates);
                let ranges = values.iter().filter_map(|value| range(value).transpose());
                self.numbers(field, ranges.collect::<Result<_>>()?)
            }
        }
    }

    pub(super) fn scored_term(&mut self, field: &Field, text: &str) -> Result<Plan> {
        let field = Arc::new(TermField::new(self.reader, field));
        let statistics = self.statistics(&field, [text])?;
        self.clause(Plan::Term(Term { field, text: text.into(), statistics }))
    }

    pub(super) fn statistics<'t>(
        &self,
        field: &TermField,
        texts: impl IntoIterator<Item = &'t str>,
    ) -> Result<Statistics> {
        if self.is_scoring {
            field.statistics(self.reader, texts)
        } else {
            Ok(Statistics::default())
        }
    }

    pub(super) fn term_set(&mut self, field: &Field, matcher: TermMatcher) -> Result<Plan> {
        self.spent.compiled_bytes += matcher.compiled_bytes();
        let collected = (0..self.reader.segment_count()).map(|_| OnceLock::new()).collect();
        let field = Arc::new(TermField::new(self.reader, field));
        self.clause(Plan::Terms(Terms { field, matcher, collected }))
    }

    /// One value scores by BM25, whichever query asks for it.
    pub(super) fn booleans(&mut self, field: &Field, values: &[bool]) -> Result<Plan> {
        match (values.contains(&false), values.contains(&true)) {
            (false, false) => Ok(Plan::Nothing),
            (true, true) => self.clause(self.has_value(field)),
            (_, value) if field.is_indexed => self.scored_term(field, boolean_term(value)),
            (_, value) => self.scored_term(field, boolean_term(value)).map(Plan::constant),
        }
    }

    /// Each is an address or a network.
    fn addresses(&mut self, field: &Field, values: &[String]) -> Result<Plan> {
        let (mut single, mut plans) = (Vec::new(), Vec::new());
        for value in values {
            match ip::network(value).map_err(not_of(field))? {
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
