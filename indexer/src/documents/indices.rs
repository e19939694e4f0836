//! Creates, changes and deletes mapped indices. Each change is one record in the catalogue's
//! journal.

use std::fs;
use std::sync::Arc;

use xerj_format::journal::Journal;
use xerj_mapping::Mapping;
use xerj_proto::fault::Result;
use xerj_proto::{
    Alias, CreateIndexRequest, MappedIndex, PutMappingRequest, PutSettingsRequest, epoch_millis,
};

use super::DocumentEngine;
use super::index::DocumentIndex;
use super::settings::IndexSettings;
use crate::catalogue::{Catalogue, IndicesChange, no_such_index, parse_mapping};
use crate::error::storage_fault;
use crate::reserve::DiskReserve;
use crate::store::MappedStore;

impl DocumentEngine {
    pub(super) fn create_in(
        &self,
        catalogue: &mut Catalogue,
        request: CreateIndexRequest,
    ) -> Result<()> {
        let CreateIndexRequest { name, mapping, settings, aliases } = request;
        catalogue.check_new_index(&name)?;
        let mapping = match &*mapping {
            "" => Mapping::default(),
            json => Mapping::default().merged(&parse_mapping(json)?)?,
        };
        let for_new_index = |alias| Alias { index: name.clone(), ..alias };
        let added_aliases = aliases.into_iter().map(for_new_index).collect();
        let entry = MappedIndex {
            name,
            index_id: catalogue.new_index_id(),
            mapping: mapping.encode(),
            settings,
            created_at: epoch_millis(),
            generation: catalogue.next_sequence_number(),
            has_journal: true,
            ..MappedIndex::default()
        };
        let index = DocumentIndex::new(Arc::clone(&self.shared), &entry)?;
        let change = IndicesChange { put: vec![entry], added_aliases, ..IndicesChange::default() };
        catalogue.check_aliases(&change)?;

        let layout = &self.shared.engine.layout;
        let create_files = || -> xerj_format::Result<()> {
            DiskReserve::restore_all(layout)?;
            Journal::create(layout.index_journal(index.id), 0)?;
            MappedStore::create(&layout.index(index.id))
        };
        create_files()
            .map_err(|cause| storage_fault(layout.root(), cause))
            .and_then(|()| catalogue.change_indices(change))
            .inspect_err(|_| drop(fs::remove_dir_all(layout.index(index.id))))?;
        tracing::info!(index = index.name, "created an index");
        self.indices.lock().insert(index.id, Arc::new(index));
        Ok(())
    }

    pub(super) fn change_mappings(&self, request: PutMappingRequest) -> Result<()> {
        let json = parse_mapping(&request.mapping)?;
        let mut indices = self.all_named(&self.shared.engine.catalogue(), &request.names)?;
        indices.sort_by_key(|index| index.id);
        indices.dedup_by_key(|index| index.id);
        let mut changed = Vec::new();
        for index in &indices {
            let locked = index.lock()?;
            index.info().settings.check_mapping_may_change(&index.name)?;
            let before = Arc::clone(&index.info().mapping);
            let mapping = before.merged(&json)?;
            if mapping != *before {
                changed.push((locked, mapping));
            }
        }
        // Uncommitted writes are committed first, because a replay would analyse them under the new
        // mapping, which they were not validated against.
        changed.iter_mut().try_for_each(|(locked, _)| locked.commit())?;

        let mut catalogue = self.shared.engine.catalogue();
        let mut change = IndicesChange::default();
        for (locked, mapping) in &changed {
            let DocumentIndex { name, id, .. } = locked.index;
            let entry = catalogue.index(name).ok().filter(|entry| entry.index_id == *id);
            let entry = entry.ok_or_else(|| no_such_index(name))?.clone();
            change.put.push(MappedIndex { mapping: mapping.encode(), ..entry });
        }
        catalogue.change_indices(change)?;
        for (locked, mapping) in changed {
            let mut info = locked.index.info();
            info.mapping = Arc::new(mapping);
            info.mapping_version += 1;
        }
        Ok(())
    }

    pub(super) fn change_settings(&self, request: PutSettingsRequest) -> Result<()> {
        let mut catalogue = self.shared.engine.catalogue();
        let indices = self.all_named(&catalogue, &request.names)?;
        let mut put = Vec::new();
        for name in &request.names {
            let mut entry = catalogue.index(name)?.clone();
            entry.settings.retain(|name, _| !request.reset.contains(name));
            entry.settings.extend(request.settings.clone());
            put.push(entry);
        }
        let settings: Vec<_> =
            put.iter().map(|entry| IndexSettings::new(&entry.settings)).collect();
        catalogue.change_indices(IndicesChange { put, ..IndicesChange::default() })?;
        for (index, settings) in indices.iter().zip(settings) {
            index.info().settings = settings;
        }
        self.shared.wakeup.notify();
        Ok(())
    }

    pub(super) fn change(&self, change: IndicesChange) -> Result<()> {
        let mut catalogue = self.shared.engine.catalogue();
        let deleted = self.all_named(&catalogue, &change.deleted)?;
        for name in &change.deleted {
            IndexSettings::new(&catalogue.index(name)?.settings).check_may_be_deleted(name)?;
        }
        catalogue.check_aliases(&change)?;
        catalogue.change_indices(change)?;
        let unlist = |index: &Arc<DocumentIndex>| self.indices.lock().remove(&index.id);
        let deleted: Vec<_> = deleted.iter().filter_map(unlist).collect();
        drop(catalogue);
        for index in deleted {
            tracing::info!(index = index.name, "deleted an index");
            index.delete();
        }
        Ok(())
    }

    /// Returns the indices with these names, and fails if any of them does not exist.
    fn all_named(
        &self,
        catalogue: &Catalogue,
        names: &[String],
    ) -> Result<Vec<Arc<DocumentIndex>>> {
        names.iter().map(|name| self.index(catalogue.index(name)?)).collect()
    }
}
