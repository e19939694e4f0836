//! `knn`, `semantic` and `hybrid`. Each finds a fixed number of documents among all the indices of
//! a search, so it is settled before any one index plans the rest of the query.

mod neighbours;

use std::collections::HashMap;
use std::ops::ControlFlow;

use itertools::Itertools;
use xerj_embedders::client::Embedder;
use xerj_format::meaning::VectorField;
use xerj_mapping::{FieldType, Similarity, VectorOptions};
use xerj_proto::fault::{Fault, Kind, Result};

pub use self::neighbours::{Neighbour, Vectors};
use crate::dsl::{Bool, FUSED_DEPTH, Nearest, Query, Settled, Target};
use crate::reader::{Address, Reader};

/// Each is a search of its own.
const MAX_SETTLED: usize = 64;

const EMBEDDER_FAILED: Kind = Kind::new("embedder_exception", 503);

/// What settling a query needs.
pub struct Settler<'a> {
    readers: &'a [Reader],
    embedder: &'a Embedder,
    now: i64,
    settled: usize,
}

#[derive(Clone, Copy)]
struct Scored {
    reader: usize,
    address: Address,
    score: f32,
}

impl<'a> Settler<'a> {
    /// `now` is that of date math.
    pub fn new(readers: &'a [Reader], embedder: &'a Embedder, now: i64) -> Self {
        Self { readers, embedder, now, settled: 0 }
    }

    /// Carries out each such query within `query`, which then holds what it found. One without a
    /// `k` finds `wanted` documents. Blocks.
    pub fn settle(&mut self, query: &mut Query, wanted: usize) -> Result<()> {
        let wanted_of_parts = match query {
            Query::Settled(_) => return Ok(()),
            Query::Hybrid { .. } => wanted.max(FUSED_DEPTH),
            _ => wanted,
        };
        query.parts_mut().into_iter().try_for_each(|part| self.settle(part, wanted_of_parts))?;
        let found = match query {
            Query::Nearest(_) | Query::Hybrid { .. } if self.settled == MAX_SETTLED => {
                let reason =
                    format!("the query has over {MAX_SETTLED} searches by vector; split it");
                return Err(Fault::illegal_argument(reason));
            }
            Query::Nearest(nearest) => self.nearest(nearest, nearest.k.unwrap_or(wanted))?,
            Query::Hybrid { queries, weights, fusion } => {
                let keyed = |hits: Vec<Scored>| {
                    hits.iter().map(|it| ((it.reader, it.address), it.score)).collect()
                };
                let rankings =
                    queries.iter().map(|query| self.best(query, wanted_of_parts).map(keyed));
                let fused = fusion.fuse(rankings.try_collect()?, weights).into_iter();
                fused.map(|((reader, address), score)| Scored { reader, address, score }).collect()
            }
            _ => return Ok(()),
        };
        self.settled += 1;
        let mut by_index = HashMap::<String, Vec<_>>::new();
        for Scored { reader, address, score } in found.into_iter().sorted_by_key(|it| it.address) {
            let of_index = by_index.entry(self.readers[reader].name().into()).or_default();
            of_index.push((address.segment, address.doc, score));
        }
        let asked = std::mem::replace(query, Query::Nothing);
        *query = Query::Settled(Settled { asked, found: by_index }.into());
        Ok(())
    }

    fn nearest(&self, query: &Nearest, k: usize) -> Result<Vec<Scored>> {
        // A table may have a column of the name that another index has vectors under.
        let has_others = self.readers.iter().any(|reader| !reader.is_dataset());
        let fields = self.readers.iter().map(|reader| match reader.is_dataset() && has_others {
            true => Ok(None),
            false => vector_field(reader, query),
        });
        let fields: Vec<_> = fields.try_collect()?;
        let vector = match &query.target {
            _ if fields.iter().all(Option::is_none) => return Ok(Vec::new()),
            Target::Vector(vector) => vector.clone(),
            Target::Text(text) => {
                let embedded = self.embedder.embed_query(text);
                embedded.map_err(|error| Fault::new(EMBEDDER_FAILED, error.to_string()))?
            }
        };
        let mut found = Vec::new();
        for (position, (reader, field)) in self.readers.iter().zip(fields).enumerate() {
            let Some((field, mut options)) = field else { continue };
            let vectors = reader.vectors(field, self.embedder)?;
            options.dimensions = options.dimensions.or(vectors.as_ref().map(Vectors::dimensions));
            match query.target {
                // The lexical embedder makes nothing of a text without words.
                Target::Text(_) if vector.iter().all(|value| *value == 0.0) => continue,
                _ => options.check(&query.field, &vector)?,
            }
            let Some(vectors) = vectors else { continue };
            let admitted = self.admitted(reader, &query.filters)?;
            let admits =
                admitted.as_ref().map(|it| |at: Address| it[at.segment as usize][at.doc as usize]);
            let admits = admits.as_ref().map(|admits| admits as &dyn Fn(Address) -> bool);
            let least = query.similarity.map_or(f32::NEG_INFINITY, |it| match options.similarity {
                Similarity::L2 => -it * it.abs(),
                _ => it,
            });
            let near = vectors.nearest_documents(&vector, k, query.candidates, admits)?;
            found.extend(near.into_iter().filter(|it| it.measure >= least).map(|it| Scored {
                reader: position,
                address: it.address,
                score: options.similarity.score(it.measure),
            }));
        }
        self.first(found, k)
    }

