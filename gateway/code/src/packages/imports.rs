//! Finds the modules from which a folder's files import a name.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector, TrigramQuery};
use xerj_proto::fault::check_cancelled;
use xerj_proto::path::file_name;
use xerj_proto::uses::{
    Import, Operator, SymbolExpr, SymbolExprId, Uses, import_terms_of_file, term_of_use,
};

use super::Ecosystem;
use super::exports::DEFAULT;
use super::written_name::WrittenName;
use crate::file_role::FileRole;
use crate::{Corpus, Result};

/// The number of files that one lookup reads. A name that many files use is imported by most.
const MAX_FILES: usize = 100;

/// The same for a name that the folder has as a method. Such requests are common and must be quick.
const MAX_FILES_FOR_METHOD: usize = 30;

/// The names, up to the first dot, of the files through which a package exports its names.
const ENTRY_STEMS: [&str; 4] = ["__init__", "index", "lib", "main"];

/// A name in a module that may belong to a dependency.
#[derive(Clone, Debug)]
pub struct ImportedName {
    /// The ecosystem of the importing file, or `None` if only the request names the module.
    pub ecosystem: Option<Ecosystem>,
    /// The module, as it is written in the import.
    pub module: String,
    /// The components of the name within the module. There is at least one.
    pub path: Vec<String>,
    /// The path of an importing file, or an empty string.
    pub importer: String,
    /// Whether the request gave no qualifier, so that any definition of the name may be meant.
    is_bare: bool,
    /// Whether the name is what importers call the module's default export.
    is_default_export: bool,
}

/// A module and the components of a name within it.
type Origin = (String, Vec<String>);

impl ImportedName {
    /// Returns the module followed by the path, in the syntax of the importing language. It tells
    /// apart the packages that share a namespace.
    pub fn full_module(&self) -> String {
        match self.ecosystem {
            Some(Ecosystem::Python) => format!("{}.{}", self.module, self.path.join(".")),
            Some(Ecosystem::Composer) => format!("{}\\{}", self.module, self.path.join("\\")),
            _ => self.module.clone(),
        }
    }

    /// Returns the names to look for in the package, with the most qualified first. A package often
    /// exports a name from another module than the one that defines it, so modules are dropped one
    /// by one. A type that the request gave is kept.
    pub fn spellings(&self) -> Vec<String> {
        let submodules = match self.ecosystem {
            Some(Ecosystem::Go) => vec![file_name(&self.module)],
            _ => self.module.split(['.', ':', '/', '\\']).skip(1).collect(),
        };
        let submodules = submodules.into_iter().filter(|name| !name.is_empty());
        let components: Vec<_> = submodules.chain(self.path.iter().map(String::as_str)).collect();
        let is_type = |name: &String| !self.is_bare && name.starts_with(char::is_uppercase);
        let kept = self.path.iter().position(is_type).map_or(1, |first| self.path.len() - first);
        let kept = if self.ecosystem == Some(Ecosystem::Composer) { kept.min(2) } else { kept };
        let names = (0..=components.len() - kept).map(|start| components[start..].join("."));
        let default_export = self.is_default_export.then(|| format!("{}.{DEFAULT}", self.module));
        default_export.into_iter().chain(names).collect()
    }
}

/// Returns the modules from which `name` may be imported, with the most used first. Relative
/// imports are left out, but the caller must find out which of the others are dependencies.
pub fn imports_of(corpus: &Corpus, name: &str) -> Result<Vec<ImportedName>> {
    let Some(name) = WrittenName::parse(name) else { return Ok(Vec::new()) };
    let mut imported = Vec::new();
    if name.module.is_none() {
        imported = read_imports(corpus, files_naming(corpus, &name)?, &name, |uses, ecosystem| {
            origins(uses, ecosystem, &name)
        })?;
    }
    // The qualifier may be the name of a package that no file imports under that name.
    let written = match (name.module, &name.components[..]) {
        (Some(module), path) => Some((module, path)),
        (None, [module, path @ ..]) if !path.is_empty() => Some((*module, path)),
        _ => None,
    };
    imported.extend(written.map(|(module, path)| ImportedName {
        ecosystem: None,
        module: module.to_owned(),
        path: to_strings(path),
        importer: String::new(),
        is_bare: false,
        is_default_export: false,
    }));
    Ok(imported)
}

