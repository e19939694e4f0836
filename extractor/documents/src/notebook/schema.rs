//! Defines the parts of a notebook's JSON that are read, for versions 3 and 4 of the format.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// The file extension of each language, for kernels that name only their language.
const EXTENSIONS: &[(&str, &str)] = &[
    ("bash", "sh"),
    ("c#", "cs"),
    ("c++", "cpp"),
    ("csharp", "cs"),
    ("f#", "fs"),
    ("haskell", "hs"),
    ("javascript", "js"),
    ("julia", "jl"),
    ("kotlin", "kt"),
    ("matlab", "m"),
    ("octave", "m"),
    ("powershell", "ps1"),
    ("python", "py"),
    ("ruby", "rb"),
    ("rust", "rs"),
    ("typescript", "ts"),
];

#[derive(Deserialize)]
pub(super) struct Notebook {
    cells: Option<Vec<Cell>>,
    /// Version 3 keeps its cells in worksheets.
    worksheets: Option<Vec<Worksheet>>,
    #[serde(default)]
    pub(super) metadata: Metadata,
}

#[derive(Deserialize)]
struct Worksheet {
    #[serde(default)]
    cells: Vec<Cell>,
}

impl Notebook {
    pub(super) fn cells(&self) -> Option<Vec<&Cell>> {
        match (&self.cells, &self.worksheets) {
            (Some(cells), _) => Some(cells.iter().collect()),
            (_, sheets) => Some(sheets.as_ref()?.iter().flat_map(|sheet| &sheet.cells).collect()),
        }
    }
}

/// The notebook's metadata. Any program may write to it, so the fields accept unexpected shapes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    title: MultilineText,
    language: MultilineText,
    language_info: Value,
    kernelspec: Value,
}

impl Metadata {
    pub(super) fn title(&self) -> Option<String> {
        Some(self.title.0.trim().to_owned()).filter(|title| !title.is_empty())
    }

    /// Returns the file extension of the kernel's language, which defaults to Python.
    pub(super) fn extension(&self) -> String {
        let stated = self.language_info["file_extension"].as_str();
        if let Some(extension) = stated.filter(|extension| !extension.is_empty()) {
            return extension.trim_start_matches('.').to_owned();
        }
        let names = [&self.language_info["name"], &self.kernelspec["language"]];
        let mut names = names.into_iter().filter_map(Value::as_str).chain([&*self.language.0]);
        let name = names.find(|name| !name.is_empty()).unwrap_or("python").to_lowercase();
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
        let known = EXTENSIONS.iter().find(|(language, _)| *language == stem);
        known.map_or(stem, |(_, extension)| extension).to_owned()
    }
}

#[derive(Deserialize)]
pub(super) struct Cell {
    pub(super) cell_type: String,
    #[serde(default, alias = "input")]
    pub(super) source: MultilineText,
    /// The level of a heading cell, which exists only in version 3.
    pub(super) level: Option<u8>,
    #[serde(default)]
    pub(super) outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Output {
    pub(super) text: MultilineText,
    pub(super) data: MimeBundle,
    pub(super) ename: MultilineText,
    pub(super) evalue: MultilineText,
    pub(super) traceback: Vec<MultilineText>,
}

/// The alternative representations of one output, by MIME type.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MimeBundle {
    #[serde(rename = "text/plain")]
    pub(super) plain: MultilineText,
    #[serde(rename = "text/markdown")]
    pub(super) markdown: MultilineText,
    #[serde(rename = "text/html")]
    pub(super) html: MultilineText,
}

/// Text that is saved as a string or as a list of lines. A null or an object counts as empty.
#[derive(Default)]
pub(super) struct MultilineText(pub(super) String);

impl<'de> Deserialize<'de> for MultilineText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for MultilineText {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("text or a list of lines")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.to_owned()))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut lines: A) -> Result<Self, A::Error> {
        while let Some(Self(line)) = lines.next_element()? {
            self.0.push_str(&line);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(map).map(|_| self)
    }
}
