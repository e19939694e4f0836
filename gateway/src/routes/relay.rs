//! The `/_relay` API, which forwards calls to the indexer for `xerj autoindex --push`, a client
//! that walks and extracts a folder on its own machine.
//!
//! The payloads are the stages' own protobuf messages in Base64, so the client and the node must
//! have the same format version.

use axum::Json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use prost::Message;
use tonic::{Code, Response, Status};
use xerj_api::RelayMessage;
use xerj_format::layout::VERSION;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{
    Batch, FinishRunRequest, ManifestPage, ManifestRequest, PrefixRequest, ReuseRequest,
    StartRunRequest, Target,
};

use crate::error::{ApiError, Result};
use crate::graph::checked_name;
use crate::node::Node;
use crate::request::ApiCall;

/// The number of manifest entries after which a reply ends, at the next page boundary. The client
/// then asks for the rest.
const MAX_MANIFEST_ENTRIES: usize = 50_000;

pub(super) async fn relay(mut call: ApiCall) -> Result<Json<RelayMessage>> {
    let RelayMessage { format, message } = call.json_body()?;
    if format != VERSION {
        return Err(ApiError::illegal_argument(format!(
            "the command has format version {format}, and the node {VERSION}; use one version of \
             xerj on both"
        )));
    }
    let message = BASE64.decode(message).map_err(malformed)?;
    let node = &call.node;
    let mut indexer = call.node.indexer.clone();
    let reply = match call.path_param("call") {
        "start_run" => {
            let mut request: StartRunRequest = decode(&message)?;
            let options = request.options.get_or_insert_default();
            options.pushed = true;
            options.watch = false;
            if !options.brain.is_empty() {
                checked_name(&options.brain)?;
            }
            encode_reply(indexer.start_run(request).await)
        }
        "attend" => encode_reply(indexer.attend(decode::<PrefixRequest>(&message)?).await),
        "cancel_run" => encode_reply(indexer.cancel_run(decode::<PrefixRequest>(&message)?).await),
        "manifest" => encode_reply(manifest(node, decode(&message)?).await),
        "apply" => encode_reply(indexer.apply(decode::<Batch>(&message)?).await),
        "reuse" => encode_reply(indexer.reuse(decode::<ReuseRequest>(&message)?).await),
        "checkpoint" => encode_reply(indexer.checkpoint(decode::<Target>(&message)?).await),
        "finish_run" => {
            let finished = indexer.finish_run(decode::<FinishRunRequest>(&message)?).await;
            if let Ok(finished) = &finished {
                node.catalogue.wait_for_version(finished.get_ref().version).await;
            }
            encode_reply(finished)
        }
        other => Err(ApiError::not_found(format!(
            "there is no call [{other}]; use `xerj autoindex --push`"
        ))),
    };
    Ok(Json(RelayMessage { format, message: reply? }))
}

/// Collects pages of the indexer's manifest stream into one page.
async fn manifest(
    node: &Node,
    request: ManifestRequest,
) -> std::result::Result<Response<ManifestPage>, Status> {
    let mut pages = node.indexer.clone().manifest(request).await?.into_inner();
    let mut all = ManifestPage::default();
    while all.entries.len() < MAX_MANIFEST_ENTRIES
        && let Some(page) = pages.message().await?
    {
        all.entries.extend(page.entries);
    }
    Ok(Response::new(all))
}

fn decode<T: Message + Default>(message: &[u8]) -> Result<T> {
    T::decode(message).map_err(malformed)
}

/// Encodes the indexer's reply in Base64, or converts its error. `Aborted` means that the client's
/// work belongs to an outdated epoch.
fn encode_reply(reply: std::result::Result<Response<impl Message>, Status>) -> Result<String> {
    match reply {
        Ok(reply) => Ok(BASE64.encode(reply.get_ref().encode_to_vec())),
        Err(status) if status.code() == Code::Aborted => Err(Fault::new(
            FaultKind::new("stale_epoch_exception", RelayMessage::STALE),
            status.message(),
        )
        .into()),
        Err(status) => Err(status.into()),
    }
}

fn malformed(cause: impl std::fmt::Display) -> ApiError {
    ApiError::illegal_argument(format!(
        "[message] cannot be read: {cause}; use `xerj autoindex --push`"
    ))
}
