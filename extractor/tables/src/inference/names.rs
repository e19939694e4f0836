//! Turns column headers into field names, and recognizes names that hint at a column's type.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::column_words::{self, has_word};

const MAX_NAME_CHARS: usize = 80;

/// The names of the fields that xerj adds to every row.
const RESERVED: [&str; 4] = ["ax_path", "ax_locator", "ax_sheet", "ax_table"];

/// Returns a unique snake-case name for each header. A header without letters or digits is named
/// after its position, and a duplicate gets a numeric suffix.
pub(super) fn unique<'a>(headers: impl Iterator<Item = &'a str>) -> Vec<String> {
    let name = |(position, header)| match snake_case(header) {
        name if name.is_empty() => format!("column_{position}"),
        name => name,
    };
    let preferred: Vec<String> = (1..).zip(headers).map(name).collect();
    let all_preferred: HashSet<&String> = preferred.iter().collect();
    let mut taken: HashSet<String> = RESERVED.map(String::from).into();
    let make_unique = |preferred: &String| {
        let mut name = preferred.clone();
        let mut number = 1;
        while taken.contains(&name) || (number > 1 && all_preferred.contains(&name)) {
            number += 1;
            name = format!("{preferred}_{number}");
        }
        taken.insert(name.clone());
        name
    };
    preferred.iter().map(make_unique).collect()
}

fn snake_case(header: &str) -> String {
    let header = if header.trim() == "#" { "number" } else { header };
    let header = header.replace('%', " percent ").replace(['\'', '’', '\u{ad}'], "");
    let chars: Vec<char> = header.nfkc().take(MAX_NAME_CHARS * 4).collect();
    let words =
        chars.split(|character| !character.is_alphanumeric() && !is_combining_mark(*character));
    let mut name = String::new();
    for word in words {
        for (index, character) in word.iter().enumerate() {
            if !name.is_empty() && (index == 0 || starts_word(word, index)) {
                name.push('_');
            }
            name.push(if *character == 'İ' { 'I' } else { *character });
        }
    }
    let name: String = name.to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    name.trim_end_matches('_').to_owned()
}

/// Returns whether a new camel-case word starts at `index`. One does in `unitPrice` and
/// `HTTPStatus`, but not in `pH` or `userIDs`.
fn starts_word(word: &[char], index: usize) -> bool {
    let is_lower = |index: usize| word.get(index).is_some_and(|character| character.is_lowercase());
    index > 1
        && word[index].is_uppercase()
        && (is_lower(index - 1) || (is_lower(index + 1) && is_lower(index + 2)))
}

/// Returns whether the name suggests identifiers rather than quantities. Such a column is numeric
/// only if it holds plain numbers, such as sequential ids.
pub(super) fn is_identifier(name: &str) -> bool {
    is_never_a_number(name)
        || ends_with(name, &["id", "code", "sku", "ip", "version", "release", "revision"])
        || (ends_with(name, &["section", "chapter", "clause", "paragraph", "wbs"])
            && !name.ends_with("cross_section"))
}

/// Returns whether the name suggests that digits stored as strings should remain strings.
pub(super) fn is_label(name: &str) -> bool {
    is_identifier(name)
        || ends_with(name, &["key", "ref", "reference", "no", "nr", "account", "serial", "barcode"])
        || name.ends_with("_number")
}

/// Returns whether the header ends in a word that is common in column names and rare in values.
pub(super) fn is_common(header: &str) -> bool {
    const WORDS: &str = "id name title person member employee customer user email phone address \
        city country region dept department team role category type status item product \
        description code date amount price qty quantity count value";
    let last = header.rsplit([' ', '_']).next().unwrap_or(header);
    WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(last))
}

/// Returns whether a text is likely to be a column name in any of several languages.
pub(super) fn is_known(text: &str) -> bool {
    const WORDS: &str = "key label text word term question answer source target url link file path \
        note notes comment comments author owner company state language tag tags first last from \
        to who what where task subject message definition translation column field color colour \
        username surname firstname lastname names mail vorname nachname stadt ort land abteilung \
        beschreibung bezeichnung firma nom prénom ville pays nombre apellido ciudad país nome \
        cognome città cidade naam stad имя фамилия город название 名前 氏名 姓名 名称";
    let is_letter = text.len() == 1 && text.starts_with(char::is_lowercase);
    let name = snake_case(text);
    is_letter
        || is_common(&name)
        || has_word(&name, WORDS)
        || column_words::is_label(&name)
        || column_words::is_amount(&name)
}

/// Returns whether the name suggests codes that can start with a zero, such as postcodes. These are
/// always text, so that the column has the same type in every file.
pub(super) fn is_never_a_number(name: &str) -> bool {
    ends_with(name, &["zip", "zipcode", "zip_code", "postcode", "postal_code", "plz"])
        || ends_with(name, &["phone", "phone_number", "telephone", "fax", "isbn", "ean", "ssn"])
}

/// Returns whether the last words of `name` are one of `suffixes`. A suffix after `of` does not
/// count, because `lines_of_code` is a quantity.
fn ends_with(name: &str, suffixes: &[&str]) -> bool {
    let mut prefixes = suffixes.iter().filter_map(|suffix| name.strip_suffix(suffix));
    prefixes.any(|prefix| prefix.is_empty() || (prefix.ends_with('_') && !prefix.ends_with("_of_")))
}

/// Returns whether the name suggests that the column holds dates.
pub(super) fn is_date(name: &str) -> bool {
    let words = ["date", "day", "datum", "fecha", "created", "updated", "timestamp"];
    name.split('_').any(|word| words.contains(&word))
}
