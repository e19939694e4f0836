//! Finds the headings and the declared title of a prose file, by the rules of its markup.

mod latex;
mod org;
mod plain;

use xerj_documents::Heading;

use crate::front_matter::FrontMatter;

enum Markup {
    Latex,
    Org,
    Plain,
}

impl Markup {
    fn of(path: &str) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        match extension.to_ascii_lowercase().as_str() {
            "tex" | "latex" | "ltx" => Self::Latex,
            "org" => Self::Org,
            _ => Self::Plain,
        }
    }
}

/// Returns the headings in `text`, which starts at line `first_line` of the file at `path`.
pub(crate) fn headings(path: &str, text: &str, first_line: u32) -> Vec<Heading> {
    let front_matter = (first_line == 1).then(|| FrontMatter::of(text)).flatten();
    let (skipped, text) = text.split_at(front_matter.map_or(0, |block| block.length));
    let first_line = first_line + skipped.lines().count() as u32;
    match Markup::of(path) {
        Markup::Latex => latex::headings(text, first_line),
        Markup::Org => org::headings(text, first_line),
        Markup::Plain => plain::headings(text, first_line),
    }
}

/// Returns the title that an Org or LaTeX file declares, or else its first heading.
pub(crate) fn declared_title(path: &str, text: &str) -> Option<String> {
    let declared = match Markup::of(path) {
        Markup::Latex => latex::title(text),
        Markup::Org => org::title(text),
        Markup::Plain => return None,
    };
    let first_heading = || headings(path, text, 1).into_iter().next().map(|heading| heading.text);
    declared.filter(|title| !title.is_empty()).or_else(first_heading)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metadata::{PROSE, title};

    fn outline(path: &str, text: &str) -> Vec<String> {
        let describe =
            |heading: Heading| format!("{}:{} {}", heading.line, heading.level, heading.text);
        headings(path, text, 1).into_iter().map(describe).collect()
    }

    #[test]
    fn front_matter_has_a_title_and_no_headings() {
        for (text, expected) in [
            ("---\n# note\nbook:\n  title: No\ntags: [a]\ntitle: 'It''s'\n---\n# One\n", "It's"),
            ("---\r\ntitle: >\r\n  Two\r\n  lines\r\n...\r\n# One\r\n", "Two lines"),
            ("---\ntitle: Part 1: Boilers\n---\n# One\n", "Part 1: Boilers"),
            ("+++\n# note\ntitle = \"Boiler\"\n+++\n# One\n", "Boiler"),
            ("---\ntitle:\ndraft: true\n---\n\n# One\n", "# One"),
            ("---\n---\n# One\n", "# One"),
        ] {
            assert_eq!(title("a.md", "a.md", PROSE, text), expected);
            assert_eq!(outline("a.md", text), [format!("{}:1 One", text.lines().count())]);
        }
        assert_eq!(outline("a.rst", "---\nFAQ\n---\n"), ["2:1 FAQ"]);
    }

    #[test]
    fn org_has_headings_without_their_tags() {
        let text =
            "# comment\n#+TITLE: Garden\n* Roses :red:old:\n*bold* text\n** TODO [#A] Feed\n";
        assert_eq!(outline("a.org", text), ["3:1 Roses", "5:2 Feed"]);
        assert_eq!(title("a.org", "a.org", PROSE, text), "Garden");
    }

    #[test]
    fn latex_has_headings_outside_comments_and_listings() {
        let text = "\\title{On \\emph{Tides}\\thanks{A grant}}\n% \\section{Old}\n\
            \\section*{Costs \\& 5\\%}\\label{a}\n\\begin{verbatim}\n\\section{Code}\n\\end{verbatim}\n\
            \\subsection[Short] {A long % why\n  name\\label{b}}\n\\sectionmark{No}\n\
            \\newcommand{\\own}[1]{\\section{#1}}\n";
        assert_eq!(outline("a.tex", text), ["3:1 Costs & 5%", "7:2 A long name"]);
        assert_eq!(title("a.tex", "a.tex", PROSE, text), "On Tides");
    }
}
