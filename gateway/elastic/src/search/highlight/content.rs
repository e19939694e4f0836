//! Cuts the values of one field of a hit into fragments, and scores and renders them.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::Result;

use super::boundaries::{Boundaries, Fragmenter};
use super::marks::{self, MatchedToken};
use super::options::HighlightOptions;
use crate::reader::{HighlightTarget, IndexReader, StoredDocument};

/// The average length in characters that BM25 assumes when it scores a fragment as if it were a
/// document.
const MEAN_LENGTH: f32 = 87.0;
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The text values of one field in one document.
#[derive(Clone, Default)]
pub(crate) struct FieldContent(Vec<String>);

struct Fragment {
    /// The index of the value that contains the fragment.
    value: usize,
    /// The byte range of the fragment within that value.
    bytes: Range<usize>,
    /// The character offset of the fragment, as if all values were concatenated.
    start: usize,
    /// The length of the fragment in characters.
    length: usize,
    marks: Vec<MatchedToken>,
    score: f32,
}

/// How a value is divided into fragments.
#[derive(Clone, Copy)]
enum FragmentMode {
    /// The whole value is one fragment.
    Whole,
    /// Each matching word is a fragment.
    Words,
    /// Fragments have about this many characters. A size of 0 selects whole sentences.
    Sentences(usize),
}

impl FieldContent {
    /// Reads the content of each of `fields` from a document.
    pub(crate) fn read_all(
        reader: &IndexReader,
        stored: &StoredDocument,
        fields: &[&Field],
    ) -> Result<Vec<Self>> {
        let mut contents = vec![Self::default(); fields.len()];
        reader.visit_values(stored, fields, &mut |position, value| {
            if let FieldValue::Text(text) = value {
                contents[position].0.push(text.to_owned());
            }
        })?;
        Ok(contents)
    }

    /// Returns the best fragments, with tags around their matches.
    pub(super) fn highlight(
        &self,
        reader: &IndexReader,
        field: &Field,
        targets: &[&HighlightTarget],
        options: &HighlightOptions,
    ) -> Vec<String> {
        let mode = match field.kind {
            FieldType::Text(_) if options.number_of_fragments == 0 => FragmentMode::Whole,
            FieldType::Text(_) if options.is_by_word => FragmentMode::Words,
            FieldType::Text(_) => FragmentMode::Sentences(options.fragment_size),
            _ => FragmentMode::Whole,
        };
        let mut fragments = self.fragments(reader, field, targets, mode);
        fragments.sort_by(|left, right| right.score.total_cmp(&left.score));
        if options.number_of_fragments > 0 {
            fragments.truncate(options.number_of_fragments);
        }
        if !options.is_best_first {
            fragments.sort_by_key(|fragment| fragment.start);
        }
        if fragments.is_empty() && options.no_match_size > 0 {
            fragments.extend(self.beginning(options.no_match_size));
        }
        fragments.iter().map(|fragment| self.render(fragment, options)).collect()
    }

    /// Returns the score of the best fragment, the value that contains it, and its byte range.
    pub(crate) fn best_passage(
        &self,
        reader: &IndexReader,
        field: &Field,
        targets: &[&HighlightTarget],
        length: usize,
    ) -> Option<(f32, &str, Range<usize>)> {
        let fragments = self.fragments(reader, field, targets, FragmentMode::Sentences(length));
        let best = fragments.into_iter().max_by(|left, right| left.score.total_cmp(&right.score));
        let Fragment { value, bytes, score, .. } = best.or_else(|| self.beginning(length))?;
        let end = bytes.start + self.0[value][bytes.clone()].trim_end().len();
        Some((score, &self.0[value], bytes.start..end))
    }

    /// Returns every fragment that contains a match, with its score.
    fn fragments(
        &self,
        reader: &IndexReader,
        field: &Field,
        targets: &[&HighlightTarget],
        mode: FragmentMode,
    ) -> Vec<Fragment> {
        let mut fragments: Vec<Fragment> = Vec::new();
        let mut base = 0;
        for (number, value) in self.0.iter().enumerate() {
            let mut marks = marks::find(reader, field, value, targets);
            marks.sort_by(|left, right| {
                (left.range.start, &left.term).cmp(&(right.range.start, &right.term))
            });
            marks.dedup_by(|left, right| left.range == right.range && left.term == right.term);
            if !marks.is_empty() {
                let is_code = reader.is_file_view();
                fragments.extend(cut_around(marks, value, mode, is_code).map(|fragment| {
                    Fragment { value: number, start: base + fragment.start, ..fragment }
                }));
            }
            base += value.chars().count() + 1;
        }
        let term_counts = fragments
            .iter()
            .flat_map(|fragment| &fragment.marks)
            .map(|mark| mark.term.clone())
            .counts();
        for fragment in &mut fragments {
            fragment.score = fragment.bm25_score(&term_counts, base - 1);
        }
        fragments
    }

