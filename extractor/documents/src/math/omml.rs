//! Reads Office Math Markup, the equations of Word and PowerPoint.

use xerj_input::{Element, Result, Xml};

use super::{TOO_LARGE, Term};
use crate::tree::Tree;

/// Returns the linear form of an `oMath` or `oMathPara` element.
pub(crate) fn read(xml: &mut Xml<'_>, element: &Element) -> Result<String> {
    let tree = Tree::read(xml, element, &["val", "strike"])?;
    Ok(tree.map_or_else(|| TOO_LARGE.to_owned(), |tree| term(&tree).into_line()))
}

fn term(tree: &Tree) -> Term {
    let part = |name| tree.child(name).map(term).unwrap_or_default();
    let parts = |name| tree.children.iter().filter(move |child| child.name == name).map(term);
    let none = Term::default();
    match tree.name.as_str() {
        "t" => Term::plain(&tree.text),
        "r" if is_struck(tree) => Term::row(parts("t")).enclosed("~~", "~~"),
        "f" if property(tree, "type") == Some("noBar") => {
            Term::list([part("num"), part("den")], "; ")
        }
        "f" => Term::fraction(&part("num"), &part("den")),
        "sSup" | "sSub" | "sSubSup" => Term::scripted(&part("e"), &part("sub"), &part("sup")),
        "sPre" => Term::row([Term::scripted(&none, &part("sub"), &part("sup")), part("e")]),
        "limLow" => Term::scripted(&part("e"), &part("lim"), &none),
        "limUpp" => Term::scripted(&part("e"), &none, &part("lim")),
        "rad" => Term::root(&part("e"), &part("deg")),
        "nary" => {
            let operator = Term::plain(property(tree, "chr").unwrap_or("∫"));
            Term::row([Term::scripted(&operator, &part("sub"), &part("sup")), part("e")])
        }
        "d" => Term::list(parts("e"), property(tree, "sepChr").unwrap_or("|")).enclosed(
            property(tree, "begChr").unwrap_or("("),
            property(tree, "endChr").unwrap_or(")"),
        ),
        "func" => {
            let name = Term { is_open_before: true, ..part("fName") };
            Term::row([name, Term::plain(part("e").operand_of_function())])
        }
        "acc" => {
            let base = part("e");
            let accent = property(tree, "chr").unwrap_or("^");
            Term::accented(&base, accent).unwrap_or_else(|| Term::row([base, Term::plain(accent)]))
        }
        "bar" => Term::function("bar", &[&part("e")]),
        "m" => Term::list(parts("mr"), "; "),
        "mr" => Term::list(parts("e"), ", "),
        "eqArr" => Term::list(parts("e"), "; "),
        "oMathPara" => Term::list(tree.find_all("oMath").into_iter().map(term), "; "),
        "del" | "moveFrom" => none,
        name if name.ends_with("Pr") => none,
        _ => Term::row(tree.children.iter().map(term)),
    }
}

impl Term {
    /// Returns the text as it follows the name of a function, as in `sin(x)`.
    fn operand_of_function(self) -> String {
        if super::is_bracketed(self.text.trim()) { self.text } else { self.enclosed("(", ")").text }
    }
}

/// Returns a setting of a structure, which is kept in a child such as `fPr`.
fn property<'a>(tree: &'a Tree, name: &str) -> Option<&'a str> {
    let settings = tree.children.iter().find(|child| child.name.ends_with("Pr"))?;
    settings.child(name)?.attribute("val")
}

/// Word marks a struck-out run with an element, and PowerPoint with an attribute.
fn is_struck(run: &Tree) -> bool {
    run.children.iter().filter(|child| child.name == "rPr").any(|settings| {
        let mut marks = ["strike", "dstrike"].into_iter().filter_map(|name| settings.child(name));
        marks.any(|mark| !matches!(mark.attribute("val"), Some("0" | "false" | "off")))
            || settings.attribute("strike").is_some_and(|strike| strike != "noStrike")
    })
}
