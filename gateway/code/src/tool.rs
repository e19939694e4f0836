//! Defines the trait that every code tool implements.

use std::collections::BTreeSet;

use xerj_api::{Cites, ReplyTo};

use crate::definitions::suggested_path;
use crate::interface::Interface;
use crate::packages::FollowsImports;
use crate::render::Render;
use crate::user_path::relative_path;
use crate::{Corpus, Result};

/// A code tool. The tool's request struct implements this trait.
pub trait Tool: Interface<Hit: Send, Summary: Send> + Render + Send + Sync + 'static {
    /// Whether the tool also searches the files that the index does not have yet. The tools that
    /// rank files cannot, because they need the index's statistics.
    const SEARCHES_PENDING_FILES: bool = true;

    /// Whether a folder that is not watched is walked for each request, because the answer would be
    /// wrong without the files that are new since its last run.
    const FINDS_NEW_FILES: bool = false;

    /// Whether a reply without hits lists what the rules left out of the search. A tool that reads
    /// Git's history must not name those files.
    const REPORTS_LEFT_OUT_FILES: bool = true;

    /// Returns the installed dependency that the request is about, in place of the folder itself.
    fn package(&self) -> Option<&str> {
        None
    }

    /// Returns whether the tool has the `package` argument, and so can read installed dependencies.
    fn reads_packages() -> bool {
        let command = Self::augment_args(clap::Command::new(Self::NAME));
        command.get_arguments().any(|argument| argument.get_id() == "package")
    }

    /// Returns the means to repeat the request in the dependencies that the folder imports from, if
    /// the tool does that without being asked.
    fn import_follower(&self) -> Option<&dyn FollowsImports<Self>> {
        None
    }

    /// Answers the request from the given folders, of which there is at least one. This call
    /// blocks.
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>>;

    /// Returns the files that the request itself names. They may be newer than the index.
    fn named_files(&self, _corpus: &Corpus) -> Vec<String> {
        Vec::new()
    }

    /// Returns the files that a reply cites in its summary.
    fn summarised_files(_summary: &Self::Summary) -> Vec<&str> {
        Vec::new()
    }

    /// Returns the files of one folder that the gateway must compare with the disk before it trusts
    /// the outcome. `reply` is `None` if the tool returned an error.
    fn files_to_check(
        &self,
        corpus: &Corpus,
        reply: Option<&ReplyTo<Self>>,
    ) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::from_iter(self.named_files(corpus));
        let Some(reply) = reply else { return Ok(files) };
        let own_index = corpus.folder.docs_index();
        let hit_files = reply.hits.iter().map(Cites::file);
        let own_files = hit_files.filter(|(index, _)| *index == own_index);
        files.extend(own_files.map(|(_, path)| path.to_owned()));
        // Suggestions and summaries do not name an index, so their paths count if this index has
        // them.
        let suggested = reply.suggestions.iter().filter_map(|text| suggested_path(text));
        for path in suggested.chain(Self::summarised_files(&reply.summary)) {
            if let Some(path) = relative_path(path, &corpus.folder)
                && corpus.index.stamp(&path)?.is_some()
            {
                files.insert(path);
            }
        }
        Ok(files)
    }
}
