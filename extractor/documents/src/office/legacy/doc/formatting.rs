//! Finds the formatting of a character or a paragraph in a DOC file.
//!
//! Formatting is stored as lists of property modifiers (sprms). The lists of the style apply first,
//! then the list for that range of the file, and last the list of the piece.

use std::ops::Range;

use super::bytes::{ranges, take_counted, u16_at, usize_at};
use super::file::{Modifier, Piece, PieceTable, Structure, WordFile};
use crate::inline::{Position, Style};

const PAGE_BYTES: usize = 512;

/// The maximum length of a chain of styles that are based on each other.
const MAX_STYLE_DEPTH: usize = 16;

const DELETED: u16 = 0x0800;
const EMBEDDED_OBJECT: u16 = 0x080A;
const STRUCK: u16 = 0x0837;
const HIDDEN: u16 = 0x083C;
const IN_TABLE: u16 = 0x2416;
const ROW_END: u16 = 0x2417;
const INNER_CELL_END: u16 = 0x244B;
const INNER_ROW_END: u16 = 0x244C;
const LIST_LEVEL: u16 = 0x260A;
const OUTLINE_LEVEL: u16 = 0x2640;
const POSITION: u16 = 0x2A48;
const DOUBLY_STRUCK: u16 = 0x2A53;
const LIST: u16 = 0x460B;
const CHARACTER_STYLE: u16 = 0x4A30;
const FONT: u16 = 0x4A4F;
const LIST_IN_DATA_STREAM: u16 = 0x6646;
const TABLE_DEPTH: u16 = 0x6649;
const SYMBOL: u16 = 0x6A09;
const TABLE_DEFINITION: u16 = 0xD608;

/// The properties of a character or a paragraph that affect the extracted text.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties {
    position: Position,
    is_struck: bool,
    is_doubly_struck: bool,
    is_deleted: bool,
    is_hidden: bool,
    pub(super) is_embedded_object: bool,
    pub(super) font: u16,
    /// The character of "Insert Symbol", for which the text holds a parenthesis.
    pub(super) symbol: Option<char>,
    pub(super) heading_level: Option<u8>,
    /// The number of the list override, counted from 1, or 0 outside a list.
    pub(super) list: u16,
    pub(super) list_level: u8,
    pub(super) table_depth: usize,
    pub(super) ends_inner_cell: bool,
    pub(super) ends_row: bool,
}

/// The modifiers for a range of offsets in the main stream.
struct Run<'a> {
    offsets: Range<usize>,
    modifiers: &'a [u8],
}

struct StyleDefinition<'a> {
    /// The number of a built-in style. Numbers 1 to 9 are the headings, in every language.
    built_in: u16,
    based_on: u16,
    modifiers: &'a [u8],
}

pub(super) struct Formatting<'a> {
    characters: Vec<Run<'a>>,
    paragraphs: Vec<Run<'a>>,
    styles: Vec<Properties>,
    piece_modifiers: &'a [&'a [u8]],
    data: &'a [u8],
}

impl<'a> Formatting<'a> {
    pub(super) fn new(file: &'a WordFile, piece_table: &'a PieceTable<'a>) -> Self {
        let definitions = style_definitions(file.structure(Structure::Styles)).unwrap_or_default();
        Self {
            characters: runs(file, Structure::CharacterPages, 1, character_modifiers),
            paragraphs: runs(file, Structure::ParagraphPages, 13, paragraph_modifiers),
            styles: (0..definitions.len()).map(|index| resolve(&definitions, index)).collect(),
            piece_modifiers: &piece_table.modifier_lists,
            data: &file.data,
        }
    }

    /// Returns the properties of the character at `offset`, and the offset up to which they hold.
    pub(super) fn character(&self, piece: &Piece, offset: usize) -> (Properties, usize) {
        let (modifiers, end) = find(&self.characters, offset);
        let style = operand(modifiers, CHARACTER_STYLE).and_then(|operand| u16_at(operand, 0));
        (self.properties(style, modifiers, piece), end)
    }

