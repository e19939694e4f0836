//! Lists the sections of a file: the definitions in code and the headings in prose.

use xerj_format::Outline;
use xerj_proto::Symbol;

/// Returns the file's definitions, followed by a symbol for each heading. A heading's section
/// includes the sections of its subheadings.
pub(crate) fn sections(outline: &Outline) -> Vec<Symbol> {
    let mut sections = outline.symbols.clone();
    // This stack holds the heading level and the position of each open section, outermost first.
    let mut open: Vec<(u32, u32)> = Vec::new();
    for passage in &outline.passages {
        let line = passage.start_line;
        let level = passage.heading_level;
        if level > 0 {
            open.retain(|(open_level, _)| *open_level < level);
            let parent = open.last().map(|(_, position)| *position);
            open.push((level, sections.len() as u32));
            sections.push(Symbol {
                name: passage.heading.clone(),
                kind: "heading".to_owned(),
                line,
                start_line: line,
                parent,
                ..Symbol::default()
            });
        }
        for (_, position) in &open {
            sections[*position as usize].end_line = passage.end_line;
        }
    }
    sections
}
