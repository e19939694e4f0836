//! Reads XML as a stream, in bounded memory.

mod source;

use std::borrow::Cow;
use std::io::Read;

use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::QName;

use self::source::{MAX_EVENT_BYTES, XmlSource, event_too_large};
use crate::{Result, Unreadable};

/// The maximum nesting depth. It bounds the stack of callers that recurse once for each level.
const MAX_DEPTH: usize = 200;

/// A forward-only XML reader that skips whatever the caller does not ask for.
///
/// Names are matched without their namespaces, which differ between editions of one format. A DTD
/// is ignored, and the entities that it declares are not expanded.
///
/// ```
/// let mut xml = xerj_input::Xml::new(&b"<a><x:b n='1'>R&amp;<i>D</i></x:b><c/></a>"[..])?;
/// let root = xml.root()?;
/// while let Some(child) = xml.child(&root)? {
///     if child.name() == "b" {
///         assert_eq!(child.attribute("n").as_deref(), Some("1"));
///         assert_eq!(xml.text(&child)?, "R&D");
///     }
/// }
/// # Ok::<(), xerj_input::Unreadable>(())
/// ```
pub struct Xml<'a> {
    reader: quick_xml::Reader<XmlSource<'a>>,
    buffer: Vec<u8>,
    /// For each open element, the total length of its name and the names of its ancestors. This
    /// tracks the memory that quick-xml uses to match end tags.
    open_elements: Vec<usize>,
}

/// A child of an element.
pub enum Node {
    /// A child element, whose own children are read next.
    Element(Element),
    /// A piece of text. One run of text may arrive in several pieces.
    Text(String),
}

/// The start tag of an element, with its attributes.
pub struct Element {
    tag: BytesStart<'static>,
    name_start: usize,
    depth: usize,
}

impl<'a> Xml<'a> {
    /// Starts reading `bytes`, which are decoded in the same way as any other text.
    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_reader(XmlSource::new(Box::new(bytes))?);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Ok(Self { reader, buffer: Vec::new(), open_elements: Vec::new() })
    }

    /// Returns the root element. This must be the first call, and is made only once.
    pub fn root(&mut self) -> Result<Element> {
        loop {
            if let Some(Node::Element(root)) = self.next_event()? {
                return Ok(root);
            }
        }
    }

    /// Returns the next child element or text of `parent`, or `None` at the end of `parent`.
    pub fn node(&mut self, parent: &Element) -> Result<Option<Node>> {
        while self.open_elements.len() >= parent.depth {
            let is_direct = self.open_elements.len() == parent.depth;
            if let Some(node) = self.next_event()?.filter(|_| is_direct) {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// Returns the next child element of `parent`.
    pub fn child(&mut self, parent: &Element) -> Result<Option<Element>> {
        while let Some(node) = self.node(parent)? {
            if let Node::Element(child) = node {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// Returns the next element inside `ancestor`, at any depth.
    pub fn descendant(&mut self, ancestor: &Element) -> Result<Option<Element>> {
        while self.open_elements.len() >= ancestor.depth {
            if let Some(Node::Element(descendant)) = self.next_event()? {
                return Ok(Some(descendant));
            }
        }
        Ok(None)
    }

    /// Returns the next element with this name inside `ancestor`, at any depth.
    pub fn find(&mut self, ancestor: &Element, name: &str) -> Result<Option<Element>> {
        while let Some(descendant) = self.descendant(ancestor)? {
            if descendant.name() == name {
                return Ok(Some(descendant));
            }
        }
        Ok(None)
    }

    /// Returns the remaining text of `element` and of its descendants.
    pub fn text(&mut self, element: &Element) -> Result<String> {
        let mut text = String::new();
        while self.open_elements.len() >= element.depth {
            match self.next_event()? {
                Some(Node::Text(piece)) if text.is_empty() => text = piece,
                Some(Node::Text(piece)) => text.push_str(&piece),
                _ => {}
            }
            if text.len() > MAX_EVENT_BYTES {
                return Err(event_too_large());
            }
        }
        Ok(text)
    }

    /// Reads one event, and returns `None` if it is neither a start tag nor text.
    fn next_event(&mut self) -> Result<Option<Node>> {
        self.buffer.clear();
        self.reader.get_mut().event_bytes = 0;
        let text = match self.reader.read_event_into(&mut self.buffer) {
            Ok(Event::Start(tag)) => {
                let name_bytes = tag.name().0.len();
                let kept_bytes = self.open_elements.last().unwrap_or(&0) + name_bytes;
                self.open_elements.push(kept_bytes);
                if self.open_elements.len() > MAX_DEPTH || kept_bytes > MAX_EVENT_BYTES {
                    let limit = format!("its XML is nested over {MAX_DEPTH} deep");
                    return Err(Unreadable::TooLarge(limit));
                }
                let name_start = name_bytes - tag.local_name().into_inner().len();
                let element =
                    Element { tag: tag.into_owned(), name_start, depth: self.open_elements.len() };
                return Ok(Some(Node::Element(element)));
            }
            Ok(Event::End(_)) => {
                self.open_elements.pop();
                if self.open_elements.is_empty() {
                    // The ZIP library verifies a part's checksum only when the part is read to its
                    // end.
                    self.reader.get_mut().finish()?;
                }
                return Ok(None);
            }
            Ok(Event::Text(text)) => text.xml10_content().into_owned(),
            Ok(Event::CData(text)) => text.xml10_content().into_owned(),
            Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                Ok(Some(character)) => character.into(),
                _ => resolve_xml_entity(&name).map_or_else(|| format!("&{};", &*name), Into::into),
            },
            Ok(Event::Eof) => return Err(Unreadable::damaged("its XML ends early")),
            Ok(_) => return Ok(None),
            Err(error) => {
                let cause = self.reader.get_mut().failure.take();
                return Err(cause.unwrap_or_else(|| malformed(&error)));
            }
        };
        Ok(Some(Node::Text(text)))
    }
}

impl Element {
    /// Returns the element's name without its namespace prefix.
    pub fn name(&self) -> &str {
        &self.tag.name().0[self.name_start..]
    }

    /// Returns the first attribute with this name, with or without a namespace prefix.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(|key| key.local_name().into_inner() == name)
    }

    /// Like [`Self::attribute`], but requires a prefix, which distinguishes `r:id` from `id`.
    pub fn prefixed_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(|key| key.prefix().is_some() && key.local_name().into_inner() == name)
    }

    /// Returns an attribute parsed as a number, or `None` if it is missing or invalid.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    fn find_attribute(&self, is_wanted: impl Fn(QName<'_>) -> bool) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let found = attributes.with_checks(false).map_while(|attribute| attribute.ok()).find(
            |attribute| is_wanted(attribute.key) && attribute.key.as_namespace_binding().is_none(),
        )?;
        Some(match found.value {
            Cow::Borrowed(value) => unescape(value).unwrap_or(Cow::Borrowed(value)),
            owned => owned,
        })
    }
}

/// The message is truncated, because it quotes names from the file, which may be of any length.
fn malformed(error: &quick_xml::Error) -> Unreadable {
    Unreadable::damaged(format_args!("its XML is malformed ({:.120})", error.to_string()))
}
