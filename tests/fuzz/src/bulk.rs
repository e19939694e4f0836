//! Checks that the actions of a bulk request are parsed independently of each other, and that any
//! document that a mapping accepts is a valid JSON object.

use xerj_elastic::bulk::{RequestDefaults, WriteItem, WriteItemBuilder, parse_bulk};
use xerj_mapping::Mapping;

pub(crate) fn check(input: &[u8]) -> bool {
    let parse = |body: &[u8]| {
        parse_bulk(
            body,
            WriteItemBuilder::new(RequestDefaults {
                index: Some("any".into()),
                ..RequestDefaults::default()
            }),
        )
    };
    let Ok(items) = parse(input) else { return false };
    let twice = parse(&input.repeat(2)).expect("a bulk may follow a bulk");
    let summary = |item: &WriteItem| {
        let source = item.operation.as_ref().ok().map(|operation| operation.source.clone());
        (item.target.kind, item.target.index.clone(), source)
    };
    assert!(twice.iter().map(summary).eq(items.iter().chain(&items).map(summary)));

    let mut mapping = Mapping::default();
    for operation in items.iter().flat_map(|item| &item.operation) {
        assert!((1..=512).contains(&operation.id.len()));
        let Ok(extended) = mapping.read(&operation.source, &mut |_, _| {}) else { continue };
        let raw = serde_json::from_str::<&serde_json::value::RawValue>(&operation.source);
        assert!(raw.is_ok_and(|raw| raw.get().starts_with('{')), "a source is a JSON object");
        mapping = extended.unwrap_or(mapping);
        let again = mapping.read(&operation.source, &mut |_, _| {});
        assert!(matches!(again, Ok(None)), "a source fits the mapping that it made");
    }
    true
}
