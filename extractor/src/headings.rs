//! The headings of prose: Markdown's `#`, AsciiDoc's `=`, and underlined ones.

use xerj_documents::Heading;

/// An underline has no level of its own: each new kind is one below those before it.
pub(crate) fn headings(text: &str, first_line: u32) -> Vec<Heading> {
    let mut found: Vec<Heading> = Vec::new();
    let mut underlines = Vec::new();
    let mut fence = None;
    let (mut before_previous, mut previous) = ("", "");
    for (number, line) in (first_line..).zip(text.lines()) {
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        let is_underline = is_rule(line)
            && previous.starts_with(|first: char| !first.is_whitespace())
            && !is_rule(previous)
            && (before_previous.trim().is_empty() || is_rule(before_previous))
            && found.last().is_none_or(|last| last.line + 1 != number)
            && !line.starts_with('`');
        if fence.is_some() {
            fence = fence.filter(|open| mark != Some(*open));
        } else if is_underline {
            let kind = line.as_bytes()[0];
            if !underlines.contains(&kind) {
                underlines.push(kind);
            }
            let level = underlines.iter().take_while(|known| **known != kind).count() as u8 + 1;
            found.push(Heading { line: number - 1, level, text: previous.trim().to_owned() });
        } else if mark.is_some() {
            fence = mark;
        } else if let Some(title) = marked_title(line) {
            let marks = line.len() - line.trim_start_matches(['#', '=']).len();
            let level = marks.try_into().unwrap_or(u8::MAX);
            found.push(Heading { line: number, level, text: title.trim().to_owned() });
        }
        (before_previous, previous) = (previous, line);
    }
    found
}

fn marked_title(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|first| ['#', '='].contains(first))?;
    let title = line.trim_start_matches(mark).strip_prefix(' ')?.trim_end_matches([mark, ' ']);
    title.contains(char::is_alphanumeric).then_some(title)
}

fn is_rule(line: &str) -> bool {
    let line = line.trim_end().as_bytes();
    line.len() >= 3 && b"=-~^*`".contains(&line[0]) && line.iter().all(|byte| *byte == line[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_of_each_kind_but_none_in_a_code_block() {
        let text = "# One #\n\n```sh\n# a comment\n```\n\nTwo\n---\n\ntext\n\n---\n\n=====\nThree\n=====\n";
        let found = headings(text, 1);
        let found: Vec<_> = found.iter().map(|it| (it.line, it.level, &*it.text)).collect();
        assert_eq!(found, [(1, 1, "One"), (7, 1, "Two"), (15, 2, "Three")]);
    }
}
