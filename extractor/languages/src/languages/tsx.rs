//! Finds definitions in TypeScript with JSX, which needs a separate grammar because `<T>x` is not a
//! cast there.

use super::javascript::uses;
use super::{javascript, typescript};
use crate::Language;

pub(super) static LANGUAGE: Language = Language::new(
    "tsx",
    || tree_sitter_typescript::LANGUAGE_TSX.into(),
    &[typescript::RULES, javascript::RULES],
)
.uses(&[uses::RULES, uses::TYPE_RULES, uses::JSX_RULES])
.extensions(&["tsx"]);
