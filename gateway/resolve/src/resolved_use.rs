//! Resolves one use of a name to everything that it may refer to.

use std::sync::Arc;

use xerj_proto::uses::{SymbolExprId, UseRole, UseSite};

use crate::target::{Found, Target, Targets, Wanted};
use crate::{Resolver, SourceFile, SymbolDef, reach};

/// One use of a name, with everything that it may refer to.
pub struct ResolvedUse {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) site: UseSite,
    pub(crate) targets: Targets,
}

impl ResolvedUse {
    /// Returns the indexed definitions that the use refers to, or may refer to if it is uncertain.
    pub fn definitions(&self) -> impl Iterator<Item = &SymbolDef> + Clone {
        self.targets.iter().filter_map(Target::def).filter(|def| !def.file.is_standard())
    }

    /// Returns whether some of the [definitions](Self::definitions) may be wrong.
    pub fn is_uncertain(&self) -> bool {
        self.targets.iter().any(Target::is_uncertain)
    }

    /// Returns whether the use may refer to a definition that resolution did not find.
    pub fn is_unresolved(&self) -> bool {
        self.targets.iter().any(|target| matches!(target, Target::Unknown))
    }

    /// Returns whether the language, the visibility and the arguments allow a use of `def`.
    pub fn may_refer_to(&self, def: &SymbolDef) -> bool {
        reach::exclusion(def, &self.file, &self.site).is_none()
    }
}

impl Resolver<'_> {
    /// Resolves one use in `file`.
    pub fn resolve(&self, file: &Arc<SourceFile>, site: &UseSite) -> ResolvedUse {
        let resolver = self.for_file(file);
        let wanted = match site.role {
            UseRole::Call => Wanted::Callable,
            UseRole::Supertype => Wanted::Type,
            UseRole::Import | UseRole::Other => Wanted::Any,
        };
        let targets = resolver.step(|| {
            if site.role == UseRole::Call
                && let Some(called) = resolver.rules.called_targets(&resolver, file, site)
            {
                return called;
            }
            let mut targets = resolver.evaluate(file, site.expr, wanted);
            if site.role == UseRole::Other && resolver.profile().separates_fields_from_methods {
                targets = Wanted::Value.narrow(targets);
            }
            resolver.add_aliased(&mut targets, site.role);
            if site.role == UseRole::Call {
                resolver.called_targets(targets, file, site.arguments)
            } else {
                targets
            }
        });
        ResolvedUse { file: Arc::clone(file), site: *site, targets }
    }

    /// Resolves an expression that names a type, such as the subject of a fact.
    pub fn type_definition(&self, file: &Arc<SourceFile>, expr: SymbolExprId) -> Option<SymbolDef> {
        self.evaluate(file, expr, Wanted::Type)
            .iter()
            .find_map(Target::def)
            .filter(|def| !def.file.is_standard())
            .cloned()
    }

    /// Adds what aliases stand for: the function in `const heft = weigh`, and the default export of
    /// a CommonJS module.
    fn add_aliased(&self, targets: &mut Targets, role: UseRole) {
        for target in targets.clone() {
            match target {
                Target::Definition(found) if found.def.is_variable() => {
                    let is_alias = |value: &Target| {
                        value.def().is_some_and(|def| {
                            role != UseRole::Other || def.name() == found.def.name()
                        })
                    };
                    targets.extend(self.held_value(&found).into_iter().filter(is_alias));
                }
                Target::Module(module) => {
                    targets.extend(self.in_module(&module, "", "default", Wanted::Any))
                }
                _ => {}
            }
        }
    }

    /// Narrows the targets of a call to one overload, and adds the constructor of each class.
    fn called_targets(
        &self,
        targets: Targets,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        let mut called = self.select_overload(targets, file, arguments);
        let classes: Vec<_> = called
            .iter()
            .filter_map(Target::found)
            .filter(|found| found.def.is_type())
            .cloned()
            .collect();
        for class in classes {
            // The class is certain, even if its constructor is not.
            let constructors = self.constructors(&self.type_defined_by(&class), file, arguments);
            let is_ambiguous = constructors.iter().any(Target::is_uncertain);
            let constructors = constructors.iter().filter_map(Target::found).cloned();
            called.extend(constructors.map(|found| {
                Target::Definition(Found { receiver: None, is_guess: is_ambiguous, ..found })
            }));
        }
        called
    }
}
