//! Resolves the recorded names and values into symbol expressions.
//!
//! A `SymbolExpr` describes what a name refers to as far as this file can tell, for example "the
//! member `total` of the second import". Each name is looked up in the file's scopes. If it refers
//! to a local variable, the variable's value or type is resolved in its place.

use std::mem;

use rustc_hash::FxHashMap;
use xerj_proto::uses::{NameId, Operator, SymbolExpr, SymbolExprId, Uses};

use super::bindings::{Binding, BindingTable, BindingTarget, MAX_ALTERNATIVES};
use super::calls::CallTable;
use super::member_scopes::MemberScopes;
use super::raw::{BoundTo, NameUse};
use super::words::without_sigil;
use super::{Lookup, RawUses, ScopeKind, Span, Value};

/// The id of [`SymbolExpr::Unknown`].
pub(super) const UNKNOWN: SymbolExprId = 0;
/// The id of the empty name.
pub(super) const NO_NAME: NameId = 0;
/// The maximum number of variables and wrappers through which a value is followed. The limit also
/// bounds the recursion.
const MAX_DEPTH: usize = 64;

/// Resolves names and interns the resulting names and expressions in `uses`.
pub(super) struct ExprBuilder<'a> {
    pub(super) text: &'a str,
    pub(super) newlines: Vec<u32>,
    /// The name of each definition, by the offset of that name.
    pub(super) definitions: &'a FxHashMap<u32, &'a str>,
    pub(super) bindings: BindingTable<'a>,
    pub(super) calls: CallTable<'a>,
    member_scopes: MemberScopes<'a>,
    /// The recorded values, sorted by the end of their span and then by its start.
    values: &'a [(Span, Value)],
    pub(super) names: Vec<NameUse>,
    /// The cached expression for each element of `names`.
    name_exprs: Vec<Option<SymbolExprId>>,
    /// The cached expression for each recorded value and each variable, by its address.
    value_exprs: FxHashMap<*const Value, SymbolExprId>,
    /// The cached list of owners for each member scope.
    scope_exprs: FxHashMap<usize, SymbolExprId>,
    name_ids: FxHashMap<&'a str, NameId>,
    expr_ids: FxHashMap<SymbolExpr, SymbolExprId>,
    /// A buffer for the results of lookups, which is reused to avoid allocations.
    pub(super) candidates: Vec<Binding<'a>>,
    pub(super) uses: Uses,
}

impl<'a> ExprBuilder<'a> {
    /// Creates a builder. `names` must be in file order.
    pub(super) fn new(
        raw_uses: &'a RawUses,
        names: Vec<NameUse>,
        scopes: Vec<(Span, ScopeKind)>,
        definitions: &'a FxHashMap<u32, &'a str>,
        text: &'a str,
    ) -> Self {
        let mut builder = Self {
            text,
            newlines: memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect(),
            bindings: BindingTable::new(scopes, all_bindings(raw_uses, definitions, text)),
            calls: CallTable::new(raw_uses),
            member_scopes: MemberScopes::new(&raw_uses.member_scopes),
            definitions,
            values: &raw_uses.values,
            name_exprs: vec![None; names.len()],
            names,
            value_exprs: FxHashMap::default(),
            scope_exprs: FxHashMap::default(),
            name_ids: FxHashMap::default(),
            expr_ids: FxHashMap::default(),
            candidates: Vec::new(),
            uses: Uses::default(),
        };
        // These come first, so that they get the ids `NO_NAME` and `UNKNOWN`.
        builder.intern_name("");
        builder.intern_expr(SymbolExpr::Unknown);
        builder
    }