/// Returns the modules from which scripts import the bare `name` itself, and not its owner.
pub fn direct_imports_of(corpus: &Corpus, name: &str) -> Result<Vec<ImportedName>> {
    let Some(name) = WrittenName::parse(name) else { return Ok(Vec::new()) };
    let languages = ["javascript", "python", "tsx", "typescript"].map(str::to_owned);
    let filter = FileFilter { languages: languages.into(), ..FileFilter::default() };
    let mut files = Vec::new();
    for term in
        import_terms_of_file(name.first()).into_iter().chain([term_of_use(name.first()).into()])
    {
        files.extend(corpus.index.files(FileSelector::References(&term), &filter)?);
    }
    files.truncate(MAX_FILES_FOR_METHOD);
    read_imports(corpus, files, &name, |uses, ecosystem| bindings(uses, ecosystem, &name))
}

/// Returns the modules all of whose names a package passes on, as places where `name` may be.
pub fn wildcard_reexports(corpus: &Corpus, name: &str) -> Result<Vec<ImportedName>> {
    let Some(name) = WrittenName::parse(name) else { return Ok(Vec::new()) };
    let mut files = corpus.index.files(FileSelector::All, &FileFilter::default())?;
    files.retain(|file| {
        file_name(&file.path).split('.').next().is_some_and(|stem| ENTRY_STEMS.contains(&stem))
    });
    files.sort_by_key(|file| file.path.matches('/').count());
    read_imports(corpus, files, &name, |uses, ecosystem| {
        let is_passed_on = |import: &&Import| import.is_reexport || ecosystem == Ecosystem::Python;
        let wildcards = uses.imports.iter().filter(|import| import.is_wildcard);
        wildcards
            .filter(is_passed_on)
            .map(|import| origin(uses, import, &name.components))
            .collect()
    })
}

/// Returns the files that may import the first component of a name, with source code first.
fn files_naming(corpus: &Corpus, name: &WrittenName<'_>) -> Result<Vec<FileEntry>> {
    let select = |selector: FileSelector<'_>| corpus.index.files(selector, &FileFilter::default());
    let mut files = select(FileSelector::References(&term_of_use(name.first())))?;
    if !name.is_bare() {
        for term in import_terms_of_file(name.first()) {
            files.extend(select(FileSelector::References(&term))?);
        }
    }
    files.sort_by_cached_key(|file| FileRole::of(&file.path));
    // An alias has no term of its own, so only the text reveals it.
    for text in [format!("as {}", name.first()), format!(": {}", name.first())] {
        if files.len() < MAX_FILES {
            let lower_case = text.to_ascii_lowercase();
            let windows = lower_case.as_bytes().array_windows().copied();
            let trigrams = &TrigramQuery::All(windows.map(TrigramQuery::Trigram).collect());
            files.extend(select(FileSelector::Matches {
                trigrams,
                regex: &regex::escape(&text),
                multiline: false,
            })?);
        }
    }
    Ok(files)
}

/// Collects what `origins_in` finds in each file, ordered by the number of files.
fn read_imports(
    corpus: &Corpus,
    files: Vec<FileEntry>,
    name: &WrittenName<'_>,
    origins_in: impl Fn(&Uses, Ecosystem) -> Vec<Origin>,
) -> Result<Vec<ImportedName>> {
    let mut importers = IndexMap::<_, Vec<String>>::new();
    for file in files.into_iter().unique_by(|file| file.key).take(MAX_FILES) {
        check_cancelled()?;
        let record = corpus.index.file(file.key)?;
        let Some(ecosystem) = Ecosystem::of_language(&record.language) else { continue };
        for (module, path) in origins_in(&record.uses()?, ecosystem).into_iter().unique() {
            if !path.is_empty() && !is_relative(&module) {
                importers.entry((ecosystem, module, path)).or_default().push(file.path.clone());
            }
        }
    }
    let by_use = importers.into_iter().sorted_by_key(|(_, files)| Reverse(files.len()));
    let imported = by_use.map(|((ecosystem, module, path), mut files)| {
        let is_default_export = path == [DEFAULT];
        ImportedName {
            ecosystem: Some(ecosystem),
            module,
            // If the export is not found, it may be defined under the name that importers give it.
            path: if is_default_export { to_strings(&[name.first()]) } else { path },
            importer: files.swap_remove(0),
            is_bare: name.is_bare(),
            is_default_export,
        }
    });
    Ok(imported.collect())
}

