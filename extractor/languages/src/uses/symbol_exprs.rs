//! Resolves the recorded names into symbol expressions, and builds the file's [`Uses`].
//!
//! A `SymbolExpr` describes what a name refers to as far as this file can tell, for example "the
//! member `total` of the second import". Each name is looked up in the file's scopes. If it refers
//! to a local variable, the variable's value or type is resolved in its place.

use std::mem;

use rustc_hash::FxHashMap;
use xerj_proto::uses::{
    Fact, FactKind, Import, NameId, SymbolExpr, SymbolExprId, UseRole, UseSite, Uses,
};

use super::bindings::{Binding, BindingTable, BindingTarget, MAX_ALTERNATIVES};
use super::raw::{BoundTo, FactSubject, NameUse, RawFact, RawImport};
use super::words::without_sigil;
use super::{Lookup, RawUses, Span, Value};
use crate::raw_definition::RawDefinition;

const UNKNOWN: SymbolExprId = 0;
/// The maximum number of variables and wrappers through which a value is followed. The limit also
/// bounds the recursion.
const MAX_DEPTH: usize = 24;

/// Builds the final uses of `text` from what the rules recorded. `entries` are the definitions in
/// the same text.
pub(crate) fn build_uses(mut raw_uses: RawUses, entries: &[RawDefinition], text: &str) -> Uses {
    let definitions = entries.iter().filter(|entry| entry.kind().is_some());
    let definitions: FxHashMap<_, _> =
        definitions.map(|entry| (entry.name_at as u32, entry.name.as_str())).collect();
    raw_uses.imports.sort_by(|left, right| {
        (left.at, &left.module, &left.name).cmp(&(right.at, &right.module, &right.name))
    });
    raw_uses.imports.dedup_by(|left, right| {
        (left.at, &left.module, &left.name) == (right.at, &right.module, &right.name)
    });
    raw_uses.imports.retain(|import| !import.module.is_empty() || !import.name.is_empty());
    raw_uses.values.sort_by_key(|(span, _)| (span.end, span.start));
    let names = merge_duplicates(mem::take(&mut raw_uses.names));
    let scopes = mem::take(&mut raw_uses.scopes);
    let mut builder = UsesBuilder {
        text,
        newlines: memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect(),
        bindings: BindingTable::new(scopes, all_bindings(&raw_uses, &definitions, text)),
        definitions: &definitions,
        values: &raw_uses.values,
        name_exprs: vec![None; names.len()],
        names,
        variable_exprs: FxHashMap::default(),
        name_ids: FxHashMap::default(),
        expr_ids: FxHashMap::default(),
        candidates: Vec::new(),
        uses: Uses::default(),
    };
    // The empty name and the unknown expression must both get the id 0.
    builder.intern_name("");
    builder.intern_expr(SymbolExpr::Unknown);
    for &(expression, role) in &raw_uses.roles {
        if let Some(index) = builder.last_name_of(expression) {
            builder.names[index].role = builder.names[index].role.max(role);
        }
    }
    builder.add_sites();
    raw_uses.imports.iter().for_each(|import| builder.add_import(import));
    raw_uses.facts.iter().for_each(|fact| builder.add_fact(fact));
    let mut uses = builder.uses;
    uses.sites.sort();
    uses.sites.dedup();
    uses.facts.sort();
    uses.facts.dedup();
    uses
}

/// Sorts the names in file order, and merges the records for the same occurrence.
fn merge_duplicates(mut names: Vec<NameUse>) -> Vec<NameUse> {
    names.retain(|name| name.span.start < name.span.end);
    names.sort_by_key(|name| name.span);
    names.dedup_by(|next, kept| {
        let is_same = next.span == kept.span;
        if is_same {
            kept.role = kept.role.max(next.role);
            kept.lookup = kept.lookup.max(next.lookup);
        }
        is_same
    });
    names
}

