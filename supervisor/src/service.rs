//! The supervisor's gRPC service.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use xerj_proto::supervisor_server::Supervisor;
use xerj_proto::{Empty, Failure, PipelineState, Poll, Report};

use crate::roster::Roster;

/// Polls that may wait for a process that does not answer.
const POLL_BACKLOG: usize = 16;

pub(crate) struct Service {
    roster: Arc<Roster>,
}

impl Service {
    pub(crate) fn new(roster: Arc<Roster>) -> Self {
        Self { roster }
    }
}

#[tonic::async_trait]
impl Supervisor for Service {
    type AttendStream = ReceiverStream<Result<Poll, Status>>;

    async fn attend(
        &self,
        request: Request<Streaming<Report>>,
    ) -> Result<Response<Self::AttendStream>, Status> {
        let mut reports = request.into_inner();
        let hello = reports.message().await?.unwrap_or_default();
        let Some(slot) = self.roster.slot_of(hello.pid).cloned() else {
            return Err(Status::permission_denied("this supervisor did not start that process"));
        };
        let (lifeline, polls) = mpsc::channel(POLL_BACKLOG);
        let _ = lifeline.try_send(Ok(Poll { number: 0, settings: Some(slot.settings.clone()) }));
        slot.state().lifeline = Some(lifeline);
        slot.record(hello);
        tokio::spawn(async move {
            while let Ok(Some(report)) = reports.message().await {
                slot.record(report);
            }
        });
        Ok(Response::new(ReceiverStream::new(polls)))
    }

    async fn fail(&self, request: Request<Failure>) -> Result<Response<Empty>, Status> {
        let Failure { pid, reason } = request.into_inner();
        if let Some(slot) = self.roster.slot_of(pid) {
            slot.state().cause_of_death = Some(reason);
        }
        Ok(Response::new(Empty {}))
    }

    async fn pipeline(&self, _: Request<Empty>) -> Result<Response<PipelineState>, Status> {
        self.roster.poll().await;
        Ok(Response::new(self.roster.pipeline()))
    }
}
