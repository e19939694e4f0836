//! Adds the marks of [`crate::inline`] to the text of a page, and writes its equations.
//!
//! [`Formatter`] stands between the tokenizer and a writer. It follows the open elements, and holds
//! formatted text back until it knows what comes next.

use xerj_input::Result;

use super::css::{Rules, Tag};
use super::equation::Equation;
use super::events::{Break, HtmlEvent, LINE_END, Visitor};
use crate::inline::{InlineText, Position, Style, note_reference};

/// The attributes that affect formatting.
pub(super) const ATTRIBUTES: &[&str] =
    &["class", "id", "style", "hidden", "href", "role", "epub:type"];

/// Elements that are nested more deeply do not affect formatting.
const MAX_DEPTH: usize = 256;

/// The length of the text before a run that decides how the run is marked.
const CONTEXT_BYTES: usize = 16;

/// A longer link is not the number or sign of a note.
const MAX_NOTE_LABEL_BYTES: usize = 8;

const VOID_ELEMENTS: &[&str] = &[
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
];

/// The formatting inside an element.
#[derive(Clone, Copy, Default, PartialEq)]
struct Format {
    style: Style,
    is_hidden: bool,
    is_note_reference: bool,
    /// Whether the text is KaTeX's drawing of an equation, which it also gives as MathML.
    is_duplicate: bool,
}

pub(super) struct Formatter<'a> {
    visit: Visitor<'a>,
    rules: Rules<'a>,
    /// The open elements from the outermost, and the format inside each.
    open: Vec<Tag>,
    formats: Vec<Format>,
    /// The end of the text that has been passed on since the last break.
    context: String,
    /// The formatted runs that are held back, and the offset of the first.
    held: Vec<(Format, String)>,
    held_offset: usize,
    equation: Option<Equation>,
    /// Whether a link to an anchor has started, and has no text yet.
    is_at_link_start: bool,
    /// Whether the last text was hidden.
    is_after_hidden: bool,
}

impl<'a> Formatter<'a> {
    pub(super) fn new(rules: Rules<'a>, visit: Visitor<'a>) -> Self {
        Self {
            visit,
            rules,
            open: Vec::new(),
            formats: Vec::new(),
            context: String::new(),
            held: Vec::new(),
            held_offset: 0,
            equation: None,
            is_at_link_start: false,
            is_after_hidden: false,
        }
    }

    pub(super) fn start_element(&mut self, tag: Tag, is_empty: bool, offset: usize) {
        if let Some(equation) = &mut self.equation {
            return equation.start_element(tag, is_empty);
        }
        if is_empty || VOID_ELEMENTS.contains(&tag.name.as_str()) {
            return;
        }
        if Equation::starts_at(&tag) {
            self.equation = Some(Equation::new(offset));
            return;
        }
        self.close_implied(&tag.name);
        if self.open.len() == MAX_DEPTH {
            return;
        }
        let mut format = self.format();
        match tag.name.as_str() {
            "sup" => format.style.position = Position::Raised,
            "sub" => format.style.position = Position::Lowered,
            "s" | "strike" | "del" => format.style.is_struck = true,
            _ => {}
        }
        self.is_at_link_start |= tag.attribute("href").is_some_and(|link| link.contains('#'));
        format.is_hidden |= tag.is_hidden();
        format.is_duplicate |= tag.has_word("class", "katex-html");
        format.is_note_reference |=
            tag.has_word("epub:type", "noteref") || tag.has_word("role", "doc-noteref");
        self.open.push(tag);
        self.rules.apply(&self.open, &mut format.style);
        format.is_note_reference |=
            self.is_at_link_start && format.style.position == Position::Raised;
        self.formats.push(format);
    }

    pub(super) fn end_element(&mut self, name: &str) -> Result<()> {
        if let Some(equation) = &mut self.equation {
            if equation.end_element(name) {
                self.end_equation()?;
            }
        } else if let Some(depth) = self.open.iter().rposition(|tag| tag.name == name) {
            self.close_from(depth);
            self.is_at_link_start &= name != "a";
        }
        Ok(())
    }

