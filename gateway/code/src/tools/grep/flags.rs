//! Applies the flags that `xerj grep` shares with ripgrep to a request.

use itertools::Itertools;

use super::request::{GrepRequest, RipgrepFlags};
use crate::interface::{Locate, locate_lists};

impl RipgrepFlags {
    /// Merges these flags into `request`.
    pub(super) fn apply_to(self, request: &mut GrepRequest, locate: Locate<'_>) {
        let positional = std::mem::take(&mut request.pattern);
        let mut patterns = self.regexp;
        if patterns.is_empty() {
            patterns.push(positional);
        } else if !positional.is_empty() {
            // After -e, the first positional argument is a path.
            request.path.push(positional);
        }
        request.path.extend(self.locations);
        locate_lists([&mut request.path, &mut request.exclude], locate);

        // A glob without a directory matches at any depth, wherever the command is run.
        for glob in request.glob.iter_mut().filter(|glob| glob.contains('/')) {
            *glob = match glob.strip_prefix('!') {
                Some(negated) => format!("!{}", locate(negated)),
                None if request.path.is_empty() => locate(glob),
                None => continue,
            };
        }

        if patterns.len() == 1 && !self.word {
            request.pattern = patterns.concat();
            return;
        }
        let is_literal = std::mem::take(&mut request.literal);
        let mut groups = patterns.into_iter().map(|pattern| {
            format!("(?:{})", if is_literal { regex_syntax::escape(&pattern) } else { pattern })
        });
        let regex = groups.join("|");
        request.pattern =
            if self.word { format!(r"\b{{start-half}}(?:{regex})\b{{end-half}}") } else { regex };
    }
}
