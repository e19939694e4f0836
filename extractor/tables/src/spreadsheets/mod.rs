//! Reads Excel and OpenDocument workbooks, and the HTML and XML that programs export as `.xls`.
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
mod binary_losses;
mod html;
mod merges;
mod number_format;
mod ods;
mod rich_text;
mod row_builder;
mod xlsx;
mod xml_2003;

pub(crate) use binary::{XLS, XLSB};
pub(crate) use html::HTML;
pub(crate) use ods::ODS;
pub(crate) use xlsx::XLSX;
pub(crate) use xml_2003::XML_2003;
