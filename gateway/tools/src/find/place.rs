//! The rules that need only a file's path.

use xerj_proto::path::file_name;

use super::question::Question;
use super::score::Score;
use super::topics::Topics;
use crate::role::Role;

/// A topic in the file's name, beside one in the passage's text.
const FILE_NAME: f32 = 0.7;
/// And again, by the share of the name that the question accounts for.
const WHOLE_FILE_NAME: f32 = 0.7;
const FOLDER: f32 = 0.5;

const DOCUMENTATION: f32 = 0.65;
const EXAMPLE: f32 = 0.5;
const TEST: f32 = 0.4;
const NOT_WRITTEN_HERE: f32 = 0.35;
const SUPERSEDED: f32 = 0.7;
const DECLARATIONS: f32 = 0.7;

/// Files that stand for their folder.
const FOLDER_FILES: [&str; 5] = ["__init__", "index", "init", "main", "mod"];
const SUPERSEDED_NAMES: [&str; 5] = ["compat", "deprecated", "legacy", "obsolete", "old"];
const HISTORY_FILES: [&str; 5] = ["changelog", "changes", "history", "news", "releases"];

pub(super) fn apply(path: &str, question: &Question<'_>, topics: &Topics, score: &mut Score) {
    let (folders, name) = folders_and_name(path);
    let (in_name, mut in_folders) = (topics.cover(name), topics.cover(folders));
    let share = FILE_NAME + WHOLE_FILE_NAME * in_name.share;
    score.add("words in the file's name", share * in_name.weight());
    in_folders.matches.retain(|(topic, _)| in_name.matches.iter().all(|(known, _)| known != topic));
    score.add("words in the folders' names", FOLDER * in_folders.weight());

    apply_role(Role::of(path), question, score);
    let is_one_of = |name: &str, names: &[&str]| {
        names.iter().any(|known| known.eq_ignore_ascii_case(name.trim_start_matches('_')))
    };
    let is_superseded = path.split(['/', '.']).any(|name| is_one_of(name, &SUPERSEDED_NAMES));
    let is_history = Role::of(path) == Role::Documentation && is_one_of(name, &HISTORY_FILES);
    let asks_for_the_past = || {
        question.mentions(&["chang", "changelog", "compat", "deprec", "legaci", "old", "releas"])
    };
    if (is_superseded || is_history) && !asks_for_the_past() {
        score.scale("about earlier versions", SUPERSEDED);
    }
    if [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|ending| path.ends_with(ending)) {
        score.scale("only declarations", DECLARATIONS);
    }
}

/// What is not source ranks lower, unless the question asks for its kind.
pub(super) fn apply_role(role: Role, question: &Question<'_>, score: &mut Score) {
    let (reason, factor, asked_by): (_, _, &[&str]) = match role {
        Role::Source => return,
        Role::Documentation => {
            ("documentation", DOCUMENTATION, &["doc", "document", "guid", "readm", "tutori"])
        }
        Role::Example => ("an example", EXAMPLE, &["bench", "benchmark", "demo", "exampl"]),
        Role::Test => ("a test", TEST, &["fixtur", "mock", "spec", "test"]),
        Role::Vendored => ("vendored", NOT_WRITTEN_HERE, &["vendor"]),
        Role::Generated => ("generated", NOT_WRITTEN_HERE, &["lockfil", "minifi"]),
    };
    if !question.mentions(asked_by) {
        score.scale(reason, factor);
    }
}

/// The name is without its extension.
fn folders_and_name(path: &str) -> (&str, &str) {
    let folders_of = |path: &str| path.len().saturating_sub(file_name(path).len() + 1);
    let (folders, name) = (&path[..folders_of(path)], file_name(path));
    let name = name.rsplit_once('.').map_or(name, |(name, _)| name);
    if FOLDER_FILES.contains(&name) && !folders.is_empty() {
        return (&folders[..folders_of(folders)], file_name(folders));
    }
    (folders, name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_stands_for_its_folder_has_its_name() {
        assert_eq!(folders_and_name("src/net/tcp.rs"), ("src/net", "tcp"));
        assert_eq!(folders_and_name("src/net/mod.rs"), ("src", "net"));
        assert_eq!(folders_and_name("index.js"), ("", "index"));
    }
}
