//! The table of languages. Each has one file, which says how to detect it and what it defines.

mod c;
mod code_end;
mod cpp;
mod csharp;
mod elixir;
mod erlang;
mod fortran;
mod fsharp;
mod go;
mod graphql;
mod haskell;
mod hcl;
mod java;
mod javascript;
mod julia;
mod matlab;
mod nix;
mod objc;
mod ocaml;
mod protobuf;
mod python;
mod r;
mod rust;
mod sql;
mod svelte;
mod tsx;
mod typescript;
mod vue;
mod zig;

use crate::Language;

#[rustfmt::skip]
static ALL: &[&Language] = &[
    &c::LANGUAGE,
    &cpp::LANGUAGE,
    &csharp::LANGUAGE,
    &elixir::LANGUAGE,
    &erlang::LANGUAGE,
    &fortran::LANGUAGE,
    &fsharp::LANGUAGE,
    &fsharp::SIGNATURES,
    &go::LANGUAGE,
    &graphql::LANGUAGE,
    &haskell::LANGUAGE,
    &hcl::LANGUAGE,
    &java::LANGUAGE,
    &javascript::LANGUAGE,
    &julia::LANGUAGE,
    &matlab::LANGUAGE,
    &nix::LANGUAGE,
    &objc::LANGUAGE,
    &ocaml::LANGUAGE,
    &protobuf::LANGUAGE,
    &python::LANGUAGE,
    &r::LANGUAGE,
    &rust::LANGUAGE,
    &sql::LANGUAGE,
    &svelte::LANGUAGE,
    &tsx::LANGUAGE,
    &typescript::LANGUAGE,
    &vue::LANGUAGE,
    &zig::LANGUAGE,
];

/// Every language, in alphabetical order.
pub fn all() -> &'static [&'static Language] {
    ALL
}
