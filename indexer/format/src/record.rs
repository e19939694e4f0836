//! The records that are stored with the documents of files and of notes.

use std::cell::RefCell;

use prost::Message;
use prost::bytes::Bytes;
use xerj_proto::uses::Uses;
use xerj_proto::{Content, FileNote, LineRange, Link, Symbol};
use zstd::bulk::{Compressor, Decompressor};

use crate::link_history::LinkHistory;
use crate::{FormatError, Outline, Result};

/// The compression level. On source code, higher levels take much longer for little gain.
const ZSTD_LEVEL: i32 = 5;
/// The level for a very large text. Such a text is mostly generated, and compresses well anyway.
const FAST_ZSTD_LEVEL: i32 = 3;
const LARGE_TEXT_BYTES: usize = 128 << 10;

thread_local! {
    /// The contexts are reused, because creating one costs as much as using it on a small file.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The stored record of a file, or of one part of a very large file.
#[derive(Clone, PartialEq, Message)]
pub struct FileRecord {
    /// The file's path, relative to the indexed folder.
    #[prost(string, tag = "1")]
    pub path: String,
    /// The number of this part, counted from 0.
    #[prost(uint32, tag = "2")]
    pub part: u32,
    /// The line on which the text starts.
    #[prost(uint32, tag = "3")]
    pub first_line: u32,
    /// The value of the `ax_format` field.
    #[prost(string, tag = "4")]
    pub format: String,
    /// The programming language. It is empty unless the file is source code in a known language.
    #[prost(string, tag = "5")]
    pub language: String,
    /// The value of the `title` field.
    #[prost(string, tag = "6")]
    pub title: String,
    /// The length of the text in bytes.
    #[prost(uint32, tag = "7")]
    pub text_bytes: u32,
    /// The number of symbols in the outline.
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
    /// The title by which notes may link to this file. It is empty unless the file is Markdown.
    #[prost(string, tag = "15")]
    pub note_title: String,
    /// The dates of the file's links and imports.
    #[prost(message, required, tag = "16")]
    pub history: LinkHistory,
    /// Whether the file is ranked and embedded as prose.
    #[prost(bool, tag = "17")]
    pub is_prose: bool,
    /// The compressed original text. It is empty unless the text was extracted from markup.
    #[prost(bytes = "bytes", tag = "18")]
    packed_markup: Bytes,
    /// The lines on which syntax errors may hide definitions and uses, in order.
    #[prost(message, repeated, tag = "19")]
    pub unparsed_lines: Vec<LineRange>,
    /// The compressed [keys](xerj_proto::keys), encoded as an outline. It is empty without keys.
    #[prost(bytes = "bytes", tag = "20")]
    packed_keys: Bytes,
}

/// The stored record of a note, which says why a file is not indexed in full.
#[derive(Clone, PartialEq, Message)]
pub struct NoteRecord {
    /// The file's path, relative to the indexed folder.
    #[prost(string, tag = "1")]
    pub path: String,
    /// The kind of the note, and the reason.
    #[prost(message, required, tag = "2")]
    pub note: FileNote,
}

impl FileRecord {
    /// Creates a record. The symbols, passages and places of `content` must have been moved into
    /// `outline`.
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
            history: LinkHistory::default(),
            is_prose: content.is_prose,
            unparsed_lines: content.unparsed_lines.clone(),
            packed_keys: if content.keys.is_empty() {
                Bytes::new()
            } else {
                pack(&Outline { symbols: content.keys.clone(), ..Outline::default() }.encode())?
            },
            packed_markup: if content.markup.is_empty() {
                Bytes::new()
            } else {
                pack(content.markup.as_bytes())?
            },
        })
    }

    /// Returns a record with only what is needed to resolve the imports in `uses`, and the imports
    /// in other files that refer to this one.
    pub(crate) fn without_text(&self, uses: Uses) -> Result<Self> {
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

    /// Returns a copy that has only the outline, and does not keep the text in memory.
    pub fn outline_only(&self) -> Self {
        Self { packed_outline: Bytes::copy_from_slice(&self.packed_outline), ..Self::default() }
    }

    /// Reconstructs the content that this record was created from.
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
            markup: if self.packed_markup.is_empty() {
                String::new()
            } else {
                self.original_text()?
            },
            is_prose: self.is_prose,
            unparsed_lines: self.unparsed_lines.clone(),
            keys: self.keys()?,
        })
    }

    /// Returns whether the text is source code. An MDX file and an Angular template have a language
    /// too, but their text is that of a document.
    pub fn is_source_code(&self) -> bool {
        !self.language.is_empty() && !matches!(self.format.as_str(), "html" | "txt-prose")
    }

    /// Decompresses the text.
    pub fn text(&self) -> Result<String> {
        String::from_utf8(unpack(&self.packed_text)?).map_err(FormatError::record)
    }

    /// Decompresses the original text, including its markup. Line numbers are the same as in
    /// [`Self::text`].
    pub fn original_text(&self) -> Result<String> {
        if self.packed_markup.is_empty() {
            return self.text();
        }
        String::from_utf8(unpack(&self.packed_markup)?).map_err(FormatError::record)
    }

    /// Decompresses the names that the file uses and imports.
    pub fn uses(&self) -> Result<Uses> {
        read_uses(&unpack(&self.packed_uses)?)
    }

    /// Decompresses the keys of a JSON, YAML or TOML file.
    pub fn keys(&self) -> Result<Vec<Symbol>> {
        if self.packed_keys.is_empty() {
            return Ok(Vec::new());
        }
        Ok(Outline::decode(&unpack(&self.packed_keys)?)?.symbols)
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
    let level = if bytes.len() > LARGE_TEXT_BYTES { FAST_ZSTD_LEVEL } else { ZSTD_LEVEL };
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(level)?;
        Ok(compressor.compress(bytes)?.into())
    })
}

fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
    let size = size.and_then(|size| u32::try_from(size).ok());
    let size = size.ok_or_else(|| FormatError::record("a record has no size"))?;
    DECOMPRESSOR
        .with_borrow_mut(|decompressor| decompressor.decompress(packed, size as usize))
        .map_err(FormatError::record)
}
