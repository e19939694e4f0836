//! Reads a long query by its structure, and leaves out what bug report templates add.

use std::sync::LazyLock;

use regex::Regex;

use crate::tools::find::stack_trace::{StackTraces, ascii_regex};

const MAX_TITLE_BYTES: usize = 300;

static URL: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r#"https?://[^\s<>"')\]]+"#));
/// Matches the path and the line in a link to a file of a hosted repository.
static LINKED_FILE: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r"/(?:blob|blame|tree)/[^/]+/([^#?]+)(?:#L(\d+))?"));
/// Matches what may be a path, with an optional line.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r"([\w-]+(?:[./\\][\w-]+)+)(?:(?::|#L|, line | line |\()(\d+))?"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?i)^(?:#{1,6} .*|\*\*[^*]+\*\*:?|(?:description|steps to reproduce|how to reproduce|(?:expected|actual) \w+):?)$",
    )
});
/// Matches the heading of a section that describes the reporter's machine.
static ENVIRONMENT: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?i)\bversion|_version|environment|platform|operating system|\bos\b|system (?:details|info)|checklist",
    )
});
/// Matches a line with a check box, a version, a tag of a collapsed block or a trace's header.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"^(?:[-*] \[[ xX]\].*|[-*]? *[\w./*-]+(?: [\w./*-]+){0,2} *[ :=]+ *(?:v?\d+\.\d+\S*|None)(?: [^`]{0,30})?|</?(?:details|summary).*|.*Traceback \(most recent.*|goroutine \d+ .*|stack backtrace:|\(last modified by.*|[-=_~^ ]+)$",
    )
});
static CODE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"^(?:>>>|\.\.\.|\$ |In \[|Out\[|(?:from \S+ )?import |(?:def|class) \w+[(:]|#include|[\w.\[\]]+ ?= ?\S|[\w.]+\(.*\)$)|[;{}]$",
    )
});
static MESSAGE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(r"(?i)^(?:E +)?(?:[\w.]*(?:error|exception|warning)\S*|panic|fatal): ")
});

/// Matches the time or the level with which a line of a log starts.
static LOG_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r#"^(?:\W{0,2}(?:[ \d.]+\]|(?:\w{3} +\d+ |[A-Z]?[\d/-]{4,10}[ T])?\d\d:\d\d:\d\d\S*|(?:DEBUG|ERROR|FATAL|INFO|WARN(?:ING)?)\b\W?|(?:level|time|ts)=\S+) *)+"#,
    )
});
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r#"["`“]([^"`”]{20,})["`”]"#));

/// The parts of a report.
#[derive(Default)]
pub(super) struct Sections {
    /// The first sentence, or the error of a text that is only a trace.
    pub(super) title: String,
    /// The other sentences and the error messages, one on each line.
    pub(super) prose: String,
    /// The code samples, their output and the functions of the stack frames.
    pub(super) code: String,
    pub(super) references: Vec<Reference>,
    /// The texts that a program may have printed: errors, lines of logs and output, and quotations.
    pub(super) messages: Vec<String>,
    /// The number of words that a person has written, as opposed to code and messages.
    pub(super) written_words: usize,
}

/// Something that may name a file, such as `shop/cart.py:12`.
pub(super) struct Reference {
    pub(super) text: String,
    pub(super) line: Option<u32>,
}

