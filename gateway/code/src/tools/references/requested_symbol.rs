//! Decides whether the use of a name refers to the definitions that a request asks about.

use std::sync::Arc;

use indexmap::IndexSet;
use xerj_proto::path::file_name;
use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId};

use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{SourceFile, SymbolDef};
use crate::tools::references::Resolution;

/// The name that a request asks about, together with its definitions.
pub(super) struct RequestedSymbol {
    pub(super) name: String,
    /// The definitions of the name. The set is empty if the folder does not define it.
    pub(super) defs: IndexSet<SymbolDef>,
}

/// The decision on one use of the requested name.
pub(super) enum UseVerdict {
    /// The use refers, or may refer, to a requested definition.
    Kept(Resolution),
    /// The use refers to this other definition or, if there is none, to something outside the
    /// index.
    LeftOut(Option<SymbolDef>),
}

impl RequestedSymbol {
    pub(super) fn from_def(def: SymbolDef) -> Self {
        Self { name: def.name().to_owned(), defs: [def].into() }
    }

    /// Decides on a use, given the `targets` that it resolves to. A use is left out only if it
    /// certainly refers to something else.
    pub(super) fn judge(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<SourceFile>,
        expr: SymbolExprId,
        targets: &[Target],
    ) -> UseVerdict {
        let is_uncertain =
            targets.iter().any(|target| matches!(target, Target::Unknown | Target::Attribute(..)));
        let mut found = targets.iter().filter_map(Target::definition);
        if found.clone().any(|def| self.defs.contains(def)) {
            return UseVerdict::Kept(if is_uncertain {
                Resolution::ByName
            } else {
                Resolution::Resolved
            });
        }
        let expr = source.uses.expr(expr);
        let may_be_requested = if self.defs.is_empty() {
            is_uncertain || found.clone().next().is_none()
        } else if is_uncertain {
            self.defs.iter().any(|def| is_reachable_from(def, source, expr))
        } else if source.family == LanguageFamily::Rust
            && let SymbolExpr::Member(owner, _) = expr
            && let [Target::External] = targets
        {
            // An external type has the methods of the traits that this folder implements for it.
            self.defs.iter().filter(|def| def.is_member()).any(|def| {
                let owners = resolver.owners(def);
                owners.iter().any(is_interface)
                    || (owners.is_empty() && def.owner_name() == source.name_of(owner))
            })
        } else {
            let is_dispatched = match expr {
                SymbolExpr::Member(owner, _) => {
                    !matches!(source.uses.expr(owner), SymbolExpr::Super(_))
                }
                _ => source.family == LanguageFamily::Java,
            };
            found.clone().any(|found| {
                self.defs.iter().any(|requested| {
                    is_declaration_pair(found, requested)
                        || (is_dispatched && may_dispatch_to(resolver, found, requested))
                })
            })
        };
        if may_be_requested {
            UseVerdict::Kept(Resolution::ByName)
        } else {
            UseVerdict::LeftOut(found.next().cloned())
        }
    }
}

/// Returns whether an unresolved use in `using_file` could refer to `def` at all.
pub(super) fn is_reachable_from(
    def: &SymbolDef,
    using_file: &SourceFile,
    expr: SymbolExpr,
) -> bool {
    if def.is_file_local()
        && def.source.path() != using_file.path()
        && using_file.path().ends_with(".c")
    {
        return includes(using_file, &def.source) || includes(&def.source, using_file);
    }
    // Java's methods, Rust's enum variants and names in templates need no receiver.
    let needs_receiver = matches!(
        using_file.record.language.as_str(),
        "go" | "javascript" | "python" | "rust" | "tsx" | "typescript"
    );
    let is_bare_name = needs_receiver && matches!(expr, SymbolExpr::Free(_));
    let is_method = || {
        def.is_function()
            && def.parent().is_none_or(|parent| parent.is_type())
            && def.is_member()
            && (using_file.family != LanguageFamily::Script || def.parent().is_some())
    };
    !(is_bare_name && using_file.family == def.source.family && is_method())
}

/// Returns whether the C file `outer` includes a file with the name of `inner`.
fn includes(outer: &SourceFile, inner: &SourceFile) -> bool {
    let mut included = outer.uses.imports.iter().map(|import| outer.name(import.module));
    included.any(|path| file_name(path) == file_name(inner.path()))
}

/// Returns whether one of the two definitions may be a mere declaration of the other, as in a
/// `.d.ts` file.
fn is_declaration_pair(found: &SymbolDef, requested: &SymbolDef) -> bool {
    let is_declaration = |def: &SymbolDef| {
        (def.kind() == "prototype" && def.source.family == LanguageFamily::Rust)
            || [".d.ts", ".pyi"].iter().any(|suffix| def.source.path().ends_with(suffix))
    };
    (is_declaration(found) || is_declaration(requested))
        && found.owner_name() == requested.owner_name()
}

/// Returns whether a use of the member `found` may reach the member `requested` at run time,
/// through dynamic dispatch.
fn may_dispatch_to(resolver: &Resolver<'_>, found: &SymbolDef, requested: &SymbolDef) -> bool {
    if !found.is_member() || !requested.is_member() || found.name() != requested.name() {
        return false;
    }
    let found_owners = resolver.owners(found);
    let requested_owners = resolver.owners(requested);
    if found_owners.iter().chain(&requested_owners).any(is_interface) {
        return true;
    }
    let inherits = |subtypes: &[SymbolDef], supertypes: &[SymbolDef]| {
        subtypes
            .iter()
            .any(|subtype| supertypes.iter().any(|owner| may_extend(resolver, subtype, owner)))
    };
    // Java selects an overload by argument types, so the right one may be in a supertype.
    inherits(&requested_owners, &found_owners)
        || (found.source.family == LanguageFamily::Java
            && inherits(&found_owners, &requested_owners))
        || (requested_owners.is_empty() && requested.owner_name() == found.owner_name())
}

/// Returns whether `def` is an interface, which a type can implement without saying so in its own
/// file.
fn is_interface(def: &SymbolDef) -> bool {
    let mut supertypes = def.facts(FactKind::Supertype);
    matches!(def.kind(), "interface" | "protocol" | "trait")
        || (def.kind() == "type" && def.source.family == LanguageFamily::Script)
        || supertypes.any(|fact| def.source.name_of(fact.object) == "Protocol")
}

/// Returns whether `subtype` or one of its ancestors is `supertype`, or lists a supertype of that
/// name.
fn may_extend(resolver: &Resolver<'_>, subtype: &SymbolDef, supertype: &SymbolDef) -> bool {
    resolver.ancestry(subtype).iter().any(|class| {
        let mut named = class.facts(FactKind::Supertype);
        class == supertype
            || named.any(|fact| class.source.name_of(fact.object) == supertype.name())
    })
}
