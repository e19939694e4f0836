//! An index of source files that is held in memory.

use std::sync::Arc;

use std::collections::HashMap;
use std::time::Duration;

use globset::Glob;
use xerj_languages::{Outline, OutlineReader, ReadLimits, detect};
use xerj_proto::path::{file_name, walk_order};
use xerj_resolve::{FileId, IndexedFile, SourceFile, SourceIndex};

struct File {
    path: String,
    text: String,
    language: &'static str,
    outline: Outline,
}

pub(crate) struct Folder {
    root: String,
    files: Vec<File>,
    defining: HashMap<String, Vec<usize>>,
    using: HashMap<String, Vec<usize>>,
}

impl Folder {
    pub(crate) fn new(root: &str, mut texts: Vec<(String, String)>) -> Self {
        texts.sort_by(|left, right| walk_order(&left.0, &right.0));
        let mut folder = Self {
            root: root.into(),
            files: Vec::new(),
            defining: HashMap::new(),
            using: HashMap::new(),
        };
        let mut reader = OutlineReader::new();
        let limits = ReadLimits { max_symbols: 5000, timeout: Duration::from_secs(60) };
        for (position, (path, text)) in texts.into_iter().enumerate() {
            let detected = detect(&path, &text);
            let outline =
                detected.map(|language| reader.read(language, &text, limits)).unwrap_or_default();
            let language = detected.map_or("", |language| language.name());
            for symbol in &outline.symbols {
                folder.defining.entry(symbol.name.to_lowercase()).or_default().push(position);
            }
            for term in outline.uses.terms(&path, language) {
                folder.using.entry(term).or_default().push(position);
            }
            folder.files.push(File { path, text, language, outline });
        }
        folder.defining.values_mut().chain(folder.using.values_mut()).for_each(Vec::dedup);
        folder
    }

    fn entries(&self, positions: impl IntoIterator<Item = usize>) -> Vec<IndexedFile> {
        let entry = |position: usize| IndexedFile {
            id: FileId(position as u64),
            path: self.files[position].path.clone(),
        };
        positions.into_iter().map(entry).collect()
    }

    fn matching(&self, test: impl Fn(&File) -> bool) -> Vec<IndexedFile> {
        self.entries((0..self.files.len()).filter(|&position| test(&self.files[position])))
    }
}

impl SourceIndex for Folder {
    fn root(&self) -> &str {
        &self.root
    }

    fn files_defining(&self, name: &str) -> Vec<IndexedFile> {
        self.entries(self.defining.get(&name.to_lowercase()).cloned().unwrap_or_default())
    }

    fn files_using(&self, name: &str) -> Vec<IndexedFile> {
        self.entries(self.using.get(&name.to_lowercase()).cloned().unwrap_or_default())
    }

    fn files_in_languages(&self, languages: &[&str]) -> Vec<IndexedFile> {
        self.matching(|file| languages.is_empty() || languages.contains(&file.language))
    }

    fn files_named(&self, glob: &str) -> Vec<IndexedFile> {
        let matcher = Glob::new(glob).expect("the glob is valid").compile_matcher();
        self.matching(|file| matcher.is_match(file_name(&file.path)))
    }

    fn text(&self, path: &str) -> Option<String> {
        self.files.iter().find(|file| file.path == path).map(|file| file.text.clone())
    }

    fn read(&self, id: FileId) -> Option<Arc<SourceFile>> {
        let File { path, language, outline, .. } = &self.files[id.0 as usize];
        let symbols = outline.symbols.iter().cloned().map(Into::into).collect();
        Some(Arc::new(SourceFile::new(Some(id), path, language, outline.uses.clone(), || symbols)))
    }

    fn has_failed(&self) -> bool {
        false
    }
}
