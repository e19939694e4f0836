//! Finds the YAML or TOML block with which a note or a page of a static site starts.

use saphyr_parser::{Event, Parser};

#[derive(Default)]
pub(crate) struct FrontMatter {
    /// The length of the block in bytes, including both of its fences.
    pub(crate) length: usize,
    pub(crate) title: Option<String>,
}

impl FrontMatter {
    /// Returns the front matter of `text`, if it has any.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let mut lines = text.split_inclusive('\n');
        let opening = lines.next()?;
        let (closings, separator): (&[&str], _) = match opening.trim_end() {
            "---" => (&["---", "..."], ':'),
            "+++" => (&["+++"], '='),
            _ => return None,
        };
        let mut end = opening.len();
        let closing = lines.find(|line| {
            end += line.len();
            closings.contains(&line.trim_end())
        })?;
        let block = &text[opening.len()..end - closing.len()];
        if !starts_with_key(block, separator) {
            return None;
        }
        let title = if separator == ':' { yaml_title(block) } else { toml_title(block) };
        let title = title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" "));
        Some(Self { length: end, title: title.filter(|title| !title.is_empty()) })
    }
}

/// Returns whether a block holds settings. A document may also start with a horizontal rule, and
/// reStructuredText draws a line above and below a title.
fn starts_with_key(block: &str, separator: char) -> bool {
    let mut lines = block.lines().map(str::trim).filter(|line| !line.is_empty());
    match lines.find(|line| !line.starts_with('#')) {
        Some(line) => line.contains(separator) || line.starts_with(['[', '{']),
        None => !block.contains('#'),
    }
}

fn yaml_title(block: &str) -> Option<String> {
    let mut depth = 0;
    // The keys and values of the outermost mapping alternate.
    let mut is_key = true;
    let mut is_title = false;
    let Ok(events) = Parser::new_from_str(block).collect::<Result<Vec<_>, _>>() else {
        return unquoted_title(block);
    };
    for (event, _) in events {
        match &event {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
        match event {
            _ if depth != 1 => {}
            Event::Scalar(value, ..) if is_title => {
                // A tilde is YAML's null.
                return Some(value.into_owned()).filter(|title| title != "~");
            }
            Event::Scalar(name, ..) if is_key => {
                is_title = name.eq_ignore_ascii_case("title");
                is_key = false;
            }
            Event::Scalar(..) | Event::Alias(_) | Event::MappingEnd | Event::SequenceEnd => {
                is_title = false;
                is_key = true;
            }
            _ => {}
        }
    }
    None
}

/// Returns the title of a block that is not valid YAML, usually because of a colon in a value.
fn unquoted_title(block: &str) -> Option<String> {
    let title = block.lines().find_map(|line| line.strip_prefix("title:"))?;
    Some(title.trim().trim_matches(['"', '\'']).to_owned())
}

fn toml_title(block: &str) -> Option<String> {
    Some(block.parse::<toml::Table>().ok()?.get("title")?.as_str()?.to_owned())
}
