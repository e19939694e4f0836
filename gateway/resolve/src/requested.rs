//! Holds the definitions that a request asks about.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use itertools::{Either, Itertools};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::lineage::Lineage;
use crate::target::Target;
use crate::types::Head;
use crate::{Resolver, SourceFile, SymbolDef};

/// The definitions that a request asks about. It dereferences to the set of them.
///
/// A common name has hundreds of definitions, and thousands of uses with the same few receivers.
/// This remembers which definitions each kind of call may reach, for all threads of the request.
#[derive(Default)]
pub struct RequestedDefinitions {
    defs: IndexSet<SymbolDef>,
    /// Whether the request gave only a name, without a qualifier or a path.
    pub(crate) is_name_only: bool,
    /// The lineage of the class of each definition.
    lineages: Vec<OnceLock<Option<Lineage>>>,
    reachable: Mutex<FxHashMap<MemberAccess, Arc<[SymbolDef]>>>,
}

/// Everything about the use of a member that decides which definitions it may reach.
#[derive(Eq, Hash, PartialEq)]
struct MemberAccess {
    member: Option<SymbolDef>,
    receiver: ReceiverName,
    is_exact: bool,
    language: String,
    lacks_details: bool,
}

#[derive(Eq, Hash, PartialEq)]
enum ReceiverName {
    Defined(SymbolDef),
    External(String),
}

impl MemberAccess {
    /// Returns `None` if the target is not a member of a named type.
    fn new(target: &Target, file: &SourceFile) -> Option<Self> {
        let receiver = target.receiver_type()?;
        let name = match &receiver.head {
            Head::Defined(def) => ReceiverName::Defined(def.clone()),
            Head::External(path) => ReceiverName::External(path.to_string()),
            _ => return None,
        };
        Some(Self {
            member: target.def().cloned(),
            receiver: name,
            is_exact: receiver.is_exact,
            language: file.language().to_owned(),
            lacks_details: file.uses.lacks_details,
        })
    }
}

impl RequestedDefinitions {
    /// Records whether the request gave only a name, without a qualifier or a path.
    pub fn by_name_only(self, is_name_only: bool) -> Self {
        Self { is_name_only, ..self }
    }

    /// Returns whether `found` is one of the definitions, or another signature of one.
    pub(crate) fn includes(&self, found: &SymbolDef) -> bool {
        let has_signatures = found.is_function() && !found.file.rules.profile().has_overloads;
        let is_requested_signature =
            |other: SymbolDef| are_signatures(found, &other) && self.defs.contains(&other);
        self.defs.contains(found)
            || (has_signatures && found.file.named(found.name()).any(is_requested_signature))
    }

    /// Returns the definitions for which `may_reach` holds. The list may end early, at a definition
    /// that makes the use possible whatever its arguments are.
    ///
    /// For a member of a named type, the list is computed once. `may_reach` must therefore not
    /// depend on the place of the use in `file`.
    pub(crate) fn reachable_from(
        &self,
        resolver: &Resolver<'_>,
        target: &Target,
        file: &SourceFile,
        may_reach: impl Fn(&SymbolDef) -> bool,
    ) -> impl Iterator<Item = SymbolDef> {
        let Some(access) = MemberAccess::new(target, file) else {
            return Either::Left(self.defs.iter().filter(move |def| may_reach(def)).cloned());
        };
        let known = self.reachable.lock().get(&access).cloned();
        let reachable = known.unwrap_or_else(|| {
            let reachable = self.related_to(resolver, target, file).filter(|def| may_reach(def));
            // The caller may still rule a definition out by its arguments or its visibility, but
            // only if the member is unknown or a file was indexed without its types.
            let may_be_ruled_out = |def: &&SymbolDef| {
                target.def().is_none() || file.uses.lacks_details || def.file.uses.lacks_details
            };
            let computed: Arc<[_]> =
                reachable.take_while_inclusive(may_be_ruled_out).cloned().collect();
            self.reachable.lock().insert(access, Arc::clone(&computed));
            computed
        });
        Either::Right((0..reachable.len()).map(move |position| reachable[position].clone()))
    }

    /// Returns the definitions whose classes may be related to the receiver of a member.
    fn related_to(
        &self,
        resolver: &Resolver<'_>,
        target: &Target,
        file: &SourceFile,
    ) -> impl Iterator<Item = &SymbolDef> {
        let receiver = resolver.lineage_of_receiver(target).filter(|_| !file.uses.lacks_details);
        let is_related = move |def: &SymbolDef, owner: &OnceLock<Option<Lineage>>| {
            let is_same_dialect =
                def.file.rules.profile().languages == resolver.profile().languages;
            let Some(receiver) = receiver.as_ref().filter(|_| is_same_dialect) else { return true };
            let owner = owner.get_or_init(|| resolver.lineage_of_owner(def));
            owner.as_ref().is_none_or(|owner| owner.may_be_related_to(receiver))
                || (target.def().is_none()
                    && resolver.rules.is_reached_by_conversion(resolver, def))
        };
        let pairs = self.defs.iter().zip(&self.lineages);
        pairs.filter(move |(def, owner)| is_related(def, owner)).map(|(def, _)| def)
    }
}

impl Deref for RequestedDefinitions {
    type Target = IndexSet<SymbolDef>;

    fn deref(&self) -> &Self::Target {
        &self.defs
    }
}

impl FromIterator<SymbolDef> for RequestedDefinitions {
    fn from_iter<I: IntoIterator<Item = SymbolDef>>(defs: I) -> Self {
        let defs: IndexSet<_> = defs.into_iter().collect();
        let lineages = defs.iter().map(|_| OnceLock::new()).collect();
        Self { defs, lineages, ..Self::default() }
    }
}

/// Returns whether two namesakes in one file are signatures of one function, as the overloads of a
/// TypeScript function are.
fn are_signatures(left: &SymbolDef, right: &SymbolDef) -> bool {
    right.is_function()
        && left.symbol().container == right.symbol().container
        && left.parent() == right.parent()
        && [left, right].iter().any(|def| def.kind() == "prototype")
}
