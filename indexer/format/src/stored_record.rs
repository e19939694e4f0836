//! Reads the record of a document from tantivy's document store.

use prost::Message;
use prost::bytes::Bytes;
use tantivy::DocId;
use tantivy::store::StoreReader;

use crate::{FormatError, Result};

/// Decodes the `record` field of a document, which is its only stored field.
pub(crate) fn read_record<T: Message + Default>(store: &StoreReader, doc: DocId) -> Result<T> {
    let document = Bytes::from_owner(store.get_document_bytes(doc)?);
    let record =
        only_value(document).ok_or_else(|| FormatError::record("a document has no record"))?;
    T::decode(record).map_err(FormatError::record)
}

/// Returns the value of a serialized document that has exactly one bytes value, without copying it.
///
/// This depends on tantivy's serialization, which the test below checks. The only public way to
/// read the value, `ValueDeserializer::deserialize_bytes`, copies it one byte at a time, even for a
/// custom `DocumentDeserialize`. That takes nearly as long as decompressing a file's text.
fn only_value(document: Bytes) -> Option<Bytes> {
    // The header holds the number of values (1 byte), the field (4 bytes) and the type (1 byte).
    const HEADER_BYTES: usize = 6;
    const MAX_LENGTH_BYTES: usize = 5;
    let rest = document.get(HEADER_BYTES..)?;
    // The value's length follows, in little-endian base 128 with the top bit set on the last digit.
    let last_digit = rest.iter().take(MAX_LENGTH_BYTES).position(|byte| byte & 0x80 != 0)?;
    let (digits, value) = rest.split_at(last_digit + 1);
    let length = digits.iter().rev().fold(0, |length, byte| length << 7 | usize::from(byte & 0x7F));
    (length == value.len()).then(|| document.slice(document.len() - length..))
}

#[cfg(test)]
mod tests {
    use tantivy::{Index, IndexWriter, doc};

    use super::*;
    use crate::schema::FIELDS;

    #[test]
    fn a_value_of_any_length_is_read_as_tantivy_stored_it() {
        let lengths = [0, 1, 127, 128, 16_383, 16_384, 300_000];
        let values = lengths.map(|length| (0..=u8::MAX).cycle().take(length).collect::<Vec<_>>());
        let index = Index::create_in_ram(FIELDS.schema.clone());
        crate::analysis::register(index.tokenizers());
        let mut writer: IndexWriter = index.writer_with_num_threads(1, 20 << 20).unwrap();
        for value in &values {
            writer.add_document(doc!(FIELDS.record => value.as_slice())).unwrap();
        }
        writer.commit().unwrap();

        let searcher = index.reader().unwrap().searcher();
        let store = searcher.segment_reader(0).get_store_reader(0).unwrap();
        for (doc, value) in (0..).zip(&values) {
            let document = Bytes::from_owner(store.get_document_bytes(doc).unwrap());
            assert_eq!(only_value(document).unwrap(), value);
        }
    }
}
