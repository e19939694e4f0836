//! Decides whether a query can match in an index that has none of the query's fields.

use crate::dsl::Query;

impl Query {
    /// Returns whether a document must have one of [`Self::fields`] in order to match. It is false
    /// if that is not certain.
    pub fn requires_a_field(&self) -> bool {
        match self {
            Self::Nothing
            | Self::Term { .. }
            | Self::Terms { .. }
            | Self::Fuzzy { .. }
            | Self::Pattern(_)
            | Self::Range(_)
            | Self::Exists { .. }
            | Self::Knn(_) => true,
            Self::Match(words) => !words.options.zero_terms_match_all,
            Self::MultiMatch(multi) => {
                !multi.fields.is_empty() && !multi.options.zero_terms_match_all
            }
            Self::Bool(bool) if bool.must.is_empty() && bool.filter.is_empty() => {
                bool.minimum_should_match.is_none()
                    && !bool.should.is_empty()
                    && bool.should.iter().all(Self::requires_a_field)
            }
            Self::Bool(bool) => bool.must.iter().chain(&bool.filter).any(Self::requires_a_field),
            Self::DisMax { queries, .. } | Self::Hybrid { queries, .. } => {
                queries.iter().all(Self::requires_a_field)
            }
            Self::Boosting { positive: query, .. }
            | Self::Constant(query)
            | Self::Boosted(query, _)
            | Self::Named(query, _) => query.requires_a_field(),
            Self::All | Self::String(_) | Self::Resolved(_) => false,
        }
    }
}
