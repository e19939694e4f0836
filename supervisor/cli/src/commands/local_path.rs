//! Paths as they are typed in a shell, which start at the current folder and not at the indexed one.

use std::path::{Path, PathBuf};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Makes `given` absolute if, from `here`, it names something inside one of `roots`. Anything else
/// is left for the node, which reads it from the top of the folder, as the tools print paths.
pub(crate) fn resolve(given: &str, here: &Path, roots: &[PathBuf]) -> String {
    let resolved = |end: usize| {
        let (on_disk, rest) = given.split_at(end);
        let absolute = here.join(on_disk).canonicalize().ok()?;
        let is_inside = !on_disk.is_empty() && roots.iter().any(|root| absolute.starts_with(root));
        Some(format!("{}{rest}", absolute.to_str().filter(|_| is_inside)?))
    };
    let before_lines = given.rmatch_indices(':').take(3).map(|(at, _)| at);
    // A glob without a folder in front, such as `*.py`, means any depth.
    let before_glob = given.find(GLOB_CHARACTERS).and_then(|at| given[..at].rfind('/'));
    let mut ends = [given.len()].into_iter().chain(before_lines).chain(before_glob);
    ends.find_map(resolved).unwrap_or_else(|| given.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_there_and_inside_is_resolved() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("shop");
        std::fs::create_dir_all(root.join("src/deep")).unwrap();
        std::fs::write(root.join("src/a.py"), "").unwrap();
        let resolved = |given| resolve(given, &root.join("src"), std::slice::from_ref(&root));
        for (given, meant) in [
            (".", "src"),
            ("a.py:3-9", "src/a.py:3-9"),
            ("../src/a.py:3:7", "src/a.py:3:7"),
            ("deep/*.py", "src/deep/*.py"),
        ] {
            assert_eq!(Path::new(&resolved(given)), root.join(meant));
        }
        for unchanged in ["src/a.py", "*.py", "../..", ""] {
            assert_eq!(resolved(unchanged), unchanged);
        }
    }
}
