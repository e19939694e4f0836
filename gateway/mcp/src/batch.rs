//! Gathers the replies to a JSON-RPC batch, which must be sent together as one array.

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcNotification, RequestId, ServerJsonRpcMessage,
};
use serde_json::{Value, json};

use crate::message::Batch;

/// The batches of one stdio session that have unanswered requests.
#[derive(Default)]
pub(crate) struct OpenBatches(Vec<OpenBatch>);

struct OpenBatch {
    awaited: Vec<RequestId>,
    replies: Vec<Value>,
}

impl OpenBatches {
    /// Starts to collect the replies to `batch`. Returns the array to send, if no reply is awaited.
    pub(crate) fn open(&mut self, batch: &Batch) -> Option<Value> {
        let awaited = batch.messages.iter().filter_map(request_id).cloned().collect();
        self.0.push(OpenBatch { awaited, replies: batch.rejections.clone() });
        self.take_if_complete(self.0.len() - 1)
    }

    /// Returns what to send for a message from the server: the message itself, the array that it
    /// completes, or nothing while its batch is incomplete.
    pub(crate) fn collect(&mut self, message: &ServerJsonRpcMessage) -> Option<Value> {
        let id = match message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let Some(position) = id.and_then(|id| self.stop_awaiting(id)) else {
            return Some(json!(message));
        };
        self.0[position].replies.push(json!(message));
        self.take_if_complete(position)
    }

    /// Stops waiting for the request that `message` cancels, because it gets no reply. Returns the
    /// array to send, if that completes a batch.
    pub(crate) fn note_cancellation(&mut self, message: &ClientJsonRpcMessage) -> Option<Value> {
        let position = self.stop_awaiting(cancelled_id(message)?)?;
        self.take_if_complete(position)
    }

    /// Returns the position of the batch that awaited `id`.
    fn stop_awaiting(&mut self, id: &RequestId) -> Option<usize> {
        let position = self.0.iter().position(|batch| batch.awaited.contains(id))?;
        self.0[position].awaited.retain(|awaited| awaited != id);
        Some(position)
    }

    fn take_if_complete(&mut self, position: usize) -> Option<Value> {
        let batch = self.0[position].awaited.is_empty().then(|| self.0.remove(position))?;
        // JSON-RPC forbids an empty array as a reply.
        (!batch.replies.is_empty()).then(|| batch.replies.into())
    }
}

/// Returns the id of `message`, if it is a request.
pub(crate) fn request_id(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ClientJsonRpcMessage::Request(request) => Some(&request.id),
        _ => None,
    }
}

/// Returns the id of the request that `message` cancels, if it is a cancellation.
pub(crate) fn cancelled_id(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ClientJsonRpcMessage::Notification(JsonRpcNotification {
            notification: ClientNotification::CancelledNotification(notice),
            ..
        }) => notice.params.request_id.as_ref(),
        _ => None,
    }
}
