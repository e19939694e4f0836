//! The supported languages, and the rules that describe each of them.
//!
//! Each language has one module. Its `LANGUAGE` says which files belong to the language and which
//! grammar parses them, and its `RULES` find the definitions. Most languages also have a `uses`
//! submodule, whose rules find calls, imports and supertypes. Several languages share `code_end`,
//! which finds the last line of a definition, and `text_names`, which records names inside strings.
//!
//! A rule names a tree-sitter node kind, and runs when the walk reaches a node of that kind. Simple
//! rules are declarative. A `custom` rule calls a function, which is usually named after the
//! construct that it handles. The function receives a [`Visit`](crate::visit::Visit), which holds
//! the current node and records the results.
//!
//! # Terms for definitions
//!
//! - A *definition* becomes a symbol in the outline. By default it spans the node that the rule
//!   matched, and the definitions inside that span are its *members*.
//! - The *container* is the dotted path that a symbol belongs to, such as `shop.Cart`. It consists
//!   of the names of the enclosing definitions, followed by any *qualifier* that is written with
//!   the name, such as the `Cart` in `Cart::total`.
//! - A *local scope* is a function body, a lambda or a similar block. Rules do not list the
//!   variables in a local scope.
//! - The *preamble* is the run of comments, attributes and decorators directly above a definition.
//!   It counts as part of the definition.
//! - A *region* is a byte range that is parsed separately, such as the arguments of a Rust macro. A
//!   *host* language, such as Vue, has no grammar. It scans its markup for uses and regions, and
//!   reports them to a [`Template`](crate::template::Template).
//! - A *preprocessor* rewrites syntax that the grammar cannot parse, without moving any byte. The
//!   parser sees the rewritten *parser input*, while rules read the original text.
//!
//! # Terms for uses
//!
//! Every identifier is a use of a name unless a rule says otherwise. Use rules add these details:
//!
//! - The *role* says whether the name is called, imported, or used as a supertype.
//! - The [`Lookup`](crate::uses::Lookup) says where the name is resolved: in the enclosing scopes,
//!   as a member of a *receiver* (the `cart` in `cart.total`), or in no scope of the file, in which
//!   case the name is *free*. A lookup can also mark an identifier as not being a use.
//! - A *binding* introduces a name into a *scope*. The uses of a name that is bound to a local
//!   variable are left out. Scopes and bindings are optional, and a wrong one loses real uses.
//! - A *value* says what an expression or a variable refers to. If the variable `cart` is bound to
//!   the type `Cart`, then `cart.total` is a use of the member `total` of `Cart`.
//! - A *fact* is a statement that helps to resolve names in other files, such as the return type of
//!   a function or the name of the file's package.

mod angular;
mod astro;
mod bash;
mod c;
mod cmake;
mod code_end;
mod cpp;
mod csharp;
mod dart;
mod elixir;
mod erb;
mod erlang;
mod flow;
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
mod markup;
mod matlab;
mod mdx;
mod nix;
mod objc;
mod ocaml;
mod perl;
mod php;
mod powershell;
mod protobuf;
mod python;
mod r;
mod razor;
mod ruby;
mod rust;
mod scala;
mod solidity;
mod sql;
mod svelte;
mod swift;
mod text_names;
mod tsx;
mod typescript;
mod vue;
mod zig;

use crate::Language;

#[rustfmt::skip]
static ALL: &[&Language] = &[
    &angular::LANGUAGE,
    &astro::LANGUAGE,
    &bash::LANGUAGE,
    &c::LANGUAGE,
    &cmake::LANGUAGE,
    &cpp::LANGUAGE,
    &csharp::LANGUAGE,
    &dart::LANGUAGE,
    &elixir::LANGUAGE,
    &erb::LANGUAGE,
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
    &flow::LANGUAGE,
    &julia::LANGUAGE,
    &kotlin::LANGUAGE,
    &lua::LANGUAGE,
    &make::LANGUAGE,
    &matlab::LANGUAGE,
    &mdx::LANGUAGE,
    &nix::LANGUAGE,
    &objc::LANGUAGE,
    &ocaml::LANGUAGE,
    &perl::LANGUAGE,
    &php::LANGUAGE,
    &powershell::LANGUAGE,
    &protobuf::LANGUAGE,
    &python::LANGUAGE,
    &r::LANGUAGE,
    &razor::COMPONENT,
    &razor::VIEW,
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

/// Returns every supported language, in alphabetical order.
pub fn all_languages() -> &'static [&'static Language] {
    ALL
}

/// The languages whose files are indexed as documents.
pub(crate) static DOCUMENT_LANGUAGES: [&Language; 2] = [&angular::LANGUAGE, &mdx::LANGUAGE];

/// Returns the language of a document that starts with `head`, if it is one that uses code.
pub(crate) fn document_language(file_name: &str, head: &str) -> Option<&'static Language> {
    let (_, extension) = file_name.rsplit_once('.')?;
    match extension.to_ascii_lowercase().as_str() {
        "html" if angular::is_template(file_name, head) => Some(&angular::LANGUAGE),
        "mdx" => Some(&mdx::LANGUAGE),
        _ => None,
    }
}
