//! Writes equations on one line, as people type them: `x=(-b±sqrt(b^2-4ac))/(2a)`.
//!
//! [`omml`] reads the equations of Word and PowerPoint, and [`mathml`] those of HTML and
//! OpenDocument. Both build their result from the pieces in this module.

pub(crate) mod mathml;
pub(crate) mod omml;

use crate::document::single_line;

/// The text that stands for an equation that exceeds the limits of a tree.
const TOO_LARGE: &str = "[an equation that is too large to read]";

/// A part of an equation in linear form.
#[derive(Default)]
struct Term {
    text: String,
    /// Whether a letter or digit directly before it would read as part of it, as with `1/2`.
    is_open_before: bool,
    /// Whether a letter or digit directly after it would read as part of it, as with `x^2`.
    is_open_after: bool,
}

impl Term {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Joins terms, with a space wherever they would otherwise fuse.
    fn row(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut row = Self::default();
        for term in terms.into_iter().filter(|term| !term.text.is_empty()) {
            let fuses_after = row.is_open_after
                && term.text.starts_with(|first: char| first.is_alphanumeric() || first == '(');
            let fuses_before = term.is_open_before
                && row.text.ends_with(|last: char| last.is_alphanumeric() || last == ')');
            if row.text.is_empty() {
                row.is_open_before = term.is_open_before;
            } else if fuses_after || fuses_before {
                row.text.push(' ');
            }
            row.text.push_str(&term.text);
            row.is_open_after = term.is_open_after;
        }
        row
    }

    fn fraction(numerator: &Self, denominator: &Self) -> Self {
        let text = format!("{}/{}", numerator.operand(), denominator.operand());
        Self { text, is_open_before: true, is_open_after: true }
    }

    /// Returns a function of its arguments, such as `sqrt(x)`.
    fn function(name: &str, arguments: &[&Self]) -> Self {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.text.trim()).collect();
        Self { is_open_before: true, ..Self::plain(format!("{name}({})", arguments.join(", "))) }
    }

    fn root(radicand: &Self, degree: &Self) -> Self {
        match degree.text.trim() {
            "" | "2" => Self::function("sqrt", &[radicand]),
            _ => Self::function("root", &[degree, radicand]),
        }
    }

    /// Returns `base` with an index and a power, either of which may be empty.
    fn scripted(base: &Self, index: &Self, power: &Self) -> Self {
        let is_simple = base.text.trim().chars().all(char::is_alphanumeric);
        let mut text = if is_simple { base.text.trim().to_owned() } else { base.operand() };
        for (mark, script) in [("_", index), ("^", power)] {
            match script.text.trim() {
                "" => {}
                sign @ ("′" | "″" | "'" | "°") => text.push_str(sign),
                _ => text.extend([mark, &script.operand()]),
            }
        }
        let is_open_before = !text.starts_with(char::is_alphabetic);
        Self { text, is_open_before, is_open_after: true }
    }

    /// Returns `base` under an accent, by the name that TeX gives the accent.
    fn accented(base: &Self, accent: &str) -> Option<Self> {
        let name = match accent.trim() {
            "^" | "ˆ" | "\u{302}" => "hat",
            "~" | "˜" | "\u{303}" => "tilde",
            "¯" | "‾" | "ˉ" | "\u{304}" | "\u{305}" => "bar",
            "˙" | "\u{307}" => "dot",
            "¨" | "\u{308}" => "ddot",
            "→" | "\u{20D7}" => "vec",
            _ => return None,
        };
        Some(Self::function(name, &[base]))
    }

    fn list(terms: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let texts: Vec<_> = terms.into_iter().map(|term| term.text.trim().to_owned()).collect();
        Self::plain(texts.join(separator))
    }

    fn enclosed(self, open: &str, close: &str) -> Self {
        Self::plain(format!("{open}{}{close}", self.text.trim()))
    }

    /// Returns the text in parentheses, unless it is one number or symbol, or is already in them.
    fn operand(&self) -> String {
        let text = self.text.trim();
        let is_number = text.chars().all(|letter| letter.is_ascii_digit() || letter == '.');
        if is_number || text.chars().nth(1).is_none() || is_bracketed(text) {
            text.to_owned()
        } else {
            format!("({text})")
        }
    }

    fn into_line(self) -> String {
        single_line(&self.text)
    }
}

/// Returns whether the bracket that starts `text` is closed only at its end.
fn is_bracketed(text: &str) -> bool {
    let mut depth = 0;
    let close = text.find(|letter| {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        depth <= 0
    });
    text.starts_with(['(', '[']) && close == Some(text.len() - 1)
}
