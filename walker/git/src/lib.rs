//! Reads what Git knows about a directory, without running Git or any program that a repository's
//! configuration names.
//!
//! A [`Worktree`] locates the Git directories of one checkout. Its [`GitConfig`] names the user's
//! global ignore file, and its [`TrackedFiles`] are the paths in Git's index. [`IgnorePatterns`]
//! matches paths against one ignore file exactly as Git does. [`History`] reads its commits, and a
//! [`Log`] lists those that changed one [`Target`]: a directory, a file or some of its lines.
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

mod ancestry;
mod cache;
mod comparison;
mod config;
mod history;
mod ignore_patterns;
mod line_diff;
mod line_set;
mod log;
mod moved_lines;
mod origin;
mod read_ahead;
mod renames;
mod tracked_files;
mod trees;
mod worktree;

pub use ancestry::{Ancestor, Ancestors};
pub use comparison::{BaseVersion, ChangedFile, Comparison, ComparisonError};
pub use config::GitConfig;
pub use history::{Author, Commit, CommitId, History};
pub use ignore_patterns::{IgnorePatterns, PatternMatch};
pub use line_set::LineSet;
pub use log::{Log, LogEntry};
pub use origin::{CommittedFile, Target};
pub use tracked_files::TrackedFiles;
pub use trees::FileChange;
pub use worktree::{DOT_GIT, Worktree};

/// A function that says whether long work should stop early. The result of that work is then
/// incomplete, and the caller must discard it.
pub type IsCancelled<'a> = &'a dyn Fn() -> bool;
