//! Joins a file's notes up into its [`Uses`].

use std::mem;

use rustc_hash::FxHashMap;
use xerj_proto::uses::{Fact, FactKind, Import, Meaning, MeaningId, NameId, Role, Site, Uses};

use super::bindings::{Bindings, Bound, MAX_ALTERNATIVES, Target};
use super::notes::{
    Name, Subject, {self},
};
use super::words::without_sigil;
use super::{Lookup, Notes, Span, Value};
use crate::findings::Entry;

const UNKNOWN: MeaningId = 0;
/// How far a value is followed through variables and wrappers, which also bounds the recursion.
const MAX_DEPTH: usize = 24;

/// The uses in `text`, whose definitions are `entries`.
pub(crate) fn work_out(mut notes: Notes, entries: &[Entry], text: &str) -> Uses {
    let definitions = entries.iter().filter(|entry| entry.kind().is_some());
    let definitions: FxHashMap<_, _> =
        definitions.map(|entry| (entry.name_at as u32, entry.name.as_str())).collect();
    notes.imports.sort_by(|a, b| (a.at, &a.module, &a.name).cmp(&(b.at, &b.module, &b.name)));
    notes.imports.dedup_by(|a, b| (a.at, &a.module, &a.name) == (b.at, &b.module, &b.name));
    notes.imports.retain(|import| !import.module.is_empty() || !import.name.is_empty());
    notes.values.sort_by_key(|(span, _)| (span.end, span.start));
    let names = merged(mem::take(&mut notes.names));
    let scopes = mem::take(&mut notes.scopes);
    let mut builder = Builder {
        text,
        newlines: memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect(),
        bindings: Bindings::new(scopes, bound_names(&notes, &definitions, text)),
        definitions: &definitions,
        values: &notes.values,
        of_names: vec![None; names.len()],
        names,
        of_variables: FxHashMap::default(),
        name_ids: FxHashMap::default(),
        meaning_ids: FxHashMap::default(),
        seen: Vec::new(),
        uses: Uses::default(),
    };
    builder.name_id("");
    builder.meaning_id(Meaning::Unknown);
    for &(expression, role) in &notes.roles {
        if let Some(index) = builder.last_name_of(expression) {
            builder.names[index].role = builder.names[index].role.max(role);
        }
    }
    builder.add_sites();
    notes.imports.iter().for_each(|import| builder.add_import(import));
    notes.facts.iter().for_each(|fact| builder.add_fact(fact));
    let mut uses = builder.uses;
    uses.sites.sort();
    uses.sites.dedup();
    uses.facts.sort();
    uses.facts.dedup();
    uses
}

/// One note for each occurrence, in file order.
fn merged(mut names: Vec<Name>) -> Vec<Name> {
    names.retain(|name| name.span.start < name.span.end);
    names.sort_by_key(|name| name.span);
    names.dedup_by(|next, kept| {
        let is_same = next.span == kept.span;
        if is_same {
            (kept.role, kept.lookup) = (kept.role.max(next.role), kept.lookup.max(next.lookup));
        }
        is_same
    });
    names
}

fn bound_names<'a>(
    notes: &'a Notes,
    definitions: &'a FxHashMap<u32, &'a str>,
    text: &'a str,
) -> impl Iterator<Item = (&'a str, Bound)> {
    let variables = notes.bindings.iter().map(move |binding| {
        let at = binding.span.start;
        let target = match binding.bound {
            notes::Bound::Outer => Target::Outer,
            _ if binding.word.is_none() && definitions.contains_key(&at) => Target::Definition(at),
            notes::Bound::Value(value) => Target::Variable(value),
        };
        let name = binding.word.unwrap_or_else(|| without_sigil(binding.span.text(text)));
        (name, Bound { at, from: binding.from, replaces: binding.replaces, target })
    });
    let imports = (0..).zip(&notes.imports).filter(|(_, it)| it.binds).map(|(position, it)| {
        let name = if it.alias.is_empty() { &it.name } else { &it.alias };
        let target = Target::Import(position);
        (name.as_str(), Bound { at: it.at, from: 0, replaces: false, target })
    });
    // `const { total } = tax` defines a constant, and is also another name for `tax.total`.
    let destructured = notes.bindings.iter().filter_map(move |binding| {
        let notes::Bound::Value(value @ Some(Value::SameNameIn(_))) = binding.bound else {
            return None;
        };
        let at = binding.span.start;
        let bound = Bound { at, from: 0, replaces: false, target: Target::Variable(value) };
        Some((*definitions.get(&at)?, bound))
    });
    variables.chain(destructured).chain(imports)
}

