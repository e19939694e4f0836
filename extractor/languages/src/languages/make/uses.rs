//! Finds the uses in makefiles. The parser sees only the names that are defined, so everything else
//! is scanned from the source text.

use xerj_proto::uses::UseRole;

use crate::visit::Visit;

#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "-include", "define", "else", "endef", "endif", "export", "ifdef", "ifeq", "ifndef", "ifneq",
    "include", "override", "sinclude",
];

pub(super) fn scan(visit: &mut Visit) {
    if visit.parent().is_some() {
        return;
    }
    visit.skip_uses();
    let mut names = Vec::new();
    for line in visit.source().lines() {
        let code = without_comment(line);
        let mut words = code.split_whitespace();
        let is_include = matches!(words.next(), Some("include" | "-include" | "sinclude"));
        if is_include && !line.starts_with('\t') {
            words.filter(|path| *path != "\\").for_each(|path| visit.import_file(path));
        }
        // Any word may name a target, whether it is a prerequisite, a variable's value or an
        // argument of `$(MAKE)`.
        let is_in_name = |c: char| c.is_alphanumeric() || "_-./%+".contains(c);
        let mut previous = "";
        for word in code.split(|c| !is_in_name(c)).map(|word| word.trim_end_matches('+')) {
            if word.contains(char::is_alphabetic) && !DIRECTIVES.contains(&word) {
                names.push((word, if previous == "call" { UseRole::Call } else { UseRole::Other }));
                previous = word;
            }
        }
    }
    visit.restrict_uses_to(&names);
}

/// Strips the comment from a line. In a recipe, a `#` inside a word or a string is passed to the
/// shell and does not start a comment.
fn without_comment(line: &str) -> &str {
    let is_comment = |&(at, _): &(usize, &str)| match line.as_bytes()[..at] {
        [] => true,
        [.., b'\\'] => false,
        [b'\t', ..] => line[..at].ends_with([' ', '\t', '@']) && line[at..].starts_with("# "),
        _ => true,
    };
    line.match_indices('#').find(is_comment).map_or(line, |(at, _)| &line[..at])
}
