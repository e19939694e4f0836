//! JSON Lines and JSON arrays: each object is a row.

mod flatten;

use std::io;

use serde::de::IgnoredAny;
use xerj_input::{Input, Result};

use self::flatten::Columns;
use crate::tally::Tally;
use crate::window::Window;
use crate::{Format, Grid, Sheet, has_mute_name};

pub(crate) const ARRAY: Format =
    Format { name: "json", is_text: true, claims: claims_array, read: read_array };

pub(crate) const LINES: Format =
    Format { name: "jsonl", is_text: true, claims: claims_lines, read: read_lines };

const LINES_EXTENSIONS: &[&str] = &["jsonl", "ndjson", "jsonlines", "ldjson"];

fn is_named(input: &Input<'_>) -> bool {
    input.has_extension(&["json"]) || input.has_extension(LINES_EXTENSIONS)
}

/// The decoded head, if the name allows JSON.
fn head(input: &Input<'_>, opening: u8) -> Option<String> {
    let mut start = input.head().iter().take(8);
    let is_open = is_named(input) || (has_mute_name(input) && start.any(|byte| *byte == opening));
    is_open.then(|| xerj_input::decode(input.head()))?
}

fn is_object(json: &[u8]) -> bool {
    json.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(json).is_ok()
}

fn claims_array(input: &Input<'_>) -> bool {
    let has_only_objects = |head: &str| -> io::Result<bool> {
        let mut window = Window::new(head.as_bytes())?;
        if !enter_array(&mut window)? || !window.ahead().starts_with(b"{") {
            return Ok(false);
        }
        while let Some(length) = Element::default().length(window.ahead()).filter(|end| *end > 0) {
            let element = window.ahead()[..length].trim_ascii();
            let is_row = element.starts_with(b"{") || element == b"null";
            if !is_row || !(is_named(input) || is_object(element)) {
                return Ok(false);
            }
            window.advance(length)?;
            skip_filler(&mut window)?;
        }
        // An array on each line is JSON Lines, but not of objects.
        Ok(window
            .ahead()
            .strip_prefix(b"]")
            .is_none_or(|rest| !rest.trim_ascii().starts_with(b"[")))
    };
    head(input, b'[').is_some_and(|head| has_only_objects(&head).unwrap_or(false))
}

fn claims_lines(input: &Input<'_>) -> bool {
    let Some(head) = head(input, b'{') else { return false };
    let mut lines = head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    if input.has_extension(LINES_EXTENSIONS) {
        return lines.any(|line| line.starts_with('{'));
    }
    lines.next().is_some_and(|line| is_object(line.as_bytes()))
        && lines.next().is_some_and(|line| line.starts_with('{'))
}

fn read_lines(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let (mut window, mut objects) = (Window::of_input(input)?, Objects::start(grid)?);
    skip_filler(&mut window)?;
    while !window.ahead().is_empty() {
        let length = window.line_length();
        if window.is_cut_at(length) {
            window.note_oversized();
            window.skip_line()?;
        } else {
            objects.add(window.line(), &window.ahead()[..length])?;
            window.advance(length)?;
        }
        skip_filler(&mut window)?;
    }
    objects.finish(&window);
    Ok(())
}

fn read_array(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let (mut window, mut objects) = (Window::of_input(input)?, Objects::start(grid)?);
    enter_array(&mut window)?;
    while !matches!(window.ahead(), [] | [b']', ..]) {
        let mut element = Element::default();
        let mut length = element.length(window.ahead());
        if length.is_none() && window.is_cut_at(window.ahead().len()) {
            window.note_oversized();
            while length.is_none() && !window.ahead().is_empty() {
                window.advance(window.ahead().len())?;
                length = element.length(window.ahead());
            }
        } else {
            objects
                .add(window.line(), &window.ahead()[..length.unwrap_or(window.ahead().len())])?;
        }
        window.advance(length.unwrap_or(window.ahead().len()))?;
        skip_filler(&mut window)?;
    }
    let is_closed = !window.ahead().is_empty();
    window.advance(usize::from(is_closed))?;
    skip_filler(&mut window)?;
    let line = window.line();
    if !is_closed {
        objects.grid.omit(format!("its array is cut short on line {line}, so rows may be missing"));
    } else if !window.ahead().is_empty() {
        objects.grid.omit(format!("what follows its array, from line {line}, is text only"));
    }
    objects.finish(&window);
    Ok(())
}

