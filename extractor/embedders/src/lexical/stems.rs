//! Which English words say little, and which endings make no difference.
//!
//! The rules are cruder than Snowball's, and cheaper. The n-grams make up for what they miss.

/// Endings, each with the fewest bytes that must remain. Of one list the first that fits is cut.
type Endings = [(&'static str, usize)];

const PLURALS: &Endings = &[("ies", 3), ("s", 3)];
const FORMS: &Endings = &[("ied", 3), ("ing", 3), ("ed", 3), ("ly", 4)];
const DERIVATIONS: &Endings =
    &[("ment", 5), ("ness", 4), ("ation", 5), ("ion", 5), ("ate", 5), ("at", 5), ("er", 4)];
const VOWELS: &Endings = &[("e", 3), ("y", 3)];

/// What the forms of a word in lower case begin with.
pub(crate) fn stem(word: &str) -> &str {
    let is_singular = word.ends_with("ss") || word.ends_with("us");
    let word = if is_singular { word } else { cut(word, PLURALS) };
    let word = cut(cut(cut(word, FORMS), DERIVATIONS), VOWELS);
    match word.as_bytes() {
        [_, _, .., one, other] if one == other && one.is_ascii() => &word[..word.len() - 1],
        _ => word,
    }
}

#[inline]
fn cut<'a>(word: &'a str, endings: &Endings) -> &'a str {
    let without = |(ending, least): &(&str, usize)| {
        word.strip_suffix(ending).filter(|rest| rest.len() >= *least)
    };
    endings.iter().find_map(without).unwrap_or(word)
}

/// Of English, and the keywords that most source files share.
#[rustfmt::skip]
pub(crate) fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "about" | "after" | "all" | "also" | "an" | "and" | "any" | "are" | "as" | "at" | "be"
            | "been" | "before" | "but" | "by" | "can" | "could" | "did" | "do" | "does" | "each"
            | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "his" | "how" | "if" | "in"
            | "into" | "is" | "it" | "its" | "may" | "me" | "my" | "of" | "on" | "or" | "our"
            | "she" | "should" | "so" | "than" | "that" | "the" | "their" | "them" | "then"
            | "there" | "these" | "they" | "this" | "those" | "to" | "was" | "we" | "were"
            | "what" | "when" | "where" | "which" | "while" | "who" | "why" | "will" | "with"
            | "would" | "you" | "your"
            | "const" | "def" | "define" | "else" | "endif" | "fn" | "func" | "int" | "let"
            | "mut" | "pub" | "return" | "self" | "static" | "struct" | "unsigned" | "var" | "void"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_share_a_stem() {
        for forms in [
            "deploy deploys deploying deployed deployments",
            "crash crashes crashed",
            "retry retries retried retrying",
            "commit commits committed committing",
            "allocate allocates allocated allocation allocating",
        ] {
            let stems: Vec<_> = forms.split(' ').map(stem).collect();
            assert!(stems.iter().all(|stem| *stem == stems[0]), "{stems:?}");
        }
    }
}
