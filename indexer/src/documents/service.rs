//! The gRPC service of the document API.

use std::sync::Arc;

use tonic::Request;
use xerj_proto::{
    ApiKey, ChangeAliasesRequest, CreateIndexRequest, GetReply, GetRequest, IndexNames,
    IndicesChanged, KeyIds, PutMappingRequest, PutSettingsRequest, StatsReply, WriteReply,
    WriteRequest, documents_server,
};

use super::Documents;
use crate::service::{Reply, answer};

pub(crate) struct Service(pub(crate) Arc<Documents>);

impl Service {
    async fn call<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        action: impl FnOnce(&Documents, M) -> T + Send + 'static,
    ) -> Reply<T> {
        let documents = Arc::clone(&self.0);
        answer(move || Ok(action(&documents, request.into_inner()))).await
    }

    async fn change<M: Send + 'static>(
        &self,
        request: Request<M>,
        action: fn(&Documents, M) -> xerj_fault::Result<()>,
    ) -> Reply<IndicesChanged> {
        self.call(request, move |documents, request| {
            let refusal = action(documents, request).err().map(Into::into);
            IndicesChanged { version: documents.shared.indexer.catalogue().version(), refusal }
        })
        .await
    }
}

#[tonic::async_trait]
impl documents_server::Documents for Service {
    async fn create_index(&self, request: Request<CreateIndexRequest>) -> Reply<IndicesChanged> {
        self.change(request, Documents::create_index).await
    }

    async fn delete_indices(&self, request: Request<IndexNames>) -> Reply<IndicesChanged> {
        self.change(request, Documents::delete_indices).await
    }

    async fn put_mapping(&self, request: Request<PutMappingRequest>) -> Reply<IndicesChanged> {
        self.change(request, Documents::put_mapping).await
    }

    async fn put_settings(&self, request: Request<PutSettingsRequest>) -> Reply<IndicesChanged> {
        self.change(request, Documents::put_settings).await
    }

    async fn change_aliases(
        &self,
        request: Request<ChangeAliasesRequest>,
    ) -> Reply<IndicesChanged> {
        self.change(request, Documents::change_aliases).await
    }

    async fn create_key(&self, request: Request<ApiKey>) -> Reply<IndicesChanged> {
        self.change(request, |it, key| it.shared.indexer.catalogue().create_key(key)).await
    }

    async fn revoke_keys(&self, request: Request<KeyIds>) -> Reply<IndicesChanged> {
        self.change(request, |it, keys| it.shared.indexer.catalogue().revoke_keys(&keys.ids)).await
    }

    async fn refresh(&self, request: Request<IndexNames>) -> Reply<IndicesChanged> {
        self.change(request, Documents::refresh).await
    }

    async fn write(&self, request: Request<WriteRequest>) -> Reply<WriteReply> {
        self.call(request, Documents::write).await
    }

    async fn get(&self, request: Request<GetRequest>) -> Reply<GetReply> {
        self.call(request, Documents::get).await
    }

    async fn stats(&self, request: Request<IndexNames>) -> Reply<StatsReply> {
        self.call(request, Documents::stats).await
    }
}
