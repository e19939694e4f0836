//! Describes the files that a run excluded or could not read, so that no file vanishes silently.

use xerj_api::{DatasetIndex, EmbeddingProgress, ExclusionCount, FolderStatus, SkippedFile};
use xerj_client::{Client, retry_transient};

use crate::commands::output::units;

/// The maximum number of files that a report lists.
const MAX_FILES_FETCHED: usize = 1000;

/// The maximum number of lines that are printed for each category.
const MAX_LINES_SHOWN: usize = 10;

/// Fetches the files that are not indexed in full. A failure only adds a warning to `status`,
/// because the run itself has succeeded.
pub(super) fn problem_files(client: &Client, status: &mut FolderStatus) -> Vec<SkippedFile> {
    if status.junk_files + status.text_only_files + status.remark_files == 0 {
        return Vec::new();
    }
    match retry_transient(|| client.skipped_files(&status.prefix, MAX_FILES_FETCHED)) {
        Ok(skipped) => skipped.files.into_iter().filter(|file| file.junk || file.indexed).collect(),
        Err(error) => {
            status.warnings.push(format!("cannot list the files that were skipped: {error}"));
            Vec::new()
        }
    }
}

/// Returns one line for each exclusion rule, problem file and warning. Long lists are shortened.
pub(super) fn lines(status: &FolderStatus, files: &[SkippedFile]) -> Vec<String> {
    let mut rules: Vec<&ExclusionCount> = status.left_out.iter().collect();
    rules.sort_by_key(|rule| std::cmp::Reverse(rule.count));
    // Built-in rules are always shown in full, so that a long list of the user's patterns cannot
    // hide them.
    let is_pattern =
        |entry: &&ExclusionCount| entry.rule.contains(": ") || entry.rule.starts_with("--exclude ");
    let (patterns, built_in): (Vec<_>, Vec<_>) = rules.into_iter().partition(is_pattern);
    let mut lines: Vec<_> =
        built_in.into_iter().map(|rule| format!("left out: {}", describe_rule(rule))).collect();
    let mut add = |label: &str, total: u64, entries: Vec<String>| {
        let shown = entries.len().min(MAX_LINES_SHOWN);
        lines.extend(entries[..shown].iter().map(|entry| format!("{label}: {entry}")));
        if total > shown as u64 {
            let rest = total - shown as u64;
            let prefix = &status.prefix;
            lines.push(format!(
                "{label}: {rest} not shown; GET /_autoindex/{prefix}/skipped lists all"
            ));
        }
    };
    add("left out", patterns.len() as u64, patterns.into_iter().map(describe_rule).collect());

    let described = |is_of_kind: fn(&&SkippedFile) -> bool| {
        let of_kind = files.iter().filter(is_of_kind);
        of_kind.map(|file| format!("{}: {}", file.path, file.reason)).collect()
    };
    add("text only", status.text_only_files, described(|file| file.indexed && !file.remark));
    add("remark", status.remark_files, described(|file| file.remark));
    add("junk", status.junk_files, described(|file| file.junk));
    lines.extend(status.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines
}

/// Returns a line for each of the largest datasets, and one for the tables that got no dataset.
pub(super) fn datasets(status: &FolderStatus) -> Vec<String> {
    let FolderStatus { dataset_indices, text_only_tables, prefix, .. } = status;
    let describe = |DatasetIndex { index, rows, tables }: &DatasetIndex| {
        format!("{index}: {} of {}", units::count(*rows, "row"), units::count(*tables, "table"))
    };
    let mut lines: Vec<_> = dataset_indices.iter().take(MAX_LINES_SHOWN).map(describe).collect();
    if let rest @ 1.. = dataset_indices.len() - lines.len() {
        lines.push(format!("datasets: {rest} not shown; see `xerj autoindex map {prefix}`"));
    }
    if *text_only_tables > 0 {
        lines.push(format!(
            "text only: {}, with over 1,000 columns or, on a cluster, no room for another \
             index; find and grep still search them",
            units::count(*text_only_tables, "table")
        ));
    }
    lines
}

fn describe_rule(ExclusionCount { rule, count, example }: &ExclusionCount) -> String {
    match count {
        1 => format!("{example}, by {rule}"),
        _ => format!("{example} and {}, by {rule}", units::count(count.saturating_sub(1), "other")),
    }
}

/// Describes the texts that the embedding endpoint has refused, if there are any.
pub(super) fn refused_texts(vectors: &EmbeddingProgress) -> Option<String> {
    let refusal = vectors.refusal.as_ref()?;
    let texts = units::count(vectors.refused, "text");
    Some(format!("the embedding endpoint refuses {texts}, which only words will find: {refusal}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_named_and_long_lists_are_counted() {
        let status = FolderStatus {
            prefix: "shop".to_owned(),
            left_out: vec![ExclusionCount {
                rule: ".gitignore: *.o".to_owned(),
                count: 3,
                example: "a.o".to_owned(),
            }],
            junk_files: 12,
            text_only_files: 1,
            warnings: vec!["overlap".to_owned()],
            ..FolderStatus::default()
        };
        let file = |junk| SkippedFile {
            path: "f".to_owned(),
            reason: "why".to_owned(),
            junk,
            indexed: !junk,
            remark: false,
        };
        let mut files = vec![file(true); 12];
        files.push(file(false));
        let lines = lines(&status, &files);
        let first =
            ["left out: a.o and 2 others, by .gitignore: *.o", "text only: f: why", "junk: f: why"];
        assert_eq!(lines[..3], first);
        let last =
            ["junk: 2 not shown; GET /_autoindex/shop/skipped lists all", "warning: overlap"];
        assert_eq!(lines[12..], last);
    }

    #[test]
    fn patterns_do_not_hide_built_in_rules() {
        let rule = |rule: String, count| ExclusionCount { rule, count, example: "a".to_owned() };
        let patterns = (0..12).map(|number| rule(format!(".gitignore: *.{number}"), 9));
        let left_out = patterns.chain([rule("private keys".into(), 1)]).collect();
        let lines = lines(&FolderStatus { left_out, ..FolderStatus::default() }, &[]);
        assert_eq!(lines[0], "left out: a, by private keys");
        assert!(lines[11].starts_with("left out: 2 not shown"), "{lines:?}");
    }
}
