//! The members of types and objects, with those that they inherit.

use xerj_proto::uses::{FactKind, Meaning};

use super::resolver::{Resolver, Target, Targets, definitions, or_unknown, unknown};
use super::source::{Def, Family};

/// How many supertypes of one type are looked at.
const MAX_ANCESTORS: usize = 64;

impl Resolver<'_> {
    /// What `owner.name` may stand for.
    pub(crate) fn member(&self, owner: &Target, name: &str) -> Targets {
        let of_each = |owners: Targets| -> Targets {
            owners.iter().flat_map(|owner| or_unknown(self.member(owner, name))).collect()
        };
        self.step(|| match owner {
            Target::Outside => vec![Target::Outside],
            Target::Unknown => unknown(),
            Target::Module(source) => self.member_of_module(source, name),
            Target::Folder(family, folder) => self.in_folder(*family, folder, name),
            Target::Attribute(source, types) => of_each(
                types.iter().flat_map(|&(of, line)| self.instance(source, of, line)).collect(),
            ),
            Target::Definition(def) if def.kind() == "module" => self.in_module_item(def, name),
            Target::Definition(def) if def.is_type() => self.member_of_type(def, name),
            Target::Definition(def) => {
                let own = self.own_members(def, name).into_iter();
                let own = definitions(own.filter(|it| def.is_variable() || it.parent().is_none()));
                // A Python function that is not called here is a property.
                let holds_value = def.is_variable() || def.source.family == Family::Python;
                if own.is_empty() && holds_value { of_each(self.declared_type(def)) } else { own }
            }
        })
    }

    pub(crate) fn member_of_type(&self, owner: &Def, name: &str) -> Targets {
        self.first_member(&self.lineage(owner), name)
    }

    /// What `super.name` stands for in a class.
    pub(crate) fn inherited(&self, class: &Def, name: &str) -> Targets {
        self.first_member(&self.lineage(class)[1..], name)
    }

    fn first_member(&self, lineage: &[Def], name: &str) -> Targets {
        let mut declared = lineage.iter().map(|class| self.own_members(class, name));
        if let Some(found) = declared.find(|found| !found.is_empty()) {
            return definitions(found);
        }
        lineage.iter().find_map(|class| assigned(class, name)).into_iter().collect()
    }

    /// A type and those of its supertypes that are known, each before its own supertypes.
    pub(crate) fn lineage(&self, class: &Def) -> Vec<Def> {
        let (mut lineage, mut waiting) = (Vec::<Def>::new(), vec![class.clone()]);
        for _ in 0..MAX_ANCESTORS {
            let Some(next) = waiting.pop() else { break };
            let supertypes = self.supertypes(&next);
            waiting.extend(supertypes.iter().rev().filter_map(Target::definition).cloned());
            lineage.retain(|known| *known != next || known == class);
            lineage.push(next);
        }
        lineage
    }

    pub(crate) fn supertypes(&self, class: &Def) -> Targets {
        let facts = class.facts(FactKind::Supertype);
        let named = facts.flat_map(|fact| self.meaning(&class.source, fact.object, fact.line));
        named.filter(|it| it.definition() != Some(class)).collect()
    }

    fn own_members(&self, owner: &Def, name: &str) -> Vec<Def> {
        let container = owner.symbol().qualified_name();
        let beside = owner.source.contained(&container, name);
        // Two classes of one name, in the branches of an `if`, each have their own.
        let mut found: Vec<_> = beside
            .filter(|def| def.parent().is_none_or(|it| it == *owner || it.name() != owner.name()))
            .collect();
        let family = owner.source.family;
        if found.iter().any(Def::is_function) || !matches!(family, Family::Go | Family::Rust) {
            return found;
        }
        // Methods may be written in another file than their type.
        let named = match family {
            Family::Go => self.library.definitions_in_folder(family, name, owner.source.folder()),
            _ => self.library.definitions_in_namespace(family, name, owner.name()),
        };
        let named = named.into_iter();
        let elsewhere = named.filter(|def| def.owner_name() == owner.name() && def.is_member());
        let apart: Vec<_> = elsewhere.filter(|def| !found.contains(def)).collect();
        found.extend(apart.into_iter().filter(|def| self.owners(def).contains(owner)));
        found
    }

    /// The types that a member belongs to; none if they are not known.
    pub(crate) fn owners(&self, member: &Def) -> Vec<Def> {
        let name = member.owner_name();
        if let Some(parent) = member.parent().filter(|parent| parent.name() == name) {
            return vec![parent];
        }
        let source = &member.source;
        let outer = member.symbol().container.strip_suffix(name).unwrap_or_default();
        let targets = match source.family {
            Family::Go => self.in_folder(Family::Go, source.folder(), name),
            Family::Rust => self.in_module(source, outer.trim_end_matches('.'), name),
            _ => definitions(source.named(name)),
        };
        targets.iter().filter_map(Target::definition).cloned().collect()
    }
}

/// What the methods of a class assign to `self.name`.
fn assigned(class: &Def, name: &str) -> Option<Target> {
    let source = &class.source;
    let facts = source.facts_about(FactKind::Type, name, class.symbol().line).filter(|fact| {
        matches!(source.uses.meaning(fact.subject), Meaning::Member(owner, member)
            if source.name(member) == name && class.is(owner))
    });
    let types: Vec<_> = facts.map(|fact| (fact.object, fact.line)).collect();
    (!types.is_empty()).then(|| Target::Attribute(source.clone(), types))
}
