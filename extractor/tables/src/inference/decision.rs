//! Chooses each column's type and format from its profile, and explains any assumptions.

use super::conversion::Conversion;
use super::evidence::{
    has_false_months, is_boolean, is_date, is_identifier, is_mostly, is_number, majority_mark,
    majority_order, mark_counts, marks, order_counts, unit,
};
use super::names;
use super::profile::{ColumnProfile, ValueShape};
use super::schema::ColumnType;
use crate::values::{DateSpelling, Separators, Unit};
use crate::{Conventions, DateOrder, DecimalMark, column_words};

/// The range of spreadsheet serial dates from 1954 to 2064.
const SERIAL_DAYS: std::ops::Range<f64> = 20_000.0..60_000.0;

/// The table-wide information that settles what a column's own values leave ambiguous.
pub(super) struct DecisionContext {
    /// The conventions that the table's columns agree on, or else those of the node's settings.
    conventions: Conventions,
    /// Whether the file hinted at decimal commas. A hint only chooses the default when nothing else
    /// decides, and the user gets a warning.
    expects_commas: bool,
    /// Whether the table has dates such as `01.02.2024`, which also hint at decimal commas.
    has_dotted_dates: bool,
    /// The word for a row in remarks, which is either `line` or `row`.
    row_noun: &'static str,
}

/// The type and the conversion that were chosen for one column.
pub(super) struct ColumnDecision {
    pub(super) kind: ColumnType,
    pub(super) conversion: Conversion,
    /// Messages about values that may be misread, or that do not match the column's type.
    pub(super) warnings: Vec<String>,
    /// Messages that are useful to know, but require no action.
    pub(super) notes: Vec<String>,
}

