//! Runs queries on one index, and reads its columns and documents.
