//! Formats the paths of hits, and writes the warnings about indices that may be stale or
//! incomplete.

use itertools::Itertools;
use xerj_api::{Cites, ExclusionCount, IndexState, RunState, UnreadFile};
use xerj_proto::path::is_within;

use crate::render::audience::shell_word;
use crate::render::excerpt::clip;
use crate::render::listing::shorten;
use crate::render::{count, duration};

/// The number of warnings that are shown. With many folders, warnings about each would crowd out
/// the answer.
const MAX_NOTES: usize = 5;
const MAX_STALE_PATHS: usize = 3;
const MAX_NAMED_RULES: usize = 4;
const REASON_WIDTH: usize = 100;

/// A function that returns a warning if an index has one particular problem.
type StatusCheck = fn(&IndexState) -> Option<String>;

/// The data that an answer is based on, which decides which problems of an index are worth a
/// warning.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum AnswerBasis {
    OneFile,
    AllText,
    AllDefinitions,
}

/// The state of the folders that a request searched.
#[derive(Clone, Copy)]
pub(crate) struct SearchedFolders<'a> {
    states: &'a [IndexState],
    /// Whether the indices belong to more than one folder, or the caller works with several.
    are_several: bool,
}

impl<'a> SearchedFolders<'a> {
    pub(crate) fn new(states: &'a [IndexState]) -> Self {
        let mut folders =
            states.iter().filter(|state| !is_in_cache(state)).map(|state| &state.folder);
        let are_several =
            !folders.all_equal() || states.iter().any(|state| state.needs_absolute_paths);
        Self { states, are_several }
    }

    /// Returns the path to print for a hit. If several folders were searched, only an absolute path
    /// identifies the file, and `read` accepts such a path. The same holds for a file in the cache
    /// of a package manager.
    pub(crate) fn path(self, hit: &impl Cites) -> String {
        let (index, path) = hit.file();
        // A package is cited under the index of the folder that depends on it.
        let mut of_index = self.states.iter().filter(|state| state.index == index);
        let in_package = of_index.clone().find(|state| {
            state.package.as_ref().is_some_and(|package| is_within(path, &package.location))
        });
        match in_package.or_else(|| of_index.next()) {
            Some(state) if self.are_several || is_in_cache(state) => {
                format!("{}/{path}", state.folder.trim_end_matches('/'))
            }
            _ => path.to_owned(),
        }
    }

    /// Formats a path that the caller supplied in the same way as [`Self::path`].
    pub(crate) fn display_path(self, path: &str) -> &str {
        let only_folder =
            self.states.first().filter(|state| !self.are_several && !is_in_cache(state));
        only_folder
            .and_then(|state| path.strip_prefix(&state.folder)?.strip_prefix('/'))
            .unwrap_or(path)
    }

    /// Returns a line on the packages that were searched, and then the warnings that apply to an
    /// answer, with the most serious first.
    pub(crate) fn notes(self, basis: AnswerBasis) -> Vec<String> {
        let checks: &[StatusCheck] = match basis {
            AnswerBasis::OneFile => &[stale, unchecked],
            AnswerBasis::AllText => {
                &[stale, unchecked, unfinished, shards, behind, age, left_out, junk, archives]
            }
            AnswerBasis::AllDefinitions => &[
                stale, unchecked, unfinished, shards, behind, age, left_out, junk, archives,
                text_only,
            ],
        };
        let run_check = |(check, state): (&StatusCheck, &IndexState)| {
            let note = check(state)?;
            Some(match &state.package {
                Some(package) => format!("{}: {note}", package.name),
                None if self.are_several => format!("{}: {note}", state.folder),
                None => note,
            })
        };
        let mut notes: Vec<_> =
            checks.iter().cartesian_product(self.states).filter_map(run_check).collect();
        if notes.len() > MAX_NOTES + 1 {
            let more = notes.drain(MAX_NOTES..).count();
            notes.push(format!("{more} more such notes; name one index to see its own"));
        }
        searched_packages(self.states).into_iter().chain(notes).collect()
    }
}

fn is_in_cache(state: &IndexState) -> bool {
    state.package.as_ref().is_some_and(|package| package.in_cache)
}

/// Names the packages and the versions that answered.
fn searched_packages(states: &[IndexState]) -> Option<String> {
    let searched = states.iter().filter(|state| state.damage.is_none());
    let packages: Vec<_> = searched.filter_map(|state| state.package.as_ref()).collect();
    let names: Vec<_> = packages.iter().map(ToString::to_string).unique().collect();
    let noun = if names.len() == 1 { "package" } else { "packages" };
    let others = packages.iter().flat_map(|package| &package.others).unique().join(", ");
    let others = if others.is_empty() { others } else { format!("; also installed: {others}") };
    (!names.is_empty()).then(|| format!("searched the {noun} {}{others}", names.join(", ")))
}

