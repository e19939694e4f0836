//! Finds the definitions and uses in source code, within the node's limits.

use std::ops::RangeInclusive;
use std::time::Duration;

use xerj_languages::{IncompleteReason, Language, OutlineReader, ReadLimits};
use xerj_proto::{Content, FileNoteKind, LineRange, Settings, Symbol};

use crate::changes::{ChangeWriter, PART_BYTES};

/// A thread's source code parser, together with the settings that limit it.
pub(crate) struct DefinitionReader<'a> {
    pub(crate) reader: &'a mut OutlineReader,
    pub(crate) settings: &'a Settings,
    /// Whether to parse at all. A search for text does not need to.
    pub(crate) is_enabled: bool,
}

impl DefinitionReader<'_> {
    /// Adds the definitions and uses in `code` to `content`, and adds a note if some are missing.
    /// `code` is `None` if the file is too large for one part.
    pub(crate) fn read(
        &mut self,
        language: &'static Language,
        path: &str,
        code: Option<&str>,
        content: &mut Content,
        changes: &mut ChangeWriter<'_>,
    ) {
        if !self.is_enabled {
            return;
        }
        let max_bytes = self.settings.max_parse_bytes.min(PART_BYTES as u64);
        let Some(code) = code.filter(|code| code.len() as u64 <= max_bytes) else {
            if language.is_document() {
                return;
            }
            let reason = format!(
                "definitions are read from files up to {max_bytes} bytes (max_parse_bytes)"
            );
            return note_text_only(changes, &reason);
        };
        // This is below the watchdog's timeout, which is the last resort for a parser that cannot
        // be cancelled.
        let time = Duration::from_millis(self.settings.file_timeout_ms) * 2 / 3;
        let limits = ReadLimits { max_symbols: self.settings.max_symbols as usize, timeout: time };
        let outline = self.reader.read_file(language, path, code, limits);
        if let Some(incomplete_reason) = outline.incomplete_reason {
            let max_symbols = limits.max_symbols;
            let name = language.name();
            let reason = match incomplete_reason {
                IncompleteReason::TooManySymbols => {
                    format!("only its first {max_symbols} definitions are kept (max_symbols)")
                }
                IncompleteReason::TimedOut => "parsing it takes too long (--file-timeout)".into(),
                IncompleteReason::Unparsed => format!("it cannot be parsed as {name}"),
                IncompleteReason::PartlyParsed => {
                    format!("a large part of it cannot be parsed as {name}")
                }
            };
            note_text_only(changes, &reason);
        }
        // Incomplete uses are not stored. Searches then match the file by its words, which misses
        // no reference.
        if matches!(outline.incomplete_reason, None | Some(IncompleteReason::TooManySymbols)) {
            content.uses = outline.uses.pack();
        }
        content.symbols = outline.symbols.into_iter().map(Symbol::from).collect();
        content.unparsed_lines = outline.unparsed_lines.iter().map(to_line_range).collect();
    }
}

/// Notes that the file is searchable as text, but that its definitions are missing or incomplete.
pub(crate) fn note_text_only(changes: &mut ChangeWriter<'_>, reason: &str) {
    changes.add_note(FileNoteKind::TextOnly, format!("indexed as text: {reason}"));
}

fn to_line_range(lines: &RangeInclusive<u32>) -> LineRange {
    LineRange { start_line: *lines.start(), end_line: *lines.end() }
}
