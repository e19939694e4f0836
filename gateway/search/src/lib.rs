//! Carries a search out: hits, sorting, highlights and aggregations.
