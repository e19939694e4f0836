//! Resolves an index expression, such as `logs-*,notes,-logs-old-*`, to a list of indices.

use std::collections::{BTreeMap, BTreeSet};

use xerj_api::matches_wildcard;
use xerj_proto::Alias;
use xerj_proto::fault::{Fault, FaultKind};

use super::{CatalogueView, ResolvedIndex};

/// Elasticsearch's options for resolving an index expression.
#[derive(Clone, Copy)]
pub(crate) struct IndicesOptions {
    /// Whether a name without wildcards may refer to a missing index.
    pub(crate) ignore_unavailable: bool,
    /// Whether a pattern, or the whole expression, may match nothing.
    pub(crate) allow_no_indices: bool,
    /// Whether patterns match open indices. Every index is open, so without this they match none.
    pub(crate) expands_open: bool,
    /// Whether patterns match hidden indices.
    pub(crate) expands_hidden: bool,
    /// Whether aliases are resolved. If not, patterns skip aliases, and naming one is an error.
    pub(crate) follows_aliases: bool,
}

/// An error in an index expression, with the name or pattern that caused it.
#[derive(Debug)]
pub(crate) struct ResolveError {
    pub(crate) name: String,
    pub(crate) fault: Fault,
}

/// An index that an expression selects, either directly or through one alias.
struct IndexMatch<'a> {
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
    /// Applies the `expand_wildcards` parameter, a comma-separated list of index states.
    pub(crate) fn expand_wildcards(&mut self, states: &str) -> xerj_proto::fault::Result<()> {
        self.expands_open = false;
        self.expands_hidden = false;
        for state in states.split(',') {
            match state.trim() {
                "open" => self.expands_open = true,
                "hidden" => self.expands_hidden = true,
                "all" => {
                    self.expands_open = true;
                    self.expands_hidden = true;
                }
                "closed" | "none" => {}
                _ => {
                    return Err(Fault::illegal_argument(format!(
                        "[expand_wildcards] cannot be [{state}]; use open, closed, hidden, all or \
                         none"
                    )));
                }
            }
        }
        Ok(())
    }
}

impl CatalogueView {
    /// Returns the indices that `expression` selects, sorted by name.
    pub(crate) fn resolve_indices(
        &self,
        expression: &str,
        options: IndicesOptions,
    ) -> Result<Vec<ResolvedIndex>, ResolveError> {
        let mut matches: BTreeMap<(&str, Option<&str>), IndexMatch<'_>> = BTreeMap::new();
        let mut has_had_pattern = false;
        for item in expression.split(',').map(str::trim) {
            let item = if item == "_all" || expression.is_empty() { "*" } else { item };
            // A dash marks an exclusion only after a pattern. Before one, it is part of a name.
            if let Some(excluded) = item.strip_prefix('-').filter(|_| has_had_pattern) {
                // An excluding pattern also removes the indices of the aliases that it matches.
                let lenient =
                    IndicesOptions { allow_no_indices: true, ignore_unavailable: true, ..options };
                let reached = self.match_item(excluded, lenient)?.into_iter();
                let indices: BTreeSet<_> = reached
                    .filter(|matched| matched.is_by_pattern || matched.alias.is_none())
                    .map(|matched| matched.index)
                    .collect();
                matches.retain(|_, matched| match matched.alias {
                    Some(_) if !matched.is_by_pattern => true,
                    Some(alias) if matches_wildcard(excluded, &alias.name) => false,
                    _ => {
                        !indices.contains(matched.index)
                            && !matches_wildcard(excluded, matched.index)
                    }
                });
                continue;
            }
            has_had_pattern |= item.contains('*');
            // An invalid name skips the access check, so that it is reported as invalid.
            let is_name = !item.contains('*') && !item.starts_with(['_', '<']);
            if is_name && !options.ignore_unavailable {
                self.check_visible(item)
                    .map_err(|fault| ResolveError { name: item.into(), fault })?;
            }
            for matched in self.match_item(item, options)? {
                let key = (matched.index, matched.alias.map(|alias| alias.name.as_str()));
                let is_by_pattern = matched.is_by_pattern;
                matches.entry(key).or_insert(matched).is_by_pattern &= is_by_pattern;
            }
        }
        if matches.is_empty() && !options.allow_no_indices {
            return Err(ResolveError::missing(expression));
        }
        let matches: Vec<_> = matches.into_values().collect();
        let resolve = |group: &[IndexMatch<'_>]| {
            let (name, kind) = self.indices.get_key_value(group[0].index)?;
            let filter = |matched: &IndexMatch<'_>| {
                Some(matched.alias?.filter.clone()).filter(|query| !query.is_empty())
            };
            // One unfiltered match makes this `None`, which exposes the whole index.
            let filters = group.iter().map(filter).collect();
            Some(ResolvedIndex { name: name.clone(), kind: kind.clone(), filters })
        };
        Ok(matches.chunk_by(|one, other| one.index == other.index).filter_map(resolve).collect())
    }

    /// Returns the indices that one name or pattern of an expression selects.
    fn match_item(
        &self,
        item: &str,
        options: IndicesOptions,
    ) -> Result<Vec<IndexMatch<'_>>, ResolveError> {
        let refuse = |kind, reason: String| {
            Err(ResolveError { name: item.into(), fault: Fault::new(kind, reason) })
        };
        if item.starts_with('_') {
            let reason =
                format!("[{item}] is not a route, and no index has a name that starts with `_`");
            return refuse(FaultKind::INVALID_INDEX_NAME, reason);
        }
        if item.starts_with('<') {
            let reason = format!(
                "date math in the index name [{item}] is not supported; write the name out"
            );
            return refuse(FaultKind::ILLEGAL_ARGUMENT, reason);
        }
        let is_by_pattern = item.contains('*');
        let mut matches = Vec::new();
        let mut add = |name: &str| {
            if let Some((index, _)) = self.indices.get_key_value(name) {
                matches.push(IndexMatch { index, alias: None, is_by_pattern });
            } else if options.follows_aliases {
                for alias in self.alias(name) {
                    matches.push(IndexMatch {
                        index: &alias.index,
                        alias: Some(alias),
                        is_by_pattern,
                    });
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
        if !matches.is_empty() || may_be_empty {
            Ok(matches)
        } else if self.alias(item).is_empty() {
            Err(ResolveError::missing(item))
        } else {
            let remedy = format!("name its indices, which `GET /_alias/{item}` lists");
            refuse(
                FaultKind::ILLEGAL_ARGUMENT,
                format!("[{item}] is an alias, which this request does not follow; {remedy}"),
            )
        }
    }
}

impl ResolveError {
    pub(crate) fn missing(name: &str) -> Self {
        Self {
            name: name.into(),
            fault: Fault::new(FaultKind::INDEX_NOT_FOUND, format!("no such index [{name}]")),
        }
    }
}

impl From<ResolveError> for Fault {
    fn from(unresolved: ResolveError) -> Self {
        unresolved.fault
    }
}
