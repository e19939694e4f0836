//! Reads MathML, the equations of HTML, EPUB and OpenDocument.

use xerj_input::{Element, Result, Xml};

use super::{TOO_LARGE, Term};
use crate::tree::Tree;

/// The attributes that affect the linear form.
pub(crate) const ATTRIBUTES: &[&str] = &["open", "close", "linethickness", "notation"];

/// Returns the linear form of a `math` element.
pub(crate) fn read(xml: &mut Xml<'_>, element: &Element) -> Result<String> {
    Ok(linear_form(Tree::read(xml, element, ATTRIBUTES)?.as_ref()))
}

/// Returns the linear form of a `math` element, which is `None` if it was too large to hold.
pub(crate) fn linear_form(math: Option<&Tree>) -> String {
    math.map_or_else(|| TOO_LARGE.to_owned(), |math| term(math).into_line())
}

fn term(tree: &Tree) -> Term {
    let part = |index: usize| tree.children.get(index).map(term).unwrap_or_default();
    let parts = || tree.children.iter().map(term);
    let content = || Term::row([token(&tree.text)].into_iter().chain(parts()));
    let none = Term::default();
    match tree.name.as_str() {
        "mi" | "mo" | "mtext" if tree.text.trim().chars().filter(char::is_ascii).count() > 1 => {
            // This is a word, such as `sin`, rather than a product of variables.
            Term { is_open_before: true, is_open_after: true, ..content() }
        }
        "mspace" => Term::plain(" "),
        "mfrac" if tree.attribute("linethickness").is_some_and(is_zero) => {
            Term::list(parts(), "; ")
        }
        "mfrac" => Term::fraction(&part(0), &part(1)),
        "msup" => Term::scripted(&part(0), &none, &part(1)),
        "mover" => {
            let base = part(0);
            let above = part(1);
            Term::accented(&base, &above.text)
                .unwrap_or_else(|| Term::scripted(&base, &none, &above))
        }
        "msub" | "munder" => Term::scripted(&part(0), &part(1), &none),
        "msubsup" | "munderover" => Term::scripted(&part(0), &part(1), &part(2)),
        "mmultiscripts" => multiscripts(tree),
        "msqrt" => Term::root(&content(), &none),
        "mroot" => Term::root(&part(0), &part(1)),
        "mfenced" => Term::list(parts(), ", ").enclosed(
            tree.attribute("open").unwrap_or("("),
            tree.attribute("close").unwrap_or(")"),
        ),
        "menclose" if tree.attribute("notation").is_some_and(|kind| kind.contains("strike")) => {
            content().enclosed("~~", "~~")
        }
        "mtable" => Term::list(parts(), "; "),
        "mtr" | "mlabeledtr" => Term::list(parts(), ", "),
        "maction" => part(0),
        // An annotation repeats the equation in another notation.
        "annotation" | "annotation-xml" | "mphantom" => none,
        _ => content(),
    }
}

/// Returns the text of a token. An invisible operator becomes a space, unless it is a product.
fn token(text: &str) -> Term {
    let text = text.trim_ascii().replace('\u{2062}', "");
    Term::plain(text.replace(['\u{2061}', '\u{2063}', '\u{2064}'], " "))
}

fn is_zero(length: &str) -> bool {
    length.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0_f32)
}

/// Reads a base that has pairs of scripts after it, and then pairs that stand before it.
fn multiscripts(tree: &Tree) -> Term {
    let Some((base, scripts)) = tree.children.split_first() else { return Term::default() };
    let attach = |base: Term, scripts: Option<&[Tree]>| {
        let scripts = scripts.unwrap_or_default();
        let side = |first| Term::row(scripts.iter().skip(first).step_by(2).map(term));
        Term::scripted(&base, &side(0), &side(1))
    };
    let mut sides = scripts.split(|script| script.name == "mprescripts");
    let after = attach(term(base), sides.next());
    Term::row([attach(Term::default(), sides.next()), after])
}
