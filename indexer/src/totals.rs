//! What a folder's index holds, in numbers.

use xerj_format::datasets::Datasets;
use xerj_proto::{LeftOut, NoteKind, Totals};

/// `notes` gives the count of a kind, and the path of its first.
pub fn totals_of<E>(
    paths: u64,
    records: u64,
    notes: impl Fn(NoteKind) -> Result<(u64, String), E>,
    Datasets { indexed: datasets, text_only_tables }: Datasets,
) -> Result<Totals, E> {
    let mut left_out = Vec::new();
    let rules = [
        (NoteKind::PrivateKey, "private keys"),
        (NoteKind::SecretStore, "stores of secrets"),
        (NoteKind::Binary, "binary files"),
    ];
    for (kind, rule) in rules {
        if let (count @ 1.., example) = notes(kind)? {
            left_out.push(LeftOut { rule: rule.into(), count, example });
        }
    }
    let junk = notes(NoteKind::Junk)?.0;
    let without_text = junk + left_out.iter().map(|rule| rule.count).sum::<u64>();
    Ok(Totals {
        datasets,
        text_only_tables,
        files: paths.saturating_sub(without_text),
        records,
        junk,
        text_only: notes(NoteKind::TextOnly)?.0,
        remarks: notes(NoteKind::Remark)?.0,
        left_out,
    })
}
