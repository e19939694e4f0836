//! What a reader sees of a page, in order. No tree is built, so nesting costs nothing.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};
use xerj_input::Result;

/// Stands for the source's line ends while it is tokenized, which tells them from those that
/// character references spell. HTML takes it for white space too.
pub(super) const LINE_END: char = '\x0C';

pub(super) enum Piece<'a> {
    /// With references decoded, and [`LINE_END`] where the source's lines end.
    Text(&'a str),
    /// The same, for the page's title.
    Title(&'a str),
    Break(Break),
    /// With its level.
    HeadingStart(u8),
    HeadingEnd,
    /// Whether white space counts from here on.
    Preformatted(bool),
    /// What a link can point at.
    Anchor(&'a str),
}

/// What stands between two words, from the weakest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Break {
    Word,
    Cell,
    Line,
    Paragraph,
}

/// Visits each piece with its offset in `source`.
pub(super) fn visit(
    source: &str,
    visit: &mut dyn FnMut(Piece<'_>, usize) -> Result<()>,
) -> Result<()> {
    let mark = |byte| match byte {
        b'\n' => LINE_END as u8,
        b'\r' | b'\x0C' => b' ',
        _ => byte,
    };
    let marked: Vec<u8> = source.bytes().map(mark).collect();
    let mut page = Page::default();
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        page.take(event, span, visit).transpose()
    });
    let mut tokenizer = Tokenizer::new_with_emitter(marked.as_slice(), emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state?);
    }
    Ok(())
}

#[derive(Default)]
struct Page {
    /// The last start tag, until the next end tag.
    tag: Vec<u8>,
    attribute: Vec<u8>,
    /// The `content` of a `meta`, with its offset. Its name may come after it.
    content: Option<(String, usize)>,
    is_description: bool,
    /// Where the last tag or comment ended, and so where text starts.
    text_start: usize,
    is_after_link: bool,
    has_title: bool,
    /// A drawing's `title` is a tooltip.
    is_in_drawing: bool,
}

impl Page {
    /// Gives the state in which the tokenizer must go on, if that changes.
    fn take(
        &mut self,
        event: CallbackEvent<'_>,
        span: Span<usize>,
        visit: &mut dyn FnMut(Piece<'_>, usize) -> Result<()>,
    ) -> Result<Option<State>> {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.tag);
                // Menus have their links side by side, and leave the spacing to styles.
                if std::mem::take(&mut self.is_after_link) && name == b"a" {
                    visit(Piece::Break(Break::Word), span.start)?;
                }
                edge(name, true, &mut |piece| visit(piece, span.start))?;
            }
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.attribute),
            CallbackEvent::AttributeValue { value } => {
                self.attribute(&String::from_utf8_lossy(value), span.start, visit)?;
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                self.text_start = span.end;
                let is_description = std::mem::take(&mut self.is_description);
                if let Some((content, offset)) = self.content.take().filter(|_| is_description) {
                    visit(Piece::Text(&content), offset)?;
                    visit(Piece::Break(Break::Paragraph), span.start)?;
                }
                // XHTML has `<title/>` and `<script/>`, which must not swallow the page.
                if self_closing {
                    self.tag.clear();
                }
                self.is_in_drawing |= self.tag == b"svg";
                return Ok(match self.tag.as_slice() {
                    b"script" => Some(State::ScriptData),
                    b"style" | b"xmp" => Some(State::RawText),
                    b"title" | b"textarea" => Some(State::RcData),
                    _ => None,
                });
            }
            CallbackEvent::EndTag { name } => {
                self.tag.clear();
                self.text_start = span.end;
                self.is_after_link = name == b"a";
                self.is_in_drawing &= name != b"svg";
                edge(name, false, &mut |piece| visit(piece, span.start))?;
            }
            CallbackEvent::String { value } => {
                let text = String::from_utf8_lossy(value);
                self.is_after_link = false;
                match self.tag.as_slice() {
                    // Ruby spells out a word's pronunciation in the middle of the word.
                    b"script" | b"style" | b"rt" | b"rp" => {}
                    b"title" if !self.has_title && !self.is_in_drawing => {
                        self.has_title = true;
                        visit(Piece::Title(&text), self.text_start)?;
                    }
                    _ => visit(Piece::Text(&text), self.text_start)?,
                }
            }
            CallbackEvent::Comment { value } => {
                if let Some(data) = value.strip_prefix(b"[CDATA[") {
                    let data = data.strip_suffix(b"]]").unwrap_or(data);
                    visit(Piece::Text(&String::from_utf8_lossy(data)), span.start)?;
                }
                self.text_start = span.end;
            }
            CallbackEvent::Doctype { .. } | CallbackEvent::ProcessingInstruction { .. } => {
                self.text_start = span.end;
            }
            CallbackEvent::Error(_) => {}
        }
        Ok(None)
    }

    fn attribute(
        &mut self,
        value: &str,
        offset: usize,
        visit: &mut dyn FnMut(Piece<'_>, usize) -> Result<()>,
    ) -> Result<()> {
        match (self.tag.as_slice(), self.attribute.as_slice()) {
            (b"img" | b"area" | b"input", b"alt") => {
                visit(Piece::Text(value), offset)?;
                visit(Piece::Break(Break::Word), offset)?;
            }
            (b"meta", b"name") => self.is_description = value.eq_ignore_ascii_case("description"),
            (b"meta", b"content") => self.content = Some((value.to_owned(), offset)),
            (_, b"id") | (b"a", b"name") => visit(Piece::Anchor(value), offset)?,
            _ => {}
        }
        Ok(())
    }
}

/// What the start or the end of an element does to the text around it.
fn edge(name: &[u8], is_start: bool, visit: &mut dyn FnMut(Piece<'_>) -> Result<()>) -> Result<()> {
    let kind = match name {
        [b'h', level @ b'1'..=b'6'] if is_start => return visit(Piece::HeadingStart(level - b'0')),
        [b'h', b'1'..=b'6'] => return visit(Piece::HeadingEnd),
        b"pre" | b"xmp" => return visit(Piece::Preformatted(is_start)),
        b"a" | b"abbr" | b"acronym" | b"b" | b"bdi" | b"bdo" | b"big" | b"cite" | b"code"
        | b"data" | b"del" | b"dfn" | b"em" | b"font" | b"i" | b"ins" | b"kbd" | b"mark"
        | b"nobr" | b"rb" | b"rp" | b"rt" | b"ruby" | b"s" | b"samp" | b"small" | b"span"
        | b"strike" | b"strong" | b"sub" | b"sup" | b"time" | b"tt" | b"u" | b"var" | b"wbr" => {
            return Ok(());
        }
        b"td" | b"th" => Break::Cell,
        b"br" | b"caption" | b"dd" | b"div" | b"dt" | b"figcaption" | b"li" | b"option"
        | b"summary" | b"tr" => Break::Line,
        b"address" | b"article" | b"aside" | b"blockquote" | b"body" | b"center" | b"dl"
        | b"figure" | b"footer" | b"header" | b"hr" | b"main" | b"nav" | b"ol" | b"p"
        | b"section" | b"table" | b"ul" => Break::Paragraph,
        _ => Break::Word,
    };
    visit(Piece::Break(kind))
}

/// Soft hyphens and the like, which would split a word that looks whole.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\0' | '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}')
}
