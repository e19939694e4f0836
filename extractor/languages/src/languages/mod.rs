//! The table of languages. Each has one file, which says how to detect it and what it defines.

mod c;
mod cpp;
mod csharp;
mod go;
mod java;
mod javascript;
mod objc;
mod python;
mod rust;
mod svelte;
mod tsx;
mod typescript;
mod vue;

use crate::Language;

#[rustfmt::skip]
static ALL: &[&Language] = &[
    &c::LANGUAGE,
    &cpp::LANGUAGE,
    &csharp::LANGUAGE,
    &go::LANGUAGE,
    &java::LANGUAGE,
    &javascript::LANGUAGE,
    &objc::LANGUAGE,
    &python::LANGUAGE,
    &rust::LANGUAGE,
    &svelte::LANGUAGE,
    &tsx::LANGUAGE,
    &typescript::LANGUAGE,
    &vue::LANGUAGE,
];

/// Every language, in alphabetical order.
pub fn all() -> &'static [&'static Language] {
    ALL
}