    pub(super) fn handle(&mut self, event: HtmlEvent<'_>, offset: usize) -> Result<()> {
        if let Some(equation) = &mut self.equation {
            match event {
                HtmlEvent::Text(text) => equation.add_text(text),
                // A block inside an equation means that the equation was never closed.
                HtmlEvent::Break(Break::Paragraph) | HtmlEvent::HeadingStart(_) => {
                    self.end_equation()?;
                    return self.handle(event, offset);
                }
                _ => {}
            }
            return Ok(());
        }
        let format = self.format();
        if let HtmlEvent::Text(_) = event {
            self.is_at_link_start = false;
            // Scripts often reveal hidden text, so it is read, but it never joins a visible word.
            if std::mem::replace(&mut self.is_after_hidden, format.is_hidden) != format.is_hidden {
                self.handle(HtmlEvent::Break(Break::Word), offset)?;
            }
        }
        match event {
            HtmlEvent::Text(_) if format.is_duplicate => return Ok(()),
            HtmlEvent::Text(text)
                if format.style != Style::default() || format.is_note_reference =>
            {
                self.hold(text, format, offset);
                return Ok(());
            }
            HtmlEvent::Text(text) => {
                self.release(text.chars().next())?;
                self.extend_context(text);
            }
            HtmlEvent::Anchor(_) => self.release(None)?,
            _ => {
                self.release(None)?;
                self.context.clear();
            }
        }
        (self.visit)(event, offset)
    }

    /// Passes on whatever is still held at the end of the page.
    pub(super) fn finish(mut self) -> Result<()> {
        self.end_equation()?;
        self.release(None)
    }

    fn format(&self) -> Format {
        self.formats.last().copied().unwrap_or_default()
    }

    fn close_from(&mut self, depth: usize) {
        self.open.truncate(depth);
        self.formats.truncate(depth);
    }

    /// Closes the element whose end tag is optional before a start tag with this name.
    fn close_implied(&mut self, name: &str) {
        let (closed, containers): (&[&str], &[&str]) = match name {
            "li" => (&["li"], &["ul", "ol", "menu"]),
            "dd" | "dt" => (&["dd", "dt"], &["dl"]),
            "td" | "th" => (&["td", "th"], &["table"]),
            "tr" => (&["tr"], &["table"]),
            "p" | "div" | "ul" | "ol" | "table" | "h1" | "h2" | "h3" | "h4" => (&["p"], &["table"]),
            _ => return,
        };
        let is_among = |tag: &Tag, names: &[&str]| names.contains(&tag.name.as_str());
        let nearest =
            self.open.iter().rposition(|tag| is_among(tag, closed) || is_among(tag, containers));
        if let Some(depth) = nearest.filter(|depth| is_among(&self.open[*depth], closed)) {
            self.close_from(depth);
        }
    }

    fn end_equation(&mut self) -> Result<()> {
        let Some(equation) = self.equation.take() else { return Ok(()) };
        let offset = equation.offset;
        self.handle(HtmlEvent::Text(&equation.into_line()), offset)
    }

    fn hold(&mut self, text: &str, format: Format, offset: usize) {
        if self.held.is_empty() {
            self.held_offset = offset;
        }
        // The marks are repeated on each line of the source, which `InlineText` knows by `\n`.
        let text = text.replace('\n', " ").replace(LINE_END, "\n");
        match self.held.last_mut() {
            Some((last, run)) if *last == format && !run.ends_with(']') => run.push_str(&text),
            _ => self.held.push((format, text)),
        }
    }

    /// Passes on the held runs with their marks. `next` is the character that follows them.
    fn release(&mut self, next: Option<char>) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        let mut text = InlineText::default();
        text.push(&self.context, Style::default());
        for (Format { style, is_note_reference, .. }, run) in self.held.drain(..) {
            let label = run.trim().trim_matches(['[', ']', '(', ')']);
            if is_note_reference && (1..=MAX_NOTE_LABEL_BYTES).contains(&label.len()) {
                let marked = run.replacen(run.trim(), &note_reference(label), 1);
                text.push(&marked, Style { position: Position::Baseline, ..style });
            } else {
                text.push(&run, style);
            }
        }
        let next = next.map(String::from).unwrap_or_default();
        text.push(&next, Style::default());
        let text = text.take();
        let marked = &text[self.context.len()..text.len() - next.len()];
        self.extend_context(marked);
        (self.visit)(HtmlEvent::Text(&marked.replace('\n', "\x0C")), self.held_offset)
    }

    fn extend_context(&mut self, text: &str) {
        let tail_start =
            |text: &str| text.floor_char_boundary(text.len().saturating_sub(CONTEXT_BYTES));
        self.context.push_str(&text[tail_start(text)..]);
        self.context.drain(..tail_start(&self.context));
    }
}
