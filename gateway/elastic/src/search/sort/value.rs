//! What a document is sorted by, in a form that compares across segments and indices.

use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SortValue {
    /// A keyword that is missing, and sorts below every other.
    Lowest,
    Integer(i128),
    Float(f64),
    Text(String),
    /// A keyword that is missing, and sorts above every other.
    Highest,
}

impl SortValue {
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Integer(a), Self::Float(b)) => compare_exactly(*a, *b),
            (Self::Float(a), Self::Integer(b)) => compare_exactly(*b, *a).reverse(),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    /// The same for values that compare as equal.
    pub(crate) fn identity(&self) -> String {
        match self {
            Self::Integer(integer) => integer.to_string(),
            Self::Float(float) => float.to_string(),
            Self::Text(text) => text.clone(),
            Self::Lowest | Self::Highest => String::new(),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Lowest => 0,
            Self::Integer(_) | Self::Float(_) => 1,
            Self::Text(_) => 2,
            Self::Highest => 3,
        }
    }
}

/// A long does not fit a double, so rounding it could make two different ones tie.
fn compare_exactly(integer: i128, float: f64) -> Ordering {
    let by_fraction = || (integer as f64).total_cmp(&float);
    integer.cmp(&(float.floor() as i128)).then_with(by_fraction)
}
