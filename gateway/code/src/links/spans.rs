//! From all that one file has said to its links, each with a start and an end.

use xerj_format::FileRecord;
use xerj_format::links::{Mention, Said, type_name};
use xerj_format::lookup::FileKey;

use super::notes::Shelf;
use super::past::Past;
use super::{FileLink, FolderLinks, Written};
use crate::Result;
use crate::tools::references::{Importer, Importing};

/// Resolves the mentions of some files.
pub(super) struct Reading<'a> {
    folder: &'a FolderLinks,
    past: &'a Past,
    /// Among the files that there are, and among those with the removed ones.
    importing: [Importing<'a>; 2],
}

impl<'a> Reading<'a> {
    pub(super) fn new(folder: &'a FolderLinks) -> Result<Self> {
        let (past, [present, ever]) = (folder.past()?, &folder.cache.listings);
        let importing = [
            Importing::new(&folder.corpus, present, &[]),
            Importing::new(&folder.corpus, ever, &past.removed_files),
        ];
        Ok(Self { folder, past, importing })
    }

    /// Fails if a file that an import led to could not be read.
    pub(super) fn check(&self) -> Result<()> {
        self.importing.iter().try_for_each(Importing::check)
    }

    pub(super) fn links_of(&self, path: &str) -> Result<Vec<FileLink>> {
        let mut spans = Vec::new();
        if let Some((key, record)) = self.folder.record(path)? {
            self.add_spans(key, record, &mut spans)?;
        }
        for &key in self.past.records(path) {
            self.add_spans(key, self.folder.corpus.index.file(key)?, &mut spans)?;
        }
        spans.retain(|it| it.dst != path && it.invalid_at.is_none_or(|end| end > it.valid_at));
        Ok(joined(spans))
    }

    /// A mention that meant a file which has gone ends with that file. Whatever it means now, it
    /// has meant from then on.
    fn add_spans(&self, key: FileKey, record: FileRecord, spans: &mut Vec<FileLink>) -> Result<()> {
        let file = Importer::new(record)?;
        let retired_at = file.record().history.retired_at;
        for Mention { said, place, since } in file.mentions() {
            let mut add = |(dst, confidence), valid_at, removed_at: Option<u64>| {
                let invalid_at = retired_at.into_iter().chain(removed_at).min();
                let (kind, written) = (type_name(said), Written { record: key, place });
                spans.push(FileLink { dst, kind, valid_at, invalid_at, confidence, written });
            };
            let removed_at = |path: &str| self.past.removal(path).map(|removal| removal.at);
            let ever = self.resolve(&file, said, true)?;
            if let Some(changed_at) = ever.iter().filter_map(|(path, _)| removed_at(path)).max() {
                for meant in self.resolve(&file, said, false)? {
                    add(meant, since.max(changed_at), None);
                }
            }
            for meant in ever {
                let removed_at = removed_at(&meant.0);
                add(meant, since, removed_at);
            }
        }
        Ok(())
    }

    /// The files that are meant, each with how sure that is.
    fn resolve(
        &self,
        file: &Importer,
        said: Said<'_>,
        has_removed: bool,
    ) -> Result<Vec<(String, f64)>> {
        match said {
            Said::Import(import) => {
                Ok(self.importing[usize::from(has_removed)].files(file, import))
            }
            Said::Link(link) => {
                let (corpus, names) = (&self.folder.corpus, self.folder.names()?);
                let shelf = Shelf { corpus, names, past: self.past, has_removed };
                let meant = shelf.resolve(&file.record().path, link)?;
                Ok(meant.map(|path| (path, 1.0)).into_iter().collect())
            }
        }
    }
}

/// Spans of one type to one file that touch or overlap are one link, so a link keeps its start
/// while any spelling of it stays. It is cited where it lasts longest.
fn joined(mut spans: Vec<FileLink>) -> Vec<FileLink> {
    spans.sort_by(|a, b| {
        let line = |span: &FileLink| span.written.place.line;
        (&a.dst, a.kind, a.valid_at, line(a)).cmp(&(&b.dst, b.kind, b.valid_at, line(b)))
    });
    let end = |span: &FileLink| span.invalid_at.unwrap_or(u64::MAX);
    let mut links: Vec<FileLink> = Vec::new();
    for span in spans {
        let is_continued = |link: &&mut FileLink| {
            link.dst == span.dst && link.kind == span.kind && span.valid_at <= end(link)
        };
        match links.last_mut().filter(is_continued) {
            Some(link) if end(&span) > end(link) => {
                *link = FileLink { valid_at: link.valid_at, ..span };
            }
            Some(_) => {}
            None => links.push(span),
        }
    }
    links
}
