//! Locates the frames of a stack trace in the indexed files.
//!
//! A trace usually comes from another machine and an older version of the code. A frame's file is
//! therefore found by the end of its path, and its line by its function.

use itertools::Itertools;
use xerj_format::Outline;
use xerj_format::lookup::{FileEntry, FileSelector};
use xerj_proto::Symbol;
use xerj_proto::path::{file_name, folder_of};
use xerj_resolve::enclosing_symbol;

use super::definition_rules::is_function;
use super::ranked_passage::{RankedPassage, text_of};
use super::score::{Model, Score};
use super::stack_trace::Frame;
use crate::file_lookup::{SuffixMatch, files_ending_like};
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::{Corpus, Result};

/// The maximum number of distinct frames that are looked up. Further ones count as outside.
const MAX_FRAMES: usize = 300;
/// The maximum number of files that are read for one frame.
const MAX_FILES_PER_FRAME: usize = 8;

/// Parts of paths that show that a file belongs to an installed library or to a runtime.
const LIBRARY_MARKERS: [&str; 11] = [
    "-packages/",
    "/.cargo/",
    "/gems/",
    "/lib/python",
    "/pkg/mod/",
    "/rustc/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/go/",
    "node:",
    "node_modules/",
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

/// Looks for the frame's function in its file, then in the files beside that one, and at last takes
/// the frame's line on trust.
fn locate_frame<'a>(scope: &FolderScope<'a>, frame: &Frame) -> Result<Option<RankedPassage<'a>>> {
    let corpus = scope.corpus;
    let definers = |is_wanted: &dyn Fn(&str) -> bool| -> Result<Vec<FileEntry>> {
        let Some(name) = frame.function.last() else { return Ok(Vec::new()) };
        let mut files = corpus.index.files(FileSelector::Defines(name), &scope.filter)?;
        files.retain(|file| is_wanted(&file.path));
        Ok(files)
    };
    if frame.path.is_empty() {
        let files = definers(&|path| FileRole::of(path) == FileRole::Source)?;
        return only_match(corpus, &files, frame, Evidence::QualifiedFunction);
    }
    let matches = files_ending_like(scope, &frame.path)?;
    let Some(&SuffixMatch { components, is_whole, .. }) = matches.first() else { return Ok(None) };
    if is_in_other_library(&frame.path, components, corpus) {
        return Ok(None);
    }
    let files = matches.into_iter().map(|found| found.file).collect_vec();
    let in_file = only_match(corpus, &files, frame, Evidence::Function)?;
    let ([file], None) = (&files[..], &in_file) else { return Ok(in_file) };
    if !is_whole && (components < 2 || frame.package.is_empty()) {
        return Ok(None);
    }
    let beside = definers(&|path| folder_of(path) == folder_of(&file.path))?;
    match only_match(corpus, &beside, frame, Evidence::QualifiedFunction)? {
        None => only_match(corpus, &files, frame, Evidence::Path),
        moved => Ok(moved),
    }
}

/// Returns whether a path, whose last `components` an indexed file shares, lies in an installed
/// library that is not the indexed project itself.
fn is_in_other_library(path: &str, components: usize, corpus: &Corpus) -> bool {
    let path = path.replace('\\', "/");
    let parent = path.rsplit('/').nth(components).unwrap_or_default();
    let is_installed_whole =
        ["-packages", ".egg", "node_modules"].iter().any(|end| parent.ends_with(end));
    LIBRARY_MARKERS.iter().any(|marker| path.contains(marker))
        && !is_installed_whole
        && !is_project_name(parent, corpus)
}

/// Returns whether the name of a package, which may have a version, starts like that of the folder.
fn is_project_name(package: &str, corpus: &Corpus) -> bool {
    let first_word = |name: &str| name.split(['-', '_', '@', '.']).next().map(str::to_lowercase);
    first_word(package) == first_word(file_name(&corpus.folder.root))
}

/// What a file must have in order to be taken for that of a frame.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Evidence {
    /// It must have the frame's line, and mention the frame's function if there is one.
    Path,
    /// It must define the frame's function.
    Function,
    /// It must define that function in the class or the module that the frame names.
    QualifiedFunction,
}

/// Returns the frame's passage, if exactly one of the files fits the frame.
fn only_match<'a>(
    corpus: &'a Corpus,
    files: &[FileEntry],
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
        let qualifier = frame.function.iter().nth_back(1);
        let is_qualified = |symbol: &&Symbol| {
            let is_module = |name: &String| {
                file.path.split(['/', '.']).any(|part| part == name)
                    || is_project_name(name, corpus)
            };
            is_function(symbol)
                && qualifier.is_none_or(|name| {
                    is_member_of(symbol, name) || (symbol.container.is_empty() && is_module(name))
                })
        };
        let function = function_of(&outline, frame)
            .filter(|symbol| evidence != Evidence::QualifiedFunction || is_qualified(symbol));
        if function.is_none() && evidence != Evidence::Path {
            continue;
        }
        let text = record.text()?;
        let line = present_line(frame, function, &text, record.first_line);
        let passage = outline.passages.iter().find(|passage| passage.end_line >= line);
        let is_mentioned = |name: &String| function.is_some() || text.contains(name);
        let fits = text.contains(&frame.package) && frame.function.last().is_none_or(is_mentioned);
        let Some(passage) = passage.filter(|_| fits) else { continue };
        let line = line.max(passage.start_line);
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

fn is_member_of(symbol: &Symbol, class: &str) -> bool {
    symbol.container.rsplit('.').next() == Some(class)
}

/// Returns the definition of the frame's function. Among several, it prefers a function to a class,
/// then the one in the class that the frame names, and then the one nearest to the frame's line.
fn function_of<'a>(outline: &'a Outline, frame: &Frame) -> Option<&'a Symbol> {
    let (name, qualifiers) = frame.function.split_last()?;
    // .NET names the accessors of a property after it.
    let property = name.strip_prefix("get_").or(name.strip_prefix("set_"));
    let named = outline.symbols.iter().filter(|symbol| {
        (symbol.name == *name && symbol.kind != "prototype")
            || (Some(&*symbol.name) == property && symbol.kind == "property")
    });
    let line = frame.line.unwrap_or(0);
    named.min_by_key(|symbol| {
        let is_in_class = qualifiers.last().is_none_or(|class| is_member_of(symbol, class));
        let distance = line.abs_diff(line.clamp(symbol.start_line, symbol.end_line));
        (!is_function(symbol), !is_in_class, distance, symbol.end_line - symbol.line)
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
