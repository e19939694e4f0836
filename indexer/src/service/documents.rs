//! The gRPC service of the document API.

use std::sync::Arc;

use tonic::Request;
use xerj_proto::{
    ApiKey, ChangeAliasesRequest, CreateIndexRequest, GetReply, GetRequest, IndexNames,
    IndicesChanged, InspectReply, InspectRequest, KeyIds, PutMappingRequest, PutSettingsRequest,
    StatsReply, WriteReply, WriteRequest, documents_server,
};

use super::{Reply, run_blocking};
use crate::backend::DocumentBackend;

pub(crate) struct Service(pub(crate) Arc<dyn DocumentBackend>);

impl Service {
    async fn call<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        action: impl FnOnce(&dyn DocumentBackend, M) -> T + Send + 'static,
    ) -> Reply<T> {
        let documents = Arc::clone(&self.0);
        run_blocking(move || Ok(action(&*documents, request.into_inner()))).await
    }

    async fn change<M: Send + 'static>(
        &self,
        request: Request<M>,
        action: fn(&dyn DocumentBackend, M) -> xerj_proto::fault::Result<()>,
    ) -> Reply<IndicesChanged> {
        self.call(request, move |documents, request| {
            let refusal = action(documents, request).err().map(Into::into);
            IndicesChanged { version: documents.version(), refusal }
        })
        .await
    }
}

#[tonic::async_trait]
impl documents_server::Documents for Service {
    async fn create_index(&self, request: Request<CreateIndexRequest>) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.create_index(request)).await
    }

    async fn delete_indices(&self, request: Request<IndexNames>) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.delete_indices(request)).await
    }

    async fn put_mapping(&self, request: Request<PutMappingRequest>) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.put_mapping(request)).await
    }

    async fn put_settings(&self, request: Request<PutSettingsRequest>) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.put_settings(request)).await
    }

    async fn change_aliases(
        &self,
        request: Request<ChangeAliasesRequest>,
    ) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.change_aliases(request)).await
    }

    async fn create_key(&self, request: Request<ApiKey>) -> Reply<IndicesChanged> {
        self.change(request, |backend, key| {
            backend.change_keys(&|listing| listing.key_creation(&key))
        })
        .await
    }

    async fn revoke_keys(&self, request: Request<KeyIds>) -> Reply<IndicesChanged> {
        self.change(request, |backend, keys| {
            backend.change_keys(&|listing| Ok(listing.key_revocation(&keys.ids)))
        })
        .await
    }

    async fn refresh(&self, request: Request<IndexNames>) -> Reply<IndicesChanged> {
        self.change(request, |backend, request| backend.refresh(request)).await
    }

    async fn write(&self, request: Request<WriteRequest>) -> Reply<WriteReply> {
        self.call(request, |backend, request| backend.write(request)).await
    }

    async fn get(&self, request: Request<GetRequest>) -> Reply<GetReply> {
        self.call(request, |backend, request| backend.get(request)).await
    }

    async fn inspect(&self, request: Request<InspectRequest>) -> Reply<InspectReply> {
        self.call(request, |documents, request| {
            documents.inspect(request.index_id);
            InspectReply { version: documents.version() }
        })
        .await
    }

    async fn stats(&self, request: Request<IndexNames>) -> Reply<StatsReply> {
        self.call(request, |backend, request| backend.stats(request)).await
    }
}