/// Iterates over all bindings in the file, including those that imports create.
fn all_bindings<'a>(
    raw_uses: &'a RawUses,
    definitions: &'a FxHashMap<u32, &'a str>,
    text: &'a str,
) -> impl Iterator<Item = (&'a str, Binding)> {
    let variables = raw_uses.bindings.iter().map(move |binding| {
        let at = binding.span.start;
        let target = match binding.bound_to {
            BoundTo::Outer => BindingTarget::Outer,
            _ if binding.implicit_name.is_none() && definitions.contains_key(&at) => {
                BindingTarget::Definition(at)
            }
            BoundTo::Value(value) => BindingTarget::Variable(value),
        };
        let name = binding.implicit_name.unwrap_or_else(|| without_sigil(binding.span.text(text)));
        (name, Binding { at, visible_from: binding.visible_from, shadows: binding.shadows, target })
    });
    let bound_imports = (0..).zip(&raw_uses.imports).filter(|(_, import)| import.binds);
    let imports = bound_imports.map(|(position, import)| {
        let name = if import.alias.is_empty() { &import.name } else { &import.alias };
        let target = BindingTarget::Import(position);
        (name.as_str(), Binding { at: import.at, visible_from: 0, shadows: false, target })
    });
    // `const { total } = tax` defines a constant, and also makes `total` an alias of `tax.total`.
    let destructured = raw_uses.bindings.iter().filter_map(move |binding| {
        let BoundTo::Value(value @ Some(Value::DestructuredFrom(_))) = binding.bound_to else {
            return None;
        };
        let at = binding.span.start;
        let alias =
            Binding { at, visible_from: 0, shadows: false, target: BindingTarget::Variable(value) };
        Some((*definitions.get(&at)?, alias))
    });
    variables.chain(destructured).chain(imports)
}

/// Resolves names and interns the resulting names and expressions in `uses`.
struct UsesBuilder<'a> {
    text: &'a str,
    newlines: Vec<u32>,
    /// The name of each definition, by the offset of that name.
    definitions: &'a FxHashMap<u32, &'a str>,
    bindings: BindingTable<'a>,
    /// The recorded values, sorted by the end of their span and then by its start.
    values: &'a [(Span, Value)],
    names: Vec<NameUse>,
    /// The cached expression for each element of `names`.
    name_exprs: Vec<Option<SymbolExprId>>,
    /// The cached expression for each variable, by its offset and name.
    variable_exprs: FxHashMap<(u32, &'a str), SymbolExprId>,
    name_ids: FxHashMap<&'a str, NameId>,
    expr_ids: FxHashMap<SymbolExpr, SymbolExprId>,
    /// A buffer for the results of lookups, which is reused to avoid allocations.
    candidates: Vec<Binding>,
    uses: Uses,
}

impl<'a> UsesBuilder<'a> {
    /// Adds a use site for each recorded name that is a real use.
    fn add_sites(&mut self) {
        let mut lines_above = 0;
        for index in 0..self.names.len() {
            let NameUse { span, role, lookup } = self.names[index];
            if self.is_excluded(span, lookup) {
                continue;
            }
            while self.newlines.get(lines_above).is_some_and(|&newline| newline < span.start) {
                lines_above += 1;
            }
            let mut expr = self.resolve_name(index, 0);
            // A variable that is bound twice may refer both to a member and to a value that has no
            // name. A use site needs a name, so the variable's own is used.
            if lookup == Lookup::Scopes && self.is_nameless(expr) {
                expr = self.free_expr(without_sigil(span.text(self.text)));
            }
            if expr != UNKNOWN {
                self.uses.sites.push(UseSite { line: lines_above as u32 + 1, expr, role });
            }
        }
    }

    fn is_nameless(&self, expr: SymbolExprId) -> bool {
        let mut first = self.uses.expr(expr);
        while let SymbolExpr::Either(inner, _) = first {
            first = self.uses.expr(inner);
        }
        matches!(first, SymbolExpr::Unknown | SymbolExpr::Result(_) | SymbolExpr::Super(_))
    }

    /// Returns whether an occurrence is left out because it is a definition, a local variable, or
    /// was marked as not being a use.
    fn is_excluded(&mut self, span: Span, lookup: Lookup) -> bool {
        let name = without_sigil(span.text(self.text));
        let starts = [span.start, span.end - name.len() as u32];
        let is_defined =
            |at| self.definitions.get(at).is_some_and(|defined| defined.contains(name));
        if lookup == Lookup::Scopes {
            self.bindings.look_up(name, span.start, true, &mut self.candidates);
            // After `total = tax.total`, a use of the variable also counts as a use of the member.
            let is_variable = |binding: &Binding| match binding.target {
                BindingTarget::Variable(Some(Value::DestructuredFrom(_))) => false,
                BindingTarget::Variable(Some(Value::SameAs(value))) => {
                    let before_name = value.text(self.text).strip_suffix(name);
                    !before_name.is_some_and(|prefix| prefix.ends_with('.'))
                }
                target => matches!(target, BindingTarget::Variable(_)),
            };
            if !self.candidates.is_empty() && self.candidates.iter().all(is_variable) {
                return true;
            }
        }
        lookup == Lookup::NotAUse || starts.iter().any(is_defined)
    }

