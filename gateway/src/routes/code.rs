//! The code tools.

use axum::Json;
use xerj_api::{FindReply, FindRequest};

use crate::catalogue::Listed;
use crate::error::Result;
use crate::node::blocking;
use crate::request::Call;

pub(super) async fn find(mut call: Call) -> Result<Json<FindReply>> {
    let request: FindRequest = call.json()?;
    let folders = call.folders()?;
    if folders.is_empty() {
        return Err(call.index_not_found(&call.node.catalogue.view(), call.expression()));
    }
    blocking(move || {
        let corpora: Vec<_> = folders.iter().map(Listed::open).collect::<Result<_>>()?;
        Ok(Json(xerj_tools::find(&corpora, &request)?))
    })
    .await
}
