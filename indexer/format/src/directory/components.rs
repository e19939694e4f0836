//! Recognises the files of a segment without hard-coding tantivy's file extensions.

use std::path::Path;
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
