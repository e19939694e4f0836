//! Finds the paragraph of a README that says what the project is.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use xerj_format::lookup::{Directory, FileFilter, FileSelector};

use super::folders::shared_folder;
use crate::{Corpus, Result};

const MAX_ABOUT_BYTES: usize = 240;
/// The length of the start of a README in which the paragraph is sought.
const MAX_SEARCHED_BYTES: usize = 16 << 10;

/// The first words of a paragraph that sends the reader elsewhere and describes nothing.
const REFERRALS: [&str; 5] = ["Check out ", "Join ", "Please ", "See ", "Visit "];

/// Matches the markup that has no prose: comments, code blocks, titles in HTML, images and tags.
static NOT_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    let blocks = r"<!--.*?-->|```.*?```|<h\d.*?</h\d>";
    let image = r"!\[[^\]]*\](\([^)]*\)|\[[^\]]*\])?";
    let tag = r"</?[a-zA-Z]+(\s[^>]*)?/?>";
    Regex::new(&format!("(?s){blocks}|{image}|{tag}")).expect("the regex is valid")
});

/// Matches a link in Markdown or reStructuredText, and captures its text.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])?|`([^`<]*) <[^>]*>`_+")
        .expect("the regex is valid")
});

/// Returns the first paragraph of prose in the top-level README.
pub(super) fn opening(corpus: &Corpus, directories: &[Directory]) -> Result<Option<String>> {
    let root = shared_folder(directories);
    let at_root = directories.iter().filter(|directory| directory.path == root);
    let readmes = at_root.filter_map(|directory| directory.readme.as_ref());
    let Some(path) = readmes.min_by_key(|path| (path.len(), *path)) else { return Ok(None) };
    let parts = corpus.index.files(FileSelector::Path(path), &FileFilter::default())?;
    let Some(readme) = parts.first() else { return Ok(None) };
    let text = corpus.index.file(readme.key)?.text()?;
    Ok(first_prose(&text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)]))
}

/// Returns the first paragraph that is not a title, a row of badges or links, or other markup.
fn first_prose(text: &str) -> Option<String> {
    let text = NOT_PROSE.replace_all(text, "");
    let lines = text.lines().map(str::trim).collect_vec();
    let paragraphs = lines.split(|line| line.is_empty() || line.starts_with('#'));
    let is_underline = |line: &&str| line.starts_with("===") || line.starts_with("---");
    let mut paragraphs = paragraphs.map(|lines| {
        let start = lines.iter().rposition(is_underline).map_or(0, |underline| underline + 1);
        lines[start..].join(" ")
    });
    let paragraph = paragraphs.find(|paragraph| is_prose(paragraph))?;
    Some(shorten(LINK.replace_all(&paragraph, "$1$2").trim_start_matches(['>', ' '])))
}

fn is_prose(paragraph: &str) -> bool {
    let without_links = LINK.replace_all(paragraph, "");
    let words = without_links.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    // Chinese and Japanese have no spaces to count words by.
    let is_long = words.count() >= 4 || without_links.len() - without_links.chars().count() >= 30;
    let text = LINK.replace_all(paragraph, "$1$2");
    let start = text.trim_start_matches(['*', '_', '>', ' ', '`', '[']);
    let is_referral = REFERRALS.iter().any(|words| start.starts_with(words));
    is_long && !is_referral && start.starts_with(char::is_alphabetic)
}

/// Joins a paragraph into one line, and cuts it to `MAX_ABOUT_BYTES`, at the end of a sentence if
/// possible.
fn shorten(paragraph: &str) -> String {
    let words = paragraph.split_whitespace().join(" ");
    if words.len() <= MAX_ABOUT_BYTES {
        return words;
    }
    let head = &words[..words.floor_char_boundary(MAX_ABOUT_BYTES)];
    match head.rfind(". ") {
        Some(end) => head[..=end].to_owned(),
        None => format!("{head}…"),
    }
}
