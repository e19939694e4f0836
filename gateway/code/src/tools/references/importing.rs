//! The files that single imports name, for [`crate::links`].

use std::sync::Arc;

use xerj_format::FileRecord;
use xerj_format::links::Mention;
use xerj_format::lookup::FileEntry;
use xerj_proto::uses::{Import, import_terms_of_file};

use super::imports::{files_of, terms_of_file};
use crate::resolve::library::{Library, Listings};
use crate::resolve::resolver::Resolver;
use crate::resolve::source::{Family, Source};
use crate::{Corpus, Result};

/// How sure it is that the only file of a name is meant, and that the nearest of several is.
const ONLY_GUESS: f64 = 0.8;
const NEAREST_GUESS: f64 = 0.5;

/// A file whose imports are to be resolved. Its record may be a retired one.
pub(crate) struct Importer(Arc<Source>);

impl Importer {
    pub(crate) fn new(record: FileRecord) -> Result<Self> {
        Source::new(record).map(Self)
    }

    pub(crate) fn record(&self) -> &FileRecord {
        &self.0.record
    }

    pub(crate) fn mentions(&self) -> Vec<Mention<'_>> {
        self.0.record.mentions(&self.0.uses)
    }
}

pub(crate) struct Importing<'a>(Library<'a>);

impl<'a> Importing<'a> {
    /// `listings` belong to this corpus with these removed files.
    pub(crate) fn new(
        corpus: &'a Corpus,
        listings: &Arc<Listings>,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self(Library::sharing(corpus, Arc::clone(listings), removed))
    }

    /// The terms of the files that may import the one at `path`.
    pub(crate) fn terms_of_file(
        corpus: &Corpus,
        path: &str,
        record: Option<&FileRecord>,
    ) -> Result<Vec<String>> {
        let mut terms = terms_of_file(&Library::new(corpus), path);
        // `use a::Enum::Variant` has the term of the enum, and none of its file.
        if let Some(record) = record.filter(|it| Family::of(&it.language) == Family::Rust) {
            let symbols = record.outline()?.symbols;
            let owners = symbols.iter().filter(|it| matches!(&*it.kind, "enum" | "module"));
            terms.extend(owners.flat_map(|owner| import_terms_of_file(&owner.name)));
        }
        Ok(terms)
    }

    /// Each with how sure it is.
    pub(crate) fn files(&self, Importer(source): &Importer, import: &Import) -> Vec<(String, f64)> {
        let (mut files, is_sure) = files_of(&Resolver::new(&self.0), source, import);
        let mut confidence = 1.0;
        if !is_sure {
            confidence = if files.len() == 1 { ONLY_GUESS } else { NEAREST_GUESS };
            files.truncate(1);
        }
        files.into_iter().map(|path| (path, confidence)).collect()
    }

    /// Fails if anything could not be read.
    pub(crate) fn check(&self) -> Result<()> {
        self.0.check()
    }
}
