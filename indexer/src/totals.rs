//! Computes the counts of files, records and notes that are reported for a folder.

use xerj_format::datasets::Datasets;
use xerj_proto::{FileNoteKind, LeftOut, Totals};

/// Computes a folder's totals.
///
/// `paths` is the number of paths that the index knows, and `records` is the number of file
/// records, of which a very large file has several. `notes` returns the number of notes of a kind,
/// and the path of the first one.
pub fn totals_of<E>(
    paths: u64,
    records: u64,
    notes: impl Fn(FileNoteKind) -> Result<(u64, String), E>,
    Datasets { indexed: datasets, text_only_tables }: Datasets,
) -> Result<Totals, E> {
    let mut left_out = Vec::new();
    let rules = [
        (FileNoteKind::PrivateKey, "private keys"),
        (FileNoteKind::SecretStore, "stores of secrets"),
        (FileNoteKind::Binary, "binary files"),
    ];
    for (kind, rule) in rules {
        let (count, example) = notes(kind)?;
        if count > 0 {
            left_out.push(LeftOut { rule: rule.into(), count, example });
        }
    }
    let (archives, example) = notes(FileNoteKind::UnreadArchive)?;
    let rule = "archives that are not read in full".into();
    let unread_archives = (archives > 0).then_some(LeftOut { rule, count: archives, example });
    let junk = notes(FileNoteKind::Junk)?.0;
    let without_text = junk + archives + left_out.iter().map(|rule| rule.count).sum::<u64>();
    Ok(Totals {
        datasets,
        text_only_tables,
        files: paths.saturating_sub(without_text),
        records,
        junk,
        text_only: notes(FileNoteKind::TextOnly)?.0,
        remarks: notes(FileNoteKind::Remark)?.0,
        left_out,
        unread_archives,
    })
}