    pub(super) fn value_of(&self, span: Span) -> Option<&'a Value> {
        let key = |span: Span| (span.end, span.start);
        let first = self.values.partition_point(|(other, _)| key(*other) < key(span));
        self.values.get(first).filter(|(other, _)| *other == span).map(|(_, value)| value)
    }

    fn name_at(&self, span: Span) -> Option<usize> {
        self.names.binary_search_by_key(&span, |name| name.span).ok()
    }

    /// Returns the index of the name that ends an expression. If it does not end in a name, as with
    /// `List<T>`, the name that starts it is used.
    pub(super) fn last_name_of(&self, mut span: Span) -> Option<usize> {
        for _ in 0..MAX_DEPTH {
            if let Some(index) = self.name_at(span) {
                return Some(index);
            }
            let value = match self.value_of(span) {
                Some(Value::Generic(base, _)) => base,
                Some(value) => value,
                None => break,
            };
            match value {
                Value::SameAs(inner) if *inner != span => span = *inner,
                Value::SameAs(_) => break,
                _ => return None,
            }
        }
        self.name_at_either_end(span)
    }

    /// Returns the index of the name that ends `span` after an operator such as `.`, or else of the
    /// name that starts it.
    fn name_at_either_end(&self, span: Span) -> Option<usize> {
        let first = self.names.partition_point(|name| name.span.start < span.start);
        let last = self.names.partition_point(|name| name.span.start < span.end).checked_sub(1)?;
        if first > last {
            return None;
        }
        let is_operator = |byte: u8| !byte.is_ascii_whitespace() && !b"([{".contains(&byte);
        let before_last = Span { end: self.names[last].span.start, ..span }.text(self.text);
        let follows_operator = before_last.bytes().next_back().is_none_or(is_operator);
        if self.names[last].span.end == span.end && follows_operator {
            return Some(last);
        }
        (self.names[first].span.start == span.start).then_some(first)
    }

    pub(super) fn resolve_expression(&mut self, span: Span, depth: usize) -> SymbolExprId {
        if span.start >= span.end || depth > MAX_DEPTH {
            return UNKNOWN;
        }
        if let Some(&name) = self.definitions.get(&span.start)
            && name == without_sigil(span.text(self.text))
        {
            return self.defined_expr(name, span.start);
        }
        match (self.name_at(span), self.value_of(span)) {
            (Some(index), _) if self.names[index].lookup != Lookup::NotAUse => {
                self.resolve_name(index, depth + 1)
            }
            (_, Some(value)) => self.resolve_once(value, depth + 1),
            _ => UNKNOWN,
        }
    }

    /// Resolves a value that several expressions may refer to, and caches the result.
    fn resolve_once(&mut self, value: &'a Value, depth: usize) -> SymbolExprId {
        if let Some(&cached) = self.value_exprs.get(&(value as *const Value)) {
            return cached;
        }
        // The placeholder stops the recursion if the value refers to itself.
        let placeholder = match value {
            Value::TypeParameter(name, _) => {
                let expr = SymbolExpr::TypeParameter(self.intern_name_at(*name), UNKNOWN);
                self.intern_expr(expr)
            }
            _ => UNKNOWN,
        };
        self.value_exprs.insert(value, placeholder);
        let expr = self.resolve_value(value, depth);
        self.value_exprs.insert(value, expr);
        expr
    }

    pub(super) fn resolve_value(&mut self, value: &'a Value, depth: usize) -> SymbolExprId {
        if depth > MAX_DEPTH {
            return UNKNOWN;
        }
        let depth = depth + 1;
        let expr = match value {
            Value::Unknown => return UNKNOWN,
            Value::SameAs(span) => return self.resolve_expression(*span, depth),
            Value::ImplicitName(word, at) => {
                return self.resolve_bare_name(word, at.start, true, depth);
            }
            Value::ResultOf(call) => return self.resolve_call(*call, depth),
            Value::Expected(span) => return self.resolve_expected(*span, depth),
            Value::List(items) => return self.resolve_list(items, depth),
            Value::Either(alternatives) => {
                let resolve = |alternative| self.resolve_value(alternative, depth);
                let alternatives = alternatives.iter().map(resolve).collect();
                return self.intern_either(alternatives);
            }
            Value::Builtin(name) => SymbolExpr::Builtin(self.intern_name(name)),
            Value::Primitive(name) => SymbolExpr::Builtin(self.intern_name_at(*name)),
            Value::Member(owner, name) => {
                SymbolExpr::Member(self.resolve_value(owner, depth), self.intern_name_at(*name))
            }
            Value::Parameter(function, position) => {
                SymbolExpr::Parameter(self.resolve_value(function, depth), *position)
            }
            Value::Item(tuple, position) => {
                SymbolExpr::Item(self.resolve_value(tuple, depth), *position)
            }
            Value::Generic(base, arguments) => SymbolExpr::Generic(
                self.resolve_value(base, depth),
                self.resolve_list(arguments, depth),
            ),
            Value::TypeParameter(name, bounds) => SymbolExpr::TypeParameter(
                self.intern_name_at(*name),
                self.resolve_list(bounds, depth),
            ),
            Value::SelfType(bound) => {
                let bound = self.resolve_value(bound, depth);
                SymbolExpr::TypeParameter(self.intern_name("Self"), self.intern_list(vec![bound]))
            }
            Value::Function(parameters, result) => SymbolExpr::Function(
                self.resolve_list(parameters, depth),
                self.resolve_value(result, depth),
            ),
            Value::Record(members) => SymbolExpr::Record(self.resolve_list(members, depth)),
            Value::Named(name, value) => {
                SymbolExpr::Named(self.intern_name_at(*name), self.resolve_value(value, depth))
            }
            Value::Unary(operator, operand) => {
                SymbolExpr::Unary(*operator, self.resolve_value(operand, depth))
            }
        };
        self.intern_expr(expr)
    }

    pub(super) fn resolve_list(&mut self, items: &'a [Value], depth: usize) -> SymbolExprId {
        let items = items.iter().map(|item| self.resolve_value(item, depth)).collect();
        self.intern_list(items)
    }

    /// Returns the expression for the name at `index`, and caches it.
    pub(super) fn resolve_name(&mut self, index: usize, depth: usize) -> SymbolExprId {
        if let Some(cached) = self.name_exprs[index] {
            return cached;
        }
        let NameUse { span, lookup, .. } = self.names[index];
        let name = without_sigil(span.text(self.text));
        let expr = match lookup {
            Lookup::Scopes => self.resolve_bare_name(name, span.start, true, depth),
            Lookup::SkipVariables => self.resolve_bare_name(name, span.start, false, depth),
            Lookup::Free => self.unbound_expr(name, span.start, depth),
            Lookup::Global => self.free_expr(name),
            Lookup::MemberOf(receiver) | Lookup::ThroughPointer(receiver) => {
                let mut owner = self.resolve_expression(receiver, depth);
                if matches!(lookup, Lookup::ThroughPointer(_)) {
                    owner = self.intern_expr(SymbolExpr::Unary(Operator::Deref, owner));
                }
                let member = SymbolExpr::Member(owner, self.intern_name(name));
                self.intern_expr(member)
            }
            Lookup::QualifiedBy(qualifier) => {
                let member = SymbolExpr::Qualified(
                    self.resolve_expression(qualifier, depth),
                    self.intern_name(name),
                );
                self.intern_expr(member)
            }
            Lookup::NotAUse => UNKNOWN,
        };
        *self.name_exprs[index].insert(expr)
    }

    /// Resolves a name that has no receiver by looking it up in the scopes around the offset `at`.
    fn resolve_bare_name(
        &mut self,
        name: &'a str,
        at: u32,
        include_variables: bool,
        depth: usize,
    ) -> SymbolExprId {
        let mut candidates = mem::take(&mut self.candidates);
        self.bindings.look_up(name, at, include_variables, &mut candidates);
        let is_variable = |binding: &Binding| matches!(binding.target, BindingTarget::Variable(_));
        let are_variables = candidates.iter().all(is_variable);
        let expr = match candidates[..] {
            [] => self.unbound_expr(name, at, depth),
            [only] => self.resolve_binding(name, &only, depth),
            _ if candidates.len() <= MAX_ALTERNATIVES => {
                // Variables sort last, because the first alternative names the whole expression.
                candidates.sort_by_key(is_variable);
                let resolve = |binding| self.resolve_binding(name, binding, depth);
                let alternatives = candidates.iter().map(resolve).collect();
                self.intern_either(alternatives)
            }
            _ if are_variables => UNKNOWN,
            _ => self.free_expr(name),
        };
        self.candidates = candidates;
        expr
    }

    fn resolve_binding(
        &mut self,
        name: &'a str,
        binding: &Binding<'a>,
        depth: usize,
    ) -> SymbolExprId {
        match binding.target {
            BindingTarget::Definition(at) => self.defined_expr(name, at),
            BindingTarget::Import(position) => self.intern_expr(SymbolExpr::Imported(position)),
            BindingTarget::Variable(Value::Unknown) | BindingTarget::Outer => UNKNOWN,
            BindingTarget::Variable(value)
            | BindingTarget::Reassignment(value)
            | BindingTarget::Alias(value)
            | BindingTarget::Type(value) => self.resolve_once(value, depth + 1),
        }
    }

    /// Returns the expression for a name at the offset `at` that no scope binds.
    fn unbound_expr(&mut self, name: &'a str, at: u32, depth: usize) -> SymbolExprId {
        let Some(scope) = self.member_scopes.innermost(at) else { return self.free_expr(name) };
        let scoped = SymbolExpr::Scoped(self.intern_name(name), self.scope_owners(scope, depth));
        self.intern_expr(scoped)
    }

    /// Returns the list of the owners of a member scope and of the scopes around it.
    fn scope_owners(&mut self, index: usize, depth: usize) -> SymbolExprId {
        if let Some(&cached) = self.scope_exprs.get(&index) {
            return cached;
        }
        let scope = self.member_scopes.get(index);
        let outer = match scope.parent {
            Some(parent) if depth < MAX_DEPTH => self.scope_owners(parent, depth + 1),
            Some(_) => self.intern_list(vec![UNKNOWN]),
            None => self.intern_list(Vec::new()),
        };
        // A name in the description of the owner sees only the outer scopes.
        self.scope_exprs.insert(index, outer);
        let owners = SymbolExpr::List(self.resolve_value(scope.owner, depth), outer);
        let owners = self.intern_expr(owners);
        self.scope_exprs.insert(index, owners);
        owners
    }

    pub(super) fn free_expr(&mut self, name: &'a str) -> SymbolExprId {
        let name = self.intern_name(name);
        self.intern_expr(SymbolExpr::Free(name))
    }

    fn defined_expr(&mut self, name: &'a str, at: u32) -> SymbolExprId {
        let name = self.intern_name(name);
        self.intern_expr(SymbolExpr::Defined(name, self.line_of(at)))
    }

    pub(super) fn line_of(&self, byte: u32) -> u32 {
        self.newlines.partition_point(|&newline| newline < byte) as u32 + 1
    }

    pub(super) fn intern_name(&mut self, name: &'a str) -> NameId {
        *self.name_ids.entry(name).or_insert_with(|| self.uses.names.push(name))
    }

    pub(super) fn intern_name_at(&mut self, span: Span) -> NameId {
        self.intern_name(without_sigil(span.text(self.text)))
    }

    pub(super) fn intern_list(&mut self, items: Vec<SymbolExprId>) -> SymbolExprId {
        let empty = self.intern_expr(SymbolExpr::Empty);
        items.into_iter().rfold(empty, |rest, item| self.intern_expr(SymbolExpr::List(item, rest)))
    }

    fn intern_either(&mut self, alternatives: Vec<SymbolExprId>) -> SymbolExprId {
        let distinct = (0..alternatives.len())
            .filter(|&index| !alternatives[..index].contains(&alternatives[index]));
        let combine = |first, second| self.intern_expr(SymbolExpr::Either(first, second));
        distinct.map(|index| alternatives[index]).reduce(combine).unwrap_or(UNKNOWN)
    }

    /// Returns the id of an expression. An operation on an unknown operand is itself unknown.
    pub(super) fn intern_expr(&mut self, expr: SymbolExpr) -> SymbolExprId {
        match expr {
            SymbolExpr::Unary(Operator::Optional | Operator::Spread, _) => {}
            SymbolExpr::Unary(_, UNKNOWN)
            | SymbolExpr::Generic(UNKNOWN, _)
            | SymbolExpr::Item(UNKNOWN, _)
            | SymbolExpr::Parameter(UNKNOWN, _) => return UNKNOWN,
            _ => {}
        }
        *self.expr_ids.entry(expr).or_insert_with(|| {
            self.uses.exprs.push(expr);
            self.uses.exprs.len() as u32 - 1
        })
    }
}

