//! The definitions and uses in source code, within the node's limits.

use std::time::Duration;

use xerj_languages::{Language, Limits, Reader, Shortfall};
use xerj_proto::{Content, NoteKind, Settings, Symbol};

use crate::changes::{Changes, PART_BYTES};

pub(crate) struct Definitions<'a> {
    pub(crate) reader: &'a mut Reader,
    pub(crate) settings: &'a Settings,
}

impl Definitions<'_> {
    /// Adds those of `code` to `content`, and a note if some are missing. `None` stands for code
    /// that has several parts.
    pub(crate) fn read(
        &mut self,
        language: &'static Language,
        code: Option<&str>,
        content: &mut Content,
        changes: &mut Changes<'_>,
    ) {
        let most_bytes = self.settings.max_parse_bytes.min(PART_BYTES as u64);
        let Some(code) = code.filter(|code| code.len() as u64 <= most_bytes) else {
            let why = format!(
                "definitions are read from files up to {most_bytes} bytes (max_parse_bytes)"
            );
            return note_text_only(changes, &why);
        };
        // Short of the watchdog's limit, which is for a parser that cannot be cancelled.
        let time = Duration::from_millis(self.settings.file_timeout_ms) * 2 / 3;
        let limits = Limits { max_symbols: self.settings.max_symbols as usize, time };
        let outline = self.reader.read(language, code, limits);
        if let Some(shortfall) = outline.shortfall {
            let (most, name) = (limits.max_symbols, language.name());
            let why = match shortfall {
                Shortfall::TooManySymbols => {
                    format!("only its first {most} definitions are kept (max_symbols)")
                }
                Shortfall::TimedOut => "parsing it takes too long (--file-timeout)".into(),
                Shortfall::Unparsed => format!("it cannot be parsed as {name}"),
                Shortfall::PartlyParsed => format!("a large part of it cannot be parsed as {name}"),
            };
            note_text_only(changes, &why);
        }
        // Without its uses, a file is searched by its words, which misses none.
        if matches!(outline.shortfall, None | Some(Shortfall::TooManySymbols)) {
            content.uses = outline.uses.pack();
        }
        content.symbols = outline.symbols.into_iter().map(to_message).collect();
    }
}

pub(crate) fn note_text_only(changes: &mut Changes<'_>, why: &str) {
    changes.note(NoteKind::TextOnly, format!("indexed as text: {why}"));
}

fn to_message(symbol: xerj_languages::Symbol) -> Symbol {
    Symbol {
        name: symbol.name,
        kind: symbol.kind.as_str().to_owned(),
        line: symbol.line,
        start_line: symbol.start_line,
        end_line: symbol.end_line,
        container: symbol.container,
        parent: symbol.parent,
    }
}
