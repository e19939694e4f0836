//! Reads `go.mod`, which gives the import path of a directory.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::{distance, folder_of, is_within, join_path};

use crate::Sources;

/// The Go modules in a folder.
pub(crate) struct GoModules(Vec<GoModule>);

struct GoModule {
    folder: String,
    path: String,
    requirements: Vec<String>,
    /// The module paths that are replaced by directories, with those directories.
    replacements: Vec<(String, String)>,
}

impl GoModules {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let manifests = super::read_all(sources, "go.mod").into_iter();
            Self(manifests.filter_map(|(folder, text)| parse(folder, &text)).collect())
        })
    }

    fn module_of(&self, file: &str) -> Option<&GoModule> {
        self.0
            .iter()
            .filter(|module| is_within(file, &module.folder))
            .max_by_key(|module| module.folder.len())
    }

    /// Returns whether the module of `file` gets the package `import` from another module.
    pub(crate) fn requires(&self, file: &str, import: &str) -> bool {
        self.module_of(file).is_some_and(|module| {
            module.requirements.iter().any(|required| is_within(import, required))
        })
    }

    /// Returns the import path of the package that a file belongs to.
    pub(crate) fn import_path(&self, file: &str) -> Option<String> {
        let module = self.module_of(file)?;
        join_path(&module.path, &folder_of(file)[module.folder.len()..])
    }

    /// Returns the directories that may hold the package `import` for the file `importer`, with the
    /// likeliest first.
    pub(crate) fn folders_for(&self, import: &str, importer: &str) -> Vec<String> {
        let own = self.module_of(importer);
        let replaced = own
            .into_iter()
            .flat_map(|module| &module.replacements)
            .map(|(path, folder)| (path, folder));
        let providers = replaced.chain(self.0.iter().map(|module| (&module.path, &module.folder)));
        let providers = providers.filter(|(path, _)| is_within(import, path));
        let providers = providers
            .sorted_by_key(|(path, folder)| (Reverse(path.len()), distance(folder, importer)));
        let provided =
            providers.filter_map(|(path, folder)| join_path(folder, &import[path.len()..]));
        // The standard library's own module is not part of its import paths.
        let standard = own
            .filter(|module| module.path == "std")
            .and_then(|module| join_path(&module.folder, import));
        let vendored =
            own.and_then(|module| join_path(&module.folder, &format!("vendor/{import}")));
        provided.chain(standard).chain(vendored).collect()
    }
}

fn parse(folder: String, text: &str) -> Option<GoModule> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    let declared = lines.clone().find_map(|line| line.strip_prefix("module"))?;
    let path = declared.trim().trim_matches('"').to_owned();
    let requirements =
        lines.clone().filter_map(|line| line.trim_start_matches("require ").split_once(" v"));
    let requirements = requirements.map(|(required, _)| required.trim().to_owned()).collect();
    let replacements = lines.filter_map(|line| {
        let (replaced, target) = line.trim_start_matches("replace ").split_once("=>")?;
        let target = Some(target.trim()).filter(|target| target.starts_with('.'))?;
        Some((replaced.split_whitespace().next()?.to_owned(), join_path(&folder, target)?))
    });
    let replacements = replacements.collect();
    Some(GoModule { folder, path, requirements, replacements })
}
