//! The single writer of a xerj node: journal, catalogue and indices.
