//! Compares the segments of [`SegmentBuilder`] with those of tantivy's own writer.

use std::path::Path;

use fastrand::Rng;
use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, IndexWriter, SegmentReader, TERMINATED};
use xerj_proto::{
    Column, ColumnType, Content, FileChange, Passage, Row, Rows, Stamp, Symbol, Table,
};

use super::*;
use crate::directory;
use crate::documents::{self, Document, Operation};
use crate::schema::{self, FIELDS};

fn random_text(rng: &mut Rng, max_pieces: usize) -> String {
    let long = "Long".repeat(20);
    let pieces = [
        "ab",
        "AB",
        "Running",
        "s",
        "0",
        "0xFF",
        "_",
        "__",
        " ",
        " ",
        "\n",
        "(",
        "É",
        "\u{301}",
        "数据",
        "merge_segments",
        &long,
    ];
    (0..rng.usize(..max_pieces)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

/// Returns a change whose passages follow line ends, or else are cut at random characters.
fn random_change(rng: &mut Rng) -> FileChange {
    let text = random_text(rng, 400);
    let follows_lines = rng.bool();
    let is_cut = |(at, _): &(usize, char)| {
        if follows_lines { text[..*at].ends_with('\n') } else { rng.u8(..50) == 0 }
    };
    let cuts: Vec<_> = text.char_indices().filter(is_cut).map(|(at, _)| at as u32).collect();
    let passages = cuts.windows(2).filter(|_| rng.u8(..4) > 0).map(|cut| Passage {
        start_offset: cut[0],
        end_offset: cut[1],
        heading: "Some heading".into(),
        ..Passage::default()
    });
    let passages = passages.collect();
    let symbol = |name| Symbol { name, kind: "function".into(), ..Symbol::default() };
    let symbols = (0..rng.usize(..4)).map(|_| symbol(random_text(rng, 5))).collect();
    let title = random_text(rng, 9);
    let content =
        Content { text, passages, symbols, title, language: "c".into(), ..Content::default() };
    let column = Column { name: "a".into(), r#type: ColumnType::Text.into(), ..Column::default() };
    let values = serde_json::json!({"a": random_text(rng, 20)}).to_string();
    let table = Table { columns: vec![column], row_count: 1, ..Table::default() };
    let rows = Rows { table: Some(table), offset: 0, rows: vec![Row { number: 2, values }] };
    FileChange {
        content: Some(content),
        rows: rng.bool().then_some(rows),
        stamp: Some(Stamp { stat: rng.u64(..), content: rng.u64(..), modified: None }),
        ..FileChange::removal(format!("src/part{}/fileName{}.c", rng.u8(..5), rng.u32(..)))
    }
}

fn only_segment(folder: &Path) -> SegmentReader {
    let segments = directory::open_for_writing(folder).unwrap().searchable_segments().unwrap();
    assert_eq!(segments.len(), 1);
    SegmentReader::open(&segments[0]).unwrap()
}

/// Lists the token count, the lengths and every posting of each indexed field.
fn describe(segment: &SegmentReader) -> Vec<String> {
    let mut lines = Vec::new();
    for (field, entry) in FIELDS.schema.fields().filter(|(_, entry)| entry.is_indexed()) {
        let inverted = segment.inverted_index(field).unwrap();
        lines.push(format!("{} has {} tokens", entry.name(), inverted.total_num_tokens()));
        if let Some(norms) = segment.fieldnorms_readers().get_field(field).unwrap() {
            let lengths: Vec<_> = (0..segment.max_doc()).map(|doc| norms.fieldnorm(doc)).collect();
            lines.push(format!("lengths {lengths:?}"));
        }
        let mut terms = inverted.terms().stream().unwrap();
        while let Some((term, info)) = terms.next() {
            let everything = IndexRecordOption::WithFreqsAndPositions;
            let mut postings = inverted.read_postings_from_terminfo(info, everything).unwrap();
            while postings.doc() != TERMINATED {
                let mut positions = Vec::new();
                postings.positions(&mut positions);
                let term = String::from_utf8_lossy(term);
                let frequency = postings.term_freq();
                lines.push(format!("{term:?} in {} {frequency}x at {positions:?}", postings.doc()));
                postings.advance();
            }
        }
    }
    lines
}

#[test]
fn a_built_segment_equals_the_one_that_tantivy_writes() {
    let [built, written] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    schema::create_index(built.path()).unwrap();
    schema::create_index(written.path()).unwrap();
    let mut builder = SegmentBuilder::new(built.path(), 1).unwrap();
    let index = directory::open_for_writing(written.path()).unwrap();
    let mut writer: IndexWriter<Document> = index.writer_with_num_threads(1, 50 << 20).unwrap();
    let mut rng = Rng::with_seed(22);
    for _ in 0..300 {
        let change = random_change(&mut rng);
        builder.add(&documents::additions(change.clone(), None).unwrap()).unwrap();
        let additions = documents::additions(change, None).unwrap();
        writer.run(additions.into_iter().map(Operation::Add)).unwrap();
    }
    writer.commit().unwrap();
    let staged = builder.finish().unwrap();
    let index = directory::open_for_writing(built.path()).unwrap();
    let segment = index.new_segment_meta(staged.id(), staged.doc_count());
    directory::link_segment(&segment, staged.folder(), built.path()).unwrap();
    directory::write_commit(&index, vec![segment], 1, None).unwrap();

    let expected = describe(&only_segment(written.path()));
    let actual = describe(&only_segment(built.path()));
    assert!(expected.len() > 20_000);
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(&expected).for_each(|(actual, expected)| assert_eq!(actual, expected));
}

#[test]
fn a_staging_folder_is_deleted_unless_it_is_handed_over() {
    let index = tempfile::tempdir().unwrap();
    let stage = |epoch| SegmentBuilder::new(index.path(), epoch).unwrap().finish().unwrap();
    let dropped = stage(1).folder().to_owned();
    assert!(!dropped.exists());

    let handles = [stage(1), stage(2)].map(StagedSegment::into_handle);
    remove_abandoned(index.path(), |epoch, _| epoch == 1);
    let exists =
        |handle| StagedSegment::from_handle(index.path(), handle).unwrap().folder().exists();
    assert_eq!(handles.each_ref().map(exists), [false, true]);
    assert!(SegmentBuilder::new(&index.path().join("deleted"), 1).is_err());
}