fn enter_array(window: &mut Window<'_>) -> io::Result<bool> {
    skip_filler(window)?;
    let is_array = window.ahead().starts_with(b"[");
    window.advance(usize::from(is_array))?;
    skip_filler(window)?;
    Ok(is_array)
}

/// White space, commas, comments, Markdown's fences, and the byte order marks of joined files.
fn skip_filler(window: &mut Window<'_>) -> io::Result<()> {
    loop {
        window.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | 0x1A))?;
        match window.ahead() {
            [b'/', b'/', ..] | [b'#' | b'`', ..] => window.skip_line()?,
            [0xEF, 0xBB, 0xBF, ..] => window.advance(3)?,
            _ => return Ok(()),
        }
    }
}

/// Gives objects to a grid, and counts what is none.
struct Objects<'a> {
    grid: &'a mut dyn Grid,
    columns: Columns,
    broken: Tally,
}

impl<'a> Objects<'a> {
    fn start(grid: &'a mut dyn Grid) -> Result<Self> {
        grid.sheet(Sheet { name: "", columns: Some(&[]) })?;
        Ok(Self { grid, columns: Columns::default(), broken: Tally::default() })
    }

    fn add(&mut self, line: u64, json: &[u8]) -> Result<()> {
        let json = json.trim_ascii_end();
        let json = json.strip_suffix(b",").unwrap_or(json);
        if json != b"null" && !self.try_add(line, json)? && !self.try_add(line, &mended(json))? {
            self.broken.add_line(line, json);
        }
        Ok(())
    }

    fn try_add(&mut self, line: u64, json: &[u8]) -> Result<bool> {
        match str::from_utf8(json).ok().and_then(|json| self.columns.cells(json, self.grid)) {
            Some(cells) => self.grid.row(line, &cells).map(|()| true),
            None => Ok(false),
        }
    }

    fn finish(self, window: &Window<'_>) {
        window.report(self.grid);
        if let Some(rows) = self.broken.cite("line") {
            self.grid.omit(format!("what is not a valid JSON object is text only: {rows}"));
        }
    }
}

/// Quotes the `NaN` and `Infinity` that Python writes, and drops commas before a closing bracket.
fn mended(json: &[u8]) -> Vec<u8> {
    let (mut strings, mut mended, mut rest) = (Strings::default(), Vec::new(), json);
    while let [byte, after @ ..] = rest {
        let is_bare = !strings.has(*byte);
        let mut words = [&b"NaN"[..], b"Infinity", b"-Infinity"].into_iter();
        if is_bare && let Some(word) = words.find(|word| rest.starts_with(word)) {
            mended.extend([b"\"", word, b"\""].concat());
            rest = &rest[word.len()..];
            continue;
        }
        if !(is_bare && *byte == b',' && matches!(after.trim_ascii_start(), [b'}' | b']', ..])) {
            mended.push(*byte);
        }
        rest = after;
    }
    mended
}

/// Follows JSON byte by byte, to tell which are in strings.
#[derive(Default)]
struct Strings {
    is_inside: bool,
    is_escaped: bool,
}

impl Strings {
    fn has(&mut self, byte: u8) -> bool {
        let was_inside = self.is_inside;
        self.is_inside ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = was_inside && byte == b'\\' && !self.is_escaped;
        was_inside || self.is_inside
    }
}

/// Finds the end of an array's element, valid or not, so that one fault costs one row.
#[derive(Default)]
struct Element {
    strings: Strings,
    depth: u64,
}

impl Element {
    /// `None` if it goes on; the next call then takes the bytes that follow.
    fn length(&mut self, bytes: &[u8]) -> Option<usize> {
        for (at, byte) in bytes.iter().enumerate() {
            match byte {
                _ if self.strings.has(*byte) => {}
                b'{' | b'[' => self.depth += 1,
                b',' | b']' if self.depth == 0 => return Some(at),
                b'}' | b']' if self.depth <= 1 => return Some(at + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}
