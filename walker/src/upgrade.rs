//! Removes the files that today's rules leave out from an index that was made under older rules.
//!
//! A watched folder needs none of this, because each start makes a pass over it. Any other index
//! is the user's to update, so nothing is added to it, and files that are merely gone stay in it.

use xerj_proto::path::is_within;
use xerj_proto::{FileChange, Folder};

use crate::diff::Manifest;
use crate::pass::Stop;
use crate::rules::RULES_REVISION;
use crate::scopes::Scopes;
use crate::site::Site;
use crate::walk::{Found, walk};

const PATHS_PER_BATCH: usize = 1024;

/// Whether the folder's last run did not apply today's rules to all of it.
pub(crate) fn has_outdated_rules(folder: &Folder) -> bool {
    let tally = folder.run.as_ref().and_then(|run| run.tally.as_ref());
    tally.is_none_or(|tally| tally.rules_revision < RULES_REVISION)
}

/// Blocks, and returns how many files it removed. A checkpoint must follow if there are any.
pub(crate) fn remove_excluded_files(site: &Site) -> Result<usize, Stop> {
    let mut manifest = Manifest::request(&site.walker, &site.folder, &Scopes::whole())?;
    let mut removed = 0;
    loop {
        let mut paths = Vec::new();
        while paths.len() < PATHS_PER_BATCH
            && let Some(entry) = manifest.next_if(|_| true)?
        {
            paths.push(entry.path);
        }
        if paths.is_empty() {
            return Ok(removed);
        }

        let mut removals = Vec::new();
        walk(&site.folder, &site.git, &Scopes::new(paths.clone()), &mut |excluded, found| {
            if matches!(found, Found::LeftOut(_)) {
                let inside = paths.extract_if(.., |path| is_within(path, excluded));
                removals.extend(inside.map(FileChange::removal));
            }
            Ok(())
        })?;
        removed += removals.len();
        if !removals.is_empty() {
            site.apply(removals)?;
        }
    }
}
