//! Checks that a corrupted journal either replays a prefix of its records, or reports the
//! corruption and leaves its file unchanged.
//!
//! The input's first line encodes the corruptions to apply, and each further line is a record.

use std::fs;
use std::path::Path;

use xerj_format::journal::{Journal, JournalError};

pub(crate) fn check(input: &[u8]) -> bool {
    check_recovery(input).expect("the temporary folder can be written")
}

fn recover(folder: &Path) -> Result<(Journal, Vec<Vec<u8>>), JournalError> {
    let mut replayed = Vec::new();
    let journal = Journal::recover(folder.to_owned(), 0, |record| {
        replayed.push(record.to_vec());
        true
    })?;
    Ok((journal, replayed))
}

fn check_recovery(input: &[u8]) -> Result<bool, JournalError> {
    let mut lines = input.split(|byte| *byte == b'\n');
    let corruptions = lines.next().unwrap_or_default();
    let records: Vec<&[u8]> = lines.take(5).collect();
    let folder = tempfile::tempdir()?;
    let mut journal = Journal::create(folder.path().to_owned(), 0)?;
    let mut record_ends = Vec::new();
    for record in &records {
        journal.append(record)?;
        record_ends.push(journal.end() as usize);
    }
    let segment = fs::read_dir(folder.path())?.next().expect("it has a segment")?.path();
    let written = fs::read(&segment)?;
    let mut bytes = written.clone();
    for &[corruption, operand] in corruptions.as_chunks().0 {
        let offset = usize::from(operand) % (bytes.len() + 1);
        match corruption % 4 {
            0 => bytes.truncate(offset),
            1 => bytes.resize(bytes.len() + usize::from(operand), 0),
            2 => bytes.get_mut(offset).into_iter().for_each(|byte| *byte ^= corruption),
            // Arbitrary bytes would let the fuzzer forge a valid record. With the high bit set, the
            // record's length is always too large.
            _ => bytes.extend(corruptions.iter().map(|byte| byte | 0x80)),
        }
    }
    fs::write(&segment, &bytes)?;

    let Ok((mut journal, replayed)) = recover(folder.path()) else {
        assert!(!written.starts_with(&bytes), "a torn tail is no damage");
        assert_eq!(fs::read(&segment)?, bytes);
        return Ok(false);
    };
    let intact_count =
        record_ends.iter().filter(|end| bytes.starts_with(&written[..**end])).count();
    assert_eq!(replayed, records[..intact_count]);
    journal.append(b"later")?;
    assert_eq!(recover(folder.path())?.1[intact_count..], [b"later"]);
    Ok(true)
}
