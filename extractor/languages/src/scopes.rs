//! Tracks the definitions and local scopes that enclose the current node during the walk.
//!
//! Scopes are byte ranges rather than nodes, because a definition may span more or less than the
//! node whose rule recorded it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::SymbolKind;
use crate::raw_definition::RawDefinition;

#[derive(Default)]
pub(crate) struct Scopes {
    /// The scopes that have been recorded but that the walk has not reached yet.
    pending: BinaryHeap<Reverse<PendingScope>>,
    /// The scopes around the current position, outermost first.
    open: Vec<OpenScope>,
}

/// A scope that has not opened yet. The derived ordering is the order in which scopes open.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PendingScope {
    start: usize,
    end: Reverse<usize>,
    /// Whether variables in the scope are local. `None` inherits the value of the enclosing scope.
    is_local: Option<bool>,
    definition: Option<usize>,
}

struct OpenScope {
    end: usize,
    is_local: bool,
    definition: Option<usize>,
}

impl Scopes {
    /// Adds the scope of the definition `entry`, which was recorded at `index`.
    pub(crate) fn add(&mut self, index: usize, entry: &RawDefinition) {
        if !entry.encloses {
            return;
        }
        let is_local = match entry.kind() {
            Some(
                SymbolKind::Function
                | SymbolKind::Macro
                | SymbolKind::Modifier
                | SymbolKind::Procedure
                | SymbolKind::Prototype
                | SymbolKind::Test,
            ) => Some(true),
            Some(
                SymbolKind::Constant
                | SymbolKind::Field
                | SymbolKind::Property
                | SymbolKind::Variable,
            ) => None,
            _ => Some(false),
        };
        self.push(entry.bytes.clone(), is_local, entry.kind().map(|_| index));
    }

    pub(crate) fn add_local(&mut self, bytes: Range<usize>) {
        self.push(bytes, Some(true), None);
    }

    fn push(&mut self, bytes: Range<usize>, is_local: Option<bool>, definition: Option<usize>) {
        let scope =
            PendingScope { start: bytes.start, end: Reverse(bytes.end), is_local, definition };
        self.pending.push(Reverse(scope));
    }

    /// Opens and closes scopes to move the current position forward to `byte`.
    pub(crate) fn advance_to(&mut self, byte: usize) {
        while self.pending.peek().is_some_and(|Reverse(scope)| scope.start <= byte) {
            let Some(Reverse(scope)) = self.pending.pop() else { break };
            self.close_before(scope.start);
            self.open.push(OpenScope {
                end: scope.end.0,
                is_local: scope.is_local.unwrap_or(self.is_local()),
                definition: scope.definition.or(self.definition()),
            });
        }
        self.close_before(byte);
    }

    fn close_before(&mut self, byte: usize) {
        while self.open.pop_if(|scope| scope.end <= byte).is_some() {}
    }

    pub(crate) fn is_local(&self) -> bool {
        self.open.last().is_some_and(|scope| scope.is_local)
    }

    /// Returns the index of the innermost open definition.
    pub(crate) fn definition(&self) -> Option<usize> {
        self.open.last()?.definition
    }
}
