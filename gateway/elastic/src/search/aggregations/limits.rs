//! The limits on the buckets and the memory of one request's aggregations, and their errors.

use xerj_proto::fault::{Fault, FaultKind};

/// The maximum number of buckets in a reply, over all aggregations.
pub(super) const MAX_BUCKETS: usize = 65_535;
/// The maximum memory for term dictionaries, opened columns and the matches of filters.
pub(super) const MAX_MEMORY_BYTES: usize = 512 << 20;
/// The maximum size of the aggregations' JSON.
pub(super) const MAX_REPLY_BYTES: usize = 128 << 20;

/// Creates the error for exceeding [`MAX_BUCKETS`].
pub(super) fn too_many_buckets() -> Fault {
    let remedy = "use a smaller [size] or a larger interval, or page with [composite]";
    let reason = format!("the aggregations make more than {MAX_BUCKETS} buckets; {remedy}");
    Fault::new(FaultKind::new("too_many_buckets_exception", 400), reason)
}

/// Creates the error for needing more than `max_bytes` of a resource.
pub(super) fn too_large(resource: &str, max_bytes: usize) -> Fault {
    let remedy = "narrow the query, or spread the aggregations over several requests";
    let max_mib = max_bytes >> 20;
    let reason = format!("the aggregations need more than {max_mib} MiB of {resource}; {remedy}");
    Fault::new(FaultKind::TOO_LARGE, reason)
}
