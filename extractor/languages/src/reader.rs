//! Parses a file and its embedded regions, within a time limit.

use std::borrow::Cow;
use std::fmt::Write;
use std::mem;
use std::ops::{ControlFlow, Range};
use std::time::Duration;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::component::{self, ComponentStyle};
use crate::deadline::Deadline;
use crate::language::{Parsing, Region};
use crate::raw_outline::RawOutline;
use crate::rule::RuleTable;
use crate::syntax_errors::{self, ErrorSpan};
use crate::template::{self, Template};
use crate::uses::words;
use crate::walk::walk;
use crate::{IncompleteReason, Language, Outline, unparsed_lines};

/// The maximum nesting of regions. Each level may parse as much as the whole file again.
const MAX_REGION_DEPTH: usize = 6;

/// Parsing again after each of many syntax errors would take quadratic time. Error recovery may
/// therefore parse only this many times the length of the text, or [`MIN_REPARSE_BUDGET`] bytes if
/// that is more.
const MAX_REPARSE_FACTOR: usize = 3;
const MIN_REPARSE_BUDGET: usize = 16 * 1024;

/// The limits on the work that is spent on one file.
#[derive(Clone, Copy, Debug)]
pub struct ReadLimits {
    /// The maximum number of symbols. If a file has more, the first ones are kept.
    pub max_symbols: usize,
    /// The maximum time for parsing the file and walking its tree.
    pub timeout: Duration,
}

/// Reads the outlines of source files. Keep one reader per thread, because it reuses its parser.
#[derive(Default)]
pub struct OutlineReader {
    parser: Parser,
}

