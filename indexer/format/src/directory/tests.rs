//! Tests that damaged index files are detected before their bytes are used.

use std::cell::Cell;
use std::path::PathBuf;

use tantivy::indexer::NoMergePolicy;
use tantivy::{IndexWriter, SegmentReader};
use tempfile::TempDir;
use xerj_mapping::Mapping;

use super::*;
use crate::Snapshot;
use crate::documents::Document;
use crate::mapped::{self, AnalysedSource, DocumentRecord};

/// Builds an index with one segment for each list of sources. A document's id is its position among
/// all documents.
fn index_of(segments: &[&[String]]) -> (TempDir, IndexWriter<Document>) {
    let folder = tempfile::tempdir().unwrap();
    mapped::create_index(folder.path()).unwrap();
    let index = open_for_writing(folder.path()).unwrap();
    let mut writer = index.writer_with_num_threads(1, 20 << 20).unwrap();
    writer.set_merge_policy(Box::new(NoMergePolicy));
    let mut seq_no = 0;
    for sources in segments {
        for source in *sources {
            let id = seq_no.to_string();
            let record = DocumentRecord { id, version: 1, seq_no, source: source.clone() };
            let (analysed, _) = AnalysedSource::new(&Mapping::default(), "{}").unwrap();
            writer.run([analysed.into_operation(&record)]).unwrap();
            seq_no += 1;
        }
        writer.commit().unwrap();
    }
    (folder, writer)
}

fn random_texts(count: usize, bytes: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| (0..bytes).map(|_| random.alphanumeric()).collect()).collect()
}

fn file_with_extension(folder: &Path, extension: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|found| found == extension)).unwrap()
}

/// Replaces a file with one that has a new inode, so that no cached verification applies to it.
fn replace(path: &Path, bytes: &[u8]) {
    let draft = path.with_file_name(".draft");
    fs::write(&draft, bytes).unwrap();
    fs::rename(draft, path).unwrap();
}

fn flip_middle_bit(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    replace(path, &bytes);
}

#[test]
fn a_large_file_is_verified_only_where_it_is_read() {
    let texts = random_texts(50, 20_000);
    let (folder, _writer) = index_of(&[&texts]);
    let store = file_with_extension(folder.path(), "store");
    flip_middle_bit(&store);

    let snapshot = Snapshot::open(folder.path()).unwrap();
    assert!(damage::found_in(folder.path()).is_none());
    let mut failures = 0;
    for (id, text) in texts.iter().enumerate() {
        match snapshot.find_document(&id.to_string()) {
            Ok(found) => assert_eq!(&found.unwrap().source, text),
            Err(_) => failures += 1,
        }
    }
    assert!((1..=5).contains(&failures), "{failures}");
    assert_eq!(damage::found_in(folder.path()).unwrap().file, store);
    assert_eq!(verify(folder.path()).unwrap().damage[0].file, store);
}

#[test]
fn a_large_file_without_usable_block_checksums_is_verified_whole() {
    let (folder, _writer) = index_of(&[&random_texts(50, 20_000)]);
    let store = file_with_extension(folder.path(), "store");
    flip_middle_bit(&blocks::checksum_path(&store));
    assert!(Snapshot::open(folder.path()).is_ok());
    flip_middle_bit(&store);
    assert!(matches!(Snapshot::open(folder.path()), Err(FormatError::DamagedIndex(_))));
}

#[test]
fn a_merge_does_not_give_damaged_bytes_a_new_checksum() {
    let (folder, mut writer) = index_of(&[&random_texts(50, 20_000), &random_texts(50, 20_000)]);
    flip_middle_bit(&file_with_extension(folder.path(), "store"));
    let segments = writer.index().searchable_segment_ids().unwrap();
    assert!(writer.merge(&segments).wait().is_err());
    assert_eq!(verify(folder.path()).unwrap().damage.len(), 1);
}

