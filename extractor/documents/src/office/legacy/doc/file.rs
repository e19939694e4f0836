//! Finds the structures of a DOC file through its header, and its text through the piece table.

use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use super::bytes::{ranges, take_counted, u16_at, usize_at, utf16_units};

/// The offset in the header of the lengths of the stories.
const STORY_LENGTHS: usize = 0x4C;

/// The offset in the header of the offset and length of each structure.
const STRUCTURES: usize = 0x9A;

/// The flag in a piece's offset that says that it has one byte per character.
const IS_EIGHT_BIT: usize = 1 << 30;

/// The structures in the table stream, by their position in the header.
#[derive(Clone, Copy)]
pub(super) enum Structure {
    Styles = 1,
    Headers = 11,
    CharacterPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Pieces = 33,
    EndnoteReferences = 46,
    Lists = 73,
    ListOverrides = 74,
}

/// The streams of a DOC file.
pub(super) struct WordFile {
    /// The header, the text and the pages of formatting.
    pub(super) main: Vec<u8>,
    pub(super) table: Vec<u8>,
    /// The pictures, and the formatting that is too long for a page.
    pub(super) data: Vec<u8>,
}

/// A run of the text that is contiguous in the file. A fast save appends edits as new pieces, so
/// the file also holds deleted text, which no piece refers to.
pub(super) struct Piece {
    /// The positions of its characters in the document.
    pub(super) positions: Range<usize>,
    offset: usize,
    character_bytes: usize,
    /// The formatting that a fast save has applied to the whole piece.
    pub(super) modifier: Modifier,
}

pub(super) enum Modifier {
    /// An index into [`PieceTable::modifier_lists`].
    List(usize),
    /// The short code of one property, and its value.
    Single { code: u8, value: u8 },
}

pub(super) struct PieceTable<'a> {
    pub(super) pieces: Vec<Piece>,
    pub(super) modifier_lists: Vec<&'a [u8]>,
}

impl WordFile {
    /// Returns a structure, which is empty if it is missing or out of bounds.
    pub(super) fn structure(&self, structure: Structure) -> &[u8] {
        let length = usize_at(&self.main, STRUCTURES + 8 * structure as usize + 4);
        length.and_then(|length| self.table_from(structure).get(..length)).unwrap_or_default()
    }

    /// Returns the table stream from the start of a structure.
    pub(super) fn table_from(&self, structure: Structure) -> &[u8] {
        let offset = usize_at(&self.main, STRUCTURES + 8 * structure as usize);
        offset.and_then(|offset| self.table.get(offset..)).unwrap_or_default()
    }

    /// Returns the positions of the body, footnotes, headers, macros, comments, endnotes, text
    /// boxes and the text boxes of headers, which follow each other in this order.
    pub(super) fn story_positions(&self) -> [Range<usize>; 8] {
        let mut end = 0;
        std::array::from_fn(|story| {
            let start = end;
            end += usize_at(&self.main, STORY_LENGTHS + 4 * story).unwrap_or(0);
            start..end
        })
    }

    pub(super) fn piece_table(&self) -> Option<PieceTable<'_>> {
        let mut bytes = self.structure(Structure::Pieces);
        let mut modifier_lists = Vec::new();
        while *bytes.split_off_first()? == 1 {
            modifier_lists.push(take_counted(&mut bytes)?);
        }
        let plc = bytes.get(4..)?.get(..usize_at(bytes, 0)?)?;
        let pieces = ranges(plc, 8).map(|(positions, data)| Piece::parse(positions, data));
        Some(PieceTable { pieces: pieces.collect::<Option<_>>()?, modifier_lists })
    }

    /// Returns for each font whether it is Symbol.
    pub(super) fn symbol_fonts(&self) -> Vec<bool> {
        const NAME_OFFSET: usize = 39;
        let mut bytes = self.structure(Structure::Fonts).get(4..).unwrap_or_default();
        let next_font = || {
            let length = *bytes.split_off_first()?;
            let name = bytes.split_off(..usize::from(length))?.get(NAME_OFFSET..)?;
            Some(utf16_units(name).take_while(|unit| *unit != 0).eq("Symbol".encode_utf16()))
        };
        std::iter::from_fn(next_font).collect()
    }
}

impl Piece {
    fn parse(positions: Range<usize>, data: &[u8]) -> Option<Self> {
        let offset = usize_at(data, 2)?;
        let modifier = match u16_at(data, 6)? {
            bits if bits & 1 == 1 => Modifier::List(usize::from(bits >> 1)),
            bits => Modifier::Single { code: bits as u8 >> 1, value: (bits >> 8) as u8 },
        };
        let character_bytes = if offset & IS_EIGHT_BIT == 0 { 2 } else { 1 };
        let offset = if character_bytes == 2 { offset } else { (offset - IS_EIGHT_BIT) / 2 };
        (positions.start <= positions.end).then_some(Self {
            positions,
            offset,
            character_bytes,
            modifier,
        })
    }

    /// Returns the offset in the main stream of a position within the piece.
    pub(super) fn offset_of(&self, position: usize) -> usize {
        self.offset + (position - self.positions.start) * self.character_bytes
    }

    /// Returns the text at some positions within the piece, or `None` if the file lacks it.
    pub(super) fn text(&self, positions: &Range<usize>, main: &[u8]) -> Option<String> {
        let bytes = main.get(self.offset_of(positions.start)..self.offset_of(positions.end))?;
        Some(if self.character_bytes == 1 {
            WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned()
        } else {
            String::from_utf16_lossy(&utf16_units(bytes).collect::<Vec<_>>())
        })
    }
}
