//! Writes the instructions that a host adds to the agent's context.

use std::path::PathBuf;

use xerj_client::LocalFolder;

use crate::source::NodeSource;
use crate::tools::Toolset;

/// Hosts cut longer instructions off.
const MAX_BYTES: usize = 2_000;

const CODE_TOOLS: &str = "\
Prefer xerj to grep, cat, ls and git log: replies are a few KB, name the enclosing definition and \
cite path:line as on disk now, with your edits.
- New to the repository: xerj_map.
- A question, error, stack trace or bug report, and no exact name: xerj_find.
- Exact text or a regex, every match: xerj_grep.
- The code of a name, or a config key such as scripts.build: xerj_def. Separate names with commas.
- Who uses, calls or implements it: xerj_references. relation=tests gives its tests, and to=NAME \
the chains of calls to NAME.
- A location as printed, several paths, a long file's outline, or the files in a folder or glob: \
xerj_read.
- What your edits or a branch (base=main) changed, and the callers and tests affected: \
xerj_changes.
- Why a line, symbol or file is so, or a search of commit messages: xerj_history.
- Inside an installed dependency: add package=NAME to find, grep, def or read.
- Elasticsearch queries: xerj_search. To total a table's column, give the dataset that a hit or \
xerj_map names as index, and aggs={\"t\":{\"sum\":{\"field\":\"COLUMN\"}}}.
A reply's last lines say what was cut or missed, and how to get it. Ignored, binary and secret \
files are not indexed; xerj_read says why.";

/// The additional instructions for the tools outside [`Toolset::Code`].
const OTHER_TOOLS: &str = "
- Documents near a text: xerj_semantic_search; near a vector: xerj_vector_search; both: \
xerj_hybrid_search.
- Notes for later sessions: xerj_memory_store; before a task: xerj_memory_recall.
- Links between notes and files: xerj_brain_overview, then xerj_brain_ego; xerj_brain_link adds \
one, xerj_brain_unlink retires one.";

const WORKTREES: &str =
    "Given an absolute path in another Git worktree, xerj answers for that one.";

/// Returns the instructions of a server that was started in `working_dirs`.
pub(crate) fn instructions(
    toolset: Toolset,
    source: &NodeSource,
    working_dirs: &[PathBuf],
) -> String {
    let other_tools = if toolset == Toolset::All { OTHER_TOOLS } else { "" };
    let with_coverage = |coverage: &str| format!("{CODE_TOOLS}{other_tools}\n{coverage}");
    let NodeSource::Folders(_, served) = source else {
        return with_coverage(
            "Without `index`, every folder answers; xerj_map names their indices.",
        );
    };
    let folders = served.current(working_dirs);
    let paths = if folders.len() == 1 { "relative to it" } else { "absolute" };
    let about = |subject: &str| {
        with_coverage(&format!("Answers are about {subject}, and paths are {paths}. {WORKTREES}"))
    };
    let named = about(&Vec::from_iter(folders.iter().map(LocalFolder::as_str)).join(", "));
    if named.len() <= MAX_BYTES { named } else { about("what xerj_map names") }
}