impl Sections {
    pub(super) fn parse(text: &str, traces: &StackTraces) -> Self {
        let mut sections = Self::default();
        let mut is_fenced = false;
        let mut is_about_environment = false;
        let mut offset = 0;
        let mut comment_end = 0;
        let last_comment_end = text.rfind("-->").unwrap_or(0);
        for (number, raw_line) in text.split_inclusive('\n').enumerate() {
            let line = raw_line.trim();
            if line.starts_with("<!--") && (comment_end..last_comment_end).contains(&offset) {
                comment_end = offset + text[offset..].find("-->").unwrap_or(0) + 1;
            }
            let is_comment = offset < comment_end;
            offset += raw_line.len();
            let has_title = !sections.title.is_empty();
            if is_comment || line.is_empty() || traces.frame_lines.contains(&number) {
                continue;
            } else if line.starts_with("```") && line.matches("```").count() == 1 {
                is_fenced = !is_fenced;
            } else if has_title && !is_fenced && HEADING.is_match(line) {
                is_about_environment = ENVIRONMENT.is_match(line);
            } else if let Some(prefix) = LOG_PREFIX.find(line) {
                sections.messages.push(line[prefix.end()..].to_owned());
                sections.add_line(&line[prefix.end()..], true);
            } else if (!is_about_environment || is_sentence(line)) && !NOISE.is_match(line) {
                let is_indented = raw_line.starts_with('\t') || raw_line.starts_with("    ");
                let looks_like_code = number > 0 && CODE_LINE.is_match(line);
                let is_code = is_fenced || is_indented || looks_like_code;
                let is_error = MESSAGE_LINE.is_match(line);
                if is_error || (is_fenced && !looks_like_code && !line.starts_with(['#', '/', '*']))
                {
                    sections.messages.push(line.to_owned());
                } else if !is_code {
                    sections
                        .messages
                        .extend(QUOTATION.captures_iter(line).map(|quoted| quoted[1].to_owned()));
                    sections.written_words += line.split_whitespace().count();
                }
                sections.add_line(line, is_code && !is_error);
            }
        }
        for frame in &traces.frames {
            sections.code.extend([frame.function.last().map_or("", String::as_str), "\n"]);
        }
        if [&sections.title, &sections.prose, &sections.code].iter().all(|text| text.is_empty()) {
            text.clone_into(&mut sections.prose);
        }
        sections
    }

    fn add_line(&mut self, line: &str, is_code: bool) {
        for link in URL.find_iter(line).filter_map(|url| LINKED_FILE.captures(url.as_str())) {
            let line = link.get(2).and_then(|number| number.as_str().parse().ok());
            self.references.push(Reference { text: link[1].to_owned(), line });
        }
        let line = URL.replace_all(line, " ");
        for found in REFERENCE.captures_iter(&line) {
            let line = found.get(2).and_then(|number| number.as_str().parse().ok());
            self.references.push(Reference { text: found[1].to_owned(), line });
        }
        let mut rest = &*line;
        if self.title.is_empty() && !is_code {
            let head = &rest[..rest.floor_char_boundary(MAX_TITLE_BYTES)];
            let end =
                if head.len() < rest.len() { head.find(". ").or(head.rfind(' ')) } else { None };
            let (title, after) = rest.split_at(end.unwrap_or(head.len()));
            title.clone_into(&mut self.title);
            rest = after;
        }
        let section = if is_code { &mut self.code } else { &mut self.prose };
        section.extend([rest, "\n"]);
    }
}

/// Returns whether a line has too many plain words to be the description of a machine.
fn is_sentence(line: &str) -> bool {
    line.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)).nth(7).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_and_its_versions_are_left_out() {
        let text = "Totals are wrong\n<!-- Please\nsearch first -->\n- [x] I searched\n### Describe the bug\nSee shop/cart.py:12 and https://x.test/a/b/blob/main/shop/tax.py#L4\n```python\ncart.due()\nKeyError: no rate\nnumpy: 1.2.3\n```\n### Versions\nUbuntu with Wayland\n**More**\nThanks";
        let sections = Sections::parse(text, &StackTraces::default());
        assert_eq!(sections.title, "Totals are wrong");
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(words(&sections.prose), "See shop/cart.py:12 and KeyError: no rate Thanks");
        assert_eq!(words(&sections.code), "cart.due()");
        assert_eq!(sections.messages, ["KeyError: no rate"]);
        let references: Vec<_> =
            sections.references.iter().map(|found| (&*found.text, found.line)).collect();
        assert_eq!(
            references,
            [("shop/tax.py", Some(4)), ("shop/cart.py", Some(12)), ("cart.due", None)]
        );
    }
}
