//! What is read of a notebook's JSON, in the formats 3 and 4.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// For kernels that give their language and not its extension.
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
    /// Format 3 has its cells in these.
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

/// Any program may write here, so no shape is an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    title: Text,
    language: Text,
    language_info: Value,
    kernelspec: Value,
}

impl Metadata {
    pub(super) fn title(&self) -> Option<String> {
        Some(self.title.0.trim().to_owned()).filter(|title| !title.is_empty())
    }

    /// That of the kernel's language. A notebook that names none is in Python.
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
    pub(super) source: Text,
    /// Of a heading, in format 3.
    pub(super) level: Option<u8>,
    #[serde(default)]
    pub(super) outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Output {
    pub(super) text: Text,
    pub(super) data: Data,
    pub(super) ename: Text,
    pub(super) evalue: Text,
    pub(super) traceback: Vec<Text>,
}

/// One value in several forms.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Data {
    #[serde(rename = "text/plain")]
    pub(super) plain: Text,
    #[serde(rename = "text/markdown")]
    pub(super) markdown: Text,
    #[serde(rename = "text/html")]
    pub(super) html: Text,
}

/// Saved as a string or as a list of lines; empty for null or an object.
#[derive(Default)]
pub(super) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Text {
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
