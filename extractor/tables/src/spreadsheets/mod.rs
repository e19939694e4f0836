//! Excel and OpenDocument workbooks.

mod binary;
mod numbers;
mod ods;
mod rows;
mod xlsx;

pub(crate) use binary::{XLS, XLSB};
pub(crate) use ods::ODS;
pub(crate) use xlsx::XLSX;
