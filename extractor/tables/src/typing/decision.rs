//! Decides a column's type and spelling from its profile, and says what is in doubt.

use super::evidence::{
    is_boolean, is_date, is_identifier, is_mostly, is_number, mark_counts, marks, order_counts,
    own_mark, own_order, unit,
};
use super::names;
use super::profile::{Profile, Shape};
use super::reading::Reading;
use crate::values::{FIRST_SHORT_YEAR, Marks, Spelling};
use crate::{ColumnType, Conventions, DateOrder, DecimalMark};

/// The days from 1954 to 2064, as spreadsheets count them.
const SERIAL_DAYS: std::ops::Range<f64> = 20_000.0..60_000.0;

/// What decides where a column's own values do not.
pub(super) struct Context {
    /// What the table's other columns agree on, or else the node's settings.
    conventions: Conventions,
    /// These two only choose what is assumed, with a remark, where nothing decides.
    expects_commas: bool,
    has_dotted_dates: bool,
    /// `line` or `row`.
    place: &'static str,
}

pub(super) struct Decision {
    pub(super) kind: ColumnType,
    pub(super) reading: Reading,
    /// What may be read wrongly, or not as its column's type.
    pub(super) doubts: Vec<String>,
    /// What is worth knowing, and needs no cure.
    pub(super) facts: Vec<String>,
}

