//! Reads what Git knows about a directory, without running Git or any program that a repository's
//! configuration names.
//!
//! A [`Worktree`] locates the Git directories of one checkout. Its [`GitConfig`] names the user's
//! global ignore file, and its [`TrackedFiles`] are the paths in Git's index. [`IgnorePatterns`]
//! matches paths against one ignore file exactly as Git does. [`History`] reads its commits.
//!
//! ```no_run
//! use std::path::Path;
//!
//! use xerj_git::{GitConfig, TrackedFiles, Worktree};
//!
//! if let Some(worktree) = Worktree::containing(Path::new("/src/shop/web")) {
//!     let config = GitConfig::read(&worktree)?;
//!     let tracked = TrackedFiles::read(&worktree, &config)?;
//!     println!("{}", tracked.contains_subtree(Path::new(".github")));
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

mod comparison;
mod config;
mod history;
mod ignore_patterns;
mod tracked_files;
mod worktree;

pub use comparison::{BaseVersion, ChangedFile, Comparison, ComparisonError};
pub use config::GitConfig;
pub use history::{Commit, CommitId, History};
pub use ignore_patterns::{IgnorePatterns, PatternMatch};
pub use tracked_files::TrackedFiles;
pub use worktree::{DOT_GIT, Worktree};
