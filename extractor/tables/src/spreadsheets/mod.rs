//! Reads Excel and OpenDocument workbooks.
//!
//! Each reader passes positioned cells to a `RowBuilder`, which assembles rows, fills in merged
//! cells and enforces size limits. `NumberFormat` decides whether a stored number is a date, a time
//! or a zero-padded code.
//!
//! The binary formats, XLS and XLSB, are read by calamine. ODS is parsed here, because calamine
//! would hold the whole file in memory and read its XML outside the limits of
//! [`xerj_input::Package`] and [`xerj_input::Xml`]. The `xlsx` module explains why XLSX is parsed
//! here too.

mod binary;
mod number_format;
mod ods;
mod row_builder;
mod xlsx;

pub(crate) use binary::{XLS, XLSB};
pub(crate) use ods::ODS;
pub(crate) use xlsx::XLSX;
