//! The syntax tree of a query, and methods for inspecting it.

use std::ops::Bound;

use crate::dsl::{
    Fusion, FuzzyOptions, KnnQuery, KnnTarget, MatchQuery, MinimumShouldMatch, MultiMatchQuery,
    QueryString, ResolvedQuery,
};

/// A parsed query, with all shorthands expanded. Numbers and booleans are kept as text, because
/// their meaning depends on the type of the field.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Matches every document, with the score 1.
    All,
    /// Matches no document.
    Nothing,
    /// Matches analysed text in one field.
    Match(MatchQuery),
    /// Matches analysed text in several fields.
    MultiMatch(MultiMatchQuery),
    /// Matches a query string, which is text that contains operators.
    String(Box<QueryString>),
    /// Matches one exact term.
    Term {
        /// The name of the field.
        field: String,
        /// The term, which is not analysed.
        value: String,
    },
    /// Matches any of several exact terms, with the score 1.
    Terms {
        /// The name of the field.
        field: String,
        /// The terms, which are not analysed.
        values: Vec<String>,
    },
    /// Matches the terms that are within a few edits of a given term.
    Fuzzy {
        /// The name of the field.
        field: String,
        /// The term, which is not analysed.
        value: String,
        /// The permitted edit distance and related limits.
        fuzzy: FuzzyOptions,
    },
    /// Matches the terms that fit a pattern, with the score 1.
    Pattern(PatternQuery),
    /// Matches the values between two bounds, with the score 1.
    Range(RangeQuery),
    /// Matches the documents that have a value in a field.
    Exists {
        /// The name of a field or an object, or a wildcard pattern.
        field: String,
    },
    /// Combines required, optional and excluded clauses.
    Bool(BoolQuery),
    /// Scores each document by the best of several queries.
    DisMax {
        /// The queries, of which at least one must match.
        queries: Vec<Query>,
        /// The fraction of the other matching queries' scores that is added to the best score.
        tie_breaker: f32,
    },
    /// Lowers the score of one query for documents that also match another.
    Boosting {
        /// The query that must match.
        positive: Box<Query>,
        /// The query that selects the documents whose score is lowered.
        negative: Box<Query>,
        /// The factor by which their score is multiplied.
        negative_boost: f32,
    },
    /// Matches the documents whose vectors are nearest to a target.
    Knn(Box<KnnQuery>),
    /// Matches the top documents of several queries, and scores them by fusing the rankings.
    Hybrid {
        /// The queries, each of which is ranked separately.
        queries: Vec<Query>,
        /// The weight of each query.
        weights: Vec<f32>,
        /// The method that combines the rankings.
        fusion: Fusion,
    },
    /// A `Knn` or `Hybrid` query that has been executed and now holds its hits.
    Resolved(Box<ResolvedQuery>),
    /// Matches what the inner query matches, with the score 1.
    Constant(Box<Query>),
    /// Multiplies the score of the inner query.
    Boosted(Box<Query>, f32),
    /// Gives the inner query a `_name`, which matching hits report.
    Named(Box<Query>, String),
}

/// A `prefix`, `wildcard` or `regexp` query, or a case-insensitive `term` query.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternQuery {
    /// The name of the field.
    pub field: String,
    /// The pattern, which is not analysed.
    pub text: String,
    /// The syntax in which the pattern is written.
    pub syntax: PatternSyntax,
    /// Whether ASCII letters match in either case.
    pub ignores_case: bool,
}

/// The syntax of a [`PatternQuery`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PatternSyntax {
    /// The pattern is a whole term.
    Literal,
    /// The pattern is the start of a term.
    Prefix,
    /// The pattern may contain the wildcards `*` and `?`.
    Wildcard,
    /// The pattern is a regular expression in Lucene's syntax.
    Regexp(RegexpFlags),
}

/// The set of optional operators that are enabled in a regular expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegexpFlags(pub(crate) u32);

/// A `range` query.
#[derive(Clone, Debug, PartialEq)]
pub struct RangeQuery {
    /// The name of the field.
    pub field: String,
    /// The lower bound, from `gt` or `gte`.
    pub lower: Bound<String>,
    /// The upper bound, from `lt` or `lte`.
    pub upper: Bound<String>,
    /// The date format of the bounds, which overrides the one in the mapping.
    pub format: Option<String>,
    /// The time zone for dates that do not specify one.
    pub time_zone: Option<String>,
}

/// The clauses of a `bool` query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BoolQuery {
    /// The clauses that must match and that add to the score.
    pub must: Vec<Query>,
    /// The clauses that must match but do not add to the score.
    pub filter: Vec<Query>,
    /// The optional clauses, which add to the score. If `must` and `filter` are empty, at least one
    /// of them must match.
    pub should: Vec<Query>,
    /// The clauses that must not match.
    pub must_not: Vec<Query>,
    /// The number of `should` clauses that must match.
    pub minimum_should_match: Option<MinimumShouldMatch>,
}

impl RegexpFlags {
    /// Enables every operator.
    pub const ALL: Self = Self(0xff);
    /// Enables `&`, the intersection of two expressions.
    pub const INTERSECTION: Self = Self(1);
    /// Enables `~`, the complement of an expression.
    pub const COMPLEMENT: Self = Self(2);
    /// Enables `#`, which matches nothing.
    pub const EMPTY: Self = Self(4);
    /// Enables `@`, which matches any string.
    pub const ANY_STRING: Self = Self(8);
    /// Enables numeric intervals such as `<1-9>`.
    pub const INTERVAL: Self = Self(32);

