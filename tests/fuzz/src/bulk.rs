//! A bulk is the sum of its actions, and the documents in it are read as a JSON parser reads them.

use xerj_elastic::bulk::{Defaults, Item, Items, parse_bulk};
use xerj_mapping::Mapping;

pub(crate) fn check(input: &[u8]) -> bool {
    let parse = |body: &[u8]| {
        parse_bulk(body, Items::new(Defaults { index: Some("any".into()), ..Defaults::default() }))
    };
    let Ok(items) = parse(input) else { return false };
    let twice = parse(&input.repeat(2)).expect("a bulk may follow a bulk");
    let gist = |item: &Item| {
        let source = item.operation.as_ref().ok().map(|operation| operation.source.clone());
        (item.subject.kind, item.subject.index.clone(), source)
    };
    assert!(twice.iter().map(gist).eq(items.iter().chain(&items).map(gist)));

    let mut mapping = Mapping::default();
    for operation in items.iter().flat_map(|item| &item.operation) {
        assert!((1..=512).contains(&operation.id.len()));
        let Ok(grown) = mapping.read(&operation.source, &mut |_, _| {}) else { continue };
        let raw = serde_json::from_str::<&serde_json::value::RawValue>(&operation.source);
        assert!(raw.is_ok_and(|raw| raw.get().starts_with('{')), "a source is a JSON object");
        mapping = grown.unwrap_or(mapping);
        let again = mapping.read(&operation.source, &mut |_, _| {});
        assert!(matches!(again, Ok(None)), "a source fits the mapping that it made");
    }
    true
}
