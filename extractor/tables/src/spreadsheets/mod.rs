//! Excel and OpenDocument workbooks.
//!
//! Only the binary formats are left to calamine. It would hold all of an ODS file, and read XML
//! outside the limits of [`xerj_input::Package`] and [`xerj_input::Xml`].

mod binary;
mod numbers;
mod ods;
mod rows;
mod xlsx;

pub(crate) use binary::{XLS, XLSB};
pub(crate) use ods::ODS;
pub(crate) use xlsx::XLSX;