    fn add_import(&mut self, import: &'a RawImport) {
        let line = self.line_of(import.at);
        let alias = if import.alias == import.name { "" } else { &import.alias };
        let module = self.intern_name(&import.module);
        let name = self.intern_name(&import.name);
        let alias = self.intern_name(alias);
        let RawImport { is_wildcard, is_reexport, .. } = *import;
        if name != 0 || alias != 0 {
            let expr = self.intern_expr(SymbolExpr::Imported(self.uses.imports.len() as u32));
            self.uses.sites.push(UseSite { line, expr, role: UseRole::Import });
        }
        self.uses.imports.push(Import { line, module, name, alias, is_wildcard, is_reexport });
    }

    fn add_fact(&mut self, fact: &'a RawFact) {
        let (subject, at) = match &fact.subject {
            FactSubject::Expression(span) => (self.resolve_expression(*span, 0), span.start),
            FactSubject::Name(name) => (self.free_expr(name), 0),
        };
        let object = match (self.resolve_expression(fact.object, 0), fact.kind) {
            (UNKNOWN, FactKind::Supertype) => {
                self.last_name_of(fact.object).map_or(UNKNOWN, |index| self.resolve_name(index, 0))
            }
            (object, _) => object,
        };
        let is_needed = match fact.kind {
            FactKind::Supertype => object != UNKNOWN,
            FactKind::Type => {
                matches!(
                    self.uses.expr(subject),
                    SymbolExpr::Defined(..) | SymbolExpr::Member(1.., _)
                )
            }
            _ => subject != UNKNOWN,
        };
        if is_needed {
            let line = self.line_of(at.max(fact.object.start));
            self.uses.facts.push(Fact { line, kind: fact.kind, subject, object });
        }
    }

    fn value_of(&self, span: Span) -> Option<Value> {
        let key = |span: Span| (span.end, span.start);
        let first = self.values.partition_point(|(other, _)| key(*other) < key(span));
        self.values.get(first).filter(|(other, _)| *other == span).map(|(_, value)| *value)
    }

    fn name_at(&self, span: Span) -> Option<usize> {
        self.names.binary_search_by_key(&span, |name| name.span).ok()
    }

    /// Returns the index of the name that ends an expression. If it does not end in a name, as with
    /// `List<T>`, the name that starts it is used.
    fn last_name_of(&self, mut span: Span) -> Option<usize> {
        for _ in 0..MAX_DEPTH {
            if let Some(index) = self.name_at(span) {
                return Some(index);
            }
            match self.value_of(span) {
                Some(Value::SameAs(inner)) if inner != span => span = inner,
                Some(Value::SameAs(_)) | None => break,
                Some(_) => return None,
            }
        }
        let first = self.names.partition_point(|name| name.span.start < span.start);
        let last = self.names.partition_point(|name| name.span.start < span.end).checked_sub(1)?;
        let is_operator = |byte: u8| !byte.is_ascii_whitespace() && !b"([{".contains(&byte);
        let before_last = Span { end: self.names[last].span.start, ..span }.text(self.text);
        let follows_operator = before_last.bytes().next_back().is_none_or(is_operator);
        if first <= last && self.names[last].span.end == span.end && follows_operator {
            return Some(last);
        }
        (first <= last && self.names[first].span.start == span.start).then_some(first)
    }

