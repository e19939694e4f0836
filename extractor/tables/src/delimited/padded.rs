//! Delimited text with the zero bytes that fixed-width exports leave, which make it a binary file.

use std::io::{
    Read, {self},
};

use xerj_input::{Input, Result, TextReader, Unreadable};

use super::{is_regular, read_window, separator, whole_lines};
use crate::window::Window;
use crate::{Format, Grid};

pub(crate) const PADDED: Format = Format { name: "csv", is_text: false, claims, read };

fn claims(input: &Input<'_>) -> bool {
    let is_table = |head: String| {
        let sample = whole_lines(head.as_bytes());
        is_regular(&separator::records(sample, separator::likeliest(sample, false)))
    };
    let unpadded = || input.head().iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>();
    input.has_extension(&["csv", "tsv"]) && xerj_input::decode(&unpadded()).is_some_and(is_table)
}

fn read(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let text = TextReader::open(Unpadded(input.stream()?))?;
    let text = text.ok_or_else(|| Unreadable::damaged("it is not text"))?;
    read_window(Window::new(text)?, false, grid)
}

struct Unpadded<R>(R);

impl<R: Read> Read for Unpadded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.0.read(buffer)?, 0);
            for at in 0..length {
                buffer[kept] = buffer[at];
                kept += usize::from(buffer[at] != 0);
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}
