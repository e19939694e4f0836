//! The terms of a file's `references` field: each name that it uses, and a marked one for each
//! import. The number of files that have a term says how much a symbol or a file is referred to.

use std::borrow::Cow;

use crate::uses::{Import, Uses};

/// Source code whose uses were not read, or not all, has this term.
pub const UNREAD_TERM: &str = "\u{2}";
/// The terms of imports start with this.
pub const IMPORT_MARK: char = '\u{1}';

/// An import may name a file by one of these that has another, as `./a.js` names `a.ts`.
const SCRIPT_EXTENSIONS: &[&str] = &["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"];
/// After a dot these end a file's name, and any other word is the last part of a dotted module.
const EXTENSIONS: &[&str] = &[
    "bash", "c", "cc", "cmake", "cpp", "css", "cuh", "dart", "def", "erl", "ex", "exs", "f", "f90",
    "fs", "fsx", "gql", "gradle", "graphql", "groovy", "h", "hh", "hpp", "hrl", "hxx", "inc",
    "inl", "jl", "json", "lua", "m", "mk", "ml", "nix", "php", "pl", "pm", "proto", "ps1", "psd1",
    "psm1", "r", "rb", "scss", "sh", "sol", "sql", "svelte", "tcc", "vue", "zig",
];
/// A file of one of these names is imported by the name of its folder.
const FOLDER_STEMS: &[&str] = &["__init__", "default", "index", "init", "lib", "mod"];

/// The term of the files that use `name`. Case does not count, since some languages ignore it.
pub fn term_of_use(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_uppercase) { name.to_lowercase().into() } else { name.into() }
}

/// The terms of the files that may import the file at `path`. Files of one name share them.
pub fn import_terms_of_file(path: &str) -> Vec<String> {
    let mut components = path.rsplit('/');
    let (name, folder) = (components.next().unwrap_or(path), components.next());
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let stem = stem.strip_suffix(".d").unwrap_or(stem);
    let names = match (extension, folder) {
        ("c" | "cc" | "cpp" | "h" | "hh" | "hpp", _) => vec![name],
        ("go" | "tf", Some(folder)) => vec![folder],
        (_, Some(folder)) if FOLDER_STEMS.contains(&stem) => vec![name, stem, folder],
        _ => vec![name, stem],
    };
    let mut terms: Vec<_> = names.into_iter().map(import_term).collect();
    terms.sort();
    terms.dedup();
    terms
}

/// `ShopCart`, `shop_cart` and `shop-cart` are one, as a module and its file are often spelt apart.
fn import_term(name: &str) -> String {
    let letters = name.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase);
    let mut term = String::with_capacity(name.len() + 1);
    term.extend([IMPORT_MARK].into_iter().chain(letters));
    term
}

/// `c` of `a.b.c`, `a::b::c` or `./b/c.js`, and `c.h` of `b/c.h`. Empty for `..`.
pub fn last_component<'a>(module: &'a str, language: &str) -> &'a str {
    let name = module.trim_end_matches('/').rsplit(['/', '\\', ':']).next().unwrap_or(module);
    let Some((stem, last)) = name.rsplit_once('.') else { return name };
    let is_dotted = matches!(
        language,
        "csharp" | "elixir" | "haskell" | "java" | "kotlin" | "ocaml" | "python" | "scala"
    );
    if is_dotted || last.is_empty() {
        last
    } else if SCRIPT_EXTENSIONS.contains(&last) {
        stem
    } else if module.contains('/') || EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(last)) {
        name
    } else {
        last
    }
}

impl Uses {
    /// The distinct terms of the file at `path`.
    pub fn terms(&self, path: &str, language: &str) -> Vec<String> {
        let mut is_used = vec![false; self.names.ends.len()];
        let of_meanings = (0..self.meanings.len() as u32).map(|meaning| self.name_of(meaning));
        let mut has_site = vec![false; self.meanings.len()];
        for site in &self.sites {
            has_site.get_mut(site.meaning as usize).into_iter().for_each(|it| *it = true);
        }
        let of_sites = of_meanings.zip(has_site).filter_map(|(name, has)| has.then_some(name));
        for name in of_sites.chain(self.imports.iter().map(|import| import.name)) {
            is_used.get_mut(name as usize).into_iter().for_each(|it| *it = true);
        }
        let used = self.names.iter().zip(is_used).filter(|(name, is)| *is && !name.is_empty());
        let mut terms: Vec<_> = used.map(|(name, _)| term_of_use(name).into_owned()).collect();

        let imported = self.imports.iter().flat_map(|it| self.import_terms(it, path, language));
        let mut imported: Vec<_> = imported.collect();
        imported.sort_unstable();
        imported.dedup();
        terms.extend(imported);
        terms
    }

    /// The terms of one import: of its module, and of its name where that may be a module too.
    pub fn import_terms(&self, import: &Import, path: &str, language: &str) -> Vec<String> {
        let module = self.names.get(import.module);
        let last = match last_component(module, language) {
            "" => folder_named_by_dots(module, path, language),
            last => last,
        };
        let name = match language {
            "javascript" | "svelte" | "tsx" | "typescript" | "vue" => "",
            _ => self.names.get(import.name),
        };
        [last, name].into_iter().filter(|name| !name.is_empty()).map(import_term).collect()
    }
}

/// The name of the folder that `..` means in the file at `path`.
fn folder_named_by_dots<'a>(module: &str, path: &'a str, language: &str) -> &'a str {
    let (levels, top) = match language {
        _ if module.is_empty() => return "",
        "python" => (module.len(), "__init__"),
        _ => (module.matches("..").count() + 1, "index"),
    };
    path.rsplit('/').nth(levels).unwrap_or(top)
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
