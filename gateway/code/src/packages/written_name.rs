//! Splits a name, as a user writes it, into its components.

/// A name such as `Pencil`, `serde_json::Value` or `gopkg.in/yaml.v3.Unmarshal`.
pub(super) struct WrittenName<'a> {
    /// The import path with which the name starts, if that has a slash.
    pub(super) module: Option<&'a str>,
    /// The other components, of which there is at least one.
    pub(super) components: Vec<&'a str>,
}

impl<'a> WrittenName<'a> {
    /// Returns `None` if the text has no component.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        // In Go's `yaml.(*Decoder).Decode`, the parentheses hold a receiver and not arguments.
        let mut parentheses = text.match_indices('(').map(|(offset, _)| &text[..offset]);
        let text = parentheses.find(|before| !before.ends_with('.')).unwrap_or(text);
        let module = text.rfind('/').and_then(|slash| {
            let dots = text.match_indices('.').map(|(offset, _)| offset);
            let mut dots = dots.filter(|offset| *offset > slash);
            let end = dots.find(|offset| !starts_with_major_version(&text[offset + 1..]))?;
            Some(&text[..end])
        });
        let rest = &text[module.map_or(0, str::len)..];
        let components = rest.split(['.', ':', '#', '\\']).flat_map(|part| part.split("->"));
        let components = components.map(|part| part.trim_matches(['(', '*', ')', '!']));
        let components: Vec<_> = components.filter(|part| !part.is_empty()).collect();
        (!components.is_empty()).then_some(Self { module, components })
    }

    pub(super) fn first(&self) -> &'a str {
        self.components[0]
    }

    pub(super) fn last(&self) -> &'a str {
        self.components[self.components.len() - 1]
    }

    pub(super) fn is_bare(&self) -> bool {
        self.module.is_none() && self.components.len() == 1
    }
}

/// Recognises the `v3.` in `gopkg.in/yaml.v3.Unmarshal`.
fn starts_with_major_version(text: &str) -> bool {
    let number = text.strip_prefix('v').and_then(|rest| rest.split_once('.'));
    number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_path_is_told_from_the_name() {
        for (text, module, components) in [
            ("Pencil.draw(a, b.c)", None, &["Pencil", "draw"][..]),
            ("serde_json::json!", None, &["serde_json", "json"]),
            (
                "gopkg.in/yaml.v3.(*Decoder).Decode",
                Some("gopkg.in/yaml.v3"),
                &["Decoder", "Decode"],
            ),
            ("@art/sketch.Pencil", Some("@art/sketch"), &["Pencil"]),
        ] {
            let name = WrittenName::parse(text).unwrap();
            assert_eq!(name.module, module);
            assert_eq!(name.components, components);
        }
        assert!(WrittenName::parse("::").is_none());
    }
}
