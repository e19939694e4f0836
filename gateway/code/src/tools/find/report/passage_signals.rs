//! Reads a candidate file, and ranks its passages for a report.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xerj_format::Outline;
use xerj_format::lookup::TermMatch;
use xerj_format::lookup::scoring::TEXT;
use xerj_proto::Passage;

use super::Report;
use super::candidate::{Candidate, add_relative};
use super::index_signals::names_file;
use super::terms::total;
use crate::Result;
use crate::file_role::FileRole;
use crate::tools::find::definition_rules::{MINOR_KINDS, is_function, is_tiny, symbol_of};
use crate::tools::find::path_rules::{has_generated_header, role_signal};
use crate::tools::find::phrase_rules::PhraseMatcher;
use crate::tools::find::ranked_passage::{RankedPassage, text_of};
use crate::tools::find::score::{Model, Score};

/// The length of a passage of average size.
const AVERAGE_PASSAGE_BYTES: f32 = 800.0;
/// The minimum length of a line that is unlikely to be in both a report and a file by chance.
const MIN_QUOTED_BYTES: usize = 20;
/// The factor for the mention of a name that is only a variable, a prototype or the like.
const MINOR_KIND_FACTOR: f32 = 0.3;

/// Ranks passages for one report.
pub(super) struct PassageRanker<'a> {
    report: &'a Report<'a>,
    matcher: PhraseMatcher<'a>,
    /// The report's longer lines, without their indentation.
    quoted_lines: FxHashSet<&'a str>,
    /// The number of passages in each file whose text is read.
    passages_per_file: usize,
}

/// A file with its final score and its best passages.
pub(super) struct RankedFile<'a> {
    pub(super) score: Score,
    /// The passages, best first. Their scores compare them only with each other.
    pub(super) passages: Vec<RankedPassage<'a>>,
}

impl<'a> PassageRanker<'a> {
    pub(super) fn new(report: &'a Report<'a>, passages_per_file: usize) -> Self {
        let lines = report.sections.code.lines().chain(report.sections.prose.lines());
        // A line of a diff or of a quotation starts with a sign.
        let lines = lines.map(|line| line.trim_start_matches(['-', '>']).trim().trim_matches('`'));
        let quoted_lines =
            lines.filter(|line| line.len() >= MIN_QUOTED_BYTES && !line.contains("import "));
        Self {
            report,
            matcher: PhraseMatcher::new(&report.wording, &report.terms.all),
            quoted_lines: quoted_lines.collect(),
            passages_per_file,
        }
    }