/// Warns about cited files that have changed on disk.
fn stale(state: &IndexState) -> Option<String> {
    let named = state.stale.iter().take(MAX_STALE_PATHS).map(|path| shorten(path)).join(", ");
    let others = match state.stale.len().saturating_sub(MAX_STALE_PATHS) {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    (!named.is_empty())
        .then(|| format!("stale: {named}{others} changed on disk, so lines may differ; ask again"))
}

/// Warns that the index is damaged, or that its latest run has not completed.
fn unfinished(state: &IndexState) -> Option<String> {
    if let Some(damage) = &state.damage {
        return Some(format!("not searched, because {damage}"));
    }
    let progress = state.progress.as_ref().map(|progress| match progress.items_total {
        Some(total) => format!(" ({} of {})", progress.items_done, count(total, "file")),
        None => format!(" ({} so far)", count(progress.items_done, "file")),
    });
    match state.state {
        RunState::Completed => None,
        RunState::Running if state.searched_on_disk.is_some() => None,
        RunState::Running => Some(format!(
            "still indexing{}, so hits may be missing; ask again soon",
            progress.unwrap_or_default()
        )),
        RunState::Cancelled | RunState::Failed
            if state.unchecked || state.shard.is_some() || state.package.is_some() =>
        {
            Some(format!("the last run was not finished ({}), so hits may be missing", state.state))
        }
        RunState::Cancelled | RunState::Failed => Some(format!(
            "the last run was not finished ({}), so hits may be missing; {} resumes it",
            state.state,
            index_command(state)
        )),
    }
}

/// Warns that the node could not compare the cited files with the disk.
fn unchecked(state: &IndexState) -> Option<String> {
    state.unchecked.then(|| {
        "this node does not read all these files itself, so it could not check them against the \
         disk"
            .to_owned()
    })
}

/// Warns about shards whose indexing has not finished.
fn shards(state: &IndexState) -> Option<String> {
    let (first, rest) = state.unfinished_shards.split_first()?;
    let others =
        if rest.is_empty() { " is".into() } else { format!(" and {} more are", rest.len()) };
    Some(format!("shard {first}{others} not finished, so hits may be missing"))
}

/// Warns that a watched folder has changes that are not indexed yet.
fn behind(state: &IndexState) -> Option<String> {
    state
        .behind
        .then(|| "the latest changes on disk are not indexed yet; ask again soon".to_owned())
}

/// Reports how long ago the folder was last indexed or polled.
fn age(state: &IndexState) -> Option<String> {
    let age = duration(state.age_ms.filter(|_| state.searched_on_disk.is_none())?);
    if state.watched {
        return Some(format!("polled {age} ago, so later changes may be missing"));
    }
    if state.unchecked || state.shard.is_some() {
        return Some(format!("last indexed in full {age} ago"));
    }
    Some(format!("indexed {age} ago and not watched; {} updates it", index_command(state)))
}

/// Lists the rules that excluded files from the index.
fn left_out(state: &IndexState) -> Option<String> {
    let describe = |ExclusionCount { rule, count, example }: &ExclusionCount| {
        let others = if *count > 1 { format!(" +{}", count - 1) } else { String::new() };
        // The hint in parentheses is only useful to whoever starts a run, so it is dropped.
        let rule = rule
            .strip_suffix(')')
            .and_then(|rule| rule.rsplit_once(" ("))
            .map_or(rule.as_str(), |(name, _)| name);
        format!("{}{others} ({})", shorten(example), shorten(rule))
    };
    // Files that may hold secrets come first, because nothing in the folder shows that they are
    // excluded.
    let rules = state.left_out.iter().sorted_by_key(|counted| !counted.rule.contains("secrets"));
    let named = rules.take(MAX_NAMED_RULES).map(describe).join(", ");
    let others = match state.left_out.len().saturating_sub(MAX_NAMED_RULES) {
        0 => String::new(),
        others => format!(", and by {}", count(others as u64, "more rule")),
    };
    (!named.is_empty()).then(|| format!("not searched: {named}{others}"))
}

/// Reports the files that could not be read.
fn junk(state: &IndexState) -> Option<String> {
    (state.junk_files > 0).then(|| {
        let files = count(state.junk_files, "unreadable file");
        let names = name_unread(&state.first_junk_files, state.junk_files, state);
        format!("{files} not searched{names}")
    })
}

/// Reports the archives whose documents could not all be read.
fn archives(state: &IndexState) -> Option<String> {
    let total = state.unread_archives?;
    let names = name_unread(state.first_unread_archive.as_slice(), total, state);
    Some(format!("{} not searched in full{names}", count(total, "archive")))
}

/// Names the first of `total` files with their reasons, and says where the others are listed.
fn name_unread(files: &[UnreadFile], total: u64, state: &IndexState) -> String {
    let describe = |UnreadFile { path, reason }: &UnreadFile| {
        // The remedy is left to `read` and to the status, to keep the line short.
        let cause = reason.split(';').next().unwrap_or_default();
        format!("{} ({})", shorten(path), clip(cause, REASON_WIDTH))
    };
    let separator = if files.is_empty() { "" } else { ": " };
    let hint = if total > files.len() as u64 { status_hint(state) } else { String::new() };
    format!("{separator}{}{hint}", files.iter().map(describe).join(", "))
}

/// Reports the files that are searchable as text but could not be fully parsed.
fn text_only(state: &IndexState) -> Option<String> {
    (state.text_only_files > 0).then(|| {
        let files = count(state.text_only_files, "file");
        format!("{files} not fully parsed, which grep covers{}", status_hint(state))
    })
}

/// Names the command that lists the files in question. It does not know packages.
fn status_hint(state: &IndexState) -> String {
    match state.package {
        Some(_) => String::new(),
        None => format!("; see `xerj autoindex status {}`", prefix(state)),
    }
}

fn prefix(state: &IndexState) -> &str {
    state.index.strip_suffix("-docs").unwrap_or(&state.index)
}

/// Returns the command that brings the folder's index up to date.
fn index_command(state: &IndexState) -> String {
    let watch = if state.watched { " --watch" } else { "" };
    format!("`xerj autoindex {} --prefix {}{watch}`", shell_word(&state.folder), prefix(state))
}

#[cfg(test)]
mod tests {
    use xerj_api::RunProgress;

    use super::*;
    use crate::tools::grep::GrepHit;

    fn watched(name: &str) -> IndexState {
        IndexState {
            index: format!("{name}-docs"),
            folder: format!("/src/{name}"),
            state: RunState::Completed,
            watched: true,
            ..IndexState::default()
        }
    }

    #[test]
    fn a_current_folder_needs_no_note() {
        assert!(
            SearchedFolders::new(&[watched("shop")]).notes(AnswerBasis::AllDefinitions).is_empty()
        );
    }

    #[test]
    fn each_problem_is_named_with_its_remedy() {
        let states = [IndexState {
            state: RunState::Running,
            progress: Some(RunProgress {
                items_done: 8,
                items_total: Some(31),
                ..RunProgress::default()
            }),
            watched: false,
            age_ms: Some(300_000),
            behind: true,
            stale: ["a", "b", "c", "d"].map(String::from).into(),
            junk_files: 2,
            first_junk_files: vec![UnreadFile {
                path: "a.pdf".into(),
                reason: "it is encrypted; save a copy".into(),
            }],
            text_only_files: 1,
            ..watched("shop")
        }];
        let expected = [
            "stale: a, b, c and 1 more changed on disk, so lines may differ; ask again",
            "still indexing (8 of 31 files), so hits may be missing; ask again soon",
            "the latest changes on disk are not indexed yet; ask again soon",
            "indexed 5 min ago and not watched; `xerj autoindex /src/shop --prefix shop` \
             updates it",
            "2 unreadable files not searched: a.pdf (it is encrypted); see \
             `xerj autoindex status shop`",
            "1 file not fully parsed, which grep covers; see `xerj autoindex status shop`",
        ];
        assert_eq!(SearchedFolders::new(&states).notes(AnswerBasis::AllDefinitions), expected);
        assert_eq!(SearchedFolders::new(&states).notes(AnswerBasis::OneFile), expected[..1]);
    }

    #[test]
    fn a_slow_poll_and_what_was_left_out_are_named() {
        let rule = |rule: &str, count, example: &str| ExclusionCount {
            rule: rule.to_owned(),
            count,
            example: example.to_owned(),
        };
        let left_out = vec![
            rule(".gitignore: *.o", 12, "a.o"),
            rule("node_modules (--no-ignore takes it in)", 1, "web/node_modules"),
            rule("binary files", 1, "logo.png"),
            rule("--exclude gen", 1, "gen"),
            rule("environment files (may hold secrets)", 1, ".env"),
        ];
        let states = [IndexState { age_ms: Some(300_000), left_out, ..watched("shop") }];
        let expected = [
            "polled 5 min ago, so later changes may be missing",
            "not searched: .env (environment files), a.o +11 (.gitignore: *.o), web/node_modules \
             (node_modules), logo.png (binary files), and by 1 more rule",
        ];
        assert_eq!(SearchedFolders::new(&states).notes(AnswerBasis::AllText), expected);
    }

    #[test]
    fn several_folders_are_told_apart() {
        let states = [watched("shop"), IndexState { behind: true, ..watched("blog") }];
        let hit = GrepHit { index: "shop-docs".into(), path: "a.py".into(), ..GrepHit::default() };
        assert_eq!(SearchedFolders::new(&states[..1]).path(&hit), "a.py");
        assert_eq!(SearchedFolders::new(&states).path(&hit), "/src/shop/a.py");
        assert!(
            SearchedFolders::new(&states).notes(AnswerBasis::AllText)[0]
                .starts_with("/src/blog: the latest")
        );
    }
}
