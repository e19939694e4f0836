//! The rows of tables, and the datasets that they form.
//!
//! Rows lie in their folder's index, in the two fields that [mapped](crate::mapped) documents
//! share. How a row is indexed depends on its own table alone, whose `shape` it carries as a term.
//! A dataset is a set of shapes, so `grouping` can form them anew at each commit, and no row is
//! ever written again because another file has changed.

mod fields;
mod grouping;
mod naming;
mod records;
mod rows;
mod shape;

pub use self::fields::{PATH_FIELD, TABLE_COLUMN, mapping, namespace, word_fields};
pub use self::grouping::Datasets;
pub use self::naming::unused_name;
pub use self::records::{TableRecord, row_documents};
pub(crate) use self::rows::operations;
pub use self::shape::{is_large, is_too_wide, shape_of, shape_term, type_name};
