//! Reads delimited text that is padded with zero bytes. Fixed-width exports leave such padding,
//! which makes the file look binary.

use std::io::{self, Read};

use xerj_input::{Input, Result, TextReader, Unreadable};

use super::{is_regular, read_window, separator, whole_lines};
use crate::window::TextWindow;
use crate::{CellSink, TableFormat};

pub(crate) const PADDED: TableFormat = TableFormat { name: "csv", is_text: false, matches, read };

fn matches(input: &Input<'_>) -> bool {
    let is_table = |head: String| {
        let sample = whole_lines(head.as_bytes());
        is_regular(&separator::records(sample, separator::most_likely(sample, false)))
    };
    let unpadded = || input.head().iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>();
    input.has_extension(&["csv", "tsv"]) && xerj_input::decode(&unpadded()).is_some_and(is_table)
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let text = TextReader::open(WithoutZeroBytes(input.stream()?))?;
    let text = text.ok_or_else(|| Unreadable::damaged("it is not text"))?;
    read_window(TextWindow::new(text)?, false, sink)
}

/// A reader that removes all zero bytes.
struct WithoutZeroBytes<R>(R);

impl<R: Read> Read for WithoutZeroBytes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.0.read(buffer)?;
            let mut kept = 0;
            for index in 0..length {
                buffer[kept] = buffer[index];
                kept += usize::from(buffer[index] != 0);
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}