    /// Returns whether the operator `flag` is enabled.
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl Query {
    /// Creates a query that matches whatever any of the given queries matches.
    pub fn any_of(should: Vec<Self>) -> Self {
        if should.is_empty() {
            Self::Nothing
        } else {
            Self::Bool(BoolQuery { should, ..BoolQuery::default() })
        }
    }

    /// Returns whether this query or any subquery has a `_name`.
    pub(crate) fn has_names(&self) -> bool {
        let (positive, negative) = self.children();
        matches!(self, Self::Named(..)) || positive.into_iter().chain(negative).any(Self::has_names)
    }

    /// Returns the names and patterns of the fields that the query refers to.
    pub fn fields(&self) -> Vec<&str> {
        match self {
            Self::Match(MatchQuery { field, .. })
            | Self::Term { field, .. }
            | Self::Terms { field, .. }
            | Self::Fuzzy { field, .. }
            | Self::Pattern(PatternQuery { field, .. })
            | Self::Range(RangeQuery { field, .. })
            | Self::Exists { field } => vec![field],
            Self::MultiMatch(MultiMatchQuery { fields, .. }) => {
                fields.iter().map(|(name, _)| name.as_str()).collect()
            }
            Self::String(string) => string.named_fields(),
            Self::Knn(nearest) => {
                let from_filters = nearest.filters.iter().flat_map(Self::fields);
                [nearest.field.as_str()].into_iter().chain(from_filters).collect()
            }
            _ => {
                let (positive, negative) = self.children();
                positive.into_iter().chain(negative).flat_map(Self::fields).collect()
            }
        }
    }

    /// Returns the texts that the query searches for, except in negative clauses. Each comes with
    /// its field, if it is searched for in exactly one.
    pub fn texts(&self) -> Vec<(Option<&str>, &str)> {
        match self {
            Self::Match(MatchQuery { field, text, .. })
            | Self::Term { field, value: text }
            | Self::Fuzzy { field, value: text, .. }
            | Self::Pattern(PatternQuery { field, text, .. }) => vec![(Some(field), text)],
            Self::Terms { field, values } => {
                values.iter().map(|value| (Some(field.as_str()), value.as_str())).collect()
            }
            Self::MultiMatch(MultiMatchQuery { text, .. }) => vec![(None, text)],
            Self::String(string) => string.texts(),
            Self::Knn(nearest) => match &nearest.target {
                KnnTarget::Text(text) => vec![(Some(&nearest.field), text)],
                KnnTarget::Vector(_) => Vec::new(),
            },
            _ => {
                let (positive, _) = self.children();
                positive.into_iter().flat_map(Self::texts).collect()
            }
        }
    }

    /// Returns whether the query contains a top-k query that has not been executed yet.
    pub fn is_unresolved(&self) -> bool {
        let (positive, negative) = self.children();
        match self {
            Self::Knn(_) | Self::Hybrid { .. } => true,
            Self::Resolved(_) => false,
            _ => positive.into_iter().chain(negative).any(Self::is_unresolved),
        }
    }

    /// Returns this query and all of its descendants, except those in negative clauses.
    pub fn positive_queries(&self) -> Vec<&Self> {
        let (positive, _) = self.children();
        let descendants = positive.into_iter().flat_map(Self::positive_queries);
        [self].into_iter().chain(descendants).collect()
    }

    /// Returns all `knn` and `semantic` queries in the tree, including those in filters and
    /// negative clauses.
    pub fn nearest_queries(&self) -> Vec<&KnnQuery> {
        if let Self::Knn(nearest) = self {
            let from_filters = nearest.filters.iter().flat_map(Self::nearest_queries);
            let own: &KnnQuery = nearest;
            return [own].into_iter().chain(from_filters).collect();
        }
        let (positive, negative) = self.children();
        positive.into_iter().chain(negative).flat_map(Self::nearest_queries).collect()
    }

    /// Returns the direct subqueries.
    pub(crate) fn children_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Bool(BoolQuery { must, filter, should, must_not, .. }) => {
                [must, filter, should, must_not].into_iter().flatten().collect()
            }
            Self::DisMax { queries, .. } | Self::Hybrid { queries, .. } => {
                queries.iter_mut().collect()
            }
            Self::Knn(nearest) => nearest.filters.iter_mut().collect(),
            Self::Resolved(resolved) => vec![&mut resolved.original],
            Self::Boosting { positive, negative, .. } => vec![positive, negative],
            Self::Constant(query) | Self::Boosted(query, _) | Self::Named(query, _) => vec![query],
            _ => Vec::new(),
        }
    }

    /// Returns the direct subqueries, divided into the positive ones and the negative ones, which
    /// exclude a document or lower its score.
    fn children(&self) -> (Vec<&Self>, &[Self]) {
        match self {
            Self::Bool(BoolQuery { must, filter, should, must_not, .. }) => {
                ([must, filter, should].into_iter().flatten().collect(), must_not)
            }
            Self::DisMax { queries, .. } | Self::Hybrid { queries, .. } => {
                (queries.iter().collect(), &[])
            }
            Self::Resolved(resolved) => (vec![&resolved.original], &[]),
            Self::Boosting { positive, negative, .. } => {
                (vec![positive], std::slice::from_ref(negative))
            }
            Self::Constant(query) | Self::Boosted(query, _) | Self::Named(query, _) => {
                (vec![query], &[])
            }
            _ => (Vec::new(), &[]),
        }
    }
}
