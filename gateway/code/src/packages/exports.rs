//! Finds what an npm package exports under a name that none of its definitions has.
//!
//! A default export has no name of its own, and a bundler renames what it exports. The search
//! starts at the package's entry point, and follows exports from file to file.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::uses::{FactKind, Import, SymbolExpr, Uses};
use xerj_proto::{Package, Symbol};
use xerj_resolve::{Resolver, SourceFile, SourceIndex, Sources};

use crate::Result;
use crate::definitions::FoundDefinition;
use crate::scope::FolderScope;
use crate::source_index::CorpusIndex;
use crate::symbol_name::NameMatch;

/// The name of a module's default export, which for CommonJS is `module.exports`.
pub(super) const DEFAULT: &str = "default";

/// The number of exports that one search visits.
const MAX_STEPS: usize = 200;

/// The extensions of type declarations, each with that of the code that they describe.
const DECLARATIONS: [(&str, &str); 3] = [(".d.ts", ".js"), (".d.mts", ".mjs"), (".d.cts", ".cjs")];

/// The fields of `package.json` that name code, even where `exports` starts with declarations.
#[derive(Default, Deserialize)]
struct Manifest {
    module: Option<String>,
    main: Option<String>,
}

/// The definition or the statement that gives an export its value.
struct Export {
    path: String,
    symbol: Symbol,
}

struct ExportSearch<'a> {
    index: &'a CorpusIndex<'a>,
    sources: &'a Sources<'a>,
    /// The paths and names that have been visited, because modules may import each other.
    visited: FxHashSet<(String, String)>,
}

/// Returns what the packages among `scopes` export as `name`. A default export is asked for as
/// `default`, as `MODULE.default` or by the package's name. Any other name is looked up only if
/// `is_defined` is false.
pub(crate) fn exported_definitions<'a>(
    scopes: &[FolderScope<'a>],
    name: &str,
    is_defined: bool,
) -> Result<Vec<FoundDefinition<'a>>> {
    let mut packages = scopes.iter().filter_map(|scope| scope.corpus.folder.package());
    let (subpath, name) = match name.strip_suffix(".default") {
        Some(module) => (subpath_of(module), DEFAULT),
        None if name == DEFAULT => ("", DEFAULT),
        None if is_defined => return Ok(Vec::new()),
        None if packages.any(|package| package.name == name) => ("", DEFAULT),
        None => ("", name),
    };
    let mut found = Vec::new();
    for FolderScope { corpus, filter } in scopes {
        let is_npm = |package: &&Package| package.location.contains("node_modules/");
        let Some(package) = corpus.folder.package().filter(is_npm) else { continue };
        let index = CorpusIndex::new(corpus);
        let sources = Sources::new(&index, &corpus.sources);
        let mut search =
            ExportSearch { index: &index, sources: &sources, visited: FxHashSet::default() };
        let export = search.in_package(package, subpath, name);
        index.check()?;
        let Some(Export { path, symbol }) = export else { continue };
        if let Some(file) = corpus.index.files(FileSelector::Path(&path), filter)?.pop() {
            let name_match = NameMatch::Exact;
            found.push(FoundDefinition { corpus, file, symbol, position: 0, name_match });
        }
    }
    Ok(found)
}

/// Returns the `fp/map` of `lodash/fp/map`.
fn subpath_of(module: &str) -> &str {
    let name_length = if module.starts_with('@') { 2 } else { 1 };
    module.splitn(name_length + 1, '/').nth(name_length).unwrap_or_default()
}

