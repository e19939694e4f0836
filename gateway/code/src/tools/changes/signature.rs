//! Extracts the part of a definition that its users depend on.
//!
//! The index does not record where a body starts, so the signature is found in the text: it runs
//! from the line of the name to the first token outside brackets that starts a body or a value.

use xerj_proto::Symbol;

use super::changed_files::FileText;

/// The starts of a line that continues the signature above it.
const CONTINUATIONS: &[&str] = &[
    "->",
    ":",
    "const",
    "extends",
    "implements",
    "noexcept",
    "permits",
    "throws",
    "where",
    "with",
];

/// Python's decorators that change how a method is called.
const CALLING_DECORATORS: &[&str] =
    &["@cached_property", "@classmethod", "@property", "@staticmethod"];

/// Returns a definition's signature without white space, comments and trailing commas, so that
/// reformatting it changes nothing.
pub(super) fn signature(file: &FileText, symbol: &Symbol) -> String {
    let language = file.source.language();
    let lines = (symbol.line..=symbol.end_line).map(|line| file.lines.line(line));
    let mut lines = lines.map(|line| without_comment(line, language).trim()).peekable();
    let mut scanner = SignatureScanner::new(language, symbol);
    // In C, the return type is often on the line above the name.
    if matches!(language, "c" | "cpp") && symbol.start_line < symbol.line {
        let above = file.lines.line(symbol.line - 1).trim();
        if above.starts_with(char::is_alphabetic) && !above.ends_with("*/") {
            scanner.text.extend(above.split_whitespace());
        }
    }
    if language == "python" {
        let decorators = (symbol.start_line..symbol.line).map(|line| file.lines.line(line).trim());
        scanner.text.extend(decorators.filter(|line| CALLING_DECORATORS.contains(line)));
    }
    while let Some(line) = lines.next() {
        let is_continued = |next: &&str| CONTINUATIONS.iter().any(|start| next.starts_with(start));
        let may_continue = line.ends_with(',')
            || line.ends_with("where")
            || lines.peek().is_some_and(is_continued);
        if scanner.read_line(line) || (scanner.depth == 0 && !may_continue) {
            break;
        }
    }
    scanner.text.trim_end_matches(',').replace(",)", ")").replace(",>", ">").replace(",}", "}")
}

fn without_comment<'a>(line: &'a str, language: &str) -> &'a str {
    let marker = if matches!(language, "python" | "ruby" | "elixir") { " #" } else { " //" };
    if line.starts_with(marker.trim_start()) {
        return "";
    }
    line.split_once(marker).map_or(line, |(code, _)| code)
}

/// Collects the characters of a signature until it ends.
struct SignatureScanner {
    text: String,
    /// The number of brackets that are open.
    depth: u32,
    is_function: bool,
    /// Whether a colon outside brackets starts the body or the value.
    ends_at_colon: bool,
    has_parameters: bool,
}

impl SignatureScanner {
    fn new(language: &str, symbol: &Symbol) -> Self {
        let is_function = matches!(symbol.kind.as_str(), "function" | "prototype");
        let has_block = is_function || symbol.kind == "class";
        let ends_at_colon =
            (language == "python" && has_block) || matches!(language, "json" | "yaml");
        Self { text: String::new(), depth: 0, is_function, ends_at_colon, has_parameters: false }
    }

    /// Reads one line, and returns whether the signature has ended.
    fn read_line(&mut self, line: &str) -> bool {
        let mut is_in_string = false;
        for (offset, character) in line.char_indices() {
            is_in_string ^= character == '"';
            if !is_in_string {
                if self.starts_body(&line[offset..]) {
                    return true;
                }
                match character {
                    '(' | '[' | '{' => self.depth += 1,
                    ')' | ']' | '}' => self.depth = self.depth.saturating_sub(1),
                    _ => {}
                }
                self.has_parameters |= character == ')' && self.depth == 0;
            }
            if !character.is_whitespace() {
                self.text.push(character);
            }
        }
        false
    }

    /// Returns whether `rest`, which is the remainder of a line, starts the body or the value.
    fn starts_body(&self, rest: &str) -> bool {
        if self.depth > 0 {
            // A function may be an argument, as in `const save = debounce((draft) => {`.
            return rest == "{" && (self.text.ends_with("=>") || self.text.ends_with(')'));
        }
        // The `=` of `const total = (prices) => ...` comes before the parameters.
        let is_value = rest.starts_with('=') && (self.has_parameters || !self.is_function);
        rest.starts_with(['{', ';'])
            || rest.starts_with("=>")
            || is_value
            || (self.ends_at_colon && rest.starts_with(':'))
    }
}
