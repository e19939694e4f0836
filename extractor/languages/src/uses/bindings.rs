//! Looks up the bindings of a name that are visible at a position in the file.

use std::cmp::Reverse;
use std::mem;

use rustc_hash::FxHashMap;

use super::{ScopeKind, Span, Value};

/// A name is treated as unbound if this many enclosing scopes do not bind it. The limit bounds the
/// work in a deeply nested file.
const MAX_SCOPES_SEARCHED: usize = 64;
/// If one scope binds a name more often than this, the alternatives are not tracked.
pub(super) const MAX_ALTERNATIVES: usize = 8;

/// The thing that a bound name refers to.
#[derive(Clone, Copy)]
pub(super) enum BindingTarget<'a> {
    /// The definition whose name starts at this byte.
    Definition(u32),
    /// The import at this index.
    Import(u32),
    /// A local variable with this value.
    Variable(&'a Value),
    /// Another name for this value, whose uses count as uses of it.
    Alias(&'a Value),
    /// A type that exists only in its scope.
    Type(&'a Value),
    /// A further value of the variable that the name already refers to.
    Reassignment(&'a Value),
    /// The binding of the same name in an outer scope.
    Outer,
}

/// A binding whose target has been determined. The other fields come from its `RawBinding` or
/// import.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    /// The offset of the name that is bound.
    pub(super) name_at: u32,
    /// An offset whose innermost scope holds the binding.
    pub(super) at: u32,
    pub(super) visible_from: u32,
    pub(super) shadows: bool,
    pub(super) target: BindingTarget<'a>,
}

/// The tree of a file's scopes, and the bindings in each scope.
pub(super) struct BindingTable<'a> {
    /// All scopes. The first one is the whole file.
    scopes: Vec<LexicalScope>,
    /// Pairs of an offset and the scope that is innermost from that offset on.
    boundaries: Vec<(u32, u32)>,
    /// The bindings of each name with their scopes, sorted by scope and then by visibility offset.
    by_name: FxHashMap<&'a str, Vec<(u32, Binding<'a>)>>,
}

struct LexicalScope {
    parent: u32,
    kind: ScopeKind,
}

impl<'a> BindingTable<'a> {
    pub(super) fn new(
        mut spans: Vec<(Span, ScopeKind)>,
        bindings: impl Iterator<Item = (&'a str, Binding<'a>)>,
    ) -> Self {
        spans.sort_unstable_by_key(|(span, _)| (span.start, Reverse(span.end)));
        spans.dedup();
        let mut scopes = vec![LexicalScope { parent: 0, kind: ScopeKind::Open }];
        let mut boundaries = vec![(0, 0)];
        let mut open: Vec<(u32, u32)> = Vec::new();
        // The sentinel closes all scopes that are still open at the end.
        let sentinel = (Span { start: u32::MAX, end: u32::MAX }, ScopeKind::Open);
        for (span, kind) in spans.into_iter().chain([sentinel]) {
            while let Some((end, scope)) = open.pop_if(|(end, _)| *end <= span.start) {
                boundaries.push((end, scopes[scope as usize].parent));
            }
            let (outer_end, parent) = open.last().copied().unwrap_or((u32::MAX, 0));
            open.push((span.end.min(outer_end), scopes.len() as u32));
            boundaries.push((span.start, scopes.len() as u32));
            scopes.push(LexicalScope { parent, kind });
        }
        let mut table = Self { scopes, boundaries, by_name: FxHashMap::default() };
        let mut reassignments = Vec::new();
        for (name, binding) in bindings {
            if let BindingTarget::Reassignment(value) = binding.target {
                reassignments.push((name, binding.name_at, value));
                continue;
            }
            let scope = table.scope_at(binding.at);
            table.by_name.entry(name).or_default().push((scope, binding));
        }
        table.sort();
        table.add_reassignments(&reassignments);
        table
    }

    /// Adds each assigned value as an alternative to the local variable that it is assigned to.
    fn add_reassignments(&mut self, reassignments: &[(&'a str, u32, &'a Value)]) {
        let mut candidates = Vec::new();
        let to_binding = |&(name, name_at, value): &(&'a str, u32, &'a Value)| {
            self.look_up(name, name_at, true, &mut candidates);
            let variable = candidates.last()?;
            let target = BindingTarget::Variable(value);
            matches!(variable.target, BindingTarget::Variable(_))
                .then_some((name, Binding { name_at, target, shadows: false, ..*variable }))
        };
        let alternatives: Vec<_> = reassignments.iter().filter_map(to_binding).collect();
        for &(name, binding) in &alternatives {
            let scope = self.scope_at(binding.at);
            self.by_name.entry(name).or_default().push((scope, binding));
        }
        if !alternatives.is_empty() {
            self.sort();
        }
    }

    fn sort(&mut self) {
        for entries in self.by_name.values_mut() {
            // `Outer` sorts last within its scope, so that a lookup, which searches backwards,
            // finds it first.
            entries.sort_by_key(|(scope, binding)| {
                (*scope, matches!(binding.target, BindingTarget::Outer), binding.visible_from)
            });
            entries.dedup_by_key(|(_, binding)| {
                (
                    binding.name_at,
                    binding.at,
                    binding.visible_from,
                    mem::discriminant(&binding.target),
                )
            });
        }
    }

    fn scope_at(&self, byte: u32) -> u32 {
        let next = self.boundaries.partition_point(|(start, _)| *start <= byte);
        let (_, scope) = self.boundaries[next - 1];
        scope
    }

    /// Fills `candidates` with the bindings that `name` may refer to at the offset `at`. The list
    /// is empty if no scope binds the name.
    pub(super) fn look_up(
        &self,
        name: &str,
        at: u32,
        include_variables: bool,
        candidates: &mut Vec<Binding<'a>>,
    ) {
        candidates.clear();
        let Some(entries) = self.by_name.get(name) else { return };
        let mut scope = self.scope_at(at);
        for level in 0..MAX_SCOPES_SEARCHED {
            let LexicalScope { parent, kind } = self.scopes[scope as usize];
            let in_scope = &entries[..entries.partition_point(|(owner, _)| *owner <= scope)];
            let defers_to_outer = in_scope.last().is_some_and(|(owner, binding)| {
                *owner == scope && matches!(binding.target, BindingTarget::Outer)
            });
            if !defers_to_outer && (level == 0 || kind == ScopeKind::Open) {
                let visible = in_scope.partition_point(|(owner, binding)| {
                    *owner < scope || binding.visible_from <= at
                });
                let latest =
                    in_scope[..visible].iter().rev().take_while(|(owner, _)| *owner == scope);
                for (_, binding) in latest.take(MAX_ALTERNATIVES + 1) {
                    if include_variables || !matches!(binding.target, BindingTarget::Variable(_)) {
                        candidates.push(*binding);
                        if binding.shadows {
                            break;
                        }
                    }
                }
            }
            if !candidates.is_empty() || scope == 0 {
                return;
            }
            scope = parent;
        }
    }
}
