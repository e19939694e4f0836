//! The catalogue as one request may see it. What its scope lacks is simply not there.

use std::sync::Arc;

use xerj_proto::Folder;

use super::{IndexKind, Listed, View};
use crate::access::{Keys, Scope};

impl View {
    pub(crate) fn narrowed(self: Arc<Self>, scope: &Scope) -> Arc<Self> {
        if scope.is_whole() {
            return self;
        }
        let folders = self.folders.iter().filter(|it| scope.admits(&it.folder.docs_index()));
        let indices = self.indices.iter().filter(|(name, _)| scope.admits(name));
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
    pub(crate) fn admit(&self, scope: &Scope, name: &str) -> xerj_fault::Result<()> {
        let whole = self.narrowed_from.as_ref().map_or(self, |(whole, _)| whole);
        scope.require_with(name, whole.alias(name).iter().map(|alias| alias.index.as_str()))
    }

    /// Refuses a name that this view was narrowed to leave out, whether or not anything has it.
    pub(crate) fn check_named(&self, name: &str) -> xerj_fault::Result<()> {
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
