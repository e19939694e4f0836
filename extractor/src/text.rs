//! A file that is indexed as it is written: source code, prose, or any other text.

use xerj_input::{Input, Result, TextParts, Unreadable};
use xerj_proto::{Content, Lease};
use xerj_secrets::SecretFile;

use crate::changes::{Changes, PART_BYTES};
use crate::definitions::{Definitions, note_text_only};
use crate::headings::headings;
use crate::passages::Structure;
use crate::{describe, links};

/// `format` is given if its content has told it. A file of secrets is not indexed, and
/// its kind is returned.
pub(crate) fn read(
    lease: &Lease,
    input: &Input<'_>,
    format: Option<&'static str>,
    definitions: &mut Definitions<'_>,
    changes: &mut Changes<'_>,
) -> Result<Option<SecretFile>> {
    let parts = TextParts::open(input.stream()?, PART_BYTES)?;
    let mut parts = parts.ok_or_else(|| Unreadable::damaged("it is not text"))?;
    let mut text = parts.next_part()?;
    if let Some(secret) = SecretFile::of(&text).filter(|_| !changes.keeps_secrets()) {
        return Ok(Some(secret));
    }
    changes.blank_keys(&mut text, parts.is_done());
    let path = if input.is_packed() { input.name() } else { &lease.path };
    let language = xerj_languages::detect(path, &text).filter(|_| format.is_none());
    let format =
        format.or(language.map(|_| describe::CODE)).unwrap_or_else(|| describe::format(path));
    let every_part = Content {
        format: format.to_owned(),
        language: language.map(|language| language.name().to_owned()).unwrap_or_default(),
        title: describe::title(&lease.path, format, &text),
        is_prose: format == describe::PROSE,
        ..Content::default()
    };
    let mut content = every_part.clone();
    if lease.plain_text {
        note_text_only(changes, "parsing it crashes or hangs a worker");
    } else {
        if let Some(language) = language {
            definitions.read(language, parts.is_done().then_some(&text), &mut content, changes);
            input.show_progress();
        }
        let linked = links::read(path, &text);
        (content.links, content.note_title) = (linked.links, linked.title);
    }
    loop {
        let headings =
            if content.is_prose { headings(&text, changes.next_line()) } else { Vec::new() };
        let structure = Structure { symbols: &content.symbols, headings: &headings, breaks: &[] };
        content.passages = structure.passages(&text, changes.next_line());
        changes.content(Content { text, ..content })?;
        if parts.is_done() {
            return Ok(None);
        }
        changes.make_room_for_content()?;
        (content, text) = (every_part.clone(), parts.next_part()?);
        changes.blank_keys(&mut text, parts.is_done());
    }
}
