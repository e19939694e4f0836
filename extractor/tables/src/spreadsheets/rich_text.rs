//! Joins the runs of a cell's formatted text, so that raised digits do not join a number.

/// The vertical position of a run of text.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Position {
    #[default]
    Baseline,
    Raised,
    Lowered,
}

/// The text of a cell. A raised 6 after 10 is written as `10^6`, and a lowered 2 after 101 as
/// `101_2`. Letters are never marked, so `1st` and `H2O` stay whole.
#[derive(Default)]
pub(super) struct RichText {
    pub(super) text: String,
    last_position: Position,
}

impl RichText {
    pub(super) fn push(&mut self, run: &str, position: Position) {
        if run.is_empty() {
            return;
        }
        if std::mem::replace(&mut self.last_position, position) != position {
            let is_digit = |character: char| character.is_ascii_digit();
            let joins_digits = self.text.ends_with(is_digit) && run.starts_with(is_digit);
            let is_number = run.trim_start_matches(['-', '+', '−']).starts_with(is_digit);
            match position {
                Position::Raised if is_number && !self.text.is_empty() => self.text.push('^'),
                Position::Lowered if joins_digits => self.text.push('_'),
                Position::Baseline if joins_digits => self.text.push(' '),
                _ => {}
            }
        }
        self.text.push_str(run);
    }
}