    /// Returns a fragment from the start of the first value, which ends with the word that contains
    /// the character at `length`.
    fn beginning(&self, length: usize) -> Option<Fragment> {
        let (number, value) = self.0.iter().find_position(|value| !value.is_empty())?;
        let text = value.chars().take(length.saturating_mul(2).saturating_add(100)).collect_vec();
        let length = Boundaries::words(&text).after(length);
        let bytes = 0..text[..length].iter().map(|character| character.len_utf8()).sum();
        Some(Fragment { value: number, bytes, start: 0, length, marks: Vec::new(), score: 0.0 })
    }

    fn render(&self, fragment: &Fragment, options: &HighlightOptions) -> String {
        let value = &self.0[fragment.value];
        let mut rendered = String::new();
        let push = |rendered: &mut String, bytes: Range<usize>| {
            if options.escapes_html {
                value[bytes].chars().for_each(|character| push_escaped(rendered, character))
            } else {
                rendered.push_str(&value[bytes])
            }
        };
        let ranges = fragment.marks.iter().map(|mark| mark.range.clone());
        let ranges = ranges.coalesce(|left, right| {
            if right.start < left.end {
                Ok(left.start..left.end.max(right.end))
            } else {
                Err((left, right))
            }
        });
        let mut written = fragment.bytes.start;
        for range in ranges {
            push(&mut rendered, written..range.start);
            rendered.push_str(&options.pre_tag);
            written = range.end;
            push(&mut rendered, range);
            rendered.push_str(&options.post_tag);
        }
        push(&mut rendered, written..fragment.bytes.end);
        rendered.trim_ascii().to_owned()
    }
}

/// Cuts `value` into fragments around `marks`, which must be sorted by position.
fn cut_around(
    marks: Vec<MatchedToken>,
    value: &str,
    mode: FragmentMode,
    is_code: bool,
) -> impl Iterator<Item = Fragment> {
    let (mut byte_offsets, text): (Vec<usize>, Vec<char>) = value.char_indices().unzip();
    byte_offsets.push(value.len());
    let sentences =
        || if is_code { Boundaries::lines(&text) } else { Boundaries::sentences(&text) };
    let mut fragmenter = match mode {
        FragmentMode::Whole => Fragmenter::new(Boundaries::none(&text), None),
        FragmentMode::Words => Fragmenter::new(Boundaries::words(&text), None),
        FragmentMode::Sentences(0) => Fragmenter::new(sentences(), None),
        FragmentMode::Sentences(size) => {
            Fragmenter::new(sentences(), Some((Boundaries::words(&text), size)))
        }
    };
    let mut fragments: Vec<Fragment> = Vec::new();
    for mark in marks {
        if fragments.last().is_none_or(|last| mark.range.start >= last.bytes.end) {
            let match_start = byte_offsets.partition_point(|byte| *byte < mark.range.start);
            let characters = fragmenter.around(match_start);
            let bytes =
                byte_offsets[characters.start].min(mark.range.start)..byte_offsets[characters.end];
            let start = characters.start;
            let length = characters.len();
            fragments.push(Fragment {
                value: 0,
                bytes,
                start,
                length,
                marks: Vec::new(),
                score: 0.0,
            });
        }
        if let Some(last) = fragments.last_mut() {
            last.bytes.end = last.bytes.end.max(mark.range.end);
            last.marks.push(mark);
        }
    }
    fragments.into_iter()
}

impl Fragment {
    /// Scores the fragment. Rare terms, many terms, a short length and an early position all raise
    /// the score. `term_counts` holds how often each term matched in the whole field.
    fn bm25_score(&self, term_counts: &HashMap<String, usize>, content_length: usize) -> f32 {
        let fragment_count = 1.0 + content_length as f32 / MEAN_LENGTH;
        let saturation = K1 * (1.0 - B + B * self.length as f32 / MEAN_LENGTH);
        let terms = self.marks.iter().map(|mark| &mark.term).sorted().dedup_with_count();
        let weight = |(count, term): (usize, &String)| {
            let idf = (1.0 + (fragment_count + 0.5) / (term_counts[term] as f32 + 0.5)).ln();
            (K1 + 1.0) * idf * count as f32 / (count as f32 + saturation)
        };
        terms.map(weight).sum::<f32>() * (1.0 + 1.0 / (MEAN_LENGTH + self.start as f32).ln())
    }
}

fn push_escaped(html: &mut String, character: char) {
    html.push_str(match character {
        '"' => "&quot;",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '\'' => "&#x27;",
        '/' => "&#x2F;",
        plain => return html.push(plain),
    });
}
