//! Reads the styles that raise, lower, strike out or hide text.

use std::collections::HashMap;

use xerj_input::{Element, Result, Xml};

use crate::inline::{Position, Style};

/// Styles that exceed these limits are treated as plain.
const MAX_STYLES: usize = 200_000;
const MAX_NAME_BYTES: usize = 256;

/// The maximum length of a chain of parent styles, which may contain a cycle.
const MAX_ANCESTORS: usize = 16;

/// The properties that a style sets. `None` means that a property is inherited.
#[derive(Clone, Copy, Default)]
pub(super) struct TextProperties {
    position: Option<Position>,
    is_struck: Option<bool>,
    is_hidden: Option<bool>,
}

impl TextProperties {
    fn of(element: &Element) -> Self {
        let lines = ["text-line-through-style", "text-line-through-type"];
        let line = lines.into_iter().find_map(|name| element.attribute(name));
        Self {
            position: element.attribute("text-position").map(|value| position(&value)),
            is_struck: line.map(|line| line != "none"),
            is_hidden: element.attribute("display").map(|display| display == "none"),
        }
    }

    fn or(self, base: Self) -> Self {
        Self {
            position: self.position.or(base.position),
            is_struck: self.is_struck.or(base.is_struck),
            is_hidden: self.is_hidden.or(base.is_hidden),
        }
    }

    pub(super) fn style(self) -> Style {
        let position = self.position.unwrap_or_default();
        Style { position, is_struck: self.is_struck == Some(true) }
    }

    pub(super) fn is_hidden(self) -> bool {
        self.is_hidden == Some(true)
    }
}

/// Parses a position such as `super 58%` or `-33% 58%`, whose second part is the font size.
fn position(value: &str) -> Position {
    // A smaller shift, in percent of the font size, only aligns text.
    const MIN_SHIFT: f32 = 15.0;
    let mut parts = value.split_whitespace();
    let shift = parts.next().unwrap_or_default();
    let is_smaller = parts.next().is_some_and(|size| size != "100%");
    let percent = shift.trim_end_matches('%').parse::<f32>().unwrap_or(0.0);
    if shift == "super" || percent >= MIN_SHIFT {
        Position::Raised
    } else if shift == "sub" || percent <= -MIN_SHIFT || (percent < 0.0 && is_smaller) {
        Position::Lowered
    } else {
        Position::Baseline
    }
}

struct NamedStyle {
    parent: Option<String>,
    properties: TextProperties,
}

/// The styles by name. A style for spans may have the same name as one for paragraphs.
#[derive(Default)]
pub(super) struct Styles {
    spans: HashMap<String, NamedStyle>,
    blocks: HashMap<String, NamedStyle>,
}

impl Styles {
    /// Adds the styles in a `styles` or `automatic-styles` element.
    pub(super) fn read(&mut self, xml: &mut Xml<'_>, list: &Element) -> Result<()> {
        while self.spans.len() + self.blocks.len() < MAX_STYLES
            && let Some(style) = xml.child(list)?
        {
            let name_in = |attribute| {
                let name = style.attribute(attribute).filter(|name| name.len() <= MAX_NAME_BYTES);
                name.map(String::from)
            };
            let Some(name) = name_in("name").filter(|_| style.name() == "style") else { continue };
            let mut properties = TextProperties::default();
            while let Some(element) = xml.child(&style)? {
                if element.name() == "text-properties" {
                    properties = TextProperties::of(&element);
                }
            }
            let is_for_spans = style.attribute("family").as_deref() == Some("text");
            let styles = if is_for_spans { &mut self.spans } else { &mut self.blocks };
            styles.insert(name, NamedStyle { parent: name_in("parent-style-name"), properties });
        }
        Ok(())
    }

    /// Returns the properties inside `element`, given those of the text around it.
    pub(super) fn apply(&self, element: &Element, outer: TextProperties) -> TextProperties {
        let styles =
            if matches!(element.name(), "span" | "a") { &self.spans } else { &self.blocks };
        let own = element.attribute("style-name").and_then(|name| styles.get(name.as_ref()));
        let chain = std::iter::successors(own, |style| styles.get(style.parent.as_ref()?));
        let inherit =
            |properties: TextProperties, style: &NamedStyle| properties.or(style.properties);
        chain.take(MAX_ANCESTORS).fold(TextProperties::default(), inherit).or(outer)
    }
}
