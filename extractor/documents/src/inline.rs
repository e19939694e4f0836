//! Writes formatting that changes the meaning of text, in the same way for every format.
//!
//! | Formatting | Written as |
//! |---|---|
//! | Raised | `10^6` or `x^(n + 1)`. Ordinals and units are joined, as in `1st` and `m2` |
//! | Lowered | `H2O`, or `101_2` where two numbers would fuse |
//! | Struck out | `~~30~~` |
//! | A reference to a note | `[^1]` |
//!
//! A reader appends each run of a paragraph to an [`InlineText`] with its [`Style`].

/// The endings of ordinal numbers in English, French, Dutch and the Iberian languages.
const ORDINAL_ENDINGS: &[&str] = &[
    "st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "eme", "nde", "es", "de", "ste", "o",
    "a", "os", "as", "º", "ª",
];

/// The units whose squares and cubes people type without a mark, as in `m2`.
const LENGTH_UNITS: &[&str] = &["m", "mm", "cm", "dm", "km", "µm", "μm", "ft", "yd", "м", "км"];

/// Abbreviations whose ending is raised, each as its start and that ending.
const ABBREVIATIONS: &[(&str, &str)] =
    &[("M", "me"), ("M", "lle"), ("M", "c"), ("D", "r"), ("N", "o"), ("n", "o"), ("S", "t")];

/// The position of text relative to the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Position {
    #[default]
    Baseline,
    Raised,
    Lowered,
}

/// The formatting of a run of text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Style {
    pub(crate) position: Position,
    pub(crate) is_struck: bool,
}

/// Text that is built from styled runs. Adjacent runs of the same style are marked as one.
#[derive(Default)]
pub(crate) struct InlineText {
    text: String,
    /// The style of the last run.
    style: Style,
    /// The offset in `text` at which the position last changed.
    position_start: usize,
    /// The offset in `text` at which the struck-out text starts, if the last run is struck out.
    struck_start: usize,
}

impl InlineText {
    /// Appends a run.
    pub(crate) fn push(&mut self, run: &str, style: Style) {
        if let Some(first) = run.chars().next() {
            self.change_style(style, Some(first));
            self.text.push_str(run);
        }
    }

    /// Appends a reference to the note with the given number or sign.
    pub(crate) fn push_note_reference(&mut self, label: &str, style: Style) {
        self.push(&note_reference(label), Style { position: Position::Baseline, ..style });
    }

    /// Returns the text with its marks, and leaves this value empty.
    pub(crate) fn take(&mut self) -> String {
        self.change_style(Style::default(), None);
        std::mem::take(self).text
    }

    /// Marks the runs that end here. `next` is the character that will follow them.
    fn change_style(&mut self, style: Style, next: Option<char>) {
        let old = std::mem::replace(&mut self.style, style);
        if style == old {
            return;
        }
        if old.position != Position::Baseline {
            let run = self.text.split_off(self.position_start);
            // Whatever follows in another style has a mark of its own.
            let next = next
                .filter(|_| style.is_struck == old.is_struck)
                .filter(|_| style.position != Position::Raised);
            push_shifted(&mut self.text, &run, old.position, next);
        }
        if old.is_struck && !style.is_struck {
            let run = self.text.split_off(self.struck_start);
            push_struck(&mut self.text, &run);
        } else if !old.is_struck {
            self.struck_start = self.text.len();
        }
        self.position_start = self.text.len();
    }
}

/// Returns the mark that refers to a note, and that starts the note itself.
pub(crate) fn note_reference(label: &str) -> String {
    format!("[^{}]", label.trim())
}

/// Appends struck-out text. Each line and cell is marked, because it may be shown by itself.
fn push_struck(text: &mut String, run: &str) {
    for piece in run.split_inclusive(['\n', '\t']) {
        let (leading, words, trailing) = split_padding(piece);
        let mark = if words.is_empty() { "" } else { "~~" };
        text.extend([leading, mark, words, mark, trailing]);
    }
}

/// Appends raised or lowered text, which `next` will follow.
fn push_shifted(text: &mut String, run: &str, position: Position, next: Option<char>) {
    let (leading, words, trailing) = split_padding(run);
    let next = trailing.chars().next().or(next);
    text.push_str(leading);
    let is_joined = if position == Position::Raised {
        reads_well_joined(text, words, next)
    } else {
        let fuses_before = text.ends_with(char::is_numeric) && words.starts_with(char::is_numeric);
        let fuses_after = words.ends_with(char::is_numeric) && next.is_some_and(char::is_numeric);
        !fuses_before && !fuses_after
    };
    let mark = if position == Position::Raised { "^" } else { "_" };
    if is_joined {
        text.push_str(words);
    } else if is_single_term(words) && !next.is_some_and(char::is_alphanumeric) {
        text.extend([mark, words]);
    } else {
        text.extend([mark, "(", words, ")"]);
    }
    text.push_str(trailing);
}

/// Returns whether raised text means the same on the baseline, directly after `before`.
fn reads_well_joined(before: &str, raised: &str, next: Option<char>) -> bool {
    // Signs such as ® and †, and citations such as [12], cannot be taken for part of a number.
    let is_sign = |letter: char| !letter.is_alphanumeric() && !"+-−–".contains(letter);
    if raised.chars().all(is_sign) || (raised.starts_with('[') && raised.ends_with(']')) {
        return true;
    }
    let word = before.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
    if ABBREVIATIONS.contains(&(word, raised)) {
        return true;
    }
    let is_roman = word.len() > 1 && word.chars().all(|letter| "IVX".contains(letter));
    if is_roman || before.ends_with(|letter: char| letter.is_ascii_digit()) {
        return ORDINAL_ENDINGS.contains(&raised.to_lowercase().as_str());
    }
    matches!(raised, "2" | "3")
        && LENGTH_UNITS.contains(&word)
        && !next.is_some_and(char::is_alphanumeric)
}

/// Returns whether `text` is one word or one number, which needs no parentheses as an exponent.
pub(crate) fn is_single_term(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '−', '–', '+']).unwrap_or(text);
    let is_digits = |part: &str| !part.is_empty() && part.chars().all(char::is_numeric);
    text.chars().nth(1).is_none()
        || unsigned.chars().all(char::is_alphabetic)
        || unsigned.splitn(2, '.').all(is_digits)
}

/// Splits `text` into its leading whitespace, its words and its trailing whitespace.
fn split_padding(text: &str) -> (&str, &str, &str) {
    let (leading, rest) = text.split_at(text.len() - text.trim_start().len());
    let (words, trailing) = rest.split_at(rest.trim_end().len());
    (leading, words, trailing)
}
