//! Resolves recorded calls, and the types that they expect of their arguments.

use rustc_hash::FxHashMap;
use xerj_proto::uses::{SymbolExpr, SymbolExprId};

use super::raw::{RawCall, RawUses};
use super::symbol_exprs::{ExprBuilder, UNKNOWN};
use super::{Span, Value};

/// The recorded calls of a file, by their span and by the spans of their arguments.
pub(super) struct CallTable<'a> {
    by_span: FxHashMap<Span, &'a RawCall>,
    /// The call and the position of each argument.
    arguments: FxHashMap<Span, (&'a RawCall, u32)>,
    expected: FxHashMap<Span, &'a Value>,
    /// The cached expression for each call.
    results: FxHashMap<Span, SymbolExprId>,
}

impl<'a> CallTable<'a> {
    pub(super) fn new(raw_uses: &'a RawUses) -> Self {
        let mut arguments = FxHashMap::default();
        for call in &raw_uses.calls {
            for (position, argument) in (0..).zip(call.arguments.iter().flatten()) {
                arguments.extend(argument.argument_span().map(|span| (span, (call, position))));
            }
        }
        Self {
            by_span: raw_uses.calls.iter().map(|call| (call.span, call)).collect(),
            arguments,
            expected: raw_uses.expected.iter().map(|(span, value)| (*span, value)).collect(),
            results: FxHashMap::default(),
        }
    }
}

impl<'a> ExprBuilder<'a> {
    /// Returns the expression for the result of the call at `span`.
    pub(super) fn resolve_call(&mut self, span: Span, depth: usize) -> SymbolExprId {
        if let Some(&cached) = self.calls.results.get(&span) {
            return cached;
        }
        let Some(&call) = self.calls.by_span.get(&span) else { return UNKNOWN };
        // The placeholder stops the recursion if the call depends on its own result.
        self.calls.results.insert(span, UNKNOWN);
        let expr = match self.resolve_value(&call.callee, depth) {
            UNKNOWN => UNKNOWN,
            callee => {
                let arguments = self.resolve_arguments(call, depth);
                self.intern_expr(SymbolExpr::Call(callee, arguments))
            }
        };
        self.calls.results.insert(span, expr);
        expr
    }

    pub(super) fn resolve_arguments(&mut self, call: &'a RawCall, depth: usize) -> SymbolExprId {
        call.arguments.as_ref().map_or(UNKNOWN, |arguments| self.resolve_list(arguments, depth))
    }

    /// Returns the expression for the type that is expected of the expression at `span`.
    pub(super) fn resolve_expected(&mut self, span: Span, depth: usize) -> SymbolExprId {
        if let Some(&expected) = self.calls.expected.get(&span) {
            return self.resolve_value(expected, depth);
        }
        let Some(&(call, position)) = self.calls.arguments.get(&span) else { return UNKNOWN };
        let callee = self.resolve_value(&call.callee, depth);
        if callee == UNKNOWN {
            return UNKNOWN;
        }
        let resolve = |argument: &'a Value| {
            let argument_span = argument.argument_span();
            match argument_span.and_then(|span| self.value_of(span)) {
                // The result of a lambda may depend on the very type that is being described.
                Some(Value::Function(parameters, _)) => {
                    let parameters = self.intern_list(vec![UNKNOWN; parameters.len()]);
                    let lambda = self.intern_expr(SymbolExpr::Function(parameters, UNKNOWN));
                    self.named_like(argument, lambda)
                }
                _ if argument_span == Some(span) => self.named_like(argument, UNKNOWN),
                _ => self.resolve_value(argument, depth),
            }
        };
        let arguments = call.arguments.iter().flatten().map(resolve).collect();
        let arguments = self.intern_list(arguments);
        let call = self.intern_expr(SymbolExpr::Call(callee, arguments));
        self.intern_expr(SymbolExpr::Expected(call, position))
    }

    /// Gives `expr` the name of `argument`, if that is a named argument.
    fn named_like(&mut self, argument: &Value, expr: SymbolExprId) -> SymbolExprId {
        let Value::Named(name, _) = argument else { return expr };
        let name = self.intern_name_at(*name);
        self.intern_expr(SymbolExpr::Named(name, expr))
    }
}
