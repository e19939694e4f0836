//! Tests what agent hosts need from xerj: their settings, several folders and Git worktrees.
//!
//! `tests/clients/hosts` runs the real hosts.

mod folders;
mod settings;
