//! `xerj grep`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use regex::RegexBuilder;
use xerj_api::GrepRequest;
use xerj_render::{Reader, Render};

use super::{CodeArgs, NarrowingArgs, ask, limit_parser, located, located_if_given, painter};
use crate::output;
use crate::usage::UsageError;

const EXAMPLES: &str = "Examples:
  xerj grep 'fn \\w+_segments' src
  xerj grep -Fi 'total(' -g '*.py' -g '!tests' -C 2

Exit codes: 0 a line matched; 1 none did; 2 an error.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// In ripgrep's syntax
    #[arg(required_unless_present = "regexp")]
    pattern: Option<String>,
    /// Only this file, folder or glob
    #[arg(value_name = "PATH")]
    place: Option<String>,
    /// The pattern, for one that starts with a dash
    #[arg(long, short = 'e', value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Option<String>,
    /// The pattern is plain text
    #[arg(long, short = 'F', alias = "fixed-strings")]
    literal: bool,
    /// Letters match in either case
    #[arg(long, short)]
    ignore_case: bool,
    /// Match only whole words
    #[arg(long, short, alias = "word-regexp")]
    word: bool,
    /// List the files, on a terminal with their counts
    #[arg(long, short = 'l', alias = "files-with-matches")]
    files_only: bool,
    /// Lines to show before and after each hit
    #[arg(long, short = 'C', value_name = "N")]
    context: Option<usize>,
    /// Only files that match, or with ! in front not those; may be repeated
    #[arg(long, short)]
    glob: Vec<String>,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    /// How many hits [default: 50]
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    limit: Option<usize>,
    /// Changes nothing: lines are always numbered, and folders searched
    #[arg(short = 'n', short_alias = 'r', hide = true, action = clap::ArgAction::Count)]
    habit: u8,
    #[command(flatten)]
    code: CodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut words =
        [&args.regexp, &args.pattern, &args.place, &args.narrowing.path].into_iter().flatten();
    let (Some(pattern), place, None) = (words.next(), words.next(), words.next()) else {
        bail!(UsageError("give one path; for several, write a glob such as '{src,docs}'"));
    };
    let target = args.code.target.open()?;
    let wanted = args.glob.iter().filter(|glob| !glob.starts_with('!')).map(String::as_str);
    let unwanted = args.glob.iter().filter_map(|glob| glob.strip_prefix('!'));
    let exclude = match (any_of(unwanted.collect()), &args.narrowing.exclude) {
        (Some(_), Some(_)) => bail!(UsageError("give --exclude or -g '!GLOB', and not both")),
        (glob, exclude) => glob.or(exclude.clone()).map(|exclude| located(&target, &exclude)),
    };
    let path = match (located_if_given(&target, place), any_of(wanted.collect())) {
        // As in ripgrep, a file that is named is searched whatever the globs say.
        (Some(file), Some(_)) if Path::new(&file).is_file() => Some(file),
        (Some(folder), Some(glob)) => Some(format!("{}/**/{glob}", folder.trim_end_matches('/'))),
        (place, glob) => place.or(located_if_given(&target, glob.as_ref())),
    };
    let pattern = match (args.word, args.literal) {
        (false, _) => pattern.clone(),
        (true, false) => as_whole_word(pattern),
        (true, true) => as_whole_word(&regex::escape(pattern)),
    };
    let request = GrepRequest {
        pattern,
        literal: args.literal && !args.word,
        ignore_case: args.ignore_case,
        files_only: args.files_only,
        path,
        exclude,
        language: args.narrowing.language.clone(),
        context: args.context,
        limit: args.limit,
    };
    let reply = ask(&target, &request)?;
    if args.code.form.json {
        output::print_json(&reply)?;
    } else {
        // Only hits go to stdout, so that a pipe can count them.
        let mut page = request.render(&reply, Reader::TERMINAL);
        if args.files_only && !io::stdout().is_terminal() {
            let path = |line: &String| line.rsplit_once(':').map_or(&**line, |it| it.0).to_owned();
            page.body = page.body.iter().map(path).collect();
        }
        let mut painter = painter(&reply, args.code.form.color);
        let source =
            if request.literal { regex::escape(&request.pattern) } else { request.pattern };
        let sought = RegexBuilder::new(&source).case_insensitive(args.ignore_case).build();
        painter.sought = sought.ok().filter(|_| !args.files_only);
        painter.print(&page.body, &[])?;
        page.notes.iter().for_each(|line| output::note(line));
    }
    Ok(ExitCode::from(u8::from(reply.hits.is_empty())))
}

fn as_whole_word(pattern: &str) -> String {
    format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")
}

/// One glob for several. One without a folder holds at any depth, whatever the others are.
fn any_of(globs: Vec<&str>) -> Option<String> {
    let anywhere = |glob: &&str| match glob.trim_end_matches('/') {
        glob if glob.contains('/') => glob.to_owned(),
        glob => format!("**/{glob}"),
    };
    match globs[..] {
        [] => None,
        [only] => Some(only.to_owned()),
        _ => Some(format!("{{{}}}", globs.iter().map(anywhere).collect::<Vec<_>>().join(","))),
    }
}
