//! Indexes the trigrams of a file by their numeric codes, without spelling or hashing each one.

use std::num::NonZeroU32;

use super::postings::FieldPostings;
use crate::analysis::{TrigramTokenizer, trigram_characters};

/// For each last byte of a code, one more than the id of the code's term.
type Page = [Option<NonZeroU32>; 256];

/// The state that is kept between the files of one segment.
#[derive(Default)]
pub(super) struct TrigramIndexer {
    tokenizer: TrigramTokenizer,
    /// The page of the codes that start with each two bytes, if any such code has occurred.
    pages: Vec<Option<Box<Page>>>,
    page_count: usize,
}

impl TrigramIndexer {
    pub(super) fn memory_bytes(&self) -> usize {
        self.page_count * size_of::<Page>()
    }

    /// Adds the trigrams of `text` to the current document of `field`.
    pub(super) fn add(&mut self, field: &mut FieldPostings, text: &str) {
        self.pages.resize(1 << 16, None);
        for code in self.tokenizer.distinct_codes(text) {
            let page = self.pages[*code as usize >> 8].get_or_insert_with(|| {
                self.page_count += 1;
                Box::new([None; 256])
            });
            let id_plus_one = page[usize::from(*code as u8)].get_or_insert_with(|| {
                let term: String = trigram_characters(*code).collect();
                NonZeroU32::MIN.saturating_add(field.intern(term.as_bytes()))
            });
            field.add_distinct(id_plus_one.get() - 1);
        }
    }
}
