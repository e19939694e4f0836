//! End-to-end tests that drive real xerj processes from outside, as a user does.
//!
//! [`harness`] starts nodes, commands and mock servers. Every other module tests one feature. All
//! tests are in one binary, because each further binary would link the whole product again. They
//! wait for conditions instead of sleeping, and talk only to nodes that they started.
//!
//! `.ci/run` and `tests/cluster/run` select tests by module and test name, so check both scripts
//! before renaming either.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod autoindex;
mod backend;
mod bad_files;
mod bad_input;
mod brains;
mod case_insensitive;
mod changes;
mod chaos;
mod citations;
mod code_commands;
mod code_tools;
mod control_characters;
mod damage;
mod datasets;
mod definitions;
mod derived_links;
mod documents;
mod embedders;
mod exclusion_reasons;
mod files;
mod find;
mod find_reports;
mod formats;
mod freshness;
mod full_disk;
mod git_rules;
mod grep_options;
mod harness;
mod history;
mod hosts;
mod http;
mod incremental;
mod indices;
mod indirect_references;
mod inflections;
mod keys;
mod limits;
mod line_ends;
mod literal_paths;
mod map;
mod mcp;
mod mcp_http;
mod memory;
mod name_syntax;
mod older_formats;
mod operators;
mod packages;
mod pending_files;
mod personal_node;
mod prose_structure;
mod push;
mod reading;
mod recovery;
mod references;
mod released;
mod rescans;
mod resource_usage;
mod rest;
mod scopes;
mod search;
mod secrets;
mod semantic;
mod setup;
mod shards;
mod symlinks;
mod table_sources;
mod templates;
mod terminal;
mod tls;
mod tool_lists;
mod transfer;
mod vectors;
mod watch;
mod worktrees;
