//! The syntax tree.

use std::ops::Bound;

use crate::dsl::{
    Fusion, Fuzzy, MinimumShouldMatch, MultiField, Nearest, QueryString, Settled, Target, Words,
};

/// A query, free of shorthands. A number or a boolean in it is kept as it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Every document, with the score 1.
    All,
    /// No document.
    Nothing,
    /// Analysed text in one field.
    Words(Words),
    /// Analysed text in several fields.
    MultiField(MultiField),
    /// Text with operators in it.
    String(Box<QueryString>),
    /// One term, not analysed.
    Term {
        /// The field.
        field: String,
        /// The term.
        value: String,
    },
    /// Any of some terms, with the score 1.
    Terms {
        /// The field.
        field: String,
        /// The terms.
        values: Vec<String>,
    },
    /// The terms that are a few edits from one.
    Fuzzy {
        /// The field.
        field: String,
        /// The term, not analysed.
        value: String,
        /// How far from it.
        fuzzy: Fuzzy,
    },
    /// The terms that fit a pattern, with the score 1.
    Pattern(Pattern),
    /// The values between two bounds, with the score 1.
    Range(Range),
    /// Documents with a value in a field.
    Exists {
        /// A field, an object or a pattern.
        field: String,
    },
    /// A combination.
    Bool(Bool),
    /// The best of some queries.
    DisMax {
        /// One of them must match.
        queries: Vec<Query>,
        /// The share of their scores that the others add.
        tie_breaker: f32,
    },
    /// A query whose score is lowered where another matches.
    Boosting {
        /// What must match.
        positive: Box<Query>,
        /// What lowers the score.
        negative: Box<Query>,
        /// The factor that lowers it.
        negative_boost: f32,
    },
    /// The documents whose vectors are nearest.
    Nearest(Box<Nearest>),
    /// The best documents of several queries, by a score that joins their rankings.
    Hybrid {
        /// Each is ranked on its own.
        queries: Vec<Query>,
        /// One for each.
        weights: Vec<f32>,
        /// How they are joined.
        fusion: Fusion,
    },
    /// One of those two, once it has been carried out.
    Settled(Box<Settled>),
    /// What a query matches, with the score 1.
    Constant(Box<Query>),
    /// A query whose score is multiplied.
    Boosted(Box<Query>, f32),
    /// A query that hits report by its `_name`.
    Named(Box<Query>, String),
}

/// The terms that fit a pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// The field.
    pub field: String,
    /// The pattern, not analysed.
    pub text: String,
    /// How to read it.
    pub syntax: PatternSyntax,
    /// Whether ASCII letters match in either case.
    pub ignores_case: bool,
}

/// How a pattern is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PatternSyntax {
    /// A whole term.
    Literal,
    /// The start of a term.
    Prefix,
    /// With `*` and `?`.
    Wildcard,
    /// Lucene's regular expressions.
    Regexp(RegexpFlags),
}

/// Which of the optional characters of a regular expression are operators.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegexpFlags(pub(crate) u32);

/// The values between two bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// The field.
    pub field: String,
    /// `gt` or `gte`.
    pub lower: Bound<String>,
    /// `lt` or `lte`.
    pub upper: Bound<String>,
    /// How dates are written, if not as the mapping says.
    pub format: Option<String>,
    /// The zone of dates that name none.
    pub time_zone: Option<String>,
}

/// The clauses of a `bool` query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bool {
    /// Required, and scored.
    pub must: Vec<Query>,
    /// Required, and not scored.
    pub filter: Vec<Query>,
    /// Scored; one is required if nothing else is.
    pub should: Vec<Query>,
    /// Forbidden.
    pub must_not: Vec<Query>,
    /// How many of `should` are required.
    pub minimum_should_match: Option<MinimumShouldMatch>,
}

impl RegexpFlags {
    /// Every operator.
    pub const ALL: Self = Self(0xff);
    /// `&`.
    pub const INTERSECTION: Self = Self(1);
    /// `~`.
    pub const COMPLEMENT: Self = Self(2);
    /// `#`.
    pub const EMPTY: Self = Self(4);
    /// `@`.
    pub const ANY_STRING: Self = Self(8);
    /// `<1-9>`.
    pub const INTERVAL: Self = Self(32);

