//! A journal gives back a start of what it was given, or says that it is damaged and is left alone.
//!
//! The input's first line says what happens to the file, and each further line is a record.

use std::fs;
use std::path::Path;

use xerj_format::journal::{Journal, JournalError};

pub(crate) fn check(input: &[u8]) -> bool {
    survives(input).expect("the temporary folder can be written")
}

fn recover(folder: &Path) -> Result<(Journal, Vec<Vec<u8>>), JournalError> {
    let mut replayed = Vec::new();
    let journal = Journal::recover(folder.to_owned(), 0, |record| {
        replayed.push(record.to_vec());
        true
    })?;
    Ok((journal, replayed))
}

fn survives(input: &[u8]) -> Result<bool, JournalError> {
    let mut lines = input.split(|byte| *byte == b'\n');
    let harms = lines.next().unwrap_or_default();
    let records: Vec<&[u8]> = lines.take(5).collect();
    let folder = tempfile::tempdir()?;
    let mut journal = Journal::create(folder.path().to_owned(), 0)?;
    let mut ends = Vec::new();
    for record in &records {
        journal.append(record)?;
        ends.push(journal.end() as usize);
    }
    let segment = fs::read_dir(folder.path())?.next().expect("it has a segment")?.path();
    let written = fs::read(&segment)?;
    let mut bytes = written.clone();
    for &[harm, place] in harms.as_chunks().0 {
        let at = usize::from(place) % (bytes.len() + 1);
        match harm % 4 {
            0 => bytes.truncate(at),
            1 => bytes.resize(bytes.len() + usize::from(place), 0),
            2 => bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= harm),
            // With any bytes the fuzzer would forge a sound record. These give too great a length.
            _ => bytes.extend(harms.iter().map(|byte| byte | 0x80)),
        }
    }
    fs::write(&segment, &bytes)?;

    let Ok((mut journal, replayed)) = recover(folder.path()) else {
        assert!(!written.starts_with(&bytes), "a torn tail is no damage");
        assert_eq!(fs::read(&segment)?, bytes);
        return Ok(false);
    };
    let whole = ends.iter().filter(|end| bytes.starts_with(&written[..**end])).count();
    assert_eq!(replayed, records[..whole]);
    journal.append(b"later")?;
    assert_eq!(recover(folder.path())?.1[whole..], [b"later"]);
    Ok(true)
}
