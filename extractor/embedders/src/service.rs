//! The embedder's gRPC service.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use tonic::{Request, Response, Status};
use xerj_proto::embedder_settings::Mode;
use xerj_proto::embedding_server::Embedding;
use xerj_proto::stage::Stage;
use xerj_proto::{EmbedRequest, Embeddings, UnitVector};

use crate::activity::Activity;
use crate::client::QUERY_PATIENCE;
use crate::lanes::{Lanes, Priority};
use crate::loader::Loader;

/// Requests that are open at an endpoint at once, for queries and for passages each.
const PROXY_LANES: u32 = 4;

pub(crate) struct Service {
    stage: Arc<Stage>,
    activity: Activity,
    loader: Loader,
    queries: Lanes,
    passages: Lanes,
}

impl Service {
    pub(crate) fn start(stage: Arc<Stage>) -> anyhow::Result<Self> {
        let settings = stage.settings.embedder.clone().unwrap_or_default();
        let mode = settings.mode.context("the supervisor named no embedder")?;
        let lanes = match mode {
            Mode::Neural(_) => stage.settings.threads,
            Mode::Proxy(_) => PROXY_LANES,
        };
        let activity = Activity::default();
        let shown = activity.clone();
        stage.describe_with(move |report| report.working_on = shown.lines());
        let idle_limit = Duration::from_secs(settings.unload_after_s.into());
        Ok(Self {
            stage,
            loader: Loader::new(mode, idle_limit, activity.clone()),
            activity,
            queries: Lanes::start(lanes, Priority::Ordinary)?,
            passages: Lanes::start(lanes, Priority::Background)?,
        })
    }

    async fn vectors(&self, request: EmbedRequest) -> anyhow::Result<Vec<UnitVector>> {
        let EmbedRequest { texts, is_query } = request;
        let model = self.loader.model().await?;
        let (lanes, line) = match texts.len() {
            _ if is_query => (&self.queries, "embedding a query".into()),
            1 => (&self.passages, "embedding 1 passage".into()),
            count => (&self.passages, format!("embedding {count} passages")),
        };
        let _doing = self.activity.begin(line);

        let texts = Arc::new(texts);
        let (planner, planned) = (Arc::clone(&model), Arc::clone(&texts));
        let batches = lanes.submit(move || planner.batches(&planned)).await?;
        let submit = |batch: Vec<usize>| {
            let (model, texts) = (Arc::clone(&model), Arc::clone(&texts));
            lanes.submit(move || {
                let chosen: Vec<_> = batch.iter().map(|at| texts[*at].as_str()).collect();
                model.embed(&chosen, is_query).map(|vectors| batch.into_iter().zip(vectors))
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

    fn too_slow(&self) -> Status {
        let seconds = QUERY_PATIENCE.as_secs();
        let doing = self.activity.lines().first().map(|line| format!(", and is {line}"));
        let doing = doing.unwrap_or_default();
        Status::deadline_exceeded(format!(
            "the embedder gave no vector for the query in {seconds} s{doing}; try again later"
        ))
    }
}

#[tonic::async_trait]
impl Embedding for Service {
    async fn embed(&self, request: Request<EmbedRequest>) -> Result<Response<Embeddings>, Status> {
        let request = request.into_inner();
        let outcome = if request.is_query {
            let timely = tokio::time::timeout(QUERY_PATIENCE, self.vectors(request)).await;
            timely.map_err(|_| self.too_slow())?
        } else {
            self.vectors(request).await
        };
        outcome.map(|vectors| Response::new(Embeddings { vectors })).map_err(|error| {
            let reason = format!("{error:#}");
            self.stage.count_error();
            tracing::warn!(reason, "cannot embed");
            Status::failed_precondition(reason)
        })
    }
}

/// A vector of zeros stays one: it is near to nothing.
fn unit_vector(mut values: Vec<f32>) -> anyhow::Result<UnitVector> {
    let length = values.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt();
    ensure!(length.is_finite(), "the model gave numbers that are not finite; choose another model");
    if length > 0.0 {
        values.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
    Ok(UnitVector { values, refusal: String::new() })
}
