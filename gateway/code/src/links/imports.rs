//! Resolves an import to the files that it links to, each with a confidence.

use std::sync::Arc;

use xerj_format::FileRecord;
use xerj_format::links::Mention;
use xerj_format::lookup::FileEntry;
use xerj_proto::uses::{Import, import_terms_of_file};

use crate::resolve::family::LanguageFamily;
use crate::resolve::imported_files::{imported_files, importer_terms};
use crate::resolve::listing::FileListings;
use crate::resolve::resolver::Resolver;
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;
use crate::{Corpus, Result};

/// The confidence in a guess that picks the only file with the imported name.
const UNIQUE_NAME_CONFIDENCE: f64 = 0.8;
/// The confidence in a guess that picks the nearest of several files with the imported name.
const NEAREST_FILE_CONFIDENCE: f64 = 0.5;

/// A file whose links and imports are being resolved. Its record may be a retired one.
pub(crate) struct LinkSource(Arc<SourceFile>);

impl LinkSource {
    pub(crate) fn new(record: FileRecord) -> Result<Self> {
        SourceFile::new(record).map(Self)
    }

    pub(crate) fn record(&self) -> &FileRecord {
        &self.0.record
    }

    pub(crate) fn mentions(&self) -> Vec<Mention<'_>> {
        self.0.record.mentions(&self.0.uses)
    }
}

/// Resolves imports against the files of one folder.
pub(crate) struct ImportResolver<'a>(SourceCache<'a>);

impl<'a> ImportResolver<'a> {
    /// Creates a resolver that treats the `removed` files as if they still existed. `listings` must
    /// only ever be used with this corpus and these removed files.
    pub(crate) fn new(
        corpus: &'a Corpus,
        listings: &Arc<FileListings>,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self(SourceCache::with_listings(corpus, Arc::clone(listings), removed))
    }

    /// Returns the index terms that find the files which may import the file at `path`.
    pub(crate) fn importer_terms(
        corpus: &Corpus,
        path: &str,
        record: Option<&FileRecord>,
    ) -> Result<Vec<String>> {
        let mut terms = importer_terms(&SourceCache::new(corpus), path);
        // `use a::Enum::Variant` is indexed under the enum's name and not under its file's.
        if let Some(record) =
            record.filter(|record| LanguageFamily::of(&record.language) == LanguageFamily::Rust)
        {
            let symbols = record.outline()?.symbols;
            let owners = symbols.iter().filter(|symbol| matches!(&*symbol.kind, "enum" | "module"));
            terms.extend(owners.flat_map(|owner| import_terms_of_file(&owner.name)));
        }
        Ok(terms)
    }

    /// Returns the files that an import refers to, each with a confidence from 0 to 1.
    pub(crate) fn files(
        &self,
        LinkSource(source): &LinkSource,
        import: &Import,
    ) -> Vec<(String, f64)> {
        let (mut files, is_sure) = imported_files(&Resolver::new(&self.0), source, import);
        let mut confidence = 1.0;
        if !is_sure {
            confidence =
                if files.len() == 1 { UNIQUE_NAME_CONFIDENCE } else { NEAREST_FILE_CONFIDENCE };
            files.truncate(1);
        }
        files.into_iter().map(|path| (path, confidence)).collect()
    }

    /// Returns an error if any file could not be read during resolution.
    pub(crate) fn check(&self) -> Result<()> {
        self.0.check()
    }
}
