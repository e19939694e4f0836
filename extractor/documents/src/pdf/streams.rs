//! The library unpacks a stream whole and without a limit, so the large ones are measured first.

use std::io::{
    Read, {self},
};

use hayro_syntax::object::{FromBytes, Name, Object, Stream};
use hayro_syntax::{Filter, Pdf};
use memchr::memmem;
use xerj_input::{Input, Result, Unreadable};

/// Of a font, or of the content of one page. A detailed map has a few tens of megabytes.
pub(super) const MAX_STREAM_BYTES: usize = 128 << 20;

pub(super) fn too_large() -> Unreadable {
    Unreadable::TooLarge(format!("a part of it unpacks to over {} MB", MAX_STREAM_BYTES >> 20))
}

/// The streams that hold objects and their index are unpacked as the file is opened, so they are
/// looked for in its bytes.
pub(super) fn refuse_bombs_of_objects(bytes: &[u8]) -> Result<()> {
    for kind in ["/ObjStm", "/XRef"] {
        let mut rest = bytes;
        while let Some(found) = memmem::find(rest, kind.as_bytes())
            && let Some(keyword) = memmem::find(&rest[found..], b"stream")
        {
            rest = rest[found + keyword + "stream".len()..].trim_ascii_start();
            let mut unpacked = xerj_input::inflate(rest).take(MAX_STREAM_BYTES as u64 + 1);
            // What is encrypted, or is not deflate, fails at once.
            let _ = io::copy(&mut unpacked, &mut io::sink());
            if unpacked.limit() == 0 {
                return Err(too_large());
            }
        }
    }
    Ok(())
}

pub(super) fn refuse_bombs(pdf: &Pdf, input: &Input<'_>) -> Result<()> {
    for object in pdf.objects() {
        let Object::Stream(stream) = object else { continue };
        input.show_progress();
        let is = |key, value| {
            stream.dict().get::<Name<'_>>(key).is_some_and(|name| name.as_str() == value)
        };
        let is_ever_unpacked = !is("Subtype", "Image") && !is("Type", "EmbeddedFile");
        if is_ever_unpacked && is_bomb(&stream) {
            return Err(too_large());
        }
    }
    Ok(())
}

pub(super) fn is_bomb(stream: &Stream<'_>) -> bool {
    let filters = stream.filters();
    let mut data = stream.raw_data();
    for (index, filter) in filters.iter().enumerate() {
        let most = filters[index..].iter().map(most_growth).fold(data.len(), usize::saturating_mul);
        if most <= MAX_STREAM_BYTES {
            return false;
        }
        let is_packed_twice = filters[..index].iter().any(|outer| most_growth(outer) > 4);
        data = match filter {
            Filter::FlateDecode => {
                let mut unpacked = xerj_input::inflate(&data).take(MAX_STREAM_BYTES as u64 + 1);
                let mut kept = Vec::new();
                // The library reads a damaged stream as far as it goes, so an error only ends it.
                let _ = match filters.get(index + 1) {
                    Some(_) => io::copy(&mut unpacked, &mut kept),
                    None => io::copy(&mut unpacked, &mut io::sink()),
                };
                if unpacked.limit() == 0 {
                    return true;
                }
                kept.into()
            }
            // These cannot be stopped halfway, and no program packs what is packed already.
            Filter::RunLengthDecode | Filter::LzwDecode if is_packed_twice => return true,
            Filter::Ascii85Decode => decoded("ASCII85Decode", &data).into(),
            Filter::AsciiHexDecode => decoded("ASCIIHexDecode", &data).into(),
            Filter::RunLengthDecode => decoded("RunLengthDecode", &data).into(),
            Filter::LzwDecode => decoded("LZWDecode", &data).into(),
            Filter::Crypt => continue,
            _ => return false,
        };
    }
    data.len() > MAX_STREAM_BYTES
}

fn most_growth(filter: &Filter) -> usize {
    match filter {
        Filter::LzwDecode => 2800,
        Filter::FlateDecode => 1032,
        Filter::RunLengthDecode => 64,
        Filter::Ascii85Decode => 4,
        _ => 1,
    }
}

/// The library offers its filters only through streams.
fn decoded(filter: &str, data: &[u8]) -> Vec<u8> {
    let head = format!("<< /Filter /{filter} /Length {} >>\nstream\n", data.len());
    let object = [head.as_bytes(), data, b"\nendstream"].concat();
    let stream = Stream::from_bytes(&object);
    stream.and_then(|stream| Some(stream.decoded().ok()?.into_owned())).unwrap_or_default()
}
