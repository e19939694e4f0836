//! A BERT sentence model, run on the CPU by rten.

mod download;
mod tokenizer;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use xerj_proto::NeuralSettings;

use self::tokenizer::Tokenizer;
use crate::Model;
use crate::activity::Activity;
use crate::client::{Embedded, MODEL_NAME, TOKENIZER_FILE};

/// Short texts share the cost of reading the weights. Past this, a batch only outgrows the caches.
const BATCH_TOKENS: usize = 320;

thread_local! {
    /// Whole batches side by side use the cores better than one batch spread over them. The pool's
    /// thread inherits the priority of its lane.
    static OWN_THREAD: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

pub(crate) struct Neural {
    graph: rten::Model,
    tokenizer: Tokenizer,
}

impl Neural {
    pub(crate) fn load(settings: &NeuralSettings, activity: &Activity) -> anyhow::Result<Self> {
        let folder = Path::new(&settings.folder);
        let name = if settings.is_cache { MODEL_NAME } else { &settings.folder };
        if settings.is_cache {
            download::complete(folder, activity)?;
        }
        let _doing = activity.begin(format!("loading {name}"));
        let started = Instant::now();
        let unusable = |path: &Path, error: anyhow::Error| {
            anyhow!(
                "cannot load {}: {error:#}; replace it with that of Xenova/{MODEL_NAME}",
                path.display()
            )
        };
        let path = folder.join(TOKENIZER_FILE);
        let tokenizer = Tokenizer::read(&path).map_err(|error| unusable(&path, error))?;
        let path = folder.join(&settings.model_file);
        let graph = ModelOptions::with_all_ops().prepack_weights(true).load_file(&path);
        let graph = graph.map_err(|error| unusable(&path, anyhow!("{error}")))?;
        tracing::info!(model = name, took_ms = started.elapsed().as_millis() as u64, "loaded");
        Ok(Self { graph, tokenizer })
    }

    /// The sum of each text's token vectors, which points where their mean does.
    fn pooled(&self, texts: &[Vec<i32>]) -> anyhow::Result<Vec<Vec<f32>>> {
        let width = texts.iter().map(Vec::len).max().unwrap_or(0);
        let padded = |value: fn(i32) -> i32| {
            let mut cells = vec![0; texts.len() * width];
            for (row, tokens) in cells.chunks_mut(width).zip(texts) {
                row.iter_mut().zip(tokens).for_each(|(cell, token)| *cell = value(*token));
            }
            Value::from_shape([texts.len(), width], cells)
        };
        let mut inputs = vec![
            (self.graph.node_id("input_ids")?, padded(|token| token)?.into()),
            (self.graph.node_id("attention_mask")?, padded(|_| 1)?.into()),
        ];
        if let Some(types) = self.graph.find_node("token_type_ids") {
            inputs.push((types, padded(|_| 0)?.into()));
        }
        let output = *self.graph.output_ids().first().context("it has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(OWN_THREAD.with(Arc::clone)));
        let [states] = self.graph.run_n(inputs, [output], Some(options))?;
        let ([rows, columns, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
        let fits = (rows, columns) == (texts.len(), width) && dimensions > 0;
        ensure!(fits, "its first output is not one vector for each token");

        let pool = |(row, tokens): (&[f32], &Vec<i32>)| {
            let mut sums = vec![0.0; dimensions];
            for state in row.chunks(dimensions).take(tokens.len()) {
                sums.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
            }
            sums
        };
        Ok(states.chunks(width * dimensions).zip(texts).map(pool).collect())
    }
}

impl Model for Neural {
    /// Texts of like length go together, so that little is padding. The longest go first, so that
    /// the lanes end together.
    fn batches(&self, texts: &[String]) -> Vec<Vec<usize>> {
        let mut lengths: Vec<_> =
            texts.iter().map(|text| self.tokenizer.tokens(text).len()).zip(0..).collect();
        lengths.sort_unstable_by(|one, other| other.cmp(one));
        let mut batches = Vec::new();
        let mut rest = lengths.as_slice();
        while let Some((longest, _)) = rest.first() {
            let (batch, others) = rest.split_at((BATCH_TOKENS / longest).clamp(1, rest.len()));
            batches.push(batch.iter().map(|(_, position)| *position).collect());
            rest = others;
        }
        batches
    }

    fn embed(&self, texts: &[&str], _: bool) -> anyhow::Result<Vec<Embedded>> {
        let texts: Vec<_> = texts.iter().map(|text| self.tokenizer.tokens(text)).collect();
        let vectors = self.pooled(&texts).map_err(|error| {
            anyhow!("the model failed: {error:#}; use the files of Xenova/{MODEL_NAME}")
        })?;
        Ok(vectors.into_iter().map(Ok).collect())
    }
}