fn is_relative(module: &str) -> bool {
    let first = module.split("::").next().unwrap_or(module);
    module.starts_with(['.', '/']) || ["", "crate", "self", "super"].contains(&first)
}

/// Returns the origins of the imports that bind the first component of `name`.
fn bindings(uses: &Uses, ecosystem: Ecosystem, name: &WrittenName<'_>) -> Vec<Origin> {
    let is_first = |id| uses.names.get(id) == name.first();
    let members = &name.components[1..];
    let binding = uses.imports.iter().filter(|import| !import.is_wildcard);
    let binding = binding.filter(|import| is_first(import.alias) || is_first(import.name));
    let mut origins: Vec<_> = binding.map(|import| origin(uses, import, members)).collect();
    for (_, path) in origins.iter_mut().filter(|_| ecosystem == Ecosystem::Npm) {
        if path.is_empty() {
            path.push(DEFAULT.to_owned());
        }
    }
    origins
}

/// Returns where one file may have `name` from.
fn origins(uses: &Uses, ecosystem: Ecosystem, name: &WrittenName<'_>) -> Vec<Origin> {
    let is_first = |id| uses.names.get(id) == name.first();
    let members = &name.components[1..];
    let mut origins = bindings(uses, ecosystem, name);
    let sites = uses.sites.iter().map(|site| site.expr).unique();
    for expr in sites.filter(|expr| is_first(uses.name_of(*expr))) {
        if let SymbolExpr::Free(_) | SymbolExpr::Scoped(..) = uses.expr(expr) {
            let wildcards = uses.imports.iter().filter(|import| import.is_wildcard);
            origins.extend(wildcards.map(|import| origin(uses, import, &name.components)));
        } else if let Some((module, mut path)) = origin_of_expr(uses, ecosystem, expr) {
            path.extend(to_strings(members));
            origins.push((module, path));
        }
    }
    origins
}

/// Returns the origin of the `members` of what an import names.
fn origin(uses: &Uses, import: &Import, members: &[&str]) -> Origin {
    let module = uses.names.get(import.module);
    let imported = Some(uses.names.get(import.name)).filter(|name| !["", DEFAULT].contains(name));
    let path = imported.into_iter().chain(members.iter().copied()).map(str::to_owned);
    // Rust's `use serde_json as json` imports a name from no module.
    match imported {
        Some(name) if module.is_empty() => (name.to_owned(), to_strings(members)),
        _ => (module.to_owned(), path.collect()),
    }
}

/// Follows a chain such as `yaml.Unmarshal` or `new Pencil().draw` to the import at its start.
fn origin_of_expr(uses: &Uses, ecosystem: Ecosystem, mut id: SymbolExprId) -> Option<Origin> {
    let mut members = Vec::new();
    let mut is_in_path = false;
    loop {
        let inner = match uses.expr(id) {
            expr @ (SymbolExpr::Member(owner, name) | SymbolExpr::Qualified(owner, name)) => {
                is_in_path = matches!(expr, SymbolExpr::Qualified(..));
                members.insert(0, uses.names.get(name));
                owner
            }
            SymbolExpr::Unary(Operator::Instance | Operator::New, inner)
            | SymbolExpr::Generic(inner, _)
            | SymbolExpr::Call(inner, _) => inner,
            SymbolExpr::Imported(index) => {
                return Some(origin(uses, uses.imports.get(index as usize)?, &members));
            }
            // Rust needs no import for a path that starts with the name of a crate.
            SymbolExpr::Free(name) if is_in_path && ecosystem == Ecosystem::Cargo => {
                return Some((uses.names.get(name).to_owned(), to_strings(&members)));
            }
            _ => return None,
        };
        id = Some(inner).filter(|inner| *inner < id)?;
    }
}

fn to_strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}