impl DecisionContext {
    pub(super) fn new<'a>(
        columns: impl Iterator<Item = (&'a String, &'a ColumnProfile)> + Clone,
        settings: Conventions,
        expects_commas: bool,
        row_noun: &'static str,
    ) -> Self {
        let profiles =
            columns.filter(|(name, _)| !names::is_identifier(name)).map(|(_, profile)| profile);
        let number_columns = profiles.clone().filter(|profile| is_mostly(profile, is_number));
        let date_columns = profiles.filter(|profile| is_mostly(profile, is_date));
        let is_dotted = |shape| matches!(shape, ValueShape::Date(spelling) if spelling.is_dotted);
        let has_dotted_dates = date_columns.clone().any(|profile| profile.count(is_dotted) > 0);
        let conventions = Conventions {
            decimal_mark: unanimous(number_columns.filter_map(majority_mark))
                .or(settings.decimal_mark),
            date_order: unanimous(date_columns.filter_map(majority_order)).or(settings.date_order),
        };
        Self { conventions, expects_commas, has_dotted_dates, row_noun }
    }

    /// Chooses the type of the column with this name and profile.
    pub(super) fn decide(&self, name: &str, profile: &ColumnProfile) -> ColumnDecision {
        let mut decision = if profile.shapes.is_empty() {
            ColumnDecision::new(ColumnType::Empty, Conversion::AsWritten)
        } else if is_identifier(name, profile) {
            decide_text(profile)
        } else if is_mostly(profile, is_number) && profile.outline.is_numbering() {
            let mut decision = decide_text(profile);
            decision.warnings.push(
                "it is kept as text, since values such as `1.1` and `1.10` would be one number; \
                 if they are meant to be equal, write them the same way"
                    .into(),
            );
            decision
        } else if is_mostly(profile, is_number) {
            self.decide_numbers(name, profile)
        } else if is_mostly(profile, is_date) && !has_false_months(name, profile) {
            self.decide_dates(name, profile)
        } else if is_boolean(profile) {
            ColumnDecision::new(ColumnType::Boolean, Conversion::Boolean)
        } else {
            decide_text(profile)
        };
        let conversion = decision.conversion;
        let mismatches =
            profile.tally(|shape| shape != ValueShape::Missing && !conversion.fits(shape));
        if let Some(values) = mismatches.describe(self.row_noun) {
            let others = match conversion {
                Conversion::Date { .. } => "dates",
                Conversion::Boolean => "booleans",
                _ => "numbers",
            };
            decision.warnings.push(format!(
                "values that do not match its other {others} are kept as written, and are left \
                 out of ranges and sums: {values}; correct them in the file"
            ));
        }
        let missing =
            profile.tally(|shape| shape == ValueShape::Missing && !conversion.fits(shape));
        decision.notes.extend(
            missing.describe(self.row_noun).map(|values| format!("read as empty: {values}")),
        );
        decision
    }

    /// Chooses the decimal mark, the unit and the numeric type of a column of numbers.
    fn decide_numbers(&self, name: &str, profile: &ColumnProfile) -> ColumnDecision {
        let decided = majority_mark(profile).or(self.conventions.decimal_mark);
        let commas =
            profile.count(|shape| marks(shape) == Some(Separators::Either(DecimalMark::Comma)));
        let unit = unit(profile);
        let is_continental = matches!(
            unit.name(),
            Some("€" | "EUR" | "kr" | "kr." | "DKK" | "NOK" | "SEK" | "zł" | "Kč" | "R$" | "₺")
        );
        // Prices have no three decimals, and `1.299` beside `89` is more likely a larger integer.
        let is_money = matches!(unit, Unit::Currency(_))
            || column_words::is_amount(name)
            || column_words::is_price(name);
        let has_integers = profile.count(|shape| marks(shape) == Some(Separators::None)) > 0;
        let is_comma_likely = self.has_dotted_dates
            || (self.expects_commas && (commas > 0 || is_money || has_integers))
            || (is_continental && has_integers && commas == 0);
        let is_evident = self.expects_commas && is_continental && commas == 0;
        let decided = decided.or(is_evident.then_some(DecimalMark::Comma));
        let likely = if is_comma_likely { DecimalMark::Comma } else { DecimalMark::Point };
        let mark = decided.unwrap_or(likely);
        let as_double = Conversion::Number { mark, unit, is_whole: false };
        let fractions = profile.count(|shape| match shape {
            ValueShape::Number { marks: Separators::Either(written), .. } if written != mark => {
                false
            }
            ValueShape::Number { is_whole, .. } => !is_whole && as_double.fits(shape),
            _ => false,
        });
        let is_whole = fractions == 0 && !unit.is_percent();
        let kind = if is_whole { ColumnType::Long } else { ColumnType::Double };
        let mut decision = ColumnDecision::new(kind, Conversion::Number { mark, unit, is_whole });
        let ambiguous = profile.tally(|shape| matches!(marks(shape), Some(Separators::Either(_))));
        let is_mixed = mark_counts(profile).iter().all(|count| *count > 0);
        if let Some(values) =
            ambiguous.describe(self.row_noun).filter(|_| decided.is_none() || is_mixed)
        {
            let [assumed, other] = match mark {
                DecimalMark::Point => ["point", "comma"],
                DecimalMark::Comma => ["comma", "point"],
            };
            let remedy = if is_mixed {
                "write all its numbers one way".to_owned()
            } else {
                format!("if it is the {other}, set decimal_mark = \"{other}\" under [extractor]")
            };
            decision.warnings.push(format!(
                "the {assumed} is assumed to be the decimal mark of {values}; {remedy}"
            ));
        }
        let is_serial = |(min, max)| SERIAL_DAYS.contains(&min) && SERIAL_DAYS.contains(&max);
        if names::is_date(name)
            && profile.range.is_some_and(is_serial)
            && let Some(values) = profile.tally(is_number).describe(self.row_noun)
        {
            decision.warnings.push(format!(
                "values that may be a spreadsheet's count of days are read as numbers: \
                 {values}; for dates, format the column as dates and save it again"
            ));
        }
        match unit.name() {
            _ if unit.is_percent() => decision.notes.push("12% is read as 0.12".into()),
            name => decision.notes.extend(name.map(|unit| format!("its numbers are in {unit}"))),
        }
        decision
    }

    /// Chooses the order of a column of dates. The column stays text if the order cannot be
    /// determined.
    fn decide_dates(&self, name: &str, profile: &ColumnProfile) -> ColumnDecision {
        let counts = order_counts(profile);
        let row_noun = self.row_noun;
        let is_best =
            |order: &DateOrder| counts.iter().all(|count| *count <= counts[*order as usize]);
        let preferred = self.conventions.date_order.filter(is_best);
        let decided = preferred.or(majority_order(profile));
        let tally_dates = |is_wanted: fn(DateSpelling) -> bool| {
            profile
                .tally(|shape| matches!(shape, ValueShape::Date(spelling) if is_wanted(spelling)))
        };
        let order = decided.unwrap_or(DateOrder::DayFirst);
        let first_year = column_words::first_short_year(name);
        let conversion = Conversion::Date { order, first_year };
        let mut decision = ColumnDecision::new(ColumnType::Date, conversion);
        let order_name = ["day first", "month first", "year first"][order as usize];
        let is_mixed = tally_dates(|spelling| spelling.fits[..2] == [true, false]).count > 0
            && tally_dates(|spelling| spelling.fits[..2] == [false, true]).count > 0;
        if let Some(values) = tally_dates(|spelling| spelling.is_ambiguous).describe(row_noun) {
            // Dates with periods are day-first almost everywhere, so only other dates are too
            // ambiguous to parse.
            if decided.is_none()
                && tally_dates(|spelling| spelling.is_ambiguous && !spelling.is_dotted).count > 0
            {
                decision = decide_text(profile);
                decision.warnings.push(format!(
                    "it is kept as text, since the day or the month could be first in {values}; \
                     set date_order = \"day-first\" or \"month-first\" under [extractor]"
                ));
                return decision;
            } else if is_mixed {
                decision.warnings.push(format!(
                    "its dates are in both orders, and {order_name} is assumed for {values}; \
                     write them all one way"
                ));
            } else if decided.is_none() {
                decision.warnings.push(format!(
                    "the day is assumed to be first in {values}; if the month is, \
                     set date_order = \"month-first\" under [extractor]"
                ));
            }
        }
        if let Some(values) = tally_dates(|spelling| spelling.has_short_year).describe(row_noun) {
            let years = format!("{first_year} to {}", first_year + 99);
            let mut warning = format!(
                "years of two digits are read as {years}: {values}; for others, write four digits"
            );
            let depends_on_order = tally_dates(|spelling| {
                spelling.has_short_year && (spelling.fits != [true; 3] || spelling.is_ambiguous)
            });
            let year_may_be_first = depends_on_order.count > 0;
            if order != DateOrder::YearFirst && is_best(&DateOrder::YearFirst) && year_may_be_first
            {
                warning +=
                    ", and if the year is first, set date_order = \"year-first\" under [extractor]";
            }
            decision.warnings.push(warning);
        }
        decision
    }
}

impl ColumnDecision {
    fn new(kind: ColumnType, conversion: Conversion) -> Self {
        Self { kind, conversion, warnings: Vec::new(), notes: Vec::new() }
    }
}

/// Returns the decision for a column of strings. Its type is text if at least a quarter of the
/// values are sentences, and keyword otherwise.
fn decide_text(profile: &ColumnProfile) -> ColumnDecision {
    let is_text =
        profile.count(|shape| shape == ValueShape::Sentence) * 4 >= profile.count(|_| true);
    let kind = if is_text { ColumnType::Text } else { ColumnType::Keyword };
    ColumnDecision::new(kind, Conversion::AsWritten)
}

/// Returns the value that all votes agree on, or `None` if they differ or there are none.
fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}
