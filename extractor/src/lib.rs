//! Reads users' files for a xerj node.
