//! Extracts a Markdown note's links to other files, and the title by which it can be linked.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use xerj_proto::path::is_markdown;
use xerj_proto::{Link, LinkKind};

use crate::front_matter::FrontMatter;

/// A longer link target cannot be a file path.
const MAX_TARGET_BYTES: usize = 4096;
const MAX_TITLE_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct NoteLinks {
    /// The `title` in the note's front matter, or else its first heading.
    pub(crate) title: String,
    /// The links in order. Only the first link of each kind to each target is kept.
    pub(crate) links: Vec<Link>,
}

/// Returns the title and links of a Markdown file, or an empty result for any other file.
pub(crate) fn read(path: &str, text: &str) -> NoteLinks {
    let mut note = NoteLinks::default();
    if !is_markdown(path) {
        return note;
    }
    // Table parsing stays off, because it would end a cell at the bar in `[[target|text]]`.
    let options = Options::ENABLE_WIKILINKS | Options::ENABLE_FOOTNOTES;
    let mut seen = HashSet::new();
    let mut is_in_title = false;
    let front_matter = FrontMatter::of(text).unwrap_or_default();
    note.title = front_matter.title.unwrap_or_default();
    for (event, range) in Parser::new_ext(&text[front_matter.length..], options).into_offset_iter()
    {
        match event {
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                let Some((kind, target)) = target(link_type, &dest_url) else { continue };
                if seen.insert((kind, target.clone())) {
                    let offset = (front_matter.length + range.start) as u32;
                    note.links.push(Link { kind: kind.into(), target, offset, line: 0 });
                }
            }
            Event::Start(Tag::Heading { .. }) => is_in_title = note.title.is_empty(),
            Event::End(TagEnd::Heading(_)) => is_in_title = false,
            Event::Text(words) | Event::Code(words) if is_in_title => note.title.push_str(&words),
            Event::SoftBreak if is_in_title => note.title.push(' '),
            _ => {}
        }
    }
    note.title = note.title[..note.title.floor_char_boundary(MAX_TITLE_BYTES)].trim().to_owned();
    note.links.sort_by_key(|link| link.offset);
    let mut line = 1;
    let mut previous_offset = 0;
    for link in &mut note.links {
        let between =
            text.as_bytes().get(previous_offset..link.offset as usize).unwrap_or_default();
        line += memchr::memchr_iter(b'\n', between).count() as u32;
        link.line = line;
        previous_offset = link.offset as usize;
    }
    note
}

/// Returns the kind and target of a link, or `None` if it leads to the web or into the same note.
fn target(link_type: LinkType, destination: &str) -> Option<(LinkKind, String)> {
    let (kind, target) = match link_type {
        LinkType::Autolink | LinkType::Email => return None,
        LinkType::WikiLink { .. } if destination.contains("://") => return None,
        // In a table the bar is escaped, which leaves a backslash at the end of the target.
        LinkType::WikiLink { .. } => {
            let name = destination.split('#').next()?.trim_end_matches('\\');
            (LinkKind::Wikilink, name.trim().to_owned())
        }
        _ => {
            let path = destination.split(['#', '?']).next()?;
            let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
            if has_scheme || path.starts_with("//") {
                return None;
            }
            (LinkKind::Mdlink, percent_decode_str(path).decode_utf8_lossy().into_owned())
        }
    };
    (1..=MAX_TARGET_BYTES).contains(&target.len()).then_some((kind, target))
}
