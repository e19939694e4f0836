//! Reads Astro components, which have a TypeScript script between two `---` above their markup.

use std::ops::Range;

use super::markup::{Dialect, Scanner};
use super::typescript;
use crate::Language;
use crate::component::ComponentStyle;
use crate::template::Template;

pub(super) static LANGUAGE: Language = Language::host("astro", read)
    .extensions(&["astro"])
    .file_component(ComponentStyle::DefaultExport);

fn read(template: &mut Template) {
    let script = front_matter(template.source());
    let mut scanner = Scanner::new(template, Dialect::Astro);
    if let Some(script) = script {
        scanner.at = script.end;
        scanner.template.parse_region(&typescript::LANGUAGE, script);
    }
    scanner.read_to_end();
}

/// Returns the range between the `---` that starts the text and the next line that starts with one.
pub(super) fn front_matter(text: &str) -> Option<Range<usize>> {
    let content = text.trim_start_matches('\u{feff}').trim_start().strip_prefix("---")?;
    let start = text.len() - content.len();
    Some(start..content.find("\n---").map_or(text.len(), |length| start + length + 1))
}
