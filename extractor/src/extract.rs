//! Carries out one lease: from a path on disk to changes for the indexer.

use std::io::{
    ErrorKind, {self},
};
use std::path::PathBuf;
use std::sync::Arc;

use xerj_input::{Input, Result, Unreadable};
use xerj_languages::Reader;
use xerj_proto::path::on_disk;
use xerj_proto::stage::{Stage, contained};
use xerj_proto::stamp::Stamper;
use xerj_proto::{FileChange, Lease, NoteKind, Outcome, Stamp, failpoint};
use xerj_secrets::SecretFile;

use crate::changes::Changes;
use crate::definitions::Definitions;
use crate::outbox::{Delivery, Outbox};
use crate::pool::{Job, Pulse};
use crate::source::Source;
use crate::{document, rows, text, workbook};

/// How often a file that is being written is read again before what was read is taken as it is.
const READ_ATTEMPTS: u32 = 3;

/// One thread's means of reading files.
pub(crate) struct Extractor {
    stage: Arc<Stage>,
    stamper: Stamper,
    outbox: Outbox,
    pulse: Arc<Pulse>,
    reader: Reader,
    scratch: PathBuf,
}

/// The last thing that a lease sends.
type Ending = (Option<FileChange>, Outcome);

impl Extractor {
    pub(crate) fn new(
        stage: Arc<Stage>,
        outbox: Outbox,
        pulse: Arc<Pulse>,
        scratch: PathBuf,
    ) -> Self {
        let stamper = Stamper::new(&stage.settings);
        Self { stamper, stage, outbox, pulse, reader: Reader::new(), scratch }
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
        match self.read(lease, &source, delivery, may_retry) {
            Ok(ending) => Ok(ending),
            Err(Unreadable::Io(error)) => Err(error),
            Err(reason) => {
                // A file that is half written looks damaged.
                if may_retry {
                    source.check_unchanged()?;
                }
                self.stage.count_error();
                Ok(skipped(lease, NoteKind::Junk, reason.to_string(), source.stat))
            }
        }
    }

    fn read(
        &mut self,
        lease: &Lease,
        source: &Source,
        delivery: &Delivery<'_>,
        may_retry: bool,
    ) -> Result<Ending> {
        let skip = |kind, reason: &str| Ok(skipped(lease, kind, reason.into(), source.stat));
        let (pulse, path) = (&*self.pulse, on_disk(&lease.root, &lease.path));
        let beat = || pulse.beat();
        let file = (&source.file, source.size, path.as_path());
        let input = Input::of_file(&lease.path, file, &self.scratch, &beat)?;
        let (document, table) = match lease.plain_text {
            true => (None, None),
            false => match xerj_documents::detect(&input) {
                None => (None, xerj_tables::detect(&input)),
                document => (document, None),
            },
        };
        let is_text = xerj_input::is_text(input.head());
        if document.is_none() && table.is_none() && !is_text {
            return match lease.plain_text {
                true => skip(NoteKind::Junk, "reading it crashes or hangs a worker"),
                false => skip(NoteKind::Binary, "a binary file"),
            };
        }

        let mut stamp = Stamp { stat: source.stat, content: source.hash(&beat)? };
        let is_unchanged = || source.check_unchanged().is_ok();
        if lease.known && is_unchanged() && pulse.while_waiting(|| delivery.restamp(stamp)) {
            return Ok((None, Outcome::Unchanged));
        }
        fail_on_request(lease);
        if input.is_packed() {
            // Unpacking is far quicker than indexing, so damage and excess are found this way.
            io::copy(&mut input.stream()?, &mut io::sink())?;
        }
        let mut changes = Changes::new(lease, delivery, pulse, &self.stage);
        let mut definitions =
            Definitions { reader: &mut self.reader, settings: &self.stage.settings };
        let is_read = match (document, table) {
            (Some(format), _) => {
                match guarded(|| document::read(format, &input, &mut definitions, &mut changes)) {
                    // Such as a notebook with the marks of a merge conflict, which grep should find.
                    Err(reason @ Unreadable::Damaged(_)) if is_text && format.name != "pdf" => {
                        changes.note(NoteKind::Junk, format!("{reason}; it is indexed as text"));
                        false
                    }
                    read => read.map(|()| true)?,
                }
            }
            (_, Some(format)) if !format.is_text => {
                guarded(|| workbook::read(format, &input, &mut changes)).map(|()| true)?
            }
            _ => false,
        };
        let format = table.map(|format| format.name);
        if !is_read
            && let Some(secret) = text::read(lease, &input, format, &mut definitions, &mut changes)?
        {
            let is_key = secret == SecretFile::PrivateKey;
            let kind = if is_key { NoteKind::PrivateKey } else { NoteKind::SecretStore };
            return skip(kind, secret.description());
        }
        if let Some(format) = table {
            rows::read(format, &input, &self.stage.settings, &mut changes)?;
        }
        if !is_unchanged() {
            if may_retry && !changes.has_sent() {
                return Err(Unreadable::Io(ErrorKind::Interrupted.into()));
            }
            // The hash may be of other bytes than were read.
            stamp.content = 0;
        }
        Ok((Some(changes.finish(stamp)), Outcome::Indexed))
    }
}

/// The libraries for these formats panic on some damage, and keep nothing from file to file.
fn guarded(read: impl FnOnce() -> Result<()>) -> Result<()> {
    contained(read).unwrap_or_else(|| Err(Unreadable::damaged("its reader fails on it")))
}

fn skipped(lease: &Lease, kind: NoteKind, reason: String, stat: u64) -> Ending {
    let change = FileChange::skipped(lease.path.clone(), kind, reason, Stamp { stat, content: 0 });
    (Some(change), Outcome::Skipped)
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
