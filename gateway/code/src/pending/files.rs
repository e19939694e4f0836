//! Reads the pending files of one request through a [`Scanner`], and caches what it has read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use xerj_format::analysis::defined_names;
use xerj_format::lookup::{FileFilter, FileKey, PartText, Result};
use xerj_format::{FilePart, FileRecord};
use xerj_proto::path::{is_within, walk_order};
use xerj_proto::{Content, ManifestEntry, ScanDepth, ScanReply, ScannedFile};

/// The bit that marks the key of a pending file. No index has so many segments or files.
const PENDING_KEY_BIT: u64 = 1 << 63;
const PART_BITS: u32 = 16;

/// Reads files on disk under the same rules as indexing.
pub trait Scanner: Send + Sync {
    /// Scans `paths` in order, for as long as the request has time. This call blocks.
    fn scan(&self, paths: Vec<String>, depth: ScanDepth, regex: &str) -> ScanReply;
}

/// Identifies a part of a pending file. A file is identified by its position in the list.
#[derive(Clone, Copy)]
pub(super) struct PartId {
    pub(super) file: usize,
    pub(super) part: u32,
}

/// A part of a pending file, with the terms that the index would hold for it.
pub(super) struct ParsedPart {
    pub(super) record: FileRecord,
    pub(super) defined_names: HashSet<String>,
    pub(super) references: HashSet<String>,
}

struct ParsedFile {
    /// The hash of the metadata of the version that was read, or `None` if the file is gone.
    stat: Option<u64>,
    parts: Vec<Arc<ParsedPart>>,
}

/// Parts that may match a regex, each with its language.
type Matches = Vec<(PartId, String)>;

/// The files that have been scanned for a regex, and their matches.
type Search = (HashSet<usize>, Matches);

/// The pending files of one folder.
pub(super) struct DiskFiles {
    /// The files, in walk order.
    listed: Vec<ManifestEntry>,
    scanner: Box<dyn Scanner>,
    /// The searches so far, by their regex.
    searches: Mutex<HashMap<(ScanDepth, String), Search>>,
    parsed: Mutex<HashMap<usize, ParsedFile>>,
    is_incomplete: AtomicBool,
}

impl PartId {
    pub(super) fn key(self) -> FileKey {
        FileKey(PENDING_KEY_BIT | (self.file as u64) << PART_BITS | u64::from(self.part))
    }

    /// Returns the part that a key stands for, or `None` if the key belongs to the index.
    pub(super) fn of(FileKey(key): FileKey) -> Option<Self> {
        let file = ((key & !PENDING_KEY_BIT) >> PART_BITS) as usize;
        (key & PENDING_KEY_BIT != 0).then_some(Self { file, part: u32::from(key as u16) })
    }
}

impl DiskFiles {
    pub(super) fn new(listed: Vec<ManifestEntry>, scanner: Box<dyn Scanner>) -> Self {
        Self {
            listed,
            scanner,
            searches: Mutex::default(),
            parsed: Mutex::default(),
            is_incomplete: AtomicBool::new(false),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.listed.len()
    }

    /// Returns whether every scan so far has read all of its files.
    pub(super) fn is_complete(&self) -> bool {
        !self.is_incomplete.load(Ordering::Relaxed)
    }

    pub(super) fn path(&self, file: usize) -> &str {
        &self.listed[file].path
    }

    pub(super) fn position_of(&self, path: &str) -> Option<usize> {
        self.listed.binary_search_by(|file| walk_order(&file.path, path)).ok()
    }

    pub(super) fn contains_path(&self, scope: &str) -> bool {
        let first = self.listed.partition_point(|file| walk_order(&file.path, scope).is_lt());
        self.listed.get(first).is_some_and(|file| is_within(&file.path, scope))
    }

    /// Returns the hash of a file's metadata when it was read, or else when it was listed.
    pub(super) fn stat(&self, file: usize) -> Option<u64> {
        let listed = self.listed[file].stamp.map(|stamp| stamp.stat);
        self.parsed.lock().get(&file).map_or(listed, |parsed| parsed.stat)
    }

    /// Returns the language that a file's name suggests, or an empty string.
    pub(super) fn likely_language(&self, file: usize) -> &'static str {
        let path = self.path(file);
        let language = xerj_languages::detect(path, "");
        let language = language.or_else(|| xerj_languages::detect_in_document(path, ""));
        language.map_or("", |language| language.name())
    }

    /// Returns the languages of the pending files. Those of scripts are read from their first
    /// lines.
    pub(super) fn languages(&self) -> impl Iterator<Item = String> {
        let (unknown, known): (Vec<_>, Vec<_>) =
            (0..self.count()).partition(|file| self.likely_language(*file).is_empty());
        let by_name: HashSet<_> =
            known.into_iter().map(|file| self.likely_language(file)).collect();
        let scripts = self
            .scan_for(ScanDepth::MatchCode, "^#!", &unknown)
            .into_iter()
            .map(|(_, language)| language);
        scripts.filter(|language| !language.is_empty()).chain(by_name.into_iter().map(String::from))
    }

    /// Returns the files whose paths pass the filter.
    pub(super) fn files_within(&self, filter: &FileFilter) -> Vec<usize> {
        (0..self.count()).filter(|file| filter.accepts_path(self.path(*file))).collect()
    }

    /// Returns the parts that may match `regex`, among the files whose paths pass the filter.
    pub(super) fn matching(&self, depth: ScanDepth, regex: &str, filter: &FileFilter) -> Matches {
        // The lock is held during the scan, because other threads often want the same name.
        let mut searches = self.searches.lock();
        let (scanned, matches) = searches.entry((depth, regex.to_owned())).or_default();
        let mut files = self.files_within(filter);
        files.retain(|file| scanned.insert(*file));
        // Documents are slow to read, so they go last and cannot use up the time for code.
        files.sort_by_cached_key(|file| self.likely_language(*file).is_empty());
        matches.extend(self.scan_for(depth, regex, &files));
        matches.sort_by_key(|(id, _)| (id.file, id.part));
        matches.iter().filter(|(id, _)| filter.accepts_path(self.path(id.file))).cloned().collect()
    }

