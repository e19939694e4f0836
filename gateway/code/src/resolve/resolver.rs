//! From what a file says a name means to the definitions that it leads to.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use xerj_proto::uses::{FactKind, Meaning, MeaningId, Role, Site};

use super::library::Library;
use super::source::{Def, Family, Source};

/// How many steps one use may take. Imports and types may form cycles, and may fan out.
const MAX_STEPS: u32 = 4000;
const MAX_DEPTH: u32 = 48;

/// One thing that an expression may stand for.
#[derive(Clone)]
pub(crate) enum Target {
    Definition(Def),
    /// A file as a module.
    Module(Arc<Source>),
    /// A Python package without a file of its own, or a Go package.
    Folder(Family, String),
    /// What a class assigns to `self.name` without declaring it: its types, and the file's lines.
    Attribute(Arc<Source>, Vec<(MeaningId, u32)>),
    /// Surely nothing in the index.
    Outside,
    /// Anything.
    Unknown,
}

/// All that an expression may stand for. From a lookup, none means that it is not there.
pub(crate) type Targets = Vec<Target>;

pub(crate) fn unknown() -> Targets {
    vec![Target::Unknown]
}

pub(crate) fn or_unknown(targets: Targets) -> Targets {
    if targets.is_empty() { unknown() } else { targets }
}

pub(crate) fn definitions(defs: impl IntoIterator<Item = Def>) -> Targets {
    defs.into_iter().map(Target::Definition).collect()
}

impl Target {
    pub(crate) fn definition(&self) -> Option<&Def> {
        if let Self::Definition(def) = self { Some(def) } else { None }
    }
}

/// Resolves on one thread.
pub(crate) struct Resolver<'a> {
    pub(crate) library: &'a Library<'a>,
    steps_left: Cell<u32>,
    depth: Cell<u32>,
    /// The modules and names that are being looked up, by which a cycle is noticed.
    pub(crate) pending: RefCell<Vec<(String, String)>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(library: &'a Library<'a>) -> Self {
        Self { library, steps_left: Cell::new(0), depth: Cell::new(0), pending: RefCell::default() }
    }

    /// Runs one step of a resolution, or gives up if that has gone too far.
    pub(crate) fn step(&self, run: impl FnOnce() -> Targets) -> Targets {
        let depth = self.depth.get();
        let steps_left = if depth == 0 { MAX_STEPS } else { self.steps_left.get() };
        if steps_left == 0 || depth == MAX_DEPTH || self.library.is_cancelled() {
            return unknown();
        }
        self.steps_left.set(steps_left - 1);
        self.depth.set(depth + 1);
        let targets = run();
        self.depth.set(depth);
        targets
    }

    /// Each of `sites` with what it may stand for.
    pub(crate) fn sites<'s>(
        &self,
        source: &Arc<Source>,
        sites: impl Iterator<Item = &'s Site>,
    ) -> Vec<(Site, Targets)> {
        // Elsewhere a meaning is the same wherever in the file it stands.
        let is_placed = matches!(source.family, Family::Java | Family::Rust);
        let mut known = HashMap::new();
        let resolve = |site: &Site| {
            let key = (site.meaning, site.role as u8, if is_placed { site.line } else { 0 });
            let targets = known.entry(key).or_insert_with(|| {
                let targets = self.meaning(source, site.meaning, site.line);
                self.with_aliased(fitting(targets, site.role))
            });
            (*site, targets.clone())
        };
        sites.map(resolve).collect()
    }

    /// Never empty. `line` is where the meaning stands in its file.
    pub(crate) fn meaning(&self, source: &Arc<Source>, meaning: MeaningId, line: u32) -> Targets {
        or_unknown(self.step(|| match source.uses.meaning(meaning) {
            Meaning::Defined(..) => definitions(source.defined(meaning)),
            Meaning::Either(first, second) => {
                [first, second].iter().flat_map(|&it| self.meaning(source, it, line)).collect()
            }
            _ if !source.family.is_resolved() => unknown(),
            Meaning::Unknown => unknown(),
            Meaning::Free(name) => self.free(source, source.name(name), line),
            Meaning::Imported(position) => match source.uses.imports.get(position as usize) {
                Some(import) => self.imported(source, import),
                None => unknown(),
            },
            Meaning::Member(owner, name) => {
                if let Meaning::Super(subtype) = source.uses.meaning(owner)
                    && let Some(subtype) = source.defined(subtype)
                {
                    return self.inherited(&subtype, source.name(name));
                }
                let owners = fitting(self.meaning(source, owner, line), Role::Other);
                owners
                    .iter()
                    .flat_map(|it| or_unknown(self.member(it, source.name(name))))
                    .collect()
            }
            Meaning::Result(callee) => {
                let callees = fitting(self.meaning(source, callee, line), Role::Call);
                callees.iter().flat_map(|it| or_unknown(self.result(it))).collect()
            }
            Meaning::Super(subtype) => {
                let subtypes = self.meaning(source, subtype, line);
                subtypes
                    .iter()
                    .filter_map(Target::definition)
                    .flat_map(|it| self.supertypes(it))
                    .collect()
            }
        }))
    }

    /// What calling `callee` gives.
    fn result(&self, callee: &Target) -> Targets {
        match callee {
            Target::Definition(def) if def.is_type() => vec![callee.clone()],
            Target::Definition(def) if def.is_function() => self.declared_type(def),
            Target::Module(source) if source.family == Family::Script => {
                let exported = self.in_module(source, "", "default");
                self.step(|| exported.iter().flat_map(|it| self.result(it)).collect())
            }
            _ => unknown(),
        }
    }

    /// What a variable holds, or a function returns.
    pub(crate) fn declared_type(&self, def: &Def) -> Targets {
        let facts = def.facts(FactKind::Type);
        facts.flat_map(|fact| self.instance(&def.source, fact.object, fact.line)).collect()
    }

    /// An instance of a type from outside may be one of a subtype from inside.
    pub(crate) fn instance(&self, source: &Arc<Source>, of: MeaningId, line: u32) -> Targets {
        let targets = self.meaning(source, of, line).into_iter();
        targets.map(|it| if matches!(it, Target::Outside) { Target::Unknown } else { it }).collect()
    }

    /// Adds what a target is another name for: the `tax.total` of `total = tax.total`, and what a
    /// CommonJS module exports as a whole.
    fn with_aliased(&self, mut targets: Targets) -> Targets {
        for target in targets.clone() {
            match target {
                Target::Definition(def) if def.is_variable() => {
                    let facts = def.facts(FactKind::Type);
                    for fact in facts.filter(|it| def.source.name_of(it.object) == def.name()) {
                        targets.extend(self.meaning(&def.source, fact.object, fact.line));
                    }
                }
                Target::Module(source) if source.family == Family::Script => {
                    targets.extend(self.in_module(&source, "", "default"));
                }
                _ => {}
            }
        }
        targets
    }
}

/// A field and a method may share a name, as may a module and a function. A call means the one,
/// and anything else the other.
fn fitting(mut targets: Targets, role: Role) -> Targets {
    let has_own_names = |target: &Target| {
        let source = match target {
            Target::Definition(def) => &def.source,
            Target::Module(source) => source,
            _ => return false,
        };
        matches!(source.family, Family::Java | Family::Rust)
    };
    let fits =
        |target: &Target| target.definition().is_some_and(Def::is_function) == (role == Role::Call);
    if role != Role::Import && targets.iter().all(has_own_names) && targets.iter().any(fits) {
        targets.retain(fits);
    }
    targets
}
