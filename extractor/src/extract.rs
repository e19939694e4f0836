//! Reads one leased file: opens it, chooses a reader for it, and produces its changes.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use xerj_input::{Input, Result, Unreadable};
use xerj_languages::OutlineReader;
use xerj_proto::path::on_disk;
use xerj_proto::stage::{Stage, catch_panic};
use xerj_proto::stamp::Stamper;
use xerj_proto::{FileChange, FileNoteKind, Lease, Outcome, Stamp, failpoint};
use xerj_secrets::SecretFile;

use crate::changes::{ChangeSink, ChangeWriter};
use crate::definitions::DefinitionReader;
use crate::delivery::Ending;
use crate::heartbeat::Heartbeat;
use crate::source::SourceFile;
use crate::{document, rows, text, workbook};

/// The maximum number of reads of a file that keeps changing. The last is indexed as it is.
const READ_ATTEMPTS: u32 = 3;

/// How much of a file is extracted. Each extent includes those before it.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Extent {
    Text,
    Definitions,
    /// The rows of tables are read too.
    Everything,
}

/// The state that one worker thread needs in order to read files.
pub(crate) struct Extractor {
    stage: Arc<Stage>,
    stamper: Stamper,
    heartbeat: Arc<Heartbeat>,
    reader: OutlineReader,
    scratch: PathBuf,
}

impl Extractor {
    pub(crate) fn new(stage: Arc<Stage>, heartbeat: Arc<Heartbeat>, scratch: PathBuf) -> Self {
        let stamper = Stamper::new(&stage.settings);
        Self { stamper, stage, heartbeat, reader: OutlineReader::new(), scratch }
    }

    /// Reads the leased file into `sink`. A file that changes meanwhile is read again.
    pub(crate) fn read_file(
        &mut self,
        lease: &Lease,
        extent: Extent,
        sink: &mut dyn ChangeSink,
    ) -> Ending {
        let mut attempts_left = READ_ATTEMPTS;
        loop {
            attempts_left -= 1;
            match self.extract(lease, extent, sink, attempts_left > 0) {
                Ok(ending) => return ending,
                Err(error) if error.kind() == ErrorKind::Interrupted && attempts_left > 0 => {}
                Err(error) => {
                    self.stage.count_error();
                    // A stamp of zero makes the next pass try the file again.
                    return skipped(
                        lease,
                        unreadable_kind(lease),
                        format!("cannot be read: {error}"),
                        0,
                    );
                }
            }
        }
    }

    /// Reads `bytes` into `sink` with their definitions, as if they were the leased file. Returns
    /// the kind of secret that they are, if any. A binary table yields no content.
    pub(crate) fn read_bytes(
        &mut self,
        lease: &Lease,
        bytes: &[u8],
        sink: &mut dyn ChangeSink,
    ) -> Result<Option<SecretFile>> {
        let input = Input::from_bytes(&lease.path, bytes)?;
        let mut changes = ChangeWriter::new(lease, sink, &self.heartbeat);
        let settings = &self.stage.settings;
        let mut definitions =
            DefinitionReader { reader: &mut self.reader, settings, is_enabled: true };
        let is_text = xerj_input::is_text(input.head());
        if let Some(format) = xerj_documents::detect(&input) {
            catch_parser_panic(|| document::read(format, &input, &mut definitions, &mut changes))?;
        } else if is_text {
            let format = xerj_tables::detect(&input).map(|format| format.name);
            if let Some(secret) = text::read(lease, &input, format, &mut definitions, &mut changes)?
            {
                return Ok(Some(secret));
            }
        }
        let last = changes.finish(Stamp::default());
        sink.send(last);
        Ok(None)
    }

    /// Opens the leased file, or returns `None` if there is no regular file at its path.
    pub(crate) fn open(&self, lease: &Lease) -> io::Result<Option<SourceFile>> {
        SourceFile::open(lease, self.stamper)
    }

    /// Makes one attempt at a file. An `Interrupted` error means that it changed while being read.
    fn extract(
        &mut self,
        lease: &Lease,
        extent: Extent,
        sink: &mut dyn ChangeSink,
        may_retry: bool,
    ) -> io::Result<Ending> {
        let Some(source) = self.open(lease)? else {
            return Ok(Ending::Gone);
        };
        match self.read(lease, &source, extent, sink, may_retry) {
            Ok(ending) => Ok(ending),
            Err(Unreadable::Io(error)) => Err(error),
            Err(reason) => {
                // A file that is still being written looks damaged, so it is retried if it changed.
                if may_retry {
                    source.check_unchanged()?;
                }
                self.stage.count_error();
                Ok(skipped(lease, unreadable_kind(lease), reason.to_string(), source.stat))
            }
        }
    }

