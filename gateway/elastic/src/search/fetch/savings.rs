//! Computes `_savings`, the number of bytes that filtering `_source` removed from a reply.

use xerj_proto::fault::Result;

use crate::dsl::SourceFilter;
use crate::reader::StoredDocument;
use crate::search::reply::Savings;

/// The maximum amount of file text that is measured exactly. Measuring a file means rendering the
/// source that the caller asked to omit, so the rest is estimated.
const SAMPLE_BYTES: u64 = 128 << 10;

/// Adds up the sizes of the hits' sources, both as they were sent and as they would be unfiltered.
pub(crate) struct SavingsMeter<'a> {
    filter: &'a SourceFilter,
    sent_bytes: u64,
    /// The unfiltered size of the documents of the API, which is known without rendering them.
    document_bytes: u64,
    /// The size of the text of the files that were measured.
    sampled_text_bytes: u64,
    /// The unfiltered size of the sources of those files.
    sampled_whole_bytes: u64,
    /// The size of the text of the files that were not measured.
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

    pub(crate) fn add(&mut self, stored: &StoredDocument, sent_bytes: usize) -> Result<()> {
        self.sent_bytes += sent_bytes as u64;
        let text_bytes = match stored {
            StoredDocument::File(file, _) => u64::from(file.text_bytes),
            StoredDocument::Document(document) => {
                self.document_bytes += document.source.len() as u64;
                return Ok(());
            }
        };
        if self.is_filtered() && self.sampled_text_bytes + text_bytes <= SAMPLE_BYTES {
            self.sampled_text_bytes += text_bytes;
            self.sampled_whole_bytes +=
                stored.source(&SourceFilter::default())?.map_or(0, |whole| whole.len() as u64);
        } else {
            self.unsampled_text_bytes += text_bytes;
        }
        Ok(())
    }

    /// Returns the savings, or `None` if the source was not filtered.
    pub(crate) fn finish(self) -> Option<Savings> {
        // The ratio is clamped, because tiny files consist mostly of field names and would inflate
        // the estimate for large ones.
        let source_to_text_ratio =
            self.sampled_whole_bytes as f64 / self.sampled_text_bytes.max(1) as f64;
        let estimated = self.unsampled_text_bytes as f64 * source_to_text_ratio.clamp(1.0, 2.0);
        let note = match self.filter.includes.len() {
            _ if self.filter.is_off => "_source left out, as you asked".to_owned(),
            0 => "_source narrowed by the fields you excluded".to_owned(),
            1 => "_source narrowed to the 1 field you listed".to_owned(),
            count => format!("_source narrowed to the {count} fields you listed"),
        };
        self.is_filtered().then(|| Savings {
            bytes: (self.document_bytes + self.sampled_whole_bytes + estimated as u64)
                .saturating_sub(self.sent_bytes),
            measured: if self.unsampled_text_bytes == 0 { "exact" } else { "sampled" },
            note,
        })
    }

    pub(crate) fn is_filtered(&self) -> bool {
        *self.filter != SourceFilter::default()
    }
}
