//! The definitions of code, or the headings of prose as if they were definitions.

use xerj_format::Outline;
use xerj_proto::Symbol;

use crate::file::Lines;

/// A heading's section takes in those of the lower headings under it.
pub(crate) fn sections(outline: Outline, lines: &Lines) -> Vec<Symbol> {
    let mut sections = outline.symbols;
    // The sections that are open, the outermost first, with their levels.
    let mut open: Vec<(usize, u32)> = Vec::new();
    let mut underlines = Vec::new();
    for passage in outline.passages.iter().filter(|passage| !passage.heading.is_empty()) {
        let line = passage.start_line;
        let first = lines.line(line).trim();
        let is_same = |(_, at): &(usize, u32)| sections[*at as usize].name == passage.heading;
        if !open.last().is_some_and(is_same)
            || first.trim_matches(['#', '=', ' ']) == passage.heading
        {
            let marks = first.len() - first.trim_start_matches(['#', '=']).len();
            // An underline has no level of its own: each new kind is one below those before it.
            let underline = lines.line(line + 1).chars().next();
            if marks == 0 && !underlines.contains(&underline) {
                underlines.push(underline);
            }
            let by_underline =
                underlines.iter().take_while(|known| **known != underline).count() + 1;
            let level = if marks > 0 { marks } else { by_underline };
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
