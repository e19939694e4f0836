//! Which bindings a name sees from where it stands.

use std::cmp::Reverse;
use std::mem;

use rustc_hash::FxHashMap;

use super::{ScopeKind, Span, Value};

/// A name is taken for free if this many scopes around it do not bind it, which bounds the work
/// in a file that nests without end.
const MAX_SCOPES_SEARCHED: usize = 64;
/// A name that one scope binds more often than this may be anything.
pub(super) const MAX_ALTERNATIVES: usize = 8;

/// What a binding makes of its name.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The definition whose name starts at this byte.
    Definition(u32),
    Import(u32),
    Variable(Option<Value>),
    Outer,
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) at: u32,
    pub(super) from: u32,
    pub(super) replaces: bool,
    pub(super) target: Target,
}

pub(super) struct Bindings<'a> {
    /// The first is the file.
    scopes: Vec<Scope>,
    /// From each of these bytes on, that scope is the innermost.
    changes: Vec<(u32, u32)>,
    /// Sorted by scope, and then by the byte from which they are seen.
    by_name: FxHashMap<&'a str, Vec<(u32, Bound)>>,
}

struct Scope {
    parent: u32,
    kind: ScopeKind,
}

impl<'a> Bindings<'a> {
    pub(super) fn new(
        mut spans: Vec<(Span, ScopeKind)>,
        bindings: impl Iterator<Item = (&'a str, Bound)>,
    ) -> Self {
        spans.sort_unstable_by_key(|(span, _)| (span.start, Reverse(span.end)));
        spans.dedup();
        let mut scopes = vec![Scope { parent: 0, kind: ScopeKind::Open }];
        let mut changes = vec![(0, 0)];
        let mut open: Vec<(u32, u32)> = Vec::new();
        let past_all = (Span { start: u32::MAX, end: u32::MAX }, ScopeKind::Open);
        for (span, kind) in spans.into_iter().chain([past_all]) {
            while let Some((end, scope)) = open.pop_if(|(end, _)| *end <= span.start) {
                changes.push((end, scopes[scope as usize].parent));
            }
            let (outer_end, parent) = open.last().copied().unwrap_or((u32::MAX, 0));
            open.push((span.end.min(outer_end), scopes.len() as u32));
            changes.push((span.start, scopes.len() as u32));
            scopes.push(Scope { parent, kind });
        }
        let mut this = Self { scopes, changes, by_name: FxHashMap::default() };
        for (name, bound) in bindings {
            let scope = this.scope_at(bound.at);
            this.by_name.entry(name).or_default().push((scope, bound));
        }
        for all in this.by_name.values_mut() {
            // `Outer` comes last in its scope, where a lookup meets it first.
            all.sort_by_key(|(scope, it)| (*scope, matches!(it.target, Target::Outer), it.from));
            all.dedup_by_key(|(_, it)| (it.at, mem::discriminant(&it.target)));
        }
        this
    }

    fn scope_at(&self, byte: u32) -> u32 {
        self.changes[self.changes.partition_point(|(from, _)| *from <= byte) - 1].1
    }

    /// Puts in `seen` what `name` may mean at the byte `at`: nothing if it is free.
    pub(super) fn look_up(&self, name: &str, at: u32, sees_variables: bool, seen: &mut Vec<Bound>) {
        seen.clear();
        let Some(all) = self.by_name.get(name) else { return };
        let mut scope = self.scope_at(at);
        for level in 0..MAX_SCOPES_SEARCHED {
            let Scope { parent, kind } = self.scopes[scope as usize];
            let in_scope = &all[..all.partition_point(|(of, _)| *of <= scope)];
            let is_passed_on = in_scope
                .last()
                .is_some_and(|(of, it)| *of == scope && matches!(it.target, Target::Outer));
            if !is_passed_on && (level == 0 || kind == ScopeKind::Open) {
                let visible = in_scope.partition_point(|(of, it)| *of < scope || it.from <= at);
                let latest = in_scope[..visible].iter().rev().take_while(|(of, _)| *of == scope);
                for (_, bound) in latest.take(MAX_ALTERNATIVES + 1) {
                    if sees_variables || !matches!(bound.target, Target::Variable(_)) {
                        seen.push(*bound);
                        if bound.replaces {
                            break;
                        }
                    }
                }
            }
            if !seen.is_empty() || scope == 0 {
                return;
            }
            scope = parent;
        }
    }
}