struct Builder<'a> {
    text: &'a str,
    newlines: Vec<u32>,
    definitions: &'a FxHashMap<u32, &'a str>,
    bindings: Bindings<'a>,
    /// Sorted by their ends, and then their starts.
    values: &'a [(Span, Value)],
    names: Vec<Name>,
    of_names: Vec<Option<MeaningId>>,
    of_variables: FxHashMap<(u32, &'a str), MeaningId>,
    name_ids: FxHashMap<&'a str, NameId>,
    meaning_ids: FxHashMap<Meaning, MeaningId>,
    seen: Vec<Bound>,
    uses: Uses,
}

impl<'a> Builder<'a> {
    fn add_sites(&mut self) {
        let mut lines_above = 0;
        for index in 0..self.names.len() {
            let Name { span, role, lookup } = self.names[index];
            if self.is_no_use(span, lookup) {
                continue;
            }
            while self.newlines.get(lines_above).is_some_and(|&newline| newline < span.start) {
                lines_above += 1;
            }
            let mut meaning = self.of_name(index, 0);
            // A variable that is bound twice may stand for a member, and for what has no name.
            if lookup == Lookup::Scopes && self.is_nameless(meaning) {
                meaning = self.free(without_sigil(span.text(self.text)));
            }
            if meaning != UNKNOWN {
                self.uses.sites.push(Site { line: lines_above as u32 + 1, meaning, role });
            }
        }
    }

    fn is_nameless(&self, meaning: MeaningId) -> bool {
        let mut first = self.uses.meaning(meaning);
        while let Meaning::Either(inner, _) = first {
            first = self.uses.meaning(inner);
        }
        matches!(first, Meaning::Unknown | Meaning::Result(_) | Meaning::Super(_))
    }

    /// Whether the name is being defined, or is a local variable's.
    fn is_no_use(&mut self, span: Span, lookup: Lookup) -> bool {
        let name = without_sigil(span.text(self.text));
        let starts = [span.start, span.end - name.len() as u32];
        let is_defined = |at| self.definitions.get(at).is_some_and(|it| it.contains(name));
        if lookup == Lookup::Scopes {
            self.bindings.look_up(name, span.start, true, &mut self.seen);
            // After `total = tax.total`, a use of the variable is one of the member too.
            let is_variable = |bound: &Bound| match bound.target {
                Target::Variable(Some(Value::SameNameIn(_))) => false,
                Target::Variable(Some(Value::Of(value))) => {
                    !value.text(self.text).strip_suffix(name).is_some_and(|it| it.ends_with('.'))
                }
                target => matches!(target, Target::Variable(_)),
            };
            if !self.seen.is_empty() && self.seen.iter().all(is_variable) {
                return true;
            }
        }
        lookup == Lookup::Never || starts.iter().any(is_defined)
    }

    fn add_import(&mut self, import: &'a notes::Import) {
        let line = self.line_of(import.at);
        let alias = if import.alias == import.name { "" } else { &import.alias };
        let [module, name, alias] =
            [&import.module, &import.name, alias].map(|it| self.name_id(it));
        let notes::Import { is_wildcard, is_reexport, .. } = *import;
        if name != 0 || alias != 0 {
            let meaning = self.meaning_id(Meaning::Imported(self.uses.imports.len() as u32));
            self.uses.sites.push(Site { line, meaning, role: Role::Import });
        }
        self.uses.imports.push(Import { line, module, name, alias, is_wildcard, is_reexport });
    }

