//! Finds the definition that encloses a given line.

use xerj_proto::Symbol;

/// Returns the innermost definition that contains `line`. A one-line definition other than a
/// function adds nothing to the line itself, so the definition around it is returned instead.
pub fn enclosing_symbol(symbols: &[Symbol], line: u32) -> Option<&Symbol> {
    let is_around = |symbol: &&Symbol| {
        (symbol.start_line..=symbol.end_line).contains(&line) && can_enclose(symbol)
    };
    innermost(symbols, symbols.iter().rev().filter(is_around), line)
}

/// A lookup table that answers [`enclosing_symbol`] in constant time for each line of one file.
pub struct EnclosingSymbols {
    /// For each line, the positions of the last two symbols that contain it, with the later symbol
    /// first.
    by_line: Vec<[Option<u32>; 2]>,
}

impl EnclosingSymbols {
    /// Builds the table for the definitions of one file.
    pub fn new(symbols: &[Symbol]) -> Self {
        let last_line = symbols.iter().map(|symbol| symbol.end_line).max().unwrap_or(0);
        let mut by_line = vec![[None; 2]; last_line as usize + 1];
        for (position, symbol) in (0..).zip(symbols).filter(|(_, symbol)| can_enclose(symbol)) {
            let lines = symbol.start_line as usize..=symbol.end_line as usize;
            for around in by_line.get_mut(lines).unwrap_or_default() {
                *around = [Some(position), around[0]];
            }
        }
        Self { by_line }
    }

    /// Returns the innermost definition that contains `line`. `symbols` must be the list from which
    /// this table was built.
    pub fn at<'a>(&self, symbols: &'a [Symbol], line: u32) -> Option<&'a Symbol> {
        let positions = self.by_line.get(line as usize)?.iter().flatten();
        innermost(symbols, positions.map(|&position| &symbols[position as usize]), line)
    }
}

fn can_enclose(symbol: &Symbol) -> bool {
    symbol.line < symbol.end_line || symbol.kind == "function"
}

/// Picks the innermost definition from `around`, which yields the symbols that contain `line` in
/// reverse file order.
fn innermost<'a>(
    symbols: &'a [Symbol],
    mut around: impl Iterator<Item = &'a Symbol>,
    line: u32,
) -> Option<&'a Symbol> {
    let innermost = around.next()?;
    // If sibling definitions share the line, the line number cannot tell them apart, so their
    // parent is used.
    let shares_line = |other: &&Symbol| {
        other.parent == innermost.parent && other.end_line == line && innermost.line == line
    };
    match around.next().filter(shares_line) {
        Some(_) => innermost.parent.and_then(|position| symbols.get(position as usize)),
        None => Some(innermost),
    }
}
