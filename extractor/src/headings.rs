//! The headings of prose: Markdown's `#`, AsciiDoc's `=`, and underlined ones.

const MAX_HEADING_BYTES: usize = 200;

/// Each heading with its line, counted from 0.
pub(crate) fn headings(text: &str) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    let mut fence = None;
    let (mut before_previous, mut previous) = ("", "");
    for (number, line) in text.lines().enumerate() {
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        let is_underline = is_rule(line)
            && previous.starts_with(|first: char| !first.is_whitespace())
            && !is_rule(previous)
            && (before_previous.trim().is_empty() || is_rule(before_previous))
            && found.last().is_none_or(|(line, _)| line + 1 != number)
            && !line.starts_with('`');
        if fence.is_some() {
            fence = fence.filter(|open| mark != Some(*open));
        } else if is_underline {
            found.push((number - 1, shorten(previous)));
        } else if mark.is_some() {
            fence = mark;
        } else if let Some(title) = marked_title(line) {
            found.push((number, shorten(title)));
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

fn shorten(title: &str) -> String {
    title[..title.floor_char_boundary(MAX_HEADING_BYTES)].trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_of_each_kind_but_none_in_a_code_block() {
        let text = "# One #\n\n```sh\n# a comment\n```\n\nTwo\n---\n\ntext\n\n---\n\n=====\nThree\n=====\n";
        assert_eq!(headings(text), [(0, "One".into()), (6, "Two".into()), (14, "Three".into())]);
    }
}