    /// Works like [`Self::matching`], but returns whole files of source code.
    pub(super) fn files_matching(&self, regex: &str, filter: &FileFilter) -> Vec<usize> {
        let mut files: Vec<_> = self
            .matching(ScanDepth::MatchCode, regex, filter)
            .iter()
            .map(|(id, _)| id.file)
            .collect();
        files.dedup();
        files
    }

    /// Returns the parts of `files` that may match `regex`, without using the cache.
    pub(super) fn scan_for(&self, depth: ScanDepth, regex: &str, files: &[usize]) -> Matches {
        let scanned = self.scan(files, depth, regex).into_iter();
        let parts = scanned.flat_map(|(file, scanned)| {
            scanned
                .parts
                .into_iter()
                .map(move |content| (PartId { file, part: content.part }, content.language))
        });
        parts.collect()
    }

    /// Returns the parts of `files`, and parses those that have not been parsed yet.
    pub(super) fn parse(&self, files: &[usize]) -> Result<Vec<(PartId, Arc<ParsedPart>)>> {
        let mut unparsed = files.to_vec();
        unparsed.retain(|file| !self.parsed.lock().contains_key(file));
        for (file, scanned) in self.scan(&unparsed, ScanDepth::Definitions, "") {
            self.remember(file, scanned)?;
        }
        Ok(self.parsed_parts(files.iter().copied()))
    }

    /// Returns the parts that have been parsed, among the files whose paths pass the filter.
    pub(super) fn parsed_so_far(&self, filter: &FileFilter) -> Vec<(PartId, Arc<ParsedPart>)> {
        let files: Vec<_> = self.parsed.lock().keys().copied().collect();
        self.parsed_parts(files.into_iter().filter(|file| filter.accepts_path(self.path(*file))))
    }

    /// Returns the record of a part. It is empty if the file has no text, or is gone.
    pub(super) fn record(&self, id: PartId) -> Result<FileRecord> {
        if !self.parsed.lock().contains_key(&id.file) {
            // If there is no time left to parse, the text alone still lets a hit be shown.
            let paths = vec![self.path(id.file).to_owned()];
            let parsed = self.scanner.scan(paths, ScanDepth::Definitions, "").files.pop();
            let read_text =
                || self.scan(&[id.file], ScanDepth::Text, "").pop().map(|(_, file)| file);
            if let Some(scanned) = parsed.or_else(read_text) {
                self.remember(id.file, scanned)?;
            }
        }
        match self.parsed_part(id) {
            Some(part) => Ok(part.record.clone()),
            None => Ok(FilePart::new(
                self.path(id.file),
                Content { first_line: 1, ..Content::default() },
                0,
            )?
            .record),
        }
    }

    /// Returns the text of a part, without parsing it.
    pub(super) fn text(&self, id: PartId) -> Result<PartText> {
        if let Some(part) = self.parsed_part(id) {
            return Ok(PartText::of(&part.record)?);
        }
        let scanned = self.scan(&[id.file], ScanDepth::Text, "").pop();
        let content = scanned.and_then(|(_, file)| file.parts.into_iter().nth(id.part as usize));
        Ok(content.map_or_else(
            PartText::default,
            |Content { part, first_line, text, markup, format, .. }| PartText {
                part,
                first_line,
                text: if markup.is_empty() { text } else { markup },
                format,
            },
        ))
    }

    fn parsed_part(&self, id: PartId) -> Option<Arc<ParsedPart>> {
        self.parsed.lock().get(&id.file)?.parts.get(id.part as usize).cloned()
    }

    fn parsed_parts(&self, files: impl Iterator<Item = usize>) -> Vec<(PartId, Arc<ParsedPart>)> {
        let parsed = self.parsed.lock();
        let mut parts = Vec::new();
        for file in files {
            let own = parsed.get(&file).into_iter().flat_map(|parsed| &parsed.parts);
            parts.extend(
                (0..).zip(own).map(|(part, parsed)| (PartId { file, part }, Arc::clone(parsed))),
            );
        }
        parts
    }

    fn remember(
        &self,
        file: usize,
        ScannedFile { path, stat, parts, .. }: ScannedFile,
    ) -> Result<()> {
        let prepare = |content| {
            let FilePart { record, outline, references, .. } = FilePart::new(&path, content, 0)?;
            let defined_names = defined_names(&outline.symbols).into_iter().collect();
            Ok(Arc::new(ParsedPart {
                record,
                defined_names,
                references: references.into_iter().collect(),
            }))
        };
        let parts = parts.into_iter().map(prepare).collect::<Result<_>>()?;
        self.parsed.lock().entry(file).or_insert(ParsedFile { stat, parts });
        Ok(())
    }

    /// Scans `files`, and notes if some were left out. The results are in no particular order.
    fn scan(&self, files: &[usize], depth: ScanDepth, regex: &str) -> Vec<(usize, ScannedFile)> {
        if files.is_empty() {
            return Vec::new();
        }
        let paths = files.iter().map(|file| self.path(*file).to_owned()).collect();
        let reply = self.scanner.scan(paths, depth, regex);
        self.is_incomplete.fetch_or(reply.is_incomplete, Ordering::Relaxed);
        let positioned = reply
            .files
            .into_iter()
            .filter_map(|scanned| Some((self.position_of(&scanned.path)?, scanned)));
        positioned.collect()
    }
}