impl Context {
    pub(super) fn new<'a>(
        columns: impl Iterator<Item = (&'a String, &'a Profile)> + Clone,
        settings: Conventions,
        expects_commas: bool,
        place: &'static str,
    ) -> Self {
        let profiles = columns.filter(|(name, _)| !names::is_identifier(name)).map(|(_, own)| own);
        let numbers = profiles.clone().filter(|profile| is_mostly(profile, is_number));
        let dates = profiles.filter(|profile| is_mostly(profile, is_date));
        let is_dotted = |shape| matches!(shape, Shape::Date(spelling) if spelling.is_dotted);
        let has_dotted_dates = dates.clone().any(|profile| profile.count(is_dotted) > 0);
        let conventions = Conventions {
            decimal_mark: unanimous(numbers.filter_map(own_mark)).or(settings.decimal_mark),
            date_order: unanimous(dates.filter_map(own_order)).or(settings.date_order),
        };
        Self { conventions, expects_commas, has_dotted_dates, place }
    }

    pub(super) fn decide(&self, name: &str, profile: &Profile) -> Decision {
        let mut decision = if profile.shapes.is_empty() {
            Decision::new(ColumnType::Empty, Reading::AsWritten)
        } else if is_identifier(name, profile) {
            words(profile)
        } else if is_mostly(profile, is_number) && profile.outline.is_numbering() {
            let mut decision = words(profile);
            decision.doubts.push(
                "it is kept as text, since values such as `1.1` and `1.10` would be one number; \
                 if they are, write them one way"
                    .into(),
            );
            decision
        } else if is_mostly(profile, is_number) {
            self.numbers(name, profile)
        } else if is_mostly(profile, is_date) {
            self.dates(profile)
        } else if is_boolean(profile) {
            Decision::new(ColumnType::Boolean, Reading::Boolean)
        } else {
            words(profile)
        };
        let reading = decision.reading;
        let misfits = profile.tally(|shape| shape != Shape::Missing && !reading.fits(shape));
        if let Some(values) = misfits.cite(self.place) {
            let others = match reading {
                Reading::Date(_) => "dates",
                Reading::Boolean => "truth values",
                _ => "numbers",
            };
            decision.doubts.push(format!(
                "what is unlike its other {others} is kept as written, and is in no range or sum: \
                 {values}; correct it in the file"
            ));
        }
        let missing = profile.tally(|shape| shape == Shape::Missing && !reading.fits(shape));
        decision.facts.extend(missing.cite(self.place).map(|all| format!("read as empty: {all}")));
        decision
    }

    fn numbers(&self, name: &str, profile: &Profile) -> Decision {
        let decided = own_mark(profile).or(self.conventions.decimal_mark);
        let commas = profile.count(|shape| marks(shape) == Some(Marks::Either(DecimalMark::Comma)));
        let is_comma_likely = self.has_dotted_dates || (self.expects_commas && commas > 0);
        let likely = if is_comma_likely { DecimalMark::Comma } else { DecimalMark::Point };
        let (mark, unit) = (decided.unwrap_or(likely), unit(profile));
        let any = Reading::Number { mark, unit, is_whole: false };
        let fractions = profile.count(|shape| match shape {
            Shape::Number { marks: Marks::Either(own), .. } if own != mark => false,
            Shape::Number { is_whole, .. } => !is_whole && any.fits(shape),
            _ => false,
        });
        let is_whole = fractions == 0 && !unit.is_percent();
        let kind = if is_whole { ColumnType::Long } else { ColumnType::Double };
        let mut decision = Decision::new(kind, Reading::Number { mark, unit, is_whole });
        let open = profile.tally(|shape| matches!(marks(shape), Some(Marks::Either(_))));
        let is_mixed = mark_counts(profile).iter().all(|count| *count > 0);
        if let Some(values) = open.cite(self.place).filter(|_| decided.is_none() || is_mixed) {
            let [assumed, other] = match mark {
                DecimalMark::Point => ["point", "comma"],
                DecimalMark::Comma => ["comma", "point"],
            };
            let cure = match is_mixed {
                true => "write all its numbers one way".to_owned(),
                false => format!(
                    "if it is the {other}, set decimal_mark = \"{other}\" under [extractor]"
                ),
            };
            decision.doubts.push(format!(
                "the {assumed} is assumed to be the decimal mark of {values}; {cure}"
            ));
        }
        let is_serial = |(least, most)| SERIAL_DAYS.contains(&least) && SERIAL_DAYS.contains(&most);
        if names::is_date(name)
            && profile.range.is_some_and(is_serial)
            && let Some(values) = profile.tally(is_number).cite(self.place)
        {
            decision.doubts.push(format!(
                "what may be a spreadsheet's count of days is read as a number: {values}; \
                 for dates, format the column as dates and save it again"
            ));
        }
        match unit.name() {
            _ if unit.is_percent() => decision.facts.push("12% is read as 0.12".into()),
            name => decision.facts.extend(name.map(|unit| format!("its numbers are in {unit}"))),
        }
        decision
    }

    fn dates(&self, profile: &Profile) -> Decision {
        let (counts, place) = (order_counts(profile), self.place);
        let is_best = |order: &DateOrder| counts.iter().all(|n| *n <= counts[*order as usize]);
        let given = self.conventions.date_order.filter(is_best);
        let decided = given.or(own_order(profile));
        let with = |is_wanted: fn(Spelling) -> bool| {
            profile.tally(|shape| matches!(shape, Shape::Date(spelling) if is_wanted(spelling)))
        };
        let order = decided.unwrap_or(DateOrder::DayFirst);
        let mut decision = Decision::new(ColumnType::Date, Reading::Date(order));
        let how = ["day first", "month first", "year first"][order as usize];
        let is_mixed = with(|one| one.fits[..2] == [true, false]).count > 0
            && with(|one| one.fits[..2] == [false, true]).count > 0;
        if let Some(values) = with(|one| one.is_open).cite(place) {
            // Dates with points have the day first nearly everywhere.
            if decided.is_none() && with(|one| one.is_open && !one.is_dotted).count > 0 {
                decision = words(profile);
                decision.doubts.push(format!(
                    "it is kept as text, since the day or the month could be first in {values}; \
                     set date_order = \"day-first\" or \"month-first\" under [extractor]"
                ));
                return decision;
            } else if is_mixed {
                decision.doubts.push(format!(
                    "its dates are in both orders, and {how} is assumed for {values}; \
                     write them all one way"
                ));
            } else if decided.is_none() {
                decision.doubts.push(format!(
                    "the day is assumed to be first in {values}; if the month is, \
                     set date_order = \"month-first\" under [extractor]"
                ));
            }
        }
        if let Some(values) = with(|one| one.has_short_year).cite(place) {
            let years = format!("{FIRST_SHORT_YEAR} to {}", FIRST_SHORT_YEAR + 99);
            let mut doubt = format!(
                "years of two digits are read as {years}: {values}; for others, write four digits"
            );
            let could_lead =
                with(|one| one.has_short_year && (one.fits != [true; 3] || one.is_open)).count > 0;
            if order != DateOrder::YearFirst && is_best(&DateOrder::YearFirst) && could_lead {
                doubt +=
                    ", and if the year is first, set date_order = \"year-first\" under [extractor]";
            }
            decision.doubts.push(doubt);
        }
        decision
    }
}

impl Decision {
    fn new(kind: ColumnType, reading: Reading) -> Self {
        Self { kind, reading, doubts: Vec::new(), facts: Vec::new() }
    }
}

fn words(profile: &Profile) -> Decision {
    let is_text = profile.count(|shape| shape == Shape::Sentence) * 4 >= profile.count(|_| true);
    Decision::new(if is_text { ColumnType::Text } else { ColumnType::Keyword }, Reading::AsWritten)
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}
