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
    Batch, Catalogue, Empty, FinishRunRequest, Folder, FolderChanged, FollowRequest, ManifestPage,
    ManifestRequest, PrefixRequest, RestampReply, RestampRequest, StartRunRequest, Synced, Target,
    indexer_server,
};

use super::pushes::Pushes;
use super::{Reply, answer};
use crate::backend::Folders;
use crate::error::{
    Error, {self},
};

const MANIFEST_PAGE_ENTRIES: usize = 1024;
const PUSH_CHECK_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Service {
    indexer: Arc<dyn Folders>,
    pushes: Arc<Pushes>,
}

impl Service {
    pub(crate) fn start(indexer: Arc<dyn Folders>) -> Self {
        let service = Self { indexer: Arc::clone(&indexer), pushes: Arc::default() };
        let pushes = Arc::clone(&service.pushes);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(PUSH_CHECK_PAUSE).await;
                let (pushes, indexer) = (Arc::clone(&pushes), Arc::clone(&indexer));
                let _ = spawn_blocking(move || pushes.end_abandoned(&*indexer)).await;
            }
        });
        service
    }

    async fn call<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        action: impl FnOnce(&dyn Folders, M) -> error::Result<T> + Send + 'static,
    ) -> Reply<T> {
        let indexer = Arc::clone(&self.indexer);
        answer(move || action(&*indexer, request.into_inner())).await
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
        self.call(request, |indexer, request| indexer.start_run(request)).await
    }

    async fn cancel_run(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |indexer, PrefixRequest { prefix }| {
            let Some(cancelled) = indexer.catalogue().cancel_run(&prefix)? else {
                let catalogue = indexer.catalogue();
                return Ok(catalogue.unchanged(catalogue.folder(&prefix)?));
            };
            // A backend that is away gets its checkpoint when it is back.
            let target = cancelled.folder.as_ref().map(Folder::target).unwrap_or_default();
            match indexer.sync().and_then(|()| indexer.checkpoint(target)) {
                Err(Error::Stale | Error::Away(_)) => Ok(cancelled),
                checkpointed => checkpointed,
            }
        })
        .await
    }

    async fn attend(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        let pushes = Arc::clone(&self.pushes);
        self.call(request, move |indexer, request| {
            let catalogue = indexer.catalogue();
            let folder = catalogue.folder(&request.prefix)?;
            pushes.attend(folder.index_id, folder.run.as_ref().map_or(0, |run| run.id));
            Ok(catalogue.unchanged(folder))
        })
        .await
    }

    async fn sync(&self, request: Request<Empty>) -> Reply<Synced> {
        self.call(request, |indexer, _| {
            indexer.sync().map(|()| Synced { version: indexer.catalogue().version() })
        })
        .await
    }

    async fn forget(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.call(request, |indexer, request| indexer.forget(&request.prefix)).await
    }

    async fn manifest(&self, request: Request<ManifestRequest>) -> Reply<Self::ManifestStream> {
        let manifest = self.call(request, |indexer, request| indexer.manifest(request));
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
        // When a worker dies its files go to another, whose changes this batch must not overtake. So
        // the backend drops it if its caller has gone.
        let (indexer, Batch { target, changes }) =
            (Arc::clone(&self.indexer), request.into_inner());
        let interest = CancelOnDrop::default();
        answer(
            interest.in_work(move || {
                indexer.apply(target.unwrap_or_default(), changes).map(|()| Empty {})
            }),
        )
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
        self.call(request, |indexer, request| indexer.checkpoint(request)).await
    }

    async fn finish_run(&self, request: Request<FinishRunRequest>) -> Reply<FolderChanged> {
        self.call(request, |indexer, request| indexer.finish_run(request)).await
    }
}