    /// Returns the properties of the paragraph whose mark is at `offset`.
    pub(super) fn paragraph(&self, piece: &Piece, offset: usize) -> Properties {
        let (styled, _) = find(&self.paragraphs, offset);
        let modifiers = styled.get(2..).unwrap_or_default();
        let moved = operand(modifiers, LIST_IN_DATA_STREAM)
            .and_then(|operand| take_counted(&mut self.data.get(usize_at(operand, 0)?..)?));
        self.properties(u16_at(styled, 0), moved.unwrap_or(modifiers), piece)
    }

    fn properties(&self, style: Option<u16>, modifiers: &[u8], piece: &Piece) -> Properties {
        let style = style.and_then(|style| self.styles.get(usize::from(style)));
        let mut properties = style.copied().unwrap_or_default();
        properties.apply_all(modifiers);
        match piece.modifier {
            Modifier::List(index) => {
                properties.apply_all(self.piece_modifiers.get(index).unwrap_or(&&[][..]));
            }
            Modifier::Single { code, value } => match code {
                0x18 => properties.apply(IN_TABLE, &[value]),
                0x19 => properties.apply(ROW_END, &[value]),
                0x41 => properties.apply(DELETED, &[value]),
                0x57 => properties.apply(STRUCK, &[value]),
                0x5C => properties.apply(HIDDEN, &[value]),
                0x68 => properties.apply(POSITION, &[value]),
                _ => {}
            },
        }
        properties
    }
}

impl Properties {
    pub(super) fn is_visible(&self) -> bool {
        !self.is_deleted && !self.is_hidden
    }

    pub(super) fn style(&self) -> Style {
        Style { position: self.position, is_struck: self.is_struck || self.is_doubly_struck }
    }

    fn apply_all(&mut self, list: &[u8]) {
        modifiers(list).for_each(|(code, operand)| self.apply(code, operand));
    }

    fn apply(&mut self, code: u16, operand: &[u8]) {
        let byte = operand.first().copied().unwrap_or(0);
        // The values 0x80 and 0x81 mean the same as the style and the opposite of the style.
        let toggle = |flag: &mut bool| *flag = (byte & 1 == 1) ^ (byte >= 0x80 && *flag);
        match code {
            DELETED => toggle(&mut self.is_deleted),
            HIDDEN => toggle(&mut self.is_hidden),
            STRUCK => toggle(&mut self.is_struck),
            DOUBLY_STRUCK => toggle(&mut self.is_doubly_struck),
            EMBEDDED_OBJECT => self.is_embedded_object = byte != 0,
            POSITION if byte == 1 => self.position = Position::Raised,
            POSITION if byte == 2 => self.position = Position::Lowered,
            POSITION => self.position = Position::Baseline,
            FONT => self.font = u16_at(operand, 0).unwrap_or(0),
            SYMBOL => {
                self.font = u16_at(operand, 0).unwrap_or(0);
                self.symbol = u16_at(operand, 2).and_then(|unit| char::from_u32(unit.into()));
            }
            OUTLINE_LEVEL => self.heading_level = (byte < 9).then(|| byte + 1),
            LIST => self.list = u16_at(operand, 0).unwrap_or(0),
            LIST_LEVEL => self.list_level = byte,
            IN_TABLE => self.table_depth = self.table_depth.max(usize::from(byte != 0)),
            TABLE_DEPTH => self.table_depth = byte.into(),
            INNER_CELL_END => self.ends_inner_cell = byte != 0,
            ROW_END | INNER_ROW_END => self.ends_row = byte != 0,
            _ => {}
        }
    }
}

/// Iterates over the codes and operands in a list. The top bits of a code give its operand's size.
fn modifiers(mut list: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let code = u16_at(list.split_off(..2)?, 0)?;
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ if code == TABLE_DEFINITION => usize::from(u16_at(list, 0)?) + 1,
            _ => usize::from(*list.first()?) + 1,
        };
        Some((code, list.split_off(..length)?))
    })
}

