//! Matches the names of indices and fields against patterns in which only `*` is special.

/// Returns whether `name` matches `pattern`, in which each `*` matches any text.
pub fn matches_wildcard(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_match_any_run() {
        for (pattern, name) in
            [("a", "a"), ("*", ""), ("a*", "a"), ("*-docs", "x-docs"), ("a*b*c", "abbc")]
        {
            assert!(matches_wildcard(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("a", "ab"), ("a*a", "a"), ("*b*c", "cb"), ("a?", "ab")] {
            assert!(!matches_wildcard(pattern, name), "{pattern} {name}");
        }
    }
}
