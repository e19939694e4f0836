//! The changes to mapped indices that both routes and hidden indices need.
//!
//! Each returns once this gateway's own answers show it.

use xerj_proto::{CreateIndexRequest, IndexNames, PutMappingRequest};

use crate::error::Result;
use crate::hints::Extras;
use crate::node::Node;

impl Node {
    pub(crate) async fn create_index(&self, request: &CreateIndexRequest) -> Result<()> {
        self.change_indices(|mut it| async move { it.create_index(request.clone()).await }).await
    }

    /// Another request may come first, and a call that was sent again finds the index that it made.
    pub(crate) async fn create_if_missing(&self, request: &CreateIndexRequest) -> Result<()> {
        if self.has_mapped(&request.name) {
            return Ok(());
        }
        let created = self.create_index(request).await;
        created.or_else(|error| if self.has_mapped(&request.name) { Ok(()) } else { Err(error) })
    }

    /// In the whole catalogue, whoever asks.
    pub(crate) fn has_mapped(&self, name: &str) -> bool {
        self.catalogue.view().mapped(name).is_some()
    }

    pub(crate) async fn put_mapping(&self, names: Vec<String>, mapping: String) -> Result<()> {
        let request = &PutMappingRequest { names, mapping };
        self.change_indices(|mut it| async move { it.put_mapping(request.clone()).await }).await
    }

    pub(crate) async fn delete_indices(&self, names: Vec<String>) -> Result<()> {
        let request = &IndexNames { names };
        self.change_indices(|mut it| async move { it.delete_indices(request.clone()).await }).await
    }

    /// Makes what was written searchable by words.
    pub(crate) async fn commit(&self, names: Vec<String>) -> Result<()> {
        let request = &IndexNames { names };
        self.change_indices(|mut it| async move { it.refresh(request.clone()).await }).await
    }

    /// Commits, and waits for the vectors too. The hints say which are missing.
    pub(crate) async fn refresh(&self, names: Vec<String>) -> Result<Extras> {
        self.commit(names.clone()).await?;
        Ok(self.await_refreshed_vectors(&names).await)
    }
}
