//! `/_relay`: the indexer's calls for a client that walks and extracts a folder itself.
//!
//! The messages are those between stages, so both ends must be of one format version.

use axum::Json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use prost::Message;
use tonic::{Code, Response, Status};
use xerj_api::Relayed;
use xerj_format::layout::VERSION;
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{ManifestPage, ManifestRequest, StartRunRequest};

use crate::error::{ApiError, Result};
use crate::graph::checked_name;
use crate::node::Node;
use crate::request::Call;

/// A reply ends with the page that passes this, and the client asks for what comes after.
const MANIFEST_ENTRIES: usize = 50_000;

pub(super) async fn relay(mut call: Call) -> Result<Json<Relayed>> {
    let Relayed { format, message } = call.json()?;
    if format != VERSION {
        return Err(ApiError::illegal_argument(format!(
            "the command has format version {format}, and the node {VERSION}; use one version of xerj on both"
        )));
    }
    let message = BASE64.decode(message).map_err(malformed)?;
    let (node, mut indexer) = (&call.node, call.node.indexer.clone());
    let reply = match call.segment("call") {
        "start_run" => {
            let mut request: StartRunRequest = read(&message)?;
            let options = request.options.get_or_insert_default();
            (options.pushed, options.watch) = (true, false);
            Some(&*options.brain)
                .filter(|brain| !brain.is_empty())
                .map(checked_name)
                .transpose()?;
            written(indexer.start_run(request).await)
        }
        "attend" => written(indexer.attend(read::<xerj_proto::PrefixRequest>(&message)?).await),
        "cancel_run" => {
            written(indexer.cancel_run(read::<xerj_proto::PrefixRequest>(&message)?).await)
        }
        "manifest" => written(manifest(node, read(&message)?).await),
        "apply" => written(indexer.apply(read::<xerj_proto::Batch>(&message)?).await),
        "restamp" => written(indexer.restamp(read::<xerj_proto::RestampRequest>(&message)?).await),
        "checkpoint" => written(indexer.checkpoint(read::<xerj_proto::Target>(&message)?).await),
        "finish_run" => {
            let finished =
                indexer.finish_run(read::<xerj_proto::FinishRunRequest>(&message)?).await;
            if let Ok(finished) = &finished {
                node.catalogue.reach(finished.get_ref().version).await;
            }
            written(finished)
        }
        other => Err(ApiError::not_found(format!(
            "there is no call [{other}]; use `xerj autoindex --push`"
        ))),
    };
    Ok(Json(Relayed { format, message: reply? }))
}

async fn manifest(
    node: &Node,
    request: ManifestRequest,
) -> std::result::Result<Response<ManifestPage>, Status> {
    let (mut pages, mut all) =
        (node.indexer.clone().manifest(request).await?.into_inner(), ManifestPage::default());
    while all.entries.len() < MANIFEST_ENTRIES
        && let Some(page) = pages.message().await?
    {
        all.entries.extend(page.entries);
    }
    Ok(Response::new(all))
}

fn read<T: Message + Default>(message: &[u8]) -> Result<T> {
    T::decode(message).map_err(malformed)
}

fn written(reply: std::result::Result<Response<impl Message>, Status>) -> Result<String> {
    match reply {
        Ok(reply) => Ok(BASE64.encode(reply.get_ref().encode_to_vec())),
        Err(status) if status.code() == Code::Aborted => {
            Err(Fault::new(Kind::new("stale_epoch_exception", Relayed::STALE), status.message())
                .into())
        }
        Err(status) => Err(status.into()),
    }
}

fn malformed(cause: impl std::fmt::Display) -> ApiError {
    ApiError::illegal_argument(format!(
        "[message] cannot be read: {cause}; use `xerj autoindex --push`"
    ))
}
