//! PowerPoint presentations.

use xerj_input::{Input, Kind, Package, Result, Unreadable};

use super::flow::Flow;
use super::{drawing, omit_embedded_files, omit_pictures, title, unless_damaged};
use crate::{Document, Format};

pub(crate) const PPTX: Format = Format { name: "pptx", claims, read };

const MAX_SLIDES: usize = 20_000;

/// The placeholders that only frame a printed page of notes.
const AROUND_NOTES: &[&str] = &["sldNum", "sldImg", "hdr", "ftr", "dt"];

fn claims(input: &Input<'_>) -> bool {
    Kind::Pptx.claims(input, &["pptx", "pptm", "potx", "potm", "ppsx", "ppsm"])
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let mut slides = Vec::new();
    let mut xml = package.xml(&main)?;
    let root = xml.root()?;
    if let Some(list) = xml.find(&root, "sldIdLst")? {
        while let Some(slide) = xml.child(&list)? {
            if slides.len() == MAX_SLIDES {
                return Err(Unreadable::TooLarge(format!("it has over {MAX_SLIDES} slides")));
            }
            slides.push(slide.prefixed_attribute("id").and_then(|id| links.by_id(&id)));
        }
    }
    drop(xml);

    let (start, mut has_pictures) = (document.next_line(), false);
    for (number, part) in (1..).zip(slides) {
        input.show_progress();
        let part = part.ok_or_else(|| Unreadable::damaged("a slide that it lists is missing"));
        let read = part.and_then(|part| slide(&mut package, part, number, document));
        has_pictures |= unless_damaged(read, &format!("slide {number}"), document)?;
    }
    if has_pictures && document.next_line() == start {
        omit_pictures(document);
    }
    document.title = unless_damaged(title::of_office(&mut package), "its title", document)?;
    Ok(())
}

/// Writes a slide, and says whether it has pictures.
fn slide(package: &mut Package<'_>, part: &str, number: u32, to: &mut Document) -> Result<bool> {
    let links = package.relationships(part)?;
    let mut flow = Flow::default();
    drawing::read(package, part, &["sldNum"], &mut flow)?;
    let figures = drawing::read_figures(package, &links, &mut flow);
    unless_damaged(figures, &format!("a chart or diagram on slide {number}"), to)?;
    flow.write_slide(number, to)?;

    for (own_type, name) in [("notesSlide", "notes"), ("comments", "comments")] {
        let mut flow = Flow::default();
        for part in links.of_type(own_type) {
            let read = drawing::read(package, part, AROUND_NOTES, &mut flow);
            unless_damaged(read, &format!("the {name} of slide {number}"), to)?;
        }
        flow.write_part(name, number, to)?;
    }
    if drawing::has_embedded_files(&links) {
        omit_embedded_files(to);
    }
    Ok(links.of_type("image").next().is_some())
}
