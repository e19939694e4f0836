//! `_savings`: how much smaller a reply is for its narrowed `_source`.

use xerj_proto::fault::Result;

use crate::dsl::SourceFilter;
use crate::reader::Stored;
use crate::search::reply::Savings;

/// Measuring a file means rendering what the caller asked to be spared, so only this much text is.
const SAMPLE_BYTES: u64 = 128 << 10;

pub(crate) struct SavingsMeter<'a> {
    filter: &'a SourceFilter,
    sent_bytes: u64,
    /// Of documents of the API, whose whole size is known.
    document_bytes: u64,
    sampled_text_bytes: u64,
    sampled_whole_bytes: u64,
    unsampled_text_bytes: u64,
}

impl<'a> SavingsMeter<'a> {
    pub(crate) fn new(filter: &'a SourceFilter) -> Self {
        Self {
            filter,
            sent_bytes: 0,
            document_bytes: 0,
            sampled_text_bytes: 0,
            sampled_whole_bytes: 0,
            unsampled_text_bytes: 0,
        }
    }

    pub(crate) fn add(&mut self, stored: &Stored, sent_bytes: usize) -> Result<()> {
        self.sent_bytes += sent_bytes as u64;
        let text_bytes = match stored {
            Stored::File(file) => u64::from(file.text_bytes),
            Stored::Document(document) => {
                self.document_bytes += document.source.len() as u64;
                return Ok(());
            }
        };
        if self.is_narrowed() && self.sampled_text_bytes + text_bytes <= SAMPLE_BYTES {
            self.sampled_text_bytes += text_bytes;
            self.sampled_whole_bytes +=
                stored.source(&SourceFilter::default())?.map_or(0, |whole| whole.len() as u64);
        } else {
            self.unsampled_text_bytes += text_bytes;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Option<Savings> {
        // A sample of a few tiny files is all field names, and says little of large ones.
        let growth = self.sampled_whole_bytes as f64 / self.sampled_text_bytes.max(1) as f64;
        let estimated = self.unsampled_text_bytes as f64 * growth.clamp(1.0, 2.0);
        let note = match self.filter.includes.len() {
            _ if self.filter.is_off => "_source left out, as you asked".to_owned(),
            0 => "_source narrowed by the fields you excluded".to_owned(),
            1 => "_source narrowed to the 1 field you listed".to_owned(),
            count => format!("_source narrowed to the {count} fields you listed"),
        };
        self.is_narrowed().then(|| Savings {
            bytes: (self.document_bytes + self.sampled_whole_bytes + estimated as u64)
                .saturating_sub(self.sent_bytes),
            measured: if self.unsampled_text_bytes == 0 { "exact" } else { "sampled" },
            note,
        })
    }

    pub(crate) fn is_narrowed(&self) -> bool {
        *self.filter != SourceFilter::default()
    }
}
