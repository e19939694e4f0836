//! Reads files for a search that cannot wait until they are indexed.
//!
//! A scan uses the same readers as indexing, so it decodes, blanks and leaves out exactly what the
//! index would. Only one shortcut is taken: a plain UTF-8 file is matched against the regex as it
//! is, which decides nothing more than whether to read it properly.

use std::io::Read;
use std::time::{Duration, Instant};

use xerj_input::Input;
use xerj_proto::{Content, FileChange, Lease, ScanDepth, ScanReply, ScanRequest, ScannedFile};

use crate::changes::{ChangeSink, PART_BYTES};
use crate::delivery::Ending;
use crate::extract::{Extent, Extractor};
use crate::heartbeat::Heartbeat;
use crate::line_matcher::LineMatcher;
use crate::source::SourceFile;

/// The most text that is read of one file. A longer file makes the scan incomplete.
const MAX_TEXT_BYTES: usize = 4 * PART_BYTES;

/// The state that one thread keeps between scans.
#[derive(Default)]
pub(crate) struct Scanner {
    /// The regex of the last scan, whose other chunks are likely to follow.
    matcher: Option<LineMatcher>,
}

/// Collects the parts of one file.
#[derive(Default)]
struct PartCollector {
    parts: Vec<Content>,
    text_bytes: usize,
}

impl Scanner {
    pub(crate) fn scan(
        &mut self,
        extractor: &mut Extractor,
        heartbeat: &Heartbeat,
        request: ScanRequest,
    ) -> ScanReply {
        let depth = request.depth();
        let ScanRequest { id, root, follow_symlinks, paths, regex, timeout_ms, contents, .. } =
            request;
        let deadline = Instant::now() + Duration::from_millis(timeout_ms);
        let multiline = depth == ScanDepth::MatchMultiline;
        let is_match = multiline || matches!(depth, ScanDepth::Match | ScanDepth::MatchCode);
        let mut reply = ScanReply { id, ..ScanReply::default() };
        if is_match && self.matcher.as_ref().is_none_or(|last| !last.is_for(&regex, multiline)) {
            self.matcher = LineMatcher::new(&regex, multiline);
        }
        let mut lease = Lease { root, follow_symlinks, ..Lease::default() };
        let mut buffer = Vec::new();
        for path in paths {
            if Instant::now() > deadline {
                reply.is_incomplete = true;
                break;
            }
            heartbeat.begin_file(&path);
            lease.path = path;
            if let Some(bytes) = contents.get(&lease.path) {
                reply.files.push(read_bytes(extractor, &lease, bytes));
                continue;
            }
            let file = match depth {
                ScanDepth::Match | ScanDepth::MatchCode | ScanDepth::MatchMultiline => {
                    self.match_file(extractor, &lease, depth, &mut buffer)
                }
                ScanDepth::Text => read_file(extractor, &lease, Extent::Text),
                ScanDepth::Definitions => read_file(extractor, &lease, Extent::Definitions),
            };
            reply.is_incomplete |= file.is_none();
            reply.files.extend(file.filter(|file| !is_match || !file.parts.is_empty()));
        }
        heartbeat.end_file();
        reply
    }

