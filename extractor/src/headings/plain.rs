//! Finds the headings in most prose: Markdown's `#`, AsciiDoc's `=`, and underlined headings.

use xerj_documents::Heading;

/// Returns the headings in `text`, skipping fenced code blocks.
///
/// An underline has no fixed level. As in reStructuredText, each new underline character is one
/// level below those seen before it.
pub(super) fn headings(text: &str, first_line: u32) -> Vec<Heading> {
    let mut found: Vec<Heading> = Vec::new();
    let mut underlines = Vec::new();
    let mut open_fence = None;
    let mut before_previous = "";
    let mut previous = "";
    for (number, line) in (first_line..).zip(text.lines()) {
        let marker =
            ["```", "~~~"].into_iter().find(|marker| line.trim_start().starts_with(marker));
        let is_underline = is_rule(line)
            && previous.starts_with(|first: char| !first.is_whitespace())
            && !is_rule(previous)
            && (before_previous.trim().is_empty() || is_rule(before_previous))
            && found.last().is_none_or(|last| last.line + 1 != number)
            && !line.starts_with('`');
        if open_fence.is_some() {
            open_fence = open_fence.filter(|open| marker != Some(*open));
        } else if is_underline {
            let character = line.as_bytes()[0];
            if !underlines.contains(&character) {
                underlines.push(character);
            }
            let level =
                underlines.iter().take_while(|known| **known != character).count() as u8 + 1;
            found.push(Heading { line: number - 1, level, text: previous.trim().to_owned() });
        } else if marker.is_some() {
            open_fence = marker;
        } else if let Some(title) = prefixed_title(line) {
            let marker_count = line.len() - line.trim_start_matches(['#', '=']).len();
            let level = marker_count.try_into().unwrap_or(u8::MAX);
            found.push(Heading { line: number, level, text: title.trim().to_owned() });
        }
        before_previous = previous;
        previous = line;
    }
    found
}

/// Returns the title of a heading such as `## Title` or `== Title`.
fn prefixed_title(line: &str) -> Option<&str> {
    let marker = line.chars().next().filter(|first| ['#', '='].contains(first))?;
    let title = line.trim_start_matches(marker).strip_prefix(' ')?.trim_end_matches([marker, ' ']);
    title.contains(char::is_alphanumeric).then_some(title)
}

/// Returns whether the line repeats one punctuation character, as an underline does.
fn is_rule(line: &str) -> bool {
    let line = line.trim_end().as_bytes();
    line.len() >= 3 && b"=-~^*`".contains(&line[0]) && line.iter().all(|byte| *byte == line[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_of_each_kind_but_none_in_a_code_block() {
        let text = "# One #\n\n```sh\n# a comment\n```\n\nTwo\n---\n\ntext\n\n---\n\n\
            =====\nThree\n=====\n";
        let found = headings(text, 1);
        let found: Vec<_> =
            found.iter().map(|heading| (heading.line, heading.level, &*heading.text)).collect();
        assert_eq!(found, [(1, 1, "One"), (7, 1, "Two"), (15, 2, "Three")]);
    }
}
