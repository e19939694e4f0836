//! Maps an import to the files that it refers to, and a file to the terms that find its importers.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::{distance, file_name, folder_of, join_path};
use xerj_proto::uses::{Import, import_terms_of_file, last_component};

use crate::languages::{C_LANGUAGES, rules_of};
use crate::reach::share_platform;
use crate::{Resolver, SourceFile};

/// The maximum number of files to offer for an import that can only be matched by name. The nearest
/// files are chosen.
const MAX_GUESSES: usize = 3;

impl Resolver<'_> {
    /// Returns the index terms that find the files which may import the file at `path`.
    pub fn importer_terms(&self, path: &str, language: &str) -> Vec<String> {
        // A file at the root may be imported by the name of the indexed folder.
        let absolute_path = format!("{}/{path}", self.sources.root());
        let other_names = rules_of(language).import_names(self, path);
        let names = [absolute_path.as_str(), path]
            .into_iter()
            .chain(other_names.iter().map(String::as_str));
        names.flat_map(import_terms_of_file).unique().collect()
    }

    /// Returns the files that an import refers to or may refer to, and whether that is certain.
    pub fn imported_files(&self, file: &Arc<SourceFile>, import: &Import) -> (Vec<String>, bool) {
        match self.resolved_files(file, import) {
            Some(files) => (files, true),
            None => self.guess_files(file, import),
        }
    }

    /// Returns the files that an import refers to, or `None` if the rules of its language do not
    /// determine them.
    pub fn resolved_files(&self, file: &Arc<SourceFile>, import: &Import) -> Option<Vec<String>> {
        file.rules.imported_files(&self.for_file(file), file, import)
    }

    /// Decides whether an unresolved import, whose last component is a name of `target`, refers to
    /// that file. Returns whether that is certain, or `None` if it cannot refer to it.
    pub fn match_import_by_path(
        &self,
        file: &SourceFile,
        import: &Import,
        target: &SourceFile,
    ) -> Option<bool> {
        let module = file.name(import.module);
        if join_path(file.folder(), module).as_deref() == Some(target.path()) {
            return Some(true);
        }
        let names_file = file_name(module) == file_name(target.path());
        let is_elsewhere = C_LANGUAGES.contains(&file.language())
            && !self.may_be_included_as(target.path(), module);
        ((names_file || share_platform(file.language(), target.language())) && !is_elsewhere)
            .then_some(false)
    }

    /// Returns whether some include path could make the import `written` refer to the file at
    /// `path`.
    fn may_be_included_as(&self, path: &str, written: &str) -> bool {
        let inner = written.rsplit("./").next().unwrap_or(written);
        format!("{}/{path}", self.sources.root()).ends_with(&format!("/{inner}"))
    }

    /// Finds the files of an import by their names alone.
    fn guess_files(&self, file: &SourceFile, import: &Import) -> (Vec<String>, bool) {
        let is_include = C_LANGUAGES.contains(&file.language());
        let listing = self.sources.listing(if is_include { C_LANGUAGES } else { &[] });
        let module = file.name(import.module);
        if let Some(sibling) =
            join_path(file.folder(), module).filter(|path| listing.has_file(path))
        {
            return (vec![sibling], true);
        }
        let mut files: Vec<_> = listing.named(file_name(module)).iter().collect();
        files.retain(|path| listing.has_file(path) && self.may_be_included_as(path, module));
        if files.is_empty() && file.imports_modules_by_name() {
            let extension = file.path().rsplit('.').next().unwrap_or_default();
            let names = [file.name(import.name), last_component(module, file.language())];
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                let stems = [name.to_owned(), snake_case(name)];
                files.extend(
                    stems.iter().flat_map(|stem| listing.named(&format!("{stem}.{extension}"))),
                );
            }
        }
        let others = files.into_iter().unique().filter(|path| *path != file.path());
        let nearest =
            others.sorted_by_key(|path| (distance(path, file.path()), folder_of(path).len()));
        (nearest.take(MAX_GUESSES).cloned().collect(), false)
    }
}

impl SourceFile {
    /// Returns whether other files can use one of this file's imports under its local name.
    pub fn passes_on(&self, import: &Import) -> bool {
        self.rules.profile().is_resolved
            && (import.is_reexport
                || (!self.rules.profile().is_statically_typed
                    && self.rules.passes_on(self, import, "")))
    }

    /// Returns whether another file can export this file's definitions under other names.
    pub fn may_be_renamed(&self) -> bool {
        self.rules.profile().has_renaming_exports
    }

    /// Returns whether the file's imports name modules that other files declare, rather than paths.
    pub fn imports_modules_by_name(&self) -> bool {
        !C_LANGUAGES.contains(&self.language())
            && (!self.rules.profile().is_resolved
                || matches!(self.language(), "csharp" | "kotlin" | "php" | "scala"))
    }
}

/// Converts `TaxRate` to `tax_rate`, and `HTTPClient` to `http_client`.
fn snake_case(name: &str) -> String {
    let letters: Vec<_> = name.chars().collect();
    let mut converted = String::new();
    for (position, letter) in letters.iter().enumerate() {
        let follows_word = position > 0 && letters[position - 1].is_alphanumeric();
        let starts_word = follows_word
            && (!letters[position - 1].is_uppercase()
                || letters.get(position + 1).is_some_and(|next| next.is_lowercase()));
        converted.extend((letter.is_uppercase() && starts_word).then_some('_'));
        converted.extend(letter.to_lowercase());
    }
    converted
}
