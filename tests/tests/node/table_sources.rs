//! Tests how rows and hits say which file, sheet and block they come from.
