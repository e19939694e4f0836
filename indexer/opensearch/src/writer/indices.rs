//! Creates, changes and deletes mapped indices, aliases and API keys in a cluster.

use serde_json::{Map, Value, json};
use xerj_indexer::backend::DocumentBackend;
use xerj_indexer::catalogue::{
    CatalogueChange, CatalogueListing, IndicesChange, no_such_index, parse_mapping,
};
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::{
    Alias, ChangeAliasesRequest, CreateIndexRequest, GetOutcome, GetReply, GetRequest,
    IndexCounters, IndexNames, MappedIndex, PutMappingRequest, PutSettingsRequest, StatsReply,
    WriteReply, WriteRequest, epoch_millis,
};

use super::{ClusterBackend, index_admin};
use crate::mappings::translate;
use crate::{Request, names};

/// The number of documents in a reply is limited, because each may be of any size.
const MAX_GETS_PER_REPLY: usize = 100;

impl ClusterBackend {
    /// Replaces the mapping of each index with the result of `extend`. The cluster's mapping is
    /// updated before the shared catalogue, so that no node writes a field that the cluster would
    /// ignore.
    pub(super) fn change_mappings(
        &self,
        names: &[String],
        extend: impl Fn(&Mapping) -> Result<Mapping>,
    ) -> Result<()> {
        self.update_shared_catalogue(|listing, _| {
            let mut extended = Vec::new();
            for name in names {
                let entry = listing.index(name)?;
                extended.push((entry.clone(), extend(&Mapping::decode(&entry.mapping)?)?));
            }
            let mut change = IndicesChange::default();
            for (entry, mapping) in extended {
                index_admin::put_mappings(
                    &self.cluster,
                    entry.index_id,
                    &translate(&mapping, self.cluster.dialect()?),
                )?;
                change.put.push(MappedIndex { mapping: mapping.encode(), ..entry });
            }
            listing.apply(CatalogueChange::Indices(change));
            Ok(())
        })
    }

    fn change_indices(&self, change: &IndicesChange) -> Result<()> {
        let mut deleted = Vec::new();
        self.update_shared_catalogue(|listing, _| {
            listing.check_aliases(change)?;
            let ids = change.deleted.iter().map(|name| Ok(listing.index(name)?.index_id));
            let ids = ids.collect::<Result<Vec<_>>>()?;
            // On a retry, a name may belong to a newly created index, which must not be deleted.
            if !deleted.is_empty() && deleted != ids {
                return Err(no_such_index(&change.deleted.join(",")));
            }
            deleted = ids;
            deleted
                .iter()
                .try_for_each(|index_id| index_admin::delete(&self.cluster, *index_id))?;
            listing.apply(CatalogueChange::Indices(change.clone()));
            Ok(())
        })
    }

    /// Returns the mapped indices with these names, and skips unknown names.
    fn indices_named(&self, names: &[String]) -> Vec<MappedIndex> {
        let catalogue = self.catalogue.lock();
        names.iter().flat_map(|name| catalogue.index(name).cloned()).collect()
    }
}

impl DocumentBackend for ClusterBackend {
    fn create_index(&self, request: CreateIndexRequest) -> Result<()> {
        let CreateIndexRequest { name, mapping, settings, aliases } = request;
        if names::is_reserved(&name) {
            let reason = format!(
                "invalid index name [{name}]: xerj keeps such names for itself; choose another"
            );
            return Err(Fault::new(FaultKind::INVALID_INDEX_NAME, reason));
        }
        let mapping = match &*mapping {
            "" => Mapping::default(),
            json => Mapping::default().merged(&parse_mapping(json)?)?,
        };
        let added_aliases =
            aliases.into_iter().map(|alias| Alias { index: name.clone(), ..alias }).collect();
        let entry = MappedIndex {
            name,
            mapping: mapping.encode(),
            settings,
            created_at: epoch_millis(),
            ..MappedIndex::default()
        };
        let change =
            IndicesChange { put: vec![entry.clone()], added_aliases, ..Default::default() };

        self.update_shared_catalogue(|listing, _| {
            listing.check_new_index(&entry.name)?;
            listing.check_aliases(&change)?;
            let definition =
                self.cluster.mapped_index_definition(json!(entry.settings), &mapping)?;
            let mappings = definition.mappings.clone();
            let index_id = index_admin::create_named(&self.cluster, &entry.name, definition)?;
            // Another node may have created the index with a different mapping and not yet added it
            // to the catalogue.
            match index_admin::put_mappings(&self.cluster, index_id, &mappings) {
                Err(error) if !error.has_type("cluster_block_exception") => {
                    return Err(error.into());
                }
                _ => {}
            }
            let put = vec![MappedIndex { index_id, ..entry.clone() }];
            listing.apply(CatalogueChange::Indices(IndicesChange { put, ..change.clone() }));
            Ok(())
        })
    }

