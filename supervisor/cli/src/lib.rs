//! The search node that a coding agent prefers to grep.
