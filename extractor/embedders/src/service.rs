//! The gRPC service of the embedder process.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use tonic::{Request, Response, Status};
use xerj_proto::embedder_settings::Mode;
use xerj_proto::embedding_server::Embedding;
use xerj_proto::stage::Stage;
use xerj_proto::{EmbedRequest, Embeddings, UnitVector};

use crate::activity::Activity;
use crate::client::QUERY_TIMEOUT;
use crate::loader::ModelLoader;
use crate::worker_pool::{Priority, WorkerPool};

/// The maximum number of concurrent requests to an endpoint. Queries and passages each get this
/// many.
const PROXY_THREADS: u32 = 4;

/// Splits each request into batches, runs them on a worker pool and normalizes the vectors.
pub(crate) struct EmbeddingService {
    stage: Arc<Stage>,
    activity: Activity,
    loader: ModelLoader,
    query_pool: WorkerPool,
    passage_pool: WorkerPool,
}

impl EmbeddingService {
    pub(crate) fn start(stage: Arc<Stage>) -> anyhow::Result<Self> {
        let settings = stage.settings.embedder.clone().unwrap_or_default();
        let mode = settings.mode.context("the supervisor named no embedder")?;
        let thread_count = match mode {
            Mode::Neural(_) => stage.settings.threads,
            Mode::Proxy(_) => PROXY_THREADS,
        };
        let activity = Activity::default();
        let reported_activity = activity.clone();
        stage.set_report_callback(move |report| report.working_on = reported_activity.lines());
        let idle_timeout = Duration::from_secs(settings.unload_after_s.into());
        Ok(Self {
            stage,
            loader: ModelLoader::new(mode, idle_timeout, activity.clone()),
            activity,
            query_pool: WorkerPool::start(thread_count, Priority::Ordinary)?,
            passage_pool: WorkerPool::start(thread_count, Priority::Background)?,
        })
    }

    /// Returns one unit vector, or one rejection, for each text of the request.
    async fn embed_request(&self, request: EmbedRequest) -> anyhow::Result<Vec<UnitVector>> {
        let EmbedRequest { texts, is_query } = request;
        let model = self.loader.model().await?;
        let (pool, status_line) = match texts.len() {
            _ if is_query => (&self.query_pool, "embedding a query".into()),
            1 => (&self.passage_pool, "embedding 1 passage".into()),
            count => (&self.passage_pool, format!("embedding {count} passages")),
        };
        let _activity_guard = self.activity.begin(status_line);

        let texts = Arc::new(texts);
        // Batching may tokenize every text, so it runs on the pool as well.
        let batching_job = {
            let model = Arc::clone(&model);
            let texts = Arc::clone(&texts);
            move || model.batches(&texts)
        };
        let batches = pool.submit(batching_job).await??;
        let submit = |batch: Vec<usize>| {
            let model = Arc::clone(&model);
            let texts = Arc::clone(&texts);
            pool.submit(move || {
                let batch_texts: Vec<_> =
                    batch.iter().map(|index| texts[*index].as_str()).collect();
                model.embed(&batch_texts, is_query).map(|vectors| batch.into_iter().zip(vectors))
            })
        };
        let outcomes: Vec<_> = batches.into_iter().map(submit).collect();

        let mut vectors = vec![UnitVector::default(); texts.len()];
        for outcome in outcomes {
            for (position, embedded) in outcome.await?? {
                vectors[position] = match embedded {
                    Ok(values) => unit_vector(values)?,
                    Err(refusal) => UnitVector { values: Vec::new(), refusal },
                };
            }
        }
        Ok(vectors)
    }

    /// Builds the error for a query that timed out, naming the oldest task in progress.
    fn timeout_error(&self) -> Status {
        let seconds = QUERY_TIMEOUT.as_secs();
        let current_task =
            self.activity.lines().first().map(|status_line| format!(", and is {status_line}"));
        let current_task = current_task.unwrap_or_default();
        Status::deadline_exceeded(format!(
            "the embedder gave no vector for the query in {seconds} s{current_task}; \
             try again later"
        ))
    }
}

#[tonic::async_trait]
impl Embedding for EmbeddingService {
    async fn embed(&self, request: Request<EmbedRequest>) -> Result<Response<Embeddings>, Status> {
        let request = request.into_inner();
        let outcome = if request.is_query {
            let timed_result =
                tokio::time::timeout(QUERY_TIMEOUT, self.embed_request(request)).await;
            timed_result.map_err(|_| self.timeout_error())?
        } else {
            self.embed_request(request).await
        };
        outcome.map(|vectors| Response::new(Embeddings { vectors })).map_err(|error| {
            let reason = format!("{error:#}");
            self.stage.count_error();
            tracing::warn!(reason, "cannot embed");
            Status::failed_precondition(reason)
        })
    }
}

/// Scales a vector to unit length. A zero vector is left unchanged, so it is similar to nothing.
fn unit_vector(mut values: Vec<f32>) -> anyhow::Result<UnitVector> {
    let length = values.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt();
    ensure!(length.is_finite(), "the model gave numbers that are not finite; choose another model");
    if length > 0.0 {
        values.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
    Ok(UnitVector { values, refusal: String::new() })
}
