//! Extracts the text of DrawingML, the markup of slides, charts and diagrams.

use std::collections::HashSet;

use xerj_input::{Element, Package, Relationships, Result, Xml};

use super::flow::{BlockRole, Flow, Paragraph};

/// Adds the text of a part, except for placeholder shapes of the types in `skipped_placeholders`.
pub(super) fn read(
    package: &mut Package<'_>,
    part: &str,
    skipped_placeholders: &[&str],
    flow: &mut Flow,
) -> Result<()> {
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    DrawingReader { xml, flow, skipped_placeholders, labels: HashSet::new() }.read_content(&root)
}

/// Adds the text of the charts and diagrams that a part points to.
pub(super) fn read_figures(
    package: &mut Package<'_>,
    relationships: &Relationships,
    flow: &mut Flow,
) -> Result<()> {
    let mut figures = ["diagramData", "chart", "chartEx"]
        .iter()
        .flat_map(|type_name| relationships.of_type(type_name));
    figures.try_for_each(|part| read(package, part, &[], flow))
}

/// Returns whether a part embeds files of other programs.
pub(super) fn has_embedded_files(relationships: &Relationships) -> bool {
    relationships.of_type("oleObject").chain(relationships.of_type("package")).next().is_some()
}

struct DrawingReader<'a> {
    xml: Xml<'a>,
    flow: &'a mut Flow,
    skipped_placeholders: &'a [&'a str],
    /// The chart labels written so far. Each series of a chart repeats the same categories.
    labels: HashSet<String>,
}

impl DrawingReader<'_> {
    fn read_content(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "sp" => self.read_shape(&element)?,
                "p" => {
                    let mut paragraph = self.flow.begin(BlockRole::Line);
                    self.read_runs(&element, &mut paragraph)?;
                    self.flow.end(&mut paragraph)?;
                }
                "tr" => self.read_row(&element)?,
                "strCache" | "strLit" | "multiLvlStrCache" | "strDim" | "txData" => {
                    self.read_chart_labels(&element)?;
                }
                // This is a comment in the format that PowerPoint used before threaded comments.
                "text" => self.flow.push(BlockRole::Body, &self.xml.text(&element)?)?,
                "AlternateContent" => {
                    let before = self.flow.used_bytes();
                    while self.flow.used_bytes() == before
                        && let Some(alternative) = self.xml.child(&element)?
                    {
                        self.read_content(&alternative)?;
                    }
                }
                "extLst" | "timing" => {}
                _ => self.read_content(&element)?,
            }
        }
        Ok(())
    }

    fn read_shape(&mut self, shape: &Element) -> Result<()> {
        let start = self.flow.position();
        let mut placeholder = String::new();
        while let Some(element) = self.xml.child(shape)? {
            match element.name() {
                "nvSpPr" => {
                    if let Some(found) = self.xml.find(&element, "ph")? {
                        placeholder = found.attribute("type").unwrap_or_default().into_owned();
                    }
                }
                "txBody" if !self.skipped_placeholders.contains(&placeholder.as_str()) => {
                    self.read_content(&element)?;
                }
                _ => {}
            }
        }
        if matches!(placeholder.as_str(), "title" | "ctrTitle") {
            self.flow.make_title(start);
        }
        Ok(())
    }

    fn read_runs(&mut self, parent: &Element, paragraph: &mut Paragraph) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "t" => self.flow.add(paragraph, &self.xml.text(&element)?)?,
                "br" => self.flow.add(paragraph, "\n")?,
                "Fallback" => {}
                _ => self.read_runs(&element, paragraph)?,
            }
        }
        Ok(())
    }

    fn read_row(&mut self, row: &Element) -> Result<()> {
        let mut cells = Vec::new();
        while let Some(cell) = self.xml.child(row)? {
            if cell.name() == "tc" {
                self.flow.begin_cell(&mut cells)?;
                self.read_content(&cell)?;
            }
        }
        self.flow.end_row(&cells);
        Ok(())
    }

    fn read_chart_labels(&mut self, list: &Element) -> Result<()> {
        while let Some(element) = self.xml.descendant(list)? {
            if matches!(element.name(), "pt" | "v") {
                let label = self.xml.text(&element)?.trim().to_owned();
                if !self.labels.contains(&label) {
                    self.flow.push(BlockRole::Line, &label)?;
                    self.labels.insert(label);
                }
            }
        }
        Ok(())
    }
}
