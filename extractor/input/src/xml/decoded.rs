//! XML in any encoding, as UTF-8.

use std::io::{
    BufRead, Read, {self},
};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::events::Event;

use super::{MAX_EVENT_BYTES, event_too_large};
use crate::{Result, Unreadable};

const BUFFER_BYTES: usize = 16 << 10;

/// The source of quick-xml. It stops quick-xml, which would gather an event of any size.
pub(super) struct Decoded<'a> {
    bytes: Box<dyn Read + 'a>,
    decoder: Decoder,
    /// Read and not yet decoded. Empty only at the end.
    pending: Vec<u8>,
    text: String,
    position: usize,
    /// What has been consumed since the event began.
    pub(super) event_bytes: usize,
    /// quick-xml does not give back the error of its source.
    pub(super) failure: Option<Unreadable>,
}

impl<'a> Decoded<'a> {
    pub(super) fn new(mut bytes: Box<dyn Read + 'a>) -> io::Result<Self> {
        let mut pending = Vec::with_capacity(BUFFER_BYTES);
        bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut pending)?;
        // A byte order mark overrules the encoding that a decoder is made for.
        let decoder = declared_encoding(&pending).unwrap_or(UTF_8).new_decoder();
        let text = String::new();
        Ok(Self { bytes, decoder, pending, text, position: 0, event_bytes: 0, failure: None })
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        io::copy(&mut self.bytes, &mut io::sink()).map(drop)
    }

    fn refill(&mut self) -> Result<()> {
        if self.event_bytes > MAX_EVENT_BYTES {
            return Err(event_too_large());
        }
        while self.position == self.text.len() && !self.pending.is_empty() {
            self.position = 0;
            self.text.clear();
            self.text.reserve(self.decoder.max_utf8_buffer_length(self.pending.len()).unwrap_or(0));
            let _ = self.decoder.decode_to_string(&self.pending, &mut self.text, false);
            self.pending.clear();
            self.bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut self.pending)?;
        }
        Ok(())
    }
}

impl BufRead for Decoded<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.text.len()
            && let Err(failure) = self.refill()
        {
            self.failure = Some(failure);
            return Err(io::ErrorKind::Other.into());
        }
        Ok(&self.text.as_bytes()[self.position..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
        self.event_bytes += amount;
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [b'<', 0, ..] => Some(UTF_16LE),
        [0, b'<', ..] => Some(UTF_16BE),
        _ => match quick_xml::Reader::from_reader(head).read_event() {
            // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
            Ok(Event::Decl(declaration)) => {
                let label = declaration.encoding()?.ok()?;
                Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
            }
            _ => None,
        },
    }
}
