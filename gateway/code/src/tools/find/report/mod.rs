//! Ranks the files for a long query, such as a bug report, and then the passages in each file.
//!
//! `sections` reads the report's structure, and `terms` weights its words and names. The ranking
//! then has two rounds:
//!
//! 1. `candidate` selects a few hundred files, and `index_signals` and `past_commits` score them.
//! 2. `passage_signals` reads the best of them, and ranks their passages with a model of its own.
//!
//! `messages` adds the source of any message that the report quotes.
//!
//! A score is the logarithm of odds, so the difference between two files says how much more likely
//! one is.

mod candidate;
mod index_signals;
mod messages;
mod passage_signals;
mod past_commits;
mod sections;
mod terms;

use itertools::Itertools;

use self::candidate::Candidate;
use self::passage_signals::{PassageRanker, RankedFile};
use self::past_commits::PastCommits;
use self::sections::Sections;
use self::terms::ReportTerms;
use super::query::{MAX_PARSED_BYTES, ParsedQuery};
use super::ranked_passage::{RankedPassage, Ranking, promote};
use super::semantic::NearestPassages;
use super::stack_trace::StackTraces;
use super::weak_hit;
use crate::Result;
use crate::file_lookup::files_ending_like;
use crate::parallel::try_map;
use crate::scope::FolderScope;

/// The minimum number of words in a report of several lines, and in one of a single line.
const MIN_WORDS_IN_LINES: usize = 20;
const MIN_WORDS_IN_ONE_LINE: usize = 45;

/// The number of files that are read, and of the passages in each, for a small `limit`.
const OPENED_FILES: usize = 12;
const PASSAGES_PER_FILE: usize = 6;
/// The maximum number of files that become candidates for each reason other than their words.
const MAX_OTHER_FILES: usize = 10;
/// The length of the start of a report that is embedded.
const EMBEDDED_BYTES: usize = 1_500;

/// The number of written words up to which a query is taken for a log. The sources of its messages
/// then come first. The fault that a report describes is usually not where its message comes from,
/// so a report only gets one such source, as its fourth hit.
const MAX_WORDS_BESIDE_LOG: usize = 15;

/// What each further hit in a file loses, so that the first hits show several files.
const REPEAT_PENALTY: f32 = 0.5;
/// The probability of the best file below which the reply calls it weak.
const MIN_CONFIDENCE: f32 = 0.3;

/// What is known about a report before any file is scored.
struct Report<'a> {
    sections: &'a Sections,
    /// The words that say which kinds of file are wanted.
    subject: ParsedQuery<'a>,
    /// The words of the report in order, for finding its phrases.
    wording: ParsedQuery<'a>,
    terms: ReportTerms,
    /// The stack frames that lie in the folders, innermost first.
    frames: &'a [RankedPassage<'a>],
}

/// Returns whether a query is long enough to be read as a report.
pub(super) fn is_report(text: &str, traces: &StackTraces) -> bool {
    let has_lines = text.trim().contains('\n');
    let min_words = if has_lines { MIN_WORDS_IN_LINES } else { MIN_WORDS_IN_ONE_LINE };
    !traces.frames.is_empty()
        || text.len() > MAX_PARSED_BYTES
        || text.split_whitespace().nth(min_words).is_some()
}

/// Ranks the passages for a report. `frames` are the passages of its stack frames.
pub(super) fn rank<'a>(
    scopes: &[FolderScope<'a>],
    text: &str,
    traces: &StackTraces,
    frames: &[RankedPassage<'_>],
    limit: usize,
) -> Result<Ranking<'a>> {
    let sections = Sections::parse(text, traces);
    let wording = [&*sections.title, &sections.prose, &sections.code].join("\n");
    let title = ParsedQuery::parse(&sections.title);
    let report = Report {
        terms: ReportTerms::new(&sections, &title, scopes)?,
        sections: &sections,
        subject: ParsedQuery::parse(wanted_kinds(&sections.title)),
        wording: ParsedQuery::sequence_of(
            &wording[..wording.floor_char_boundary(MAX_PARSED_BYTES)],
        ),
        frames,
    };
    let nearest =
        NearestPassages::search(scopes, &text[..text.floor_char_boundary(EMBEDDED_BYTES)]);
    let (candidates, total) = report.select_files(scopes, &nearest, OPENED_FILES + limit / 3)?;

    let ranker = PassageRanker::new(&report, PASSAGES_PER_FILE + limit / 10);
    let files = try_map(candidates, |candidate| ranker.rank(candidate))?;
    let confidence =
        highest_probability(&files.iter().map(|file| file.score.value()).collect_vec());
    let mut weak =
        (confidence < MIN_CONFIDENCE).then(|| "no file stands out for this text".to_owned());
    weak = weak_hit::unknown_words(&sections.title, &report.terms.title).or(weak);
    let mut ranked = interleave(files);
    let is_log = sections.written_words <= MAX_WORDS_BESIDE_LOG;
    let positions = if is_log { 0..3 } else { 3..4 };
    for (position, source) in positions.zip(messages::sources(scopes, &sections.messages)?) {
        promote(&mut ranked, source, position, "the source of a message in the query");
        weak = weak.filter(|_| !is_log);
    }
    nearest.keep_nearest(scopes, &mut ranked)?;
    Ok(Ranking {
        ranked,
        total,
        is_trimmed: report.terms.all.is_trimmed,
        words_only: nearest.problem,
        weak,
    })
}

