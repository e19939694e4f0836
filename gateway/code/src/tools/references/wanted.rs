//! The definitions that were asked about, and whether a use is one of theirs.

use std::sync::Arc;

use indexmap::IndexSet;
use xerj_proto::path::file_name;
use xerj_proto::uses::{FactKind, Meaning, MeaningId};

use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{Def, Family, Source};
use crate::tools::references::Resolution;

pub(super) struct Wanted {
    pub(super) name: String,
    /// None if the folder does not define the name.
    pub(super) defs: IndexSet<Def>,
}

pub(super) enum Verdict {
    Kept(Resolution),
    /// It is a use of this instead, or of something outside the index.
    LeftOut(Option<Def>),
}

impl Wanted {
    pub(super) fn one(def: Def) -> Self {
        Self { name: def.name().to_owned(), defs: [def].into() }
    }

    /// Only a use that surely is something else is left out.
    pub(super) fn judge(
        &self,
        resolver: &Resolver<'_>,
        source: &Arc<Source>,
        meaning: MeaningId,
        targets: &[Target],
    ) -> Verdict {
        let is_open =
            targets.iter().any(|it| matches!(it, Target::Unknown | Target::Attribute(..)));
        let mut found = targets.iter().filter_map(Target::definition);
        if found.clone().any(|def| self.defs.contains(def)) {
            return Verdict::Kept(if is_open { Resolution::ByName } else { Resolution::Resolved });
        }
        let meaning = source.uses.meaning(meaning);
        let may_be_wanted = if self.defs.is_empty() {
            is_open || found.clone().next().is_none()
        } else if is_open {
            self.defs.iter().any(|def| is_within_reach(def, source, meaning))
        } else if let (Meaning::Member(owner, _), [Target::Outside], Family::Rust) =
            (meaning, targets, source.family)
        {
            // A type from outside has the methods of the traits that are implemented for it here.
            self.defs.iter().filter(|def| def.is_member()).any(|def| {
                let owners = resolver.owners(def);
                owners.iter().any(is_interface)
                    || (owners.is_empty() && def.owner_name() == source.name_of(owner))
            })
        } else {
            let is_dispatched = match meaning {
                Meaning::Member(owner, _) => {
                    !matches!(source.uses.meaning(owner), Meaning::Super(_))
                }
                _ => source.family == Family::Java,
            };
            found.clone().any(|found| {
                self.defs.iter().any(|wanted| {
                    declares(found, wanted)
                        || (is_dispatched && may_lead_to(resolver, found, wanted))
                })
            })
        };
        if may_be_wanted {
            Verdict::Kept(Resolution::ByName)
        } else {
            Verdict::LeftOut(found.next().cloned())
        }
    }
}

/// Whether a use that is not resolved can be one of `def` at all.
pub(super) fn is_within_reach(def: &Def, user: &Source, meaning: Meaning) -> bool {
    if def.is_file_local() && def.source.path() != user.path() && user.path().ends_with(".c") {
        return includes(user, &def.source) || includes(&def.source, user);
    }
    // Java's methods, Rust's variants and what a template names need no receiver.
    let needs_receiver = matches!(
        user.record.language.as_str(),
        "go" | "javascript" | "python" | "rust" | "tsx" | "typescript"
    );
    !(needs_receiver
        && matches!(meaning, Meaning::Free(_))
        && user.family == def.source.family
        && def.is_function()
        && def.parent().is_none_or(|parent| parent.is_type())
        && def.is_member()
        && (user.family != Family::Script || def.parent().is_some()))
}

fn includes(outer: &Source, inner: &Source) -> bool {
    let mut included = outer.uses.imports.iter().map(|import| outer.name(import.module));
    included.any(|path| file_name(path) == file_name(inner.path()))
}

/// Whether one only describes the other, as a `.d.ts` file does.
fn declares(found: &Def, wanted: &Def) -> bool {
    let is_declaration = |def: &Def| {
        (def.kind() == "prototype" && def.source.family == Family::Rust)
            || [".d.ts", ".pyi"].iter().any(|end| def.source.path().ends_with(end))
    };
    (is_declaration(found) || is_declaration(wanted)) && found.owner_name() == wanted.owner_name()
}

/// Whether using the member `found` may, when the program runs, use the member `wanted`.
fn may_lead_to(resolver: &Resolver<'_>, found: &Def, wanted: &Def) -> bool {
    if !found.is_member() || !wanted.is_member() || found.name() != wanted.name() {
        return false;
    }
    let (found_in, wanted_in) = (resolver.owners(found), resolver.owners(wanted));
    if found_in.iter().chain(&wanted_in).any(is_interface) {
        return true;
    }
    let inherits = |subtypes: &[Def], supertypes: &[Def]| {
        subtypes.iter().any(|it| supertypes.iter().any(|owner| may_extend(resolver, it, owner)))
    };
    // Java's overloads are told apart by types, so the one that is meant may be further up.
    inherits(&wanted_in, &found_in)
        || (found.source.family == Family::Java && inherits(&found_in, &wanted_in))
        || (wanted_in.is_empty() && wanted.owner_name() == found.owner_name())
}

/// Any type may fit one of these without saying so in its own file.
fn is_interface(def: &Def) -> bool {
    let mut supertypes = def.facts(FactKind::Supertype);
    matches!(def.kind(), "interface" | "protocol" | "trait")
        || (def.kind() == "type" && def.source.family == Family::Script)
        || supertypes.any(|fact| def.source.name_of(fact.object) == "Protocol")
}

fn may_extend(resolver: &Resolver<'_>, subtype: &Def, supertype: &Def) -> bool {
    resolver.lineage(subtype).iter().any(|class| {
        let mut named = class.facts(FactKind::Supertype);
        class == supertype || named.any(|it| class.source.name_of(it.object) == supertype.name())
    })
}
