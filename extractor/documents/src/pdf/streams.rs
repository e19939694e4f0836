//! Guards against decompression bombs. The PDF library decompresses a stream in one piece and
//! without a limit, so large streams are measured first.

use std::io::{self, Read};

use hayro_syntax::object::{FromBytes, Name, Object, Stream};
use hayro_syntax::{Filter, Pdf};
use memchr::memmem;
use xerj_input::{Input, Result, Unreadable};

/// The maximum decompressed size of a font or of one page's content. A detailed map has a few tens
/// of megabytes.
pub(super) const MAX_STREAM_BYTES: usize = 128 << 20;

pub(super) fn too_large() -> Unreadable {
    Unreadable::TooLarge(format!("a part of it unpacks to over {} MB", MAX_STREAM_BYTES >> 20))
}

/// Checks the object and cross-reference streams. The library decompresses those while it opens the
/// file, so they have to be found in the raw bytes.
pub(super) fn reject_object_stream_bombs(bytes: &[u8]) -> Result<()> {
    for kind in ["/ObjStm", "/XRef"] {
        let mut rest = bytes;
        while let Some(found) = memmem::find(rest, kind.as_bytes())
            && let Some(keyword) = memmem::find(&rest[found..], b"stream")
        {
            rest = rest[found + keyword + "stream".len()..].trim_ascii_start();
            let mut decompressed = xerj_input::inflate(rest).take(MAX_STREAM_BYTES as u64 + 1);
            // Data that is encrypted or is not deflate fails at once, and that error is ignored.
            let _ = io::copy(&mut decompressed, &mut io::sink());
            if decompressed.limit() == 0 {
                return Err(too_large());
            }
        }
    }
    Ok(())
}

/// Checks every stream that text extraction may decompress.
pub(super) fn reject_bombs(pdf: &Pdf, input: &Input<'_>) -> Result<()> {
    for object in pdf.objects() {
        let Object::Stream(stream) = object else { continue };
        input.report_progress();
        let has_entry = |key, value| {
            stream.dict().get::<Name<'_>>(key).is_some_and(|name| name.as_str() == value)
        };
        let may_be_decompressed =
            !has_entry("Subtype", "Image") && !has_entry("Type", "EmbeddedFile");
        if may_be_decompressed && is_bomb(&stream) {
            return Err(too_large());
        }
    }
    Ok(())
}

/// Returns whether a stream decompresses to more than [`MAX_STREAM_BYTES`].
pub(super) fn is_bomb(stream: &Stream<'_>) -> bool {
    let filters = stream.filters();
    let mut data = stream.raw_data();
    for (index, filter) in filters.iter().enumerate() {
        let max_size =
            filters[index..].iter().map(max_expansion).fold(data.len(), usize::saturating_mul);
        if max_size <= MAX_STREAM_BYTES {
            return false;
        }
        let is_compressed_twice = filters[..index].iter().any(|outer| max_expansion(outer) > 4);
        data = match filter {
            Filter::FlateDecode => {
                let mut decompressed = xerj_input::inflate(&data).take(MAX_STREAM_BYTES as u64 + 1);
                let mut kept = Vec::new();
                // The library uses as much of a damaged stream as it can, so an error only ends the
                // data.
                let _ = match filters.get(index + 1) {
                    Some(_) => io::copy(&mut decompressed, &mut kept),
                    None => io::copy(&mut decompressed, &mut io::sink()),
                };
                if decompressed.limit() == 0 {
                    return true;
                }
                kept.into()
            }
            // These filters cannot be stopped halfway, and no real program compresses data twice.
            Filter::RunLengthDecode | Filter::LzwDecode if is_compressed_twice => return true,
            Filter::Ascii85Decode => apply_filter("ASCII85Decode", &data).into(),
            Filter::AsciiHexDecode => apply_filter("ASCIIHexDecode", &data).into(),
            Filter::RunLengthDecode => apply_filter("RunLengthDecode", &data).into(),
            Filter::LzwDecode => apply_filter("LZWDecode", &data).into(),
            Filter::Crypt => continue,
            _ => return false,
        };
    }
    data.len() > MAX_STREAM_BYTES
}

/// Returns the largest factor by which a filter can expand its input.
fn max_expansion(filter: &Filter) -> usize {
    match filter {
        Filter::LzwDecode => 2800,
        Filter::FlateDecode => 1032,
        Filter::RunLengthDecode => 64,
        Filter::Ascii85Decode => 4,
        _ => 1,
    }
}

/// Applies one filter to `data`. The library exposes its filters only through stream objects.
fn apply_filter(filter: &str, data: &[u8]) -> Vec<u8> {
    let head = format!("<< /Filter /{filter} /Length {} >>\nstream\n", data.len());
    let object = [head.as_bytes(), data, b"\nendstream"].concat();
    let stream = Stream::from_bytes(&object);
    stream.and_then(|stream| Some(stream.decoded().ok()?.into_owned())).unwrap_or_default()
}