/// Returns the words that say which kinds of file a report wants. A report of a fault wants source
/// code even if it mentions tests or documents, but a question may want any kind that it names.
fn wanted_kinds(title: &str) -> &str {
    let first_word = title.split_whitespace().next().unwrap_or_default().to_lowercase();
    if ["find", "how", "show", "what", "where", "which"].contains(&first_word.as_str()) {
        title
    } else if ["d.ts", "declarations", "stubs"].iter().any(|word| title.contains(word)) {
        "declarations"
    } else {
        ""
    }
}

impl Report<'_> {
    /// Runs the first round. Returns the best `count` files, and the number of matching passages.
    fn select_files<'a>(
        &self,
        scopes: &[FolderScope<'a>],
        nearest: &NearestPassages,
        count: usize,
    ) -> Result<(Vec<Candidate<'a>>, u64)> {
        let mut candidates = Vec::new();
        let mut total = 0;
        for (scope, near) in scopes.iter().zip(&nearest.by_scope) {
            let past_commits = PastCommits::read(scope.corpus, &self.terms);
            let mut paths = self.named_paths(scope)?;
            paths.extend(
                self.frames.iter().map(|frame| frame.path.clone()).unique().take(MAX_OTHER_FILES),
            );
            paths.extend(near.iter().map(|passage| passage.path.clone()).take(MAX_OTHER_FILES));
            paths.extend(past_commits.best_paths(MAX_OTHER_FILES));
            let (mut in_scope, passages) = candidate::select(scope, &self.terms, &paths)?;
            past_commits.add_signal(&mut in_scope);
            if !scope.corpus.index.languages()?.is_empty() {
                index_signals::add_kinds(self, &mut in_scope);
            }
            candidates.append(&mut in_scope);
            total += passages;
        }
        index_signals::add_words(self, &mut candidates);
        index_signals::add_mentions(self, &mut candidates);
        let scored = candidates.into_iter().map(|candidate| (candidate.score.value(), candidate));
        let best = scored
            .sorted_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.file.path.cmp(&b.1.file.path)));
        Ok((best.map(|(_, candidate)| candidate).take(count).collect(), total))
    }

    /// Returns the source files that the report names by their paths.
    fn named_paths(&self, scope: &FolderScope<'_>) -> Result<Vec<String>> {
        let references = self.sections.references.iter().map(|reference| &reference.text);
        let written = references.filter(|text| xerj_languages::detect(text, "").is_some());
        let mut paths = Vec::new();
        for path in written.unique().take(MAX_OTHER_FILES) {
            let matches =
                files_ending_like(scope, path)?.into_iter().filter(|found| found.is_whole);
            paths.extend(matches.map(|found| found.file.path).take(2));
        }
        Ok(paths)
    }
}

/// Returns the probability of the best among files with these scores.
fn highest_probability(scores: &[f32]) -> f32 {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    1.0 / scores.iter().map(|score| (score - highest).exp()).sum::<f32>()
}

/// Orders the passages of all files. Each file's best passage has the file's score, and its others
/// have as much less as their own scores are lower.
fn interleave(files: Vec<RankedFile<'_>>) -> Vec<RankedPassage<'_>> {
    let mut all = Vec::new();
    for file in files {
        let best = file.passages.first().map_or(0.0, |passage| passage.score.value());
        for (earlier, mut passage) in file.passages.into_iter().enumerate() {
            passage.score.include(&file.score);
            passage.score.add_fixed("relative to the file's best passage", -best);
            passage.score.add_fixed("a further hit in its file", -REPEAT_PENALTY * earlier as f32);
            all.push((passage.score.value(), passage));
        }
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, passage)| passage).collect()
}
