//! What a name that is not known may have meant.

/// Up to five of `known` that `wanted` may be a slip for, the closest first.
pub fn close_names<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted[..wanted.floor_char_boundary(256)].to_lowercase();
    let closeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part =
            wanted.len().min(name.len()) >= 3 && (name.contains(&wanted) || wanted.contains(&name));
        if name.strip_prefix(&wanted).is_some_and(|rest| rest.starts_with(['-', '.'])) {
            return 1.0;
        }
        strsim::normalized_damerau_levenshtein(&wanted, &name).max(if is_part { 0.6 } else { 0.0 })
    };
    let mut close: Vec<_> = known.into_iter().map(|name| (closeness(name), name)).collect();
    close.retain(|(closeness, _)| *closeness >= 0.55);
    close.sort_by(|a, b| b.0.total_cmp(&a.0));
    close.into_iter().take(5).map(|(_, name)| name).collect()
}
