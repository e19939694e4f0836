//! Where a text may be cut. Offsets count characters.

use std::ops::Range;

/// Ascending offsets, from 0 to the length of the text.
pub(super) struct Boundaries(Vec<usize>);

impl Boundaries {
    fn of(text: &[char], is_boundary: impl Fn(usize) -> bool) -> Self {
        let inner = (1..text.len()).filter(|at| is_boundary(*at));
        Self([0].into_iter().chain(inner).chain([text.len()]).collect())
    }

    pub(super) fn none(text: &[char]) -> Self {
        Self(vec![0, text.len()])
    }

    /// What stands for sentences in source code.
    pub(super) fn lines(text: &[char]) -> Self {
        Self::of(text, |at| text[at - 1] == '\n')
    }

    /// A sentence keeps the closing marks and the space after its end. A full stop ends one only
    /// before a space, and then not before a word in lower case or a number.
    pub(super) fn sentences(text: &[char]) -> Self {
        let closes = |c: char| "\"')]}»”’」』）".contains(c);
        let opens = |c: char| "\"'([{«“‘「『（".contains(c);
        let ends = |c: char| "!?。！？".contains(c);
        let mut boundaries = vec![0];
        let mut at = 0;
        while at < text.len() {
            let is_certain = ends(text[at]) || text[at] == '\u{2029}';
            if !is_certain && text[at] != '.' {
                at += 1;
                continue;
            }
            let skip = |from: usize, passes: &dyn Fn(char) -> bool| {
                from + text[from..].iter().take_while(|c| passes(**c)).count()
            };
            let marks_end = skip(at + 1, &|c| closes(c) || c == '.' || is_certain && ends(c));
            at = skip(marks_end, &char::is_whitespace);
            let next = text.get(skip(at, &opens)).copied().unwrap_or(' ');
            let begins_anew = at > marks_end + 1 || !(next.is_lowercase() || next.is_numeric());
            if at < text.len() && (is_certain || at > marks_end && begins_anew) {
                boundaries.push(at);
            }
        }
        boundaries.push(text.len());
        Self(boundaries)
    }

    /// Around words, numbers, runs of space and each other character. `well-known`, `don't` and
    /// `1,000.5%` are whole.
    pub(super) fn words(text: &[char]) -> Self {
        let is = |at: usize, test: fn(char) -> bool| text.get(at).copied().is_some_and(test);
        let joins = |at: usize| {
            let is_between = |test| at > 0 && is(at - 1, test) && is(at + 1, test);
            "-‐–—_'\".".contains(text[at]) && is_between(char::is_alphabetic)
                || "'\",.".contains(text[at]) && is_between(char::is_numeric)
        };
        Self::of(text, |at| {
            let (before, after) = (text[at - 1], text[at]);
            let is_inside = before.is_alphanumeric() && after.is_alphanumeric()
                || joins(at - 1)
                || joins(at)
                || before.is_numeric() && "%&".contains(after)
                || "$#.".contains(before)
                    && after.is_numeric()
                    && !(at > 1 && is(at - 2, char::is_alphanumeric))
                || before != '\n' && before.is_whitespace() && after.is_whitespace();
            !is_inside
        })
    }

    /// The last one before `offset`, or 0.
    pub(super) fn before(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|at| *at < offset).saturating_sub(1)]
    }

    /// The first one after `offset`, or the end.
    pub(super) fn after(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|at| *at <= offset).min(self.0.len() - 1)]
    }
}

/// Cuts out one fragment after another: as many sentences as fit, or some words of a long one.
pub(super) struct Cutter {
    sentences: Boundaries,
    /// With the size that a fragment should keep to.
    words: Option<(Boundaries, usize)>,
    /// The sentences that the last fragment came from.
    window: Range<usize>,
    last_end: usize,
}

impl Cutter {
    pub(super) fn new(sentences: Boundaries, words: Option<(Boundaries, usize)>) -> Self {
        Self { sentences, words, window: 0..0, last_end: 0 }
    }

    /// The fragment for a mark that starts past the last fragment.
    pub(super) fn around(&mut self, mark: usize) -> Range<usize> {
        let inside = mark + 1;
        let Some((words, size)) = &self.words else {
            return self.sentences.before(inside)..self.sentences.after(mark);
        };
        let mut fragment = self.last_end..self.window.end;
        if inside <= self.window.start || inside >= self.window.end {
            fragment = self.sentences.before(inside)..self.sentences.after(mark);
            loop {
                let end = self.sentences.after(fragment.end);
                if end == fragment.end || end - fragment.start > *size {
                    break;
                }
                fragment.end = end;
            }
            self.window = fragment.clone();
        }
        if fragment.len() > *size {
            if inside > fragment.start + size {
                fragment.start = fragment.start.max(words.before(inside - size));
            }
            let end = inside + size.saturating_sub(inside - fragment.start);
            fragment.end = fragment.end.min(words.after(end));
        }
        self.last_end = fragment.end;
        fragment
    }
}
