//! The seam between xerj's gateway and the engine that holds its indices.
