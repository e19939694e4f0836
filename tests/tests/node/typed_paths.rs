//! Paths as users type them.
