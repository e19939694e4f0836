//! Parses a path as a user types it, which may be absolute and may end in a line number.

use std::path::Path;

use xerj_format::lookup::composed;
use xerj_proto::Folder;
use xerj_proto::path::join_path;

/// Returns `path` relative to the indexed folder and normalised, or `None` if it leads out of the
/// folder.
pub fn relative_path(path: &str, folder: &Folder) -> Option<String> {
    let inside = match strip_folder(path, &folder.root) {
        Some(inside) => inside,
        // Resolving a path such as `/a/../folder` would reveal whether `/a` exists.
        None if path.starts_with('/') && path.split('/').any(|part| part == "..") => return None,
        // The path may reach the folder through a symbolic link.
        None if path.starts_with('/') => {
            let is_root = |ancestor: &&Path| {
                ancestor.canonicalize().is_ok_and(|real| real == Path::new(&folder.root))
            };
            let root = Path::new(path).ancestors().find(is_root)?;
            Path::new(path).strip_prefix(root).ok()?.to_str()?
        }
        None => path,
    };
    join_path("", inside)
}

/// Splits a `:LINE`, `:LINE:COLUMN` or `:START-END` suffix off a path. Returns the path and, if
/// there is a suffix, its start line and optional end line.
pub(crate) fn split_location(location: &str) -> (&str, Option<(u32, Option<u32>)>) {
    let location = location.trim().trim_end_matches(':');
    let split = || {
        let (path, lines) = location.rsplit_once(':')?;
        if let Some((start, end)) = lines.split_once('-') {
            return Some((path, Some((start.parse().ok()?, Some(end.parse().ok()?)))));
        }
        let last_number = lines.parse().ok()?;
        // If another number precedes the last one, the two are a line and a column.
        let before_column =
            path.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = before_column.unwrap_or((path, last_number));
        Some((path, Some((line, None))))
    };
    split().unwrap_or((location, None))
}

/// Returns the part of `path` that follows `folder`, comparing names regardless of their Unicode
/// normal form.
pub(crate) fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let mut rest = Path::new(path).components();
    for expected in Path::new(folder).components() {
        let found = rest.next()?;
        if composed(found.as_os_str().to_str()?) != composed(expected.as_os_str().to_str()?) {
            return None;
        }
    }
    rest.as_path().to_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_never_leads_out_of_the_folder() {
        let folder = Folder { root: "/src/shop".into(), ..Folder::default() };
        let relative = |path| relative_path(path, &folder);
        for inside in ["a/b.py", "./a//b.py", "/src/shop/a/b.py", "a/c/../b.py"] {
            assert_eq!(relative(inside).as_deref(), Some("a/b.py"));
        }
        for outside in ["../other/a", "a/../../b", "/src/shop-old/a", "/etc/hostname"] {
            assert_eq!(relative(outside), None);
        }
    }
}
