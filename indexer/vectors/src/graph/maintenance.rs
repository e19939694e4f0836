//! Decides which graph a store needs next, builds it, and calibrates its beam width.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::search::{BeamSearch, ROWS_SCANNED_PER_CANDIDATE};
use super::{Graph, construction, file_name, first_uncovered_row, graph_ranges};
use crate::layout::{self, Header};
use crate::rows::{MappedRows, QueryScorer};
use crate::top_k::TopK;
use crate::{Error, Result, RowId, StoreConfig};

/// The minimum size of a graph. Scanning fewer rows is about as fast as searching a graph.
const MIN_ROWS: RowId = 10_000;

/// These two limits on the size of a graph bound the memory that building it takes.
const MAX_ROWS: usize = 250_000;
const MAX_ROW_BYTES: usize = 100 << 20;

const TRIAL_QUERIES: usize = 100;
const TRIAL_NEIGHBOURS: usize = 10;
const TRIAL_RECALL: f64 = 0.99;
const TRIAL_BEAM_WIDTHS: [usize; 9] = [64, 96, 128, 192, 256, 384, 512, 768, 1024];

/// Builds the next graph that a store needs, if any, and returns whether it built one. This can
/// take minutes, during which the store can be written and searched. Only one call may run on a
/// store at a time.
pub fn extend_graphs(store_dir: &Path, threads: usize) -> Result<bool> {
    let Some(header) = Header::read(store_dir)? else { return Ok(false) };
    match extend(&header.generation_dir(store_dir), header.shape, threads) {
        // The store was compacted or deleted during the build.
        Err(_) if Header::read(store_dir)? != Some(header) => Ok(false),
        extended => extended,
    }
}

fn extend(generation_dir: &Path, shape: StoreConfig, threads: usize) -> Result<bool> {
    // The size of the keys file lets most calls return without reading the keys.
    let max_count = layout::max_row_count(generation_dir)?;
    if max_count < MIN_ROWS {
        return Ok(false);
    }
    let graphs = Graph::open_all(generation_dir, max_count, &[]);
    if max_count - first_uncovered_row(&graphs) < MIN_ROWS {
        return Ok(false);
    }
    let count = layout::read_keys(generation_dir, first_uncovered_row(&graphs), |_, _| {})?;
    let Some(row_range) = next_range(&graphs, count, shape) else { return Ok(false) };

    let scratch = generation_dir.join("linking");
    let _ = fs::remove_dir_all(&scratch);
    fs::create_dir(&scratch)?;
    let built = build_graph(
        &MappedRows::map(generation_dir, shape, count)?,
        row_range.clone(),
        generation_dir,
        &scratch,
        threads,
    );
    built.and(fs::remove_dir_all(&scratch).map_err(Error::from))?;

    let graphs = Graph::open_all(generation_dir, count, &[]);
    for rows in graph_ranges(generation_dir) {
        let is_in_use = graphs.iter().any(|graph| graph.rows == rows);
        if !is_in_use {
            fs::remove_file(generation_dir.join(file_name(&rows)))?;
        }
    }
    Ok(first_uncovered_row(&graphs) >= row_range.end)
}

/// Returns the range for the next graph. It takes the uncovered rows, and absorbs the latest graphs
/// unless they are much larger. A store therefore has few graphs, and each row is linked only a few
/// times.
fn next_range(graphs: &[Arc<Graph>], count: RowId, shape: StoreConfig) -> Option<Range<RowId>> {
    let max_rows = (MAX_ROW_BYTES / shape.row_bytes()).clamp(MIN_ROWS as usize, MAX_ROWS);
    let start = first_uncovered_row(graphs);
    let mut row_range = start..count.min(start.saturating_add(max_rows as RowId));
    if row_range.len() < MIN_ROWS as usize {
        return None;
    }
    for Graph { rows, .. } in graphs.iter().rev().map(Arc::as_ref) {
        if rows.len() > 2 * row_range.len() || rows.len() + row_range.len() > max_rows {
            break;
        }
        row_range.start = rows.start;
    }
    Some(row_range)
}

/// Builds and calibrates a graph in `scratch`, and then moves its file into the generation.
fn build_graph(
    rows: &MappedRows,
    row_range: Range<RowId>,
    generation_dir: &Path,
    scratch: &Path,
    threads: usize,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build();
    let links = pool.map_err(io::Error::other)?.install(|| {
        construction::build_links(rows, row_range.clone(), scratch)
            .map_err(|error| io::Error::other(error.to_string()))
    })?;
    let temporary = scratch.join("graph");
    links.write(&temporary)?;
    let graph = Graph::open(&temporary, row_range.clone())
        .ok_or_else(|| Error::Damaged(generation_dir.into()))?;
    let beam_width = calibrate_beam_width(&graph, rows).unwrap_or(0) as u32;
    drop(graph);
    let mut file = File::options().write(true).open(&temporary)?;
    file.write_all(&beam_width.to_le_bytes())?;
    file.sync_all()?;
    Ok(fs::rename(temporary, generation_dir.join(file_name(&row_range)))?)
}

/// Returns the smallest beam width that reaches [`TRIAL_RECALL`], or `None` if a scan would be
/// faster. Recall depends on the data, so this compares the graph with a scan, using some of its
/// own rows as queries. Each such row is excluded from its own search.
fn calibrate_beam_width(graph: &Graph, rows: &MappedRows) -> Option<usize> {
    let row_range = graph.rows.clone();
    let trial = |row: RowId| {
        let query = rows.vector(row);
        let mut top_k = TopK::new(TRIAL_NEIGHBOURS);
        QueryScorer::new(rows, &query)
            .scan(row_range.clone().filter(|other| *other != row), &mut top_k);
        (row, query, top_k.threshold())
    };
    let trials: Vec<_> =
        row_range.clone().step_by(row_range.len() / TRIAL_QUERIES).map(trial).collect();
    let reaches_recall = |beam_width: &usize| {
        let found = trials.iter().map(|(row, query, threshold)| {
            let scorer = &QueryScorer::new(rows, query);
            let excluded_node = Some(row - row_range.start);
            let beam_search = BeamSearch { graph, scorer, excluded_node, budget: row_range.len() };
            let near = beam_search.run(*beam_width, |other| other != *row).unwrap_or_default();
            near.into_iter()
                .filter(|row| scorer.score(*row) >= *threshold)
                .take(TRIAL_NEIGHBOURS)
                .count()
        });
        found.sum::<usize>() as f64 >= TRIAL_RECALL * (trials.len() * TRIAL_NEIGHBOURS) as f64
    };
    let beats_scan = |beam_width: &usize| beam_width * ROWS_SCANNED_PER_CANDIDATE < row_range.len();
    TRIAL_BEAM_WIDTHS.into_iter().take_while(beats_scan).find(reaches_recall)
}
