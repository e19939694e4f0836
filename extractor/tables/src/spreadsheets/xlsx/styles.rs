//! Reads the number format of each cell style.

use std::collections::HashMap;

use xerj_input::{Result, Unreadable, Xml};

use crate::spreadsheets::number_format::NumberFormat;

/// The maximum number of styles and custom formats. Excel itself allows 65,490 styles.
const MAX_STYLES: usize = 1_000_000;

/// Returns the number formats, indexed by style id.
pub(super) fn formats(mut xml: Xml<'_>) -> Result<Vec<NumberFormat>> {
    let mut custom_formats = HashMap::new();
    let mut format_ids = Vec::new();
    let root = xml.root()?;
    while let Some(list) = xml.child(&root)? {
        while let Some(element) = xml.child(&list)? {
            let id = element.number::<u32>("numFmtId").unwrap_or(0);
            match list.name() {
                "numFmts" => {
                    let code = element.attribute("formatCode").unwrap_or_default();
                    custom_formats.insert(id, NumberFormat::from_code(&code));
                }
                "cellXfs" => format_ids.push(id),
                _ => break,
            }
            if custom_formats.len() + format_ids.len() > MAX_STYLES {
                return Err(Unreadable::TooLarge(format!("it has over {MAX_STYLES} styles")));
            }
        }
    }
    let resolve_format =
        |id| custom_formats.get(&id).cloned().unwrap_or_else(|| NumberFormat::built_in(id));
    Ok(format_ids.into_iter().map(resolve_format).collect())
}