    /// Detects the format of an open file and passes the file to the reader for that format.
    fn read(
        &mut self,
        lease: &Lease,
        source: &SourceFile,
        extent: Extent,
        sink: &mut dyn ChangeSink,
        may_retry: bool,
    ) -> Result<Ending> {
        let skip = |kind, reason: &str| Ok(skipped(lease, kind, reason.into(), source.stat));
        let heartbeat = &*self.heartbeat;
        let path = on_disk(&lease.root, &lease.path);
        let beat = || heartbeat.beat();
        let file = (&source.file, source.size, path.as_path());
        let input = Input::from_file(&lease.path, file, &self.scratch, &beat)?;
        let document = if lease.plain_text { None } else { xerj_documents::detect(&input) };
        let may_be_table = !lease.plain_text && document.is_none();
        let table = if may_be_table { xerj_tables::detect(&input) } else { None };
        let is_zip = xerj_documents::is_zip(&input);
        let is_text = !is_zip && xerj_input::is_text(input.head());
        if document.is_none() && table.is_none() && !is_text {
            return if lease.plain_text {
                skip(unreadable_kind(lease), "reading it crashes or hangs a worker")
            } else if is_zip {
                skip(FileNoteKind::Binary, "a ZIP archive without documents")
            } else if xerj_documents::has_archive_name(&lease.path) {
                skip(FileNoteKind::UnreadArchive, "only ZIP archives are read; unpack it")
            } else {
                skip(FileNoteKind::Binary, "a binary file")
            };
        }

        let mut stamp = source.stamp(&beat)?;
        let is_unchanged = || source.check_unchanged().is_ok();
        if (lease.has_donor || lease.indexed_content == Some(stamp.content)) && is_unchanged() {
            return Ok(Ending::Reusable(stamp));
        }
        if extent >= Extent::Definitions {
            trigger_failpoints(lease);
        }
        if input.is_compressed() {
            // Decompressing is much faster than indexing, so a dry run finds corruption and
            // decompression bombs before any change is sent.
            io::copy(&mut input.stream()?, &mut io::sink())?;
        }
        let mut changes = ChangeWriter::new(lease, sink, heartbeat);
        let mut definitions = DefinitionReader {
            reader: &mut self.reader,
            settings: &self.stage.settings,
            is_enabled: extent >= Extent::Definitions,
        };
        let was_parsed = match (document, table) {
            (Some(format), _) => {
                let read = || document::read(format, &input, &mut definitions, &mut changes);
                match catch_parser_panic(read) {
                    // A damaged text format is indexed as plain text, so that grep can still
                    // search, for example, a notebook with merge conflict markers.
                    Err(reason @ Unreadable::Damaged(_)) if is_text && format.name != "pdf" => {
                        let note = format!("{reason}; it is indexed as text");
                        changes.add_note(FileNoteKind::Junk, note);
                        false
                    }
                    Err(reason) => return Err(reason),
                    Ok(()) => true,
                }
            }
            (_, Some(format)) if !format.is_text => {
                catch_parser_panic(|| workbook::read(format, &input, &mut changes))?;
                true
            }
            _ => false,
        };
        let format = table.map(|format| format.name);
        if !was_parsed
            && let Some(secret) = text::read(lease, &input, format, &mut definitions, &mut changes)?
        {
            let is_key = secret == SecretFile::PrivateKey;
            let kind = if is_key { FileNoteKind::PrivateKey } else { FileNoteKind::SecretStore };
            return skip(kind, secret.description());
        }
        if let Some(format) = table.filter(|_| extent == Extent::Everything) {
            rows::read(format, &input, &self.stage.settings, &mut changes)?;
        }
        if !is_unchanged() {
            if may_retry && !changes.has_sent() {
                return Err(Unreadable::Io(ErrorKind::Interrupted.into()));
            }
            // The hash may describe different bytes from those that were indexed.
            stamp.content = 0;
        }
        Ok(Ending::Changed(Box::new(changes.finish(stamp)), Outcome::Indexed))
    }
}

/// Reports a panic in `read` as damage. The parsing libraries panic on some corrupt files, and
/// recovering is safe because they keep no state between files.
fn catch_parser_panic(read: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_panic(read)
        .unwrap_or_else(|| Err(Unreadable::damaged("the parser for its format panicked")))
}

/// Returns how a file that cannot be read is reported. An archive is never junk, because
/// repositories hold damaged and encrypted ones on purpose, as test data.
fn unreadable_kind(lease: &Lease) -> FileNoteKind {
    if xerj_documents::has_archive_name(&lease.path) {
        FileNoteKind::UnreadArchive
    } else {
        FileNoteKind::Junk
    }
}

/// Builds the result for a file that is not indexed, with a note that gives the reason.
fn skipped(lease: &Lease, kind: FileNoteKind, reason: String, stat: u64) -> Ending {
    let change = FileChange::skipped(lease.path.clone(), kind, reason, Stamp::of_stat(stat));
    Ending::Changed(Box::new(change), Outcome::Skipped)
}

/// Simulates a parser that crashes, hangs or exhausts memory, if a test has set such a failpoint.
fn trigger_failpoints(lease: &Lease) {
    let is_set = |fault| failpoint::is_set(fault, &lease.path);
    if is_set("always_crash") || (!lease.plain_text && is_set("crash")) {
        std::process::abort();
    }
    if !lease.plain_text && (is_set("hang") || is_set("hog")) {
        let _allocation =
            std::hint::black_box(vec![1_u8; usize::from(is_set("hog")) * (400 << 20)]);
        loop {
            std::thread::park();
        }
    }
}