    fn add_fact(&mut self, fact: &'a notes::Fact) {
        let (subject, at) = match &fact.subject {
            Subject::Expression(span) => (self.of_expression(*span, 0), span.start),
            Subject::Name(name) => (self.free(name), 0),
        };
        let object = match (self.of_expression(fact.object, 0), fact.kind) {
            (UNKNOWN, FactKind::Supertype) => {
                self.last_name_of(fact.object).map_or(UNKNOWN, |index| self.of_name(index, 0))
            }
            (object, _) => object,
        };
        let is_needed = match fact.kind {
            FactKind::Supertype => object != UNKNOWN,
            FactKind::Type => {
                matches!(self.uses.meaning(subject), Meaning::Defined(..) | Meaning::Member(1.., _))
            }
            _ => subject != UNKNOWN,
        };
        if is_needed {
            let line = self.line_of(at.max(fact.object.start));
            self.uses.facts.push(Fact { line, kind: fact.kind, subject, object });
        }
    }

    fn value_of(&self, span: Span) -> Option<Value> {
        let key = |span: Span| (span.end, span.start);
        let first = self.values.partition_point(|(it, _)| key(*it) < key(span));
        self.values.get(first).filter(|(it, _)| *it == span).map(|(_, value)| *value)
    }

    fn name_at(&self, span: Span) -> Option<usize> {
        self.names.binary_search_by_key(&span, |name| name.span).ok()
    }

    /// The name that an expression ends in, or else starts with, as `List<T>` does.
    fn last_name_of(&self, mut span: Span) -> Option<usize> {
        for _ in 0..MAX_DEPTH {
            if let Some(index) = self.name_at(span) {
                return Some(index);
            }
            match self.value_of(span) {
                Some(Value::Of(inner)) if inner != span => span = inner,
                Some(Value::Of(_)) | None => break,
                Some(_) => return None,
            }
        }
        let first = self.names.partition_point(|name| name.span.start < span.start);
        let last = self.names.partition_point(|name| name.span.start < span.end).checked_sub(1)?;
        let is_word = |byte: u8| !byte.is_ascii_whitespace() && !b"([{".contains(&byte);
        let before_last = Span { end: self.names[last].span.start, ..span }.text(self.text);
        let follows_operator = before_last.bytes().next_back().is_none_or(is_word);
        if first <= last && self.names[last].span.end == span.end && follows_operator {
            return Some(last);
        }
        (first <= last && self.names[first].span.start == span.start).then_some(first)
    }

    fn of_expression(&mut self, span: Span, depth: usize) -> MeaningId {
        if span.start >= span.end || depth > MAX_DEPTH {
            return UNKNOWN;
        }
        if let Some(&name) = self.definitions.get(&span.start)
            && name == without_sigil(span.text(self.text))
        {
            return self.defined(name, span.start);
        }
        match (self.name_at(span), self.value_of(span)) {
            (Some(index), _) if self.names[index].lookup != Lookup::Never => {
                self.of_name(index, depth + 1)
            }
            (_, Some(value)) => self.of_value(value, span.start, depth + 1),
            _ => UNKNOWN,
        }
    }

    fn of_value(&mut self, value: Value, at: u32, depth: usize) -> MeaningId {
        let (span, wrap): (_, fn(MeaningId) -> Meaning) = match value {
            Value::Of(span) => return self.of_expression(span, depth),
            Value::Word(word) => return self.of_bare_name(word, at, true, depth),
            Value::SameNameIn(_) => return UNKNOWN,
            Value::ResultOf(span) => (span, Meaning::Result),
            Value::SupertypesOf(span) => (span, Meaning::Super),
        };
        match self.of_expression(span, depth) {
            UNKNOWN => UNKNOWN,
            inner => self.meaning_id(wrap(inner)),
        }
    }

    fn of_name(&mut self, index: usize, depth: usize) -> MeaningId {
        if let Some(known) = self.of_names[index] {
            return known;
        }
        let Name { span, lookup, .. } = self.names[index];
        let name = without_sigil(span.text(self.text));
        let meaning = match lookup {
            Lookup::Scopes => self.of_bare_name(name, span.start, true, depth),
            Lookup::PastVariables => self.of_bare_name(name, span.start, false, depth),
            Lookup::Free => self.free(name),
            Lookup::In(receiver) => {
                let member = Meaning::Member(self.of_receiver(receiver, depth), self.name_id(name));
                self.meaning_id(member)
            }
            Lookup::Never => UNKNOWN,
        };
        *self.of_names[index].insert(meaning)
    }

