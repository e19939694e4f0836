//! The structure of a file's text, and how it is stored.

use std::collections::HashMap;

use prost::Message;
use xerj_proto::{Passage, Place, Symbol};

use crate::{FormatError, Result};

/// The symbols, passages and places of a file, each in file order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// The definitions in the file.
    pub symbols: Vec<Symbol>,
    /// The passages, which are the units that searches rank and cite.
    pub passages: Vec<Passage>,
    /// The human-readable locations in a document or a workbook, such as pages and sheets.
    pub places: Vec<Place>,
}

/// The stored form of an outline. Numbers are delta-encoded and stored column by column, which
/// compresses to about half the size of whole messages.
#[derive(Message)]
struct EncodedOutline {
    #[prost(string, repeated, tag = "1")]
    names: Vec<String>,
    /// The distinct kinds, containers and headings, which the number columns refer to by index.
    #[prost(string, repeated, tag = "2")]
    labels: Vec<String>,
    #[prost(sint32, repeated, tag = "3")]
    symbols: Vec<i32>,
    #[prost(sint32, repeated, tag = "4")]
    passages: Vec<i32>,
    #[prost(message, repeated, tag = "5")]
    places: Vec<Place>,
}

/// The delta encoding of entries with `N` numbers each. For each column, it gives the column that
/// the delta is taken from: an earlier column of the same entry, or else a column of the previous
/// entry.
struct DeltaEncoding<const N: usize>([usize; N]);

/// The columns of a symbol: `start_line`, `line`, `end_line`, `parent`, `kind` and `container`.
const SYMBOL: DeltaEncoding<6> = DeltaEncoding([2, 0, 1, 3, 4, 5]);

/// The columns of a passage: `start_line`, `end_line`, `start_offset`, `end_offset`, `symbol`,
/// `heading` and `heading_level`.
const PASSAGE: DeltaEncoding<7> = DeltaEncoding([1, 0, 3, 2, 4, 5, 6]);

impl<const N: usize> DeltaEncoding<N> {
    fn to_columns(&self, entries: impl ExactSizeIterator<Item = [u32; N]>) -> Vec<i32> {
        let count = entries.len();
        let mut latest = [0_u32; N];
        let mut columns = vec![0; count * N];
        for (row, entry) in entries.enumerate() {
            for (column, base) in self.0.into_iter().enumerate() {
                columns[column * count + row] =
                    entry[column].wrapping_sub(latest[base]).cast_signed();
                latest[column] = entry[column];
            }
        }
        columns
    }

    fn entries(&self, columns: &[i32]) -> impl Iterator<Item = [u32; N]> {
        let count = columns.len() / N;
        let mut latest = [0_u32; N];
        (0..count).map(move |row| {
            for (column, base) in self.0.into_iter().enumerate() {
                latest[column] = latest[base].wrapping_add_signed(columns[column * count + row]);
            }
            latest
        })
    }
}

impl Outline {
    /// Returns the human-readable location of a line, such as its page, or `None` if the file is
    /// cited by line number.
    pub fn place_of(&self, line: u32) -> Option<Place> {
        let after = self.places.partition_point(|place| place.line <= line);
        Some(self.places.get(after.checked_sub(1)?)?.at(line))
    }

    /// Returns the qualified name of the symbol that contains a passage, or else the passage's
    /// heading.
    pub fn enclosing_name(&self, passage: &Passage) -> String {
        let symbol = passage.symbol.and_then(|position| self.symbols.get(position as usize));
        symbol.map_or_else(|| passage.heading.clone(), Symbol::qualified_name)
    }

    /// Returns the value of the `defs` field, which has one `kind name` pair on each line.
    pub fn defs(&self) -> String {
        let mut defs = String::new();
        for symbol in &self.symbols {
            defs.extend([&symbol.kind, " ", &symbol.name, "\n"]);
        }
        defs.pop();
        defs
    }

    pub(crate) fn encode<'a>(&'a self) -> Vec<u8> {
        let mut labels = Vec::new();
        let mut numbers = HashMap::new();
        let mut label = |text: &'a str| {
            *numbers.entry(text).or_insert_with(|| {
                labels.push(text.to_owned());
                labels.len() as u32 - 1
            })
        };
        let position = |position: Option<u32>| position.unwrap_or(u32::MAX);
        let symbols = SYMBOL.to_columns(self.symbols.iter().map(|symbol| {
            [
                symbol.start_line,
                symbol.line,
                symbol.end_line,
                position(symbol.parent),
                label(&symbol.kind),
                label(&symbol.container),
            ]
        }));
        let passages = PASSAGE.to_columns(self.passages.iter().map(|passage| {
            let symbol = position(passage.symbol);
            let heading = label(&passage.heading);
            [
                passage.start_line,
                passage.end_line,
                passage.start_offset,
                passage.end_offset,
                symbol,
                heading,
                passage.heading_level,
            ]
        }));
        let names = self.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        EncodedOutline { names, labels, symbols, passages, places: self.places.clone() }
            .encode_to_vec()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let EncodedOutline { names, labels, symbols, passages, places } =
            EncodedOutline::decode(bytes).map_err(FormatError::record)?;
        let label = |number: u32| {
            let label = labels.get(number as usize).cloned();
            label.ok_or_else(|| FormatError::record("an outline lacks a label"))
        };
        let position = |number: u32| (number != u32::MAX).then_some(number);
        let symbol =
            |(name, [start_line, line, end_line, parent, kind, container]): (_, [u32; 6])| {
                let kind = label(kind)?;
                let container = label(container)?;
                let parent = position(parent);
                Ok(Symbol { name, kind, line, start_line, end_line, container, parent })
            };
        let passage = |numbers: [u32; 7]| {
            let [start_line, end_line, start_offset, end_offset, symbol, heading, heading_level] =
                numbers;
            let symbol = position(symbol);
            let heading = label(heading)?;
            Ok(Passage {
                start_line,
                end_line,
                start_offset,
                end_offset,
                symbol,
                heading,
                heading_level,
            })
        };
        Ok(Self {
            symbols: names
                .into_iter()
                .zip(SYMBOL.entries(&symbols))
                .map(symbol)
                .collect::<Result<_>>()?,
            passages: PASSAGE.entries(&passages).map(passage).collect::<Result<_>>()?,
            places,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_outline_round_trips() {
        let mut rng = fastrand::Rng::with_seed(2);
        for count in 0..50 {
            let mut number = || rng.u32(..) >> rng.u32(..32);
            let mut outline = Outline::default();
            for _ in 0..count {
                let [line, start_line, end_line, start_offset, end_offset, other] =
                    [(); 6].map(|()| number());
                let [name, kind, container, heading] = [(); 4].map(|()| (number() % 5).to_string());
                let position = other.checked_sub(9);
                outline.symbols.push(Symbol {
                    name,
                    kind,
                    line,
                    start_line,
                    end_line,
                    container,
                    parent: position,
                });
                outline.passages.push(Passage {
                    start_line,
                    end_line,
                    start_offset,
                    end_offset,
                    symbol: position,
                    heading,
                    heading_level: line,
                });
            }
            assert_eq!(Outline::decode(&outline.encode()).unwrap(), outline);
        }
    }
}
