//! Reads and decompresses request bodies, within a memory budget that all requests share.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::header::{CONTENT_ENCODING, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_stream::StreamExt;
use xerj_proto::fault::{Fault, FaultKind};

use super::MAX_BODY_BYTES;
use crate::error::{ApiError, Result};
use crate::tasks::run_blocking;

/// The memory budget for all request bodies together, counting their received, decompressed and
/// parsed forms.
const BODY_BUDGET_BYTES: usize = 512 << 20;

/// The part of each body that is exempt from the budget, so that a key whose requests exhaust the
/// budget can still be revoked.
pub(super) const SMALL_BYTES: usize = 64 << 10;

/// How long a whole body may take to arrive, so that a slow client cannot hold its reservation
/// indefinitely.
const BODY_TIMEOUT: Duration = Duration::from_secs(300);

/// How long a client may pause in the middle of a body.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// How long the rest of a rejected body is read and discarded. Many clients do not read the
/// response until they have sent the whole body.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

const DECOMPRESS_CHUNK_BYTES: u64 = 1 << 20;

static BODY_BUDGET: Semaphore = Semaphore::const_new(BODY_BUDGET_BYTES);

/// A request's share of [`BODY_BUDGET_BYTES`], which it holds until it is answered.
#[derive(Default)]
pub(super) struct BodyReservation {
    exempt_bytes: usize,
    permit: Option<SemaphorePermit<'static>>,
}

impl BodyReservation {
    /// Reserves `bytes` more, or fails if the budget is exhausted. It does not wait, because
    /// requests that each hold part of the budget could deadlock.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<()> {
        let exempt_bytes = bytes.min(SMALL_BYTES - self.exempt_bytes);
        self.exempt_bytes += exempt_bytes;
        let more = BODY_BUDGET.try_acquire_many((bytes - exempt_bytes) as u32).map_err(|_| {
            let max = BODY_BUDGET_BYTES >> 20;
            let reason =
                format!("requests in progress hold {max} MB; send fewer at once, and try again");
            Fault::new(FaultKind::OVERLOADED, reason)
        })?;
        match &mut self.permit {
            Some(reservation) => reservation.merge(more),
            None => self.permit = Some(more),
        }
        Ok(())
    }
}

/// Returns the decompressed body and its reservation. If the request has no body, the `source` URL
/// parameter is used instead.
pub(super) async fn read(
    body: Body,
    headers: &HeaderMap,
    parameters: &mut BTreeMap<String, String>,
) -> Result<(Bytes, BodyReservation)> {
    let (bytes, mut reservation) = receive(body, headers).await?;
    if bytes.is_empty() {
        return Ok((from_url(parameters)?, reservation));
    }
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok((bytes, reservation)) };
    let encoding = String::from_utf8_lossy(encoding.as_bytes()).trim().to_ascii_lowercase();
    run_blocking(move || {
        Ok((decompress(&encoding, bytes, MAX_BODY_BYTES, &mut reservation)?, reservation))
    })
    .await
}

/// Receives the raw body, and enforces the size limit, the budget and the timeouts.
async fn receive(body: Body, headers: &HeaderMap) -> Result<(Bytes, BodyReservation)> {
    let is_too_large = body.size_hint().lower() > MAX_BODY_BYTES as u64;
    if is_too_large && headers.contains_key(EXPECT) {
        return Err(too_large("the body is too large"));
    }
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();
    let mut reservation = BodyReservation::default();
    let deadline = Instant::now() + BODY_TIMEOUT;
    let refusal = loop {
        let chunk_deadline = deadline.min(Instant::now() + IDLE_TIMEOUT);
        let chunk = timeout_at(chunk_deadline, chunks.next()).await.map_err(|_| {
            let reason = format!(
                "the body stalled for {IDLE_TIMEOUT:?}, or took over {BODY_TIMEOUT:?}; send \
                 it without a pause, or in smaller requests"
            );
            ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout_exception", reason)
        })?;
        let Some(chunk) = chunk else { return Ok((bytes.into(), reservation)) };
        let chunk = chunk.map_err(|error| {
            ApiError::illegal_argument(format!("cannot read the body ({error}); send it again"))
        })?;
        if is_too_large || bytes.len() + chunk.len() > MAX_BODY_BYTES {
            break too_large("the body is too large");
        }
        match reservation.grow(chunk.len()) {
            Ok(()) => bytes.extend_from_slice(&chunk),
            Err(refusal) => break refusal,
        }
    };
    drop((bytes, reservation));
    drain(chunks).await;
    Err(refusal)
}

/// Reads and discards the rest of a rejected body.
pub(crate) async fn drain(mut chunks: BodyDataStream) {
    let _ = timeout(DRAIN_TIMEOUT, chunks.all(|chunk| chunk.is_ok())).await;
}

/// Takes the body from the `source` parameter, which serves clients that cannot send a body with
/// GET.
fn from_url(parameters: &mut BTreeMap<String, String>) -> Result<Bytes> {
    let Some(source) = parameters.remove("source") else { return Ok(Bytes::new()) };
    match parameters.remove("source_content_type") {
        Some(media_type) if media_type.contains("json") => Ok(source.into()),
        _ => Err(ApiError::illegal_argument(
            "[source] must be JSON and say so; add [source_content_type=application/json]",
        )),
    }
}

/// Decompresses a body in chunks, and reserves memory for each. Fails if the result exceeds
/// `limit`.
fn decompress(
    encoding: &str,
    compressed: Bytes,
    limit: usize,
    reservation: &mut BodyReservation,
) -> Result<Bytes> {
    // The standard wraps `deflate` in zlib's header, which some clients leave out.
    let is_wrapped = compressed.first_chunk().is_some_and(|&header: &[u8; 2]| {
        header[0] & 0x0f == 8 && u16::from_be_bytes(header).is_multiple_of(31)
    });
    let mut reader: Box<dyn Read> = match encoding {
        "identity" => return Ok(compressed),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&compressed[..])),
        "deflate" if is_wrapped => Box::new(ZlibDecoder::new(&compressed[..])),
        "deflate" => Box::new(DeflateDecoder::new(&compressed[..])),
        _ => {
            let reason =
                format!("the Content-Encoding [{encoding}] is not supported; use gzip or deflate");
            return Err(ApiError::illegal_argument(reason));
        }
    };
    let mut bytes = Vec::new();
    loop {
        let read = reader.by_ref().take(DECOMPRESS_CHUNK_BYTES).read_to_end(&mut bytes);
        let read = read.map_err(|error| {
            ApiError::illegal_argument(format!(
                "the body is not valid [{encoding}] ({error}); compress it, or send no \
                 Content-Encoding"
            ))
        })?;
        if bytes.len() > limit {
            return Err(too_large("the body is too large once it is unpacked"));
        }
        reservation.grow(read)?;
        if read == 0 {
            break;
        }
    }
    Ok(bytes.into())
}

fn too_large(cause: &str) -> ApiError {
    let reason = format!("{cause}; send at most {} MB", MAX_BODY_BYTES >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, FaultKind::ILLEGAL_ARGUMENT.name, reason)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    #[test]
    fn the_limit_applies_to_the_decompressed_size() {
        let mut compressed = Vec::new();
        GzEncoder::new(&[b' '; 5000][..], Compression::fast())
            .read_to_end(&mut compressed)
            .unwrap();
        let decompress_within = |limit| {
            decompress("gzip", compressed.clone().into(), limit, &mut BodyReservation::default())
        };
        assert_eq!(decompress_within(5000).unwrap().len(), 5000);
        assert_eq!(decompress_within(4999).unwrap_err().to_json()["status"], 413);
    }
}
