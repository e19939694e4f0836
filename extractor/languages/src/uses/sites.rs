//! Builds a file's final [`Uses`] from what the rules recorded.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use xerj_proto::uses::{Fact, FactKind, Import, SymbolExpr, SymbolExprId, UseRole, UseSite, Uses};

use super::bindings::{Binding, BindingTarget};
use super::raw::{FactSubject, NameUse, RawCall, RawFact, RawImport};
use super::symbol_exprs::{ExprBuilder, NO_NAME, UNKNOWN};
use super::words::without_sigil;
use super::{Lookup, RawUses, Span, Value};
use crate::raw_definition::RawDefinition;

/// Builds the final uses of `text` from what the rules recorded. `entries` are the definitions in
/// the same text.
pub(crate) fn build_uses(mut raw_uses: RawUses, entries: &[RawDefinition], text: &str) -> Uses {
    let definitions = entries.iter().filter(|entry| entry.kind().is_some());
    let definitions: FxHashMap<_, _> =
        definitions.map(|entry| (entry.name_at as u32, entry.name.as_str())).collect();
    normalize_imports(&mut raw_uses.imports);
    raw_uses.values.sort_by_key(|(span, _)| (span.end, span.start));
    let names = merge_duplicates(mem::take(&mut raw_uses.names));
    let scopes = mem::take(&mut raw_uses.scopes);
    let mut builder = ExprBuilder::new(&raw_uses, names, scopes, &definitions, text);
    for &(expression, role) in &raw_uses.roles {
        if let Some(index) = builder.last_name_of(expression) {
            builder.names[index].role = builder.names[index].role.max(role);
        }
    }
    raw_uses.imports.iter().for_each(|import| builder.add_import(import));
    builder.add_sites(&raw_uses.calls);
    raw_uses.facts.iter().for_each(|fact| builder.add_fact(fact));
    let mut uses = builder.uses;
    uses.sites.sort();
    uses.sites.dedup();
    // The supertypes on one line keep their order, because it decides which member is inherited.
    let mut seen = FxHashSet::default();
    uses.facts.retain(|fact| seen.insert(*fact));
    uses.facts.sort_by_key(|fact| fact.line);
    uses
}

