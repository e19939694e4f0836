//! Suggests known names for a name that may be misspelt.

/// Returns up to five names from `known` that are similar to `wanted`, most similar first.
pub fn similar_names<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted[..wanted.floor_char_boundary(256)].to_lowercase();
    let similarity = |name: &str| {
        let name = name.to_lowercase();
        let is_substring =
            wanted.len().min(name.len()) >= 3 && (name.contains(&wanted) || wanted.contains(&name));
        if name.strip_prefix(&wanted).is_some_and(|rest| rest.starts_with(['-', '.'])) {
            return 1.0;
        }
        strsim::normalized_damerau_levenshtein(&wanted, &name).max(if is_substring {
            0.6
        } else {
            0.0
        })
    };
    let mut candidates: Vec<_> = known.into_iter().map(|name| (similarity(name), name)).collect();
    candidates.retain(|(similarity, _)| *similarity >= 0.55);
    candidates.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    candidates.into_iter().take(5).map(|(_, name)| name).collect()
}
