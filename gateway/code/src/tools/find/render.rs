//! `find`: passages that share one budget.

use std::cmp::Reverse;

use xerj_api::ReplyTo;

use crate::render::excerpt::{Excerpt, clip_around, dedented, lines_of, shares};
use crate::render::folders::{Basis, Folders};
use crate::render::listing::{
    columns, place, short, {self},
};
use crate::render::reader::room;
use crate::render::{Page, Reader, Render, size};
use crate::tools::find::{FindHit, FindRequest};

const USUAL_HITS: usize = 5;
const BYTES_PER_HIT: usize = 790;

/// A long line is cut around one of the query's words, of which the longest say most.
const MAX_QUERY_WORDS: usize = 12;

struct Passage {
    heading: Vec<String>,
    excerpt: Excerpt,
}

impl Passage {
    /// With the empty line that follows it.
    fn least_size(&self) -> usize {
        size(&self.heading) + self.excerpt.least_size() + 1
    }
}

impl Render for FindRequest {
    fn render(&self, reply: &ReplyTo<Self>, reader: Reader) -> Page {
        let folders = Folders::new(&reply.indices);
        let mut notes: Vec<_> = listing::suggestions(reply).into_iter().collect();
        notes.extend(folders.notes(Basis::AllText));
        notes.extend(
            reply.summary.words_only.iter().map(|why| format!("ranked mainly by words: {why}")),
        );
        if reply.hits.is_empty() {
            notes.insert(0, nothing_found(self, reader));
            return Page { body: Vec::new(), notes };
        }
        let budget = reader.budget_for_excerpts(reply.hits.len().max(USUAL_HITS) * BYTES_PER_HIT);
        let mut spare = room(budget, &notes);
        let width = (spare / reply.hits.len() / 3).clamp(120, 2_000);
        let words = query_words(&self.query);

        let mut passages = Vec::new();
        for hit in &reply.hits {
            let passage = passage(hit, folders, &words, width);
            if passage.least_size() > spare && !passages.is_empty() {
                break;
            }
            spare = spare.saturating_sub(passage.least_size());
            passages.push(passage);
        }
        let want = |Passage { excerpt, .. }: &Passage| excerpt.whole_size() - excerpt.least_size();
        let wants: Vec<_> = passages.iter().map(want).collect();
        let shares = shares(&wants, spare);
        let mut body = Vec::new();
        for (Passage { heading, excerpt }, share) in passages.iter().zip(&shares) {
            body.extend(heading.iter().cloned());
            body.extend(excerpt.within(excerpt.least_size() + share));
            body.push(String::new());
        }

        let shown = passages.len();
        let mut totals = listing::totals(reply, shown, "passage");
        totals += &match reader.more_tokens(budget).filter(|_| shown < reply.hits.len()) {
            Some(argument) => format!("; {argument} for more"),
            None => listing::more(reply, shown, budget, reader),
        };
        if shares != wants {
            totals += &format!("; {} gives the lines at …", reader.tool("read"));
        }
        notes.insert(0, totals);
        Page { body, notes }
    }
}

fn passage(hit: &FindHit, folders: Folders<'_>, words: &[String], width: usize) -> Passage {
    let location = format!("{}:{}-{}", folders.path(hit), hit.start_line, hit.end_line);
    let mut heading =
        vec![columns([Some(location), place(&hit.location), hit.symbol.as_deref().map(short)])];
    let steps = hit.explanation.iter();
    heading.extend(steps.map(|step| format!("  score {:.3}  {}", step.score, step.reason)));
    let clip = |line: &str| {
        let lower = line.to_ascii_lowercase();
        clip_around(line, words.iter().find_map(|word| lower.find(word)).unwrap_or(0), width)
    };
    let lines: Vec<_> = lines_of(&hit.text).collect();
    let lines: Vec<_> = dedented(&lines).into_iter().map(clip).collect();
    Passage { heading, excerpt: Excerpt::new(hit.start_line, &lines, &hit.best_lines) }
}

fn query_words(query: &str) -> Vec<String> {
    let words = query.split(|c: char| !c.is_alphanumeric() && c != '_');
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    words.into_iter().take(MAX_QUERY_WORDS).map(str::to_ascii_lowercase).collect()
}

fn nothing_found(request: &FindRequest, reader: Reader) -> String {
    let FindRequest { path, exclude, language, .. } = request;
    format!(
        "no passage matches{}; try other words, {} for part of a word, or {} for what is here",
        listing::narrowing(&[("path", path), ("exclude", exclude), ("language", language)], reader),
        reader.tool("grep"),
        reader.tool("map"),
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

    fn text(hits: Vec<FindHit>, reader: Reader) -> String {
        let request = FindRequest { query: "the needle".into(), ..FindRequest::default() };
        request.render(&Reply::new(hits, 31), reader).to_string()
    }

    #[test]
    fn a_passage_is_cited_and_numbered() {
        let expected = "shop/tax.py:9-11  Tax.total\n 9  def total():\n10\n11      pass\n\n\
                        1 of 31 passages; --limit 2 for more";
        assert_eq!(
            text(vec![hit("    def total():\r\n\r\n        pass")], Reader::TERMINAL),
            expected
        );
    }

    #[test]
    fn long_passages_share_the_budget_and_keep_their_best_lines() {
        let long = hit(&["a line of some forty characters, or near"; 90].join("\n"));
        let usual = text(vec![long.clone(); 5], Reader::AGENT);
        assert!((3_400..4_000).contains(&usual.len()), "{}", usual.len());
        for kept in ["\n 9  a", "\n40  a", "\n70  a"] {
            assert_eq!(usual.matches(kept).count(), 5, "{usual}");
        }
        assert!(
            usual.ends_with("5 of 31 passages; limit=10 for more; xerj_read gives the lines at …")
        );

        assert!(text(vec![long.clone(); 10], Reader::AGENT).len() > 7_000);
        assert!(text(vec![long.clone(); 1_000], Reader::AGENT).len() < 24_000);
        let small = text(vec![long; 5], Reader::AGENT.with_max_tokens(Some(100)));
        assert!(small.len() <= 400 && small.contains("max_tokens=500 for more"), "{small}");
    }

    #[test]
    fn a_long_line_is_cut_around_the_query() {
        let text = text(vec![hit(&format!("{0} Needle {0}", "é".repeat(3_000)))], Reader::AGENT);
        assert!(text.contains("é Needle é") && text.len() < 4_000, "{text}");
    }

    #[test]
    fn no_passage_is_no_dead_end() {
        assert_eq!(
            text(Vec::new(), Reader::AGENT),
            "no passage matches; try other words, xerj_grep for part of a word, or xerj_map for what is here"
        );
    }
}
