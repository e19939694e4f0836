//! The gRPC service for folders.

use std::mem;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::{ReceiverStream, WatchStream};
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};
use xerj_proto::{
    Batch, Catalogue, Empty, FinishRunRequest, FolderChanged, FollowRequest, ManifestPage,
    ManifestRequest, PrefixRequest, RestampReply, RestampRequest, StartRunRequest, Target,
    indexer_server,
};

use crate::error::{self, Error};
use crate::indexer::Indexer;

const MANIFEST_PAGE_ENTRIES: usize = 1024;

pub(crate) type Reply<T> = Result<Response<T>, Status>;

/// Answers a call from a thread that may block.
pub(crate) async fn answer<T: Send + 'static>(
    action: impl FnOnce() -> error::Result<T> + Send + 'static,
) -> Reply<T> {
    let done = spawn_blocking(action).await;
    Ok(Response::new(done.map_err(|_| Status::unavailable("the indexer is stopping"))??))
}

pub(crate) struct Service {
    indexer: Arc<Indexer>,
}

impl Service {
    pub(crate) fn new(indexer: Arc<Indexer>) -> Self {
        Self { indexer }
    }

    async fn call<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        action: impl FnOnce(&Indexer, M) -> error::Result<T> + Send + 'static,
    ) -> Reply<T> {
        let indexer = Arc::clone(&self.indexer);
        answer(move || action(&indexer, request.into_inner())).await
    }
}

#[tonic::async_trait]
impl indexer_server::Indexer for Service {
    type FollowStream = Pin<Box<dyn Stream<Item = Result<Catalogue, Status>> + Send>>;
    type ManifestStream = ReceiverStream<Result<ManifestPage, Status>>;

    async fn follow(&self, request: Request<FollowRequest>) -> Reply<Self::FollowStream> {
        self.call(request, |indexer, request| {
            let mut catalogue = indexer.catalogue();
            if request.new_walker {
                catalogue.raise_every_epoch();
            }
            Ok(Box::pin(WatchStream::new(catalogue.follow()).map(Ok)) as Self::FollowStream)
        })
        .await
    }

    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<FolderChanged> {
        self.call(request, Indexer::start_run).await
    }

    async fn cancel_run(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |indexer, request| indexer.cancel_run(&request.prefix)).await
    }

    async fn forget(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |indexer, request| indexer.forget(&request.prefix)).await
    }

    async fn manifest(&self, request: Request<ManifestRequest>) -> Reply<Self::ManifestStream> {
        let manifest = self.call(request, |indexer, request| {
            indexer.manifest(request.target.unwrap_or_default(), request.scopes)
        });
        let manifest = manifest.await?.into_inner();
        let data_folder = self.indexer.layout.root().to_owned();
        let (pages, stream) = mpsc::channel(2);
        spawn_blocking(move || {
            let mut page = ManifestPage::default();
            let visited = manifest.visit(|entry| {
                page.entries.push(entry);
                let is_full = page.entries.len() == MANIFEST_PAGE_ENTRIES;
                if is_full && pages.blocking_send(Ok(mem::take(&mut page))).is_err() {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            });
            let last = visited.map(|()| page).map_err(|e| Error::storage(&data_folder, e).into());
            let _ = pages.blocking_send(last);
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn apply(&self, request: Request<Batch>) -> Reply<Empty> {
        self.call(request, |indexer, batch| {
            indexer.apply(batch.target.unwrap_or_default(), batch.changes).map(|()| Empty {})
        })
        .await
    }

    async fn restamp(&self, request: Request<RestampRequest>) -> Reply<RestampReply> {
        self.call(request, |indexer, RestampRequest { target, path, stamp }| {
            let same_content =
                indexer.restamp(target.unwrap_or_default(), path, stamp.unwrap_or_default())?;
            Ok(RestampReply { same_content })
        })
        .await
    }

    async fn checkpoint(&self, request: Request<Target>) -> Reply<FolderChanged> {
        self.call(request, Indexer::checkpoint).await
    }

    async fn finish_run(&self, request: Request<FinishRunRequest>) -> Reply<FolderChanged> {
        self.call(request, Indexer::finish_run).await
    }
}
