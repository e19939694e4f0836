//! Finds definitions in TypeScript with JSX, which needs a separate grammar because `<T>x` is not a
//! cast there.

use super::javascript::{declarations, types, uses, variables};
use super::{javascript, typescript};
use crate::Language;

pub(super) static LANGUAGE: Language = Language::new(
    "tsx",
    || tree_sitter_typescript::LANGUAGE_TSX.into(),
    &[typescript::RULES, javascript::RULES],
)
.uses(&[uses::RULES, declarations::RULES, variables::RULES, types::RULES, uses::JSX_RULES])
.extensions(&["tsx"]);
