//! Finds the commit that introduced a definition.
//!
//! The oldest commit of its lines is often another one, because lines are followed on to whatever
//! they replaced. The search therefore ends where the lines stop having the definition's name.

use xerj_git::{CommitId, History, LogEntry};

/// Returns the commit in which `name` first appears, given all the commits of the lines of its
/// definition with the newest first. It takes no more of them than it needs.
pub(super) fn introducing_commit(
    history: &History,
    name: &str,
    entries: impl Iterator<Item = LogEntry>,
) -> Option<CommitId> {
    let has_name =
        |entry: &LogEntry| history.followed_text(entry).is_some_and(|text| has_word(&text, name));
    entries.take_while(has_name).last().map(|entry| entry.id)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(is_in_word) && !text[start + word.len()..].starts_with(is_in_word)
    })
}
