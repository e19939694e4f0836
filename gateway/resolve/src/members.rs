//! Resolves the members of modules, types and values.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use crate::conversions::Fit;
use crate::definition::{join_names, last_name};
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::values::{assigned_values, without_generic_namesakes};
use crate::{Resolver, SourceFile, SymbolDef};

impl Resolver<'_> {
    /// Resolves `owner.name` for each of the things that `owner` may refer to.
    pub(crate) fn member_of_each(&self, owners: &[Target], name: &str, wanted: Wanted) -> Targets {
        let owners = without_generic_namesakes(owners.to_vec(), 0);
        let has_getter = owners.iter().filter_map(Target::def).any(|def| def.has(FactKind::Getter));
        let owners = if has_getter { self.values_of(&owners) } else { owners };
        let is_null =
            |owner: &&Target| matches!(owner, Target::Instance(of) if of.is_builtin("null"));
        let owners: Vec<_> = owners.iter().filter(|owner| !is_null(owner)).collect();
        let members: Vec<_> =
            owners.iter().map(|owner| or_unknown(self.member(owner, name, wanted))).collect();
        let is_found = members.iter().flatten().any(Target::is_located);
        let narrowed = owners.into_iter().zip(members).flat_map(|(owner, members)| {
            match (owner, &members[..]) {
                // The code has ruled out the alternatives of a union that lack the member.
                (Target::Instance(of), [Target::Unknown | Target::Missing(..)])
                    if is_found
                        && (of.def().is_some() || matches!(of.head, Head::Builtin(_)))
                        && !self.has_unknown_ancestor(of) =>
                {
                    Vec::from_iter(
                        of.indexed_def().map(|_| Target::Missing(of.clone(), name.into())),
                    )
                }
                _ => members,
            }
        });
        narrowed.collect()
    }

    /// Resolves `owner.name`. The result is empty if a module has no such name.
    pub(crate) fn member(&self, owner: &Target, name: &str, wanted: Wanted) -> Targets {
        let member_of_type =
            |of: Type| self.member_of(&Receiver { of, is_instance: false }, name, wanted);
        wanted.narrow(self.step(|| match owner {
            Target::Unknown | Target::Ambiguous => vec![owner.clone()],
            Target::Module(file) => file.rules.in_file(&self.for_file(file), file, name, wanted),
            Target::Package(package) => self.rules.in_package(self, package, name, wanted),
            Target::External(path)
                if wanted != Wanted::Type && last_name(path).starts_with(char::is_uppercase) =>
            {
                member_of_type(self.external_type(path).exact(true))
            }
            Target::External(path) => self.external(&join_names(path, name)),
            Target::Type(of) => member_of_type(of.clone()),
            Target::Instance(of) => self.member_of(&Receiver::instance(of.clone()), name, wanted),
            Target::Missing(..) => {
                self.member_of_each(&self.values_of(std::slice::from_ref(owner)), name, wanted)
            }
            Target::Definition(found) if found.def.kind() == "module" => {
                self.rules.in_module_item(self, &found.def, name, wanted)
            }
            Target::Definition(found) if found.def.is_type() => {
                member_of_type(self.type_defined_by(found).exact(!found.def.is_interface()))
            }
            Target::Definition(found) => self.member_of_variable(found, name, wanted),
        }))
    }

    /// Resolves a member of what a variable holds, or one that is attached to a variable or a
    /// function, as in `app.use = function () {}`.
    fn member_of_variable(&self, found: &Found, name: &str, wanted: Wanted) -> Targets {
        let (attached, nested): (Vec<_>, Vec<_>) =
            found.def.members_named(name).into_iter().partition(|member| member.parent().is_none());
        if !attached.is_empty() {
            return definitions(attached);
        }
        if found.def.is_function() && !found.def.has(FactKind::Getter) {
            return unknown();
        }
        // A call on an enum constant with a body names the enum's method, and runs the constant's.
        if found.def.kind() == "variant" && !nested.is_empty() {
            let owner = self.enum_of(found);
            let declared =
                self.declared_or_inherited(&Receiver::instance(owner.clone()), name, wanted);
            let own = |def: SymbolDef| Found { owner: Some(owner.clone()), ..def.into() };
            let in_body = || nested.into_iter().map(own).map(Target::Definition).collect();
            return if declared.is_empty() { in_body() } else { declared };
        }
        let values = self.values_of(&[Target::Definition(found.clone())]);
        let members = self.member_of_each(&values, name, wanted);
        // An object that is passed through a function, such as `Object.freeze`, keeps its members.
        if matches!(members[..], [Target::Unknown]) && !nested.is_empty() {
            definitions(nested)
        } else {
            members
        }
    }

    /// Resolves a member of a type or of one of its values. The result is never empty.
    pub(crate) fn member_of(&self, receiver: &Receiver, name: &str, wanted: Wanted) -> Targets {
        let of = &receiver.of;
        match &of.head {
            Head::Unknown | Head::Named(_) => return unknown(),
            Head::Union => {
                let alternatives =
                    of.arguments.iter().map(|of| Receiver { of: of.clone(), ..*receiver });
                return alternatives
                    .flat_map(|alternative| self.member_of(&alternative, name, wanted))
                    .collect();
            }
            Head::Parameter(_)
                if of.arguments.len() == 1 && of.arguments[0].head == Head::Union =>
            {
                return self.member_of(&Receiver { of: of.argument(0), ..*receiver }, name, wanted);
            }
            Head::Builtin(_) if of.is_builtin("type") => {
                return self.member_of(
                    &Receiver { of: of.argument(0), is_instance: false },
                    name,
                    wanted,
                );
            }
            _ => {}
        }
        let mut found = self.declared_or_inherited(receiver, name, wanted);
        if receiver.is_instance && wanted != Wanted::Type && self.profile().has_extensions {
            found.extend(self.extensions(of, name, wanted));
        }
        if found.is_empty() {
            self.step(|| or_unknown(self.rules.missing_member(self, receiver, name, wanted)))
        } else {
            found
        }
    }

    /// Returns the members that a type declares or inherits, or nothing if it has none of the name.
    pub(crate) fn declared_or_inherited(
        &self,
        receiver: &Receiver,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut found: Vec<Found> = Vec::new();
        let ancestry = self.ancestry(&receiver.of);
        for owner in ancestry.iter().cloned().chain(self.root_type()) {
            let declared = match &owner.head {
                Head::Record(file, members) => {
                    match self.record_member(&owner, file, *members, name) {
                        values if values.iter().all(|value| value.def().is_some()) => {
                            values.iter().filter_map(Target::def).cloned().collect()
                        }
                        values => return values,
                    }
                }
                _ => self.declared_members(&owner, name),
            };
            let inherited_count = found.len();
            for def in declared.into_iter().filter(|def| self.suits(def, receiver, wanted)) {
                let member = Found {
                    owner: Some(owner.clone()),
                    receiver: Some(receiver.clone()),
                    ..def.into()
                };
                let overrides = |own: &Found| {
                    self.have_same_parameters(own, &member)
                        && !self.is_more_generic(&own.def, &member.def)
                };
                if !found[..inherited_count].iter().any(overrides) {
                    found.push(member);
                }
            }
            let may_inherit_overloads = self.profile().inherits_overloads
                && found.iter().all(|member| member.def.is_function());
            if !found.is_empty() && !may_inherit_overloads {
                break;
            }
        }
        if found.is_empty() {
            return ancestry
                .iter()
                .map(|owner| self.assigned_attribute(owner, name))
                .find(|values| !values.is_empty())
                .unwrap_or_default();
        }
        found.into_iter().map(Target::Definition).collect()
    }

    /// Returns the members called `name` that a type declares itself.
    pub(crate) fn declared_members(&self, owner: &Type, name: &str) -> Vec<SymbolDef> {
        let resolver = owner.def().map_or_else(|| self.clone(), |def| self.for_file(&def.file));
        resolver.rules.declared_members(&resolver, owner, name)
    }

    /// Returns whether a member can be what the context asks for.
    fn suits(&self, member: &SymbolDef, receiver: &Receiver, wanted: Wanted) -> bool {
        let profile = self.profile();
        if member.has(FactKind::Extension) && receiver.is_instance && wanted == Wanted::Value {
            return false;
        }
        match wanted {
            _ if member.is_constructor() && member.name() == member.owner_name() => false,
            Wanted::Type if profile.is_statically_typed => wanted.prefers(member),
            Wanted::Callable if profile.separates_fields_from_methods => {
                !member.is_variable() || member.has(FactKind::Getter)
            }
            Wanted::Value if profile.separates_fields_from_methods && receiver.is_instance => {
                !member.is_function()
            }
            _ => true,
        }
    }

    /// Returns what the methods of a class assign to an attribute that has no definition.
    fn assigned_attribute(&self, owner: &Type, name: &str) -> Targets {
        let Some(class) = owner.def() else { return Vec::new() };
        let values = assigned_values(class, name)
            .into_iter()
            .flat_map(|value| self.evaluate_value(&class.file, value));
        self.substitute_all(values.collect(), &self.type_bindings(owner))
    }

    /// Returns the member of an anonymous object whose members are listed in `members`.
    fn record_member(
        &self,
        record: &Type,
        file: &Arc<SourceFile>,
        members: SymbolExprId,
        name: &str,
    ) -> Targets {
        let mut found = Vec::new();
        let mut spread = Vec::new();
        for member in file.uses.items(members) {
            match file.uses.expr(member) {
                SymbolExpr::Named(own_name, value) if file.name(own_name) == name => {
                    found.extend(self.evaluate(file, value, Wanted::Any))
                }
                SymbolExpr::Unary(Operator::Spread, other) => spread.push(other),
                _ => {}
            }
        }
        if found.is_empty() {
            let others = spread.into_iter().flat_map(|other| self.evaluate_value(file, other));
            return others.flat_map(|other| self.member(&other, name, Wanted::Any)).collect();
        }
        let mut bindings = self.type_bindings(record);
        bindings.keeps_unbound = true;
        self.substitute_all(found, &bindings)
    }

    /// Returns the extensions called `name` that may apply to a value of the type `receiver`.
    pub(crate) fn extensions(&self, receiver: &Type, name: &str, wanted: Wanted) -> Targets {
        let mut found = Vec::new();
        let is_wanted = |def: &SymbolDef| {
            wanted != Wanted::Value || !def.is_function() || def.has(FactKind::Getter)
        };
        let standard = self.standard_library().into_iter().flat_map(|stub| stub.named(name));
        for def in self
            .all_definitions(name)
            .into_iter()
            .chain(standard)
            .filter(|def| def.has(FactKind::Extension) && is_wanted(def))
        {
            let fit = self.fit(receiver, &self.owner_of(&def));
            if matches!(fit, Fit::Maybe(cost) if cost < Fit::UNLIKELY) {
                found.extend([Target::Ambiguous, self.missing(receiver, name)]);
            } else if !matches!(fit, Fit::Yes(_)) {
                continue;
            }
            let receiver = Receiver::instance(receiver.clone());
            found.push(Target::Definition(Found {
                owner: Some(receiver.of.clone()),
                receiver: Some(receiver),
                ..def.into()
            }));
        }
        found
    }

    /// Returns the target for a member that a type does not have, as far as the index shows.
    pub(crate) fn missing(&self, of: &Type, name: &str) -> Target {
        let may_be_anything = !self.is_open(of)
            || self.has_unknown_ancestor(of)
            || (of.is_parameter()
                && of.name().is_empty()
                && !of.is_exact
                && !self.profile().is_statically_typed);
        if may_be_anything { Target::Unknown } else { Target::Missing(of.clone(), name.into()) }
    }
}
