//! Resolves names in languages whose modules are files: Python, JavaScript and Rust.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import};

use crate::target::{Target, Targets, Wanted, definitions};
use crate::{Resolver, SourceFile};

impl Resolver<'_> {
    /// Resolves `name` in a file's inline module `container`, or at the top level of the file if
    /// `container` is empty.
    pub(crate) fn in_module(
        &self,
        file: &Arc<SourceFile>,
        container: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let key = format!("{} {container} {name}", file.serial);
        self.look_up_once(key, wanted, || {
            self.for_file(file).declared_in(file, container, name, wanted)
        })
    }

    /// Looks for `name` among a module's exports, its definitions and named imports, and finally
    /// its wildcard imports.
    fn declared_in(
        &self,
        file: &Arc<SourceFile>,
        container: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let exports = file.facts_about(FactKind::Export, name, 0).filter(|_| container.is_empty());
        let mut found: Targets =
            exports.flat_map(|fact| self.evaluate(file, fact.object, wanted)).collect();
        if found.is_empty() {
            found = definitions(file.contained(container, name));
        }
        let is_passed_on = |import: &&Import| self.rules.passes_on(file, import, container);
        // An import inside a function is not a member of the module, and must not shadow one.
        let is_defined = !found.is_empty();
        let named = file.imports_named(name).filter(is_passed_on);
        let named = named.filter(|import| {
            !is_defined || file.enclosing_def(import.line).is_none_or(|def| !def.is_function())
        });
        found.extend(named.flat_map(|import| self.rules.imported(self, file, import, wanted)));
        if self.profile().is_statically_typed {
            // Types and modules have one namespace, and functions another.
            found.retain(|target| match (target, wanted) {
                (Target::Definition(found), Wanted::Type) => wanted.prefers(&found.def),
                (Target::Definition(found), Wanted::Callable) => found.def.kind() != "module",
                _ => true,
            });
        }
        if !found.is_empty() || name == "default" {
            return wanted.narrow(found);
        }
        self.in_wildcards(file, file.wildcards().filter(is_passed_on), name, wanted)
    }

    /// Resolves `name` through wildcard imports. External and unknown modules are ignored, because
    /// they could export any name.
    pub(crate) fn in_wildcards<'i>(
        &self,
        file: &Arc<SourceFile>,
        wildcards: impl Iterator<Item = &'i Import>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let modules = wildcards.flat_map(|import| self.module_of(file, import));
        let modules =
            modules.filter(|module| module.is_located() || matches!(module, Target::Package(_)));
        let found = modules.flat_map(|module| self.member(&module, name, wanted));
        found.filter(|target| !matches!(target, Target::Unknown | Target::Missing(..))).collect()
    }

    /// Resolves the module that an import reads from. The result is empty if it is unknown.
    pub(crate) fn module_of(&self, file: &Arc<SourceFile>, import: &Import) -> Targets {
        let key = format!("{} {} {}", file.serial, import.line, import.module);
        self.look_up_once(key, Wanted::Type, || {
            file.rules.module(&self.for_file(file), file, import)
        })
    }
}
