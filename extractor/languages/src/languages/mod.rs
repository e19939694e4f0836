//! The table of languages. Each has one file, which says how to detect it and what it defines, and
//! most have a `uses` beside it. `code_end` and `spelling` are no languages: several share them.

mod bash;
mod c;
mod cmake;
mod code_end;
mod cpp;
mod csharp;
mod dart;
mod elixir;
mod erlang;
mod fortran;
mod fsharp;
mod go;
mod graphql;
mod groovy;
mod haskell;
mod hcl;
mod java;
mod javascript;
mod julia;
mod kotlin;
mod lua;
mod make;
mod matlab;
mod nix;
mod objc;
mod ocaml;
mod perl;
mod php;
mod powershell;
mod protobuf;
mod python;
mod r;
mod ruby;
mod rust;
mod scala;
mod solidity;
mod spelling;
mod sql;
mod svelte;
mod swift;
mod tsx;
mod typescript;
mod vue;
mod zig;

use crate::Language;

#[rustfmt::skip]
static ALL: &[&Language] = &[
    &bash::LANGUAGE,
    &c::LANGUAGE,
    &cmake::LANGUAGE,
    &cpp::LANGUAGE,
    &csharp::LANGUAGE,
    &dart::LANGUAGE,
    &elixir::LANGUAGE,
    &erlang::LANGUAGE,
    &fortran::LANGUAGE,
    &fsharp::LANGUAGE,
    &fsharp::SIGNATURES,
    &go::LANGUAGE,
    &graphql::LANGUAGE,
    &groovy::LANGUAGE,
    &haskell::LANGUAGE,
    &hcl::LANGUAGE,
    &java::LANGUAGE,
    &javascript::LANGUAGE,
    &julia::LANGUAGE,
    &kotlin::LANGUAGE,
    &lua::LANGUAGE,
    &make::LANGUAGE,
    &matlab::LANGUAGE,
    &nix::LANGUAGE,
    &objc::LANGUAGE,
    &ocaml::LANGUAGE,
    &perl::LANGUAGE,
    &php::LANGUAGE,
    &powershell::LANGUAGE,
    &protobuf::LANGUAGE,
    &python::LANGUAGE,
    &r::LANGUAGE,
    &ruby::LANGUAGE,
    &rust::LANGUAGE,
    &scala::LANGUAGE,
    &solidity::LANGUAGE,
    &sql::LANGUAGE,
    &svelte::LANGUAGE,
    &swift::LANGUAGE,
    &tsx::LANGUAGE,
    &typescript::LANGUAGE,
    &vue::LANGUAGE,
    &zig::LANGUAGE,
];

/// Every language, in alphabetical order.
pub fn all() -> &'static [&'static Language] {
    ALL
}
