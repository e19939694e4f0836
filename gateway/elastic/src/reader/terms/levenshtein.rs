//! A Levenshtein automaton that matches the terms within two edits of a query term.
//!
//! It computes the edit-distance matrix one row at a time, so it needs no compilation and its size
//! is that of the term. The `levenshtein_automata` crate gives the same distances and steps faster,
//! but it compiles a DFA with a kilobyte for each state. At two edits that is 29 KB for each ASCII
//! character, and it grows quadratically for CJK text, to 124 MB for 85 characters. A query may
//! contain many terms of any length, so that memory would be unbounded.

use tantivy_fst::Automaton;

const MAX_EDITS: usize = 2;
/// The number of cells that are kept around the diagonal. Any other cell exceeds [`MAX_EDITS`].
const BAND: usize = 2 * MAX_EDITS + 1;
/// The value that stands for every distance above [`MAX_EDITS`].
const TOO_FAR: u8 = MAX_EDITS as u8 + 1;

/// Matches the terms that are within `edits` edits of a query term.
#[derive(Debug)]
pub(crate) struct Levenshtein {
    /// The start of the query term, which must match exactly.
    pub(super) prefix: String,
    /// The characters after the prefix.
    rest: Vec<char>,
    edits: u8,
    /// Whether swapping two adjacent characters counts as one edit.
    transpositions: bool,
}

/// The state of the automaton, which is the band of the last two rows of the matrix.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// The number of characters that have been read.
    length: usize,
    last: [u8; BAND],
    before_last: [u8; BAND],
    last_character: u32,
    /// The bits so far of a UTF-8 character, of which `missing_bytes` bytes are still to come.
    partial: u32,
    missing_bytes: u32,
}

impl Levenshtein {
    pub(crate) fn new(term: &str, prefix_length: usize, edits: u8, transpositions: bool) -> Self {
        let mut characters = term.chars();
        let prefix = characters.by_ref().take(prefix_length).collect();
        Self { prefix, rest: characters.collect(), edits, transpositions }
    }

    /// Returns the edit distance to `term`, or `None` if it is above the limit or the prefix
    /// differs.
    pub(crate) fn distance(&self, term: &str) -> Option<u8> {
        let rest = term.strip_prefix(&self.prefix)?;
        let rows = rest.bytes().fold(self.start(), |rows, byte| self.accept(&rows, byte));
        self.distance_at(&rows)
    }

    /// Returns the edit distance to the text that has been read, if it is within the limit.
    fn distance_at(&self, rows: &Rows) -> Option<u8> {
        let cell = (self.rest.len() + MAX_EDITS).checked_sub(rows.length)?;
        rows.last.get(cell).copied().filter(|distance| *distance <= self.edits)
    }

    /// Computes the row that follows from reading `character`.
    fn next_row(&self, rows: &Rows, character: u32) -> [u8; BAND] {
        let mut row = [TOO_FAR; BAND];
        let is_at = |column: usize, character| u32::from(self.rest[column - 1]) == character;
        for cell in 0..BAND {
            let column = (rows.length + 1 + cell).checked_sub(MAX_EDITS);
            let Some(column) = column.filter(|column| *column <= self.rest.len()) else { continue };
            let mut cost = rows.last.get(cell + 1).map_or(TOO_FAR, |above| above + 1);
            if column > 0 {
                cost = cost.min(rows.last[cell] + u8::from(!is_at(column, character)));
            }
            if cell > 0 {
                cost = cost.min(row[cell - 1] + 1);
            }
            if self.transpositions
                && column > 1
                && is_at(column, rows.last_character)
                && is_at(column - 1, character)
            {
                cost = cost.min(rows.before_last[cell] + 1);
            }
            row[cell] = cost.min(TOO_FAR);
        }
        row
    }
}

/// The automaton reads only the part of a term that follows the prefix.
impl Automaton for Levenshtein {
    type State = Rows;

    fn start(&self) -> Rows {
        let first = std::array::from_fn(|cell| match cell.checked_sub(MAX_EDITS) {
            Some(column) if column <= self.rest.len() => column as u8,
            _ => TOO_FAR,
        });
        let before_last = [TOO_FAR; BAND];
        Rows {
            length: 0,
            last: first,
            before_last,
            last_character: 0,
            partial: 0,
            missing_bytes: 0,
        }
    }

    fn is_match(&self, rows: &Rows) -> bool {
        self.distance_at(rows).is_some()
    }

    fn can_match(&self, rows: &Rows) -> bool {
        rows.last.iter().any(|distance| *distance <= self.edits)
    }

    fn accept(&self, rows: &Rows, byte: u8) -> Rows {
        let leading_ones_count = byte.leading_ones();
        let (partial, missing_bytes) = match rows.missing_bytes {
            0 => (
                u32::from(byte) & (0x7f >> leading_ones_count),
                leading_ones_count.saturating_sub(1),
            ),
            missing => (rows.partial << 6 | u32::from(byte & 0x3f), missing - 1),
        };
        if missing_bytes > 0 {
            return Rows { partial, missing_bytes, ..*rows };
        }
        Rows {
            length: rows.length + 1,
            last: self.next_row(rows, partial),
            before_last: rows.last,
            last_character: partial,
            partial: 0,
            missing_bytes: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_those_of_the_whole_table() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut word = || -> String {
            (0..rng.usize(..7)).map(|_| ['a', 'b', 'é', '数', '🦀'][rng.usize(..5)]).collect()
        };
        for _ in 0..20_000 {
            let query = word();
            let term = word();
            for (transpositions, distance) in [
                (true, strsim::osa_distance(&query, &term)),
                (false, strsim::levenshtein(&query, &term)),
            ] {
                let expected = Some(distance as u8).filter(|distance| *distance <= 2);
                assert_eq!(
                    Levenshtein::new(&query, 0, 2, transpositions).distance(&term),
                    expected
                );
            }
        }
    }
}
