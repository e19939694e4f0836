//! The HTTP API of a xerj node.
