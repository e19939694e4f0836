//! Reads the relationships by which the parts of a DOCX, PPTX or XLSX file refer to each other.

use std::collections::HashMap;

use crate::{Package, Result, Unreadable};

/// The maximum memory that the relationships of one part may use.
const MAX_BYTES: usize = 32 << 20;

/// The parts that one part refers to. Links that lead out of the package are omitted.
#[derive(Default)]
pub struct Relationships {
    /// The type and the target part of each relationship. Only the last path segment of the type is
    /// kept, because the strict and transitional editions of the format share it.
    targets: Vec<(String, String)>,
    /// The index in `targets` of each relationship ID.
    ids: HashMap<String, usize>,
}

impl Relationships {
    /// Returns the name of the part that an `r:id` attribute refers to.
    pub fn by_id(&self, id: &str) -> Option<&str> {
        Some(&self.targets.get(*self.ids.get(id)?)?.1)
    }

    /// Returns the names of the parts of one type, such as `footnotes`.
    pub fn of_type<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        self.targets
            .iter()
            .filter(move |(type_name, _)| type_name == wanted)
            .map(|(_, part)| part.as_str())
    }
}

impl Package<'_> {
    /// Reads the relationships of `part`, or those of the package itself if `part` is empty.
    pub fn relationships(&mut self, part: &str) -> Result<Relationships> {
        let (directory, file) = part.rsplit_once('/').unwrap_or(("", part));
        let name = format!("{directory}/_rels/{file}.rels");
        let mut relationships = Relationships::default();
        let mut used_bytes = 0;
        if !self.has(&name) {
            return Ok(relationships);
        }
        let mut xml = self.xml(&name)?;
        let root = xml.root()?;
        while let Some(link) = xml.child(&root)? {
            let [id, type_uri, target, mode] = ["Id", "Type", "Target", "TargetMode"]
                .map(|name| link.attribute(name).unwrap_or_default());
            if mode == "External" {
                continue;
            }
            let type_name = type_uri.rsplit('/').next().unwrap_or_default();
            let target = Self::resolve(part, &target);
            used_bytes += id.len() + type_name.len() + target.len() + 3 * size_of::<String>();
            if used_bytes > MAX_BYTES {
                let limit = format!("it has over {} MB of links between parts", MAX_BYTES >> 20);
                return Err(Unreadable::TooLarge(limit));
            }
            relationships.ids.insert(id.into_owned(), relationships.targets.len());
            relationships.targets.push((type_name.to_owned(), target));
        }
        Ok(relationships)
    }

    /// Returns the name of the part that holds the document, presentation or workbook.
    pub fn main_part(&mut self) -> Result<String> {
        let main = self.relationships("")?.of_type("officeDocument").next().map(str::to_owned);
        main.ok_or_else(|| Unreadable::damaged("it does not say which part is the main document"))
    }
}
