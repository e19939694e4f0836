//! Which graph a store needs next, and whether it is good enough to be used.

use std::fs::{
    File, {self},
};
use std::io::{
    Write, {self},
};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::walk::{ROWS_SCANNED_PER_CANDIDATE, Walk};
use super::{Graph, covered, file_name, link, stretches};
use crate::best::Best;
use crate::files::{
    Header, {self},
};
use crate::rows::{Rows, Search};
use crate::{Error, Result, Row, Shape};

/// Fewer rows are scanned about as fast as a graph is walked.
const MIN_ROWS: Row = 10_000;

/// These bound the memory that linking takes.
const MAX_ROWS: usize = 250_000;
const MAX_ROW_BYTES: usize = 100 << 20;

const TRIAL_QUERIES: usize = 100;
const TRIAL_NEIGHBOURS: usize = 10;
const TRIAL_RECALL: f64 = 0.99;
const TRIAL_BREADTHS: [usize; 9] = [64, 96, 128, 192, 256, 384, 512, 768, 1024];

/// Makes the next graph that a store needs, if any, and returns whether it made one. That can take
/// minutes, during which the store can be written and searched. One caller at a time.
pub fn extend_graphs(folder: &Path, threads: usize) -> Result<bool> {
    let Some(header) = Header::read(folder)? else { return Ok(false) };
    match extend(&header.files(folder), header.shape, threads) {
        // The store was compacted or deleted meanwhile.
        Err(_) if Header::read(folder)? != Some(header) => Ok(false),
        extended => extended,
    }
}

fn extend(files: &Path, shape: Shape, threads: usize) -> Result<bool> {
    // The length of the keys spares most calls from reading them.
    let at_most = files::most_rows(files)?;
    if at_most < MIN_ROWS {
        return Ok(false);
    }
    let graphs = Graph::open_all(files, at_most, &[]);
    if at_most - covered(&graphs) < MIN_ROWS {
        return Ok(false);
    }
    let count = files::read_keys(files, covered(&graphs), |_, _| {})?;
    let Some(stretch) = next_stretch(&graphs, count, shape) else { return Ok(false) };

    let scratch = files.join("linking");
    let _ = fs::remove_dir_all(&scratch);
    fs::create_dir(&scratch)?;
    let made = make(&Rows::map(files, shape, count)?, stretch.clone(), files, &scratch, threads);
    made.and(fs::remove_dir_all(&scratch).map_err(Error::from))?;

    let graphs = Graph::open_all(files, count, &[]);
    for rows in stretches(files).iter().filter(|rows| graphs.iter().all(|g| g.rows != **rows)) {
        fs::remove_file(files.join(file_name(rows)))?;
    }
    Ok(covered(&graphs) >= stretch.end)
}

/// The new rows, with the latest graphs unless those are far larger. So a store has few graphs, and
/// a row is linked only a few times.
fn next_stretch(graphs: &[Arc<Graph>], count: Row, shape: Shape) -> Option<Range<Row>> {
    let most = (MAX_ROW_BYTES / shape.row_bytes()).clamp(MIN_ROWS as usize, MAX_ROWS);
    let start = covered(graphs);
    let mut stretch = start..count.min(start.saturating_add(most as Row));
    if stretch.len() < MIN_ROWS as usize {
        return None;
    }
    for Graph { rows, .. } in graphs.iter().rev().map(Arc::as_ref) {
        if rows.len() > 2 * stretch.len() || rows.len() + stretch.len() > most {
            break;
        }
        stretch.start = rows.start;
    }
    Some(stretch)
}

fn make(
    rows: &Rows,
    stretch: Range<Row>,
    files: &Path,
    scratch: &Path,
    threads: usize,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build();
    let links = pool.map_err(io::Error::other)?.install(|| {
        link::link(rows, stretch.clone(), scratch)
            .map_err(|error| io::Error::other(error.to_string()))
    })?;
    let draft = scratch.join("graph");
    links.write(&draft)?;
    let graph = Graph::open(&draft, stretch.clone()).ok_or_else(|| Error::Damaged(files.into()))?;
    let breadth = least_breadth(&graph, rows).unwrap_or(0) as u32;
    drop(graph);
    let mut file = File::options().write(true).open(&draft)?;
    file.write_all(&breadth.to_le_bytes())?;
    file.sync_all()?;
    Ok(fs::rename(draft, files.join(file_name(&stretch)))?)
}

/// How well a graph works depends on the vectors, so each is tried against the scan: with some of
/// its own rows as queries, each as if it were absent.
fn least_breadth(graph: &Graph, rows: &Rows) -> Option<usize> {
    let stretch = graph.rows.clone();
    let trial = |row: Row| {
        let (query, mut best) = (rows.vector(row), Best::new(TRIAL_NEIGHBOURS));
        Search::new(rows, &query).scan(stretch.clone().filter(|other| *other != row), &mut best);
        (row, query, best.floor())
    };
    let trials: Vec<_> =
        stretch.clone().step_by(stretch.len() / TRIAL_QUERIES).map(trial).collect();
    let is_enough = |breadth: &usize| {
        let found = trials.iter().map(|(row, query, floor)| {
            let (search, avoided) = (&Search::new(rows, query), Some(row - stretch.start));
            let walk = Walk { graph, search, avoided, budget: stretch.len() };
            let near = walk.run(*breadth, |other| other != *row).unwrap_or_default();
            near.into_iter()
                .filter(|row| search.measure(*row) >= *floor)
                .take(TRIAL_NEIGHBOURS)
                .count()
        });
        found.sum::<usize>() as f64 >= TRIAL_RECALL * (trials.len() * TRIAL_NEIGHBOURS) as f64
    };
    let is_quicker = |breadth: &usize| breadth * ROWS_SCANNED_PER_CANDIDATE < stretch.len();
    TRIAL_BREADTHS.into_iter().take_while(is_quicker).find(is_enough)
}