/// Sorts the imports in file order, and removes duplicates and those that name nothing.
fn normalize_imports(imports: &mut Vec<RawImport>) {
    fn key(import: &RawImport) -> (u32, &str, &str) {
        (import.at, &import.module, &import.name)
    }
    imports.sort_by(|left, right| key(left).cmp(&key(right)));
    imports.dedup_by(|left, right| key(left) == key(right));
    imports.retain(|import| !import.module.is_empty() || !import.name.is_empty());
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

impl<'a> ExprBuilder<'a> {
    /// Adds a use site for each recorded name that is a real use, and for each call without a name.
    fn add_sites(&mut self, calls: &'a [RawCall]) {
        let mut calls_by_name = FxHashMap::default();
        let mut implicit_calls = Vec::new();
        for call in calls {
            match call.callee {
                Value::SameAs(callee)
                    if callee.start >= call.span.start && callee.end <= call.span.end =>
                {
                    calls_by_name.extend(self.last_name_of(callee).map(|index| (index, call)));
                }
                _ => implicit_calls.push(call),
            }
        }
        let mut call_sites = Vec::new();
        let mut lines_above = 0;
        for index in 0..self.names.len() {
            let NameUse { span, role, .. } = self.names[index];
            let expr = self.site_expr(index);
            if expr == UNKNOWN {
                continue;
            }
            while self.newlines.get(lines_above).is_some_and(|&newline| newline < span.start) {
                lines_above += 1;
            }
            if role == UseRole::Call
                && let Some(&call) = calls_by_name.get(&index)
            {
                call_sites.push((self.uses.sites.len(), call));
            }
            let line = lines_above as u32 + 1;
            self.push_site(line, expr, role);
        }
        for call in implicit_calls {
            let expr = self.resolve_value(&call.callee, 0);
            if self.uses.name_of(expr) != NO_NAME {
                call_sites.push((self.uses.sites.len(), call));
                self.push_site(self.line_of(call.span.start), expr, UseRole::Call);
            }
        }
        // Arguments come last, so that the names in them have been resolved in file order, without
        // deep recursion.
        for (site, call) in call_sites {
            self.uses.sites[site].arguments = self.resolve_arguments(call, 0);
        }
    }

    fn push_site(&mut self, line: u32, expr: SymbolExprId, role: UseRole) {
        self.uses.sites.push(UseSite { line, expr, role, arguments: UNKNOWN });
    }

    /// Returns the expression for the use of the name at `index`. It is unknown if the name is a
    /// definition or a local variable, or was marked as not being a use.
    fn site_expr(&mut self, index: usize) -> SymbolExprId {
        let NameUse { span, role, lookup } = self.names[index];
        let name = without_sigil(span.text(self.text));
        let starts = [span.start, span.end - name.len() as u32];
        let is_defined =
            |at| self.definitions.get(at).is_some_and(|defined| defined.contains(name));
        if lookup == Lookup::NotAUse || starts.iter().any(is_defined) {
            return UNKNOWN;
        }
        let expr = self.resolve_name(index, 0);
        let has_name = self.uses.name_of(expr) != NO_NAME;
        if !matches!(lookup, Lookup::Scopes | Lookup::SkipVariables) {
            return expr;
        }
        self.bindings.look_up(name, span.start, lookup == Lookup::Scopes, &mut self.candidates);
        // After `total = tax.total`, a use of the variable also counts as a use of the member.
        let is_local = |binding: &Binding| match binding.target {
            BindingTarget::Variable(Value::SameAs(value)) => {
                let before_name = value.text(self.text).strip_suffix(name);
                !before_name.is_some_and(|prefix| prefix.ends_with('.'))
            }
            BindingTarget::Variable(Value::Member(_, member)) => member.text(self.text) != name,
            target => matches!(target, BindingTarget::Variable(_) | BindingTarget::Type(_)),
        };
        if !self.candidates.is_empty() && self.candidates.iter().all(is_local) {
            // Calling a variable that holds a named function is a call of that function.
            return if role == UseRole::Call && has_name { expr } else { UNKNOWN };
        }
        // A variable that is bound twice may refer both to a member and to a value that has no
        // name. A use site needs a name, so the variable's own is used.
        if has_name { expr } else { self.free_expr(name) }
    }

    fn add_import(&mut self, import: &'a RawImport) {
        let line = self.line_of(import.at);
        let alias = if import.alias == import.name { "" } else { &import.alias };
        let module = self.intern_name(&import.module);
        let name = self.intern_name(&import.name);
        let alias = self.intern_name(alias);
        let RawImport { is_wildcard, is_reexport, .. } = *import;
        if name != NO_NAME || alias != NO_NAME {
            let expr = self.intern_expr(SymbolExpr::Imported(self.uses.imports.len() as u32));
            self.push_site(line, expr, UseRole::Import);
        }
        self.uses.imports.push(Import { line, module, name, alias, is_wildcard, is_reexport });
    }

    fn add_fact(&mut self, fact: &'a RawFact) {
        let (subject, at) = match &fact.subject {
            FactSubject::Expression(span) => (self.resolve_expression(*span, 0), span.start),
            FactSubject::Name(name) => (self.free_expr(name), 0),
        };
        // Most facts matter only if they are about a definition, not about a local variable.
        let is_needed = match (fact.kind, self.uses.expr(subject)) {
            (FactKind::Supertype, _) | (_, SymbolExpr::Defined(..)) => true,
            (FactKind::Type, SymbolExpr::Member(owner, _)) => owner != UNKNOWN,
            (FactKind::Export | FactKind::Package | FactKind::FileLocal, _) => subject != UNKNOWN,
            _ => false,
        };
        if !is_needed {
            return;
        }
        let object_span = fact.object.argument_span().unwrap_or(Span::UNKNOWN);
        let mut object = self.resolve_value(&fact.object, 0);
        if object == UNKNOWN && fact.kind == FactKind::Supertype {
            object =
                self.last_name_of(object_span).map_or(UNKNOWN, |index| self.resolve_name(index, 0));
            if object == UNKNOWN {
                return;
            }
        }
        let line = self.line_of(at.max(object_span.start));
        self.uses.facts.push(Fact { line, kind: fact.kind, subject, object });
    }
}
