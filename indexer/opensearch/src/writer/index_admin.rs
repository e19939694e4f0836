//! Creates, lists and deletes indices in the cluster. It never changes an index that xerj did not
//! create.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use xerj_proto::epoch_millis;

use crate::mappings::IndexDefinition;
use crate::{Cluster, Error, Request, Result, names};

/// An index as the cluster's `_alias` API lists it.
#[derive(Deserialize)]
pub(super) struct IndexInfo {
    pub(super) aliases: BTreeMap<String, IgnoredAny>,
}

/// Creates an index with a hidden alias. Returns false if the index already exists.
pub(super) fn create(
    cluster: &Cluster,
    name: &str,
    alias: &str,
    definition: IndexDefinition,
) -> Result<bool> {
    let IndexDefinition { settings, mappings } = definition;
    let index = json!({
        "settings": settings,
        "mappings": mappings,
        "aliases": {alias: {"is_hidden": true}},
    });
    match cluster.send::<Value>(&Request::put(format!("/{}", names::percent_encode(name)), &index))
    {
        Err(error) if error.has_type("resource_already_exists_exception") => Ok(false),
        created => created.map(|_| true),
    }
}

/// Creates an index with a user-visible name, and returns its id. If the index already exists,
/// because another node or an attempt before a crash created it, the id is read from its alias.
pub(super) fn create_named(
    cluster: &Cluster,
    name: &str,
    definition: IndexDefinition,
) -> Result<u64> {
    let new_id = epoch_millis() << 20 | fastrand::u64(..1 << 20);
    if create(cluster, name, &names::alias(new_id), definition)? {
        return Ok(new_id);
    }
    let existing = list(cluster, &names::percent_encode(name))?.remove(name);
    let aliases = existing.iter().flat_map(|index| index.aliases.keys());
    aliases.into_iter().find_map(|alias| names::id_of_alias(alias)).ok_or_else(|| Error::Refused {
        status: 400,
        kind: "resource_already_exists_exception".into(),
        reason: format!("it has an index [{name}] that xerj did not make; choose another name"),
    })
}

/// Returns the indices that belong to an index id, by name.
pub(super) fn indices_of(cluster: &Cluster, index_id: u64) -> Result<BTreeMap<String, IndexInfo>> {
    list(cluster, &names::all_aliases(index_id))
}

/// Deletes the indices that belong to an index id. The caller removes the id from the catalogue
/// afterwards, so that a crash leaves no orphaned index.
pub(super) fn delete(cluster: &Cluster, index_id: u64) -> Result<()> {
    for name in indices_of(cluster, index_id)?.into_keys() {
        let path = format!("/{}?ignore_unavailable=true", names::percent_encode(&name));
        cluster.send::<Value>(&Request::delete(path, &Value::Null))?;
    }
    Ok(())
}

pub(super) fn put_mappings(cluster: &Cluster, index_id: u64, mappings: &Value) -> Result<()> {
    let path = format!("/{}/_mapping", names::alias(index_id));
    cluster.send::<Value>(&Request::put(path, mappings)).map(drop)
}

fn list(cluster: &Cluster, expression: &str) -> Result<BTreeMap<String, IndexInfo>> {
    cluster.send(&Request::get(format!("/{expression}/_alias?expand_wildcards=all")))
}
