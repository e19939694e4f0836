//! A field's values in one hit, and their best fragments.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::Result;

use super::boundaries::{Boundaries, Cutter};
use super::marks::{
    Mark, {self},
};
use super::options::Options;
use crate::reader::{Reader, Sought, Stored};

/// A fragment is scored as a document of its own, by BM25 with this many characters as the mean.
const MEAN_LENGTH: f32 = 87.0;
const K1: f32 = 1.2;
const B: f32 = 0.75;

#[derive(Clone, Default)]
pub(crate) struct Content(Vec<String>);

struct Fragment {
    /// Which of the values it is from.
    value: usize,
    bytes: Range<usize>,
    /// In characters, as if the values stood in a row.
    start: usize,
    length: usize,
    marks: Vec<Mark>,
    score: f32,
}

/// How a value is cut.
#[derive(Clone, Copy)]
enum Cut {
    Never,
    Words,
    /// Of about this many characters, or 0 for whole ones.
    Sentences(usize),
}

impl Content {
    pub(crate) fn all(reader: &Reader, stored: &Stored, fields: &[&Field]) -> Result<Vec<Self>> {
        let mut contents = vec![Self::default(); fields.len()];
        reader.visit_values(stored, fields, &mut |position, value| {
            if let FieldValue::Text(text) = value {
                contents[position].0.push(text.to_owned());
            }
        })?;
        Ok(contents)
    }

    pub(super) fn highlight(
        &self,
        reader: &Reader,
        field: &Field,
        sought: &[&Sought],
        options: &Options,
    ) -> Vec<String> {
        let cut = match field.kind {
            FieldType::Text(_) if options.number_of_fragments == 0 => Cut::Never,
            FieldType::Text(_) if options.is_by_word => Cut::Words,
            FieldType::Text(_) => Cut::Sentences(options.fragment_size),
            _ => Cut::Never,
        };
        let mut fragments = self.fragments(reader, field, sought, cut);
        fragments.sort_by(|a, b| b.score.total_cmp(&a.score));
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

    /// Its score, the value that it is from, and its bytes in that.
    pub(crate) fn best_passage(
        &self,
        reader: &Reader,
        field: &Field,
        sought: &[&Sought],
        length: usize,
    ) -> Option<(f32, &str, Range<usize>)> {
        let fragments = self.fragments(reader, field, sought, Cut::Sentences(length));
        let best = fragments.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        let Fragment { value, bytes, score, .. } = best.or_else(|| self.beginning(length))?;
        let end = bytes.start + self.0[value][bytes.clone()].trim_end().len();
        Some((score, &self.0[value], bytes.start..end))
    }

    fn fragments(
        &self,
        reader: &Reader,
        field: &Field,
        sought: &[&Sought],
        cut: Cut,
    ) -> Vec<Fragment> {
        let mut fragments: Vec<Fragment> = Vec::new();
        let mut base = 0;
        for (number, value) in self.0.iter().enumerate() {
            let mut marks = marks::find(reader, field, value, sought);
            marks.sort_by(|a, b| (a.range.start, &a.term).cmp(&(b.range.start, &b.term)));
            marks.dedup_by(|a, b| a.range == b.range && a.term == b.term);
            if !marks.is_empty() {
                let is_code = reader.is_files();
                fragments.extend(cut_around(marks, value, cut, is_code).map(|fragment| Fragment {
                    value: number,
                    start: base + fragment.start,
                    ..fragment
                }));
            }
            base += value.chars().count() + 1;
        }
        let in_all =
            fragments.iter().flat_map(|it| &it.marks).map(|mark| mark.term.clone()).counts();
        for fragment in &mut fragments {
            fragment.score = fragment.score_among(&in_all, base - 1);
        }
        fragments
    }

    /// The first words, up to the one in which `length` characters end.
    fn beginning(&self, length: usize) -> Option<Fragment> {
        let (number, value) = self.0.iter().find_position(|value| !value.is_empty())?;
        let text = value.chars().take(length.saturating_mul(2).saturating_add(100)).collect_vec();
        let length = Boundaries::words(&text).after(length);
        let bytes = 0..text[..length].iter().map(|c| c.len_utf8()).sum();
        Some(Fragment { value: number, bytes, start: 0, length, marks: Vec::new(), score: 0.0 })
    }

    fn render(&self, fragment: &Fragment, options: &Options) -> String {
        let value = &self.0[fragment.value];
        let mut rendered = String::new();
        let push = |rendered: &mut String, bytes: Range<usize>| match options.escapes_html {
            true => value[bytes].chars().for_each(|c| push_escaped(rendered, c)),
            false => rendered.push_str(&value[bytes]),
        };
        let ranges = fragment.marks.iter().map(|mark| mark.range.clone());
        let ranges = ranges.coalesce(|a, b| match b.start < a.end {
            true => Ok(a.start..a.end.max(b.end)),
            false => Err((a, b)),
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

/// `marks` are in order.
fn cut_around(
    marks: Vec<Mark>,
    value: &str,
    cut: Cut,
    is_code: bool,
) -> impl Iterator<Item = Fragment> {
    let (mut byte_of, text): (Vec<usize>, Vec<char>) = value.char_indices().unzip();
    byte_of.push(value.len());
    let sentences =
        || if is_code { Boundaries::lines(&text) } else { Boundaries::sentences(&text) };
    let mut cutter = match cut {
        Cut::Never => Cutter::new(Boundaries::none(&text), None),
        Cut::Words => Cutter::new(Boundaries::words(&text), None),
        Cut::Sentences(0) => Cutter::new(sentences(), None),
        Cut::Sentences(size) => Cutter::new(sentences(), Some((Boundaries::words(&text), size))),
    };
    let mut fragments: Vec<Fragment> = Vec::new();
    for mark in marks {
        if fragments.last().is_none_or(|last| mark.range.start >= last.bytes.end) {
            let cut = cutter.around(byte_of.partition_point(|byte| *byte < mark.range.start));
            let bytes = byte_of[cut.start].min(mark.range.start)..byte_of[cut.end];
            let (start, length) = (cut.start, cut.len());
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
    /// Rare terms, many terms, brevity and an early place all count.
    fn score_among(&self, in_all: &HashMap<String, usize>, content_length: usize) -> f32 {
        let fragment_count = 1.0 + content_length as f32 / MEAN_LENGTH;
        let saturation = K1 * (1.0 - B + B * self.length as f32 / MEAN_LENGTH);
        let terms = self.marks.iter().map(|mark| &mark.term).sorted().dedup_with_count();
        let weight = |(count, term): (usize, &String)| {
            let rarity = (1.0 + (fragment_count + 0.5) / (in_all[term] as f32 + 0.5)).ln();
            (K1 + 1.0) * rarity * count as f32 / (count as f32 + saturation)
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
