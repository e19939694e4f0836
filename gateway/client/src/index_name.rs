//! Builds and matches the names of a folder's indices.

use xerj_api::matches_wildcard;

/// Returns the name of the index that holds a folder's files. Unlike the pattern `<prefix>-*`, it
/// cannot match another folder's index.
pub fn docs_index(prefix: &str) -> String {
    format!("{prefix}-docs")
}

/// Returns whether an index expression, such as `a-*,b-docs,-a-old*`, matches `index`.
pub fn pattern_matches(expression: &str, index: &str) -> bool {
    expression.split(',').map(str::trim).fold(false, |is_match, part| {
        match part.strip_prefix('-') {
            Some(excluded) => is_match && !matches_wildcard(excluded, index),
            None => is_match || part == "_all" || matches_wildcard(part, index),
        }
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
