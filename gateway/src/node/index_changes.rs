//! Operations on mapped indices that routes, memories and brains share.
//!
//! Each operation returns only after this gateway's copy of the catalogue reflects the change.

use xerj_proto::{CreateIndexRequest, IndexNames, PutMappingRequest};

use crate::error::Result;
use crate::hints::ReplyExtras;
use crate::node::Node;

impl Node {
    pub(crate) async fn create_index(&self, request: &CreateIndexRequest) -> Result<()> {
        self.change_indices(async |mut indexer| indexer.create_index(request.clone()).await).await
    }

    /// Creates the index unless it exists. A failure is ignored if the index exists afterwards,
    /// because a concurrent request, or an earlier attempt of this one, may have created it.
    pub(crate) async fn create_if_missing(&self, request: &CreateIndexRequest) -> Result<()> {
        if self.has_mapped_index(&request.name) {
            return Ok(());
        }
        let created = self.create_index(request).await;
        created
            .or_else(|error| if self.has_mapped_index(&request.name) { Ok(()) } else { Err(error) })
    }

    /// Returns whether a mapped index has this name, regardless of what the caller may see.
    pub(crate) fn has_mapped_index(&self, name: &str) -> bool {
        self.catalogue.view().mapped(name).is_some()
    }

    pub(crate) async fn put_mapping(&self, names: Vec<String>, mapping: String) -> Result<()> {
        let request = &PutMappingRequest { names, mapping };
        self.change_indices(async |mut indexer| indexer.put_mapping(request.clone()).await).await
    }

    pub(crate) async fn delete_indices(&self, names: Vec<String>) -> Result<()> {
        let request = &IndexNames { names };
        self.change_indices(async |mut indexer| indexer.delete_indices(request.clone()).await).await
    }

    /// Commits the indices, which makes their latest writes visible to full-text search.
    pub(crate) async fn commit(&self, names: Vec<String>) -> Result<()> {
        let request = &IndexNames { names };
        self.change_indices(async |mut indexer| indexer.refresh(request.clone()).await).await
    }

    /// Commits the indices and waits for their new texts to be embedded. The returned hints name
    /// the indices that still lack vectors.
    pub(crate) async fn refresh(&self, names: Vec<String>) -> Result<ReplyExtras> {
        self.commit(names.clone()).await?;
        Ok(self.await_refreshed_vectors(&names).await)
    }
}
