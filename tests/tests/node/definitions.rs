//! Tests the kinds of name that `def` accepts.
