//! Indexes a file exactly as it is written: source code, prose, or any other text.

use xerj_input::{Input, Result, TextParts, Unreadable};
use xerj_proto::{Content, FileNoteKind, Lease};
use xerj_secrets::SecretFile;

use crate::changes::{ChangeWriter, PART_BYTES};
use crate::definitions::{DefinitionReader, note_text_only};
use crate::headings::headings;
use crate::passages::TextStructure;
use crate::{keys, links, metadata};

/// Reads the file in parts and writes them to `changes`.
///
/// `format` is the name of a format that was detected from the content, such as CSV. If the file
/// consists of secrets, nothing is written and its kind is returned.
pub(crate) fn read(
    lease: &Lease,
    input: &Input<'_>,
    format: Option<&'static str>,
    definitions: &mut DefinitionReader<'_>,
    changes: &mut ChangeWriter<'_>,
) -> Result<Option<SecretFile>> {
    let parts = TextParts::open(input.stream()?, PART_BYTES)?;
    let mut parts = parts.ok_or_else(|| Unreadable::damaged("it is not text"))?;
    let mut text = parts.next_part()?;
    if let Some(secret) = SecretFile::detect(&text).filter(|_| !changes.keeps_secrets()) {
        return Ok(Some(secret));
    }
    changes.blank_keys(&mut text, parts.is_done());
    let path = if input.is_compressed() { input.name() } else { &lease.path };
    let language = xerj_languages::detect(path, &text).filter(|_| format.is_none());
    let format =
        format.or(language.map(|_| metadata::CODE)).unwrap_or_else(|| metadata::format(path));
    let language = language.or_else(|| xerj_languages::detect_in_document(path, &text));
    let template = Content {
        format: format.to_owned(),
        language: language.map(|language| language.name().to_owned()).unwrap_or_default(),
        title: metadata::title(&lease.path, path, format, &text),
        is_prose: format == metadata::PROSE,
        ..Content::default()
    };
    let mut content = template.clone();
    if lease.plain_text {
        note_text_only(changes, "parsing it crashes or hangs a worker");
    } else {
        if let Some(language) = language {
            let code = parts.is_done().then_some(text.as_str());
            definitions.read(language, path, code, &mut content, changes);
            input.report_progress();
        } else if definitions.is_enabled && parts.is_done() {
            keys::read(path, &text, definitions.settings, &mut content);
        }
        let note = links::read(path, &text);
        content.links = note.links;
        content.note_title = note.title;
    }
    loop {
        let headings =
            if content.is_prose { headings(path, &text, changes.next_line()) } else { Vec::new() };
        let structure =
            TextStructure { symbols: &content.symbols, headings: &headings, breaks: &[] };
        content.passages = structure.passages(&text, changes.next_line());
        changes.add_content(Content { text, ..content })?;
        if parts.is_done() {
            if let Some(remark) = parts.encoding_remark() {
                changes.add_note(FileNoteKind::Remark, remark);
            }
            return Ok(None);
        }
        changes.flush_content()?;
        content = template.clone();
        text = parts.next_part()?;
        changes.blank_keys(&mut text, parts.is_done());
    }
}
