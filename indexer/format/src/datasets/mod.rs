//! The rows of tables, and the datasets that they form.
//!
//! Rows are stored in their folder's index, in the two fields that [mapped](crate::mapped)
//! documents also use. How a row is indexed depends only on the *shape* of its own table: a hash of
//! the column names and types, which each row carries as a term (see [`shape_of`]).
//!
//! A dataset is a set of compatible shapes. [`Datasets`] can therefore be formed again from the
//! [`TableRecord`]s at each commit, and no row is ever rewritten because another file has changed.
//! [`mapping`] gives the fields through which a dataset is searched.

mod fields;
mod groups;
mod names;
mod records;
mod rows;
mod shape;

pub use self::fields::{PATH_FIELD, TABLE_COLUMN, column_of, mapping, namespace, word_fields};
pub use self::groups::{Datasets, has_remarks};
pub use self::names::unused_name;
pub use self::records::{TableRecord, TableSize, row_documents};
pub(crate) use self::rows::{operations, table_document};
pub use self::shape::{is_large, is_too_wide, shape_of, shape_term, type_name};
