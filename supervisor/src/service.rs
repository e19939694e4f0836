//! Implements the supervisor's gRPC service, through which the stages register and report.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use xerj_proto::supervisor_server::Supervisor;
use xerj_proto::{Empty, Failure, PipelineState, Poll, Report};

use crate::process_table::ProcessTable;

/// The maximum number of polls that are queued for a process that does not answer.
const POLL_BACKLOG: usize = 16;

pub(crate) struct SupervisorService {
    table: Arc<ProcessTable>,
}

impl SupervisorService {
    pub(crate) fn new(table: Arc<ProcessTable>) -> Self {
        Self { table }
    }
}

#[tonic::async_trait]
impl Supervisor for SupervisorService {
    type AttendStream = ReceiverStream<Result<Poll, Status>>;

    async fn attend(
        &self,
        request: Request<Streaming<Report>>,
    ) -> Result<Response<Self::AttendStream>, Status> {
        let mut reports = request.into_inner();
        let first_report = reports.message().await?.unwrap_or_default();
        let Some(slot) = self.table.slot_of(first_report.pid).cloned() else {
            return Err(Status::permission_denied("this supervisor did not start that process"));
        };
        let (poll_sender, polls) = mpsc::channel(POLL_BACKLOG);
        let _ = poll_sender.try_send(Ok(Poll { number: 0, settings: Some(slot.settings.clone()) }));
        slot.state().poll_sender = Some(poll_sender);
        slot.record(first_report);
        tokio::spawn(async move {
            while let Ok(Some(report)) = reports.message().await {
                slot.record(report);
            }
        });
        Ok(Response::new(ReceiverStream::new(polls)))
    }

    async fn fail(&self, request: Request<Failure>) -> Result<Response<Empty>, Status> {
        let Failure { pid, reason } = request.into_inner();
        if let Some(slot) = self.table.slot_of(pid) {
            slot.state().exit_reason = Some(reason);
        }
        Ok(Response::new(Empty {}))
    }

    async fn pipeline(&self, _: Request<Empty>) -> Result<Response<PipelineState>, Status> {
        self.table.poll().await;
        Ok(Response::new(self.table.pipeline()))
    }
}
