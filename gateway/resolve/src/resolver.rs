//! Evaluates the stored expression for the use of a name.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xerj_proto::uses::{SymbolExpr, SymbolExprId};

use crate::languages::{self, LanguageRules, Profile};
use crate::target::{
    Target, Targets, Wanted, definitions, distinct, instances, or_unknown, unknown,
};
use crate::types::{Head, Type};
use crate::{SourceFile, Sources, SymbolDef};

/// The maximum number of steps for resolving one use. Imports and types can form cycles and can fan
/// out.
const MAX_STEPS: u32 = 20_000;
/// The maximum nesting of steps, which bounds the use of the stack.
const MAX_DEPTH: u32 = 120;

/// Resolves uses on one thread. It remembers its results, so it should serve many files.
#[derive(Clone)]
pub struct Resolver<'a> {
    /// The files in which names are looked up.
    pub sources: &'a Sources<'a>,
    /// The rules of the file whose expression is being evaluated.
    pub(crate) rules: &'static dyn LanguageRules,
    pub(crate) memo: Rc<Memo>,
}

/// The serial number of a file, and the position of a definition in it.
type DefinitionKey = (u64, usize);

/// The results that a resolver has computed, and the work that it has left for the current use.
#[derive(Default)]
pub(crate) struct Memo {
    steps_left: Cell<u32>,
    depth: Cell<u32>,
    /// The number of times that a limit or a cycle has cut an evaluation short.
    cut_count: Cell<u32>,
    /// The targets of each expression, by the serial number of its file. They are `None` while they
    /// are being computed.
    expressions: RefCell<FxHashMap<(u64, SymbolExprId, Wanted), Option<Targets>>>,
    lookups: RefCell<FxHashMap<(String, Wanted), Option<Targets>>>,
    pub(crate) supertypes: RefCell<FxHashMap<DefinitionKey, Rc<[Type]>>>,
}

