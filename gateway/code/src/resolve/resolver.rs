//! Evaluates the stored expression for the use of a name, to find the definitions that it refers
//! to.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId, UseRole, UseSite};

use super::family::LanguageFamily;
use super::source::{SourceFile, SymbolDef};
use super::source_cache::SourceCache;

/// The maximum number of steps for resolving one use. Imports and types can form cycles and can fan
/// out.
const MAX_STEPS: u32 = 4000;
const MAX_DEPTH: u32 = 48;

/// One thing that an expression may refer to.
#[derive(Clone)]
pub(crate) enum Target {
    /// A definition in an indexed file.
    Definition(SymbolDef),
    /// A whole file, used as a module.
    Module(Arc<SourceFile>),
    /// A directory that is a Go package, or a Python package without an `__init__.py`.
    Folder(LanguageFamily, String),
    /// An attribute that a class creates by assigning to `self.name`. It holds the file, and the
    /// type expression and line of each assignment.
    Attribute(Arc<SourceFile>, Vec<(SymbolExprId, u32)>),
    /// Something that is certainly not in the index, such as the standard library.
    External,
    /// Resolution failed, so the expression may refer to anything.
    Unknown,
}

/// Everything that an expression may refer to. A lookup returns an empty list if the name is
/// certainly absent.
pub(crate) type Targets = Vec<Target>;

pub(crate) fn unknown() -> Targets {
    vec![Target::Unknown]
}

pub(crate) fn or_unknown(targets: Targets) -> Targets {
    if targets.is_empty() { unknown() } else { targets }
}

pub(crate) fn definitions(defs: impl IntoIterator<Item = SymbolDef>) -> Targets {
    defs.into_iter().map(Target::Definition).collect()
}

impl Target {
    pub(crate) fn definition(&self) -> Option<&SymbolDef> {
        if let Self::Definition(def) = self { Some(def) } else { None }
    }
}

