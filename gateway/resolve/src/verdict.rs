//! Decides whether a use refers to the definitions that a request asks about.

use crate::target::Target;
use crate::{RequestedDefinitions, ResolvedUse, Resolver, SymbolDef, reach};

/// The decision on one use of a name.
#[derive(Clone)]
pub enum Verdict {
    /// The use refers to a requested definition.
    Resolved,
    /// The use may refer to a requested definition, directly or through dynamic dispatch.
    Possible,
    /// The use certainly refers to something else.
    LeftOut(Exclusion),
}

/// The reason why a use does not refer to a requested definition.
#[derive(Clone, Eq, Hash, PartialEq)]
pub enum Exclusion {
    /// The use refers to this other definition.
    OtherDefinition(SymbolDef),
    /// The use refers to something outside the index, or to a local value.
    External,
    /// The use is in a language that cannot call the definition's.
    OtherLanguage,
    /// The definition is private, or is otherwise hidden from the use.
    NotVisible,
    /// The call has too few or too many arguments.
    ArgumentCount,
    /// The use has a receiver of another type, or one where the definition needs none.
    OtherReceiver,
}

impl Resolver<'_> {
    /// Decides whether a use refers to one of the `requested` definitions. If there are none, the
    /// request is about a name that the index does not define.
    pub fn judge(&self, usage: &ResolvedUse, requested: &RequestedDefinitions) -> Verdict {
        if requested.is_empty() {
            return other_definition(usage)
                .filter(|_| !usage.is_unresolved())
                .map_or(Verdict::Possible, Verdict::LeftOut);
        }
        let found = usage.targets.iter().filter_map(Target::found);
        let mut matching = found.filter(|found| requested.includes(&found.def)).peekable();
        if matching.peek().is_some() {
            let is_certain = !usage.is_uncertain() && matching.any(|found| !found.is_guess);
            return if is_certain { Verdict::Resolved } else { Verdict::Possible };
        }
        let resolver = self.for_file(&usage.file);
        if usage.targets.iter().any(|target| resolver.may_reach_any(usage, target, requested)) {
            return Verdict::Possible;
        }
        Verdict::LeftOut(other_definition(usage).unwrap_or_else(|| exclusion(usage, requested)))
    }

    /// Returns whether one of the targets of a use may lead to a requested definition.
    fn may_reach_any(
        &self,
        usage: &ResolvedUse,
        target: &Target,
        requested: &RequestedDefinitions,
    ) -> bool {
        let file = &usage.file;
        // Python does not enforce declared types. A request by name alone therefore keeps the calls
        // that seem to be of a library's method.
        if requested.is_name_only && self.profile().has_type_hints && is_library_method(target) {
            return requested.iter().any(|def| reach::can_call(file.language(), def));
        }
        let may_reach = |def: &SymbolDef, is_reachable: bool| {
            self.try_step(|| self.may_reach(target, def, is_reachable, file)).unwrap_or(true)
        };
        requested
            .reachable_from(self, target, file, |def| may_reach(def, true))
            .any(|def| may_reach(&def, usage.may_refer_to(&def)))
    }
}

/// Returns whether a target is a member from outside the index, of a value whose exact type is not
/// known.
fn is_library_method(target: &Target) -> bool {
    match target {
        Target::Missing(receiver, _) => !receiver.is_exact,
        Target::Definition(found) if found.def.file.is_standard() => found
            .receiver
            .as_ref()
            .is_some_and(|receiver| receiver.is_instance && !receiver.of.is_exact),
        _ => false,
    }
}

/// Names the definition that a use refers to. An implementation is preferred to its declaration.
fn other_definition(usage: &ResolvedUse) -> Option<Exclusion> {
    let implementation = usage.definitions().find(|def| !def.is_declaration());
    implementation.or(usage.definitions().next()).cloned().map(Exclusion::OtherDefinition)
}

/// Returns the reason for leaving out a use that refers to no indexed definition.
fn exclusion(usage: &ResolvedUse, requested: &RequestedDefinitions) -> Exclusion {
    let mut reasons = requested.iter().map(|def| reach::exclusion(def, &usage.file, &usage.site));
    if usage.is_unresolved() {
        return reasons.flatten().next().unwrap_or(Exclusion::OtherReceiver);
    }
    let has_receiver = |target: &Target| target.receiver_type().is_some();
    if reasons.all(|reason| reason == Some(Exclusion::OtherLanguage)) {
        Exclusion::OtherLanguage
    } else if usage.targets.iter().any(has_receiver) {
        Exclusion::OtherReceiver
    } else {
        Exclusion::External
    }
}
