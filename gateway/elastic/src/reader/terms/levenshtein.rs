//! The terms that are at most two edits from one.
//!
//! tantivy's `levenshtein_automata` compiles a table of a kilobyte for each state, and has states
//! for each character of the term. A query may bring many terms of any length, so none is compiled.

use tantivy_fst::Automaton;

const MAX_EDITS: usize = 2;
const BAND: usize = 2 * MAX_EDITS + 1;
const TOO_FAR: u8 = MAX_EDITS as u8 + 1;

/// Works out the table of edit distances a row at a time, so there is nothing to compile.
#[derive(Debug)]
pub(crate) struct Levenshtein {
    /// The start of the term, which takes no edits.
    pub(super) prefix: String,
    rest: Vec<char>,
    edits: u8,
    transpositions: bool,
}

/// The cells around the diagonal in the last two rows. Those outside are too far.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    length: usize,
    last: [u8; BAND],
    before_last: [u8; BAND],
    last_character: u32,
    /// A character of which `missing_bytes` are still to come.
    partial: u32,
    missing_bytes: u32,
}

impl Levenshtein {
    pub(crate) fn new(term: &str, prefix_length: usize, edits: u8, transpositions: bool) -> Self {
        let mut characters = term.chars();
        let prefix = characters.by_ref().take(prefix_length).collect();
        Self { prefix, rest: characters.collect(), edits, transpositions }
    }

    /// `None` if `term` is too far.
    pub(crate) fn distance(&self, term: &str) -> Option<u8> {
        let rest = term.strip_prefix(&self.prefix)?;
        self.distance_at(&rest.bytes().fold(self.start(), |rows, byte| self.accept(&rows, byte)))
    }

    fn distance_at(&self, rows: &Rows) -> Option<u8> {
        let cell = (self.rest.len() + MAX_EDITS).checked_sub(rows.length)?;
        rows.last.get(cell).copied().filter(|distance| *distance <= self.edits)
    }

    fn next_row(&self, rows: &Rows, character: u32) -> [u8; BAND] {
        let mut row = [TOO_FAR; BAND];
        let is_at = |column: usize, character| u32::from(self.rest[column - 1]) == character;
        for cell in 0..BAND {
            let column = (rows.length + 1 + cell).checked_sub(MAX_EDITS);
            let Some(column) = column.filter(|column| *column <= self.rest.len()) else { continue };
            let mut least = rows.last.get(cell + 1).map_or(TOO_FAR, |above| above + 1);
            if column > 0 {
                least = least.min(rows.last[cell] + u8::from(!is_at(column, character)));
            }
            if cell > 0 {
                least = least.min(row[cell - 1] + 1);
            }
            if self.transpositions
                && column > 1
                && is_at(column, rows.last_character)
                && is_at(column - 1, character)
            {
                least = least.min(rows.before_last[cell] + 1);
            }
            row[cell] = least.min(TOO_FAR);
        }
        row
    }
}

/// Of what follows the prefix.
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
        let ones = byte.leading_ones();
        let (partial, missing_bytes) = match rows.missing_bytes {
            0 => (u32::from(byte) & (0x7f >> ones), ones.saturating_sub(1)),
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
        let mut dice = fastrand::Rng::with_seed(3);
        let mut word = || -> String {
            (0..dice.usize(..7)).map(|_| ['a', 'b', 'é', '数', '🦀'][dice.usize(..5)]).collect()
        };
        for _ in 0..20_000 {
            let (a, b) = (word(), word());
            for (transpositions, distance) in
                [(true, strsim::osa_distance(&a, &b)), (false, strsim::levenshtein(&a, &b))]
            {
                let expected = Some(distance as u8).filter(|distance| *distance <= 2);
                assert_eq!(Levenshtein::new(&a, 0, 2, transpositions).distance(&b), expected);
            }
        }
    }
}
