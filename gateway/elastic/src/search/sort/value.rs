//! Sort values, which are comparable across segments and indices.

use std::cmp::Ordering;

/// A document's value for one sort criterion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SortValue {
    /// A missing keyword that sorts below every other value.
    Lowest,
    Integer(i128),
    Float(f64),
    Text(String),
    /// A missing keyword that sorts above every other value.
    Highest,
}

impl SortValue {
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(right),
            (Self::Float(left), Self::Float(right)) => left.total_cmp(right),
            (Self::Integer(left), Self::Float(right)) => compare_exactly(*left, *right),
            (Self::Float(left), Self::Integer(right)) => compare_exactly(*right, *left).reverse(),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    /// Returns a string that is equal for values that compare as equal, for use as a hash key.
    pub(crate) fn identity(&self) -> String {
        match self {
            Self::Integer(integer) => integer.to_string(),
            Self::Float(float) => float.to_string(),
            Self::Text(text) => text.clone(),
            Self::Lowest | Self::Highest => String::new(),
        }
    }

    /// Returns the order of the variants, which decides between values of different types.
    fn rank(&self) -> u8 {
        match self {
            Self::Lowest => 0,
            Self::Integer(_) | Self::Float(_) => 1,
            Self::Text(_) => 2,
            Self::Highest => 3,
        }
    }
}

/// Compares an integer with a float. Converting a long to a double can round it, which would make
/// different values tie.
fn compare_exactly(integer: i128, float: f64) -> Ordering {
    let by_fraction = || (integer as f64).total_cmp(&float);
    integer.cmp(&(float.floor() as i128)).then_with(by_fraction)
}
