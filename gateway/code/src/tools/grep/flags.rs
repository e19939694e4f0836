//! The flags that `xerj grep` shares with ripgrep, and how they become a request.

use std::path::Path;

use super::GrepRequest;
use crate::interface::Locate;

/// The ways to give arguments that only the command line has.
#[derive(clap::Args)]
pub struct RipgrepFlags {
    /// The same as --path
    #[arg(value_name = "PATH")]
    location: Option<String>,
    /// The pattern, for one that starts with a dash
    #[arg(long, short = 'e', value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Option<String>,
    /// Match only whole words
    #[arg(long, short, alias = "word-regexp")]
    word: bool,
    /// Only files that match, or with ! in front not those; may be repeated
    #[arg(long, short)]
    glob: Vec<String>,
    /// Changes nothing: lines are always numbered, and folders are always searched
    #[arg(short = 'n', short_alias = 'r', hide = true, action = clap::ArgAction::Count)]
    without_effect: u8,
}

impl RipgrepFlags {
    pub(super) fn apply_to(
        self,
        request: &mut GrepRequest,
        locate: Locate<'_>,
    ) -> Result<(), &'static str> {
        // After -e, the first positional argument is a path.
        let positional = std::mem::take(&mut request.pattern);
        let is_given = self.regexp.is_none() || !positional.is_empty();
        let words =
            [self.regexp, is_given.then_some(positional), self.location, request.path.take()];
        let mut words = words.into_iter().flatten();
        let (Some(pattern), path, None) = (words.next(), words.next(), words.next()) else {
            return Err("give one path; for several, write a glob such as '{src,docs}'");
        };

        let unwanted = any_of(self.glob.iter().filter_map(|glob| glob.strip_prefix('!')).collect());
        if unwanted.is_some() && request.exclude.is_some() {
            return Err("give --exclude or -g '!GLOB', and not both");
        }
        request.exclude = unwanted.or(request.exclude.take()).map(|exclude| locate(&exclude));

        let wanted = self.glob.iter().filter(|glob| !glob.starts_with('!')).map(String::as_str);
        request.path = match (path.map(|path| locate(&path)), any_of(wanted.collect())) {
            // As in ripgrep, a file that is named is searched whatever the globs say.
            (Some(file), Some(_)) if Path::new(&file).is_file() => Some(file),
            (Some(folder), Some(glob)) => {
                Some(format!("{}/**/{glob}", folder.trim_end_matches('/')))
            }
            (path, glob) => path.or(glob.map(|glob| locate(&glob))),
        };

        request.pattern = match (self.word, request.literal) {
            (false, _) => pattern,
            (true, false) => as_whole_word(&pattern),
            (true, true) => as_whole_word(&regex_syntax::escape(&pattern)),
        };
        request.literal &= !self.word;
        Ok(())
    }
}

fn as_whole_word(pattern: &str) -> String {
    format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")
}

/// One glob for several. One without a folder holds at any depth, whatever the others are.
fn any_of(globs: Vec<&str>) -> Option<String> {
    let anywhere = |glob: &&str| match glob.trim_end_matches('/') {
        glob if glob.contains('/') => glob.to_owned(),
        glob => format!("**/{glob}"),
    };
    match globs[..] {
        [] => None,
        [only] => Some(only.to_owned()),
        _ => Some(format!("{{{}}}", globs.iter().map(anywhere).collect::<Vec<_>>().join(","))),
    }
}
