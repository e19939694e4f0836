//! The gRPC service for folders.

use std::mem;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::{ReceiverStream, WatchStream};
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};
use xerj_proto::fault::CancelOnDrop;
use xerj_proto::{
    AdoptRequest, Batch, Catalogue, Empty, FinishRunRequest, Folder, FolderChanged, FollowRequest,
    ManifestPage, ManifestRequest, PrefixRequest, ReuseReply, ReuseRequest, StartRunRequest,
    Synced, Target, indexer_server,
};

use super::pushes::PushedRuns;
use super::{Reply, run_blocking};
use crate::backend::FolderBackend;
use crate::error::{self, Error};

const MANIFEST_PAGE_ENTRIES: usize = 1024;
const PUSH_CHECK_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) struct Service {
    backend: Arc<dyn FolderBackend>,
    pushes: Arc<PushedRuns>,
}

impl Service {
    pub(crate) fn start(backend: Arc<dyn FolderBackend>) -> Self {
        let service = Self { backend: Arc::clone(&backend), pushes: Arc::default() };
        let pushes = Arc::clone(&service.pushes);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(PUSH_CHECK_INTERVAL).await;
                let pushes = Arc::clone(&pushes);
                let backend = Arc::clone(&backend);
                let _ = spawn_blocking(move || pushes.end_abandoned(&*backend)).await;
            }
        });
        service
    }

    async fn call<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        action: impl FnOnce(&dyn FolderBackend, M) -> error::Result<T> + Send + 'static,
    ) -> Reply<T> {
        let backend = Arc::clone(&self.backend);
        run_blocking(move || action(&*backend, request.into_inner())).await
    }
}

#[tonic::async_trait]
impl indexer_server::Indexer for Service {
    type FollowStream = Pin<Box<dyn Stream<Item = Result<Catalogue, Status>> + Send>>;
    type ManifestStream = ReceiverStream<Result<ManifestPage, Status>>;

    async fn follow(&self, request: Request<FollowRequest>) -> Reply<Self::FollowStream> {
        self.call(request, |backend, request| {
            let mut catalogue = backend.catalogue();
            if request.new_walker {
                catalogue.raise_every_epoch();
            }
            Ok(Box::pin(WatchStream::new(catalogue.follow()).map(Ok)) as Self::FollowStream)
        })
        .await
    }

    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<FolderChanged> {
        self.call(request, |backend, request| backend.start_run(request)).await
    }

    async fn cancel_run(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |backend, PrefixRequest { prefix }| {
            let Some(cancelled) = backend.catalogue().cancel_run(&prefix)? else {
                let catalogue = backend.catalogue();
                return Ok(catalogue.unchanged_reply(catalogue.folder(&prefix)?));
            };
            // If the backend is unavailable, the checkpoint is made when it comes back.
            let target = cancelled.folder.as_ref().map(Folder::target).unwrap_or_default();
            match backend.sync().and_then(|()| backend.checkpoint(target)) {
                Err(Error::Stale | Error::Unavailable(_)) => Ok(cancelled),
                checkpointed => checkpointed,
            }
        })
        .await
    }

    async fn attend(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        let pushes = Arc::clone(&self.pushes);
        self.call(request, move |backend, request| {
            let catalogue = backend.catalogue();
            let folder = catalogue.folder(&request.prefix)?;
            pushes.record_heartbeat(folder.index_id, folder.run.as_ref().map_or(0, |run| run.id));
            Ok(catalogue.unchanged_reply(folder))
        })
        .await
    }

    async fn sync(&self, request: Request<Empty>) -> Reply<Synced> {
        self.call(request, |backend, _| {
            backend.sync().map(|()| Synced { version: backend.catalogue().version() })
        })
        .await
    }

    async fn demand_vectors(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |backend, request| {
            let mut catalogue = backend.catalogue();
            let folder =
                Folder { needs_vectors: true, ..catalogue.folder(&request.prefix)?.clone() };
            Ok(catalogue.put_unjournalled(folder))
        })
        .await
    }

    async fn forget(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |backend, request| backend.forget(&request.prefix)).await
    }

    async fn manifest(&self, request: Request<ManifestRequest>) -> Reply<Self::ManifestStream> {
        let manifest = self.call(request, |backend, request| backend.manifest(request));
        let manifest = manifest.await?.into_inner();
        let (pages, stream) = mpsc::channel(2);
        spawn_blocking(move || {
            let mut page = ManifestPage::default();
            let visited = manifest(&mut |entry| {
                page.entries.push(entry);
                let is_full = page.entries.len() == MANIFEST_PAGE_ENTRIES;
                if is_full && pages.blocking_send(Ok(mem::take(&mut page))).is_err() {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            });
            let last = visited.map(|()| page).map_err(Status::from);
            let _ = pages.blocking_send(last);
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn apply(&self, request: Request<Batch>) -> Reply<Empty> {
        // When an extractor dies, its files go to another one, whose changes this batch must not
        // overwrite. The backend therefore drops the batch if the call has been cancelled.
        let backend = Arc::clone(&self.backend);
        let Batch { target, changes } = request.into_inner();
        let apply = move || backend.apply(target.unwrap_or_default(), changes).map(|()| Empty {});
        let cancellation = CancelOnDrop::default();
        run_blocking(cancellation.wrap(apply)).await
    }

    async fn adopt(&self, request: Request<AdoptRequest>) -> Reply<Empty> {
        self.call(request, |backend, request| backend.adopt(request).map(|()| Empty {})).await
    }

    async fn reuse(&self, request: Request<ReuseRequest>) -> Reply<ReuseReply> {
        // As in `apply`, the call of an extractor that has died must have no effect.
        let backend = Arc::clone(&self.backend);
        let ReuseRequest { target, files } = request.into_inner();
        let reuse = move || {
            backend
                .reuse(target.unwrap_or_default(), files)
                .map(|is_reused| ReuseReply { is_reused })
        };
        let cancellation = CancelOnDrop::default();
        run_blocking(cancellation.wrap(reuse)).await
    }

    async fn checkpoint(&self, request: Request<Target>) -> Reply<FolderChanged> {
        self.call(request, |backend, request| backend.checkpoint(request)).await
    }

    async fn finish_run(&self, request: Request<FinishRunRequest>) -> Reply<FolderChanged> {
        self.call(request, |backend, request| backend.finish_run(request)).await
    }
}
