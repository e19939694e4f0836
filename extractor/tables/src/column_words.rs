//! Tells from the words in a column's name what its values are, in several languages.

const AMOUNTS: &str = "amount cost costs total sum fee fees revenue sales budget salary wage \
    income expense expenses spend paid payment balance tax vat shipping freight qty quantity \
    count units hours weight value profit betrag kosten summe umsatz menge anzahl gehalt montant \
    coût quantité importe monto coste cantidad importo valor bedrag сумма количество 金額 金额";

const PRICES: &str = "price prices rate rent preis miete prix precio prezzo preço prijs цена";

const LABELS: &str = "year yr fy month week quarter day period id no nr num number code sku order \
    invoice ticket room floor group class grade level round batch lot account zip postcode phone \
    version rank step phase jahr monat woche kw quartal nummer rechnung année mois semaine \
    trimestre numéro año mes semana número anno mese ano jaar år rok год месяц номер 年 年度 月";

const PAST_EVENTS: &str = "born birth birthday birthdate dob bday died death hired hire joined \
    founded built geboren geb geburtstag geburtsdatum naissance né née nacimiento nacido nascita \
    nato nascimento geboortedatum рождения 生年月日";

const FUTURE_EVENTS: &str = "due expires expiry expiration exp maturity matures until deadline \
    end ends renewal retirement fällig fälligkeit ablauf bis échéance vencimiento scadenza";

/// Returns whether the column holds numbers that people add up.
pub(crate) fn is_amount(name: &str) -> bool {
    has_word(name, AMOUNTS)
}

pub(crate) fn is_price(name: &str) -> bool {
    has_word(name, PRICES)
}

/// Returns whether the column's numbers name something, as a year or an order number does.
pub(crate) fn is_label(name: &str) -> bool {
    has_word(name, LABELS) && !name.to_lowercase().contains("number of")
}

/// Returns the earliest year that a two-digit year can mean in the column. The ranges are fixed, so
/// that a file gives the same dates whenever it is indexed.
pub(crate) fn first_short_year(name: &str) -> i16 {
    if has_word(name, PAST_EVENTS) {
        1928
    } else if has_word(name, FUTURE_EVENTS) {
        1970
    } else {
        1935
    }
}

/// Returns whether `name` has one of the space-separated lowercase `words`.
pub(crate) fn has_word(name: &str, words: &str) -> bool {
    let name = name.to_lowercase();
    let mut parts = name.split(|character: char| !character.is_alphabetic());
    parts.any(|part| words.split(' ').any(|word| word == part))
}
