//! XML as a stream, in bounded memory.

mod decoded;

use std::borrow::Cow;
use std::io::Read;

use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::QName;

use self::decoded::Decoded;
use crate::{Result, Unreadable};

/// Of one tag, or the text of one element.
const MAX_EVENT_BYTES: usize = 16 << 20;

/// Readers may call themselves once for each level.
const MAX_DEPTH: usize = 200;

/// Reads XML from start to end. What a caller does not ask for is passed over.
///
/// Names are matched without their namespaces, which differ between editions of one format. A DTD
/// is ignored, and its entities stay as they are written.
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
    reader: quick_xml::Reader<Decoded<'a>>,
    buffer: Vec<u8>,
    /// For each open element, the length of its name and those around it, which quick-xml keeps.
    open: Vec<usize>,
}

/// What an element holds.
pub enum Node {
    /// What it holds in turn comes next.
    Element(Element),
    /// One stretch of text may come in several pieces.
    Text(String),
}

/// The start of an element.
pub struct Element {
    tag: BytesStart<'static>,
    name_start: usize,
    depth: usize,
}

impl<'a> Xml<'a> {
    /// The encoding is that of the byte order mark or the declaration, or else UTF-8.
    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_reader(Decoded::new(Box::new(bytes))?);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Ok(Self { reader, buffer: Vec::new(), open: Vec::new() })
    }

    /// The outermost element. It is asked for first, and once.
    pub fn root(&mut self) -> Result<Element> {
        loop {
            if let Some(Node::Element(root)) = self.step()? {
                return Ok(root);
            }
        }
    }

    /// The next element or text directly in `parent`; `None` at its end.
    pub fn node(&mut self, parent: &Element) -> Result<Option<Node>> {
        while self.open.len() >= parent.depth {
            let is_direct = self.open.len() == parent.depth;
            if let Some(node) = self.step()?.filter(|_| is_direct) {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// The next element directly in `parent`.
    pub fn child(&mut self, parent: &Element) -> Result<Option<Element>> {
        while let Some(node) = self.node(parent)? {
            if let Node::Element(child) = node {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// The next element in `ancestor`, at any depth.
    pub fn descendant(&mut self, ancestor: &Element) -> Result<Option<Element>> {
        while self.open.len() >= ancestor.depth {
            if let Some(Node::Element(descendant)) = self.step()? {
                return Ok(Some(descendant));
            }
        }
        Ok(None)
    }

    /// The next element of this name in `ancestor`, at any depth.
    pub fn find(&mut self, ancestor: &Element, name: &str) -> Result<Option<Element>> {
        while let Some(descendant) = self.descendant(ancestor)? {
            if descendant.name() == name {
                return Ok(Some(descendant));
            }
        }
        Ok(None)
    }

    /// All the text that is left in `element`, at any depth.
    pub fn text(&mut self, element: &Element) -> Result<String> {
        let mut text = String::new();
        while self.open.len() >= element.depth {
            match self.step()? {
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

    /// Reads one event, which need not be a node.
    fn step(&mut self) -> Result<Option<Node>> {
        self.buffer.clear();
        self.reader.get_mut().event_bytes = 0;
        let text = match self.reader.read_event_into(&mut self.buffer) {
            Ok(Event::Start(tag)) => {
                let name_bytes = tag.name().0.len();
                let kept_bytes = self.open.last().unwrap_or(&0) + name_bytes;
                self.open.push(kept_bytes);
                if self.open.len() > MAX_DEPTH || kept_bytes > MAX_EVENT_BYTES {
                    let limit = format!("its XML is nested over {MAX_DEPTH} deep");
                    return Err(Unreadable::TooLarge(limit));
                }
                let name_start = name_bytes - tag.local_name().into_inner().len();
                let element = Element { tag: tag.into_owned(), name_start, depth: self.open.len() };
                return Ok(Some(Node::Element(element)));
            }
            Ok(Event::End(_)) => {
                self.open.pop();
                if self.open.is_empty() {
                    // A ZIP file's checksum is compared only when the end of a part is read.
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
    /// Without its prefix.
    pub fn name(&self) -> &str {
        &self.tag.name().0[self.name_start..]
    }

    /// The first attribute of this name, with any prefix or none.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.first(|key| key.local_name().into_inner() == name)
    }

    /// Tells `r:id` from `id`.
    pub fn prefixed_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.first(|key| key.prefix().is_some() && key.local_name().into_inner() == name)
    }

    /// An attribute that is a number.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    fn first(&self, is_wanted: impl Fn(QName<'_>) -> bool) -> Option<Cow<'_, str>> {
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

fn event_too_large() -> Unreadable {
    Unreadable::TooLarge(format!("one XML tag or text in it has over {} MB", MAX_EVENT_BYTES >> 20))
}

/// The error quotes names from the file, which may be of any length.
fn malformed(error: &quick_xml::Error) -> Unreadable {
    Unreadable::damaged(format_args!("its XML is malformed ({:.120})", error.to_string()))
}
