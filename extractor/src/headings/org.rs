//! Finds the headings and the title of an Org file.

use xerj_documents::Heading;

pub(super) fn headings(text: &str, first_line: u32) -> Vec<Heading> {
    let heading = |(number, line): (u32, &str)| {
        let rest = line.trim_start_matches('*');
        let level = (line.len() - rest.len()).try_into().unwrap_or(u8::MAX);
        let title = without_decoration(rest.strip_prefix(' ').filter(|_| level > 0)?.trim());
        (!title.is_empty()).then(|| Heading { line: number, level, text: title.to_owned() })
    };
    (first_line..).zip(text.lines()).filter_map(heading).collect()
}

pub(super) fn title(text: &str) -> Option<String> {
    let mut settings = text.lines().filter_map(|line| line.split_once(':'));
    let (_, title) = settings.find(|(name, _)| name.eq_ignore_ascii_case("#+title"))?;
    Some(title.trim().to_owned())
}

/// Removes the state, the priority and the tags, as in `TODO [#A] Feed :garden:`.
fn without_decoration(heading: &str) -> &str {
    let title = ["TODO ", "DONE "].iter().find_map(|state| heading.strip_prefix(state));
    let title = title.unwrap_or(heading).trim_start();
    let after_priority = title.strip_prefix("[#").and_then(|rest| rest.split_once("] "));
    let title = after_priority.map_or(title, |(_, rest)| rest);
    match title.rsplit_once([' ', '\t']) {
        Some((words, tags)) if tags.len() > 2 && tags.starts_with(':') && tags.ends_with(':') => {
            words.trim()
        }
        _ => title.trim(),
    }
}
