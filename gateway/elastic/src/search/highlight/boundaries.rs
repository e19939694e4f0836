//! Finds the places where a text may be cut into fragments. All offsets count characters.

use std::ops::Range;

/// The offsets at which a text may be cut, in ascending order from 0 to its length.
pub(super) struct Boundaries(Vec<usize>);

impl Boundaries {
    fn new(text: &[char], is_boundary: impl Fn(usize) -> bool) -> Self {
        let inner = (1..text.len()).filter(|index| is_boundary(*index));
        Self([0].into_iter().chain(inner).chain([text.len()]).collect())
    }

    /// Returns only the start and the end of the text.
    pub(super) fn none(text: &[char]) -> Self {
        Self(vec![0, text.len()])
    }

    /// Returns line boundaries, which take the place of sentences in source code.
    pub(super) fn lines(text: &[char]) -> Self {
        Self::new(text, |index| text[index - 1] == '\n')
    }

    /// Returns sentence boundaries.
    ///
    /// A sentence includes the closing punctuation and the space after its end. A full stop ends a
    /// sentence only if a space follows, and not if a single space leads to a lower-case word or a
    /// number.
    pub(super) fn sentences(text: &[char]) -> Self {
        let is_closer = |character: char| "\"')]}»”’」』）".contains(character);
        let is_opener = |character: char| "\"'([{«“‘「『（".contains(character);
        let is_terminator = |character: char| "!?。！？".contains(character);
        let mut boundaries = vec![0];
        let mut index = 0;
        while index < text.len() {
            let always_ends = is_terminator(text[index]) || text[index] == '\u{2029}';
            if !always_ends && text[index] != '.' {
                index += 1;
                continue;
            }
            let skip = |from: usize, is_skipped: &dyn Fn(char) -> bool| {
                from + text[from..].iter().take_while(|character| is_skipped(**character)).count()
            };
            let punctuation_end = skip(index + 1, &|character| {
                is_closer(character) || character == '.' || always_ends && is_terminator(character)
            });
            index = skip(punctuation_end, &char::is_whitespace);
            let next = text.get(skip(index, &is_opener)).copied().unwrap_or(' ');
            let starts_sentence =
                index > punctuation_end + 1 || !(next.is_lowercase() || next.is_numeric());
            if index < text.len() && (always_ends || index > punctuation_end && starts_sentence) {
                boundaries.push(index);
            }
        }
        boundaries.push(text.len());
        Self(boundaries)
    }

    /// Returns the boundaries around words, numbers, runs of white space and every other character.
    /// `well-known`, `don't` and `1,000.5%` are not split.
    pub(super) fn words(text: &[char]) -> Self {
        let char_is =
            |index: usize, test: fn(char) -> bool| text.get(index).copied().is_some_and(test);
        let is_joiner = |index: usize| {
            let is_between =
                |test| index > 0 && char_is(index - 1, test) && char_is(index + 1, test);
            "-‐–—_'\".".contains(text[index]) && is_between(char::is_alphabetic)
                || "'\",.".contains(text[index]) && is_between(char::is_numeric)
        };
        Self::new(text, |index| {
            let before = text[index - 1];
            let after = text[index];
            let is_in_word = before.is_alphanumeric() && after.is_alphanumeric();
            let is_number_suffix = before.is_numeric() && "%&".contains(after);
            let is_number_prefix = || {
                "$#.".contains(before)
                    && after.is_numeric()
                    && !(index > 1 && char_is(index - 2, char::is_alphanumeric))
            };
            let is_in_space = before != '\n' && before.is_whitespace() && after.is_whitespace();
            !(is_in_word
                || is_joiner(index - 1)
                || is_joiner(index)
                || is_number_suffix
                || is_number_prefix()
                || is_in_space)
        })
    }

    /// Returns the last boundary before `offset`, or 0.
    pub(super) fn before(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|index| *index < offset).saturating_sub(1)]
    }

    /// Returns the first boundary after `offset`, or the end of the text.
    pub(super) fn after(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|index| *index <= offset).min(self.0.len() - 1)]
    }
}

/// Cuts successive fragments out of a text. A fragment is as many sentences as fit, or some words
/// of a long sentence.
pub(super) struct Fragmenter {
    sentences: Boundaries,
    /// The word boundaries and the target size of a fragment, or `None` to keep sentences whole.
    words: Option<(Boundaries, usize)>,
    /// The range of the sentences that the last fragment came from.
    window: Range<usize>,
    last_end: usize,
}

impl Fragmenter {
    pub(super) fn new(sentences: Boundaries, words: Option<(Boundaries, usize)>) -> Self {
        Self { sentences, words, window: 0..0, last_end: 0 }
    }

    /// Returns the fragment around the match at `match_start`, which must lie after the last
    /// fragment.
    pub(super) fn around(&mut self, match_start: usize) -> Range<usize> {
        let inside = match_start + 1;
        let Some((words, size)) = &self.words else {
            return self.sentences.before(inside)..self.sentences.after(match_start);
        };
        let mut fragment = self.last_end..self.window.end;
        if inside <= self.window.start || inside >= self.window.end {
            fragment = self.sentences.before(inside)..self.sentences.after(match_start);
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