/// Resolves expressions on one thread, and bounds the work for each of them.
pub(crate) struct Resolver<'a> {
    pub(crate) cache: &'a SourceCache<'a>,
    steps_left: Cell<u32>,
    depth: Cell<u32>,
    /// The stack of lookups in progress, each a file path and a qualified name. It is used to
    /// detect import cycles.
    pub(crate) pending: RefCell<Vec<(String, String)>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(cache: &'a SourceCache<'a>) -> Self {
        Self { cache, steps_left: Cell::new(0), depth: Cell::new(0), pending: RefCell::default() }
    }

    /// Runs one step of a resolution. Returns `Unknown` instead if the step or depth limit is
    /// reached, or if the request was cancelled.
    pub(crate) fn step(&self, run: impl FnOnce() -> Targets) -> Targets {
        let depth = self.depth.get();
        let steps_left = if depth == 0 { MAX_STEPS } else { self.steps_left.get() };
        if steps_left == 0 || depth == MAX_DEPTH || self.cache.is_cancelled() {
            return unknown();
        }
        self.steps_left.set(steps_left - 1);
        self.depth.set(depth + 1);
        let targets = run();
        self.depth.set(depth);
        targets
    }

    /// Resolves each use in `sites`, and returns it with its targets.
    pub(crate) fn resolve_sites<'s>(
        &self,
        source: &Arc<SourceFile>,
        sites: impl Iterator<Item = &'s UseSite>,
    ) -> Vec<(UseSite, Targets)> {
        // In other languages, an expression resolves in the same way anywhere in its file.
        let depends_on_line = matches!(source.family, LanguageFamily::Java | LanguageFamily::Rust);
        let mut resolved = HashMap::new();
        let resolve = |site: &UseSite| {
            let line = if depends_on_line { site.line } else { 0 };
            let key = (site.expr, site.role as u8, line);
            let targets = resolved.entry(key).or_insert_with(|| {
                let targets = self.resolve(source, site.expr, site.line);
                self.with_alias_targets(filter_by_role(targets, site.role))
            });
            (*site, targets.clone())
        };
        sites.map(resolve).collect()
    }

    /// Resolves an expression that is written on `line` of `source`. The result is never empty.
    pub(crate) fn resolve(
        &self,
        source: &Arc<SourceFile>,
        expr: SymbolExprId,
        line: u32,
    ) -> Targets {
        or_unknown(self.step(|| {
            match source.uses.expr(expr) {
                SymbolExpr::Defined(..) => definitions(source.defined(expr)),
                SymbolExpr::Either(first, second) => [first, second]
                    .iter()
                    .flat_map(|&alternative| self.resolve(source, alternative, line))
                    .collect(),
                _ if !source.family.is_resolved() => unknown(),
                SymbolExpr::Unknown => unknown(),
                SymbolExpr::Free(name) => self.unbound_name(source, source.name(name), line),
                SymbolExpr::Imported(position) => {
                    match source.uses.imports.get(position as usize) {
                        Some(import) => self.imported(source, import),
                        None => unknown(),
                    }
                }
                SymbolExpr::Member(owner, name) => {
                    if let SymbolExpr::Super(subtype) = source.uses.expr(owner)
                        && let Some(subtype) = source.defined(subtype)
                    {
                        return self.inherited(&subtype, source.name(name));
                    }
                    let owners = filter_by_role(self.resolve(source, owner, line), UseRole::Other);
                    owners
                        .iter()
                        .flat_map(|owner| or_unknown(self.member(owner, source.name(name))))
                        .collect()
                }
                SymbolExpr::Result(callee) => {
                    let callees = filter_by_role(self.resolve(source, callee, line), UseRole::Call);
                    callees.iter().flat_map(|callee| or_unknown(self.call_result(callee))).collect()
                }
                SymbolExpr::Super(subtype) => {
                    let subtypes = self.resolve(source, subtype, line);
                    subtypes
                        .iter()
                        .filter_map(Target::definition)
                        .flat_map(|subtype| self.supertypes(subtype))
                        .collect()
                }
            }
        }))
    }

    /// Returns the type of the value that calling `callee` produces.
    fn call_result(&self, callee: &Target) -> Targets {
        match callee {
            Target::Definition(def) if def.is_type() => vec![callee.clone()],
            Target::Definition(def) if def.is_function() => self.declared_type(def),
            Target::Module(source) if source.family == LanguageFamily::Script => {
                let exported = self.in_module(source, "", "default");
                self.step(|| exported.iter().flat_map(|export| self.call_result(export)).collect())
            }
            _ => unknown(),
        }
    }

    /// Returns the type that a variable holds or that a function returns.
    pub(crate) fn declared_type(&self, def: &SymbolDef) -> Targets {
        let facts = def.facts(FactKind::Type);
        facts.flat_map(|fact| self.instance(&def.source, fact.object, fact.line)).collect()
    }

    /// Resolves the type of a value. An external type becomes `Unknown`, because the value may
    /// belong to a subtype that is in the index.
    pub(crate) fn instance(
        &self,
        source: &Arc<SourceFile>,
        type_id: SymbolExprId,
        line: u32,
    ) -> Targets {
        let targets = self.resolve(source, type_id, line).into_iter();
        targets
            .map(|target| if matches!(target, Target::External) { Target::Unknown } else { target })
            .collect()
    }

    /// Adds the targets that aliases refer to: `tax.total` for the variable `total = tax.total`,
    /// and the default export of a CommonJS module.
    fn with_alias_targets(&self, mut targets: Targets) -> Targets {
        for target in targets.clone() {
            match target {
                Target::Definition(def) if def.is_variable() => {
                    let facts = def.facts(FactKind::Type);
                    for fact in facts.filter(|fact| def.source.name_of(fact.object) == def.name()) {
                        targets.extend(self.resolve(&def.source, fact.object, fact.line));
                    }
                }
                Target::Module(source) if source.family == LanguageFamily::Script => {
                    targets.extend(self.in_module(&source, "", "default"));
                }
                _ => {}
            }
        }
        targets
    }
}

/// Narrows the targets by how the name is used. In Java and Rust, a field or a module may share its
/// name with a function. A call then refers to the function, and any other use to the field or
/// module.
fn filter_by_role(mut targets: Targets, role: UseRole) -> Targets {
    let has_separate_namespaces = |target: &Target| {
        let source = match target {
            Target::Definition(def) => &def.source,
            Target::Module(source) => source,
            _ => return false,
        };
        matches!(source.family, LanguageFamily::Java | LanguageFamily::Rust)
    };
    let suits_role = |target: &Target| {
        target.definition().is_some_and(SymbolDef::is_function) == (role == UseRole::Call)
    };
    if role != UseRole::Import
        && targets.iter().all(has_separate_namespaces)
        && targets.iter().any(suits_role)
    {
        targets.retain(suits_role);
    }
    targets
}
