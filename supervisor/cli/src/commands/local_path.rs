//! Resolves paths that are typed in a shell, which are relative to the working directory and not to
//! the indexed folder.

use std::path::{Path, PathBuf};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Makes `given` absolute if, relative to `working_dir`, it names something inside one of `roots`.
/// A suffix of line numbers or a glob is preserved.
///
/// Any other path is returned unchanged. The node resolves it from the top of the indexed folder,
/// which is how the tools print paths.
pub(crate) fn resolve(given: &str, working_dir: &Path, roots: &[PathBuf]) -> String {
    let resolved = |end: usize| {
        let (on_disk, rest) = given.split_at(end);
        let absolute = working_dir.join(on_disk).canonicalize().ok()?;
        let is_inside = !on_disk.is_empty() && roots.iter().any(|root| absolute.starts_with(root));
        Some(format!("{}{rest}", absolute.to_str().filter(|_| is_inside)?))
    };
    let before_lines = given.rmatch_indices(':').take(3).map(|(offset, _)| offset);
    // A glob without a directory, such as `*.py`, matches at any depth and is left unchanged.
    let before_glob = given.find(GLOB_CHARACTERS).and_then(|offset| given[..offset].rfind('/'));
    let mut ends = [given.len()].into_iter().chain(before_lines).chain(before_glob);
    ends.find_map(resolved).unwrap_or_else(|| given.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_existing_paths_inside_a_root_are_resolved() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("shop");
        std::fs::create_dir_all(root.join("src/deep")).unwrap();
        std::fs::write(root.join("src/a.py"), "").unwrap();
        let resolved = |given| resolve(given, &root.join("src"), std::slice::from_ref(&root));
        for (given, expected) in [
            (".", "src"),
            ("a.py:3-9", "src/a.py:3-9"),
            ("../src/a.py:3:7", "src/a.py:3:7"),
            ("deep/*.py", "src/deep/*.py"),
        ] {
            assert_eq!(Path::new(&resolved(given)), root.join(expected));
        }
        for unchanged in ["src/a.py", "*.py", "../..", ""] {
            assert_eq!(resolved(unchanged), unchanged);
        }
    }
}
