//! Renders the reply of `find`, dividing one budget among its passages.

use std::cmp::Reverse;

use xerj_api::ReplyTo;

use super::other_languages::offset_of_match;
use crate::hit_tables;
use crate::path_list::PathList;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::{Excerpt, clip_around, dedented, lines_of, split_budget};
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, location_column, shorten};
use crate::render::{Audience, Render, RenderedReply, printed_size};
use crate::tools::find::{FindHit, FindRequest, FrameCounts};

const DEFAULT_HITS: usize = 5;
const BYTES_PER_HIT: usize = 790;

/// The maximum number of query words that are looked for when a long line is cut. The longest words
/// are used, because they are the most specific.
const MAX_QUERY_WORDS: usize = 12;

/// A hit that is ready to print, and whose excerpt can still be shortened.
struct RenderedPassage {
    heading: Vec<String>,
    excerpt: Excerpt,
}

impl RenderedPassage {
    /// Returns the smallest printed size of the passage, including the empty line that follows it.
    fn min_size(&self) -> usize {
        printed_size(&self.heading) + self.excerpt.min_size() + 1
    }
}

impl Render for FindRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut notes: Vec<_> = listing::suggestions(reply).into_iter().collect();
        notes.extend(hit_tables::notes(&reply.summary.tables, folders, audience));
        notes.extend(reply.summary.path_warning.clone());
        notes.extend(folders.notes(AnswerBasis::AllText));
        notes.extend(
            reply.summary.words_only.iter().map(|cause| format!("ranked mainly by words: {cause}")),
        );
        notes.extend(
            reply.summary.weak.iter().map(|reason| format!("the first hit is weak: {reason}")),
        );
        notes.extend(reply.summary.frames.map(|FrameCounts { inside, outside }| {
            format!("stack frames: {inside} here, innermost first, and {outside} elsewhere")
        }));
        if reply.hits.is_empty() {
            notes.insert(0, nothing_found(self, audience));
            return RenderedReply { body: Vec::new(), notes };
        }
        let budget =
            audience.budget_for_excerpts(reply.hits.len().max(DEFAULT_HITS) * BYTES_PER_HIT);
        let mut remaining = bytes_for_hits(budget, &notes);
        let width = (remaining / reply.hits.len() / 3).clamp(120, 2_000);
        let words = query_words(&self.query);

        let mut passages = Vec::new();
        for hit in &reply.hits {
            let passage = render_passage(hit, folders, &words, width);
            if passage.min_size() > remaining && !passages.is_empty() {
                break;
            }
            remaining = remaining.saturating_sub(passage.min_size());
            passages.push(passage);
        }
        let extra_size = |RenderedPassage { excerpt, .. }: &RenderedPassage| {
            excerpt.full_size() - excerpt.min_size()
        };
        let extra_sizes: Vec<_> = passages.iter().map(extra_size).collect();
        let shares = split_budget(&extra_sizes, remaining);
        let mut body = Vec::new();
        for (RenderedPassage { heading, excerpt }, share) in passages.iter().zip(&shares) {
            body.extend(heading.iter().cloned());
            body.extend(excerpt.within(excerpt.min_size() + share));
            body.push(String::new());
        }

        let shown = passages.len();
        let mut totals = listing::totals(reply, shown, "passage");
        totals += &match audience.more_tokens(budget).filter(|_| shown < reply.hits.len()) {
            Some(argument) => format!("; {argument} for more"),
            None => listing::more_hint(reply, shown, budget, audience),
        };
        if shares != extra_sizes {
            totals += &format!("; {} gives the lines at …", audience.tool("read"));
        }
        notes.insert(0, totals);
        RenderedReply { body, notes }
    }
}

