//! Tests that drive a real xerj node from outside.
