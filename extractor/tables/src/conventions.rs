//! The settings that resolve ambiguous dates and numbers.

/// The node's settings for dates and numbers that a table's own values leave ambiguous.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// The order to assume for a date such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// The decimal mark to assume for numbers such as `1.234` and `1,234`.
    pub decimal_mark: Option<DecimalMark>,
}

/// The order of the day, the month and the year in a numeric date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    /// `01/02/03` is 1 February 2003.
    DayFirst,
    /// `01/02/03` is 2 January 2003.
    MonthFirst,
    /// `01/02/03` is 3 February 2001.
    YearFirst,
}

/// The character that precedes a fraction. The other character may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    /// Numbers are written as `1,234.5`.
    Point,
    /// Numbers are written as `1.234,5`.
    Comma,
}