impl<'a> Resolver<'a> {
    /// Creates a resolver that has no results yet.
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, rules: languages::rules_of(""), memo: Rc::default() }
    }

    /// Returns a resolver that shares this one's results, and follows the rules of `file`.
    pub(crate) fn for_file(&self, file: &SourceFile) -> Self {
        Self { rules: file.rules, ..self.clone() }
    }

    pub(crate) fn profile(&self) -> &'static Profile {
        self.rules.profile()
    }

    /// Returns the definitions of a name in all files that the current language can refer to.
    pub(crate) fn all_definitions(&self, name: &str) -> Vec<SymbolDef> {
        self.sources.definitions(self.profile().languages, name)
    }

    /// Returns whether any such definition passes a test. It reads no more files than it must.
    pub(crate) fn has_definition(&self, name: &str, test: impl Fn(&SymbolDef) -> bool) -> bool {
        self.sources.files_defining(name).iter().any(|file| {
            let defs =
                self.sources.definitions_among([file].into_iter(), self.profile().languages, name);
            defs.iter().any(&test)
        })
    }

    /// Returns the definitions of a name in the files whose paths pass a test.
    pub(crate) fn definitions_where(
        &self,
        name: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<SymbolDef> {
        let files = self.sources.files_defining(name);
        let wanted = files.iter().filter(|file| is_wanted(&file.path));
        self.sources.definitions_among(wanted, self.profile().languages, name)
    }

    /// Runs one step of a resolution. Returns `None` instead if a limit is reached.
    pub(crate) fn try_step<T>(&self, run: impl FnOnce() -> T) -> Option<T> {
        let memo = &self.memo;
        let depth = memo.depth.get();
        let steps_left = if depth == 0 { MAX_STEPS } else { memo.steps_left.get() };
        let is_cancelled = steps_left.is_multiple_of(32) && self.sources.index.has_failed();
        if steps_left == 0 || depth == MAX_DEPTH || is_cancelled {
            memo.cut_count.update(|count| count + 1);
            return None;
        }
        memo.steps_left.set(steps_left - 1);
        memo.depth.set(depth + 1);
        let result = run();
        memo.depth.set(depth);
        Some(result)
    }

    /// Runs one step of a resolution, whose result is unknown if a limit is reached.
    pub(crate) fn step(&self, run: impl FnOnce() -> Targets) -> Targets {
        self.try_step(run).map_or_else(unknown, distinct)
    }

    /// Runs a lookup once for each `key`. If it leads back to itself, as imports can, the inner
    /// lookup finds nothing.
    pub(crate) fn look_up_once(
        &self,
        key: String,
        wanted: Wanted,
        look_up: impl FnOnce() -> Targets,
    ) -> Targets {
        self.memoized(&self.memo.lookups, (key, wanted), look_up).unwrap_or_default()
    }

    /// Returns the targets for `key`, or `None` if they are already being computed. A result that
    /// was cut short is not kept, because it depends on where the evaluation started.
    fn memoized<K: Clone + Eq + std::hash::Hash>(
        &self,
        table: &RefCell<FxHashMap<K, Option<Targets>>>,
        key: K,
        compute: impl FnOnce() -> Targets,
    ) -> Option<Targets> {
        let cut_count = &self.memo.cut_count;
        if let Some(known) = table.borrow().get(&key) {
            cut_count.update(|count| count + u32::from(known.is_none()));
            return known.clone();
        }
        table.borrow_mut().insert(key.clone(), None);
        let cuts_before = cut_count.get();
        let targets = self.step(compute);
        let is_certain = !targets.is_empty() && !targets.iter().any(Target::is_uncertain);
        if is_certain || cut_count.get() == cuts_before || self.memo.depth.get() == 0 {
            table.borrow_mut().insert(key, Some(targets.clone()));
        } else {
            table.borrow_mut().remove(&key);
        }
        Some(targets)
    }

    /// Evaluates an expression of `file`. The result is never empty.
    pub(crate) fn evaluate(
        &self,
        file: &Arc<SourceFile>,
        expr: SymbolExprId,
        wanted: Wanted,
    ) -> Targets {
        if expr == 0 {
            return unknown();
        }
        let compute = || {
            or_unknown(
                file.rules.narrow_to_visible(file, self.for_file(file).compute(file, expr, wanted)),
            )
        };
        self.memoized(&self.memo.expressions, (file.serial, expr, wanted), compute)
            .unwrap_or_else(unknown)
    }

    fn compute(&self, file: &Arc<SourceFile>, id: SymbolExprId, wanted: Wanted) -> Targets {
        if let Some(targets) = self.rules.evaluate(self, file, id, wanted) {
            return targets;
        }
        let types = |list| file.uses.items(list).map(|item| self.type_named_by(file, item));
        let of_type = |head, arguments: Vec<Type>| vec![Target::Type(Type::new(head, arguments))];
        match file.uses.expr(id) {
            SymbolExpr::Unknown | SymbolExpr::List(..) | SymbolExpr::Empty => unknown(),
            SymbolExpr::Defined(..) => definitions(file.defined(id)),
            SymbolExpr::Either(first, second) => wanted.narrow(
                [first, second]
                    .into_iter()
                    .flat_map(|part| self.evaluate(file, part, wanted))
                    .collect(),
            ),
            _ if !self.profile().is_resolved => unknown(),
            SymbolExpr::Free(name) => wanted.narrow(self.free_name(file, file.name(name), wanted)),
            SymbolExpr::Scoped(name, owners) => {
                wanted.narrow(self.scoped_name(file, file.name(name), owners, wanted))
            }
            SymbolExpr::Imported(position) => {
                let import = file.uses.imports.get(position as usize);
                wanted.narrow(
                    import
                        .map(|import| self.rules.imported(self, file, import, wanted))
                        .unwrap_or_default(),
                )
            }
            SymbolExpr::Member(owner, name) => {
                let owners = self.evaluate(
                    file,
                    owner,
                    if wanted == Wanted::Type { wanted } else { Wanted::Value },
                );
                self.member_of_each(&owners, file.name(name), wanted)
            }
            SymbolExpr::Qualified(owner, name) => {
                let as_type =
                    |owner| if let Target::Instance(of) = owner { Target::Type(of) } else { owner };
                let owners: Targets =
                    self.evaluate(file, owner, Wanted::Type).into_iter().map(as_type).collect();
                self.member_of_each(&owners, file.name(name), wanted)
            }
            SymbolExpr::Builtin(name) => vec![Target::Type(self.builtin_type(file.name(name)))],
            SymbolExpr::Call(callee, arguments) => self.call_result(file, callee, arguments),
            SymbolExpr::Expected(call, position) => {
                self.expected_type(file, call, position as usize)
            }
            SymbolExpr::Parameter(function, position) => {
                self.parameter_value(file, function, position)
            }
            SymbolExpr::Item(tuple, position) => {
                self.map_values(file, tuple, |tuple| self.item(tuple, position as usize))
            }
            SymbolExpr::Generic(base, arguments) => {
                self.with_type_arguments(file, base, types(arguments).collect(), wanted)
            }
            SymbolExpr::TypeParameter(name, bounds) => {
                of_type(Head::Parameter(file.name(name).into()), types(bounds).collect())
            }
            SymbolExpr::Function(parameters, result) => {
                let parameters = file
                    .uses
                    .items(parameters)
                    .map(|parameter| self.function_parameter(file, parameter));
                instances(Type::new(
                    Head::Function,
                    parameters.chain([self.type_named_by(file, result)]),
                ))
            }
            SymbolExpr::Record(members) => {
                instances(Head::Record(Arc::clone(file), members).into())
            }
            SymbolExpr::Named(name, value) => {
                of_type(Head::Named(file.name(name).into()), vec![self.type_named_by(file, value)])
            }
            SymbolExpr::Unary(operator, operand) => self.apply(file, operator, operand),
        }
    }

    fn free_name(&self, file: &Arc<SourceFile>, name: &str, wanted: Wanted) -> Targets {
        if file.is_standard() {
            return self.standard_name(name).unwrap_or_else(|| vec![Target::External(name.into())]);
        }
        self.rules.free_name(self, file, name, wanted)
    }

    /// Resolves a name that may be a member of the classes and namespaces around it.
    fn scoped_name(
        &self,
        file: &Arc<SourceFile>,
        name: &str,
        owners: SymbolExprId,
        wanted: Wanted,
    ) -> Targets {
        // These are the answers if nothing is found: a class may inherit the name from outside.
        let mut fallbacks = Vec::new();
        for scope in file.uses.items(owners) {
            let owners = self.evaluate(file, scope, Wanted::Value);
            let found: Targets = owners
                .iter()
                .flat_map(|owner| self.rules.in_scope(self, owner, name, wanted))
                .collect();
            let found = self.rules.narrow_to_visible(file, found);
            if !found.is_empty() {
                return found;
            }
            fallbacks.extend(owners.iter().filter_map(|owner| match owner {
                Target::Instance(class) if self.is_open(class) => Some(self.missing(class, name)),
                Target::Unknown => Some(Target::Unknown),
                _ => None,
            }));
        }
        let found = self.free_name(file, name, wanted);
        self.rules.choose_outside_scopes(self, found, fallbacks, wanted)
    }
}
