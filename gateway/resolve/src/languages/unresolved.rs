//! The rules for the languages whose uses are matched by name.

use xerj_proto::path::file_name;
use xerj_proto::uses::FactKind;

use super::{C_LANGUAGES, LanguageRules, Profile};
use crate::reach::Form;
use crate::{SourceFile, SymbolDef};

/// C and Objective-C, in which only a file's own `static` names are resolved.
pub(super) struct C;

impl LanguageRules for C {
    fn profile(&self) -> &'static Profile {
        static PROFILE: Profile =
            Profile { name: "c", languages: C_LANGUAGES, is_resolved: false, ..Profile::PLAIN };
        &PROFILE
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        is_linkable(def, file)
    }

    fn suits_form(&self, def: &SymbolDef, file: &SourceFile, form: Form) -> bool {
        // Plain C has no methods, so it cannot call one of C++.
        let is_method = def.file.language() == "cpp"
            && def.is_function()
            && def.parent().is_some_and(|parent| parent.is_type());
        !(is_method && form == Form::Bare && file.path().ends_with(".c"))
    }
}

/// Every other language.
pub(super) struct Other;

impl LanguageRules for Other {
    fn profile(&self) -> &'static Profile {
        static PROFILE: Profile = Profile {
            is_resolved: false,
            constructor_names: &["", "constructor"],
            ..Profile::PLAIN
        };
        &PROFILE
    }

    fn is_visible(&self, _def: &SymbolDef, _file: &SourceFile) -> bool {
        true
    }
}

/// Returns whether a path is that of a source file, as opposed to a header.
pub(super) fn is_translation_unit(path: &str) -> bool {
    matches!(path.rsplit('.').next(), Some("c" | "c++" | "cc" | "cpp" | "cu" | "cxx" | "m" | "mm"))
}

/// Returns whether `file` can refer to `def`, which a `static` in another source file prevents.
pub(super) fn is_linkable(def: &SymbolDef, file: &SourceFile) -> bool {
    let is_hidden = def.has(FactKind::FileLocal)
        && is_translation_unit(def.file.path())
        && is_translation_unit(file.path());
    !is_hidden
        || def.file.path() == file.path()
        || includes(file, &def.file)
        || includes(&def.file, file)
}

/// Returns whether `outer` includes a file with the name of `inner`.
pub(super) fn includes(outer: &SourceFile, inner: &SourceFile) -> bool {
    let mut included = outer.uses.imports.iter().map(|import| outer.name(import.module));
    included.any(|path| file_name(path) == file_name(inner.path()))
}
