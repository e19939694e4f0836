//! What is stored with a document.

use std::cell::RefCell;

use prost::Message;
use prost::bytes::Bytes;
use xerj_proto::uses::Uses;
use xerj_proto::{Content, Link, Note};
use zstd::bulk::{Compressor, Decompressor};

use crate::links::History;
use crate::{FormatError, Outline, Result};

/// On source code this saves over an eighth against level 1. Higher ones take much longer for little.
const ZSTD_LEVEL: i32 = 8;

thread_local! {
    /// Making either costs as much as using it on a small file.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// A file, or one part of a very large one.
#[derive(Clone, PartialEq, Message)]
pub struct FileRecord {
    /// Relative to its folder.
    #[prost(string, tag = "1")]
    pub path: String,
    /// Counted from 0.
    #[prost(uint32, tag = "2")]
    pub part: u32,
    /// The line on which the text starts.
    #[prost(uint32, tag = "3")]
    pub first_line: u32,
    /// `ax_format`.
    #[prost(string, tag = "4")]
    pub format: String,
    /// Empty for what is not source code in a known language.
    #[prost(string, tag = "5")]
    pub language: String,
    /// `title`.
    #[prost(string, tag = "6")]
    pub title: String,
    /// The length of the text.
    #[prost(uint32, tag = "7")]
    pub text_bytes: u32,
    /// The length of the outline's symbols.
    #[prost(uint32, tag = "8")]
    pub symbol_count: u32,
    #[prost(bytes = "bytes", tag = "9")]
    packed_text: Bytes,
    #[prost(bytes = "bytes", tag = "10")]
    packed_outline: Bytes,
    #[prost(bytes = "bytes", tag = "12")]
    packed_uses: Bytes,
    #[prost(message, repeated, tag = "14")]
    pub(crate) links: Vec<Link>,
    /// The title by which notes may link to it. Empty for what is not Markdown.
    #[prost(string, tag = "15")]
    pub note_title: String,
    /// Since when it has had its links and imports.
    #[prost(message, required, tag = "16")]
    pub history: History,
    /// It is ranked and embedded as prose.
    #[prost(bool, tag = "17")]
    pub is_prose: bool,
    /// Empty unless the text was taken out of markup.
    #[prost(bytes = "bytes", tag = "18")]
    packed_markup: Bytes,
}

/// Why a file is not indexed in full.
#[derive(Clone, PartialEq, Message)]
pub struct NoteRecord {
    /// Relative to its folder.
    #[prost(string, tag = "1")]
    pub path: String,
    /// The reason.
    #[prost(message, required, tag = "2")]
    pub note: Note,
}

impl FileRecord {
    /// `content` has given its symbols, passages and places to `outline`.
    pub(crate) fn new(path: &str, content: &Content, outline: &Outline) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            part: content.part,
            first_line: content.first_line,
            format: content.format.clone(),
            language: content.language.clone(),
            title: content.title.clone(),
            text_bytes: content.text.len() as u32,
            symbol_count: outline.symbols.len() as u32,
            packed_text: pack(content.text.as_bytes())?,
            packed_outline: pack(&outline.encode())?,
            packed_uses: pack(&content.uses)?,
            links: content.links.clone(),
            note_title: content.note_title.clone(),
            history: History::default(),
            is_prose: content.is_prose,
            packed_markup: match content.markup.as_bytes() {
                [] => Bytes::new(),
                markup => pack(markup)?,
            },
        })
    }

    /// A record with no more than it takes to resolve the imports among `uses`, and those that
    /// name the file.
    pub(crate) fn skeleton(&self, uses: Uses) -> Result<Self> {
        let mut symbols = self.outline()?.symbols;
        symbols.retain(|symbol| symbol.kind == "module" || symbol.parent.is_none());
        symbols.iter_mut().for_each(|symbol| symbol.parent = None);
        Ok(Self {
            path: self.path.clone(),
            language: self.language.clone(),
            note_title: self.note_title.clone(),
            packed_text: pack(b"")?,
            packed_outline: pack(&Outline { symbols, ..Outline::default() }.encode())?,
            packed_uses: pack(&Uses { sites: Vec::new(), ..uses }.pack())?,
            ..Self::default()
        })
    }

    /// The inverse of indexing: the content that this record was made of.
    pub fn content(&self) -> Result<Content> {
        let Outline { symbols, passages, places } = self.outline()?;
        Ok(Content {
            part: self.part,
            first_line: self.first_line,
            text: self.text()?,
            format: self.format.clone(),
            language: self.language.clone(),
            title: self.title.clone(),
            symbols,
            passages,
            uses: unpack(&self.packed_uses)?,
            links: self.links.clone(),
            note_title: self.note_title.clone(),
            places,
            markup: if self.packed_markup.is_empty() { String::new() } else { self.written()? },
            is_prose: self.is_prose,
        })
    }

    /// Decompresses the text.
    pub fn text(&self) -> Result<String> {
        String::from_utf8(unpack(&self.packed_text)?).map_err(FormatError::record)
    }

    /// Decompresses the text as it is written: with its markup, on the same lines.
    pub fn written(&self) -> Result<String> {
        if self.packed_markup.is_empty() {
            return self.text();
        }
        String::from_utf8(unpack(&self.packed_markup)?).map_err(FormatError::record)
    }

    /// Decompresses the names that it uses and imports.
    pub fn uses(&self) -> Result<Uses> {
        read_uses(&unpack(&self.packed_uses)?)
    }

    /// Decompresses the symbols and passages.
    pub fn outline(&self) -> Result<Outline> {
        Outline::decode(&unpack(&self.packed_outline)?)
    }
}

pub(crate) fn read_uses(packed: &[u8]) -> Result<Uses> {
    Uses::unpack(packed).ok_or_else(|| FormatError::record("a file's uses are damaged"))
}

fn pack(bytes: &[u8]) -> Result<Bytes> {
    COMPRESSOR.with_borrow_mut(|slot| {
        let compressor = slot.take().map_or_else(|| Compressor::new(ZSTD_LEVEL), Ok)?;
        Ok(slot.insert(compressor).compress(bytes)?.into())
    })
}

fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
    let size = size.and_then(|size| u32::try_from(size).ok());
    let size = size.ok_or_else(|| FormatError::record("a record has no size"))?;
    DECOMPRESSOR
        .with_borrow_mut(|it| it.decompress(packed, size as usize))
        .map_err(FormatError::record)
}
