//! Reads the parts of Git's configuration that decide which files belong to a checkout.

use std::io;
use std::path::PathBuf;

use gix::config::file::includes::{self, conditional};
use gix::config::file::{Metadata, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};
use gix::path::env;

use crate::Worktree;

/// The settings of one checkout, merged from the system's, the user's and the repository's files.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct GitConfig {
    /// The path of the user's global ignore file, which need not exist.
    pub excludes_file: Option<PathBuf>,
    /// Whether Git found the file system to be case-insensitive.
    pub ignores_case: bool,
    /// The system's and the user's configuration files and the global ignore file, whether or not
    /// they exist.
    pub user_files: Vec<PathBuf>,
    /// Whether Git's index stores names in Unicode's composed form, even if the disk does not.
    pub(crate) precomposes_unicode: bool,
    pub(crate) object_hash: gix::hash::Kind,
}

impl GitConfig {
    /// Reads the configuration. A malformed file is an error, because it may name the ignore file
    /// that excludes a secret.
    pub fn read(worktree: &Worktree) -> io::Result<Self> {
        Self::merge_files(worktree).map_err(|error| {
            io::Error::other(format!(
                "cannot read the Git configuration of {}: {error}; `git config --list` there \
                 shows what to correct",
                worktree.top().display()
            ))
        })
    }

    // `gix::open` is not used, because it also rejects a repository whose references or objects are
    // damaged, and neither matters here.
    fn merge_files(worktree: &Worktree) -> gix::Result<Self> {
        let shared_sources = [Source::System, Source::Git, Source::User];
        let mut sources: Vec<(Source, PathBuf)> = shared_sources
            .into_iter()
            .filter_map(|source| Some((source, source.storage_location(&mut env::var)?)))
            .collect();
        let mut user_files: Vec<PathBuf> = sources.iter().map(|(_, file)| file.clone()).collect();
        sources.push((Source::Local, worktree.config_file()));
        sources.push((Source::Worktree, worktree.git_dir().join("config.worktree")));

        let home = env::home_dir();
        let path_context =
            interpolate::Context { home_dir: home.as_deref(), ..interpolate::Context::default() };
        let conditions =
            conditional::Context { git_dir: Some(worktree.git_dir()), branch_name: None };
        let options = init::Options {
            includes: includes::Options::follow(path_context, conditions),
            ..init::Options::default()
        };
        let existing = sources.iter().filter(|(_, file)| file.is_file());
        let metadata = existing.map(|(source, file)| Metadata::from(*source).at(file));
        let config = File::from_paths_metadata(metadata, options)?.unwrap_or_default();

        let excludes_file = match config.path("core.excludesFile") {
            // An empty value is the way to switch the default file off.
            Some(path) if path.is_empty() => None,
            Some(path) => Some(worktree.top().join(path.interpolate(path_context)?)),
            None => env::xdg_config("ignore", &mut env::var),
        };
        user_files.extend(excludes_file.clone());
        let object_hash = match config.string("extensions.objectFormat") {
            Some(format) if format == "sha256" => gix::hash::Kind::Sha256,
            _ => gix::hash::Kind::Sha1,
        };
        Ok(Self {
            excludes_file,
            ignores_case: config.boolean("core.ignoreCase")?.unwrap_or(false),
            precomposes_unicode: config.boolean("core.precomposeUnicode")?.unwrap_or(false),
            object_hash,
            user_files,
        })
    }
}
