//! Chooses the files that a code tool's reply names as not searched.

use xerj_api::UnreadFile;
use xerj_proto::FileNoteKind;

use crate::catalogue::FolderHandle;
use crate::error::Result;
use crate::tasks::run_blocking;

/// The number of junk files that are named. The folder's status lists all.
const MAX_NAMED: usize = 3;

/// The extensions of files that are cited in answers about documents rather than about code.
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "pdf", "doc", "docx", "rtf", "odt", "ppt", "pptx", "odp", "xls", "xlsx", "ods", "csv", "epub",
    "eml", "msg", "mbox", "zip", "txt", "md",
];

/// The files of a folder that one reply reports.
#[derive(Default)]
pub(super) struct UnreadFiles {
    pub(super) junk: Vec<UnreadFile>,
    pub(super) archive_count: u64,
    pub(super) first_archive: Option<UnreadFile>,
}

/// Looks up the reasons. Archives are reported only if the reply cites nothing but documents,
/// because those in a repository are rarely what a question about code is after.
pub(super) async fn look_up(
    handle: &FolderHandle,
    is_about_documents: bool,
) -> Result<UnreadFiles> {
    let Some(totals) = &handle.folder.totals else { return Ok(UnreadFiles::default()) };
    let has_junk = totals.junk > 0;
    let archives = totals.unread_archives.clone().filter(|_| is_about_documents);
    if !has_junk && archives.is_none() {
        return Ok(UnreadFiles::default());
    }
    let handle = handle.clone();
    run_blocking(move || {
        let index = handle.open()?.index;
        let mut unread = UnreadFiles::default();
        if has_junk {
            // Notes are sorted by kind, and junk comes first.
            let records = index.notes(0..MAX_NAMED)?.0.into_iter();
            unread.junk = records
                .filter(|record| record.note.kind() == FileNoteKind::Junk)
                .map(|record| UnreadFile { path: record.path, reason: record.note.reason })
                .collect();
        }
        if let Some(archives) = archives {
            let note = index.note(&archives.example)?;
            unread.archive_count = archives.count;
            unread.first_archive =
                note.map(|note| UnreadFile { path: archives.example, reason: note.reason });
        }
        Ok(unread)
    })
    .await
}

pub(super) fn is_document(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    DOCUMENT_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
