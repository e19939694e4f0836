//! How the parts of a DOCX, PPTX or XLSX file point to each other.

use std::collections::HashMap;

use crate::{Package, Result, Unreadable};

/// What is kept of one part's relationships.
const MAX_BYTES: usize = 32 << 20;

/// The parts that one part points to. Links out of the package are left out.
#[derive(Default)]
pub struct Relationships {
    /// The last word of each type, which the strict and the transitional edition share, and the
    /// name of the part.
    targets: Vec<(String, String)>,
    ids: HashMap<String, usize>,
}

impl Relationships {
    /// The part that an `r:id` stands for.
    pub fn by_id(&self, id: &str) -> Option<&str> {
        Some(&self.targets.get(*self.ids.get(id)?)?.1)
    }

    /// The parts of a type such as `footnotes`.
    pub fn of_type<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        self.targets.iter().filter(move |(own, _)| own == wanted).map(|(_, part)| part.as_str())
    }
}

impl Package<'_> {
    /// Those of a part, or with `""` those of the package itself.
    pub fn relationships(&mut self, part: &str) -> Result<Relationships> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let name = format!("{folder}/_rels/{file}.rels");
        let (mut found, mut bytes) = (Relationships::default(), 0);
        if !self.has(&name) {
            return Ok(found);
        }
        let mut xml = self.xml(&name)?;
        let root = xml.root()?;
        while let Some(link) = xml.child(&root)? {
            let [id, address, target, mode] = ["Id", "Type", "Target", "TargetMode"]
                .map(|name| link.attribute(name).unwrap_or_default());
            if mode == "External" {
                continue;
            }
            let own_type = address.rsplit('/').next().unwrap_or_default();
            let target = Self::resolve(part, &target);
            bytes += id.len() + own_type.len() + target.len() + 3 * size_of::<String>();
            if bytes > MAX_BYTES {
                let limit = format!("it has over {} MB of links between parts", MAX_BYTES >> 20);
                return Err(Unreadable::TooLarge(limit));
            }
            found.ids.insert(id.into_owned(), found.targets.len());
            found.targets.push((own_type.to_owned(), target));
        }
        Ok(found)
    }

    /// The name of the document, presentation or workbook.
    pub fn main_part(&mut self) -> Result<String> {
        let main = self.relationships("")?.of_type("officeDocument").next().map(str::to_owned);
        main.ok_or_else(|| Unreadable::damaged("it names no main part"))
    }
}
