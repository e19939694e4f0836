//! Parses a file, and the regions inside it, within limits.

use std::borrow::Cow;
use std::fmt::Write;
use std::mem;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::damage::{
    Damage, {self},
};
use crate::findings::Findings;
use crate::language::{Parsing, Region};
use crate::rule::Dispatch;
use crate::uses::words;
use crate::walk::walk;
use crate::{Language, Outline, Shortfall};

/// Each level of regions inside regions may parse the whole file again.
const MAX_REGION_DEPTH: usize = 6;

/// Reading on after each of many errors would be quadratic, so together they may parse only this
/// many times the text's length, or [`MIN_REREAD_BYTES`] if that is more.
const MAX_REREADINGS: usize = 3;
const MIN_REREAD_BYTES: usize = 16 * 1024;

/// What reading one file may cost.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Past this many symbols, the first ones are kept.
    pub max_symbols: usize,
    /// How long parsing and walking may take.
    pub time: Duration,
}

/// Reads the definitions in files. Keep one for each thread: it reuses its parser.
#[derive(Default)]
pub struct Reader {
    parser: Parser,
}

/// `None` is never.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Reader {
    /// A reader for every language.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tree that the rules see, one named node a line, for someone who is writing rules.
    pub fn describe_tree(&mut self, language: &'static Language, text: &str) -> String {
        let mut description = String::new();
        let Ok((tree, _)) = self.parse(language, text, Deadline(None)) else { return description };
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

    /// Parses `text` and drops the tree, to measure the parser alone. Says whether there was one.
    pub fn parse_only(&mut self, language: &Language, text: &str, time: Duration) -> bool {
        self.parse(language, text, Deadline(Instant::now().checked_add(time))).is_ok()
    }

    /// The definitions in `text`. Whatever goes wrong is the outline's `shortfall`.
    pub fn read(&mut self, language: &'static Language, text: &str, limits: Limits) -> Outline {
        let deadline = Deadline(Instant::now().checked_add(limits.time));
        let mut findings = Findings::default();
        findings.regions.push(Region { language, bytes: 0..text.len() });
        let mut shortfall = None;
        'levels: for depth in 0..MAX_REGION_DEPTH {
            for region in mem::take(&mut findings.regions) {
                // What a rule hands on, such as a macro's arguments, need not be valid by itself.
                let is_fragment = depth > usize::from(matches!(language.parsing, Parsing::Host(_)));
                match self.read_region(&region, text, is_fragment, deadline, &mut findings) {
                    Err(Shortfall::TimedOut) => {
                        shortfall = Some(Shortfall::TimedOut);
                        break 'levels;
                    }
                    Err(other) if depth == 0 => shortfall = Some(other),
                    Err(_) if !is_fragment => shortfall = Some(Shortfall::PartlyParsed),
                    _ => {}
                }
            }
        }
        let outline = findings.into_outline(text, limits.max_symbols);
        Outline { shortfall: shortfall.or(outline.shortfall), ..outline }
    }

    fn read_region(
        &mut self,
        region: &Region,
        text: &str,
        is_fragment: bool,
        deadline: Deadline,
        findings: &mut Findings,
    ) -> Result<(), Shortfall> {
        if deadline.has_passed() {
            return Err(Shortfall::TimedOut);
        }
        let source = text.get(region.bytes.clone()).ok_or(Shortfall::Unparsed)?;
        if let Parsing::Host(regions) = region.language.parsing {
            let mut found = Findings { regions: regions(source), ..Findings::default() };
            // The markup between the scripts uses what they define.
            let mut at = 0;
            for script in &found.regions {
                words::scan(source, at..script.bytes.start, &mut found.uses);
                at = script.bytes.end;
            }
            words::scan(source, at..source.len(), &mut found.uses);
            findings.absorb(found, &region.bytes);
            return Ok(());
        }
        let (mut found, mut damage) = (Findings::default(), Vec::new());
        let whole = 0..source.len();
        let result = self
            .read_part(region.language, source, &whole, deadline, &mut found, &mut damage)
            .and_then(|()| {
                // A language with a rule for errors may have cut the text into pieces itself.
                let is_cut_up = !found.regions.is_empty()
                    && region.language.dispatch().is_some_and(Dispatch::has_rules_for_errors);
                if is_fragment || is_cut_up {
                    return Ok(());
                }
                self.read_past(damage, region.language, source, deadline, &mut found)
            });
        findings.absorb(found, &region.bytes);
        result
    }

    /// Reads what errors swallowed, and fails if much of `source` stays unread.
    fn read_past(
        &mut self,
        mut damage: Vec<Damage>,
        language: &'static Language,
        source: &str,
        deadline: Deadline,
        found: &mut Findings,
    ) -> Result<(), Shortfall> {
        if damage.is_empty() {
            return Ok(());
        }
        let mut budget = (source.len() * MAX_REREADINGS).max(MIN_REREAD_BYTES);
        let mut damaged = Vec::new();
        let mut recovered = Findings::default();
        while let Some(Damage { mut bytes, swallowed }) = damage.pop() {
            if let Some(part) = swallowed.filter(|part| part.len() <= budget) {
                budget -= part.len();
                let known = (recovered.entries.len(), damage.len());
                self.read_part(language, source, &part, deadline, &mut recovered, &mut damage)?;
                // No definition and no error proves nothing: PHP without its tag passes for HTML.
                if known != (recovered.entries.len(), damage.len()) {
                    bytes.end = part.start;
                }
            }
            damaged.push(bytes);
        }
        found.add_new(recovered);
        if damage::unread_bytes(&damaged, &found.entries) * 3 <= source.len() {
            return Ok(());
        }
        let is_empty = found.entries.is_empty() && found.regions.is_empty();
        Err(if is_empty { Shortfall::Unparsed } else { Shortfall::PartlyParsed })
    }

    /// Parses and walks one `part` of `text`, adding to `findings` and `damage`.
    fn read_part(
        &mut self,
        language: &'static Language,
        text: &str,
        part: &Range<usize>,
        deadline: Deadline,
        findings: &mut Findings,
        damage: &mut Vec<Damage>,
    ) -> Result<(), Shortfall> {
        let source = text.get(part.clone()).ok_or(Shortfall::Unparsed)?;
        let dispatch = language.dispatch().ok_or(Shortfall::Unparsed)?;
        let (tree, shown) = self.parse(language, source, deadline)?;
        let (mut found, result) = match walk(&tree, source, dispatch, deadline) {
            ControlFlow::Break(found) => (found, Err(Shortfall::TimedOut)),
            ControlFlow::Continue(found) => (found, Ok(())),
        };
        if let Cow::Owned(shown) = shown {
            words::scan_hidden(source, &shown, &mut found.uses);
        }
        findings.absorb(found, part);
        damage.extend(damage::find(&tree, source, part.start));
        result
    }

    /// The tree, and the text as the parser saw it.
    fn parse<'a>(
        &mut self,
        language: &Language,
        source: &'a str,
        deadline: Deadline,
    ) -> Result<(Tree, Cow<'a, str>), Shortfall> {
        let dispatch = language.dispatch().ok_or(Shortfall::Unparsed)?;
        self.parser.set_language(&dispatch.grammar).map_err(|_| Shortfall::Unparsed)?;
        let prepared = language.prepare.and_then(|prepare| prepare(source));
        let mut prepared = prepared.map_or(Cow::Borrowed(source), Cow::Owned);
        // Grammars take a zero byte for the end of the text.
        if prepared.contains('\0') {
            prepared = Cow::Owned(prepared.replace('\0', " "));
        }
        debug_assert_eq!(prepared.len(), source.len(), "{language:?} moved the text");
        let bytes = prepared.as_bytes();
        let mut progress = |_: &ParseState| {
            if deadline.has_passed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let mut input = |offset: usize, _| bytes.get(offset..).unwrap_or_default();
        let tree = self.parser.parse_with_options(&mut input, None, Some(options));
        tree.map(|tree| (tree, prepared)).ok_or_else(|| {
            // Otherwise the next file would resume this parse.
            self.parser.reset();
            if deadline.has_passed() { Shortfall::TimedOut } else { Shortfall::Unparsed }
        })
    }
}