    /// Ranks a file's passages, and adds to its own score what only its text can tell.
    pub(super) fn rank<'b>(&self, candidate: Candidate<'b>) -> Result<RankedFile<'b>> {
        let Candidate { corpus, file, score: mut file_score } = candidate;
        let record = corpus.index.file(file.key)?;
        let outline = record.outline()?;
        let text = record.text()?;
        let numbered_lines = (record.first_line..).zip(text.lines().map(str::trim));
        let quoted =
            numbered_lines.filter(|(_, line)| self.quoted_lines.contains(line)).collect_vec();
        let references = self
            .report
            .sections
            .references
            .iter()
            .filter(|reference| names_file(reference, &file.path));
        let named_lines = references.filter_map(|reference| reference.line).collect_vec();

        let mut scored = self.score_words(&file.matches, &outline);
        for (passage, score) in &mut scored {
            let lines = passage.start_line..=passage.end_line;
            let quotes = quoted.iter().filter(|(number, _)| lines.contains(number)).count();
            score.add("the report quotes the passage", (quotes as f32).ln_1p());
            score.add_if(
                "the report gives the passage's line",
                named_lines.iter().any(|line| lines.contains(line)),
            );
            self.add_definition(passage, &outline, score);
        }
        let by_score = |a: &Score, b: &Score| a.value().total_cmp(&b.value());
        let mut passages = Vec::new();
        for (passage, mut score) in
            scored.into_iter().k_largest_by(self.passages_per_file, |a, b| by_score(&a.1, &b.1))
        {
            let passage_text = text_of(passage, &text);
            let text_match = self.matcher.match_text(passage_text);
            score.add(
                "the passage repeats phrases of the report",
                (text_match.phrase_words as f32).ln_1p(),
            );
            score.add("the passage has a string that the report repeats", text_match.message);
            let mut ranked = RankedPassage::new(corpus, &file.path, &outline, passage, score);
            passage_text.clone_into(&mut ranked.text);
            ranked.best_lines =
                text_match.best_lines.iter().map(|line| passage.start_line + line).collect();
            passages.push(ranked);
        }
        passages.sort_by(|a, b| by_score(&b.score, &a.score));

        let distinct_quotes = quoted.iter().map(|(_, line)| line).unique().count();
        file_score.add("the report quotes its lines", (distinct_quotes as f32).ln_1p());
        if has_generated_header(&record, &text)
            && let Some(signal) = role_signal(FileRole::Generated, &self.report.subject)
        {
            file_score.add(signal, 1.0);
        }
        Ok(RankedFile { score: file_score, passages })
    }

    /// Returns the passages that have any of the report's words, with their scores for those words.
    fn score_words<'b>(
        &self,
        matches: &[TermMatch],
        outline: &'b Outline,
    ) -> Vec<(&'b Passage, Score)> {
        let terms = &self.report.terms;
        let mut by_passage = FxHashMap::<u32, Vec<TermMatch>>::default();
        let mut passages_with = vec![0.0_f32; terms.group_weights.len()];
        for found in matches {
            by_passage.entry(found.position).or_default().push(*found);
            passages_with[found.group as usize] += 1.0;
        }
        let mut scored = Vec::new();
        let mut values = Vec::new();
        for (position, passage) in (0..).zip(&outline.passages) {
            let Some(matches) = by_passage.get(&position) else { continue };
            let length = (passage.end_offset - passage.start_offset) as f32 / AVERAGE_PASSAGE_BYTES;
            let [title, prose, code] = terms.bm25(matches, TEXT, length);
            let groups = matches.iter().map(|found| found.group as usize).dedup();
            let distinctive = groups
                .map(|group| total(&terms.group_weights[group]) / passages_with[group].sqrt());
            values.push([title, prose, code, distinctive.sum()]);
            scored.push((passage, Score::new(Model::ReportPassage)));
        }
        let signals = [
            "the title's words in the passage",
            "the prose's words in the passage",
            "the code's words in the passage",
            "words that the file's other passages lack",
        ];
        for (column, signal) in signals.into_iter().enumerate() {
            let scores = scored.iter_mut().map(|(_, score)| score);
            add_relative(scores, signal, values.iter().map(|row| row[column]));
        }
        scored
    }

    /// Adds the signals of the definition that a passage belongs to.
    fn add_definition(&self, passage: &Passage, outline: &Outline, score: &mut Score) {
        let terms = &self.report.terms;
        let Some(symbol) = symbol_of(passage, outline) else { return };
        let factor =
            if MINOR_KINDS.contains(&symbol.kind.as_str()) { MINOR_KIND_FACTOR } else { 1.0 };
        let [in_title, in_prose, in_code] =
            terms.mentions_of(&symbol.name).map(|weight| (weight * factor).sqrt());
        score.add("the title names its definition", in_title);
        score.add("the prose names its definition", in_prose);
        score.add("the code names its definition", in_code);
        let class = symbol.container.rsplit('.').next().unwrap_or_default();
        score.add("the report names its class", total(&terms.mentions_of(class)).sqrt());
        score.add("the title covers its name", terms.title.overlap(&symbol.name).coverage);
        score.add("the report covers its name", terms.all.overlap(&symbol.name).coverage);
        score.add_if("a function", is_function(symbol));
        score.add_if("a definition of very few lines", is_tiny(symbol));
        let role = FileRole::Source.within(&symbol.qualified_name());
        score.add_if("a test in a source file", role_signal(role, &self.report.subject).is_some());
    }
}
