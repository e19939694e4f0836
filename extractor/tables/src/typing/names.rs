//! The names of columns, as fields have them.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_NAME_CHARS: usize = 80;

/// The fields that every row has.
const RESERVED: [&str; 2] = ["ax_path", "ax_locator"];

/// A different name for each header. One without letters or digits is named by its position.
pub(super) fn unique<'a>(headers: impl Iterator<Item = &'a str>) -> Vec<String> {
    let name = |(position, header)| match snake_case(header) {
        name if name.is_empty() => format!("column_{position}"),
        name => name,
    };
    let wanted: Vec<String> = (1..).zip(headers).map(name).collect();
    let all_wanted: HashSet<&String> = wanted.iter().collect();
    let mut taken: HashSet<String> = RESERVED.map(String::from).into();
    let free = |wanted: &String| {
        let (mut name, mut number) = (wanted.clone(), 1);
        while taken.contains(&name) || (number > 1 && all_wanted.contains(&name)) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        taken.insert(name.clone());
        name
    };
    wanted.iter().map(free).collect()
}

fn snake_case(header: &str) -> String {
    let header = if header.trim() == "#" { "number" } else { header };
    let header = header.replace('%', " percent ").replace(['\'', '’', '\u{ad}'], "");
    let chars: Vec<char> = header.nfkc().take(MAX_NAME_CHARS * 4).collect();
    let words = chars.split(|char| !char.is_alphanumeric() && !is_combining_mark(*char));
    let mut name = String::new();
    for word in words {
        for (at, char) in word.iter().enumerate() {
            if !name.is_empty() && (at == 0 || starts_word(word, at)) {
                name.push('_');
            }
            name.push(if *char == 'İ' { 'I' } else { *char });
        }
    }
    let name: String = name.to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    name.trim_end_matches('_').to_owned()
}

/// As in `unitPrice` and `HTTPStatus`, but not in `pH` or `userIDs`.
fn starts_word(word: &[char], at: usize) -> bool {
    let is_lower = |at: usize| word.get(at).is_some_and(|char| char.is_lowercase());
    at > 1
        && word[at].is_uppercase()
        && (is_lower(at - 1) || (is_lower(at + 1) && is_lower(at + 2)))
}

/// Whether a column's name says that its digits are no quantity, although they may be counted up.
pub(super) fn is_identifier(name: &str) -> bool {
    is_never_a_number(name)
        || ends_with(name, &["id", "code", "sku", "ip", "version", "release", "revision"])
        || (ends_with(name, &["section", "chapter", "clause", "paragraph", "wbs"])
            && !name.ends_with("cross_section"))
}

/// Whether its digits are a label if they were saved as a string.
pub(super) fn is_label(name: &str) -> bool {
    is_identifier(name)
        || ends_with(name, &["key", "ref", "reference", "no", "nr", "account", "serial", "barcode"])
        || name.ends_with("_number")
}

/// Whether a header ends in a word that columns are often called, and values seldom are.
pub(super) fn is_common(header: &str) -> bool {
    const WORDS: &str = "id name title person member employee customer user email phone address \
        city country region dept department team role category type status item product \
        description code date amount price qty quantity count value";
    let last = header.rsplit([' ', '_']).next().unwrap_or(header);
    WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(last))
}

/// These may start with a zero in the next file, which should have the same type.
pub(super) fn is_never_a_number(name: &str) -> bool {
    ends_with(name, &["zip", "zipcode", "zip_code", "postcode", "postal_code", "plz"])
        || ends_with(name, &["phone", "phone_number", "telephone", "fax", "isbn", "ean", "ssn"])
}

/// `lines_of_code` is no code.
fn ends_with(name: &str, ends: &[&str]) -> bool {
    let mut starts = ends.iter().filter_map(|end| name.strip_suffix(end));
    starts.any(|start| start.is_empty() || (start.ends_with('_') && !start.ends_with("_of_")))
}

/// Whether a column's name says that it holds dates.
pub(super) fn is_date(name: &str) -> bool {
    let words = ["date", "day", "datum", "fecha", "created", "updated", "timestamp"];
    name.split('_').any(|word| words.contains(&word))
}
