//! Computes the signals of a file that need only its path and its matches in the index.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use xerj_format::lookup::scoring::FILE;
use xerj_proto::path::file_name;

use super::Report;
use super::candidate::{Candidate, add_relative, scores_of};
use super::sections::Reference;
use crate::file_role::FileRole;
use crate::tools::find::path_rules::{folders_and_name, kinds_of_file};

/// Adds the signals that compare the words of each file and of its path with the report.
pub(super) fn add_words(report: &Report<'_>, candidates: &mut [Candidate<'_>]) {
    let terms = &report.terms;
    let mut add = |signal, value_of: &dyn Fn(&Candidate<'_>) -> f32| {
        let values = candidates.iter().map(value_of).collect_vec();
        add_relative(scores_of(candidates), signal, values);
    };
    let bm25 = |candidate: &Candidate<'_>| {
        terms.bm25(&candidate.file.matches, FILE, candidate.file.relative_length)
    };
    add("the title's words in the file", &|candidate| bm25(candidate)[0]);
    add("the prose's words in the file", &|candidate| bm25(candidate)[1]);
    add("the code's words in the file", &|candidate| bm25(candidate)[2]);
    add("the best passage's score", &|candidate| candidate.file.passages[0].text);
    add("the best passage's name", &|candidate| candidate.file.passages[0].name);
    add("may define names in the report", &|candidate| candidate.file.defined.sqrt());
    let name = |candidate: &Candidate<'_>| folders_and_name(&candidate.file.path).1.to_owned();
    let folders = |candidate: &Candidate<'_>| folders_and_name(&candidate.file.path).0.to_owned();
    add("words of the title in the file's name", &|candidate| {
        terms.title.overlap(&name(candidate)).weight()
    });
    add("words of the report in the file's name", &|candidate| {
        terms.all.overlap(&name(candidate)).weight()
    });
    add("words of the report in the folders' names", &|candidate| {
        terms.all.overlap(&folders(candidate)).weight()
    });
}

/// Adds the signals that say what kind of file each one is.
pub(super) fn add_kinds(report: &Report<'_>, candidates: &mut [Candidate<'_>]) {
    for Candidate { file, score, .. } in candidates {
        kinds_of_file(&file.path, &report.subject).for_each(|kind| score.add(kind, 1.0));
        let is_code = xerj_languages::detect(&file.path, "").is_some();
        score.add_if("not code", !is_code && FileRole::of(&file.path) == FileRole::Source);
    }
}

/// Adds the signals of the files that the report names by a path or a stack frame.
pub(super) fn add_mentions(report: &Report<'_>, candidates: &mut [Candidate<'_>]) {
    let mut path_counts = FxHashMap::<&str, f32>::default();
    let by_path = candidates.iter().map(|candidate| {
        let reference = report
            .sections
            .references
            .iter()
            .find(|reference| names_file(reference, &candidate.file.path))?;
        *path_counts.entry(&reference.text).or_default() += 1.0;
        Some(reference)
    });
    let by_path = by_path.collect_vec();
    let framed_paths = report.frames.iter().map(|frame| &frame.path).unique().collect_vec();
    for (Candidate { file, score, .. }, reference) in candidates.iter_mut().zip(by_path) {
        score.add(
            "named by its path",
            reference.map_or(0.0, |reference| 1.0 / path_counts[&*reference.text]),
        );
        if let Some(depth) = framed_paths.iter().position(|path| **path == file.path) {
            score.add("in the stack trace", 1.0);
            score.add("near the stack trace's innermost frame", 1.0 / (1 + depth) as f32);
        }
    }
}

/// Returns whether a reference and a path end in the same components.
pub(super) fn names_file(reference: &Reference, path: &str) -> bool {
    reference.text.ends_with(file_name(path))
        && reference
            .text
            .rsplit(['/', '\\'])
            .zip(path.rsplit('/'))
            .all(|(written, own)| written == own)
}
