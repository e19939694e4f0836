//! Extracts the text of DrawingML, the markup of slides and diagrams.

use xerj_input::{Element, Package, Relationships, Result, Xml};

use super::chart;
use super::flow::{BlockRole, Flow, Paragraph};
use crate::inline::{Position, Style};
use crate::math::omml;

/// Adds the text of a part, except for placeholder shapes of the types in `skipped_placeholders`.
pub(super) fn read(
    package: &mut Package<'_>,
    part: &str,
    skipped_placeholders: &[&str],
    flow: &mut Flow,
) -> Result<()> {
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    DrawingReader { xml, flow, skipped_placeholders, level_styles: Default::default() }
        .read_content(&root)
}

/// Adds the text of the charts and diagrams that a part points to.
pub(super) fn read_figures(
    package: &mut Package<'_>,
    relationships: &Relationships,
    flow: &mut Flow,
) -> Result<()> {
    relationships.of_type("diagramData").try_for_each(|part| read(package, part, &[], flow))?;
    let mut charts = relationships.of_type("chart").chain(relationships.of_type("chartEx"));
    charts.try_for_each(|part| chart::read(package, part, flow))
}

/// Returns the style of a run, from its inherited style and the attributes of its `rPr` element.
pub(super) fn run_style(inherited: Style, baseline: Option<&str>, strike: Option<&str>) -> Style {
    let shift = baseline.and_then(|shift| shift.trim_end_matches('%').parse::<f32>().ok());
    let position = match shift {
        Some(shift) if shift > 0.0 => Position::Raised,
        Some(shift) if shift < 0.0 => Position::Lowered,
        Some(_) => Position::Baseline,
        None => inherited.position,
    };
    Style { position, is_struck: strike.map_or(inherited.is_struck, |strike| strike != "noStrike") }
}

fn style_of(settings: &Element, inherited: Style) -> Style {
    let baseline = settings.attribute("baseline");
    run_style(inherited, baseline.as_deref(), settings.attribute("strike").as_deref())
}

/// Returns whether a part embeds files of other programs.
pub(super) fn has_embedded_files(relationships: &Relationships) -> bool {
    relationships.of_type("oleObject").chain(relationships.of_type("package")).next().is_some()
}

struct DrawingReader<'a> {
    xml: Xml<'a>,
    flow: &'a mut Flow,
    skipped_placeholders: &'a [&'a str],
    /// The default style of each list level in the current shape.
    level_styles: [Style; 9],
}

impl DrawingReader<'_> {
    fn read_content(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "sp" => self.read_shape(&element)?,
                "p" => {
                    let mut paragraph = self.flow.begin(BlockRole::Line);
                    self.read_runs(&element, &mut paragraph, self.level_styles[0])?;
                    self.flow.end(&mut paragraph)?;
                }
                "tr" => self.read_row(&element)?,
                "txBody" => self.read_text_body(&element)?,
                "lstStyle" => self.read_level_styles(&element)?,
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
                    self.read_text_body(&element)?;
                }
                _ => {}
            }
        }
        if matches!(placeholder.as_str(), "title" | "ctrTitle") {
            self.flow.make_title(start);
        }
        Ok(())
    }

    fn read_text_body(&mut self, body: &Element) -> Result<()> {
        self.read_content(body)?;
        self.level_styles = Default::default();
        Ok(())
    }

    fn read_level_styles(&mut self, list: &Element) -> Result<()> {
        while let Some(level) = self.xml.child(list)? {
            let number = level.name().trim_matches(char::is_alphabetic).parse::<usize>();
            if let Ok(number @ 1..=9) = number
                && let Some(settings) = self.xml.find(&level, "defRPr")?
            {
                self.level_styles[number - 1] = style_of(&settings, Style::default());
            }
        }
        Ok(())
    }

    fn read_runs(
        &mut self,
        parent: &Element,
        paragraph: &mut Paragraph,
        mut style: Style,
    ) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "pPr" => {
                    let level: usize = element.number("lvl").unwrap_or(0);
                    style = self.level_styles.get(level).copied().unwrap_or_default();
                }
                "rPr" => style = style_of(&element, style),
                "t" => self.flow.add(paragraph, &self.xml.text(&element)?, style)?,
                "br" => self.flow.add(paragraph, "\n", Style::default())?,
                "oMath" | "oMathPara" => {
                    self.flow.add(paragraph, &omml::read(&mut self.xml, &element)?, style)?;
                }
                "Fallback" => {}
                _ => self.read_runs(&element, paragraph, style)?,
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
}
