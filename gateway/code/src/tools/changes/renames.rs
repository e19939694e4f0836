//! Pairs deleted files with the new files that they were moved to.

use std::collections::HashMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::changed_files::{FilePair, FileText, FileVersion};

/// The share of their lines that two files must have in common. It is also Git's default.
const MIN_SIMILARITY: f32 = 0.5;

/// Returns the position in `pairs` of each moved file's old path, by the position of its new one.
pub(super) fn find(pairs: &[FilePair]) -> HashMap<usize, usize> {
    let mut deleted = Vec::new();
    let mut added = Vec::new();
    for (position, pair) in pairs.iter().enumerate() {
        match (&pair.old, &pair.new) {
            (FileVersion::Text(old), FileVersion::Absent) => {
                deleted.push((position, distinct_lines(old)))
            }
            (FileVersion::Absent, FileVersion::Text(new)) => {
                added.push((position, distinct_lines(new)))
            }
            _ => {}
        }
    }
    let candidates =
        deleted.iter().cartesian_product(&added).filter_map(|((from, old), (to, new))| {
            let larger = old.len().max(new.len()) as f32;
            if (old.len().min(new.len()) as f32) < larger * MIN_SIMILARITY {
                return None;
            }
            let similarity = old.intersection(new).count() as f32 / larger;
            (similarity >= MIN_SIMILARITY).then_some((similarity, *from, *to))
        });
    let mut renames = HashMap::new();
    let mut taken = FxHashSet::default();
    for (_, from, to) in candidates.sorted_by(|left, right| right.0.total_cmp(&left.0)) {
        if !renames.contains_key(&to) && taken.insert(from) {
            renames.insert(to, from);
        }
    }
    renames
}

/// Returns a file's lines from its first definition on, so that a shared licence header does not
/// make two short files look alike.
fn distinct_lines(file: &FileText) -> FxHashSet<&str> {
    let mut definitions = file.source.symbols().iter().filter(|symbol| symbol.kind != "module");
    let first = definitions.next().map_or(0, |symbol| symbol.line);
    let lines =
        file.lines.numbers().filter(|line| *line >= first).map(|line| file.lines.line(line).trim());
    lines.filter(|line| line.chars().any(char::is_alphanumeric)).collect()
}
