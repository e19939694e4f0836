//! The definitions of code, or the headings of prose as if they were definitions.

use xerj_format::Outline;
use xerj_proto::Symbol;

/// A heading's section takes in those of the lower headings under it.
pub(crate) fn sections(outline: &Outline) -> Vec<Symbol> {
    let mut sections = outline.symbols.clone();
    // The sections that are open, the outermost first, with their levels.
    let mut open: Vec<(u32, u32)> = Vec::new();
    for passage in &outline.passages {
        let (line, level) = (passage.start_line, passage.heading_level);
        if level > 0 {
            open.retain(|(outer, _)| *outer < level);
            let parent = open.last().map(|(_, at)| *at);
            open.push((level, sections.len() as u32));
            let (name, kind) = (passage.heading.clone(), "heading".to_owned());
            sections.push(Symbol {
                name,
                kind,
                line,
                start_line: line,
                parent,
                ..Symbol::default()
            });
        }
        open.iter().for_each(|(_, at)| sections[*at as usize].end_line = passage.end_line);
    }
    sections
}