    fn resolve_expression(&mut self, span: Span, depth: usize) -> SymbolExprId {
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
            (_, Some(value)) => self.resolve_value(value, span.start, depth + 1),
            _ => UNKNOWN,
        }
    }

    fn resolve_value(&mut self, value: Value, at: u32, depth: usize) -> SymbolExprId {
        let (span, wrap): (_, fn(SymbolExprId) -> SymbolExpr) = match value {
            Value::SameAs(span) => return self.resolve_expression(span, depth),
            Value::ImplicitName(word) => return self.resolve_bare_name(word, at, true, depth),
            Value::DestructuredFrom(_) => return UNKNOWN,
            Value::ResultOf(span) => (span, SymbolExpr::Result),
            Value::SupertypesOf(span) => (span, SymbolExpr::Super),
        };
        match self.resolve_expression(span, depth) {
            UNKNOWN => UNKNOWN,
            inner => self.intern_expr(wrap(inner)),
        }
    }

    /// Returns the expression for the name at `index`, and caches it.
    fn resolve_name(&mut self, index: usize, depth: usize) -> SymbolExprId {
        if let Some(cached) = self.name_exprs[index] {
            return cached;
        }
        let NameUse { span, lookup, .. } = self.names[index];
        let name = without_sigil(span.text(self.text));
        let expr = match lookup {
            Lookup::Scopes => self.resolve_bare_name(name, span.start, true, depth),
            Lookup::SkipVariables => self.resolve_bare_name(name, span.start, false, depth),
            Lookup::Free => self.free_expr(name),
            Lookup::MemberOf(receiver) => {
                let member = SymbolExpr::Member(
                    self.resolve_receiver(receiver, depth),
                    self.intern_name(name),
                );
                self.intern_expr(member)
            }
            Lookup::NotAUse => UNKNOWN,
        };
        *self.name_exprs[index].insert(expr)
    }

    /// Resolves the receiver of a member access. A variable whose type is defined in another file
    /// holds an instance, possibly of a subtype, so it is represented as the result of calling the
    /// type. This distinguishes `context.exit` from `click.Context.exit`.
    fn resolve_receiver(&mut self, receiver: Span, depth: usize) -> SymbolExprId {
        let expr = self.resolve_expression(receiver, depth);
        let mut head = self.uses.expr(expr);
        for _ in 0..MAX_DEPTH {
            let SymbolExpr::Member(owner, _) = head else { break };
            head = self.uses.expr(owner);
        }
        let is_looked_up = |index: usize| self.names[index].lookup == Lookup::Scopes;
        if !matches!(head, SymbolExpr::Free(_) | SymbolExpr::Imported(_))
            || !self.name_at(receiver).is_some_and(is_looked_up)
        {
            return expr;
        }
        self.bindings.look_up(receiver.text(self.text), receiver.start, true, &mut self.candidates);
        let is_variable = self
            .candidates
            .iter()
            .any(|binding| matches!(binding.target, BindingTarget::Variable(_)));
        if is_variable { self.intern_expr(SymbolExpr::Result(expr)) } else { expr }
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
        let expr =
            if candidates.is_empty() || (candidates.len() > MAX_ALTERNATIVES && !are_variables) {
                self.free_expr(name)
            } else if candidates.len() > MAX_ALTERNATIVES {
                UNKNOWN
            } else {
                // Variables sort last, because the first alternative names the whole expression.
                candidates.sort_by_key(is_variable);
                let mut combined = None;
                for binding in &candidates {
                    let next = self.resolve_binding(name, binding, depth);
                    combined = Some(match combined {
                        Some(combined) if combined != next => {
                            self.intern_expr(SymbolExpr::Either(combined, next))
                        }
                        _ => next,
                    });
                }
                combined.unwrap_or(UNKNOWN)
            };
        self.candidates = candidates;
        expr
    }

    fn resolve_binding(&mut self, name: &'a str, binding: &Binding, depth: usize) -> SymbolExprId {
        match binding.target {
            BindingTarget::Definition(at) => self.defined_expr(name, at),
            BindingTarget::Import(position) => self.intern_expr(SymbolExpr::Imported(position)),
            BindingTarget::Variable(None) | BindingTarget::Outer => UNKNOWN,
            BindingTarget::Variable(Some(value)) => {
                if let Some(&cached) = self.variable_exprs.get(&(binding.at, name)) {
                    return cached;
                }
                // The placeholder stops the recursion if the value refers to the variable itself.
                self.variable_exprs.insert((binding.at, name), UNKNOWN);
                let expr = if let Value::DestructuredFrom(owner) = value {
                    let owner = self.resolve_expression(owner, depth + 1);
                    let name = self.intern_name(name);
                    self.intern_expr(SymbolExpr::Member(owner, name))
                } else {
                    self.resolve_value(value, binding.at, depth + 1)
                };
                self.variable_exprs.insert((binding.at, name), expr);
                expr
            }
        }
    }

    fn free_expr(&mut self, name: &'a str) -> SymbolExprId {
        let name = self.intern_name(name);
        self.intern_expr(SymbolExpr::Free(name))
    }

    fn defined_expr(&mut self, name: &'a str, at: u32) -> SymbolExprId {
        let name = self.intern_name(name);
        self.intern_expr(SymbolExpr::Defined(name, self.line_of(at)))
    }

    fn line_of(&self, byte: u32) -> u32 {
        self.newlines.partition_point(|&newline| newline < byte) as u32 + 1
    }

    fn intern_name(&mut self, name: &'a str) -> NameId {
        *self.name_ids.entry(name).or_insert_with(|| self.uses.names.push(name))
    }

    fn intern_expr(&mut self, expr: SymbolExpr) -> SymbolExprId {
        *self.expr_ids.entry(expr).or_insert_with(|| {
            self.uses.exprs.push(expr);
            self.uses.exprs.len() as u32 - 1
        })
    }
}
