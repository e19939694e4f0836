//! xerj's tools over the Model Context Protocol.
