//! Reads Vue's single-file components.

use super::markup::{Dialect, Scanner};
use crate::Language;
use crate::component::ComponentStyle;

pub(super) static LANGUAGE: Language =
    Language::host("vue", |template| Scanner::new(template, Dialect::Vue).read_to_end())
        .extensions(&["vue"])
        .file_component(ComponentStyle::DefaultExport);
