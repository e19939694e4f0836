//! The catalogue as one request may see it. What its scope lacks is simply not there.

use std::sync::Arc;

use xerj_proto::Folder;

use super::{IndexKind, Listed, View};
use crate::access::{Keys, Privileges, Scope};
use crate::graph::LINKS_PREFIX;

impl View {
    pub(crate) fn narrowed(self: Arc<Self>, scope: &Scope) -> Arc<Self> {
        if scope.is_whole() && scope.needing(Privileges::READ).is_whole() {
            return self;
        }
        let folders = self.folders.iter().filter(|it| scope.admits(&it.folder.docs_index()));
        let indices = self
            .indices
            .iter()
            .filter(|(name, _)| scope.admits(name) && !self.hides_links(scope, name));
        let narrow = |(name, kind): (&String, &IndexKind)| match kind {
            IndexKind::Folder(listed) => (name.clone(), IndexKind::Folder(listed.within(scope))),
            other => (name.clone(), other.clone()),
        };
        let aliases = self.aliases.iter().filter(|alias| self.admit(scope, &alias.name).is_ok());
        Arc::new(Self {
            version: self.version,
            folders: folders.map(|listed| listed.within(scope)).collect(),
            indices: indices.map(narrow).collect(),
            aliases: aliases.cloned().collect(),
            keys: Keys::default(),
            narrowed_from: Some((Arc::clone(&self), scope.clone())),
        })
    }

    /// Refuses a name outside `scope`. An alias is within it only with all its indices, or it would
    /// let a key reach or learn of others.
    pub(crate) fn admit(&self, scope: &Scope, name: &str) -> xerj_proto::fault::Result<()> {
        scope.require_with(
            name,
            self.whole().alias(name).iter().map(|alias| alias.index.as_str()),
        )?;
        if self.hides_links(scope, name) {
            let lack = format!("the privilege [read] on the folders that [{name}] speaks of");
            return Err(scope.identity.lacks(&lack));
        }
        Ok(())
    }

    /// For a route whose rule has granted what it takes from there.
    pub(crate) fn whole(&self) -> &Self {
        self.narrowed_from.as_ref().map_or(self, |(whole, _)| whole)
    }

    /// The documents of a brain's links name its folders' files, and amend their links.
    fn hides_links(&self, scope: &Scope, index: &str) -> bool {
        let Some(brain) = index.strip_prefix(LINKS_PREFIX) else { return false };
        let mut folders = self.whole().folders.iter().map(|listed| &listed.folder);
        let reading = scope.needing(Privileges::READ);
        folders.any(|it| it.brain() == Some(brain) && !reading.admits(&it.docs_index()))
    }

    /// Refuses a name that this view was narrowed to leave out, whether or not anything has it.
    pub(crate) fn check_named(&self, name: &str) -> xerj_proto::fault::Result<()> {
        self.narrowed_from.as_ref().map_or(Ok(()), |(_, scope)| self.admit(scope, name))
    }
}

impl Listed {
    /// Without the datasets that `scope` lacks.
    fn within(&self, scope: &Scope) -> Self {
        let mut listed = self.clone();
        let admitted = self.folder.dataset_indices().filter(|(index, _)| scope.admits(index));
        let datasets: Vec<_> = admitted.map(|(_, dataset)| dataset).collect();
        if datasets.len() < self.folder.dataset_indices().count() {
            let mut folder = Folder::clone(&self.folder);
            folder.totals.get_or_insert_default().datasets =
                datasets.into_iter().cloned().collect();
            listed.folder = Arc::new(folder);
        }
        listed
    }
}
