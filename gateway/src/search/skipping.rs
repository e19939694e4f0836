//! Leaves the datasets that cannot match out of a search, without opening them.
//!
//! A source tree may have thousands of datasets of test data. A search of `<prefix>-*` for the
//! fields of files must not pay for each of them.

use xerj_elastic::search::SearchRequest;

use crate::catalogue::ResolvedIndex;

/// The number of datasets that are opened in any case, so that hints can suggest their columns.
const ALWAYS_OPENED: usize = 32;

/// The fields that every dataset has beside its columns.
const ROW_FIELDS: [&str; 4] = ["ax_path", "ax_locator", "ax_sheet", "ax_table"];

/// Removes the datasets that have none of the request's fields, if the query needs one of those.
/// Returns how many it removed.
pub(crate) fn skip_unmatchable_datasets(
    indices: &mut Vec<ResolvedIndex>,
    request: &SearchRequest,
) -> usize {
    let may_be_anywhere =
        |field: &&str| field.contains('*') || field.starts_with('_') || ROW_FIELDS.contains(field);
    if !request.query.requires_a_field()
        || request.query.fields().iter().any(may_be_anywhere)
        || request.has_global_aggregation()
    {
        return 0;
    }
    let fields = request.fields();
    let count_before = indices.len();
    let mut dataset_count = 0;
    indices.retain(|index| {
        let Some(dataset) = index.kind.dataset() else { return true };
        dataset_count += 1;
        dataset_count <= ALWAYS_OPENED || fields.iter().any(|field| dataset.has_column(field))
    });
    count_before - indices.len()
}
