//! Resolves imports and the names that modules export.
//!
//! This file holds the logic that languages share. Each submodule holds one language's rules for
//! finding a module's files.

mod go;
mod java;
mod python;
mod rust;
mod script;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import};

use super::family::LanguageFamily;
use super::resolver::{Resolver, Target, Targets, definitions, or_unknown, unknown};
use super::source::{SourceFile, SymbolDef};

impl Resolver<'_> {
    /// Resolves the module that an import reads from.
    pub(crate) fn module_of(&self, source: &Arc<SourceFile>, import: &Import) -> Targets {
        let module = source.name(import.module);
        or_unknown(self.step(|| match source.family {
            LanguageFamily::Python => python::module(self.cache, source, module),
            LanguageFamily::Script => script::module(self.cache, source, module),
            LanguageFamily::Rust => rust::path(self, source, module, import.line),
            LanguageFamily::Go => go::package(self.cache, module),
            LanguageFamily::Java => java::class(self, module),
            LanguageFamily::C | LanguageFamily::Other => unknown(),
        }))
    }

    /// Resolves the item or module that an import binds.
    pub(crate) fn imported(&self, source: &Arc<SourceFile>, import: &Import) -> Targets {
        let module = source.name(import.module);
        let name = source.name(import.name);
        match source.family {
            _ if name.is_empty() => return self.module_of(source, import),
            LanguageFamily::Java => {
                return or_unknown(java::class(self, &format!("{module}.{name}")));
            }
            LanguageFamily::Rust if module.is_empty() => {
                return rust::path(self, source, name, import.line);
            }
            _ => {}
        }
        let member_of = |module: &Target| match self.member(module, name) {
            // A CommonJS module is its own default export.
            members if members.is_empty() && name == "default" => vec![module.clone()],
            found => or_unknown(found),
        };
        self.module_of(source, import).iter().flat_map(member_of).collect()
    }

    /// Resolves a name that no scope in its file binds.
    pub(crate) fn unbound_name(&self, source: &Arc<SourceFile>, name: &str, line: u32) -> Targets {
        match source.family {
            LanguageFamily::Python => python::unbound_name(self, source, name),
            LanguageFamily::Script => definitions(top_level(source, "", name)),
            LanguageFamily::Rust => rust::unbound_name(self, source, name, line),
            LanguageFamily::Go => go::unbound_name(self, source, name),
            LanguageFamily::Java => java::unbound_name(self, source, name, line),
            LanguageFamily::C | LanguageFamily::Other => unknown(),
        }
    }

    /// Resolves `module.name`. In JavaScript, this may also be a member of the module's default
    /// export.
    pub(crate) fn member_of_module(&self, source: &Arc<SourceFile>, name: &str) -> Targets {
        let found = self.in_module(source, "", name);
        if !found.is_empty() || source.family != LanguageFamily::Script || name == "default" {
            return found;
        }
        let default_export = self.in_module(source, "", "default");
        default_export.iter().flat_map(|exported| self.member(exported, name)).collect()
    }

    /// Resolves a member of a Rust `mod` or of a TypeScript namespace.
    pub(crate) fn in_module_item(&self, module: &SymbolDef, name: &str) -> Targets {
        match rust::file_of_module(self.cache, module) {
            Some(file) => self.in_module(&file, "", name),
            None => self.in_module(&module.source, &module.symbol().qualified_name(), name),
        }
    }

    /// Returns the file that holds a definition's contents. That is the definition's own file,
    /// except for a Rust `mod name;`.
    pub(crate) fn file_of(&self, def: &SymbolDef) -> Arc<SourceFile> {
        let is_module = def.kind() == "module";
        let file = is_module.then(|| rust::file_of_module(self.cache, def)).flatten();
        file.unwrap_or_else(|| Arc::clone(&def.source))
    }

    /// Resolves a name in a package that is a directory, as in Go and Python.
    pub(crate) fn in_folder(&self, family: LanguageFamily, folder: &str, name: &str) -> Targets {
        match family {
            LanguageFamily::Go => go::in_package(self.cache, folder, name),
            _ => python::submodule(self.cache, folder, name),
        }
    }

    /// Resolves `name` in a file's inline module `container`, or at the top level of the file if
    /// `container` is empty.
    pub(crate) fn in_module(
        &self,
        source: &Arc<SourceFile>,
        container: &str,
        name: &str,
    ) -> Targets {
        let key = (source.path().to_owned(), format!("{container}.{name}"));
        let mut found = Vec::new();
        // In an `__init__.py`, `from . import name` leads back here and refers to the submodule.
        if !self.pending.borrow().contains(&key) {
            self.pending.borrow_mut().push(key);
            found = self.step(|| self.declared_in(source, container, name));
            self.pending.borrow_mut().pop();
        }
        if found.is_empty() && python::is_package_file(source.path()) {
            return python::submodule(self.cache, source.folder(), name);
        }
        found
    }

    /// Looks for `name` among a module's exports, its definitions and named imports, and finally
    /// its wildcard imports.
    fn declared_in(&self, source: &Arc<SourceFile>, container: &str, name: &str) -> Targets {
        let exports = source.facts_about(FactKind::Export, name, 0);
        let mut found: Targets =
            exports.flat_map(|fact| self.resolve(source, fact.object, fact.line)).collect();
        if !found.is_empty() && container.is_empty() {
            return found;
        }
        found = definitions(top_level(source, container, name));
        let is_reexported = |import: &&Import| match source.family {
            LanguageFamily::Script => import.is_reexport && container.is_empty(),
            LanguageFamily::Rust => source.module_at(import.line) == container,
            _ => true,
        };
        let named = source.imports_named(name).filter(is_reexported);
        // An import inside a function is not a member of the module, and must not shadow one.
        let is_defined = !found.is_empty();
        let named =
            named.filter(|import| !is_defined || source.enclosing_def(import.line).is_none());
        found.extend(named.flat_map(|import| self.imported(source, import)));
        if !found.is_empty() || name == "default" {
            return found;
        }
        self.in_wildcards(source, source.wildcards().filter(is_reexported), name)
    }

    /// Resolves `name` through wildcard imports. External and unknown modules are ignored, because
    /// they could export any name.
    fn in_wildcards<'i>(
        &self,
        source: &Arc<SourceFile>,
        wildcards: impl Iterator<Item = &'i Import>,
        name: &str,
    ) -> Targets {
        let modules = wildcards.flat_map(|import| self.module_of(source, import));
        let found = modules.flat_map(|module| self.member(&module, name));
        found.filter(|target| !matches!(target, Target::Unknown | Target::External)).collect()
    }
}

/// Returns the definitions of `name` that are directly in the module `container`.
fn top_level(source: &Arc<SourceFile>, container: &str, name: &str) -> Vec<SymbolDef> {
    source.contained(container, name).collect()
}
