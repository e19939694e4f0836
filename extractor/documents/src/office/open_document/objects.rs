//! Reads the formulas and charts of an OpenDocument file, each of which has a folder of its own.

use std::collections::HashMap;

use xerj_input::{Package, Result, Unreadable};

use super::content::ContentReader;
use super::styles::Styles;
use crate::math::mathml;
use crate::office::flow::Flow;

const MANIFEST: &str = "META-INF/manifest.xml";

/// The objects that exceed these limits are reported as not read.
const MAX_OBJECTS: usize = 20_000;
const MAX_BYTES: usize = 32 << 20;

pub(super) enum Object {
    Formula(String),
    /// The titles of a chart and the rows of its table of values.
    Chart(Flow),
}

/// The objects by the name of their folder.
pub(super) type Objects = HashMap<String, Object>;

/// Reads the objects that the manifest lists. A damaged one is left out, and is reported when the
/// text refers to it.
pub(super) fn read(package: &mut Package<'_>) -> Result<Objects> {
    let mut objects = Objects::new();
    let mut used_bytes = 0;
    for folder in folders(package)? {
        let object = match read_object(package, &folder) {
            Err(Unreadable::Damaged(_)) => continue,
            result => result?,
        };
        used_bytes += match &object {
            Object::Formula(text) => text.len(),
            Object::Chart(flow) => flow.used_bytes(),
        };
        if used_bytes > MAX_BYTES {
            break;
        }
        objects.insert(folder, object);
    }
    Ok(objects)
}

/// Returns the name of the folder that a link or a path in the manifest stands for.
pub(super) fn folder_name(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

fn folders(package: &mut Package<'_>) -> Result<Vec<String>> {
    const MAX_PATH_BYTES: usize = 256;
    let mut folders = Vec::new();
    if !package.has(MANIFEST) {
        return Ok(folders);
    }
    let mut xml = package.xml(MANIFEST)?;
    let root = xml.root()?;
    while folders.len() < MAX_OBJECTS
        && let Some(entry) = xml.child(&root)?
    {
        let media_type = entry.attribute("media-type").unwrap_or_default();
        if matches!(media_type.rsplit('.').next(), Some("formula" | "chart")) {
            let path = entry.attribute("full-path").filter(|path| path.len() <= MAX_PATH_BYTES);
            folders.extend(path.map(|path| folder_name(&path).to_owned()));
        }
    }
    Ok(folders)
}

fn read_object(package: &mut Package<'_>, folder: &str) -> Result<Object> {
    let mut xml = package.xml(&format!("{folder}/content.xml"))?;
    let root = xml.root()?;
    if root.name() == "math" {
        return Ok(Object::Formula(mathml::read(&mut xml, &root)?));
    }
    let mut chart = ContentReader::new(xml, Styles::default(), Objects::new());
    if let Some(body) = chart.find_after_styles(&root, "body")? {
        chart.read_blocks(&body)?;
    }
    Ok(Object::Chart(chart.flow))
}
