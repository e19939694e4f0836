//! The requests and replies of xerj's own HTTP routes.
