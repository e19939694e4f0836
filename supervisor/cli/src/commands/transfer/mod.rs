//! `xerj export` and `xerj import`: indices as NDJSON, a page at a time.
//!
//! `format` says what the lines are. `export` writes them to a `destination`, and `import` hands
//! those of each index to an `arrival`.

mod arrival;
mod destination;
pub(crate) mod export;
mod format;
pub(crate) mod import;

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use xerj_client::{Client, Method, PersonalNode, docs_index, through_restarts};

use crate::commands::connection::NodeArgs;

#[derive(clap::Args)]
struct WhichNode {
    /// Use the personal node, and start it unless it runs
    #[arg(long, conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    personal: bool,
    #[command(flatten)]
    node: NodeArgs,
}

impl WhichNode {
    fn client(&self) -> Result<Client> {
        if self.personal { Ok(PersonalNode::of_user()?.start()?) } else { self.node.client() }
    }
}

/// `None` for the standard input or output.
fn file_path(argument: Option<&Path>) -> Option<&Path> {
    argument.filter(|path| *path != Path::new("-"))
}

/// The names of the indices that hold folders' files and rows.
fn folder_indices(client: &Client) -> Result<Vec<String>> {
    let folders = through_restarts(|| client.folders())?;
    let datasets = folders.iter().flat_map(|folder| &folder.dataset_indices);
    let of_files = folders.iter().map(|folder| docs_index(&folder.prefix));
    Ok(of_files.chain(datasets.map(|dataset| dataset.index.clone())).collect())
}

/// Makes a call that is harmless to repeat.
fn ask<T: DeserializeOwned>(
    client: &Client,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<T> {
    let body = body.map(Value::to_string);
    let reply = through_restarts(|| client.send(method.clone(), path, body.as_deref()))?;
    serde_json::from_str(&reply).with_context(|| format!("cannot read the node's reply to {path}"))
}
