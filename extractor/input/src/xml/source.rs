//! Feeds decoded text to quick-xml, and limits the size of one event.

use std::io::{self, BufRead, Read};

use crate::error::{Result, Unreadable};
use crate::text::TextReader;

/// The maximum size of one tag, or of the text of one element.
pub(super) const MAX_EVENT_BYTES: usize = 16 << 20;

const BUFFER_BYTES: usize = 16 << 10;

/// The reader under quick-xml. It fails when an event grows past [`MAX_EVENT_BYTES`], because
/// quick-xml would buffer an event of any size.
pub(super) struct XmlSource<'a> {
    text: TextReader<Box<dyn Read + 'a>>,
    /// The number of bytes consumed since the current event began.
    pub(super) event_bytes: usize,
    /// The cause of the last failure. It is kept here because quick-xml does not hand it back.
    pub(super) failure: Option<Unreadable>,
}

impl<'a> XmlSource<'a> {
    pub(super) fn new(bytes: Box<dyn Read + 'a>) -> Result<Self> {
        let text = TextReader::with_capacity(bytes, BUFFER_BYTES)?;
        let text =
            text.ok_or_else(|| Unreadable::damaged("its XML is malformed (it is binary)"))?;
        Ok(Self { text, event_bytes: 0, failure: None })
    }

    /// Reads and discards the rest of the input.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        io::copy(&mut self.text, &mut io::sink()).map(drop)
    }
}

impl BufRead for XmlSource<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let buffer = if self.event_bytes > MAX_EVENT_BYTES {
            Err(event_too_large())
        } else {
            self.text.fill_buf().map_err(Unreadable::from)
        };
        buffer.map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other.into()
        })
    }

    fn consume(&mut self, amount: usize) {
        self.text.consume(amount);
        self.event_bytes += amount;
    }
}

impl Read for XmlSource<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

pub(super) fn event_too_large() -> Unreadable {
    Unreadable::TooLarge(format!("one XML tag or text in it has over {} MB", MAX_EVENT_BYTES >> 20))
}
