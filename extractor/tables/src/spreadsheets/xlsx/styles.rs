//! The number format of each style.

use std::collections::HashMap;

use xerj_input::{Result, Unreadable, Xml};

use crate::spreadsheets::numbers::Shown;

/// Excel allows 65,490.
const MAX_STYLES: usize = 1_000_000;

pub(super) fn formats(mut xml: Xml<'_>) -> Result<Vec<Shown>> {
    let (mut custom, mut ids) = (HashMap::new(), Vec::new());
    let root = xml.root()?;
    while let Some(list) = xml.child(&root)? {
        while let Some(element) = xml.child(&list)? {
            let id = element.number::<u32>("numFmtId").unwrap_or(0);
            match list.name() {
                "numFmts" => {
                    let code = element.attribute("formatCode").unwrap_or_default();
                    custom.insert(id, Shown::of_code(&code));
                }
                "cellXfs" => ids.push(id),
                _ => break,
            }
            if custom.len() + ids.len() > MAX_STYLES {
                return Err(Unreadable::TooLarge(format!("it has over {MAX_STYLES} styles")));
            }
        }
    }
    let shown = |id| custom.get(&id).cloned().unwrap_or_else(|| Shown::built_in(id));
    Ok(ids.into_iter().map(shown).collect())
}
