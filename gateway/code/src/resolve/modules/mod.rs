//! What imports name, and which names a module has. Each language finds its files in its own way.

mod go;
mod java;
mod python;
mod rust;
mod script;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import};

use super::resolver::{Resolver, Target, Targets, definitions, or_unknown, unknown};
use super::source::{Def, Family, Source};

impl Resolver<'_> {
    /// The module that an import takes something from.
    pub(crate) fn module_of(&self, source: &Arc<Source>, import: &Import) -> Targets {
        let module = source.name(import.module);
        or_unknown(self.step(|| match source.family {
            Family::Python => python::module(self.library, source, module),
            Family::Script => script::module(self.library, source, module),
            Family::Rust => rust::path(self, source, module, import.line),
            Family::Go => go::package(self.library, module),
            Family::Java => java::class(self, module),
            Family::C | Family::Other => unknown(),
        }))
    }

    /// What an import stands for.
    pub(crate) fn imported(&self, source: &Arc<Source>, import: &Import) -> Targets {
        let (module, name) = (source.name(import.module), source.name(import.name));
        match source.family {
            _ if name.is_empty() => return self.module_of(source, import),
            Family::Java => return or_unknown(java::class(self, &format!("{module}.{name}"))),
            Family::Rust if module.is_empty() => {
                return rust::path(self, source, name, import.line);
            }
            _ => {}
        }
        let take = |module: &Target| match self.member(module, name) {
            // A CommonJS module is its own default export.
            none if none.is_empty() && name == "default" => vec![module.clone()],
            found => or_unknown(found),
        };
        self.module_of(source, import).iter().flat_map(take).collect()
    }

    /// What a name that no scope binds may stand for.
    pub(crate) fn free(&self, source: &Arc<Source>, name: &str, line: u32) -> Targets {
        match source.family {
            Family::Python => python::free(self, source, name),
            Family::Script => definitions(top_level(source, "", name)),
            Family::Rust => rust::free(self, source, name, line),
            Family::Go => go::free(self, source, name),
            Family::Java => java::free(self, source, name, line),
            Family::C | Family::Other => unknown(),
        }
    }

    pub(crate) fn member_of_module(&self, source: &Arc<Source>, name: &str) -> Targets {
        let found = self.in_module(source, "", name);
        if !found.is_empty() || source.family != Family::Script || name == "default" {
            return found;
        }
        let whole = self.in_module(source, "", "default");
        whole.iter().flat_map(|exported| self.member(exported, name)).collect()
    }

    /// A member of a Rust `mod` or a TypeScript namespace.
    pub(crate) fn in_module_item(&self, module: &Def, name: &str) -> Targets {
        match rust::file_of_module(self.library, module) {
            Some(file) => self.in_module(&file, "", name),
            None => self.in_module(&module.source, &module.symbol().qualified_name(), name),
        }
    }

    /// The file that holds what a definition has: its own, unless it is a Rust `mod name;`.
    pub(crate) fn file_of(&self, def: &Def) -> Arc<Source> {
        let is_module = def.kind() == "module";
        let file = is_module.then(|| rust::file_of_module(self.library, def)).flatten();
        file.unwrap_or_else(|| Arc::clone(&def.source))
    }

    pub(crate) fn in_folder(&self, family: Family, folder: &str, name: &str) -> Targets {
        match family {
            Family::Go => go::in_package(self.library, folder, name),
            _ => python::submodule(self.library, folder, name),
        }
    }

    /// What a file has under a name, at its top or in the module `container` inside it.
    pub(crate) fn in_module(&self, source: &Arc<Source>, container: &str, name: &str) -> Targets {
        let key = (source.path().to_owned(), format!("{container}.{name}"));
        let mut found = Vec::new();
        // In a package's own file, `from . import name` leads back here, and means the submodule.
        if !self.pending.borrow().contains(&key) {
            self.pending.borrow_mut().push(key);
            found = self.step(|| self.declared_in(source, container, name));
            self.pending.borrow_mut().pop();
        }
        if found.is_empty() && python::is_package_file(source.path()) {
            return python::submodule(self.library, source.folder(), name);
        }
        found
    }

    fn declared_in(&self, source: &Arc<Source>, container: &str, name: &str) -> Targets {
        let exports = source.facts_about(FactKind::Export, name, 0);
        let mut found: Targets =
            exports.flat_map(|fact| self.meaning(source, fact.object, fact.line)).collect();
        if !found.is_empty() && container.is_empty() {
            return found;
        }
        found = definitions(top_level(source, container, name));
        let is_passed_on = |import: &&Import| match source.family {
            Family::Script => import.is_reexport && container.is_empty(),
            Family::Rust => source.module_at(import.line) == container,
            _ => true,
        };
        let named = source.imports_named(name).filter(is_passed_on);
        // An import inside a function is no name of the module, and must not hide one.
        let is_defined = !found.is_empty();
        let named = named.filter(|it| !is_defined || source.around(it.line).is_none());
        found.extend(named.flat_map(|import| self.imported(source, import)));
        if !found.is_empty() || name == "default" {
            return found;
        }
        self.in_wildcards(source, source.wildcards().filter(is_passed_on), name)
    }

    /// The first that any of `wildcards` has under a name. A module outside may have any.
    fn in_wildcards<'i>(
        &self,
        source: &Arc<Source>,
        wildcards: impl Iterator<Item = &'i Import>,
        name: &str,
    ) -> Targets {
        let modules = wildcards.flat_map(|import| self.module_of(source, import));
        let found = modules.flat_map(|module| self.member(&module, name));
        found.filter(|it| !matches!(it, Target::Unknown | Target::Outside)).collect()
    }
}

fn top_level(source: &Arc<Source>, container: &str, name: &str) -> Vec<Def> {
    source.contained(container, name).collect()
}
