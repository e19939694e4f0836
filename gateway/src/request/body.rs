//! A request's body, which may be compressed or stand in the URL, and the room that bodies share.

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
use xerj_proto::fault::{Fault, Kind};

use super::MAX_BODY_BYTES;
use crate::error::{ApiError, Result};
use crate::node::blocking;

/// What the bodies of all requests may hold together, as they were sent, unpacked and parsed.
const MAX_HELD_BYTES: usize = 512 << 20;

/// So much of each body is not counted, so that a key which fills the room can still be revoked.
pub(super) const SMALL_BYTES: usize = 64 << 10;

/// How long a whole body may take, so that a trickle cannot keep its room.
const BODY_PATIENCE: Duration = Duration::from_secs(300);

/// How long a client may send nothing in the middle of a body.
const SILENCE_PATIENCE: Duration = Duration::from_secs(30);

/// How long the rest of a refused body is read, since many clients hear nothing until it is sent.
const DRAIN_PATIENCE: Duration = Duration::from_secs(10);

const UNPACKED_AT_ONCE: u64 = 1 << 20;

static ROOM: Semaphore = Semaphore::const_new(MAX_HELD_BYTES);

/// A request's share of [`MAX_HELD_BYTES`], which it keeps until it is answered.
#[derive(Default)]
pub(super) struct Held {
    uncounted: usize,
    permit: Option<SemaphorePermit<'static>>,
}

impl Held {
    /// Waiting for room could deadlock requests that each hold a part.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<()> {
        let uncounted = bytes.min(SMALL_BYTES - self.uncounted);
        self.uncounted += uncounted;
        let more = ROOM.try_acquire_many((bytes - uncounted) as u32).map_err(|_| {
            let most = MAX_HELD_BYTES >> 20;
            let reason =
                format!("requests under way hold {most} MB; send fewer at once, and try again");
            Fault::new(Kind::OVERLOADED, reason)
        })?;
        match &mut self.permit {
            Some(held) => held.merge(more),
            None => self.permit = Some(more),
        }
        Ok(())
    }
}

pub(super) async fn read(
    body: Body,
    headers: &HeaderMap,
    parameters: &mut BTreeMap<String, String>,
) -> Result<(Bytes, Held)> {
    let (bytes, mut held) = receive(body, headers).await?;
    if bytes.is_empty() {
        return Ok((from_url(parameters)?, held));
    }
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok((bytes, held)) };
    let encoding = String::from_utf8_lossy(encoding.as_bytes()).trim().to_ascii_lowercase();
    blocking(move || Ok((unpack(&encoding, bytes, MAX_BODY_BYTES, &mut held)?, held))).await
}

async fn receive(body: Body, headers: &HeaderMap) -> Result<(Bytes, Held)> {
    let is_too_large = body.size_hint().lower() > MAX_BODY_BYTES as u64;
    if is_too_large && headers.contains_key(EXPECT) {
        return Err(too_large("the body is too large"));
    }
    let (mut chunks, mut bytes, mut held) = (body.into_data_stream(), Vec::new(), Held::default());
    let deadline = Instant::now() + BODY_PATIENCE;
    let refusal = loop {
        let due = deadline.min(Instant::now() + SILENCE_PATIENCE);
        let chunk = timeout_at(due, chunks.next()).await.map_err(|_| {
            let reason = format!(
                "the body stalled for {SILENCE_PATIENCE:?}, or took over {BODY_PATIENCE:?}; send it \
                 without a pause, or in smaller requests"
            );
            ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout_exception", reason)
        })?;
        let Some(chunk) = chunk else { return Ok((bytes.into(), held)) };
        let chunk = chunk.map_err(|error| {
            ApiError::illegal_argument(format!("cannot read the body ({error}); send it again"))
        })?;
        if is_too_large || bytes.len() + chunk.len() > MAX_BODY_BYTES {
            break too_large("the body is too large");
        }
        match held.grow(chunk.len()) {
            Ok(()) => bytes.extend_from_slice(&chunk),
            Err(refusal) => break refusal,
        }
    };
    drop((bytes, held));
    drain(chunks).await;
    Err(refusal)
}

/// Reads a refused body away.
pub(crate) async fn drain(mut chunks: BodyDataStream) {
    let _ = timeout(DRAIN_PATIENCE, chunks.all(|chunk| chunk.is_ok())).await;
}

/// For clients that cannot send a body with GET.
fn from_url(parameters: &mut BTreeMap<String, String>) -> Result<Bytes> {
    let Some(source) = parameters.remove("source") else { return Ok(Bytes::new()) };
    match parameters.remove("source_content_type") {
        Some(media_type) if media_type.contains("json") => Ok(source.into()),
        _ => Err(ApiError::illegal_argument(
            "[source] must be JSON and say so; add [source_content_type=application/json]",
        )),
    }
}

fn unpack(encoding: &str, packed: Bytes, limit: usize, held: &mut Held) -> Result<Bytes> {
    // The standard wraps `deflate` in zlib's header, which some clients leave out.
    let is_wrapped = packed.first_chunk().is_some_and(|&header: &[u8; 2]| {
        header[0] & 0x0f == 8 && u16::from_be_bytes(header).is_multiple_of(31)
    });
    let mut reader: Box<dyn Read> = match encoding {
        "identity" => return Ok(packed),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&packed[..])),
        "deflate" if is_wrapped => Box::new(ZlibDecoder::new(&packed[..])),
        "deflate" => Box::new(DeflateDecoder::new(&packed[..])),
        _ => {
            let reason =
                format!("the Content-Encoding [{encoding}] is not supported; use gzip or deflate");
            return Err(ApiError::illegal_argument(reason));
        }
    };
    let mut bytes = Vec::new();
    loop {
        let read = reader.by_ref().take(UNPACKED_AT_ONCE).read_to_end(&mut bytes).map_err(|error| {
            ApiError::illegal_argument(format!(
                "the body is not valid [{encoding}] ({error}); compress it, or send no Content-Encoding"
            ))
        })?;
        if bytes.len() > limit {
            return Err(too_large("the body is too large once it is unpacked"));
        }
        held.grow(read)?;
        if read == 0 {
            break;
        }
    }
    Ok(bytes.into())
}

fn too_large(cause: &str) -> ApiError {
    let reason = format!("{cause}; send at most {} MB", MAX_BODY_BYTES >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, Kind::ILLEGAL_ARGUMENT.name, reason)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    #[test]
    fn the_limit_is_on_what_is_unpacked() {
        let mut packed = Vec::new();
        GzEncoder::new(&[b' '; 5000][..], Compression::fast()).read_to_end(&mut packed).unwrap();
        assert_eq!(
            unpack("gzip", packed.clone().into(), 5000, &mut Held::default()).unwrap().len(),
            5000
        );
        assert_eq!(
            unpack("gzip", packed.into(), 4999, &mut Held::default()).unwrap_err().to_json()["status"],
            413
        );
    }
}