    /// A variable of a type from elsewhere holds an instance, which may be of a subtype. That sets
    /// `context.exit` apart from `click.Context.exit`.
    fn of_receiver(&mut self, receiver: Span, depth: usize) -> MeaningId {
        let meaning = self.of_expression(receiver, depth);
        let mut head = self.uses.meaning(meaning);
        for _ in 0..MAX_DEPTH {
            let Meaning::Member(owner, _) = head else { break };
            head = self.uses.meaning(owner);
        }
        let is_looked_up = |index: usize| self.names[index].lookup == Lookup::Scopes;
        if !matches!(head, Meaning::Free(_) | Meaning::Imported(_))
            || !self.name_at(receiver).is_some_and(is_looked_up)
        {
            return meaning;
        }
        self.bindings.look_up(receiver.text(self.text), receiver.start, true, &mut self.seen);
        let is_variable = self.seen.iter().any(|it| matches!(it.target, Target::Variable(_)));
        if is_variable { self.meaning_id(Meaning::Result(meaning)) } else { meaning }
    }

    fn of_bare_name(&mut self, name: &'a str, at: u32, variables: bool, depth: usize) -> MeaningId {
        let mut seen = mem::take(&mut self.seen);
        self.bindings.look_up(name, at, variables, &mut seen);
        let is_variable = |bound: &Bound| matches!(bound.target, Target::Variable(_));
        let are_variables = seen.iter().all(is_variable);
        let meaning = if seen.is_empty() || (seen.len() > MAX_ALTERNATIVES && !are_variables) {
            self.free(name)
        } else if seen.len() > MAX_ALTERNATIVES {
            UNKNOWN
        } else {
            // The first alternative names the whole, so it must not be a variable's value.
            seen.sort_by_key(is_variable);
            let mut all = None;
            for bound in &seen {
                let next = self.of_binding(name, bound, depth);
                all = Some(match all {
                    Some(all) if all != next => self.meaning_id(Meaning::Either(all, next)),
                    _ => next,
                });
            }
            all.unwrap_or(UNKNOWN)
        };
        self.seen = seen;
        meaning
    }

    fn of_binding(&mut self, name: &'a str, bound: &Bound, depth: usize) -> MeaningId {
        match bound.target {
            Target::Definition(at) => self.defined(name, at),
            Target::Import(position) => self.meaning_id(Meaning::Imported(position)),
            Target::Variable(None) | Target::Outer => UNKNOWN,
            Target::Variable(Some(value)) => {
                if let Some(&known) = self.of_variables.get(&(bound.at, name)) {
                    return known;
                }
                // A value may be made from the variable itself.
                self.of_variables.insert((bound.at, name), UNKNOWN);
                let meaning = if let Value::SameNameIn(owner) = value {
                    let owner = self.of_expression(owner, depth + 1);
                    let name = self.name_id(name);
                    self.meaning_id(Meaning::Member(owner, name))
                } else {
                    self.of_value(value, bound.at, depth + 1)
                };
                self.of_variables.insert((bound.at, name), meaning);
                meaning
            }
        }
    }

    fn free(&mut self, name: &'a str) -> MeaningId {
        let name = self.name_id(name);
        self.meaning_id(Meaning::Free(name))
    }

    fn defined(&mut self, name: &'a str, at: u32) -> MeaningId {
        let name = self.name_id(name);
        self.meaning_id(Meaning::Defined(name, self.line_of(at)))
    }

    fn line_of(&self, byte: u32) -> u32 {
        self.newlines.partition_point(|&newline| newline < byte) as u32 + 1
    }

    fn name_id(&mut self, name: &'a str) -> NameId {
        *self.name_ids.entry(name).or_insert_with(|| self.uses.names.push(name))
    }

    fn meaning_id(&mut self, meaning: Meaning) -> MeaningId {
        *self.meaning_ids.entry(meaning).or_insert_with(|| {
            self.uses.meanings.push(meaning);
            self.uses.meanings.len() as u32 - 1
        })
    }
}
