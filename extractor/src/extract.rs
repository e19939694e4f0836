//! Carries out one lease: from a path on disk to changes for the indexer.

use std::io::{self, ErrorKind, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use xerj_languages::{Language, Limits, Reader, Shortfall};
use xerj_proto::stage::Stage;
use xerj_proto::stamp::Stamper;
use xerj_proto::{Content, FileChange, Lease, Note, NoteKind, Outcome, Stamp, Symbol, failpoint};

use crate::decode::{PART_BYTES, TextParts};
use crate::outbox::{Delivery, Outbox};
use crate::pool::{Job, Pulse};
use crate::source::Source;
use crate::{describe, links, passages, secrets};

/// How often a file that is being written is read again before what was read is taken as it is.
const READ_ATTEMPTS: u32 = 3;

/// One thread's means of reading files.
pub(crate) struct Extractor {
    stage: Arc<Stage>,
    stamper: Stamper,
    outbox: Outbox,
    pulse: Arc<Pulse>,
    reader: Reader,
}

/// The last thing that a lease sends.
type Ending = (Option<FileChange>, Outcome);

impl Extractor {
    pub(crate) fn new(stage: Arc<Stage>, outbox: Outbox, pulse: Arc<Pulse>) -> Self {
        Self { stamper: Stamper::new(&stage.settings), stage, outbox, pulse, reader: Reader::new() }
    }

    pub(crate) fn run(&mut self, job: &Job) {
        let (lease, outbox) = (&job.lease, self.outbox.clone());
        let delivery = outbox.delivery(job);
        self.pulse.begin(&lease.path);
        let mut attempts_left = READ_ATTEMPTS;
        let (change, outcome) = loop {
            attempts_left -= 1;
            match self.extract(lease, &delivery, attempts_left > 0) {
                Ok(ending) => break ending,
                Err(error) if error.kind() == ErrorKind::Interrupted && attempts_left > 0 => {}
                Err(error) => {
                    self.stage.count_error();
                    // The zero stamp has the next pass try again.
                    break skipped(lease, NoteKind::Junk, format!("cannot be read: {error}"), 0);
                }
            }
        };
        self.pulse.while_waiting(|| delivery.send(change, Some(outcome)));
        self.stage.count_done(1, 0);
        self.pulse.end();
    }

    fn extract(
        &mut self,
        lease: &Lease,
        delivery: &Delivery<'_>,
        may_retry: bool,
    ) -> io::Result<Ending> {
        let Some(source) = Source::open(lease, self.stamper)? else {
            return Ok((None, Outcome::Gone));
        };
        let open = || {
            TextParts::open((&source.file).take(source.size), self.stamper.content(), PART_BYTES)
        };
        let Some(mut parts) = open()? else {
            return Ok(skipped(lease, NoteKind::Binary, "a binary file".into(), source.stat));
        };
        let mut text = parts.next_part()?;
        if secrets::is_private_key(&text) {
            return Ok(skipped(lease, NoteKind::PrivateKey, "a private key".into(), source.stat));
        }
        let is_one_part = parts.is_done();
        if is_one_part && may_retry {
            source.check_unchanged(self.stamper)?;
        }
        if lease.known {
            let content = if is_one_part { parts.hash() } else { self.hash_whole(&source)? };
            let stamp = Stamp { stat: source.stat, content };
            if self.pulse.while_waiting(|| delivery.restamp(stamp)) {
                return Ok((None, Outcome::Unchanged));
            }
        }

        let language = xerj_languages::detect(&lease.path, &text);
        let format = language.map_or_else(|| describe::format(&lease.path), |_| describe::CODE);
        let title = describe::title(&lease.path, format, &text);
        let (mut symbols, mut uses, mut note) =
            self.definitions(lease, language, &text, is_one_part);
        let mut linked =
            if lease.plain_text { Default::default() } else { links::read(&lease.path, &text) };
        let (mut part, mut first_line) = (0, 1);
        loop {
            let passages = match format {
                describe::PROSE => passages::of_prose(&text, first_line),
                _ => passages::of_code(&text, first_line, &symbols),
            };
            let line_count = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
            self.stage.count_done(0, text.len() as u64);
            let content = Content {
                part,
                first_line,
                text,
                format: format.to_owned(),
                language: language.map(Language::name).unwrap_or_default().to_owned(),
                title: title.clone(),
                symbols: std::mem::take(&mut symbols),
                passages,
                uses: std::mem::take(&mut uses),
                links: std::mem::take(&mut linked.links),
                note_title: std::mem::take(&mut linked.title),
            };
            let final_stamp =
                parts.is_done().then(|| Stamp { stat: source.stat, content: parts.hash() });
            let change = FileChange {
                path: lease.path.clone(),
                clear: part == 0,
                content: Some(content),
                note: note.take(),
                stamp: final_stamp.or((part == 0).then(Stamp::default)),
            };
            if parts.is_done() || delivery.is_refused() {
                return Ok((Some(change), Outcome::Indexed));
            }
            self.pulse.while_waiting(|| delivery.send(Some(change), None));
            (part, first_line) = (part + 1, first_line.saturating_add(line_count));
            text = parts.next_part()?;
        }
    }

    /// Reads a very large file through once more, and leaves its position where it was.
    fn hash_whole(&self, source: &Source) -> io::Result<u64> {
        let mut file = &source.file;
        let position = file.stream_position()?;
        file.rewind()?;
        let (mut hasher, mut buffer) = (self.stamper.content(), vec![0; 1 << 20]);
        let mut whole = file.take(source.size);
        while let read @ 1.. = whole.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
            self.pulse.beat();
        }
        file.seek(io::SeekFrom::Start(position))?;
        Ok(hasher.digest())
    }

    /// The file's definitions and packed uses, and a note if some are missing.
    fn definitions(
        &mut self,
        lease: &Lease,
        language: Option<&'static Language>,
        text: &str,
        is_whole_file: bool,
    ) -> (Vec<Symbol>, Vec<u8>, Option<Note>) {
        let text_only = |why: String| {
            Some(Note {
                kind: NoteKind::TextOnly.into(),
                reason: format!("indexed as text: {why}"),
            })
        };
        fail_on_request(lease);
        let Some(language) = language else { return (Vec::new(), Vec::new(), None) };
        if lease.plain_text {
            return (
                Vec::new(),
                Vec::new(),
                text_only("parsing it crashes or hangs a worker".into()),
            );
        }
        let settings = &self.stage.settings;
        let most_bytes = settings.max_parse_bytes.min(PART_BYTES as u64);
        if !is_whole_file || text.len() as u64 > most_bytes {
            let why = format!(
                "definitions are read from files up to {most_bytes} bytes (max_parse_bytes)"
            );
            return (Vec::new(), Vec::new(), text_only(why));
        }
        // Short of the watchdog's limit, which is for a parser that cannot be cancelled.
        let time = Duration::from_millis(settings.file_timeout_ms) * 2 / 3;
        let limits = Limits { max_symbols: settings.max_symbols as usize, time };
        let outline = self.reader.read(language, text, limits);
        self.pulse.beat();
        let note = outline.shortfall.and_then(|shortfall| {
            text_only(match shortfall {
                Shortfall::TooManySymbols => {
                    format!(
                        "only its first {} definitions are kept (max_symbols)",
                        limits.max_symbols
                    )
                }
                Shortfall::TimedOut => "parsing it takes too long (--file-timeout)".into(),
                Shortfall::Unparsed => format!("it cannot be parsed as {}", language.name()),
                Shortfall::PartlyParsed => {
                    format!("a large part of it cannot be parsed as {}", language.name())
                }
            })
        });
        // Without its uses, a file is searched by its words, which misses none.
        let is_read = matches!(outline.shortfall, None | Some(Shortfall::TooManySymbols));
        let uses = if is_read { outline.uses.pack() } else { Vec::new() };
        (outline.symbols.into_iter().map(to_message).collect(), uses, note)
    }
}

fn skipped(lease: &Lease, kind: NoteKind, reason: String, stat: u64) -> Ending {
    let change = FileChange::skipped(lease.path.clone(), kind, reason, Stamp { stat, content: 0 });
    (Some(change), Outcome::Skipped)
}

fn to_message(symbol: xerj_languages::Symbol) -> Symbol {
    Symbol {
        name: symbol.name,
        kind: symbol.kind.as_str().to_owned(),
        line: symbol.line,
        start_line: symbol.start_line,
        end_line: symbol.end_line,
        container: symbol.container,
        parent: symbol.parent,
    }
}

/// The ways in which a parser can take a worker down.
fn fail_on_request(lease: &Lease) {
    let is_set = |fault| failpoint::is_set(fault, &lease.path);
    if is_set("always_crash") || (!lease.plain_text && is_set("crash")) {
        std::process::abort();
    }
    if !lease.plain_text && (is_set("hang") || is_set("hog")) {
        let _hoard = std::hint::black_box(vec![1_u8; usize::from(is_set("hog")) * (400 << 20)]);
        loop {
            std::thread::park();
        }
    }
}
