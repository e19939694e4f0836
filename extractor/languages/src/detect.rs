//! Detects the language of a file.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::languages::document_language;
use crate::{Language, all_languages};

/// The number of leading bytes that content detection examines. This is enough to get past a
/// licence and a long opening comment.
const SNIFFED_BYTES: usize = 32 * 1024;

/// The languages, indexed by the file names, extensions and interpreters that they claim.
#[derive(Default)]
struct LanguageIndex {
    by_file_name: HashMap<&'static str, &'static Language>,
    by_extension: HashMap<&'static str, &'static Language>,
    by_shared_extension: HashMap<&'static str, Vec<&'static Language>>,
    by_interpreter: HashMap<&'static str, &'static Language>,
}

static INDEX: LazyLock<LanguageIndex> = LazyLock::new(|| {
    let mut index = LanguageIndex::default();
    for &language in all_languages() {
        index.by_file_name.extend(language.file_names.iter().map(|&name| (name, language)));
        index.by_extension.extend(language.extensions.iter().map(|&name| (name, language)));
        index.by_interpreter.extend(language.interpreters.iter().map(|&name| (name, language)));
        for extension in language.shared_extensions.iter().flat_map(|(extensions, _)| *extensions) {
            index.by_shared_extension.entry(extension).or_default().push(language);
        }
    }
    index
});

/// Returns the language of the file at `path`, whose content is `text`. The path is separated by
/// `/`.
///
/// The exact file name is tried first, then the extension, and then the shebang line. If several
/// languages share an extension, the content decides between them.
pub fn detect(path: &str, text: &str) -> Option<&'static Language> {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let head = &text[..text.floor_char_boundary(SNIFFED_BYTES)];
    let head = head.trim_start_matches('\u{feff}');
    let by_name = INDEX.by_file_name.get(file_name).copied();
    by_name
        .or_else(|| {
            let (_, extension) = file_name.rsplit_once('.')?;
            by_extension(extension, head)
                .or_else(|| by_extension(&extension.to_ascii_lowercase(), head))
        })
        .or_else(|| by_shebang(head))
}

/// Returns the language of a document that uses code, which is an MDX file or an Angular template.
/// [`detect()`] recognises neither, because they are not source files.
pub fn detect_in_document(path: &str, text: &str) -> Option<&'static Language> {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    document_language(file_name, &text[..text.floor_char_boundary(SNIFFED_BYTES)])
}

fn by_extension(extension: &str, head: &str) -> Option<&'static Language> {
    let mut candidates = INDEX.by_shared_extension.get(extension).into_iter().flatten();
    candidates
        .find(|language| language.shared_extensions.is_some_and(|(_, looks_like)| looks_like(head)))
        .or_else(|| INDEX.by_extension.get(extension))
        .copied()
}

fn by_shebang(head: &str) -> Option<&'static Language> {
    let command = head.strip_prefix("#!")?.lines().next()?;
    let program = command
        .split_whitespace()
        .filter(|word| !word.starts_with('-') && !word.contains('='))
        .filter_map(|word| word.rsplit('/').next())
        .find(|&program| program != "env")?;
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    INDEX.by_interpreter.get(program).or_else(|| INDEX.by_interpreter.get(unversioned)).copied()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn names_extensions_and_shebangs_decide() {
        for (path, text, expected) in [
            ("src/lib.rs", "", Some("rust")),
            ("OLD/MAIN.PY", "", Some("python")),
            ("tools/SConstruct", "", Some("python")),
            ("bin/tool", "#!/usr/bin/env -S LANG=C python3.12 -u\r\n", Some("python")),
            ("bin/tool.cgi", "\u{feff}#! /usr/bin/python\n", Some("python")),
            ("bin/tool", "#!", None),
            ("lib.rs/README", "", None),
            ("", "", None),
        ] {
            assert_eq!(detect(path, text).map(Language::name), expected, "{path}: {text}");
        }
    }

    #[test]
    fn no_two_languages_claim_the_same_name() {
        let mut seen = HashSet::new();
        for language in all_languages() {
            let lists = [language.extensions, language.file_names, language.interpreters];
            for (list, claims) in lists.into_iter().enumerate() {
                for claim in claims {
                    assert!(seen.insert((list, claim)), "{language:?} claims {claim} again");
                }
            }
        }
    }
}