    /// Returns the file with its parts, which have no text, or with no parts if it cannot match.
    /// Returns `None` if that cannot be decided.
    fn match_file(
        &mut self,
        extractor: &mut Extractor,
        lease: &Lease,
        depth: ScanDepth,
        buffer: &mut Vec<u8>,
    ) -> Option<ScannedFile> {
        let matcher = self.matcher.as_mut()?;
        let Ok(Some(source)) = extractor.open(lease) else { return Some(ScannedFile::default()) };
        if let Some(text) = plain_text(&source, &lease.path, buffer) {
            let mut parts = Vec::new();
            if matcher.matches(text) {
                let language = xerj_languages::detect(&lease.path, text)
                    .or_else(|| xerj_languages::detect_in_document(&lease.path, text));
                let language =
                    language.map(|language| language.name().to_owned()).unwrap_or_default();
                parts.push(Content { language, ..Content::default() });
            }
            let path = lease.path.clone();
            return Some(ScannedFile { path, stat: Some(source.stat), parts, is_secret: false });
        }
        if depth == ScanDepth::MatchCode && !may_be_code(&lease.path, buffer) {
            return Some(ScannedFile::default());
        }
        let mut file = read_file(extractor, lease, Extent::Text)?;
        let is_match = |part: &Content| {
            matcher.matches(if part.markup.is_empty() { &part.text } else { &part.markup })
        };
        if !file.parts.iter().any(is_match) {
            file.parts.clear();
        }
        for part in &mut file.parts {
            *part =
                Content { part: part.part, language: part.language.clone(), ..Content::default() };
        }
        Some(file)
    }
}

/// Returns the bytes of a file if the index would hold them unchanged, as a single part.
fn plain_text<'a>(source: &SourceFile, path: &str, buffer: &'a mut Vec<u8>) -> Option<&'a str> {
    /// Reading a large binary file in full would be wasted.
    const PROBE_BYTES: u64 = 256 << 10;
    buffer.clear();
    if source.size > PART_BYTES as u64 {
        return None;
    }
    buffer.reserve(source.size as usize);
    let mut unread = (&source.file).take(source.size);
    unread.by_ref().take(PROBE_BYTES).read_to_end(buffer).ok()?;
    let input = Input::from_bytes(path, buffer).ok()?;
    let is_plain = xerj_input::is_text(input.head())
        && !input.is_compressed()
        && xerj_documents::detect(&input).is_none()
        && xerj_tables::detect(&input).is_none_or(|format| format.is_text);
    drop(input);
    if !is_plain {
        return None;
    }
    unread.read_to_end(buffer).ok()?;
    let text = str::from_utf8(buffer).ok()?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Returns whether a file that is not plain UTF-8 may still be source code, which may be
/// compressed.
fn may_be_code(path: &str, head: &[u8]) -> bool {
    let without_extension = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    head.starts_with(b"#!")
        || xerj_languages::detect_in_document(path, &String::from_utf8_lossy(head)).is_some()
        || [path, without_extension].iter().any(|path| xerj_languages::detect(path, "").is_some())
}

/// Reads a file as indexing would, or returns `None` if its text is too long.
fn read_file(extractor: &mut Extractor, lease: &Lease, extent: Extent) -> Option<ScannedFile> {
    let mut collector = PartCollector::default();
    let mut stat = None;
    let ending = extractor.read_file(lease, extent, &mut collector);
    if collector.is_refused() {
        return None;
    }
    if let Ending::Changed(change, _) = ending {
        stat = change.stamp.map(|stamp| stamp.stat);
        collector.send(*change);
    } else {
        collector.parts.clear();
    }
    Some(ScannedFile { path: lease.path.clone(), stat, parts: collector.parts, is_secret: false })
}

/// Reads content that came with the request. It has no parts if it is unreadable or too long.
fn read_bytes(extractor: &mut Extractor, lease: &Lease, bytes: &[u8]) -> ScannedFile {
    let mut collector = PartCollector::default();
    let mut file = ScannedFile { path: lease.path.clone(), ..ScannedFile::default() };
    match extractor.read_bytes(lease, bytes, &mut collector) {
        Ok(None) if !collector.is_refused() => file.parts = collector.parts,
        Ok(Some(_)) => file.is_secret = true,
        _ => {}
    }
    file
}

impl ChangeSink for PartCollector {
    fn send(&mut self, change: FileChange) {
        if change.clear {
            self.parts.clear();
        }
        self.text_bytes += change.content.as_ref().map_or(0, |content| content.text.len());
        self.parts.extend(change.content);
    }

    fn is_refused(&self) -> bool {
        self.text_bytes >= MAX_TEXT_BYTES
    }
}
