//! Rejoins words that were split at the end of a line.
//!
//! Whether the hyphen belongs to the word is decided by how the document spells that word
//! elsewhere.

use std::collections::HashMap;

use super::characters::SOFT_HYPHEN;
use super::lines::Line;
use super::scripts;

/// A hyphen before one of these words stays where it is, as in "pre- and postwar".
const CONJUNCTIONS: [&str; 7] = ["and", "or", "und", "oder", "och", "og", "bzw"];

/// The number of times that the document uses each candidate spelling, in lower case.
type SpellingCounts = HashMap<String, u32>;

pub(super) fn join_split_words(pages: &mut [Vec<Line>]) {
    let counts = count_spellings(pages);
    for lines in pages {
        let mut kept = Vec::<Line>::with_capacity(lines.len());
        for mut line in lines.drain(..) {
            if let Some(above) = kept.last_mut() {
                join_split_word(above, &mut line, &counts);
            }
            if !line.text.is_empty() {
                kept.push(line);
            }
        }
        for line in kept.iter_mut().filter(|line| line.text.contains(SOFT_HYPHEN)) {
            // A soft hyphen that was drawn is visible. Some fonts use this code for every hyphen.
            line.text = line.text.replace(SOFT_HYPHEN, "-");
        }
        *lines = kept;
    }
}

/// Returns the two halves of a word that may be split: the letters before a hyphen that ends
/// `above`, and the letters that start `line`.
fn halves<'a>(above: &'a Line, line: &'a Line) -> Option<(&'a str, &'a str)> {
    let stem = above.text.strip_suffix(['-', SOFT_HYPHEN])?;
    let head = stem.rsplit(|letter: char| !letter.is_alphabetic()).next()?;
    let tail = line.text.split(|letter: char| !letter.is_alphabetic()).next()?;
    // In a table, the last cell of one row does not continue in the first cell of the next.
    let is_table = above.text.contains('\t') && line.text.contains('\t');
    (line.may_continue && !is_table && !head.is_empty() && !tail.is_empty()).then_some((head, tail))
}

/// Returns the word joined, the word hyphenated, and each half alone, all in lower case.
fn spellings(head: &str, tail: &str) -> [String; 4] {
    let head = head.to_lowercase();
    let tail = tail.to_lowercase();
    [format!("{head}{tail}"), format!("{head}-{tail}"), head, tail]
}

fn count_spellings(pages: &[Vec<Line>]) -> SpellingCounts {
    let pairs = pages.iter().flat_map(|lines| lines.windows(2));
    let split_words = pairs.filter_map(|pair| halves(&pair[0], &pair[1]));
    let mut counts: SpellingCounts =
        split_words.flat_map(|(head, tail)| spellings(head, tail)).map(|word| (word, 0)).collect();
    if counts.is_empty() {
        return counts;
    }
    let mut count = |spelling: &str| counts.get_mut(spelling).map(|count| *count += 1);
    let mut starts_mid_word = false;
    for line in pages.iter().flatten() {
        let text = line.text.to_lowercase().replace(SOFT_HYPHEN, "-");
        let compounds = text.split(|letter: char| !letter.is_alphabetic() && letter != '-');
        // The halves of a split word are no evidence for either spelling.
        let unsplit =
            compounds.skip(starts_mid_word.into()).filter(|compound| !compound.ends_with('-'));
        for compound in unsplit {
            let mut start = 0;
            let mut previous_start = None;
            for word in compound.split('-') {
                count(word);
                previous_start.and_then(|before| count(&compound[before..start + word.len()]));
                previous_start = Some(start);
                start += word.len() + 1;
            }
        }
        starts_mid_word = text.ends_with('-');
    }
    counts
}

/// Moves the rest of a split word from `line` to the end of `above`.
fn join_split_word(above: &mut Line, line: &mut Line, counts: &SpellingCounts) {
    let is_unspaced_wrap = above.is_full
        && !line.starts_paragraph
        && above.text.ends_with(|last: char| scripts::is_unspaced(last) && last.is_alphabetic())
        && line.text.starts_with(scripts::is_unspaced)
        && !line.text.contains('\t');
    let length = if is_unspaced_wrap {
        // In a script without spaces, only punctuation is certain to end a word.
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
            let is_uppercase = |text: &str| text.chars().all(char::is_uppercase);
            let changes_case = tail.starts_with(char::is_uppercase) != is_uppercase(head);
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
