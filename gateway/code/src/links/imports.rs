//! Resolves an import to the files that it links to, each with a confidence.

use std::sync::Arc;

use xerj_format::FileRecord;
use xerj_format::links::Mention;
use xerj_format::lookup::{FileEntry, FileKey};
use xerj_proto::uses::{Import, import_terms_of_file};
use xerj_resolve::{Resolver, SourceCache, SourceFile, Sources};

use crate::source_index::{CorpusIndex, decode};
use crate::{Corpus, Result};

/// The confidence in a guess that picks the only file with the imported name.
const UNIQUE_NAME_CONFIDENCE: f64 = 0.8;
/// The confidence in a guess that picks the nearest of several files with the imported name.
const NEAREST_FILE_CONFIDENCE: f64 = 0.5;

/// A file whose links and imports are being resolved. Its record may be a retired one.
pub(crate) struct LinkSource {
    record: FileRecord,
    file: Arc<SourceFile>,
}

impl LinkSource {
    pub(crate) fn new(key: FileKey, record: FileRecord) -> Result<Self> {
        Ok(Self { file: Arc::new(decode(key, &record)?), record })
    }

    pub(crate) fn record(&self) -> &FileRecord {
        &self.record
    }

    pub(crate) fn mentions(&self) -> Vec<Mention<'_>> {
        self.record.mentions(&self.file.uses)
    }
}

/// Resolves imports against the files of one folder.
pub(crate) struct ImportResolver<'a> {
    index: CorpusIndex<'a>,
    cache: &'a SourceCache,
}

impl<'a> ImportResolver<'a> {
    /// Creates a resolver that treats the `removed` files as if they still existed. `cache` must
    /// only ever be used with this corpus and these removed files.
    pub(crate) fn new(
        corpus: &'a Corpus,
        cache: &'a SourceCache,
        removed: &'a [(FileEntry, String)],
    ) -> Self {
        Self { index: CorpusIndex::with_removed(corpus, removed), cache }
    }

    /// Returns the index terms that find the files which may import the file at `path`.
    pub(crate) fn importer_terms(
        corpus: &Corpus,
        path: &str,
        record: Option<&FileRecord>,
    ) -> Result<Vec<String>> {
        let index = CorpusIndex::new(corpus);
        let language = record.map_or("", |record| &record.language);
        let mut terms =
            Resolver::new(&Sources::new(&index, &corpus.sources)).importer_terms(path, language);
        // `use a::Enum::Variant` is indexed under the enum's name and not under its file's.
        if let Some(record) = record.filter(|_| language == "rust") {
            let symbols = record.outline()?.symbols;
            let owners = symbols.iter().filter(|symbol| matches!(&*symbol.kind, "enum" | "module"));
            terms.extend(owners.flat_map(|owner| import_terms_of_file(&owner.name)));
        }
        index.check().map(|()| terms)
    }

    /// Returns the files that an import refers to, each with a confidence from 0 to 1.
    pub(crate) fn files(&self, source: &LinkSource, import: &Import) -> Vec<(String, f64)> {
        let sources = Sources::new(&self.index, self.cache);
        let (mut files, is_sure) = Resolver::new(&sources).imported_files(&source.file, import);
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
        self.index.check()
    }
}
