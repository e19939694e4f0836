//! Mends the words that the end of a line has parted.
//!
//! Whether a hyphen there belongs to the word is told by how the document spells it elsewhere.

use std::collections::HashMap;

use super::letters::SOFT_HYPHEN;
use super::lines::Line;
use super::scripts;

/// What follows the hyphen in "pre- and postwar".
const CONJUNCTIONS: [&str; 7] = ["and", "or", "und", "oder", "och", "og", "bzw"];

/// How often the document has each spelling that is in question, in small letters.
type Counts = HashMap<String, u32>;

pub(super) fn mend(pages: &mut [Vec<Line>]) {
    let counts = count_spellings(pages);
    for lines in pages {
        let mut mended = Vec::<Line>::with_capacity(lines.len());
        for mut line in lines.drain(..) {
            if let Some(above) = mended.last_mut() {
                pull_up(above, &mut line, &counts);
            }
            if !line.text.is_empty() {
                mended.push(line);
            }
        }
        for line in mended.iter_mut().filter(|line| line.text.contains(SOFT_HYPHEN)) {
            // It was drawn, so it is seen: some fonts give this code to every hyphen.
            line.text = line.text.replace(SOFT_HYPHEN, "-");
        }
        *lines = mended;
    }
}

/// The letters before a hyphen that ends `above`, and those that start `line`.
fn halves<'a>(above: &'a Line, line: &'a Line) -> Option<(&'a str, &'a str)> {
    let stem = above.text.strip_suffix(['-', SOFT_HYPHEN])?;
    let head = stem.rsplit(|letter: char| !letter.is_alphabetic()).next()?;
    let tail = line.text.split(|letter: char| !letter.is_alphabetic()).next()?;
    // In a table, the next row starts with another cell than this one ends with.
    let is_table = above.text.contains('\t') && line.text.contains('\t');
    (line.may_continue && !is_table && !head.is_empty() && !tail.is_empty()).then_some((head, tail))
}

fn spellings(head: &str, tail: &str) -> [String; 4] {
    let (head, tail) = (head.to_lowercase(), tail.to_lowercase());
    [format!("{head}{tail}"), format!("{head}-{tail}"), head, tail]
}

fn count_spellings(pages: &[Vec<Line>]) -> Counts {
    let pairs = pages.iter().flat_map(|lines| lines.windows(2));
    let parted = pairs.filter_map(|pair| halves(&pair[0], &pair[1]));
    let mut counts: Counts =
        parted.flat_map(|(head, tail)| spellings(head, tail)).map(|word| (word, 0)).collect();
    if counts.is_empty() {
        return counts;
    }
    let mut count = |spelling: &str| counts.get_mut(spelling).map(|count| *count += 1);
    let mut starts_parted = false;
    for line in pages.iter().flatten() {
        let text = line.text.to_lowercase().replace(SOFT_HYPHEN, "-");
        let compounds = text.split(|letter: char| !letter.is_alphabetic() && letter != '-');
        for compound in compounds.skip(starts_parted.into()).filter(|it| !it.ends_with('-')) {
            let (mut start, mut start_before) = (0, None);
            for word in compound.split('-') {
                count(word);
                start_before.and_then(|before| count(&compound[before..start + word.len()]));
                start_before = Some(start);
                start += word.len() + 1;
            }
        }
        starts_parted = text.ends_with('-');
    }
    counts
}

/// Moves the rest of a parted word from `line` to the end of `above`.
fn pull_up(above: &mut Line, line: &mut Line, counts: &Counts) {
    let runs_on = above.is_full
        && !line.starts_paragraph
        && above.text.ends_with(|last: char| scripts::is_unspaced(last) && last.is_alphabetic())
        && line.text.starts_with(scripts::is_unspaced)
        && !line.text.contains('\t');
    let length = if runs_on {
        // Without spaces, only punctuation is sure to end a word.
        let stop = line.text.char_indices().find(|(_, letter)| !letter.is_alphanumeric());
        stop.map_or(line.text.len(), |(index, letter)| index + letter.len_utf8())
    } else {
        let Some((head, tail)) = halves(above, line) else { return };
        let [joined, hyphenated, heads, tails] =
            spellings(head, tail).map(|spelling| counts.get(&spelling).copied().unwrap_or(0));
        if joined == 0 && hyphenated == 0 && CONJUNCTIONS.contains(&tail) {
            return;
        }
        let keeps_hyphen = if joined > 0 || hyphenated > 0 {
            hyphenated > joined
        } else {
            let is_capital = |text: &str| text.chars().all(char::is_uppercase);
            let changes_case = tail.starts_with(char::is_uppercase) != is_capital(head);
            let are_words = heads > 0 && tails > 0 && head.len() > 3 && tail.len() > 3;
            let is_soft = above.text.ends_with(SOFT_HYPHEN);
            !is_soft && (changes_case || are_words || head.chars().count() == 1)
        };
        if !keeps_hyphen {
            above.text.pop();
        }
        line.text.find([' ', '\t']).unwrap_or(line.text.len())
    };
    above.text.push_str(line.text[..length].trim_end());
    line.text = line.text[length..].trim_start().to_owned();
    line.starts_paragraph = false;
    if line.text.is_empty() {
        above.is_full = line.is_full;
    }
}