impl OutlineReader {
    /// Creates a reader, which can read any language.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the syntax tree that the rules see, with one named node per line. This is a
    /// debugging aid for writing rules.
    pub fn describe_tree(&mut self, language: &'static Language, text: &str) -> String {
        let mut description = String::new();
        let Ok((tree, _)) = self.parse(language, text, Deadline::NEVER) else { return description };
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            if node.is_named() || node.is_missing() || cursor.field_name().is_some() {
                let indent = " ".repeat(cursor.depth() as usize);
                let field = cursor.field_name().map(|name| format!("{name}: ")).unwrap_or_default();
                let missing = if node.is_missing() { "MISSING " } else { "" };
                let line = node.start_position().row + 1;
                let _ = write!(description, "{line:>4} {indent}{field}{missing}{}", node.kind());
                if node.named_child_count() == 0 {
                    let content = text.get(node.byte_range()).unwrap_or_default();
                    let _ =
                        write!(description, " {:?}", &content[..content.floor_char_boundary(40)]);
                }
                description.push('\n');
            }
            if cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return description;
                }
            }
        }
    }

    /// Parses `text` and discards the tree, in order to benchmark the parser alone. Returns whether
    /// parsing produced a tree.
    pub fn parse_only(&mut self, language: &Language, text: &str, timeout: Duration) -> bool {
        self.parse(language, text, Deadline::from_now(timeout)).is_ok()
    }

    /// Returns the definitions and uses in `text`, which is not a file of its own. Failures are
    /// reported in [`Outline::incomplete_reason`].
    pub fn read(&mut self, language: &'static Language, text: &str, limits: ReadLimits) -> Outline {
        self.read_file(language, "", text, limits)
    }

    /// Returns the definitions and uses in the file at `path`. In some languages they include a
    /// component that is named after the file.
    pub fn read_file(
        &mut self,
        language: &'static Language,
        path: &str,
        text: &str,
        limits: ReadLimits,
    ) -> Outline {
        let deadline = Deadline::from_now(limits.timeout);
        let mut findings = RawOutline::default();
        let mut code = Cow::Borrowed(text);
        let failure = self.read_regions(language, &mut code, deadline, &mut findings);
        if let Cow::Owned(rewritten) = code {
            code = Cow::Owned(template::restore(rewritten, text, &findings.hidden_names));
        }
        if language.is_document() {
            findings.entries.clear();
            return findings.into_outline(text, &code, limits.max_symbols);
        }
        let errors = mem::take(&mut findings.error_ranges);
        let unparsed_lines =
            unparsed_lines::find(&code, errors, &findings.entries, &findings.preamble_ranges);
        let file_component =
            language.file_component.and_then(|style| Some((component::name_of_file(path)?, style)));
        if let Some((name, style)) = &file_component {
            findings.entries.insert(0, component::definition(name, *style, text));
        }
        let mut outline = findings.into_outline(text, &code, limits.max_symbols);
        if let Some((name, ComponentStyle::DefaultExport)) = &file_component {
            component::export_by_default(name, &mut outline.uses);
        }
        let incomplete_reason = failure.or(outline.incomplete_reason);
        Outline { incomplete_reason, unparsed_lines, ..outline }
    }

    /// Reads the whole of `code` and the regions in it, and returns the reason for any failure.
    /// Host languages may rewrite `code`.
    fn read_regions(
        &mut self,
        language: &'static Language,
        code: &mut Cow<'_, str>,
        deadline: Deadline,
        findings: &mut RawOutline,
    ) -> Option<IncompleteReason> {
        findings.regions.push(Region { language, bytes: 0..code.len() });
        let mut failure = None;
        for depth in 0..MAX_REGION_DEPTH {
            for region in mem::take(&mut findings.regions) {
                if let Parsing::Host(read) = region.language.parsing {
                    read_template(read, &region.bytes, code, findings);
                    continue;
                }
                // A region that a rule queues, such as a macro's arguments, may be a fragment that
                // is not valid code on its own. The scripts of a host language are not fragments.
                let is_host = matches!(language.parsing, Parsing::Host(_));
                let is_fragment = depth > usize::from(is_host);
                match self.read_region(&region, code, is_fragment, deadline, findings) {
                    Err(IncompleteReason::TimedOut) => return Some(IncompleteReason::TimedOut),
                    Err(other) if depth == 0 => failure = Some(other),
                    Err(_) if !is_fragment => failure = Some(IncompleteReason::PartlyParsed),
                    _ => {}
                }
            }
        }
        failure
    }

    /// Reads one region into `findings`. Syntax errors are recovered from unless the region is a
    /// fragment.
    fn read_region(
        &mut self,
        region: &Region,
        text: &str,
        is_fragment: bool,
        deadline: Deadline,
        findings: &mut RawOutline,
    ) -> Result<(), IncompleteReason> {
        if deadline.has_passed() {
            return Err(IncompleteReason::TimedOut);
        }
        let source = text.get(region.bytes.clone()).ok_or(IncompleteReason::Unparsed)?;
        let mut found = RawOutline::default();
        let mut errors = Vec::new();
        let whole = 0..source.len();
        let result = self
            .read_part(region.language, source, &whole, deadline, &mut found, &mut errors)
            .and_then(|()| {
                // A language that has a rule for `ERROR` nodes may already have split the text into
                // regions to recover.
                let is_already_split = !found.regions.is_empty()
                    && region.language.rule_table().is_some_and(RuleTable::has_rules_for_errors);
                if is_fragment || is_already_split {
                    return Ok(());
                }
                self.recover_from_errors(errors, region.language, source, deadline, &mut found)
            });
        findings.merge(found, &region.bytes);
        result
    }

    /// Parses again the text that syntax errors swallowed. Fails if more than a third of `source`
    /// remains unread.
    fn recover_from_errors(
        &mut self,
        mut errors: Vec<ErrorSpan>,
        language: &'static Language,
        source: &str,
        deadline: Deadline,
        found: &mut RawOutline,
    ) -> Result<(), IncompleteReason> {
        if errors.is_empty() {
            return Ok(());
        }
        let mut budget = (source.len() * MAX_REPARSE_FACTOR).max(MIN_REPARSE_BUDGET);
        let mut error_ranges = Vec::new();
        let mut recovered = RawOutline::default();
        while let Some(ErrorSpan { mut bytes, swallowed }) = errors.pop() {
            if let Some(part) = swallowed.filter(|part| part.len() <= budget) {
                budget -= part.len();
                let counts_before = (recovered.entries.len(), errors.len());
                self.read_part(language, source, &part, deadline, &mut recovered, &mut errors)?;
                // A part that yields neither a definition nor an error still counts as unread. For
                // example, PHP without its opening tag parses as plain HTML.
                if counts_before != (recovered.entries.len(), errors.len()) {
                    bytes.end = part.start;
                }
            }
            error_ranges.push(bytes);
        }
        found.add_new(recovered);
        let unread_bytes = syntax_errors::unread_bytes(&error_ranges, &found.entries);
        found.error_ranges = error_ranges;
        if unread_bytes * 3 <= source.len() {
            return Ok(());
        }
        let is_empty = found.entries.is_empty() && found.regions.is_empty();
        Err(if is_empty { IncompleteReason::Unparsed } else { IncompleteReason::PartlyParsed })
    }

    /// Parses and walks one `part` of `text`, and adds the results to `findings` and `errors`.
    fn read_part(
        &mut self,
        language: &'static Language,
        text: &str,
        part: &Range<usize>,
        deadline: Deadline,
        findings: &mut RawOutline,
        errors: &mut Vec<ErrorSpan>,
    ) -> Result<(), IncompleteReason> {
        let source = text.get(part.clone()).ok_or(IncompleteReason::Unparsed)?;
        let rule_table = language.rule_table().ok_or(IncompleteReason::Unparsed)?;
        let (tree, parser_input) = self.parse(language, source, deadline)?;
        let (mut found, result) = match walk(&tree, source, rule_table, deadline) {
            ControlFlow::Break(found) => (found, Err(IncompleteReason::TimedOut)),
            ControlFlow::Continue(found) => (found, Ok(())),
        };
        if let Cow::Owned(parser_input) = parser_input {
            words::scan_hidden(source, &parser_input, &mut found.uses);
        }
        findings.merge(found, part);
        errors.extend(syntax_errors::find(&tree, source, part.start));
        result
    }

    /// Returns the syntax tree and the preprocessed text that the parser saw.
    fn parse<'a>(
        &mut self,
        language: &Language,
        source: &'a str,
        deadline: Deadline,
    ) -> Result<(Tree, Cow<'a, str>), IncompleteReason> {
        let rule_table = language.rule_table().ok_or(IncompleteReason::Unparsed)?;
        self.parser.set_language(&rule_table.grammar).map_err(|_| IncompleteReason::Unparsed)?;
        let preprocessed = language.preprocessor.and_then(|preprocessor| preprocessor(source));
        let mut preprocessed = preprocessed.map_or(Cow::Borrowed(source), Cow::Owned);
        // Grammars treat a NUL byte as the end of the text.
        if preprocessed.contains('\0') {
            preprocessed = Cow::Owned(preprocessed.replace('\0', " "));
        }
        debug_assert_eq!(
            preprocessed.len(),
            source.len(),
            "preprocessing {language:?} moved bytes"
        );
        let bytes = preprocessed.as_bytes();
        let mut progress = |_: &ParseState| {
            if deadline.has_passed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let mut input = |offset: usize, _| bytes.get(offset..).unwrap_or_default();
        let tree = self.parser.parse_with_options(&mut input, None, Some(options));
        tree.map(|tree| (tree, preprocessed)).ok_or_else(|| {
            // Without a reset, the parser would resume this parse when it is given the next file.
            self.parser.reset();
            if deadline.has_passed() {
                IncompleteReason::TimedOut
            } else {
                IncompleteReason::Unparsed
            }
        })
    }
}

/// Reads the markup in `bytes` with a host language's function, which may rewrite that part of
/// `code`.
fn read_template(
    read: fn(&mut Template),
    bytes: &Range<usize>,
    code: &mut Cow<'_, str>,
    findings: &mut RawOutline,
) {
    let Some(source) = code.get(bytes.clone()) else { return };
    let mut template = Template::new(source);
    read(&mut template);
    let (found, rewritten) = template.finish();
    findings.merge(found, bytes);
    if let Some(rewritten) = rewritten {
        code.to_mut().replace_range(bytes.clone(), &rewritten);
    }
}
