//! Creates, inspects and deletes the folder of an index.

use std::path::Path;
use std::{fs, io};

use tantivy::index::SegmentComponent;
use xerj_format::{Result, directory};
use xerj_proto::durable::sync_directory;

/// The extension that marks the folder of an index that is being deleted.
pub(crate) const DELETED_EXTENSION: &str = "deleted";

/// Creates an empty index in `folder`, and syncs it so that it survives a power cut.
pub(super) fn create(folder: &Path, create_index: fn(&Path) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder)?;
    create_index(folder)?;
    sync_directory(folder)?;
    Ok(folder.parent().map_or(Ok(()), sync_directory)?)
}

/// Deletes an index. Its folder is renamed first, so that no reader mistakes the missing files for
/// damage.
pub(crate) fn delete(folder: &Path) -> io::Result<()> {
    let renamed = folder.with_extension(DELETED_EXTENSION);
    // On a full disk the rename may fail, and the folder is then deleted in place.
    let is_renamed = fs::rename(folder, &renamed).is_ok();
    fs::remove_dir_all(if is_renamed { &renamed } else { folder })
}

/// Returns whether any segment in `folder`, committed or not, has a document store.
pub(crate) fn has_stored_documents(folder: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(folder)? {
        if directory::is_component_file(&entry?.path(), SegmentComponent::Store) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Deletes the segment files in `folder` that the last commit does not list.
pub(super) fn delete_uncommitted_files(folder: &Path) -> Result<()> {
    let segments = directory::open_for_writing(folder)?.searchable_segment_metas()?;
    directory::delete_other_files(folder, &segments);
    Ok(())
}
