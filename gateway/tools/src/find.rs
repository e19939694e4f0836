//! `find`: ranked passages.

use itertools::Itertools;
use xerj_api::{FindHit, FindRequest, Reply, ReplyTo};
use xerj_engine::PassageKey;
use xerj_format::analysis::stems;

use crate::{Corpus, Result, Tool, ToolError, checked_limit};

const DEFAULT_LIMIT: usize = 5;

impl Tool for FindRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        find(corpora, self)
    }
}

fn find(corpora: &[Corpus], request: &FindRequest) -> Result<ReplyTo<FindRequest>> {
    let terms: Vec<_> = stems(&request.query).into_iter().unique().collect();
    if terms.is_empty() {
        return Err(ToolError::Invalid(
            "the query has no words; ask a question, or give a name".into(),
        ));
    }
    let limit = checked_limit(request.limit, DEFAULT_LIMIT)?;
    let (mut best, mut total) = (Vec::new(), 0);
    for corpus in corpora {
        let ranked = corpus.index.passages(&terms, limit)?;
        total += ranked.total;
        best.extend(ranked.best.into_iter().map(|(score, key)| (score, corpus, key)));
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    let hits = best.into_iter().take(limit).map(|(score, corpus, key)| hit(corpus, key, score));
    Ok(Reply::new(hits.try_collect()?, total))
}

fn hit(corpus: &Corpus, key: PassageKey, score: f32) -> Result<FindHit> {
    let file = corpus.index.file(key.file)?;
    let outline = file.outline()?;
    let passage = outline.passages.get(key.position as usize).cloned().unwrap_or_default();
    let symbol = passage.symbol.and_then(|position| outline.symbols.get(position as usize));
    let bytes = passage.start_offset as usize..passage.end_offset as usize;
    Ok(FindHit {
        index: corpus.folder.docs_index(),
        start_line: passage.start_line,
        end_line: passage.end_line,
        text: file.text()?.get(bytes).unwrap_or_default().trim_end_matches(['\r', '\n']).to_owned(),
        score,
        symbol: symbol
            .map(|s| s.qualified_name())
            .or(Some(passage.heading).filter(|h| !h.is_empty())),
        path: file.path,
        ..FindHit::default()
    })
}
