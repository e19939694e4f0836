//! Makes, lists and deletes indices in the cluster. It touches none that xerj did not make.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use xerj_proto::epoch_millis;

use crate::mappings::Blueprint;
use crate::{Cluster, Error, Request, Result, names};

/// An index of the cluster.
#[derive(Deserialize)]
pub(super) struct Placed {
    pub(super) aliases: BTreeMap<String, IgnoredAny>,
}

/// Returns whether it is new.
pub(super) fn create(
    cluster: &Cluster,
    name: &str,
    alias: &str,
    blueprint: Blueprint,
) -> Result<bool> {
    let Blueprint { settings, mappings } = blueprint;
    let index = json!({"settings": settings, "mappings": mappings, "aliases": {alias: {"is_hidden": true}}});
    match cluster.ask::<Value>(&Request::put(format!("/{}", names::in_url(name)), &index)) {
        Err(error) if error.is("resource_already_exists_exception") => Ok(false),
        created => created.map(|_| true),
    }
}

/// Makes an index that users know by its name, and gives its id. The cluster lets only one of two
/// nodes make it, so the other takes the id from its alias. So does the attempt after a crash.
pub(super) fn create_named(cluster: &Cluster, name: &str, blueprint: Blueprint) -> Result<u64> {
    let new_id = epoch_millis() << 20 | fastrand::u64(..1 << 20);
    if create(cluster, name, &names::alias(new_id), blueprint)? {
        return Ok(new_id);
    }
    let placed = list(cluster, &names::in_url(name))?.remove(name);
    let aliases = placed.iter().flat_map(|index| index.aliases.keys());
    aliases.into_iter().find_map(|alias| names::id_of_alias(alias)).ok_or_else(|| Error::Refused {
        status: 400,
        kind: "resource_already_exists_exception".into(),
        reason: format!("it has an index [{name}] that xerj did not make; choose another name"),
    })
}

/// The indices with this id, by name.
pub(super) fn indices_of(cluster: &Cluster, index_id: u64) -> Result<BTreeMap<String, Placed>> {
    list(cluster, &names::all_aliases(index_id))
}

/// Comes before the catalogue forgets the id, so that a crash leaves nothing without a name.
pub(super) fn delete(cluster: &Cluster, index_id: u64) -> Result<()> {
    for name in indices_of(cluster, index_id)?.into_keys() {
        let path = format!("/{}?ignore_unavailable=true", names::in_url(&name));
        cluster.ask::<Value>(&Request::delete(path, &Value::Null))?;
    }
    Ok(())
}

pub(super) fn put_mappings(cluster: &Cluster, index_id: u64, mappings: &Value) -> Result<()> {
    let path = format!("/{}/_mapping", names::alias(index_id));
    cluster.ask::<Value>(&Request::put(path, mappings)).map(drop)
}

fn list(cluster: &Cluster, expression: &str) -> Result<BTreeMap<String, Placed>> {
    cluster.ask(&Request::get(format!("/{expression}/_alias?expand_wildcards=all")))
}
