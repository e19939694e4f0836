//! Applies the flags that `xerj grep` shares with ripgrep to a request.

use std::path::Path;

use super::request::{GrepRequest, RipgrepFlags};
use crate::interface::Locate;

impl RipgrepFlags {
    /// Merges these flags into `request`. The error is a usage message.
    pub(super) fn apply_to(
        self,
        request: &mut GrepRequest,
        locate: Locate<'_>,
    ) -> Result<(), &'static str> {
        // After -e, the first positional argument is a path.
        let positional = std::mem::take(&mut request.pattern);
        let has_positional = self.regexp.is_none() || !positional.is_empty();
        let values =
            [self.regexp, has_positional.then_some(positional), self.location, request.path.take()];
        let mut values = values.into_iter().flatten();
        let (Some(pattern), path, None) = (values.next(), values.next(), values.next()) else {
            return Err("give one path; for several, write a glob such as '{src,docs}'");
        };

        let negated_globs = self.glob.iter().filter_map(|glob| glob.strip_prefix('!'));
        let excluded = combine_globs(negated_globs.collect());
        if excluded.is_some() && request.exclude.is_some() {
            return Err("give --exclude or -g '!GLOB', and not both");
        }
        request.exclude = excluded.or(request.exclude.take()).map(|exclude| locate(&exclude));

        let included = self.glob.iter().filter(|glob| !glob.starts_with('!')).map(String::as_str);
        request.path = match (path.map(|path| locate(&path)), combine_globs(included.collect())) {
            // As in ripgrep, a file that is named is searched whatever the globs say.
            (Some(file), Some(_)) if Path::new(&file).is_file() => Some(file),
            (Some(folder), Some(glob)) => {
                Some(format!("{}/**/{glob}", folder.trim_end_matches('/')))
            }
            (path, glob) => path.or(glob.map(|glob| locate(&glob))),
        };

        request.pattern = if !self.word {
            pattern
        } else if request.literal {
            as_whole_word(&regex_syntax::escape(&pattern))
        } else {
            as_whole_word(&pattern)
        };
        request.literal &= !self.word;
        Ok(())
    }
}

fn as_whole_word(pattern: &str) -> String {
    format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")
}

/// Combines several globs into one that matches any of them. A glob without a directory still
/// matches at any depth.
fn combine_globs(globs: Vec<&str>) -> Option<String> {
    let at_any_depth = |glob: &&str| match glob.trim_end_matches('/') {
        glob if glob.contains('/') => glob.to_owned(),
        glob => format!("**/{glob}"),
    };
    match globs[..] {
        [] => None,
        [only] => Some(only.to_owned()),
        _ => Some(format!("{{{}}}", globs.iter().map(at_any_depth).collect::<Vec<_>>().join(","))),
    }
}
