//! Converts the current and former mentions in one file into links, each with a start and an end
//! time.

use xerj_format::FileRecord;
use xerj_format::links::{Mention, MentionKind, type_name};
use xerj_format::lookup::FileKey;

use super::history::LinkHistory;
use super::imports::{ImportResolver, LinkSource};
use super::note_links::NoteLinkResolver;
use super::{FileLink, FolderLinks, StoredMention};
use crate::Result;

/// Resolves the mentions in a batch of files.
pub(super) struct MentionResolver<'a> {
    folder: &'a FolderLinks,
    history: &'a LinkHistory,
    /// Resolves imports among the existing files.
    current_imports: ImportResolver<'a>,
    /// Resolves imports among the existing and the removed files.
    historical_imports: ImportResolver<'a>,
}

impl<'a> MentionResolver<'a> {
    pub(super) fn new(folder: &'a FolderLinks) -> Result<Self> {
        let history = folder.history()?;
        let FolderLinks { corpus, cache } = folder;
        let current_imports = ImportResolver::new(corpus, &corpus.sources, &[]);
        let historical_imports =
            ImportResolver::new(corpus, &cache.historical_sources, &history.removed_files);
        Ok(Self { folder, history, current_imports, historical_imports })
    }

    /// Returns an error if a file that was needed to resolve an import could not be read.
    pub(super) fn check(&self) -> Result<()> {
        self.current_imports.check()?;
        self.historical_imports.check()
    }

    /// Returns the outgoing links of a file, including those that have ended.
    pub(super) fn links_of(&self, path: &str) -> Result<Vec<FileLink>> {
        let mut spans = Vec::new();
        if let Some((key, record)) = self.folder.record(path)? {
            self.add_spans(key, record, &mut spans)?;
        }
        for &key in self.history.records(path) {
            self.add_spans(key, self.folder.corpus.index.file(key)?, &mut spans)?;
        }
        spans.retain(|span| {
            span.dst != path && span.invalid_at.is_none_or(|end| end > span.valid_at)
        });
        Ok(merge_spans(spans))
    }

    /// Adds a time span for each target of each mention in a record.
    ///
    /// If a mention referred to a file that was removed, that span ends at the removal. Whatever
    /// the mention resolves to now gets a span that starts at the removal.
    fn add_spans(&self, key: FileKey, record: FileRecord, spans: &mut Vec<FileLink>) -> Result<()> {
        let file = LinkSource::new(key, record)?;
        let retired_at = file.record().history.retired_at;
        for Mention { kind: mention, location: place, since } in file.mentions() {
            let mut add = |(dst, confidence), valid_at, removed_at: Option<u64>| {
                let invalid_at = retired_at.into_iter().chain(removed_at).min();
                let kind = type_name(mention);
                let written = StoredMention { record: key, place };
                spans.push(FileLink {
                    dst,
                    kind,
                    valid_at,
                    invalid_at,
                    confidence,
                    mention: written,
                });
            };
            let removed_at =
                |path: &str| self.history.removal(path).map(|removal| removal.removed_at);
            let historical_targets = self.resolve(&file, mention, true)?;
            if let Some(changed_at) =
                historical_targets.iter().filter_map(|(path, _)| removed_at(path)).max()
            {
                for target in self.resolve(&file, mention, false)? {
                    add(target, since.max(changed_at), None);
                }
            }
            for target in historical_targets {
                let removed_at = removed_at(&target.0);
                add(target, since, removed_at);
            }
        }
        Ok(())
    }

    /// Returns the files that a mention refers to, each with a confidence.
    fn resolve(
        &self,
        file: &LinkSource,
        mention: MentionKind<'_>,
        include_removed: bool,
    ) -> Result<Vec<(String, f64)>> {
        match mention {
            MentionKind::Import(import) => {
                let imports =
                    if include_removed { &self.historical_imports } else { &self.current_imports };
                Ok(imports.files(file, import))
            }
            MentionKind::Link(link) => {
                let corpus = &self.folder.corpus;
                let names = self.folder.names()?;
                let resolver =
                    NoteLinkResolver { corpus, names, history: self.history, include_removed };
                let target = resolver.resolve(&file.record().path, link)?;
                Ok(target.map(|path| (path, 1.0)).into_iter().collect())
            }
        }
    }
}

/// Merges the spans that have the same target and type and that touch or overlap. A link therefore
/// keeps its start time for as long as any spelling of it remains. The merged link cites the
/// mention that lasts longest.
fn merge_spans(mut spans: Vec<FileLink>) -> Vec<FileLink> {
    spans.sort_by(|a, b| {
        let line = |span: &FileLink| span.mention.place.line;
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
