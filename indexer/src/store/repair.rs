//! Rebuilds a mapped index in place from the sources that it stores.

use std::path::Path;

use tantivy::{IndexWriter, Segment};
use xerj_format::damage::Damage;
use xerj_format::documents::Document;
use xerj_format::mapped::{AnalysedSource, source_files, stored_documents};
use xerj_format::{Result, directory};
use xerj_mapping::Mapping;

const WRITER_MEMORY_BYTES: usize = 100 << 20;

/// Returns the number of documents in the segments whose stored sources are damaged.
pub(crate) fn count_lost_documents(folder: &Path, damage: &[Damage]) -> Result<u64> {
    let segments = directory::open_for_repair(folder)?.searchable_segments()?;
    let lost = segments.iter().filter(|segment| has_lost_sources(segment, damage));
    Ok(lost.map(|segment| u64::from(segment.meta().num_docs())).sum())
}

/// Indexes the stored sources again, and replaces every segment in one commit. The documents that
/// [`count_lost_documents`] counts are left out.
pub(crate) fn reindex(folder: &Path, mapping: &Mapping, damage: &[Damage]) -> Result<()> {
    let index = directory::open_for_repair(folder)?;
    let payload = index.load_metas()?.payload;
    let segments = index.searchable_segments()?;
    let mut writer: IndexWriter<Document> =
        index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)?;
    writer.delete_all_documents()?;
    for segment in segments.iter().filter(|segment| !has_lost_sources(segment, damage)) {
        for document in stored_documents(segment)? {
            let document = document?;
            // A source that no longer fits the mapping is still kept, as it is in a replay.
            let analysed = AnalysedSource::of_stored(mapping, &document.source).unwrap_or_default();
            writer.run([analysed.into_operation(&document)])?;
        }
    }
    // The old files can be garbage-collected only after nothing refers to their segments.
    drop(segments);
    let mut commit = writer.prepare_commit()?;
    if let Some(payload) = &payload {
        commit.set_payload(payload);
    }
    commit.commit()?;
    writer.wait_merging_threads()?;
    Ok(xerj_proto::durable::sync_directory(folder)?)
}

fn has_lost_sources(segment: &Segment, damage: &[Damage]) -> bool {
    let sources = source_files(segment);
    damage.iter().any(|damage| sources.iter().any(|name| damage.file.ends_with(name)))
}
