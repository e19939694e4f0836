//! The mapped rows of a store, and the exact search among them.

use std::fs::File;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use crate::best::Best;
use crate::files::{FLOATS, ROWS};
use crate::quantised::{
    Probe, {self},
};
use crate::{Error, Result, Row, Shape, Similarity, kernel};

const CACHE_LINE_BYTES: usize = 64;

pub(crate) struct Rows {
    pub(crate) shape: Shape,
    pub(crate) count: Row,
    quantised: Option<Mmap>,
    floats: Option<Mmap>,
}

impl Rows {
    /// `count` is at most what the keys give.
    pub(crate) fn map(files: &Path, shape: Shape, count: Row) -> Result<Self> {
        let quantised = map(files, ROWS, count as usize * shape.row_bytes())?;
        let floats = map(files, FLOATS, count as usize * shape.float_bytes())?;
        Ok(Self { shape, count, quantised, floats })
    }

    /// Empty past the last row.
    #[inline]
    pub(crate) fn quantised(&self, row: Row) -> &[u8] {
        part(self.quantised.as_deref(), row, self.shape.row_bytes())
    }

    /// As exactly as the store knows it.
    pub(crate) fn vector(&self, row: Row) -> Vec<f32> {
        if self.shape.keeps_floats {
            return self
                .floats(row)
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect();
        }
        let (steps, [scale, ..]) = quantised::split(self.quantised(row));
        steps.iter().map(|step| f32::from(step.cast_signed()) * scale as f32).collect()
    }

    /// Empty if the store keeps none.
    pub(crate) fn floats(&self, row: Row) -> &[u8] {
        part(self.floats.as_deref(), row, self.shape.float_bytes())
    }
}

#[inline]
fn part(file: Option<&[u8]>, row: Row, bytes: usize) -> &[u8] {
    let start = row as usize * bytes;
    file.and_then(|file| file.get(start..start + bytes)).unwrap_or_default()
}

#[allow(unsafe_code)]
fn map(files: &Path, name: &str, bytes: usize) -> Result<Option<Mmap>> {
    if bytes == 0 {
        return Ok(None);
    }
    let file = File::open(files.join(name))?;
    if file.metadata()?.len() < bytes as u64 {
        return Err(Error::Damaged(files.into()));
    }
    // SAFETY: only rows that have keys are mapped, and the writer never changes or cuts off those.
    Ok(Some(unsafe { MmapOptions::new().len(bytes).map(&file) }?))
}

/// One query among the rows.
pub(crate) struct Search<'a> {
    rows: &'a Rows,
    query: &'a [f32],
    query_length: f64,
    probe: Probe,
}

impl<'a> Search<'a> {
    pub(crate) fn new(rows: &'a Rows, query: &'a [f32]) -> Self {
        let probe = Probe::new(query, rows.shape.similarity);
        Self { rows, query, query_length: quantised::length(query), probe }
    }

    /// Floats are read only for a row whose estimate leaves it a chance, so the outcome is that
    /// of measuring every row exactly.
    pub(crate) fn scan(&self, rows: impl Iterator<Item = Row>, best: &mut Best) {
        for row in rows {
            let estimate = self.probe.estimate(self.rows.quantised(row));
            if estimate.measure + estimate.margin < best.floor() {
                continue;
            }
            best.offer(row, self.measure(row));
        }
    }

    /// Asks for scattered rows all at once, so that the waits for memory overlap.
    pub(crate) fn fetch(&self, rows: impl Iterator<Item = Row>) {
        let lines = rows.flat_map(|row| self.rows.quantised(row).iter().step_by(CACHE_LINE_BYTES));
        std::hint::black_box(lines.fold(0, |sum, byte| sum ^ byte));
    }

    pub(crate) fn estimate(&self, row: Row) -> f64 {
        self.probe.estimate(self.rows.quantised(row)).measure
    }

    pub(crate) fn measure(&self, row: Row) -> f64 {
        let Shape { similarity, keeps_floats, .. } = self.rows.shape;
        let measure = if keeps_floats {
            self.measure_floats(self.rows.floats(row))
        } else {
            self.estimate(row)
        };
        match similarity {
            Similarity::Cosine => measure.clamp(-1.0, 1.0),
            Similarity::DotProduct => measure,
            Similarity::L2 => measure.min(0.0),
        }
    }

    fn measure_floats(&self, floats: &[u8]) -> f64 {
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