impl ExportSearch<'_> {
    /// Tries the entry points for `subpath`, with code before type declarations.
    fn in_package(&mut self, package: &Package, subpath: &str, name: &str) -> Option<Export> {
        let manifest_path = format!("{}/package.json", package.location);
        let text = self.index.text(&manifest_path).filter(|_| subpath.is_empty());
        let Manifest { module, main } =
            text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let by_name = format!("{}/{subpath}", package.name).trim_end_matches('/').to_owned();
        let paths = module.iter().chain(&main).map(String::as_str).chain([subpath]);
        let specifiers = [by_name].into_iter().chain(paths.map(|path| format!("./{path}")));
        let mut entries = specifiers
            .flat_map(|specifier| self.resolve(&manifest_path, &specifier))
            .flat_map(|path| code_of_declarations(&path).into_iter().chain([path]))
            .collect_vec();
        entries.sort_by_key(|path| code_of_declarations(path).is_some());
        entries.iter().find_map(|path| self.in_file(path, name))
    }

    /// Returns the files that a script at `importer` would get for a module specifier.
    fn resolve(&self, importer: &str, specifier: &str) -> Vec<String> {
        let mut uses = Uses::default();
        uses.names.push("");
        let import = Import { module: uses.names.push(specifier), ..Import::default() };
        let script = Arc::new(SourceFile::new(None, importer, "javascript", uses, Vec::new));
        Resolver::new(self.sources).resolved_files(&script, &import).unwrap_or_default()
    }

    fn in_file(&mut self, path: &str, name: &str) -> Option<Export> {
        if self.visited.len() >= MAX_STEPS || !self.visited.insert((path.into(), name.into())) {
            return None;
        }
        let indexed = self.index.select(FileSelector::Path(path), &FileFilter::default());
        let file = self.sources.file(indexed.first()?.id)?;
        // Compilers assign `void 0` to each export first, so the last assignment counts.
        let facts = file.facts_about(FactKind::Export, name, 0);
        let Some(fact) = facts.max_by_key(|fact| fact.line) else {
            let passes_on = |import: &&Import| {
                import.is_reexport && (import.is_wildcard || file.local_name(import) == name)
            };
            let mut reexports = file.uses.imports.iter().filter(passes_on);
            return reexports.find_map(|import| self.in_import(&file, import, name));
        };
        if let SymbolExpr::Imported(position) = file.uses.expr(fact.object) {
            return self.in_import(&file, file.uses.imports.get(position as usize)?, name);
        }
        let symbol = match file.defined(fact.object) {
            Some(definition) => definition.symbol().clone(),
            None => statement_at(&self.index.text(path)?, fact.line, name),
        };
        Some(Export { path: path.to_owned(), symbol })
    }

    /// Follows an import that supplies the export `name` of a file.
    fn in_import(&mut self, file: &SourceFile, import: &Import, name: &str) -> Option<Export> {
        let imported = match file.name(import.name) {
            "" if import.is_wildcard => name,
            "" => DEFAULT,
            imported => imported,
        };
        let paths = self.resolve(file.path(), file.name(import.module));
        paths.iter().find_map(|path| self.in_file(path, imported))
    }
}

/// Returns the path of the code that a file of type declarations describes, if it is such a file.
fn code_of_declarations(path: &str) -> Option<String> {
    let mut extensions = DECLARATIONS.iter();
    extensions.find_map(|(own, code)| Some(format!("{}{code}", path.strip_suffix(own)?)))
}

/// Describes the statement that exports an anonymous value. No outline has it, so its end is told
/// from the indentation.
fn statement_at(text: &str, line: u32, name: &str) -> Symbol {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut lines = text.lines().zip(1..).skip(line.saturating_sub(1) as usize);
    let depth = lines.next().map_or(0, |(first, _)| indentation(first));
    let continues = |(next, _): &(&str, u32)| {
        let closes = next.trim_start().starts_with(['}', ')', ']']);
        indentation(next) > depth || (indentation(next) == depth && closes)
    };
    let last = lines.filter(|(next, _)| !next.trim().is_empty()).take_while(continues).last();
    Symbol {
        name: name.to_owned(),
        kind: "export".to_owned(),
        line,
        start_line: line,
        end_line: last.map_or(line, |(_, number)| number),
        ..Symbol::default()
    }
}
