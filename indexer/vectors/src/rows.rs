//! The memory-mapped rows of a store, and the exact scoring of a query against them.

use std::fs::File;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use crate::layout::{FLOATS_FILE, ROWS_FILE};
use crate::quantised::{self, QuantisedQuery};
use crate::top_k::TopK;
use crate::{Error, Result, RowId, Similarity, StoreConfig, kernel};

const CACHE_LINE_BYTES: usize = 64;

pub(crate) struct MappedRows {
    pub(crate) shape: StoreConfig,
    pub(crate) count: RowId,
    quantised: Option<Mmap>,
    floats: Option<Mmap>,
}

impl MappedRows {
    /// Maps the first `count` rows, which must all have entries in the keys file.
    pub(crate) fn map(generation_dir: &Path, shape: StoreConfig, count: RowId) -> Result<Self> {
        let quantised = map(generation_dir, ROWS_FILE, count as usize * shape.row_bytes())?;
        let floats = map(generation_dir, FLOATS_FILE, count as usize * shape.float_bytes())?;
        Ok(Self { shape, count, quantised, floats })
    }

    /// Returns a row's quantised bytes and trailer, or an empty slice if the row does not exist.
    #[inline]
    pub(crate) fn quantised(&self, row: RowId) -> &[u8] {
        row_slice(self.quantised.as_deref(), row, self.shape.row_bytes())
    }

    /// Returns a row's original vector, or its approximation if the store keeps no floats.
    pub(crate) fn vector(&self, row: RowId) -> Vec<f32> {
        if self.shape.keeps_floats {
            let (floats, _) = self.floats(row).as_chunks();
            return floats.iter().copied().map(f32::from_le_bytes).collect();
        }
        let (codes, [scale, ..]) = quantised::split(self.quantised(row));
        codes.iter().map(|code| f32::from(code.cast_signed()) * scale as f32).collect()
    }

    /// Returns a row's original floats as bytes, or an empty slice if the store keeps none.
    pub(crate) fn floats(&self, row: RowId) -> &[u8] {
        row_slice(self.floats.as_deref(), row, self.shape.float_bytes())
    }
}

#[inline]
fn row_slice(file: Option<&[u8]>, row: RowId, bytes: usize) -> &[u8] {
    let start = row as usize * bytes;
    file.and_then(|file| file.get(start..start + bytes)).unwrap_or_default()
}

#[allow(unsafe_code)]
fn map(generation_dir: &Path, name: &str, bytes: usize) -> Result<Option<Mmap>> {
    if bytes == 0 {
        return Ok(None);
    }
    let file = File::open(generation_dir.join(name))?;
    if file.metadata()?.len() < bytes as u64 {
        return Err(Error::Damaged(generation_dir.into()));
    }
    // SAFETY: Only rows that have keys are mapped, and the writer never changes or truncates those.
    Ok(Some(unsafe { MmapOptions::new().len(bytes).map(&file) }?))
}

/// Scores the rows of a store against one query.
pub(crate) struct QueryScorer<'a> {
    rows: &'a MappedRows,
    query: &'a [f32],
    query_length: f64,
    quantised_query: QuantisedQuery,
}

impl<'a> QueryScorer<'a> {
    pub(crate) fn new(rows: &'a MappedRows, query: &'a [f32]) -> Self {
        let quantised_query = QuantisedQuery::new(query, rows.shape.similarity);
        Self { rows, query, query_length: quantised::length(query), quantised_query }
    }

    /// Adds the best of `rows` to `top_k`. A row's floats are only read if its estimate could reach
    /// the threshold, so the result equals that of scoring every row exactly.
    pub(crate) fn scan(&self, rows: impl Iterator<Item = RowId>, top_k: &mut TopK) {
        for row in rows {
            let estimate = self.quantised_query.estimate(self.rows.quantised(row));
            if estimate.score + estimate.margin < top_k.threshold() {
                continue;
            }
            top_k.insert(row, self.score(row));
        }
    }

    /// Touches the cache lines of scattered rows in one go, so that their memory latencies overlap.
    pub(crate) fn prefetch(&self, rows: impl Iterator<Item = RowId>) {
        let lines = rows.flat_map(|row| self.rows.quantised(row).iter().step_by(CACHE_LINE_BYTES));
        std::hint::black_box(lines.fold(0, |sum, byte| sum ^ byte));
    }

    /// Returns a row's approximate score, computed from its quantised bytes.
    pub(crate) fn estimate(&self, row: RowId) -> f64 {
        self.quantised_query.estimate(self.rows.quantised(row)).score
    }

    /// Returns a row's score, which is exact if the store keeps floats.
    pub(crate) fn score(&self, row: RowId) -> f64 {
        let StoreConfig { similarity, keeps_floats, .. } = self.rows.shape;
        let score = if keeps_floats {
            self.score_floats(self.rows.floats(row))
        } else {
            self.estimate(row)
        };
        match similarity {
            Similarity::Cosine => score.clamp(-1.0, 1.0),
            Similarity::DotProduct => score,
            Similarity::L2 => score.min(0.0),
        }
    }

    fn score_floats(&self, floats: &[u8]) -> f64 {
        let dot = || kernel::sum_over_floats(self.query, floats, |a, b| a * b);
        match self.rows.shape.similarity {
            Similarity::Cosine => {
                let length = kernel::sum_over_floats(self.query, floats, |_, b| b * b).sqrt();
                let lengths = length * self.query_length;
                if lengths > 0.0 { dot() / lengths } else { 0.0 }
            }
            Similarity::DotProduct => dot(),
            Similarity::L2 => {
                -kernel::sum_over_floats(self.query, floats, |a, b| (a - b) * (a - b))
            }
        }
    }
}