#[test]
fn any_flipped_bit_in_the_commit_file_is_found_and_its_copy_restores_it() {
    let (folder, _writer) = index_of(&[&random_texts(1, 10)]);
    let path = folder.path().join(commit_file::NAME);
    let intact = fs::read(&path).unwrap();
    for position in (0..40).chain((40..intact.len()).step_by(37)) {
        let mut bytes = intact.clone();
        bytes[position] ^= 1 << (position % 8);
        replace(&path, &bytes);
        assert!(verify(folder.path()).unwrap().is_commit_file_damaged, "{position}");
    }
    assert!(can_restore_commit_file(folder.path()));
    restore_commit_file(folder.path()).unwrap();
    assert_eq!(fs::read(&path).unwrap(), intact);
}

#[test]
fn tantivy_alone_opens_a_segment_that_has_lost_its_positions() {
    let (folder, _writer) = index_of(&[&random_texts(1, 10)]);
    fs::remove_file(file_with_extension(folder.path(), "pos")).unwrap();

    let unchecked = Index::open_in_dir(folder.path()).unwrap();
    let segment = SegmentReader::open(&unchecked.searchable_segments().unwrap()[0]).unwrap();
    let error = segment.inverted_index(FIELDS.kind).err().unwrap();
    assert!(error.to_string().contains("positions in the composite file"), "{error}");

    assert!(matches!(Snapshot::open(folder.path()), Err(FormatError::DamagedIndex(_))));
    assert!(open_for_writing(folder.path()).is_err());
}

#[test]
fn a_reader_starts_again_if_a_merge_deletes_positions_while_it_opens() {
    let (folder, writer) = index_of(&[&random_texts(1, 10), &random_texts(1, 10)]);
    let writer = Cell::new(Some(writer));
    let count = read_last_commit(folder.path(), |index| {
        let segments = index.searchable_segments()?;
        if let Some(mut writer) = writer.take() {
            // This simulates a garbage collection that has deleted only the positions so far.
            let old_files = segments.iter().flat_map(|segment| files_of(segment.meta()));
            let kept = old_files.filter(|name| name.extension().is_some_and(|end| end != "pos"));
            let kept: Vec<_> = kept
                .map(|name| folder.path().join(name))
                .map(|path| (fs::read(&path).unwrap(), path))
                .collect();
            writer.merge(&index.searchable_segment_ids()?).wait()?;
            writer.garbage_collect_files().wait()?;
            kept.iter().for_each(|(bytes, path)| replace(path, bytes));
        }
        let readers: tantivy::Result<Vec<_>> = segments.iter().map(SegmentReader::open).collect();
        Ok(readers?.len())
    });
    assert_eq!(count.unwrap(), 1);
    assert!(damage::found_in(folder.path()).is_none());
}

#[test]
fn damage_after_a_file_was_verified_reaches_neither_a_reader_nor_a_merge() {
    let texts = random_texts(1, 1000);
    let (folder, mut writer) = index_of(&[&texts, &texts]);
    let snapshot = Snapshot::open(folder.path()).unwrap();
    let read_both = || ["0", "1"].map(|id| snapshot.find_document(id).is_ok());
    assert_eq!(read_both(), [true, true]);

    // A failing disk changes the bytes and nothing else about the file.
    let store = file_with_extension(folder.path(), "store");
    let modified = store.metadata().unwrap().modified().unwrap();
    let file = fs::File::options().write(true).open(store).unwrap();
    std::os::unix::fs::FileExt::write_at(&file, b"!", 500).unwrap();
    file.set_modified(modified).unwrap();
    assert!(read_both().contains(&false));
    let segments = writer.index().searchable_segment_ids().unwrap();
    assert!(writer.merge(&segments).wait().is_err());
}

#[test]
fn a_commit_file_from_before_checksums_is_checked_against_its_segments_and_gets_one() {
    let (folder, _writer) = index_of(&[&random_texts(3, 10)]);
    let path = folder.path().join(commit_file::NAME);
    let checked = fs::read_to_string(&path).unwrap();
    let unchecked = format!("{{{}", checked.split_once(',').unwrap().1);
    for (right, wrong) in [("\"max_doc\": 3", "\"max_doc\": 2"), ("deletes", "deletus")] {
        replace(&path, unchecked.replace(right, wrong).as_bytes());
        assert!(verify(folder.path()).unwrap().is_commit_file_damaged, "{wrong}");
    }
    replace(&path, unchecked.as_bytes());
    add_missing_checksum(folder.path()).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), checked);
}
