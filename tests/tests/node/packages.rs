//! Tests the code tools on installed dependencies.
