//! Implements `xerj export` and `xerj import`, which stream indices as NDJSON one page at a time.
//!
//! `format` defines the lines. `export` writes them to a `Destination`, and `import` passes the
//! documents of each index to an `IndexImporter`.

mod destination;
pub(crate) mod export;
mod format;
pub(crate) mod import;
mod index_importer;

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use xerj_client::{Client, Method, PersonalNode, docs_index, retry_transient};

use crate::commands::connection::NodeArgs;

#[derive(clap::Args)]
struct NodeSelection {
    /// Use the personal node, and start it if it is not running
    #[arg(long, conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    personal: bool,
    #[command(flatten)]
    node: NodeArgs,
}

impl NodeSelection {
    fn client(&self) -> Result<Client> {
        if self.personal {
            Ok(PersonalNode::for_current_user()?.start()?)
        } else {
            self.node.client()
        }
    }
}

/// Returns the file that an argument names, or `None` for `-`, which means stdin or stdout.
fn file_path(argument: Option<&Path>) -> Option<&Path> {
    argument.filter(|path| *path != Path::new("-"))
}

/// Returns the names of the indices that hold folders' files and table rows.
fn folder_indices(client: &Client) -> Result<Vec<String>> {
    let folders = retry_transient(|| client.folders())?;
    let datasets = folders.iter().flat_map(|folder| &folder.dataset_indices);
    let file_indices = folders.iter().map(|folder| docs_index(&folder.prefix));
    Ok(file_indices.chain(datasets.map(|dataset| dataset.index.clone())).collect())
}

/// Sends an idempotent request with retries, and parses its JSON reply.
fn request_json<T: DeserializeOwned>(
    client: &Client,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<T> {
    let body = body.map(Value::to_string);
    let reply = retry_transient(|| client.send(method.clone(), path, body.as_deref()))?;
    serde_json::from_str(&reply).with_context(|| format!("cannot read the node's reply to {path}"))
}
