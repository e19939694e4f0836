//! The names of a folder's indices.

use xerj_api::matches_wildcard;

/// The index of a folder's text. Unlike `<prefix>-*`, it cannot match another folder's.
pub fn docs_index(prefix: &str) -> String {
    format!("{prefix}-docs")
}

/// Whether an index expression, such as `a-*,b-docs,-a-old*`, takes in an index.
pub fn pattern_matches(expression: &str, index: &str) -> bool {
    expression.split(',').map(str::trim).fold(false, |taken, part| match part.strip_prefix('-') {
        Some(excluded) => taken && !matches_wildcard(excluded, index),
        None => taken || part == "_all" || matches_wildcard(part, index),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_match_as_in_elasticsearch() {
        for expression in ["*", "_all", "ax-shop-docs", "ax-*", "*-docs", "a*shop*s", "b,ax-*"] {
            assert!(pattern_matches(expression, "ax-shop-docs"), "{expression}");
        }
        for expression in ["", "ax-shop", "*-doc", "ax-shop-docs*docs", "*,-ax-*"] {
            assert!(!pattern_matches(expression, "ax-shop-docs"), "{expression}");
        }
    }
}
