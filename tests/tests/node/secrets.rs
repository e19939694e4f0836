//! Private keys and files of secrets are never served.
