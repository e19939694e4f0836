//! Extracts the text of PowerPoint presentations, slide by slide.

use xerj_input::{ContainerKind, Input, Package, Result, Unreadable};

use super::flow::Flow;
use super::{drawing, omit_embedded_files, omit_pictures, recover_from_damage, title};
use crate::{Document, DocumentFormat};

pub(crate) const PPTX: DocumentFormat = DocumentFormat { name: "pptx", matches, read };

const MAX_SLIDES: usize = 20_000;

/// The placeholders that only decorate a printed page of notes, such as its header and date.
const NOTES_DECORATIONS: &[&str] = &["sldNum", "sldImg", "hdr", "ftr", "dt"];

fn matches(input: &Input<'_>) -> bool {
    ContainerKind::Pptx.matches(input, &["pptx", "pptm", "potx", "potm", "ppsx", "ppsm"])
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let main = package.main_part()?;
    let relationships = package.relationships(&main)?;
    let mut slides = Vec::new();
    let mut xml = package.xml(&main)?;
    let root = xml.root()?;
    if let Some(list) = xml.find(&root, "sldIdLst")? {
        while let Some(slide) = xml.child(&list)? {
            if slides.len() == MAX_SLIDES {
                return Err(Unreadable::TooLarge(format!("it has over {MAX_SLIDES} slides")));
            }
            slides.push(slide.prefixed_attribute("id").and_then(|id| relationships.by_id(&id)));
        }
    }
    drop(xml);

    let start = document.next_line();
    let mut has_pictures = false;
    for (number, part) in (1..).zip(slides) {
        input.report_progress();
        let part = part.ok_or_else(|| Unreadable::damaged("a slide that it lists is missing"));
        let result = part.and_then(|part| write_slide(&mut package, part, number, document));
        has_pictures |= recover_from_damage(result, &format!("slide {number}"), document)?;
    }
    if has_pictures && document.next_line() == start {
        omit_pictures(document);
    }
    document.title =
        recover_from_damage(title::from_core_properties(&mut package), "its title", document)?;
    Ok(())
}

/// Writes a slide with its notes and comments, and returns whether it has images.
fn write_slide(
    package: &mut Package<'_>,
    part: &str,
    number: u32,
    document: &mut Document,
) -> Result<bool> {
    let relationships = package.relationships(part)?;
    let mut flow = Flow::default();
    drawing::read(package, part, &["sldNum"], &mut flow)?;
    let figures = drawing::read_figures(package, &relationships, &mut flow);
    recover_from_damage(figures, &format!("a chart or diagram on slide {number}"), document)?;
    flow.write_slide(number, document)?;

    for (type_name, name) in [("notesSlide", "notes"), ("comments", "comments")] {
        let mut flow = Flow::default();
        for part in relationships.of_type(type_name) {
            let result = drawing::read(package, part, NOTES_DECORATIONS, &mut flow);
            recover_from_damage(result, &format!("the {name} of slide {number}"), document)?;
        }
        flow.write_part(name, number, document)?;
    }
    if drawing::has_embedded_files(&relationships) {
        omit_embedded_files(document);
    }
    Ok(relationships.of_type("image").next().is_some())
}
