//! Resolves names in languages whose files declare the package or the namespace that they add to.

use xerj_proto::uses::FactKind;

use crate::definition::join_names;
use crate::target::{Target, Targets, Wanted};
use crate::{Resolver, SymbolDef};

/// Returns a dotted namespace and each one around it, except for the global one.
pub(crate) fn enclosing_namespaces(namespace: &str) -> impl Iterator<Item = &str> {
    let outwards = std::iter::successors(Some(namespace), |inner| {
        inner.rsplit_once('.').map(|(outer, _)| outer)
    });
    outwards.filter(|namespace| !namespace.is_empty())
}

/// Returns the target for a definition. A namespace may be defined in many files, so it is only
/// known by its name.
pub(crate) fn namespace_member(def: SymbolDef) -> Target {
    if def.kind() == "module" {
        Target::Package(join_names(&def.namespace(), def.name()).into())
    } else {
        Target::Definition(def.into())
    }
}

impl Resolver<'_> {
    /// Returns the definitions of `name` that are directly in a dotted namespace.
    pub(crate) fn in_namespace(&self, namespace: &str, name: &str, wanted: Wanted) -> Targets {
        let key = format!("{} {namespace} {name}", self.profile().languages[0]);
        self.look_up_once(key, wanted, || {
            let is_inside = |def: &SymbolDef| {
                def.namespace() == namespace && !def.parent().is_some_and(|parent| parent.is_type())
            };
            let is_wanted = |def: &SymbolDef| {
                (wanted != Wanted::Type || wanted.prefers(def))
                    && !(def.has(FactKind::Extension) && wanted == Wanted::Value)
            };
            let named = self.rules.namespace_candidates(self, namespace, name).into_iter();
            named.filter(|def| is_inside(def) && is_wanted(def)).map(namespace_member).collect()
        })
    }

    /// Resolves `name` in a namespace and then in each one around it, except for the global one.
    pub(crate) fn in_enclosing_namespaces(
        &self,
        namespace: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        for outer in enclosing_namespaces(namespace) {
            let found = self.in_namespace(outer, name, wanted);
            if !found.is_empty() {
                return found;
            }
            // `namespace A.B.C` has no definitions for `A` and `B`.
            if outer.rsplit('.').next() == Some(name) && wanted != Wanted::Callable {
                let beside = self.in_namespace(
                    outer.rsplit_once('.').map_or("", |(outer, _)| outer),
                    name,
                    wanted,
                );
                return if beside.is_empty() {
                    vec![Target::Package(outer.into())]
                } else {
                    beside
                };
            }
        }
        Vec::new()
    }

    /// Resolves a dotted path from the global namespace.
    pub(crate) fn resolve_path(&self, path: &str, wanted: Wanted) -> Targets {
        let (outer, last) = path.rsplit_once('.').unwrap_or(("", path));
        let names = outer.split('.').filter(|name| !name.is_empty());
        let owners = names.fold(vec![Target::Package("".into())], |owners, name| {
            self.member_of_each(&owners, name, Wanted::Type)
        });
        self.member_of_each(&owners, last, wanted)
    }

    /// Returns whether any file defines a type called `name`, which resolution may have missed.
    pub(crate) fn defines_type(&self, name: &str) -> bool {
        self.has_definition(name, SymbolDef::is_type)
    }
}
