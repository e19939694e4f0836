//! The terms of a file's `references` field.
//!
//! The field has a term for each name that the file uses, and a marked term for each import. The
//! number of files that have a term shows how often a symbol or a file is referenced.

use std::borrow::Cow;

use crate::uses::{Import, Uses};

/// The term of a source file whose uses were not extracted, or only in part.
pub const UNREAD_TERM: &str = "\u{2}";
/// The character with which the term of an import starts.
pub const IMPORT_MARK: char = '\u{1}';

/// An import may use one of these extensions for a file that has another, as `./a.js` does for
/// `a.ts`.
const SCRIPT_EXTENSIONS: &[&str] = &["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"];
/// After a dot, these words are file extensions. Any other word is the last component of a dotted
/// module path.
const EXTENSIONS: &[&str] = &[
    "astro", "bash", "c", "cc", "cmake", "cpp", "css", "cuh", "dart", "def", "erl", "ex", "exs",
    "f", "f90", "fs", "fsx", "gql", "gradle", "graphql", "groovy", "h", "hh", "hpp", "hrl", "hxx",
    "inc", "inl", "jl", "json", "lua", "m", "mdx", "mk", "ml", "nix", "php", "pl", "pm", "proto",
    "ps1", "psd1", "psm1", "r", "rb", "scss", "sh", "sol", "sql", "svelte", "tcc", "vue", "zig",
];
/// A file with one of these stems is imported by the name of its directory.
const DIRECTORY_MODULE_STEMS: &[&str] = &["__init__", "default", "index", "init", "lib", "mod"];

/// Returns the term of the files that use `name`. It is in lower case, because some languages
/// ignore case.
pub fn term_of_use(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_uppercase) { name.to_lowercase().into() } else { name.into() }
}

/// Returns the terms of the files that may import the file at `path`. Files with the same name
/// share these terms.
pub fn import_terms_of_file(path: &str) -> Vec<String> {
    let mut components = path.rsplit('/');
    let name = components.next().unwrap_or(path);
    let directory = components.next();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let stem = stem.strip_suffix(".d").unwrap_or(stem);
    let names = match (extension, directory) {
        ("c" | "cc" | "cpp" | "h" | "hh" | "hpp", _) => vec![name],
        ("go" | "tf", Some(directory)) => vec![directory],
        (_, Some(directory)) if DIRECTORY_MODULE_STEMS.contains(&stem) => {
            vec![name, stem, directory]
        }
        _ => vec![name, stem],
    };
    let mut terms: Vec<_> = names.into_iter().map(import_term).collect();
    terms.sort();
    terms.dedup();
    terms
}

/// Returns the term for an imported name. `ShopCart`, `shop_cart` and `shop-cart` share a term,
/// because a module and its file often follow different naming conventions.
fn import_term(name: &str) -> String {
    let letters = name
        .chars()
        .filter(|character| !matches!(character, '_' | '-'))
        .flat_map(char::to_lowercase);
    let mut term = String::with_capacity(name.len() + 1);
    term.extend([IMPORT_MARK].into_iter().chain(letters));
    term
}

/// Returns the last component of a module path. That is `c` for `a.b.c`, `a::b::c` and `./b/c.js`,
/// `c.h` for `b/c.h`, and empty for `..`.
pub fn last_component<'a>(module: &'a str, language: &str) -> &'a str {
    let name = module.trim_end_matches('/').rsplit(['/', '\\', ':']).next().unwrap_or(module);
    let Some((stem, last)) = name.rsplit_once('.') else { return name };
    let is_dotted = matches!(
        language,
        "csharp"
            | "elixir"
            | "haskell"
            | "java"
            | "kotlin"
            | "ocaml"
            | "python"
            | "razor"
            | "scala"
    );
    if is_dotted || last.is_empty() {
        last
    } else if SCRIPT_EXTENSIONS.contains(&last) {
        stem
    } else if module.contains('/')
        || EXTENSIONS.iter().any(|extension| extension.eq_ignore_ascii_case(last))
    {
        name
    } else {
        last
    }
}

impl Uses {
    /// Returns the distinct terms of the file at `path`.
    pub fn terms(&self, path: &str, language: &str) -> Vec<String> {
        let mut has_site = vec![false; self.exprs.len()];
        for site in &self.sites {
            if let Some(has_site) = has_site.get_mut(site.expr as usize) {
                *has_site = true;
            }
        }
        let used_exprs = (0..).zip(has_site).filter(|(_, has_site)| *has_site);
        let site_names = used_exprs.map(|(expr, _)| self.name_of(expr));
        let mut is_used = vec![false; self.names.ends.len()];
        for name in site_names.chain(self.imports.iter().map(|import| import.name)) {
            if let Some(is_used) = is_used.get_mut(name as usize) {
                *is_used = true;
            }
        }
        let used =
            self.names.iter().zip(is_used).filter(|(name, is_used)| *is_used && !name.is_empty());
        let mut terms: Vec<_> = used.map(|(name, _)| term_of_use(name).into_owned()).collect();

        let imported =
            self.imports.iter().flat_map(|import| self.import_terms(import, path, language));
        let mut imported: Vec<_> = imported.collect();
        imported.sort_unstable();
        imported.dedup();
        terms.extend(imported);
        terms
    }

    /// Returns the terms of one import: one for its module, and one for its name if that may be a
    /// module too.
    pub fn import_terms(&self, import: &Import, path: &str, language: &str) -> Vec<String> {
        let module = self.names.get(import.module);
        let last = match last_component(module, language) {
            "" => relative_import_directory(module, path, language),
            last => last,
        };
        let name = match language {
            "angular" | "astro" | "javascript" | "mdx" | "svelte" | "tsx" | "typescript"
            | "vue" => "",
            _ => self.names.get(import.name),
        };
        [last, name].into_iter().filter(|name| !name.is_empty()).map(import_term).collect()
    }
}

/// Returns the name of the directory that a relative import such as `..` refers to, from the file
/// at `path`.
fn relative_import_directory<'a>(module: &str, path: &'a str, language: &str) -> &'a str {
    let (levels, fallback) = match language {
        _ if module.is_empty() => return "",
        "python" => (module.len(), "__init__"),
        _ => (module.matches("..").count() + 1, "index"),
    };
    path.rsplit('/').nth(levels).unwrap_or(fallback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_has_a_term_of_the_file_that_it_names() {
        for (module, language, path) in [
            ("shop.tax", "python", "src/shop/tax.py"),
            ("shop", "python", "shop/__init__.py"),
            ("./tax.js", "typescript", "tax.ts"),
            ("./tax.service", "typescript", "tax.service.ts"),
            ("linux/fs.h", "c", "include/linux/fs.h"),
            ("example.com/shop/tax", "go", "tax/rates.go"),
            ("Shop.TaxRate", "elixir", "lib/shop/tax_rate.ex"),
        ] {
            let term = import_term(last_component(module, language));
            assert!(import_terms_of_file(path).contains(&term), "{module}");
        }
    }
}
