//! Implements `xerj export`, which writes indices as NDJSON.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use xerj_client::{Client, Error, Method, encode_path_segment, retry_transient};

use super::destination::Destination;
use super::format::{Document, ExportLine, Header, Index, Totals, VERSION};
use super::{NodeSelection, file_path, folder_indices, request_json};
use crate::commands::output;

const EXAMPLES: &str = "Examples:
  xerj export memories.ndjson                  all memories and links
  xerj export --index 'logs-*' | gzip >logs.gz";

const MEMORIES_AND_LINKS: &str = ".xerj-memory-*,.xerj-links-*";

/// The settings that identify one particular index. They cannot be set, so they are not exported.
const IDENTITY_SETTINGS: [&str; 3] = ["index.creation_date", "index.provided_name", "index.uuid"];

/// The lifetime of a point in time, which is long enough for a slow reader of a pipe to consume one
/// page.
const KEEP_ALIVE: &str = "30m";

/// The target size of a page. The number of documents in a page is estimated from the largest
/// document so far.
const PAGE_BYTES: usize = 32 << 20;
const FIRST_PAGE_SIZE: usize = 8;
const MAX_PAGE_SIZE: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to write [default: stdout]
    file: Option<PathBuf>,
    /// Indices, aliases or patterns [default: all memories and links]
    #[arg(long, value_name = "PATTERN")]
    index: Vec<String>,
    #[command(flatten)]
    node: NodeSelection,
}

/// One index in the reply of `GET /{index}`.
#[derive(Deserialize)]
struct IndexDescription {
    mappings: Value,
    settings: BTreeMap<String, Value>,
    aliases: Map<String, Value>,
}

#[derive(Deserialize)]
struct PointInTime {
    id: String,
}

#[derive(Deserialize)]
struct SearchPage {
    hits: Hits,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    _id: String,
    _source: Box<RawValue>,
    sort: Value,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let client = args.node.client()?;
    let named = args.index.join(",");
    let expression = if named.is_empty() { MEMORIES_AND_LINKS } else { &named };
    let states = if named.is_empty() { "all" } else { "open" };
    let path = format!(
        "/{}?flat_settings=true&expand_wildcards={states}",
        encode_path_segment(expression)
    );
    let indices: BTreeMap<String, IndexDescription> =
        request_json(&client, Method::GET, &path, None)?;
    ensure!(
        named.is_empty() || !indices.is_empty(),
        "no index matches `{named}`; {}/_cat/indices lists them",
        client.url()
    );
    let folder_index_names = folder_indices(&client)?;

    let mut destination = Destination::open(file_path(args.file.as_deref()))?;
    destination.write(&Header { xerj_export: VERSION })?;
    let mut totals = Totals::default();
    let mut damaged = Vec::new();
    for (name, IndexDescription { mappings, mut settings, aliases }) in indices {
        settings.retain(|setting, _| !IDENTITY_SETTINGS.contains(&setting.as_str()));
        if folder_index_names.contains(&name) {
            // A folder's index rejects writes, but its imported copy is an ordinary index.
            settings.remove("index.blocks.write");
        }
        let window = settings.get("index.max_result_window").and_then(Value::as_str);
        let max_window = window.and_then(|window| window.parse().ok()).unwrap_or(MAX_PAGE_SIZE);
        let index = Index { name: name.clone(), mappings, settings, aliases };
        match copy_index(
            &client,
            index,
            max_window.min(MAX_PAGE_SIZE),
            &mut destination,
            &mut totals,
        ) {
            Ok(()) => {}
            Err(error) if is_damage(&error) => {
                output::note(&format!("error: {error:#}"));
                damaged.push(name);
            }
            Err(error) => {
                return Err(error.context(format!("the export of {name} failed, so run it again")));
            }
        }
    }
    destination.write(&ExportLine::End(totals))?;
    if !damaged.is_empty() {
        destination.keep_existing_file();
    }
    let written = destination.name().to_owned();
    destination.finish()?;
    let Totals { indices, documents } = totals;
    output::note(&format!("exported: indices={indices} documents={documents}"));
    ensure!(
        damaged.is_empty(),
        "the export in {written} lacks all or part of {}, because of damage",
        damaged.join(", ")
    );
    Ok(ExitCode::SUCCESS)
}

/// Writes an index and a consistent snapshot of its documents, and adds them to `totals`.
fn copy_index(
    client: &Client,
    index: Index,
    max_page_size: usize,
    destination: &mut Destination,
    totals: &mut Totals,
) -> Result<()> {
    let name = &index.name;
    let segment = encode_path_segment(name);
    let refresh = || client.send(Method::POST, &format!("/{segment}/_refresh"), None);
    match retry_transient(refresh) {
        Err(Error::Refused { status: 403, .. }) => output::note(&format!(
            "warning: this key may not refresh {name}, so its latest writes may be missing"
        )),
        refreshed => drop(refreshed?),
    }
    let open_path = format!("/{segment}/_pit?keep_alive={KEEP_ALIVE}");
    let PointInTime { id } = request_json(client, Method::POST, &open_path, None)?;
    destination.write(&ExportLine::Index(index))?;
    totals.indices += 1;
    let copied = copy_pages(client, &id, max_page_size, destination, &mut totals.documents);
    // An error is ignored, because the point in time also expires by itself.
    let _ = client.send(Method::DELETE, "/_pit", Some(&json!({ "id": id }).to_string()));
    copied
}

/// Writes every document of a point in time, and adapts the page size to the size of the documents.
fn copy_pages(
    client: &Client,
    point_in_time: &str,
    max_page_size: usize,
    destination: &mut Destination,
    count: &mut u64,
) -> Result<()> {
    let pit = json!({"id": point_in_time, "keep_alive": KEEP_ALIVE});
    let mut search = json!({"pit": pit, "sort": ["_shard_doc"], "track_total_hits": false});
    let mut largest = 1;
    let mut size = FIRST_PAGE_SIZE.min(max_page_size);
    loop {
        search["size"] = size.into();
        let page: SearchPage = match request_json(client, Method::POST, "/_search", Some(&search)) {
            // The reply exceeded the node's size limit, so the page is requested again with fewer
            // documents.
            Err(error) if size > 1 && is_too_large(&error) => {
                size /= 2;
                continue;
            }
            page => page?,
        };
        let is_last = page.hits.hits.len() < size;
        for Hit { _id: id, _source: source, sort } in page.hits.hits {
            largest = largest.max(source.get().len());
            destination.write(&ExportLine::Document(Document { id, source }))?;
            search["search_after"] = sort;
            *count += 1;
        }
        if is_last {
            return Ok(());
        }
        size = (PAGE_BYTES / largest).min(size * 4).min(max_page_size).max(1);
    }
}

fn is_too_large(error: &anyhow::Error) -> bool {
    is_refused_with(error, "circuit_breaking_exception")
}

fn is_damage(error: &anyhow::Error) -> bool {
    is_refused_with(error, "corrupt_index_exception")
}

fn is_refused_with(error: &anyhow::Error, kind: &str) -> bool {
    matches!(error.downcast_ref(), Some(Error::Refused { body, .. }) if body.contains(kind))
}
