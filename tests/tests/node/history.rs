//! Tests the `history` tool.
