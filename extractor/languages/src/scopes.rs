//! What encloses the node that the walk has reached.
//!
//! Scopes are ranges of bytes, not nodes, because a definition may cover more or less than the node
//! whose rule recorded it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::Kind;
use crate::findings::Entry;

#[derive(Default)]
pub(crate) struct Scopes {
    /// Recorded, but not yet reached by the walk.
    ahead: BinaryHeap<Reverse<Scope>>,
    open: Vec<Open>,
}

/// The order of the fields is the order in which scopes open.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    start: usize,
    end: Reverse<usize>,
    /// `None` takes after the scope around it.
    is_local: Option<bool>,
    definition: Option<usize>,
}

struct Open {
    end: usize,
    is_local: bool,
    definition: Option<usize>,
}

impl Scopes {
    pub(crate) fn add(&mut self, index: usize, entry: &Entry) {
        if !entry.encloses {
            return;
        }
        let is_local = match entry.kind() {
            Some(
                Kind::Function
                | Kind::Macro
                | Kind::Modifier
                | Kind::Procedure
                | Kind::Prototype
                | Kind::Test,
            ) => Some(true),
            Some(Kind::Constant | Kind::Field | Kind::Property | Kind::Variable) => None,
            _ => Some(false),
        };
        self.push(entry.bytes.clone(), is_local, entry.kind().map(|_| index));
    }

    pub(crate) fn add_local(&mut self, bytes: Range<usize>) {
        self.push(bytes, Some(true), None);
    }

    fn push(&mut self, bytes: Range<usize>, is_local: Option<bool>, definition: Option<usize>) {
        let scope = Scope { start: bytes.start, end: Reverse(bytes.end), is_local, definition };
        self.ahead.push(Reverse(scope));
    }

    pub(crate) fn advance_to(&mut self, byte: usize) {
        while self.ahead.peek().is_some_and(|Reverse(scope)| scope.start <= byte) {
            let Some(Reverse(scope)) = self.ahead.pop() else { break };
            self.close_before(scope.start);
            self.open.push(Open {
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

    /// The index of the innermost open definition.
    pub(crate) fn definition(&self) -> Option<usize> {
        self.open.last()?.definition
    }
}
