//! The commands of xerj that are clients of a node.
