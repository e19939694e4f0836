//! Runs a BERT sentence embedding model on the CPU with the rten ONNX runtime.
//!
//! [`NeuralModel`] holds the ONNX graph and its [`Tokenizer`]. The `download` module fetches the
//! default model's files.

mod download;
mod tokenizer;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use xerj_proto::NeuralSettings;

use self::tokenizer::Tokenizer;
use crate::activity::Activity;
use crate::client::{EmbedResult, MODEL_NAME, TOKENIZER_FILE};
use crate::model::Model;

/// The maximum number of tokens in a batch, including padding. Batching lets short texts share the
/// cost of reading the weights, but a larger batch no longer fits in the CPU caches.
const MAX_BATCH_TOKENS: usize = 320;

thread_local! {
    /// A single-threaded rten pool for each worker thread. Running whole batches in parallel uses
    /// the cores better than spreading one batch over them. The pool's thread inherits the worker's
    /// scheduling priority.
    static INFERENCE_POOL: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

/// A loaded ONNX model and its tokenizer.
pub(crate) struct NeuralModel {
    graph: rten::Model,
    tokenizer: Tokenizer,
}

impl NeuralModel {
    /// Loads the model from its directory. If that is the download cache, missing or damaged files
    /// are downloaded first.
    pub(crate) fn load(settings: &NeuralSettings, activity: &Activity) -> anyhow::Result<Self> {
        let folder = Path::new(&settings.folder);
        let name = if settings.is_cache { MODEL_NAME } else { &settings.folder };
        if settings.is_cache {
            download::ensure_downloaded(folder, activity)?;
        }
        let _activity_guard = activity.begin(format!("loading {name}"));
        let started = Instant::now();
        let load_error = |path: &Path, error: anyhow::Error| {
            anyhow!(
                "cannot load {}: {error:#}; replace it with the file from Xenova/{MODEL_NAME}",
                path.display()
            )
        };
        let path = folder.join(TOKENIZER_FILE);
        let tokenizer = Tokenizer::read(&path).map_err(|error| load_error(&path, error))?;
        let path = folder.join(&settings.model_file);
        let graph = ModelOptions::with_all_ops().prepack_weights(true).load_file(&path);
        let graph = graph.map_err(|error| load_error(&path, anyhow!("{error}")))?;
        tracing::info!(model = name, took_ms = started.elapsed().as_millis() as u64, "loaded");
        Ok(Self { graph, tokenizer })
    }

    /// Runs the model on a batch, and returns the sum of each text's token vectors. After
    /// normalization, the sum is the same as mean pooling.
    fn run_and_pool(&self, sequences: &[Vec<i32>]) -> anyhow::Result<Vec<Vec<f32>>> {
        let width = sequences.iter().map(Vec::len).max().unwrap_or(0);
        // This builds an input tensor with one row for each text, padded with zeros.
        let input_tensor = |value: fn(i32) -> i32| {
            let mut cells = vec![0; sequences.len() * width];
            for (row, tokens) in cells.chunks_mut(width).zip(sequences) {
                row.iter_mut().zip(tokens).for_each(|(cell, token)| *cell = value(*token));
            }
            Value::from_shape([sequences.len(), width], cells)
        };
        let mut inputs = vec![
            (self.graph.node_id("input_ids")?, input_tensor(|token| token)?.into()),
            (self.graph.node_id("attention_mask")?, input_tensor(|_| 1)?.into()),
        ];
        if let Some(token_types) = self.graph.find_node("token_type_ids") {
            inputs.push((token_types, input_tensor(|_| 0)?.into()));
        }
        let output = *self.graph.output_ids().first().context("it has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(INFERENCE_POOL.with(Arc::clone)));
        let [states] = self.graph.run_n(inputs, [output], Some(options))?;
        let ([rows, columns, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
        let has_expected_shape = rows == sequences.len() && columns == width && dimensions > 0;
        ensure!(has_expected_shape, "its first output is not one vector for each token");

        let sum_token_vectors = |(row, tokens): (&[f32], &Vec<i32>)| {
            let mut sums = vec![0.0; dimensions];
            for state in row.chunks(dimensions).take(tokens.len()) {
                sums.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
            }
            sums
        };
        Ok(states.chunks(width * dimensions).zip(sequences).map(sum_token_vectors).collect())
    }
}

impl Model for NeuralModel {
    /// Groups texts of similar length, to minimize padding. The longest texts come first, so that
    /// the worker threads finish at about the same time.
    fn batches(&self, texts: &[String]) -> anyhow::Result<Vec<Vec<usize>>> {
        let mut lengths = Vec::with_capacity(texts.len());
        for (position, text) in texts.iter().enumerate() {
            lengths.push((self.tokenizer.encode(text)?.len(), position));
        }
        lengths.sort_unstable_by(|left, right| right.cmp(left));
        let mut batches = Vec::new();
        let mut remaining = lengths.as_slice();
        while let Some((longest, _)) = remaining.first() {
            let batch_size = (MAX_BATCH_TOKENS / longest).clamp(1, remaining.len());
            let (batch, rest) = remaining.split_at(batch_size);
            batches.push(batch.iter().map(|(_, position)| *position).collect());
            remaining = rest;
        }
        Ok(batches)
    }

    fn embed(&self, texts: &[&str], _is_query: bool) -> anyhow::Result<Vec<EmbedResult>> {
        let encoded = texts.iter().map(|text| self.tokenizer.encode(text));
        let sequences = encoded.collect::<anyhow::Result<Vec<_>>>()?;
        let vectors = self.run_and_pool(&sequences).map_err(|error| {
            anyhow!("the model failed: {error:#}; use the files of Xenova/{MODEL_NAME}")
        })?;
        Ok(vectors.into_iter().map(Ok).collect())
    }
}
