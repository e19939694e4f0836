//! Reads Svelte components.

use super::markup::{Dialect, Scanner};
use crate::Language;
use crate::component::ComponentStyle;

pub(super) static LANGUAGE: Language =
    Language::host("svelte", |template| Scanner::new(template, Dialect::Svelte).read_to_end())
        .extensions(&["svelte"])
        .file_component(ComponentStyle::DefaultExport);
