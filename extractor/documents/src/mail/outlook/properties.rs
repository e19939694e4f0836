//! Reads the properties of a message, a recipient or an attachment in an Outlook file.
//!
//! Each of them is a storage of the compound file. A string or binary property is a stream of its
//! own, and the properties of fixed size share one stream.

use std::cell::RefCell;
use std::io::Read;

use cfb::CompoundFile;
use xerj_input::{Result, Seekable, Unreadable};

use crate::Document;
use crate::mail::Nesting;

pub(super) const FIXED_PROPERTIES: &str = "__properties_version1.0";

const MESSAGE_CODE_PAGE: u16 = 0x3FFD;
const INTERNET_CODE_PAGE: u16 = 0x3FDE;

/// The size of the header before the fixed properties, for each kind of storage.
const FILE_HEADER_BYTES: usize = 32;
const EMBEDDED_HEADER_BYTES: usize = 24;
const CHILD_HEADER_BYTES: usize = 8;

/// The maximum number of recipients or attachments that a message may have.
const MAX_CHILDREN: usize = 5000;

pub(super) type Container<'a> = RefCell<CompoundFile<Box<dyn Seekable + 'a>>>;

pub(super) struct Properties<'a, 'b> {
    container: &'a Container<'b>,
    nesting: Nesting<'a>,
    path: String,
    /// The records of the fixed properties, without the header.
    fixed: Vec<u8>,
    /// The code page of the strings that are not in UTF-16.
    code_page: Option<u64>,
}

impl<'a, 'b> Properties<'a, 'b> {
    pub(super) fn root(container: &'a Container<'b>, nesting: Nesting<'a>) -> Result<Self> {
        let file =
            Self { container, nesting, path: String::new(), fixed: Vec::new(), code_page: None };
        file.open(String::new(), FILE_HEADER_BYTES)
    }

    /// Opens the storages within this one whose names start with `prefix`.
    pub(super) fn children(&self, prefix: &str) -> Result<Vec<Self>> {
        let container = self.container.borrow();
        let entries = container.read_storage(format!("{}/", self.path))?;
        let paths: Vec<_> = entries
            .filter(|entry| entry.is_storage() && entry.name().starts_with(prefix))
            .map(|entry| format!("{}/{}", self.path, entry.name()))
            .collect();
        drop(container);
        if paths.len() > MAX_CHILDREN {
            return Err(Unreadable::TooLarge(format!("it has over {MAX_CHILDREN} parts")));
        }
        paths.into_iter().map(|path| self.open(path, CHILD_HEADER_BYTES)).collect()
    }

    /// Opens the message that a property holds, if it holds one.
    pub(super) fn message(&self, id: u16) -> Result<Option<Self>> {
        let path = format!("{}/__substg1.0_{id:04X}000D", self.path);
        let is_message = self.container.borrow().is_stream(format!("{path}/{FIXED_PROPERTIES}"));
        is_message.then(|| self.open(path, EMBEDDED_HEADER_BYTES)).transpose()
    }

    /// Returns a 32-bit integer, or a time in units of 100 ns since 1601.
    pub(super) fn number(&self, id: u16) -> Option<u64> {
        const TIME_TYPE: [u8; 2] = [0x40, 0];
        let records = self.fixed.as_chunks::<16>().0;
        let record = records.iter().find(|record| record[2..4] == id.to_le_bytes())?;
        let value = u64::from_le_bytes(*record.last_chunk()?);
        Some(if record[..2] == TIME_TYPE { value } else { value & u64::from(u32::MAX) })
    }

    pub(super) fn binary(&self, id: u16) -> Result<Option<Vec<u8>>> {
        self.stream(&format!("__substg1.0_{id:04X}0102"))
    }

    /// Returns the first of these properties that has text, or else an empty string.
    pub(super) fn text(&self, ids: &[u16], document: &mut Document) -> Result<String> {
        for id in ids {
            let text = if let Some(bytes) = self.stream(&format!("__substg1.0_{id:04X}001F"))? {
                encoding_rs::UTF_16LE.decode(&bytes).0.into_owned()
            } else if let Some(bytes) = self.stream(&format!("__substg1.0_{id:04X}001E"))? {
                decode(&bytes, self.code_page, document)
            } else if let Some(bytes) = self.binary(*id)? {
                decode(&bytes, self.number(INTERNET_CODE_PAGE), document)
            } else {
                continue;
            };
            let text = text.replace('\0', "");
            if !text.trim().is_empty() {
                return Ok(text);
            }
        }
        Ok(String::new())
    }

    fn open(&self, path: String, header_bytes: usize) -> Result<Self> {
        let mut opened = Self { path, fixed: Vec::new(), ..*self };
        let fixed = opened.stream(FIXED_PROPERTIES)?.unwrap_or_default();
        opened.fixed = fixed.get(header_bytes..).unwrap_or_default().to_vec();
        let declared = opened.number(MESSAGE_CODE_PAGE).or(opened.number(INTERNET_CODE_PAGE));
        opened.code_page = declared.or(self.code_page);
        Ok(opened)
    }

    fn stream(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = format!("{}/{name}", self.path);
        let mut container = self.container.borrow_mut();
        if !container.is_stream(&path) {
            return Ok(None);
        }
        let mut stream = container.open_stream(&path)?;
        // The streams of a crafted file can share their sectors, and so exceed the file's size.
        self.nesting.charge_bytes(stream.len())?;
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }
}

/// Decodes text in the declared code page, or like a file if that is unknown or does not fit.
fn decode(bytes: &[u8], code_page: Option<u64>, document: &mut Document) -> String {
    let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
    let encoding = code_page.and_then(|page| codepage::to_encoding(u16::try_from(page).ok()?));
    let declared = encoding
        .and_then(|encoding| encoding.decode_without_bom_handling_and_without_replacement(bytes));
    declared.map(String::from).or_else(|| document.decode(bytes)).unwrap_or_default()
}
