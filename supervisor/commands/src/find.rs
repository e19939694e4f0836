//! `xerj find`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use xerj_api::{FindHit, FindRequest, Reply};
use xerj_client::through_restarts;

use crate::output::{self, units};
use crate::target::{Target, TargetArgs};
use crate::usage::UsageError;

const MAX_LIMIT: u16 = 10_000;

/// A longer line is minified or generated, and would fill the screen.
const MAX_LINE_CHARS: usize = 300;

const EXAMPLES: &str = "Examples:
  xerj find \"how is the cookie signed\"       in the enclosing repository
  xerj find parse_header --folder ~/src/shop
  xerj find \"retry policy\" --index shop-docs --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A question, names, or a pasted error
    #[arg(required = true)]
    words: Vec<String>,
    /// How many passages [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_LIMIT)))]
    limit: Option<u16>,
    /// Print the reply as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let request = FindRequest {
        query: args.words.join(" "),
        limit: args.limit.map(usize::from),
        ..FindRequest::default()
    };
    if request.query.trim().is_empty() {
        bail!(UsageError("the query is empty; give some words, as in `xerj find \"open a file\"`"));
    }
    let Target { client, index } = args.target.open()?;
    let reply = through_restarts(|| client.ask(&index, &request))?;
    if args.json {
        output::print_json(&reply)?;
    } else {
        output::print(&render(&reply))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn render(reply: &Reply<FindHit>) -> Vec<String> {
    let Some(first) = reply.hits.first() else {
        return vec!["no passage matches; try fewer or other words".to_owned()];
    };
    // A path is relative to its folder, so among several folders it does not name a file.
    let spans_indices = reply.hits.iter().any(|hit| hit.index != first.index);
    let mut lines = Vec::new();
    for hit in &reply.hits {
        lines.push(heading(hit, spans_indices));
        let width = hit.end_line.to_string().len();
        for (text, number) in hit.text.lines().zip(u64::from(hit.start_line)..) {
            lines.push(format!("{number:>width$}  {}", clipped(text)).trim_end().to_owned());
        }
        lines.push(String::new());
    }
    lines.push(totals(reply.hits.len() as u64, reply.total));
    lines
}

fn heading(hit: &FindHit, names_index: bool) -> String {
    let parts = [
        Some(format!("{}:{}-{}", hit.path, hit.start_line, hit.end_line)),
        hit.symbol.as_deref().map(clipped),
        names_index.then(|| format!("[{}]", hit.index)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn clipped(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

fn totals(shown: u64, total: u64) -> String {
    let line = format!("{shown} of {}", units::count(total.max(shown), "passage"));
    let next_limit = (shown * 2).min(total).min(u64::from(MAX_LIMIT));
    if next_limit > shown { format!("{line}; --limit {next_limit} for more") } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit(index: &str, text: &str) -> FindHit {
        FindHit {
            index: index.to_owned(),
            path: "shop/tax.py".to_owned(),
            start_line: 9,
            end_line: 11,
            text: text.to_owned(),
            symbol: Some("Tax.total".to_owned()),
            ..FindHit::default()
        }
    }

    #[test]
    fn a_passage_is_cited_and_numbered() {
        let reply = Reply::new(vec![hit("a", "def total():\r\n\r\n    pass\r\n")], 31);
        let expected = [
            "shop/tax.py:9-11  Tax.total",
            " 9  def total():",
            "10",
            "11      pass",
            "",
            "1 of 31 passages; --limit 2 for more",
        ];
        assert_eq!(render(&reply), expected);
    }

    #[test]
    fn several_folders_are_told_apart_and_long_lines_clipped() {
        let lines = render(&Reply::new(vec![hit("a", &"é".repeat(999)), hit("b", "x")], 2));
        assert_eq!(lines[0], "shop/tax.py:9-11  Tax.total  [a]");
        assert_eq!(lines[1].chars().count(), 4 + MAX_LINE_CHARS + 1);
        assert_eq!(lines.last().unwrap(), "2 of 2 passages");
    }
}
