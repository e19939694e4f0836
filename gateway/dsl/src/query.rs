//! The syntax tree.

/// A query, free of shorthands.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Every document, with the score 1.
    All,
    /// Analysed text in one field.
    Words(Words),
    /// Analysed text in several fields.
    MultiField {
        /// Names or patterns, each with its boost.
        fields: Vec<(String, f32)>,
        /// The text.
        text: String,
        /// How it must match each field.
        matching: Matching,
        /// The share of their scores that fields other than the best one add.
        tie_breaker: f32,
    },
    /// One term, not analysed.
    Term {
        /// The field.
        field: String,
        /// The term; a number or a boolean as it is written.
        value: String,
    },
    /// Documents with a value in a field.
    Exists {
        /// The field.
        field: String,
    },
    /// A combination.
    Bool(Bool),
    /// A query whose score is multiplied.
    Boosted(Box<Query>, f32),
}

/// Analysed text in one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    /// The field.
    pub field: String,
    /// The text.
    pub text: String,
    /// How it must match.
    pub matching: Matching,
}

/// How the words of a text must occur.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matching {
    /// Some of them; by default one.
    Any(Option<MinimumShouldMatch>),
    /// All of them.
    All,
    /// All of them in order.
    Phrase {
        /// How many positions they may be out of place in all.
        slop: u32,
    },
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

/// How many optional clauses are required. A negative value says how many may be missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MinimumShouldMatch {
    /// A number of clauses.
    Count(i32),
    /// A share of them, rounded towards zero.
    Percent(i32),
}

impl MinimumShouldMatch {
    /// How many of `clauses` are required.
    pub fn of(self, clauses: usize) -> usize {
        let (count, is_missing) = match self {
            Self::Count(count) => (count.unsigned_abs() as usize, count < 0),
            Self::Percent(percent) => {
                (clauses * percent.unsigned_abs() as usize / 100, percent < 0)
            }
        };
        if is_missing { clauses.saturating_sub(count) } else { count }
    }
}

impl Query {
    pub(crate) fn boosted(self, boost: Option<f32>) -> Self {
        match boost {
            Some(boost) => Self::Boosted(Box::new(self), boost),
            None => self,
        }
    }

    /// The names and patterns of the fields that it asks about.
    pub fn fields(&self) -> Vec<&str> {
        match self {
            Self::All => Vec::new(),
            Self::Words(Words { field, .. })
            | Self::Term { field, .. }
            | Self::Exists { field } => {
                vec![field]
            }
            Self::MultiField { fields, .. } => {
                fields.iter().map(|(name, _)| name.as_str()).collect()
            }
            Self::Bool(Bool { must, filter, should, must_not, .. }) => {
                [must, filter, should, must_not]
                    .into_iter()
                    .flatten()
                    .flat_map(Self::fields)
                    .collect()
            }
            Self::Boosted(query, _) => query.fields(),
        }
    }
}