/// Iterates over all bindings in the file, including those that imports create.
fn all_bindings<'a>(
    raw_uses: &'a RawUses,
    definitions: &'a FxHashMap<u32, &'a str>,
    text: &'a str,
) -> impl Iterator<Item = (&'a str, Binding<'a>)> {
    let variables = raw_uses.bindings.iter().map(move |binding| {
        let at = binding.span.start;
        let target = match &binding.bound_to {
            BoundTo::Outer => BindingTarget::Outer,
            BoundTo::Reassignment(value) => BindingTarget::Reassignment(value),
            _ if binding.implicit_name.is_none() && definitions.contains_key(&at) => {
                BindingTarget::Definition(at)
            }
            BoundTo::Value(value) => BindingTarget::Variable(value),
            BoundTo::Alias(value) => BindingTarget::Alias(value),
            BoundTo::Type(value) => BindingTarget::Type(value),
        };
        let name = binding.implicit_name.unwrap_or_else(|| without_sigil(binding.span.text(text)));
        let at = binding.scope_at.unwrap_or(at);
        (
            name,
            Binding {
                name_at: binding.span.start,
                at,
                visible_from: binding.visible_from,
                shadows: binding.shadows,
                target,
            },
        )
    });
    let bound_imports = (0..).zip(&raw_uses.imports).filter(|(_, import)| import.binds);
    let imports = bound_imports.map(|(position, import)| {
        let name = if import.alias.is_empty() { &import.name } else { &import.alias };
        let target = BindingTarget::Import(position);
        (
            name.as_str(),
            Binding { name_at: import.at, at: import.at, visible_from: 0, shadows: false, target },
        )
    });
    variables.chain(imports)
}