/// Prepares a hit for printing. A line longer than `width` is cut around the first of `words` that
/// it contains.
fn render_passage(
    hit: &FindHit,
    folders: SearchedFolders<'_>,
    words: &[String],
    width: usize,
) -> RenderedPassage {
    let location = format!("{}:{}-{}", folders.path(hit), hit.start_line, hit.end_line);
    let mut heading = vec![columns([
        Some(location),
        location_column(&hit.location),
        hit.symbol.as_deref().map(shorten),
        hit.frame_line.map(|line| format!("(frame at line {line})")),
    ])];
    let steps = hit.explanation.iter();
    heading.extend(steps.map(|step| format!("  score {:.3}  {}", step.score, step.reason)));
    let clip = |line: &str| {
        let is_long = line.chars().count() > width;
        let offset = is_long.then(|| offset_of_match(line, words)).flatten();
        clip_around(line, offset.unwrap_or(0), width)
    };
    let lines: Vec<_> = lines_of(&hit.text).collect();
    let lines: Vec<_> = dedented(&lines).into_iter().map(clip).collect();
    RenderedPassage { heading, excerpt: Excerpt::new(hit.start_line, &lines, &hit.best_lines) }
}

/// Returns the longest words of the query in lower case, with the longest first.
fn query_words(query: &str) -> Vec<String> {
    let words = query.split(|character: char| !character.is_alphanumeric() && character != '_');
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    words.into_iter().take(MAX_QUERY_WORDS).map(str::to_ascii_lowercase).collect()
}

fn nothing_found(request: &FindRequest, audience: Audience) -> String {
    let path = PathList::from(&request.path).joined();
    let exclude = PathList::from(&request.exclude).joined();
    format!(
        "no passage matches{}; try other words, {} for part of a word, or {} for what is here",
        listing::filter_description(
            &[("path", &path), ("exclude", &exclude), ("language", &request.language)],
            audience
        ),
        audience.tool("grep"),
        audience.tool("map"),
    )
}

#[cfg(test)]
mod tests {
    use xerj_api::Reply;

    use super::*;

    fn hit(text: &str) -> FindHit {
        FindHit {
            path: "shop/tax.py".to_owned(),
            start_line: 9,
            end_line: 8 + lines_of(text).count() as u32,
            text: text.to_owned(),
            symbol: Some("Tax.total".to_owned()),
            best_lines: vec![70, 40],
            ..FindHit::default()
        }
    }

    fn text(hits: Vec<FindHit>, audience: Audience) -> String {
        let request = FindRequest { query: "the needle".into(), ..FindRequest::default() };
        request.render(&Reply::new(hits, 31), audience).to_string()
    }

    #[test]
    fn a_passage_is_cited_and_numbered() {
        let expected = "shop/tax.py:9-11  Tax.total\n 9  def total():\n10\n11      pass\n\n\
                        1 of 31 passages; --limit 2 for more";
        assert_eq!(
            text(vec![hit("    def total():\r\n\r\n        pass")], Audience::TERMINAL),
            expected
        );
    }

    #[test]
    fn long_passages_share_the_budget_and_keep_their_best_lines() {
        let long = hit(&["a line of some forty characters, or near"; 90].join("\n"));
        let default_reply = text(vec![long.clone(); 5], Audience::AGENT);
        assert!((3_400..4_000).contains(&default_reply.len()), "{}", default_reply.len());
        for kept in ["\n 9  a", "\n40  a", "\n70  a"] {
            assert_eq!(default_reply.matches(kept).count(), 5, "{default_reply}");
        }
        assert!(
            default_reply
                .ends_with("5 of 31 passages; limit=10 for more; xerj_read gives the lines at …")
        );

        assert!(text(vec![long.clone(); 10], Audience::AGENT).len() > 7_000);
        assert!(text(vec![long.clone(); 1_000], Audience::AGENT).len() < 24_000);
        let small = text(vec![long; 5], Audience::AGENT.with_max_tokens(Some(100)));
        assert!(small.len() <= 400 && small.contains("max_tokens=500 for more"), "{small}");
    }

    #[test]
    fn a_long_line_is_cut_around_the_query() {
        let text = text(vec![hit(&format!("{0} Needle {0}", "é".repeat(3_000)))], Audience::AGENT);
        assert!(text.contains("é Needle é") && text.len() < 4_000, "{text}");
    }

    #[test]
    fn no_passage_is_no_dead_end() {
        assert_eq!(
            text(Vec::new(), Audience::AGENT),
            "no passage matches; try other words, xerj_grep for part of a word, or xerj_map for \
             what is here"
        );
    }
}