fn operand(list: &[u8], wanted: u16) -> Option<&[u8]> {
    modifiers(list).find(|(code, _)| *code == wanted).map(|(_, operand)| operand)
}

/// Returns the modifiers at an offset, and the offset at which others take over.
fn find<'a>(runs: &[Run<'a>], offset: usize) -> (&'a [u8], usize) {
    match runs.get(runs.partition_point(|run| run.offsets.end <= offset)) {
        Some(run) if run.offsets.contains(&offset) => (run.modifiers, run.offsets.end),
        Some(run) => (&[], run.offsets.start),
        None => (&[], usize::MAX),
    }
}

/// Reads the pages of formatting that `index` lists. Each page is a PLC whose entries point to
/// modifiers within the page, and its last byte is the number of entries.
fn runs(
    file: &WordFile,
    index: Structure,
    entry_bytes: usize,
    read_modifiers: fn(&[u8]) -> Option<&[u8]>,
) -> Vec<Run<'_>> {
    let pages = file.main.as_chunks::<PAGE_BYTES>().0;
    let listed = ranges(file.structure(index), 4).take(pages.len());
    let mut runs = Vec::new();
    for page in listed.filter_map(|(_, number)| pages.get(usize_at(number, 0)? & 0x3F_FFFF)) {
        let plc_bytes = 4 + usize::from(page[PAGE_BYTES - 1]) * (4 + entry_bytes);
        for (offsets, entry) in ranges(page.get(..plc_bytes).unwrap_or_default(), entry_bytes) {
            let start = Some(2 * usize::from(entry[0])).filter(|start| *start > 0);
            let modifiers = start.and_then(|start| read_modifiers(&page[start..]));
            runs.push(Run { offsets, modifiers: modifiers.unwrap_or_default() });
        }
    }
    runs.sort_by_key(|run| run.offsets.end);
    runs
}

fn character_modifiers(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first()?;
    rest.get(..usize::from(*length))
}

/// Returns the number of the paragraph's style, followed by its modifiers.
fn paragraph_modifiers(bytes: &[u8]) -> Option<&[u8]> {
    match bytes {
        [0, words, rest @ ..] => rest.get(..2 * usize::from(*words)),
        [words @ (1..), rest @ ..] => rest.get(..2 * usize::from(*words) - 1),
        _ => None,
    }
}

fn style_definitions(mut bytes: &[u8]) -> Option<Vec<Option<StyleDefinition<'_>>>> {
    let header = take_counted(&mut bytes)?;
    let count = usize::from(u16_at(header, 0)?);
    let name_offset = usize::from(u16_at(header, 2)?);
    let parse = |style| {
        let name_bytes = 2 * usize::from(u16_at(style, name_offset)?) + 4;
        let modifiers = take_counted(&mut style.get(name_offset + name_bytes..)?)?;
        let kind_and_base = u16_at(style, 2)?;
        let is_for_paragraphs = kind_and_base & 0xF == 1;
        Some(StyleDefinition {
            built_in: u16_at(style, 0)? & 0xFFF,
            based_on: kind_and_base >> 4,
            modifiers: if is_for_paragraphs { modifiers.get(2..)? } else { modifiers },
        })
    };
    Some(std::iter::from_fn(|| take_counted(&mut bytes)).take(count).map(parse).collect())
}

/// Returns the properties of a style, including those that it inherits.
fn resolve(definitions: &[Option<StyleDefinition<'_>>], index: usize) -> Properties {
    let get = |index: usize| definitions.get(index)?.as_ref();
    let chain = std::iter::successors(get(index), |style| get(style.based_on.into()));
    let mut properties = Properties::default();
    for style in chain.take(MAX_STYLE_DEPTH).collect::<Vec<_>>().into_iter().rev() {
        if (1..=9).contains(&style.built_in) {
            properties.heading_level = Some(style.built_in as u8);
        }
        properties.apply_all(style.modifiers);
    }
    properties
}
