//! The links between the files of one folder, for brains.
//!
//! Records hold what single files say, and have said. `notes` and the resolver of `references` work
//! out which files are meant, when they are asked, and `spans` joins all that one file has said of
//! another into links with a start and an end. The `past` knows the retired records.

mod notes;
mod past;
mod spans;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use xerj_format::FileRecord;
use xerj_format::links::{Place, Quote, stem, terms_of_target};
use xerj_format::lookup::{FileKey, Filter, Selector};
use xerj_proto::fault::close_names;
use xerj_proto::path::file_name;

use self::notes::Names;
use self::past::Past;
use self::spans::Reading;
use crate::tools::references::{Importing, Listings};
use crate::{Corpus, Result};

/// The resolver keeps the files that it has read, so it is made anew after this many.
const FILES_AT_A_TIME: usize = 4096;

/// What has been worked out of one [`Corpus`], and holds for as long as that does.
#[derive(Default)]
pub struct LinkCache {
    past: OnceLock<Past>,
    names: OnceLock<Names>,
    /// Of the files that there are, and of those with the removed ones.
    listings: [Arc<Listings>; 2],
    outgoing: Mutex<HashMap<String, Arc<[FileLink]>>>,
}

/// One file's link to another, for one unbroken stretch of time.
#[derive(Clone, Debug)]
pub struct FileLink {
    /// The path of the other.
    pub dst: String,
    /// `wikilink`, `mdlink` or `imports`.
    pub kind: &'static str,
    /// Epoch milliseconds.
    pub valid_at: u64,
    /// When its text went, or the other file.
    pub invalid_at: Option<u64>,
    /// Under 1 where the other file was chosen by its name alone.
    pub confidence: f64,
    /// Where it is written.
    pub written: Written,
}

/// A place in a record.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    record: FileKey,
    /// Within that.
    pub place: Place,
}

/// A file as a node of a brain.
pub struct LinkedFile {
    /// A note's title, or else the file's name.
    pub title: String,
    /// The folder no longer has it.
    pub is_removed: bool,
}

/// The links of one folder. Its calls block.
pub struct FolderLinks {
    /// The folder.
    pub corpus: Corpus,
    cache: Arc<LinkCache>,
}

impl FolderLinks {
    /// `cache` is new, or has been used with this corpus's index only.
    pub fn new(corpus: Corpus, cache: Arc<LinkCache>) -> Self {
        Self { corpus, cache }
    }

    /// Whether the folder has a file now.
    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(!path.is_empty() && self.corpus.index.stamp(path)?.is_some())
    }

    /// A file that the folder has, or has had.
    pub fn file(&self, path: &str) -> Result<Option<LinkedFile>> {
        let is_removed = self.past()?.removal(path).is_some();
        if !is_removed && !self.has(path)? {
            return Ok(None);
        }
        // A title is part of a file's text, so a removed file has none.
        let titles = self.record(path)?.map(|(_, record)| [record.note_title, record.title]);
        let title = titles.into_iter().flatten().find(|it| it.contains(char::is_alphanumeric));
        Ok(Some(LinkedFile { title: title.unwrap_or_else(|| file_name(path).into()), is_removed }))
    }

    /// Every file that it has, and every one that has had links.
    pub fn paths(&self) -> Result<BTreeSet<&str>> {
        Ok(self.names()?.paths().chain(self.past()?.paths()).collect())
    }

    /// The paths that `wanted` may be a slip for, or the name of.
    pub fn close_paths(&self, wanted: &str) -> Result<Vec<String>> {
        let names = self.names()?;
        let name = file_name(wanted).to_lowercase();
        let close = [name.as_str(), stem(&name)].into_iter().chain(close_names(&name, names.all()));
        let titled = notes::titled(&self.corpus, wanted)?;
        let named = close.flat_map(|name| names.named(name)).cloned();
        Ok(titled.into_iter().chain(named).take(20).collect())
    }

    /// The links of all times that leave each of these files.
    pub fn outgoing(&self, paths: &[&str]) -> Result<Vec<Arc<[FileLink]>>> {
        let cached = || self.cache.outgoing.lock();
        let mut links = Vec::with_capacity(paths.len());
        for paths in paths.chunks(FILES_AT_A_TIME) {
            let reading = Reading::new(self)?;
            let of_file = |path: &&str| -> Result<Arc<[FileLink]>> {
                let known = cached().get(*path).cloned();
                known.map_or_else(|| Ok(reading.links_of(path)?.into()), Ok)
            };
            let found = crate::parallel::try_map(paths, of_file)?;
            reading.check()?;
            // Callers may ask for any name, so one without links is not kept.
            let linking = paths.iter().zip(&found).filter(|(_, links)| !links.is_empty());
            cached().extend(linking.map(|(path, links)| ((*path).to_owned(), Arc::clone(links))));
            links.extend(found);
        }
        Ok(links)
    }

    /// The links of all times that reach a file, each with the path that it leaves. Only the files
    /// that mention one of its names are resolved.
    pub fn incoming(&self, path: &str) -> Result<Vec<(String, FileLink)>> {
        let (index, past) = (&self.corpus.index, self.past()?);
        let record = self.latest_record(path)?;
        let mut terms = terms_of_target(path, record.as_ref().map_or("", |it| &it.note_title));
        terms.extend(Importing::terms_of_file(&self.corpus, path, record.as_ref())?);
        let mut sources = BTreeSet::new();
        for term in &terms {
            let files = index.files(Selector::References(term), &Filter::default())?;
            sources.extend(files.into_iter().map(|file| file.path));
            let retired = index.retired_files(Some(term))?;
            sources.extend(retired.into_iter().filter_map(|key| past.path(key)).map(String::from));
        }
        let sources: Vec<_> = sources.iter().map(String::as_str).collect();
        let mut incoming = Vec::new();
        for (source, links) in sources.iter().zip(self.outgoing(&sources)?) {
            let reaching = links.iter().filter(|link| link.dst == path);
            incoming.extend(reaching.map(|link| ((*source).to_owned(), link.clone())));
        }
        Ok(incoming)
    }

    /// The words of a link, unless its file has lost them or is gone.
    pub fn quote(&self, written: Written) -> Result<Option<Quote>> {
        Ok(self.corpus.index.file(written.record)?.quote(written.place)?)
    }

    /// The first part of a file that the folder has.
    fn record(&self, path: &str) -> Result<Option<(FileKey, FileRecord)>> {
        for file in self.corpus.index.files(Selector::Path(path), &Filter::default())? {
            let record = self.corpus.index.file(file.key)?;
            if record.part == 0 {
                return Ok(Some((file.key, record)));
            }
        }
        Ok(None)
    }

    fn latest_record(&self, path: &str) -> Result<Option<FileRecord>> {
        match self.past()?.removal(path) {
            Some(removal) => Ok(Some(self.corpus.index.file(removal.record)?)),
            None => Ok(self.record(path)?.map(|(_, record)| record)),
        }
    }

    fn past(&self) -> Result<&Past> {
        once(&self.cache.past, || Past::read(&self.corpus))
    }

    fn names(&self) -> Result<&Names> {
        once(&self.cache.names, || Names::read(&self.corpus, self.past()?))
    }
}

/// Threads that come at the same time may each make the value. A failure is not kept.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
