//! The text of DrawingML, in which slides, charts and diagrams are written.

use std::collections::HashSet;

use xerj_input::{Element, Package, Relationships, Result, Xml};

use super::flow::{Flow, Paragraph, Role};

/// Adds the text of a part, without the placeholders of these types.
pub(super) fn read(
    package: &mut Package<'_>,
    part: &str,
    left_out: &[&str],
    flow: &mut Flow,
) -> Result<()> {
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    Drawing { xml, flow, left_out, labels: HashSet::new() }.content(&root)
}

/// Adds the text of the charts and diagrams that a part points to.
pub(super) fn read_figures(
    package: &mut Package<'_>,
    links: &Relationships,
    flow: &mut Flow,
) -> Result<()> {
    let mut figures = ["diagramData", "chart", "chartEx"].iter().flat_map(|own| links.of_type(own));
    figures.try_for_each(|part| read(package, part, &[], flow))
}

/// Whether a part points to files of other programs.
pub(super) fn has_embedded_files(links: &Relationships) -> bool {
    links.of_type("oleObject").chain(links.of_type("package")).next().is_some()
}

struct Drawing<'a> {
    xml: Xml<'a>,
    flow: &'a mut Flow,
    left_out: &'a [&'a str],
    /// Each series of a chart repeats the categories.
    labels: HashSet<String>,
}

impl Drawing<'_> {
    fn content(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "sp" => self.shape(&element)?,
                "p" => {
                    let mut paragraph = self.flow.begin(Role::Line);
                    self.runs(&element, &mut paragraph)?;
                    self.flow.end(&mut paragraph)?;
                }
                "tr" => self.row(&element)?,
                "strCache" | "strLit" | "multiLvlStrCache" | "strDim" | "txData" => {
                    self.chart_labels(&element)?;
                }
                // A comment, as PowerPoint wrote them before they had threads.
                "text" => self.flow.push(Role::Body, &self.xml.text(&element)?)?,
                "AlternateContent" => {
                    let before = self.flow.spent_bytes();
                    while self.flow.spent_bytes() == before
                        && let Some(alternative) = self.xml.child(&element)?
                    {
                        self.content(&alternative)?;
                    }
                }
                "extLst" | "timing" => {}
                _ => self.content(&element)?,
            }
        }
        Ok(())
    }

    fn shape(&mut self, shape: &Element) -> Result<()> {
        let (start, mut placeholder) = (self.flow.position(), String::new());
        while let Some(element) = self.xml.child(shape)? {
            match element.name() {
                "nvSpPr" => {
                    if let Some(found) = self.xml.find(&element, "ph")? {
                        placeholder = found.attribute("type").unwrap_or_default().into_owned();
                    }
                }
                "txBody" if !self.left_out.contains(&placeholder.as_str()) => {
                    self.content(&element)?;
                }
                _ => {}
            }
        }
        if matches!(placeholder.as_str(), "title" | "ctrTitle") {
            self.flow.make_title(start);
        }
        Ok(())
    }

    fn runs(&mut self, parent: &Element, paragraph: &mut Paragraph) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "t" => self.flow.add(paragraph, &self.xml.text(&element)?)?,
                "br" => self.flow.add(paragraph, "\n")?,
                "Fallback" => {}
                _ => self.runs(&element, paragraph)?,
            }
        }
        Ok(())
    }

    fn row(&mut self, row: &Element) -> Result<()> {
        let mut cells = Vec::new();
        while let Some(cell) = self.xml.child(row)? {
            if cell.name() == "tc" {
                self.flow.begin_cell(&mut cells)?;
                self.content(&cell)?;
            }
        }
        self.flow.end_row(&cells);
        Ok(())
    }

    fn chart_labels(&mut self, list: &Element) -> Result<()> {
        while let Some(element) = self.xml.descendant(list)? {
            if matches!(element.name(), "pt" | "v") {
                let label = self.xml.text(&element)?.trim().to_owned();
                if !self.labels.contains(&label) {
                    self.flow.push(Role::Line, &label)?;
                    self.labels.insert(label);
                }
            }
        }
        Ok(())
    }
}
