//! The structure of a file's text, and how it is stored.

use std::collections::HashMap;

use prost::Message;
use xerj_proto::{Passage, Place, Symbol};

use crate::{FormatError, Result};

/// Each list is in file order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// Its definitions.
    pub symbols: Vec<Symbol>,
    /// What is ranked and cited.
    pub passages: Vec<Passage>,
    /// Of a document or a workbook.
    pub places: Vec<Place>,
}

/// Numbers stand column by column, as differences, which compresses to about half of what whole
/// messages do.
#[derive(Message)]
struct Columns {
    #[prost(string, repeated, tag = "1")]
    names: Vec<String>,
    /// Kinds, containers and headings, each once.
    #[prost(string, repeated, tag = "2")]
    labels: Vec<String>,
    #[prost(sint32, repeated, tag = "3")]
    symbols: Vec<i32>,
    #[prost(sint32, repeated, tag = "4")]
    passages: Vec<i32>,
    #[prost(message, repeated, tag = "5")]
    places: Vec<Place>,
}

/// The numbers of a symbol or a passage, and for each the one that it is stored as a difference
/// from: an earlier one of its own, or else one of the previous entry.
struct Layout<const N: usize>([usize; N]);

/// `start_line`, `line`, `end_line`, `parent`, `kind`, `container`.
const SYMBOL: Layout<6> = Layout([2, 0, 1, 3, 4, 5]);

/// `start_line`, `end_line`, `start_offset`, `end_offset`, `symbol`, `heading`, `heading_level`.
const PASSAGE: Layout<7> = Layout([1, 0, 3, 2, 4, 5, 6]);

impl<const N: usize> Layout<N> {
    fn to_columns(&self, entries: impl ExactSizeIterator<Item = [u32; N]>) -> Vec<i32> {
        let (count, mut latest) = (entries.len(), [0_u32; N]);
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
        let (count, mut latest) = (columns.len() / N, [0_u32; N]);
        (0..count).map(move |row| {
            for (column, base) in self.0.into_iter().enumerate() {
                latest[column] = latest[base].wrapping_add_signed(columns[column * count + row]);
            }
            latest
        })
    }
}

impl Outline {
    /// Where a person finds a line, if that is not told by its number.
    pub fn place_of(&self, line: u32) -> Option<Place> {
        let after = self.places.partition_point(|place| place.line <= line);
        Some(self.places.get(after.checked_sub(1)?)?.at(line))
    }

    /// The name or the heading that a passage stands under.
    pub fn name_over(&self, passage: &Passage) -> String {
        let symbol = passage.symbol.and_then(|position| self.symbols.get(position as usize));
        symbol.map_or_else(|| passage.heading.clone(), Symbol::qualified_name)
    }

    /// The `defs` field: one `kind name` a line.
    pub fn defs(&self) -> String {
        let mut defs = String::new();
        for symbol in &self.symbols {
            defs.extend([&symbol.kind, " ", &symbol.name, "\n"]);
        }
        defs.pop();
        defs
    }

    pub(crate) fn encode<'a>(&'a self) -> Vec<u8> {
        let (mut labels, mut numbers) = (Vec::new(), HashMap::new());
        let mut label = |text: &'a str| {
            *numbers.entry(text).or_insert_with(|| {
                labels.push(text.to_owned());
                labels.len() as u32 - 1
            })
        };
        let position = |position: Option<u32>| position.unwrap_or(u32::MAX);
        let symbols = SYMBOL.to_columns(self.symbols.iter().map(|it| {
            [
                it.start_line,
                it.line,
                it.end_line,
                position(it.parent),
                label(&it.kind),
                label(&it.container),
            ]
        }));
        let passages = PASSAGE.to_columns(self.passages.iter().map(|it| {
            let (symbol, heading) = (position(it.symbol), label(&it.heading));
            [
                it.start_line,
                it.end_line,
                it.start_offset,
                it.end_offset,
                symbol,
                heading,
                it.heading_level,
            ]
        }));
        let names = self.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        Columns { names, labels, symbols, passages, places: self.places.clone() }.encode_to_vec()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let Columns { names, labels, symbols, passages, places } =
            Columns::decode(bytes).map_err(FormatError::record)?;
        let label = |number: u32| {
            let label = labels.get(number as usize).cloned();
            label.ok_or_else(|| FormatError::record("an outline lacks a label"))
        };
        let position = |number: u32| (number != u32::MAX).then_some(number);
        let symbol =
            |(name, [start_line, line, end_line, parent, kind, container]): (_, [u32; 6])| {
                let (kind, container, parent) = (label(kind)?, label(container)?, position(parent));
                Ok(Symbol { name, kind, line, start_line, end_line, container, parent })
            };
        let passage = |numbers: [u32; 7]| {
            let [start_line, end_line, start_offset, end_offset, symbol, heading, heading_level] =
                numbers;
            let (symbol, heading) = (position(symbol), label(heading)?);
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
    fn any_outline_comes_back() {
        let mut dice = fastrand::Rng::with_seed(2);
        for count in 0..50 {
            let mut number = || dice.u32(..) >> dice.u32(..32);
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
