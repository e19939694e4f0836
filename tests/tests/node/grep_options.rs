//! Tests paging, context and patterns that span lines in `grep`.
