//! Makes the overview of a very large folder without listing all of its files.
//!
//! Segments are immutable, so what an overview needs from one is computed once and kept. A later
//! overview lists only the segments that are new or have lost files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::sync::Arc;

use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use tantivy::index::SegmentId;
use tantivy::{DocAddress, DocId, Searcher, SegmentReader, Term};
use xerj_format::lookup::{Directory, FileEntry, Overview, Result};
use xerj_format::schema::{DocumentKind, FIELDS};
use xerj_proto::path::walk_order;
use xerj_proto::uses::import_terms_of_file;

use super::files::{documents_with, visit_paths};
use super::term_dictionary;
use crate::parallel::try_map_with;

/// The number of files from which a folder uses the cache.
pub(super) const MIN_FILES: u64 = 5_000;
const MAX_FOLDERS: NonZeroUsize = NonZeroUsize::new(8).unwrap();
/// The maximum number of files that one import term takes from one segment.
const FILES_PER_TERM: usize = 20;

/// Identifies the live documents of a segment. Deletions only ever grow, so their number is enough.
type SegmentVersion = (SegmentId, u32);
type Listings = HashMap<SegmentVersion, Arc<SegmentListing>>;

/// The listings of the segments of the folders that were mapped last, by index id.
pub(super) struct ListingCache(Mutex<LruCache<u64, Listings>>);

/// What an overview needs from one segment.
#[derive(Default)]
struct SegmentListing {
    directories: Vec<Directory>,
    languages: BTreeMap<String, u64>,
    /// The files of code, in the order of their paths.
    code_files: Vec<DocId>,
    /// The hash of each term under which a file may be imported, with that file, in ascending
    /// order.
    importable: Vec<(u32, DocId)>,
}

impl ListingCache {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::new(MAX_FOLDERS)))
    }

    /// Returns the overview of a whole folder, with about `code_files` files of code.
    pub(super) fn overview(
        &self,
        index_id: u64,
        searcher: &Searcher,
        code_files: usize,
    ) -> Result<Overview> {
        let listings = self.listings(index_id, searcher)?;
        let import_counts = term_dictionary::import_counts(searcher)?;
        let mut overview = Overview::default();
        for listing in &listings {
            overview.directories.extend_from_slice(&listing.directories);
            for (language, files) in &listing.languages {
                *overview.languages.entry(language.clone()).or_default() += files;
            }
        }
        let chosen = most_imported(&listings, &import_counts, code_files);
        for (ordinal, documents) in chosen.into_iter().into_group_map() {
            visit_paths(searcher.segment_reader(ordinal), &documents, |document, path| {
                let key = DocAddress::new(ordinal, document).into();
                overview.code_files.push(FileEntry { key, path: path.to_owned() });
            })?;
        }
        overview.code_files.sort_by(|first, second| walk_order(&first.path, &second.path));
        Ok(Overview { import_counts, ..overview })
    }

    /// Returns the listing of each of the searcher's segments, and forgets the folder's other ones.
    fn listings(&self, index_id: u64, searcher: &Searcher) -> Result<Vec<Arc<SegmentListing>>> {
        let version = |segment: &SegmentReader| (segment.segment_id(), segment.num_deleted_docs());
        let known = self.0.lock().get(&index_id).cloned().unwrap_or_default();
        let languages = term_dictionary::languages(searcher)?;
        let segments = searcher.segment_readers();
        let listings = try_map_with(segments, |segment| match known.get(&version(segment)) {
            Some(listing) => Ok(Arc::clone(listing)),
            None => SegmentListing::new(segment, &languages).map(Arc::new),
        })?;
        let current = segments.iter().map(version).zip(listings.iter().cloned()).collect();
        self.0.lock().put(index_id, current);
        Ok(listings)
    }
}

/// Returns `count` files as pairs of a segment's ordinal and a document. Those with the most
/// imported names come first.
fn most_imported(
    listings: &[Arc<SegmentListing>],
    import_counts: &HashMap<String, u64>,
    count: usize,
) -> Vec<(u32, DocId)> {
    let terms =
        import_counts.iter().sorted_unstable_by_key(|(term, uses)| (Reverse(**uses), *term));
    let imported = terms.flat_map(|(term, _)| {
        (0..).zip(listings).flat_map(|(ordinal, listing)| {
            listing.imported_as(term).map(move |document| (ordinal, document))
        })
    });
    let all = (0..).zip(listings).flat_map(|(ordinal, listing)| {
        listing.code_files.iter().map(move |document| (ordinal, *document))
    });
    imported.chain(all).unique().take(count).collect()
}

impl SegmentListing {
    fn new(segment: &SegmentReader, languages: &[String]) -> Result<Self> {
        let mut language_of = vec![None; segment.max_doc() as usize];
        for (position, language) in (0u16..).zip(languages) {
            for file in documents_with(segment, &Term::from_field_text(FIELDS.language, language))?
            {
                language_of[file as usize] = Some(position);
            }
        }
        let mut files = documents_with(segment, &DocumentKind::File.term())?;
        files.retain(|file| !segment.is_deleted(*file));

        let mut listing = Self::default();
        let mut language_counts = vec![0; languages.len()];
        let mut previous_path = String::new();
        visit_paths(segment, &files, |file, path| {
            // The parts of a very large file share their path.
            if path == previous_path {
                return;
            }
            path.clone_into(&mut previous_path);
            Directory::count_file(&mut listing.directories, path);
            if let Some(language) = language_of[file as usize] {
                language_counts[usize::from(language)] += 1;
                listing.code_files.push(file);
                let terms = import_terms_of_file(path);
                listing.importable.extend(terms.iter().map(|term| (hash(term), file)));
            }
        })?;
        listing.importable.sort_unstable();
        listing.languages = languages.iter().cloned().zip(language_counts).collect();
        Ok(listing)
    }

    /// Returns the first files that an import with this term may mean.
    fn imported_as(&self, term: &str) -> impl Iterator<Item = DocId> {
        let wanted = hash(term);
        let start = self.importable.partition_point(|(hash, _)| *hash < wanted);
        let matching = self.importable[start..].iter().take_while(move |(hash, _)| *hash == wanted);
        matching.map(|(_, file)| *file).take(FILES_PER_TERM)
    }
}

/// Hashes an import term. A collision only adds a candidate, which the ranking then drops.
fn hash(term: &str) -> u32 {
    FxBuildHasher.hash_one(term) as u32
}
