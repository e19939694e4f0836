//! The description of a table format: how to recognize it and how to read it.

use xerj_input::{Input, Result};

use crate::CellSink;

/// A file format that holds tables, such as CSV or XLSX.
pub struct TableFormat {
    /// The name that users see in the `ax_format` field.
    pub name: &'static str,
    /// Whether files of this format are plain text. Such a file is also indexed as it is written.
    pub is_text: bool,
    /// Returns whether an input has this format. This runs for every file, so it checks the file's
    /// name and first bytes before it reads anything else. It also accepts a damaged or encrypted
    /// file with a matching extension, so that reading the file reports the problem.
    pub(crate) matches: fn(&Input<'_>) -> bool,
    pub(crate) read: fn(&Input<'_>, &mut dyn CellSink) -> Result<()>,
}

impl TableFormat {
    /// Passes every row of `input` to `sink`. The input must have this format.
    pub(crate) fn read(&self, input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
        (self.read)(input, sink)
    }
}

/// Returns whether the file has no extension, or one that does not reveal its format.
pub(crate) fn has_generic_extension(input: &Input<'_>) -> bool {
    input.has_extension(&["", "txt", "dat", "data"])
}