    /// By segment and document, whether it passes the filters and the reader's aliases.
    fn admitted(&self, reader: &Reader, filters: &[Query]) -> Result<Option<Vec<Vec<bool>>>> {
        if filters.is_empty() && reader.filter.is_none() {
            return Ok(None);
        }
        let filter = Query::Bool(Bool { filter: filters.to_vec(), ..Bool::default() });
        let filter = reader.prepare(&filter, self.now, false)?;
        (0..reader.segment_count()).map(|it| filter.matching(it)).collect::<Result<_>>().map(Some)
    }

    /// The best hits of any query.
    fn best(&self, query: &Query, count: usize) -> Result<Vec<Scored>> {
        let mut best = Vec::new();
        for (position, reader) in self.readers.iter().enumerate() {
            let prepared = reader.prepare(query, self.now, true)?;
            for segment in 0..reader.segment_count() {
                let (floor, mut of_segment) = (std::cell::Cell::new(0.0), Vec::<Scored>::new());
                prepared.visit_best(segment, &floor, &mut |docs, scores| {
                    let scored =
                        docs.iter().zip(scores).filter(|(_, score)| **score >= floor.get());
                    of_segment.extend(scored.map(|(&doc, &score)| Scored {
                        reader: position,
                        address: Address { segment, doc },
                        score,
                    }));
                    if of_segment.len() > 2 * count {
                        of_segment.sort_by(|a, b| b.score.total_cmp(&a.score));
                        floor.set(of_segment[count].score);
                        of_segment.truncate(count);
                    }
                    ControlFlow::Continue(())
                })?;
                best.append(&mut of_segment);
                best = self.first(best, count)?;
            }
        }
        Ok(best)
    }

    /// The best first, and ties in the order of a search.
    fn first(&self, mut found: Vec<Scored>, count: usize) -> Result<Vec<Scored>> {
        let mut places = HashMap::new();
        for (reader, segment) in found.iter().map(|it| (it.reader, it.address.segment)).unique() {
            places.insert((reader, segment), self.readers[reader].places(segment)?);
        }
        found.sort_by_cached_key(|it| {
            (it.reader, places[&(it.reader, it.address.segment)].of(it.address.doc))
        });
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(count);
        Ok(found)
    }
}

impl Reader {
    /// Whether `query` could be asked of the field `name` in place of its own. Any index that
    /// lacks the field takes it. Blocks.
    pub fn takes_on_field(&self, query: &Nearest, name: &str, embedder: &Embedder) -> bool {
        let moved = Nearest {
            field: name.into(),
            filters: Vec::new(),
            target: query.target.clone(),
            ..*query
        };
        match (vector_field(self, &moved), &query.target) {
            (Ok(Some((field, mut options))), Target::Vector(vector)) => {
                if options.dimensions.is_none() {
                    let Ok(vectors) = self.vectors(field, embedder) else { return false };
                    options.dimensions = vectors.as_ref().map(Vectors::dimensions);
                }
                options.check(name, vector).is_ok()
            }
            (found, _) => found.is_ok(),
        }
    }
}

/// `None` if the index lacks the field.
fn vector_field(reader: &Reader, query: &Nearest) -> Result<Option<(VectorField, VectorOptions)>> {
    let Some(field) = reader.searchable_field(&query.field)? else { return Ok(None) };
    let embedded = VectorOptions { dimensions: None, similarity: Similarity::Cosine };
    let cause = match (&field.kind, &query.target) {
        _ if !field.is_indexed => {
            "is mapped with [index] off; map it again without that".to_owned()
        }
        (FieldType::Text(text), _) if text.is_semantic && reader.is_files() => {
            return Ok(Some((VectorField::Files, embedded)));
        }
        (FieldType::Text(text), _) if text.is_semantic => {
            return Ok(Some((VectorField::Semantic(field.number), embedded)));
        }
        (FieldType::Vector(options), Target::Vector(_)) => {
            return Ok(Some((VectorField::Dense(field.number), *options)));
        }
        (FieldType::Vector(_), Target::Text(_)) => {
            "is a dense_vector; search it with [knn] and a vector from the model that made it"
                .into()
        }
        (other, _) => format!(
            "is of type [{}], and has no vectors; name a semantic_text or a dense_vector",
            other.name()
        ),
    };
    Err(Fault::new(Kind::QUERY_SHARD, format!("[{}] {cause}", field.path)))
}
