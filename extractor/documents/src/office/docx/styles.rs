//! Reads the styles that make a paragraph a heading or a list item, or that format its runs.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

use super::runs::RunProperties;

/// Styles that exceed these limits are treated as body text.
const MAX_STYLES: usize = 50_000;
const MAX_ID_BYTES: usize = 256;

/// The maximum length of a chain of base styles, which may contain a cycle.
const MAX_ANCESTORS: usize = 16;

/// The properties of a paragraph or of a style.
#[derive(Default)]
pub(super) struct Properties {
    /// The ID of the style from which unset properties are inherited.
    pub(super) base: Option<String>,
    /// The outline level, where 0 is the outermost heading and 9 is body text.
    outline: Option<u8>,
    /// The ID of the paragraph's list, where 0 means that it is not in a list.
    pub(super) list: Option<u32>,
    pub(super) depth: Option<u8>,
    pub(super) is_deleted: bool,
    /// A style's formatting of runs. In a paragraph, this formats only the paragraph's mark.
    run: RunProperties,
}

impl Properties {
    /// Reads the properties that a `pPr` or `style` element sets.
    pub(super) fn read(&mut self, xml: &mut Xml<'_>, parent: &Element) -> Result<()> {
        while let Some(element) = xml.child(parent)? {
            match element.name() {
                "pStyle" | "basedOn" => self.base = id(&element, "val"),
                "name" => {
                    self.outline =
                        element.attribute("val").and_then(|name| builtin_outline_level(&name))
                }
                "outlineLvl" => self.outline = element.number("val"),
                "numId" => self.list = element.number("val"),
                "ilvl" => self.depth = element.number("val"),
                "del" | "moveFrom" => self.is_deleted = true,
                "pPr" | "numPr" | "rPr" => self.read(xml, &element)?,
                _ if parent.name() == "rPr" => self.run.set(&element),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn heading_level(&self) -> Option<u8> {
        self.outline.filter(|outline| *outline < 9).map(|outline| outline + 1)
    }
}

#[derive(Default)]
pub(super) struct Styles(HashMap<String, Properties>);

impl Styles {
    pub(super) fn read(package: &mut Package<'_>, part: &str) -> Result<Self> {
        let mut styles = HashMap::new();
        let mut xml = package.xml(part)?;
        let root = xml.root()?;
        while styles.len() < MAX_STYLES
            && let Some(style) = xml.child(&root)?
        {
            if let Some(id) = id(&style, "styleId") {
                let mut properties = Properties::default();
                properties.read(&mut xml, &style)?;
                styles.insert(id, properties);
            }
        }
        Ok(Self(styles))
    }

    /// Returns the formatting of runs that a style sets or inherits.
    pub(super) fn run_properties(&self, id: Option<&str>) -> RunProperties {
        let own = id.and_then(|id| self.0.get(id));
        std::iter::successors(own, |style| self.0.get(style.base.as_ref()?))
            .take(MAX_ANCESTORS)
            .fold(RunProperties::default(), |properties, style| properties.or(style.run))
    }

    /// Fills in the properties that a paragraph inherits from its style.
    pub(super) fn inherit(&self, properties: &mut Properties) {
        let mut base = properties.base.as_deref();
        for _ in 0..MAX_ANCESTORS {
            let Some(id) = base else { return };
            let Some(style) = self.0.get(id) else {
                properties.outline = properties.outline.or_else(|| builtin_outline_level(id));
                return;
            };
            properties.outline = properties.outline.or(style.outline);
            properties.list = properties.list.or(style.list);
            properties.depth = properties.depth.or(style.depth);
            base = style.base.as_deref();
        }
    }
}

fn id(element: &Element, attribute: &str) -> Option<String> {
    element.attribute(attribute).filter(|id| id.len() <= MAX_ID_BYTES).map(Into::into)
}

/// Returns the outline level of a built-in style. Word saves these under their English names in
/// every language.
fn builtin_outline_level(name: &str) -> Option<u8> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<u8>().ok()?.checked_sub(1),
    }
}
