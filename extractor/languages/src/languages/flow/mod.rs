//! Reads JavaScript with Flow's type annotations, by parsing it as TypeScript with JSX.
//!
//! The two syntaxes are nearly the same. `rewrite` changes the common differences.

mod rewrite;
mod tokens;

use super::tsx;
use crate::Language;

pub(super) static LANGUAGE: Language = Language::dialect("javascript", &tsx::LANGUAGE)
    .extensions(&["flow"])
    .shared_extensions(&["cjs", "js", "jsx", "mjs"], looks_like_flow)
    .preprocessor(rewrite::as_typescript);

/// Returns whether the code has Flow's pragma in a comment, or imports or exports a type.
fn looks_like_flow(head: &str) -> bool {
    head.lines().map(str::trim_start).any(|line| {
        if line.starts_with(['/', '*']) {
            line.split([' ', '*', '/']).any(|word| matches!(word, "@flow" | "@noflow"))
        } else {
            line.starts_with("export type ") || line.starts_with("import type ")
        }
    })
}