    fn delete_indices(&self, request: IndexNames) -> Result<()> {
        self.change_indices(&IndicesChange { deleted: request.names, ..IndicesChange::default() })
    }

    fn put_mapping(&self, request: PutMappingRequest) -> Result<()> {
        let json = parse_mapping(&request.mapping)?;
        self.change_mappings(&request.names, |mapping| mapping.merged(&json))
    }

    fn put_settings(&self, request: PutSettingsRequest) -> Result<()> {
        if request.settings.is_empty() && request.reset.is_empty() {
            return Ok(());
        }
        let reset = request.reset.iter().map(|name| (name.clone(), Value::Null));
        let set = request.settings.iter().map(|(name, value)| (name.clone(), json!(value)));
        let settings = Value::Object(reset.chain(set).collect::<Map<_, _>>());
        self.update_shared_catalogue(|listing, _| {
            let entries = request.names.iter().map(|name| listing.index(name).cloned());
            let mut put = entries.collect::<Result<Vec<_>>>()?;
            for entry in &mut put {
                let path = format!("/{}/_settings", names::alias(entry.index_id));
                self.cluster.send::<Value>(&Request::put(path, &settings))?;
                entry.settings.retain(|name, _| !request.reset.contains(name));
                entry.settings.extend(request.settings.clone());
            }
            listing
                .apply(CatalogueChange::Indices(IndicesChange { put, ..IndicesChange::default() }));
            Ok(())
        })
    }

    fn change_aliases(&self, request: ChangeAliasesRequest) -> Result<()> {
        self.change_indices(&request.into())
    }

    fn change_keys(
        &self,
        change: &dyn Fn(&CatalogueListing) -> Result<CatalogueChange>,
    ) -> Result<()> {
        self.update_shared_catalogue(|listing, _| {
            change(listing).map(|change| listing.apply(change))
        })
    }

    fn refresh(&self, request: IndexNames) -> Result<()> {
        let refresh = |entry: &MappedIndex| self.cluster.refresh(&names::alias(entry.index_id));
        Ok(self.indices_named(&request.names).iter().try_for_each(refresh)?)
    }

    fn write(&self, request: WriteRequest) -> WriteReply {
        WriteReply { outcomes: self.write_all(request.operations), version: self.version() }
    }

    fn get(&self, request: GetRequest) -> GetReply {
        let keys = request.keys.iter().take(MAX_GETS_PER_REPLY);
        let keys: Vec<_> = keys.map(|key| (names::alias(key.index_id), &key.id)).collect();
        let outcome = |document: crate::FetchedDocument| GetOutcome {
            version: document.version,
            seq_no: document.seq_no(),
            source: document.user_source(),
            refusal: None,
        };
        let outcomes =
            match self.cluster.get(keys.iter().map(|(alias, id)| (&**alias, &***id)), true) {
                Ok(found) => found
                    .into_iter()
                    .map(|document| document.map(outcome).unwrap_or_default())
                    .collect(),
                Err(error) => vec![
                    GetOutcome { refusal: Some(error.into()), ..Default::default() };
                    keys.len()
                ],
            };
        GetReply { outcomes }
    }

    fn stats(&self, request: IndexNames) -> StatsReply {
        let counters = |entry: MappedIndex| {
            let path =
                format!("/{}/_stats/indexing,get,refresh,translog", names::alias(entry.index_id));
            let stats: Value = self.cluster.send(&Request::get(path)).ok()?;
            let count = |part: &str, name: &str| {
                stats["_all"]["primaries"][part][name].as_u64().unwrap_or(0)
            };
            let counters = IndexCounters {
                indexed: count("indexing", "index_total"),
                deleted: count("indexing", "delete_total"),
                noops: count("indexing", "noop_update_total"),
                failed: count("indexing", "index_failed"),
                gets_found: count("get", "exists_total"),
                gets_missing: count("get", "missing_total"),
                refreshes: count("refresh", "total"),
                uncommitted_operations: count("translog", "uncommitted_operations"),
                uncommitted_bytes: count("translog", "uncommitted_size_in_bytes"),
            };
            Some((entry.name, counters))
        };
        StatsReply {
            indices: self.indices_named(&request.names).into_iter().map_while(counters).collect(),
        }
    }

    /// Does nothing, because a cluster verifies its own files.
    fn inspect(&self, _: u64) {}

    fn version(&self) -> u64 {
        self.catalogue.lock().version()
    }

    /// Does nothing, because every acknowledged write is already in the cluster.
    fn stop(&self) {}
}
