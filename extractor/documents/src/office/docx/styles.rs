//! What makes a paragraph a heading or an item of a list.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

/// Styles past these limits are taken as plain text.
const MAX_STYLES: usize = 50_000;
const MAX_ID_BYTES: usize = 256;

/// Styles may be based on each other in a circle.
const MAX_ANCESTORS: usize = 16;

/// Those of a paragraph or of a style.
#[derive(Default)]
pub(super) struct Properties {
    /// The style that gives what is not set here.
    base: Option<String>,
    /// 0 is the outermost heading, and 9 is body text.
    outline: Option<u8>,
    /// 0 is no list.
    pub(super) list: Option<u32>,
    pub(super) depth: Option<u8>,
    pub(super) is_deleted: bool,
}

impl Properties {
    /// Takes in what a `pPr` or a `style` sets.
    pub(super) fn read(&mut self, xml: &mut Xml<'_>, parent: &Element) -> Result<()> {
        while let Some(element) = xml.child(parent)? {
            match element.name() {
                "pStyle" | "basedOn" => self.base = id(&element, "val"),
                "name" => self.outline = element.attribute("val").and_then(|name| outline(&name)),
                "outlineLvl" => self.outline = element.number("val"),
                "numId" => self.list = element.number("val"),
                "ilvl" => self.depth = element.number("val"),
                "del" | "moveFrom" => self.is_deleted = true,
                "pPr" | "numPr" | "rPr" => self.read(xml, &element)?,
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

    /// Fills in what a paragraph leaves to its style.
    pub(super) fn complete(&self, own: &mut Properties) {
        let mut base = own.base.as_deref();
        for _ in 0..MAX_ANCESTORS {
            let Some(id) = base else { return };
            let Some(style) = self.0.get(id) else {
                own.outline = own.outline.or_else(|| outline(id));
                return;
            };
            own.outline = own.outline.or(style.outline);
            own.list = own.list.or(style.list);
            own.depth = own.depth.or(style.depth);
            base = style.base.as_deref();
        }
    }
}

fn id(element: &Element, attribute: &str) -> Option<String> {
    element.attribute(attribute).filter(|id| id.len() <= MAX_ID_BYTES).map(Into::into)
}

/// Built-in styles are saved under their English names in every language.
fn outline(name: &str) -> Option<u8> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<u8>().ok()?.checked_sub(1),
    }
}
