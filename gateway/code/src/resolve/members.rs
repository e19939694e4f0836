//! Resolves the members of types and objects, including inherited members.

use xerj_proto::uses::{FactKind, SymbolExpr};

use super::family::LanguageFamily;
use super::resolver::{Resolver, Target, Targets, definitions, or_unknown, unknown};
use super::source::SymbolDef;

/// The maximum number of supertypes that are visited for one type.
const MAX_ANCESTORS: usize = 64;

impl Resolver<'_> {
    /// Resolves the expression `owner.name`.
    pub(crate) fn member(&self, owner: &Target, name: &str) -> Targets {
        let member_of_each = |owners: Targets| -> Targets {
            owners.iter().flat_map(|owner| or_unknown(self.member(owner, name))).collect()
        };
        self.step(|| match owner {
            Target::External => vec![Target::External],
            Target::Unknown => unknown(),
            Target::Module(source) => self.member_of_module(source, name),
            Target::Folder(family, folder) => self.in_folder(*family, folder, name),
            Target::Attribute(source, types) => {
                let instances =
                    types.iter().flat_map(|&(type_id, line)| self.instance(source, type_id, line));
                member_of_each(instances.collect())
            }
            Target::Definition(def) if def.kind() == "module" => self.in_module_item(def, name),
            Target::Definition(def) if def.is_type() => self.member_of_type(def, name),
            Target::Definition(def) => {
                let own = self.own_members(def, name).into_iter();
                let own = definitions(
                    own.filter(|member| def.is_variable() || member.parent().is_none()),
                );
                // A Python function whose member is accessed without a call is taken to be a
                // property.
                let holds_value = def.is_variable() || def.source.family == LanguageFamily::Python;
                if own.is_empty() && holds_value {
                    member_of_each(self.declared_type(def))
                } else {
                    own
                }
            }
        })
    }

    /// Resolves a member of a type, which the type may declare or inherit.
    pub(crate) fn member_of_type(&self, owner: &SymbolDef, name: &str) -> Targets {
        self.first_member(&self.ancestry(owner), name)
    }

    /// Resolves `super.name` inside a class.
    pub(crate) fn inherited(&self, class: &SymbolDef, name: &str) -> Targets {
        self.first_member(&self.ancestry(class)[1..], name)
    }

    /// Returns the member from the first type in `ancestry` that declares it. If none does, it
    /// looks for an assignment to `self.name`.
    fn first_member(&self, ancestry: &[SymbolDef], name: &str) -> Targets {
        let mut declared = ancestry.iter().map(|class| self.own_members(class, name));
        if let Some(found) = declared.find(|found| !found.is_empty()) {
            return definitions(found);
        }
        ancestry.iter().find_map(|class| assigned_attribute(class, name)).into_iter().collect()
    }

    /// Returns a type followed by its known supertypes, with each type before its own supertypes.
    pub(crate) fn ancestry(&self, class: &SymbolDef) -> Vec<SymbolDef> {
        let mut ancestry = Vec::<SymbolDef>::new();
        let mut pending = vec![class.clone()];
        for _ in 0..MAX_ANCESTORS {
            let Some(next) = pending.pop() else { break };
            let supertypes = self.supertypes(&next);
            pending.extend(supertypes.iter().rev().filter_map(Target::definition).cloned());
            ancestry.retain(|known| *known != next || known == class);
            ancestry.push(next);
        }
        ancestry
    }

    /// Resolves the direct supertypes of a type.
    pub(crate) fn supertypes(&self, class: &SymbolDef) -> Targets {
        let facts = class.facts(FactKind::Supertype);
        let named = facts.flat_map(|fact| self.resolve(&class.source, fact.object, fact.line));
        named.filter(|parent| parent.definition() != Some(class)).collect()
    }

    /// Returns the members called `name` that `owner` declares itself.
    fn own_members(&self, owner: &SymbolDef, name: &str) -> Vec<SymbolDef> {
        let container = owner.symbol().qualified_name();
        let in_same_file = owner.source.contained(&container, name);
        // Two classes can share a name, as in the branches of an `if`, and each has its own
        // members.
        let belongs_to_owner = |def: &SymbolDef| {
            def.parent().is_none_or(|parent| parent == *owner || parent.name() != owner.name())
        };
        let mut found: Vec<_> = in_same_file.filter(belongs_to_owner).collect();
        let family = owner.source.family;
        if found.iter().any(SymbolDef::is_function)
            || !matches!(family, LanguageFamily::Go | LanguageFamily::Rust)
        {
            return found;
        }
        // In Go and Rust, a method may be defined in a different file from its type.
        let named = match family {
            LanguageFamily::Go => {
                self.cache.definitions_in_folder(family, name, owner.source.folder())
            }
            _ => self.cache.definitions_in_namespace(family, name, owner.name()),
        };
        let named = named.into_iter();
        let elsewhere = named.filter(|def| def.owner_name() == owner.name() && def.is_member());
        let new_members: Vec<_> = elsewhere.filter(|def| !found.contains(def)).collect();
        found.extend(new_members.into_iter().filter(|def| self.owners(def).contains(owner)));
        found
    }

    /// Returns the types that a member belongs to. The list is empty if they are unknown.
    pub(crate) fn owners(&self, member: &SymbolDef) -> Vec<SymbolDef> {
        let name = member.owner_name();
        if let Some(parent) = member.parent().filter(|parent| parent.name() == name) {
            return vec![parent];
        }
        let source = &member.source;
        let outer_module = member.symbol().container.strip_suffix(name).unwrap_or_default();
        let targets = match source.family {
            LanguageFamily::Go => self.in_folder(LanguageFamily::Go, source.folder(), name),
            LanguageFamily::Rust => {
                self.in_module(source, outer_module.trim_end_matches('.'), name)
            }
            _ => definitions(source.named(name)),
        };
        targets.iter().filter_map(Target::definition).cloned().collect()
    }
}

/// Returns the attribute that the methods of a class create by assigning to `self.name`.
fn assigned_attribute(class: &SymbolDef, name: &str) -> Option<Target> {
    let source = &class.source;
    let facts = source.facts_about(FactKind::Type, name, class.symbol().line).filter(|fact| {
        matches!(source.uses.expr(fact.subject), SymbolExpr::Member(owner, member)
            if source.name(member) == name && class.is(owner))
    });
    let types: Vec<_> = facts.map(|fact| (fact.object, fact.line)).collect();
    (!types.is_empty()).then(|| Target::Attribute(source.clone(), types))
}
