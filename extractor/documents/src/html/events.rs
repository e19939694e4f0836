//! Turns HTML into the sequence of text and breaks that a reader sees. No tree is built, so deep
//! nesting costs nothing.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};
use xerj_input::Result;

use super::css::{Rules, Tag};
use super::formatting::{self, Formatter};
use crate::math::mathml;

/// Replaces the source's line ends during tokenizing, which distinguishes them from line ends
/// written as character references. It is a form feed, which HTML also treats as whitespace.
pub(super) const LINE_END: char = '\x0C';

/// One step in the visible content of a page.
pub(super) enum HtmlEvent<'a> {
    /// Text with its character references decoded, and with [`LINE_END`] for each line end.
    Text(&'a str),
    /// The page's title, in the same form as `Text`.
    Title(&'a str),
    Break(Break),
    /// The start of a heading, with its level.
    HeadingStart(u8),
    HeadingEnd,
    /// The start (`true`) or end (`false`) of text in which whitespace is significant.
    Preformatted(bool),
    /// An ID or anchor name that a link can point to.
    Anchor(&'a str),
}

/// The separation between two words, ordered from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Break {
    Word,
    Cell,
    Line,
    Paragraph,
}

/// A function that takes each event and its byte offset in the source.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(HtmlEvent<'_>, usize) -> Result<()>;

/// Calls `visit` with each event. `style_sheets` is the CSS that the page links to.
pub(super) fn visit(source: &str, style_sheets: &str, visit: Visitor<'_>) -> Result<()> {
    let mark_line_end = |byte| match byte {
        b'\n' => LINE_END as u8,
        b'\r' | b'\x0C' => b' ',
        _ => byte,
    };
    let marked: Vec<u8> = source.bytes().map(mark_line_end).collect();
    let mut parser = ParserState::default();
    let mut formatter = Formatter::new(Rules::parse(source, style_sheets), visit);
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        parser.handle_token(event, span, &mut formatter).transpose()
    });
    let mut tokenizer = Tokenizer::new_with_emitter(marked.as_slice(), emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state?);
    }
    drop(tokenizer);
    formatter.finish()
}

/// The state that is carried from one token to the next.
#[derive(Default)]
struct ParserState {
    /// The name of the last start tag. An end tag clears it.
    tag: Vec<u8>,
    attribute: Vec<u8>,
    /// The attributes of the last start tag that affect formatting.
    kept_attributes: Vec<(&'static str, String)>,
    /// The `content` of a `meta` tag and its offset. It is held because `name` may follow it.
    content: Option<(String, usize)>,
    is_description: bool,
    /// The offset at which the last tag or comment ended, which is where the next text starts.
    text_start: usize,
    is_after_link: bool,
    has_title: bool,
    /// Whether the tokenizer is inside an SVG, where `title` is a tooltip.
    is_in_svg: bool,
}

impl ParserState {
    /// Handles one token, and returns the state to switch the tokenizer to, if any.
    fn handle_token(
        &mut self,
        event: CallbackEvent<'_>,
        span: Span<usize>,
        formatter: &mut Formatter<'_>,
    ) -> Result<Option<State>> {
        let visit: Visitor<'_> = &mut |event, offset| formatter.handle(event, offset);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.tag);
                // Menus put links side by side and leave the spacing to CSS, so a break is added.
                if std::mem::take(&mut self.is_after_link) && name == b"a" {
                    visit(HtmlEvent::Break(Break::Word), span.start)?;
                }
                visit_tag(name, true, &mut |event| visit(event, span.start))?;
            }
            CallbackEvent::AttributeName { name } => {
                name.clone_into(&mut self.attribute);
                // This attribute usually has no value.
                if name == b"hidden" {
                    self.handle_attribute("", span.start, visit)?;
                }
            }
            CallbackEvent::AttributeValue { value } => {
                self.handle_attribute(&String::from_utf8_lossy(value), span.start, visit)?;
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                self.text_start = span.end;
                let is_description = std::mem::take(&mut self.is_description);
                if let Some((content, offset)) = self.content.take().filter(|_| is_description) {
                    visit(HtmlEvent::Text(&content), offset)?;
                    visit(HtmlEvent::Break(Break::Paragraph), span.start)?;
                }
                let name = String::from_utf8_lossy(&self.tag).into_owned();
                let attributes = std::mem::take(&mut self.kept_attributes);
                formatter.start_element(Tag { name, attributes }, self_closing, span.start);
                // XHTML has `<title/>` and `<script/>`, which must not swallow the page.
                if self_closing {
                    self.tag.clear();
                }
                self.is_in_svg |= self.tag == b"svg";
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
                self.is_in_svg &= name != b"svg";
                visit_tag(name, false, &mut |event| visit(event, span.start))?;
                formatter.end_element(&String::from_utf8_lossy(name))?;
            }
            CallbackEvent::String { value } => {
                let text = String::from_utf8_lossy(value);
                self.is_after_link = false;
                match self.tag.as_slice() {
                    // Ruby annotations give a word's pronunciation, and would split the word.
                    b"script" | b"style" | b"rt" | b"rp" => {}
                    b"title" if !self.has_title && !self.is_in_svg => {
                        self.has_title = true;
                        visit(HtmlEvent::Title(&text), self.text_start)?;
                    }
                    _ => visit(HtmlEvent::Text(&text), self.text_start)?,
                }
            }
            CallbackEvent::Comment { value } => {
                if let Some(data) = value.strip_prefix(b"[CDATA[") {
                    let data = data.strip_suffix(b"]]").unwrap_or(data);
                    visit(HtmlEvent::Text(&String::from_utf8_lossy(data)), span.start)?;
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

    fn handle_attribute(&mut self, value: &str, offset: usize, visit: Visitor<'_>) -> Result<()> {
        let mut kept = formatting::ATTRIBUTES.iter().chain(mathml::ATTRIBUTES);
        if let Some(name) = kept.find(|name| name.as_bytes() == self.attribute)
            && self.kept_attributes.iter().all(|(known, _)| known != name)
        {
            self.kept_attributes.push((name, value.to_owned()));
        }
        match (self.tag.as_slice(), self.attribute.as_slice()) {
            (b"img" | b"area" | b"input", b"alt") => {
                visit(HtmlEvent::Text(value), offset)?;
                visit(HtmlEvent::Break(Break::Word), offset)?;
            }
            (b"meta", b"name") => self.is_description = value.eq_ignore_ascii_case("description"),
            (b"meta", b"content") => self.content = Some((value.to_owned(), offset)),
            (_, b"id") | (b"a", b"name") => visit(HtmlEvent::Anchor(value), offset)?,
            _ => {}
        }
        Ok(())
    }
}

/// Emits the event that the start or end tag of an element implies for the surrounding text.
fn visit_tag(
    name: &[u8],
    is_start: bool,
    visit: &mut dyn FnMut(HtmlEvent<'_>) -> Result<()>,
) -> Result<()> {
    let kind = match name {
        [b'h', level @ b'1'..=b'6'] if is_start => {
            return visit(HtmlEvent::HeadingStart(level - b'0'));
        }
        [b'h', b'1'..=b'6'] => return visit(HtmlEvent::HeadingEnd),
        b"pre" | b"xmp" => return visit(HtmlEvent::Preformatted(is_start)),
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
    visit(HtmlEvent::Break(kind))
}

/// Returns whether a character, such as a soft hyphen, would split a word that looks whole.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\0' | '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}')
}
