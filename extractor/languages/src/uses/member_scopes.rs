//! Finds the classes and namespaces around a position, whose members need no receiver there.

use std::cmp::Reverse;

use super::{Span, Value};

/// The tree of a file's member scopes, each of which is known by its index.
pub(super) struct MemberScopes<'a>(Vec<MemberScope<'a>>);

#[derive(Clone, Copy)]
pub(super) struct MemberScope<'a> {
    span: Span,
    /// The object or the namespace whose members are in scope.
    pub(super) owner: &'a Value,
    pub(super) parent: Option<usize>,
}

impl<'a> MemberScopes<'a> {
    pub(super) fn new(recorded: &'a [(Span, Value)]) -> Self {
        let unlinked =
            |(span, owner): &'a (Span, Value)| MemberScope { span: *span, owner, parent: None };
        let mut scopes: Vec<_> = recorded.iter().map(unlinked).collect();
        scopes.sort_by_key(|scope| (scope.span.start, Reverse(scope.span.end)));
        let mut open: Vec<usize> = Vec::new();
        for index in 0..scopes.len() {
            let start = scopes[index].span.start;
            while open.pop_if(|outer| scopes[*outer].span.end <= start).is_some() {}
            scopes[index].parent = open.last().copied();
            open.push(index);
        }
        Self(scopes)
    }

    pub(super) fn get(&self, index: usize) -> MemberScope<'a> {
        self.0[index]
    }

    /// Returns the innermost scope that contains the offset `at`.
    pub(super) fn innermost(&self, at: u32) -> Option<usize> {
        /// The maximum number of scopes to examine, which bounds the work in a deeply nested file.
        const MAX_SEARCHED: usize = 64;
        let latest = self.0.partition_point(|scope| scope.span.start <= at).checked_sub(1);
        let outwards = std::iter::successors(latest, |&index| self.0[index].parent);
        outwards.take(MAX_SEARCHED).find(|&index| at < self.0[index].span.end)
    }
}
