//! Decides whether a use that could not be resolved can refer to a definition at all.
//!
//! None of these tests needs a type. A use is ruled out if its language cannot call the other one,
//! if the definition is not visible from its file, or if its form or its arguments do not fit.

use xerj_proto::uses::{FactKind, SymbolExpr, UseRole, UseSite};

use crate::signature::{Signature, read_list};
use crate::{Exclusion, SourceFile, SymbolDef};

/// The groups of languages that call each other directly.
const PLATFORMS: &[&[&str]] = &[
    &["groovy", "java", "kotlin", "scala"],
    &["csharp", "fsharp", "powershell", "razor"],
    &["angular", "astro", "javascript", "mdx", "svelte", "tsx", "typescript", "vue"],
    &["c", "cpp", "fortran", "objc", "swift", "zig"],
    &["elixir", "erlang"],
    &["erb", "ruby"],
    &["bash", "cmake", "make", "nix"],
];
/// The languages whose definitions are used from any other, by name or through generated code.
const INTERFACE_LANGUAGES: &[&str] = &["graphql", "protobuf", "solidity", "sql"];
/// The languages that can call a C function by its name.
const C_CALLERS: &[&str] = &["dart", "go", "haskell", "julia", "kotlin", "lua", "python", "rust"];
/// The templates that may contain scripts.
const WEB_TEMPLATES: &[&str] = &["erb", "razor"];

pub(crate) fn share_platform(left: &str, right: &str) -> bool {
    left == right
        || PLATFORMS.iter().any(|platform| platform.contains(&left) && platform.contains(&right))
}

/// Returns whether code in `language` can refer to a definition. Code in an unknown language, such
/// as assembly, may refer to any.
pub fn can_call(language: &str, def: &SymbolDef) -> bool {
    let own = def.file.language();
    let is_c_function =
        matches!(own, "c" | "cpp" | "objc") && !def.is_member() && !def.has(FactKind::FileLocal);
    share_platform(language, own)
        || language.is_empty()
        || INTERFACE_LANGUAGES.contains(&own)
        || (is_c_function && C_CALLERS.contains(&language))
        || (WEB_TEMPLATES.contains(&language) && PLATFORMS[2].contains(&own))
        || def.has(FactKind::Foreign)
        || (def.file.uses.lacks_details && matches!(own, "go" | "rust"))
}

/// The way in which a use names its definition.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Form {
    /// The name stands alone.
    Bare,
    /// The name follows a receiver and a dot.
    Member,
    /// The name follows a type or a module, or is imported.
    Qualified,
}

impl Form {
    fn of(file: &SourceFile, site: &UseSite) -> Self {
        match file.uses.expr(site.expr) {
            SymbolExpr::Free(_) | SymbolExpr::Scoped(..) => Self::Bare,
            SymbolExpr::Member(..)
                if site.role == UseRole::Call
                    && site.arguments != 0
                    && !file.uses.lacks_details =>
            {
                Self::Member
            }
            // Anything else may have been recorded without its qualifier, as a word in a macro is.
            _ => Self::Qualified,
        }
    }
}

/// Returns the reason why an unresolved use in `file` cannot refer to `def`, if there is one.
pub(crate) fn exclusion(def: &SymbolDef, file: &SourceFile, site: &UseSite) -> Option<Exclusion> {
    if !can_call(file.language(), def) {
        return Some(Exclusion::OtherLanguage);
    }
    let rules = def.file.rules;
    if rules.profile().languages != file.rules.profile().languages {
        // Another language reaches a C function through a module or a declaration of its own.
        let is_bare_call = matches!(file.language(), "go" | "python")
            && Form::of(file, site) == Form::Bare
            && file.wildcards().next().is_none();
        let is_method_call = file.language() == "rust" && Form::of(file, site) == Form::Member;
        let is_native = matches!(def.file.language(), "c" | "cpp" | "objc");
        return (is_native && (is_bare_call || is_method_call)).then_some(Exclusion::OtherLanguage);
    }
    if !rules.is_visible(def, file) {
        return Some(Exclusion::NotVisible);
    }
    if !file.rules.suits_form(def, file, Form::of(file, site)) {
        return Some(Exclusion::OtherReceiver);
    }
    let is_same_dialect = file.rules.profile().name == rules.profile().name;
    let arguments = read_list(file, site.arguments)
        .filter(|_| is_same_dialect && def.is_function() && !def.has(FactKind::Getter))?;
    let fits = rules.accepts_arguments(def, Signature::of(def)?, &arguments, Form::of(file, site));
    (!fits).then_some(Exclusion::ArgumentCount)
}
