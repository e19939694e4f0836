//! Tests that drive real xerj processes from outside, as a user does.
//!
//! They are one binary, since each further one would link the whole product again. They wait for
//! conditions and never for time, and talk only to nodes that they started.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod autoindex;
mod backend;
mod bad_files;
mod bad_input;
mod brains;
mod case_insensitive;
mod chaos;
mod citing;
mod code_commands;
mod code_tools;
mod costs;
mod damage;
mod datasets;
mod derived_links;
mod documents;
mod embedders;
mod files;
mod find;
mod formats;
mod freshness;
mod full_disk;
mod git_rules;
mod harness;
mod http;
mod incremental;
mod indices;
mod keys;
mod limits;
mod line_ends;
mod links;
mod map;
mod mcp;
mod mcp_http;
mod meaning;
mod memory;
mod operators;
mod personal;
mod plain_text;
mod pushing;
mod recovery;
mod references;
mod released;
mod rest;
mod scopes;
mod search;
mod secrets;
mod setup;
mod shards;
mod spellings;
mod sweeps;
mod terminal;
mod tls;
mod tool_lists;
mod transfer;
mod typed_paths;
mod vectors;
mod watching;
mod why;
