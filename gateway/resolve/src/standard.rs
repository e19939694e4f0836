//! Describes the generic types of each language's standard library.
//!
//! A value that is put in a list or an optional comes out again, and only the library's signatures
//! say where. Each file in `standard/` declares those signatures in the language itself, and is
//! read by the same rules as any source file. It has only the members that carry a type argument
//! along, so a member that it lacks may still exist.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use itertools::Itertools;
use xerj_languages::{OutlineReader, ReadLimits, all_languages};
use xerj_proto::uses::FactKind;

use crate::definition::last_name;
use crate::target::{Target, Targets, definitions};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile};

/// The stub of one standard library, which is parsed on first use.
pub(crate) struct StandardLibrary {
    language: &'static str,
    text: &'static str,
    file: OnceLock<Arc<SourceFile>>,
}

impl StandardLibrary {
    pub(crate) const fn new(language: &'static str, text: &'static str) -> Self {
        Self { language, text, file: OnceLock::new() }
    }

    pub(crate) fn file(&self) -> &Arc<SourceFile> {
        self.file.get_or_init(|| {
            let limits = ReadLimits { max_symbols: usize::MAX, timeout: Duration::from_secs(600) };
            let language = all_languages().iter().find(|language| language.name() == self.language);
            let outline = language
                .map(|language| OutlineReader::new().read(language, self.text, limits))
                .unwrap_or_default();
            let symbols = outline.symbols.into_iter().map(Into::into).collect();
            let path = format!("/standard/{}", self.language);
            Arc::new(SourceFile::new(None, &path, self.language, outline.uses, || symbols))
        })
    }
}

impl Resolver<'_> {
    pub(crate) fn standard_library(&self) -> Option<&'static Arc<SourceFile>> {
        self.profile().standard_library.map(StandardLibrary::file)
    }

    /// Returns the top-level definitions of `name` in the stub, if it has any.
    pub(crate) fn standard_name(&self, name: &str) -> Option<Targets> {
        Some(definitions(self.standard_library()?.contained("", name)))
            .filter(|found| !found.is_empty())
    }

    /// Returns whether a dotted path outside the index belongs to the standard library.
    pub(crate) fn is_standard_path(&self, path: &str) -> bool {
        path.is_empty() || self.rules.is_standard_root(path.split('.').next().unwrap_or(path))
    }

    /// Returns the targets for a dotted path outside the index.
    pub(crate) fn external(&self, path: &str) -> Targets {
        // The stub gives a name the prefix of its module if several modules have it.
        let prefixed = || path.rsplit('.').take(2).collect::<Vec<_>>().into_iter().rev().join("_");
        let described = self.is_standard_path(path).then(|| {
            self.standard_name(&prefixed()).or_else(|| self.standard_name(last_name(path)))
        });
        described.flatten().unwrap_or_else(|| vec![Target::External(path.into())])
    }

    pub(crate) fn external_type(&self, path: &str) -> Type {
        match self.external(path).iter().find_map(Target::found).filter(|found| found.def.is_type())
        {
            Some(found) => self.type_defined_by(found),
            None => Head::External(path.into()).into(),
        }
    }

    /// Returns a type that the language provides. It is a class of the stub if there is one.
    pub(crate) fn builtin_type(&self, name: &str) -> Type {
        let synonym = self.profile().builtin_synonyms.iter().find(|(written, _)| *written == name);
        let name = synonym.map_or(name, |(_, usual)| usual);
        let class = self
            .standard_library()
            .and_then(|stub| stub.contained("", name).find(|def| def.is_type()));
        class.map_or_else(|| Type::builtin(name, []), |class| Head::Defined(class).into())
    }

    /// Returns whether a class of the stub has a subclass there, and so probably others elsewhere.
    pub(crate) fn is_extended_in_stub(&self, class: &Type) -> bool {
        let Some(stub) = class.def().map(|def| &def.file) else { return false };
        stub.facts(FactKind::Supertype).any(|fact| stub.name_of(fact.object) == class.name())
    }

    /// Returns the type that all others extend, such as Java's `Object`.
    pub(crate) fn root_type(&self) -> Option<Type> {
        self.profile().root_type.map(|name| self.builtin_type(name))
    }
}
