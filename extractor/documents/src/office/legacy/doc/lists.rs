//! Computes the numbers of list items and of numbered headings, which a DOC file does not store.

use std::collections::HashMap;

use super::bytes::{u16_at, usize_at, utf16_units};
use super::file::{Structure, WordFile};
use crate::office::flow::item_label;

const LEVELS: usize = 9;

/// The size of a list's record, and of the fixed part of a level's.
const RECORD_BYTES: usize = 28;

const UPPER_ROMAN: u8 = 1;
const LOWER_ROMAN: u8 = 2;
const UPPER_LETTER: u8 = 3;
const LOWER_LETTER: u8 = 4;
const TWO_DIGITS: u8 = 22;
const BULLET: u8 = 23;
const NO_NUMBER: u8 = 255;

#[derive(Clone, Copy)]
struct Level<'a> {
    start: usize,
    number_format: u8,
    /// Whether the numbers of all levels are written as digits.
    is_legal: bool,
    /// The label in UTF-16, in which the characters 0 to 8 stand for the numbers of those levels.
    pattern: &'a [u8],
}

/// One use of a list, which is what paragraphs refer to. All uses of a list share its counters.
struct ListOverride<'a> {
    list_id: usize,
    levels: Vec<Level<'a>>,
    /// The number at which each level restarts when it is first used.
    restarts: [Option<usize>; LEVELS],
}

#[derive(Default)]
pub(super) struct Lists<'a> {
    overrides: Vec<ListOverride<'a>>,
    counters: HashMap<usize, [Option<usize>; LEVELS]>,
}

impl<'a> Lists<'a> {
    /// Reads the definitions, or returns `None` if they are missing or damaged.
    pub(super) fn parse(file: &'a WordFile) -> Option<Self> {
        let count = usize::from(u16_at(file.structure(Structure::Lists), 0)?);
        // The levels follow the structure, beyond its declared length.
        let (records, mut rest) =
            file.table_from(Structure::Lists)[2..].split_at_checked(count * RECORD_BYTES)?;
        let mut lists = HashMap::new();
        for record in records.chunks(RECORD_BYTES) {
            let level_count = if record[26] & 1 == 1 { 1 } else { LEVELS };
            let levels: Option<Vec<_>> = (0..level_count).map(|_| Level::take(&mut rest)).collect();
            lists.insert(usize_at(record, 0)?, levels?);
        }

        let bytes = file.structure(Structure::ListOverrides);
        let (records, mut rest) = bytes.get(4..)?.split_at_checked(usize_at(bytes, 0)? * 16)?;
        let mut overrides = Vec::new();
        for record in records.chunks(16).take(u16::MAX.into()) {
            let list_id = usize_at(record, 0)?;
            let levels = lists.get(&list_id).cloned().unwrap_or_default();
            let mut list = ListOverride { list_id, levels, restarts: [None; LEVELS] };
            rest = rest.get(4..).unwrap_or_default();
            for _ in 0..record[12] {
                list.take_level_override(&mut rest)?;
            }
            overrides.push(list);
        }
        Some(Self { overrides, counters: HashMap::new() })
    }

    /// Counts an item, and returns its label.
    pub(super) fn next_label(&mut self, list: u16, depth: usize) -> Option<String> {
        let list = self.overrides.get_mut(usize::from(list).checked_sub(1)?)?;
        let level = list.levels.get(depth)?;
        let counters = self.counters.entry(list.list_id).or_default();
        let next = counters[depth].map_or(level.start, |number| number + 1);
        counters[depth] = Some(list.restarts[depth].take().unwrap_or(next));
        counters[depth + 1..].fill(None);
        if level.number_format == BULLET {
            return Some(item_label(depth, "-"));
        }
        let mut marker = String::new();
        for unit in utf16_units(level.pattern).take(100) {
            if let Some(shown) = list.levels.get(usize::from(unit)) {
                let number = *counters[usize::from(unit)].get_or_insert(shown.start);
                marker += &spell(number, if level.is_legal { 0 } else { shown.number_format });
            } else {
                marker.extend(char::from_u32(unit.into()).filter(|letter| !letter.is_control()));
            }
        }
        (!marker.trim().is_empty()).then(|| item_label(depth, marker.trim()))
    }
}

impl<'a> ListOverride<'a> {
    fn take_level_override(&mut self, bytes: &mut &'a [u8]) -> Option<()> {
        let record = bytes.split_off(..8)?;
        let depth = usize::from(record[4] & 0xF);
        let restarts = record[4] & 0x10 != 0;
        let has_own_level = record[4] & 0x20 != 0;
        let mut start = usize_at(record, 0)?;
        if has_own_level {
            let level = Level::take(bytes)?;
            start = level.start;
            if let Some(replaced) = self.levels.get_mut(depth) {
                *replaced = level;
            }
        }
        *self.restarts.get_mut(depth)? = restarts.then_some(start);
        Some(())
    }
}

impl<'a> Level<'a> {
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let record = bytes.split_off(..RECORD_BYTES)?;
        let formatting_bytes = usize::from(record[24]) + usize::from(record[25]);
        let pattern_length = u16_at(bytes.split_off(..formatting_bytes + 2)?, formatting_bytes)?;
        Some(Self {
            start: usize_at(record, 0)?,
            number_format: record[4],
            is_legal: record[5] & 4 != 0,
            pattern: bytes.split_off(..2 * usize::from(pattern_length))?,
        })
    }
}

fn spell(number: usize, format: u8) -> String {
    match (format, number) {
        (BULLET | NO_NUMBER, _) => String::new(),
        (UPPER_ROMAN, _) => lower_roman(number).to_uppercase(),
        (LOWER_ROMAN, _) => lower_roman(number),
        (UPPER_LETTER, _) => spell(number, LOWER_LETTER).to_uppercase(),
        // After z come aa and bb.
        (LOWER_LETTER, 1..=260) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26))
        }
        (TWO_DIGITS, _) => format!("{number:02}"),
        _ => number.to_string(),
    }
}

/// Returns a Roman numeral, or digits for a number that has none.
pub(super) fn lower_roman(number: usize) -> String {
    const UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    const TENS: [&str; 10] = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"];
    if !(1..400).contains(&number) {
        return number.to_string();
    }
    "c".repeat(number / 100) + TENS[number / 10 % 10] + UNITS[number % 10]
}
