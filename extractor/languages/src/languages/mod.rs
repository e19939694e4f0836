//! The table of languages. Each has one file, which says how to detect it and what it defines.

mod c;
mod python;
mod rust;

use crate::Language;

#[rustfmt::skip]
static ALL: &[&Language] = &[
    &c::LANGUAGE,
    &python::LANGUAGE,
    &rust::LANGUAGE,
];

/// Every language, in alphabetical order.
pub fn all() -> &'static [&'static Language] {
    ALL
}
