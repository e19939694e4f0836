//! Which indices an expression such as `logs-*,notes,-logs-old-*` names.

use std::collections::{BTreeMap, BTreeSet};

use xerj_api::matches_wildcard;
use xerj_proto::Alias;
use xerj_proto::fault::{Fault, Kind};

use super::{Resolved, View};

#[derive(Clone, Copy)]
pub(crate) struct IndicesOptions {
    /// A plain name may be missing.
    pub(crate) ignore_unavailable: bool,
    /// A pattern, or the whole expression, may match nothing.
    pub(crate) allow_no_indices: bool,
    /// Patterns match at all. Every index is open, so `closed` alone matches none.
    pub(crate) expands_open: bool,
    pub(crate) expands_hidden: bool,
    /// Otherwise patterns pass over aliases, and naming one is refused.
    pub(crate) follows_aliases: bool,
}

/// The part of an expression that is at fault.
#[derive(Debug)]
pub(crate) struct Unresolved {
    pub(crate) name: String,
    pub(crate) fault: Fault,
}

/// One way in which an expression reaches an index.
struct Way<'a> {
    index: &'a str,
    alias: Option<&'a Alias>,
    is_by_pattern: bool,
}

impl Default for IndicesOptions {
    fn default() -> Self {
        Self {
            ignore_unavailable: false,
            allow_no_indices: true,
            expands_open: true,
            expands_hidden: false,
            follows_aliases: true,
        }
    }
}

impl IndicesOptions {
    /// Takes `expand_wildcards`, a list with commas.
    pub(crate) fn expand_wildcards(&mut self, states: &str) -> xerj_proto::fault::Result<()> {
        (self.expands_open, self.expands_hidden) = (false, false);
        for state in states.split(',') {
            match state.trim() {
                "open" => self.expands_open = true,
                "hidden" => self.expands_hidden = true,
                "all" => (self.expands_open, self.expands_hidden) = (true, true),
                "closed" | "none" => {}
                _ => {
                    return Err(Fault::illegal_argument(format!(
                        "[expand_wildcards] cannot be [{state}]; use open, closed, hidden, all or none"
                    )));
                }
            }
        }
        Ok(())
    }
}

impl View {
    /// In the order of their names.
    pub(crate) fn resolve_indices(
        &self,
        expression: &str,
        options: IndicesOptions,
    ) -> Result<Vec<Resolved>, Unresolved> {
        let mut ways: BTreeMap<(&str, Option<&str>), Way<'_>> = BTreeMap::new();
        let mut has_had_pattern = false;
        for item in expression.split(',').map(str::trim) {
            let item = if item == "_all" || expression.is_empty() { "*" } else { item };
            // Before any pattern there is nothing to take away, so the dash is part of a name.
            if let Some(excluded) = item.strip_prefix('-').filter(|_| has_had_pattern) {
                // A pattern also takes away the indices of the aliases that it matches.
                let lenient =
                    IndicesOptions { allow_no_indices: true, ignore_unavailable: true, ..options };
                let reached = self.ways_of(excluded, lenient)?.into_iter();
                let indices: BTreeSet<_> = reached
                    .filter(|way| way.is_by_pattern || way.alias.is_none())
                    .map(|way| way.index)
                    .collect();
                ways.retain(|_, way| match way.alias {
                    Some(_) if !way.is_by_pattern => true,
                    Some(alias) if matches_wildcard(excluded, &alias.name) => false,
                    _ => !indices.contains(way.index) && !matches_wildcard(excluded, way.index),
                });
                continue;
            }
            has_had_pattern |= item.contains('*');
            // A name that no index could have is refused for that, and not for its scope.
            let is_name = !item.contains('*') && !item.starts_with(['_', '<']);
            if is_name && !options.ignore_unavailable {
                self.check_named(item).map_err(|fault| Unresolved { name: item.into(), fault })?;
            }
            for way in self.ways_of(item, options)? {
                let key = (way.index, way.alias.map(|alias| alias.name.as_str()));
                let is_by_pattern = way.is_by_pattern;
                ways.entry(key).or_insert(way).is_by_pattern &= is_by_pattern;
            }
        }
        if ways.is_empty() && !options.allow_no_indices {
            return Err(Unresolved::missing(expression));
        }
        let ways: Vec<_> = ways.into_values().collect();
        let resolve = |ways: &[Way<'_>]| {
            let (name, kind) = self.indices.get_key_value(ways[0].index)?;
            let filter =
                |way: &Way<'_>| Some(way.alias?.filter.clone()).filter(|query| !query.is_empty());
            let filters = ways.iter().map(filter).collect();
            Some(Resolved { name: name.clone(), kind: kind.clone(), filters })
        };
        Ok(ways.chunk_by(|one, other| one.index == other.index).filter_map(resolve).collect())
    }

    fn ways_of(&self, item: &str, options: IndicesOptions) -> Result<Vec<Way<'_>>, Unresolved> {
        let refuse = |kind, reason: String| {
            Err(Unresolved { name: item.into(), fault: Fault::new(kind, reason) })
        };
        if item.starts_with('_') {
            let reason =
                format!("[{item}] is no route, and no index has a name that starts with `_`");
            return refuse(Kind::INVALID_INDEX_NAME, reason);
        }
        if item.starts_with('<') {
            let reason = format!(
                "date math in the index name [{item}] is not supported; write the name out"
            );
            return refuse(Kind::ILLEGAL_ARGUMENT, reason);
        }
        let is_by_pattern = item.contains('*');
        let mut ways = Vec::new();
        let mut add = |name: &str| {
            if let Some((index, _)) = self.indices.get_key_value(name) {
                ways.push(Way { index, alias: None, is_by_pattern });
            } else if options.follows_aliases {
                for alias in self.alias(name) {
                    ways.push(Way { index: &alias.index, alias: Some(alias), is_by_pattern });
                }
            }
        };
        if !is_by_pattern {
            add(item);
        } else if options.expands_open {
            let sees_hidden = options.expands_hidden || item.starts_with('.');
            let matching = self.names().filter(|name| matches_wildcard(item, name));
            matching.filter(|name| sees_hidden || !self.is_hidden(name)).for_each(add);
        }
        let may_be_empty =
            if is_by_pattern { options.allow_no_indices } else { options.ignore_unavailable };
        if !ways.is_empty() || may_be_empty {
            Ok(ways)
        } else if self.alias(item).is_empty() {
            Err(Unresolved::missing(item))
        } else {
            let cure = format!("name its indices, which `GET /_alias/{item}` lists");
            refuse(
                Kind::ILLEGAL_ARGUMENT,
                format!("[{item}] is an alias, which this request does not follow; {cure}"),
            )
        }
    }
}

impl Unresolved {
    pub(crate) fn missing(name: &str) -> Self {
        Self {
            name: name.into(),
            fault: Fault::new(Kind::INDEX_NOT_FOUND, format!("no such index [{name}]")),
        }
    }
}

impl From<Unresolved> for Fault {
    fn from(unresolved: Unresolved) -> Self {
        unresolved.fault
    }
}
