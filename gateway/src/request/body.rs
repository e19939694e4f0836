//! A request's body, which may be compressed or stand in the URL.

use std::collections::BTreeMap;
use std::io::Read;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use super::MAX_BODY_BYTES;
use crate::error::{ApiError, Result};
use crate::node::blocking;

pub(super) async fn read(
    body: Body,
    headers: &HeaderMap,
    parameters: &mut BTreeMap<String, String>,
) -> Result<Bytes> {
    let bytes = axum::body::to_bytes(body, MAX_BODY_BYTES)
        .await
        .map_err(|error| too_large(&format!("cannot read the body ({error})")))?;
    if bytes.is_empty() {
        return from_url(parameters);
    }
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok(bytes) };
    let encoding = String::from_utf8_lossy(encoding.as_bytes()).trim().to_ascii_lowercase();
    blocking(move || unpack(&encoding, bytes, MAX_BODY_BYTES)).await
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

fn unpack(encoding: &str, packed: Bytes, limit: usize) -> Result<Bytes> {
    // The standard wraps `deflate` in zlib's header, which some clients leave out.
    let is_wrapped = packed.first_chunk().is_some_and(|&header: &[u8; 2]| {
        header[0] & 0x0f == 8 && u16::from_be_bytes(header).is_multiple_of(31)
    });
    let reader: Box<dyn Read> = match encoding {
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
    reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| {
        ApiError::illegal_argument(format!(
            "the body is not valid [{encoding}] ({error}); compress it, or send no Content-Encoding"
        ))
    })?;
    if bytes.len() > limit {
        return Err(too_large("the body is too large once it is unpacked"));
    }
    Ok(bytes.into())
}

fn too_large(cause: &str) -> ApiError {
    let reason = format!("{cause}; send at most {} MB", MAX_BODY_BYTES >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "illegal_argument_exception", reason)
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
        assert_eq!(unpack("gzip", packed.clone().into(), 5000).unwrap().len(), 5000);
        assert_eq!(unpack("gzip", packed.into(), 4999).unwrap_err().to_json()["status"], 413);
    }
}