    /// Whether an operator is on.
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl Query {
    /// What any of some queries matches.
    pub fn any_of(should: Vec<Self>) -> Self {
        if should.is_empty() {
            Self::Nothing
        } else {
            Self::Bool(Bool { should, ..Bool::default() })
        }
    }

    /// Whether any part of it has a `_name`.
    pub fn has_names(&self) -> bool {
        let (wanted, unwanted) = self.parts();
        matches!(self, Self::Named(..)) || wanted.into_iter().chain(unwanted).any(Self::has_names)
    }

    /// The names and patterns of the fields that it asks about.
    pub fn fields(&self) -> Vec<&str> {
        match self {
            Self::Words(Words { field, .. })
            | Self::Term { field, .. }
            | Self::Terms { field, .. }
            | Self::Fuzzy { field, .. }
            | Self::Pattern(Pattern { field, .. })
            | Self::Range(Range { field, .. })
            | Self::Exists { field } => vec![field],
            Self::MultiField(MultiField { fields, .. }) => {
                fields.iter().map(|(name, _)| name.as_str()).collect()
            }
            Self::String(string) => string.named_fields(),
            Self::Nearest(nearest) => {
                let of_filters = nearest.filters.iter().flat_map(Self::fields);
                [nearest.field.as_str()].into_iter().chain(of_filters).collect()
            }
            _ => {
                let (wanted, unwanted) = self.parts();
                wanted.into_iter().chain(unwanted).flat_map(Self::fields).collect()
            }
        }
    }

    /// The texts that it looks for and does not rule out, each with its field if it has only one.
    pub fn texts(&self) -> Vec<(Option<&str>, &str)> {
        match self {
            Self::Words(Words { field, text, .. })
            | Self::Term { field, value: text }
            | Self::Fuzzy { field, value: text, .. }
            | Self::Pattern(Pattern { field, text, .. }) => vec![(Some(field), text)],
            Self::Terms { field, values } => {
                values.iter().map(|value| (Some(field.as_str()), value.as_str())).collect()
            }
            Self::MultiField(MultiField { text, .. }) => vec![(None, text)],
            Self::String(string) => string.texts(),
            Self::Nearest(nearest) => match &nearest.target {
                Target::Text(text) => vec![(Some(&nearest.field), text)],
                Target::Vector(_) => Vec::new(),
            },
            _ => self.parts().0.into_iter().flat_map(Self::texts).collect(),
        }
    }

    /// Whether a search by vector, or a fusion, has still to be carried out.
    pub fn is_unsettled(&self) -> bool {
        let (wanted, unwanted) = self.parts();
        match self {
            Self::Nearest(_) | Self::Hybrid { .. } => true,
            Self::Settled(_) => false,
            _ => wanted.into_iter().chain(unwanted).any(Self::is_unsettled),
        }
    }

    /// It and all queries within it that count for a document.
    pub fn wanted(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts().0.into_iter().flat_map(Self::wanted)).collect()
    }

    /// The `knn` and `semantic` queries that it is or holds, also in filters and exclusions.
    pub fn nearest_queries(&self) -> Vec<&Nearest> {
        if let Self::Nearest(nearest) = self {
            let of_filters = nearest.filters.iter().flat_map(Self::nearest_queries);
            let own: &Nearest = nearest;
            return [own].into_iter().chain(of_filters).collect();
        }
        let (wanted, unwanted) = self.parts();
        wanted.into_iter().chain(unwanted).flat_map(Self::nearest_queries).collect()
    }

    /// The queries directly inside it.
    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Bool(Bool { must, filter, should, must_not, .. }) => {
                [must, filter, should, must_not].into_iter().flatten().collect()
            }
            Self::DisMax { queries, .. } | Self::Hybrid { queries, .. } => {
                queries.iter_mut().collect()
            }
            Self::Nearest(nearest) => nearest.filters.iter_mut().collect(),
            Self::Settled(settled) => vec![&mut settled.asked],
            Self::Boosting { positive, negative, .. } => vec![positive, negative],
            Self::Constant(query) | Self::Boosted(query, _) | Self::Named(query, _) => vec![query],
            _ => Vec::new(),
        }
    }

    /// The queries directly inside it: those that count for a document, and those against it.
    fn parts(&self) -> (Vec<&Self>, &[Self]) {
        match self {
            Self::Bool(Bool { must, filter, should, must_not, .. }) => {
                ([must, filter, should].into_iter().flatten().collect(), must_not)
            }
            Self::DisMax { queries, .. } | Self::Hybrid { queries, .. } => {
                (queries.iter().collect(), &[])
            }
            Self::Settled(settled) => (vec![&settled.asked], &[]),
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
