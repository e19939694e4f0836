//! Tests the `changes` tool.
