//! Tests the listings, locations and outlines of `read`.
