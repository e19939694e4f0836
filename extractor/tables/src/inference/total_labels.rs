//! Recognizes the words that label a total, in several languages.

use std::borrow::Cow;

use crate::Cell;
use crate::values::{is_blank, trimmed};

/// The number of non-blank cells at the start of a row that are searched for a total's label.
const LABEL_CELLS: usize = 4;
const MAX_LABEL_BYTES: usize = 60;

/// How clearly a row is labeled as a total. Each variant is clearer than those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum TotalLabel {
    None,
    /// A cell starts with a word for "all", as in `All regions` but also `All Saints`.
    Inclusive,
    /// A cell has a word for "total" among others, as in `East total` but also `Total Recall`.
    Partial,
    /// A cell is just a word such as `Total`, which is also the name of a company or a place.
    Bare,
    /// A cell holds nothing but a label that is not a name, such as `Subtotal` or `Total:`.
    Whole,
    /// A cell names a summary that is not a sum, such as `Average`.
    Statistic,
}

impl TotalLabel {
    /// Returns the clearest label in the first cells of a row.
    pub(super) fn of_row(cells: &[Cell<'_>]) -> Self {
        let filled = cells.iter().filter(|cell| !is_blank(cell)).take(LABEL_CELLS);
        let clearer = |best: Self, label: Self| if label > best { label } else { best };
        filled.map(Self::of_cell).fold(Self::None, clearer)
    }

    fn of_cell(cell: &Cell<'_>) -> Self {
        let Cell::Text(written) = cell else { return Self::None };
        let written = trimmed(written);
        if written.len() > MAX_LABEL_BYTES || written.bytes().all(|byte| byte < b'A') {
            return Self::None;
        }
        let mut buffer = [0; MAX_LABEL_BYTES];
        let lowercase = lowercase(written, &mut buffer);
        let text = lowercase.trim_matches([':', ' ', '*', '=']);
        let mut words = text.split([' ', '(', ')', ':', ',', '_']);
        match text {
            "total" | "sum" | "suma" | "summa" | "soma" | "somme"
                if text.len() == written.len() =>
            {
                Self::Bare
            }
            "average" | "mittelwert" | "durchschnitt" | "moyenne" | "promedio" => Self::Statistic,
            "grand total"
            | "sub total"
            | "sous total"
            | "total général"
            | "total general"
            | "total geral"
            | "totale complessivo"
            | "общий итог"
            | "genel toplam" => Self::Whole,
            _ if is_total_word(text) => Self::Whole,
            _ if words.clone().any(|word| is_total_word(word) || is_compound(word)) => {
                Self::Partial
            }
            _ if words.next().is_some_and(is_inclusive_word) => Self::Inclusive,
            _ => Self::None,
        }
    }
}

/// Converts a text to lowercase. This runs for every row, so ASCII text uses `buffer` instead of
/// an allocation.
fn lowercase<'a>(text: &str, buffer: &'a mut [u8; MAX_LABEL_BYTES]) -> Cow<'a, str> {
    if !text.is_ascii() {
        return text.to_lowercase().into();
    }
    let bytes = &mut buffer[..text.len()];
    bytes.copy_from_slice(text.as_bytes());
    bytes.make_ascii_lowercase();
    str::from_utf8(bytes).unwrap_or_default().into()
}

#[rustfmt::skip]
fn is_total_word(word: &str) -> bool {
    matches!(
        word,
        "total" | "totals" | "subtotal" | "sub-total" | "sum" | "summe" | "gesamt" | "gesamtsumme"
        | "zwischensumme" | "insgesamt" | "zusammen" | "ergebnis" | "gesamtergebnis" | "totale"
        | "subtotale" | "totales" | "totais" | "totaal" | "subtotaal" | "eindtotaal" | "totalt"
        | "totaux" | "sous-total" | "somme" | "somma" | "soma" | "suma" | "summa" | "delsumma"
        | "i alt" | "yhteensä" | "razem" | "ogółem" | "celkem" | "összesen" | "toplam" | "jumlah"
        | "σύνολο" | "итого" | "итог" | "всего" | "разом" | "всього" | "المجموع" | "الإجمالي"
        | "סה\"כ" | "कुल" | "合計" | "合计" | "总计" | "總計" | "総計" | "小計" | "小计" | "計"
        | "합계" | "소계" | "총계"
    )
}

/// Returns whether a word has a word for "total" inside it, as German and Japanese write them.
fn is_compound(word: &str) -> bool {
    let endings = ["合計", "合计", "小計", "小计", "합계", "소계"];
    word.starts_with("gesamt")
        || word.ends_with("summe")
        || (!word.is_ascii() && endings.iter().any(|ending| word.ends_with(ending)))
}

#[rustfmt::skip]
fn is_inclusive_word(word: &str) -> bool {
    matches!(
        word,
        "all" | "overall" | "combined" | "altogether" | "everything" | "everyone" | "whole"
        | "entire" | "both" | "world" | "worldwide" | "alle" | "alles" | "alla" | "tous" | "toutes"
        | "tout" | "ensemble" | "todos" | "todas" | "todo" | "tutti" | "tutte" | "wszystkie"
        | "kaikki" | "tüm" | "все" | "всі" | "全体" | "全部" | "全国" | "전체"
    )
}
