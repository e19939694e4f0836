//! A text form of [`Uses`], for snapshot tests and for debugging a language's rules.

use std::fmt::{self, Display, Formatter};

use crate::uses::{SymbolExpr, SymbolExprId, UseRole, Uses};

/// Parts of an expression that are nested deeper than this are printed as `…`.
const MAX_DEPTH: usize = 8;

/// Prints one row for each source line, with its imports, facts and use sites. `f@3` is the `f`
/// that is defined on line 3, and `{m:f}` is the `f` that is imported from `m`. `~f` may be a
/// member of an enclosing class or namespace, and `#int` is a built-in type.
impl Display for Uses {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let imports = self.imports.iter().map(|import| {
            let part = |word, name| match self.names.get(name) {
                "" => String::new(),
                name => format!("{word}{name}"),
            };
            let verb = if import.is_reexport { "reexport" } else { "import" };
            let module = part(" ", import.module);
            let wildcard = if import.is_wildcard { ":*" } else { "" };
            let name = part(":", import.name);
            let alias = part(" as ", import.alias);
            (import.line, format!("{verb}{module}{wildcard}{name}{alias}"))
        });
        let facts = self.facts.iter().map(|fact| {
            let subject = self.format_expr(fact.subject, 0);
            let object = self.format_expr(fact.object, 0);
            (fact.line, format!("{:?}({subject}, {object})", fact.kind))
        });
        let sites = self.sites.iter().filter_map(|site| {
            let role = match (site.role, self.expr(site.expr)) {
                (UseRole::Import, SymbolExpr::Imported(_)) => return None,
                (UseRole::Other, _) => "",
                (UseRole::Call, _) => "call ",
                (UseRole::Supertype, _) => "supertype ",
                (UseRole::Import, _) => "imported ",
            };
            let arguments = match site.arguments {
                0 => String::new(),
                list => format!("({})", self.format_expr(list, 0)),
            };
            Some((site.line, format!("{role}{}{arguments}", self.format_expr(site.expr, 0))))
        });
        let mut items: Vec<_> = imports.chain(facts).chain(sites).collect();
        items.sort_by_key(|(line, _)| *line);
        for row in items.chunk_by(|(left_line, _), (right_line, _)| left_line == right_line) {
            let texts: Vec<_> = row.iter().map(|(_, text)| text.as_str()).collect();
            writeln!(formatter, "{}: {}", row[0].0, texts.join("; "))?;
        }
        Ok(())
    }
}

impl Uses {
    /// Formats one expression, which is nested `depth` levels deep.
    pub fn format_expr(&self, id: SymbolExprId, depth: usize) -> String {
        let inner = |id| self.format_expr(id, depth + 1);
        match self.expr(id) {
            _ if depth > MAX_DEPTH => "…".into(),
            SymbolExpr::Unknown => "?".into(),
            SymbolExpr::Free(name) => self.names.get(name).into(),
            SymbolExpr::Defined(name, line) => format!("{}@{line}", self.names.get(name)),
            SymbolExpr::Imported(position) => {
                let import = self.imports.get(position as usize).copied().unwrap_or_default();
                format!("{{{}:{}}}", self.names.get(import.module), self.names.get(import.name))
            }
            SymbolExpr::Member(owner, name) => format!("{}.{}", inner(owner), self.names.get(name)),
            SymbolExpr::Qualified(owner, name) => {
                format!("{}::{}", inner(owner), self.names.get(name))
            }
            SymbolExpr::Scoped(name, _) => format!("~{}", self.names.get(name)),
            SymbolExpr::Builtin(name) => format!("#{}", self.names.get(name)),
            SymbolExpr::Call(callee, 0) => format!("{}()", inner(callee)),
            SymbolExpr::Call(callee, arguments) => {
                format!("{}({})", inner(callee), inner(arguments))
            }
            SymbolExpr::Expected(call, position) => {
                format!("expected({}, {position})", inner(call))
            }
            SymbolExpr::Parameter(function, position) => {
                format!("parameter({}, {position})", inner(function))
            }
            SymbolExpr::Item(tuple, position) => format!("{}.{position}", inner(tuple)),
            SymbolExpr::Generic(base, arguments) => {
                format!("{}<{}>", inner(base), inner(arguments))
            }
            SymbolExpr::TypeParameter(name, bounds) => {
                format!("<{}: {}>", self.names.get(name), inner(bounds))
            }
            SymbolExpr::Function(parameters, result) => {
                format!("fn({}) -> {}", inner(parameters), inner(result))
            }
            SymbolExpr::Record(members) => format!("{{{}}}", inner(members)),
            SymbolExpr::Named(name, value) => format!("{}={}", self.names.get(name), inner(value)),
            SymbolExpr::Unary(operator, operand) => {
                format!("{}({})", format!("{operator:?}").to_lowercase(), inner(operand))
            }
            SymbolExpr::List(..) | SymbolExpr::Empty => {
                self.items(id).map(inner).collect::<Vec<_>>().join(", ")
            }
            SymbolExpr::Either(first, second) => format!("({}|{})", inner(first), inner(second)),
        }
    }
}
