//! Locates the frames of a stack trace in the indexed files.
//!
//! A trace usually comes from another machine and an older version of the code. A frame's file is
//! therefore found by the end of its path, and its line by its function.

use itertools::Itertools;
use xerj_format::Outline;
use xerj_format::lookup::{FileEntry, FileSelector};
use xerj_proto::Symbol;

use super::definition_rules::is_function;
use super::ranked_passage::{RankedPassage, text_of};
use super::score::{Model, Score};
use super::stack_trace::Frame;
use crate::enclosing::enclosing_symbol;
use crate::file_lookup::{SuffixMatch, files_ending_like};
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::{Corpus, Result};

/// The maximum number of distinct frames that are looked up. Further ones count as outside.
const MAX_FRAMES: usize = 300;
/// The maximum number of files that are read for one frame.
const MAX_FILES_PER_FRAME: usize = 8;

/// Parts of paths that show that a file belongs to an installed library.
const LIBRARY_MARKERS: [&str; 10] = [
    "-packages",
    "/.cargo/",
    "/gems/",
    "/lib/python",
    "/pkg/mod/",
    "/rustc/",
    "/usr/include/",
    "/usr/l",
    "node:",
    "node_modules",
];

/// Returns the passage of each frame that lies in the scopes, in the order of the frames.
pub(super) fn locate<'a>(
    scopes: &[FolderScope<'a>],
    frames: &[Frame],
) -> Result<Vec<RankedPassage<'a>>> {
    let located = try_map(frames.iter().take(MAX_FRAMES), |frame| {
        scopes.iter().find_map(|scope| locate_frame(scope, frame).transpose()).transpose()
    })?;
    Ok(located.into_iter().flatten().collect())
}

/// Puts the frames before the other passages, and gives them higher scores.
pub(super) fn put_first<'a>(frames: Vec<RankedPassage<'a>>, ranked: &mut Vec<RankedPassage<'a>>) {
    let mut cited: Vec<RankedPassage<'a>> = Vec::new();
    for frame in frames {
        match cited.iter_mut().find(|other| other.is_same_as(&frame)) {
            Some(other) if other.best_lines == frame.best_lines => {}
            Some(other) => other.best_lines.extend(frame.frame_line),
            None => cited.push(frame),
        }
    }
    let mut score = ranked.first().map_or(0.0, |best| best.score.value());
    ranked.retain(|passage| !cited.iter().any(|frame| frame.is_same_as(passage)));
    for frame in cited.iter_mut().rev() {
        score += 1.0;
        frame.score.adjust_to("a frame of the stack trace", score);
    }
    ranked.splice(0..0, cited);
}

fn locate_frame<'a>(scope: &FolderScope<'a>, frame: &Frame) -> Result<Option<RankedPassage<'a>>> {
    if frame.path.is_empty() {
        let Some(name) = frame.function.last() else { return Ok(None) };
        let files = scope.corpus.index.files(FileSelector::Defines(name), &scope.filter)?;
        return only_match(scope.corpus, files, frame, Evidence::QualifiedFunction);
    }
    let matches = files_ending_like(scope, &frame.path)?;
    let Some(SuffixMatch { components, is_whole, .. }) = matches.first() else { return Ok(None) };
    let path = frame.path.replace('\\', "/");
    let is_library = LIBRARY_MARKERS.iter().any(|marker| path.contains(marker));
    let evidence = match (components, is_whole, is_library) {
        (1, _, true) => return Ok(None),
        (_, true, _) if matches.len() == 1 => Evidence::Path,
        _ => Evidence::Function,
    };
    let files = matches.into_iter().map(|found| found.file).collect();
    only_match(scope.corpus, files, frame, evidence)
}

/// What a file must have in order to be taken for that of a frame.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Evidence {
    /// Its path is enough.
    Path,
    /// It must define the frame's function.
    Function,
    /// It must define that function in the class or namespace that the frame names.
    QualifiedFunction,
}

/// Returns the frame's passage, if exactly one of the files fits the frame.
fn only_match<'a>(
    corpus: &'a Corpus,
    files: Vec<FileEntry>,
    frame: &Frame,
    evidence: Evidence,
) -> Result<Option<RankedPassage<'a>>> {
    if files.len() > MAX_FILES_PER_FRAME {
        return Ok(None);
    }
    let mut fitting = Vec::new();
    for file in files {
        let record = corpus.index.file(file.key)?;
        let outline = record.outline()?;
        let function = function_of(&outline, frame, evidence);
        if function.is_none() && evidence != Evidence::Path {
            continue;
        }
        let text = record.text()?;
        let line = present_line(frame, function, &text, record.first_line);
        let passage = outline.passages.iter().find(|passage| passage.end_line >= line);
        let Some(passage) = passage.or(outline.passages.last()) else { continue };
        let line = line.clamp(passage.start_line, passage.end_line);
        let mut hit =
            RankedPassage::new(corpus, &file.path, &outline, passage, Score::new(Model::Question));
        let symbol = function.or_else(|| enclosing_symbol(&outline.symbols, line));
        hit.symbol = symbol.map(Symbol::qualified_name);
        text_of(passage, &text).clone_into(&mut hit.text);
        hit.best_lines = vec![line];
        hit.frame_line = Some(line);
        fitting.push(hit);
    }
    Ok(fitting.into_iter().exactly_one().ok())
}

/// Returns the definition of the frame's function. Among several, it prefers the one in the class
/// that the frame names, then the one around the frame's line, and then the nearest.
fn function_of<'a>(outline: &'a Outline, frame: &Frame, evidence: Evidence) -> Option<&'a Symbol> {
    let (name, qualifiers) = frame.function.split_last()?;
    let is_in_class = |symbol: &Symbol| {
        qualifiers.last().is_none_or(|class| symbol.container.rsplit('.').next() == Some(class))
    };
    let named = outline.symbols.iter().filter(|symbol| {
        symbol.name == *name
            && symbol.kind != "prototype"
            && (evidence != Evidence::QualifiedFunction
                || (is_in_class(symbol) && is_function(symbol)))
    });
    let line = frame.line.unwrap_or(0);
    let distance = |symbol: &Symbol| line.abs_diff(line.clamp(symbol.start_line, symbol.end_line));
    named.min_by_key(|symbol| {
        (!is_in_class(symbol), distance(symbol), symbol.end_line - symbol.line)
    })
}

/// Returns the line at which a frame is now: the one with its source text, or else its own line if
/// that is still in its function, or else the function's first line.
fn present_line(frame: &Frame, function: Option<&Symbol>, text: &str, first_line: u32) -> u32 {
    let is_in_function = |line: &u32| {
        function.is_none_or(|symbol| (symbol.start_line..=symbol.end_line).contains(line))
    };
    let same_source = (first_line..).zip(text.lines()).filter(|(number, line)| {
        is_in_function(number) && !frame.source.is_empty() && line.trim() == frame.source
    });
    let nearest = same_source
        .map(|(number, _)| number)
        .min_by_key(|number| number.abs_diff(frame.line.unwrap_or(0)));
    nearest
        .or(frame.line.filter(is_in_function))
        .or(function.map(|symbol| symbol.line))
        .unwrap_or(first_line)
}
