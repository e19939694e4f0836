//! Recognises the files of a segment without hard-coding tantivy's file extensions.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::schema::Schema;
use tantivy::{Index, SegmentMeta};

/// A segment that belongs to no real index. It serves to ask tantivy how it names files.
static SAMPLE_SEGMENT: LazyLock<SegmentMeta> = LazyLock::new(|| {
    let index = Index::create_in_ram(Schema::builder().build());
    index.new_segment_meta(SegmentId::generate_random(), 0)
});

/// Returns whether `file` has the extension that tantivy gives to this component of a segment.
pub fn is_component_file(file: &Path, component: SegmentComponent) -> bool {
    file.extension() == SAMPLE_SEGMENT.relative_path(component).extension()
}

/// Returns the names of the files that make up a segment.
pub fn files_of(segment: &SegmentMeta) -> Vec<PathBuf> {
    use SegmentComponent::{Delete, FastFields, FieldNorms, Positions, Postings, Store, Terms};
    let always = [Postings, Positions, FastFields, FieldNorms, Terms, Store];
    let components = always.into_iter().chain(segment.has_deletes().then_some(Delete));
    components.map(|component| segment.relative_path(component)).collect()
}
