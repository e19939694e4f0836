//! Parses Elasticsearch's query DSL into a small syntax tree.
