//! Restricts a view of the catalogue to what one request may see. Anything outside the request's
//! scope is absent from the restricted view.

use std::sync::Arc;

use xerj_proto::Folder;

use super::{CatalogueView, FolderHandle, IndexKind};
use crate::access::{AccessScope, ApiKeys, Privileges};
use crate::graph::LINKS_PREFIX;

impl CatalogueView {
    /// Returns a view with only the folders, indices and aliases that `scope` allows.
    pub(crate) fn restricted_to(self: Arc<Self>, scope: &AccessScope) -> Arc<Self> {
        if scope.covers_all_indices()
            && scope.with_privileges(Privileges::READ).covers_all_indices()
        {
            return self;
        }
        let folders =
            self.folders.iter().filter(|handle| scope.allows(&handle.folder.docs_index()));
        let packages = self
            .packages
            .iter()
            .filter(|handle| scope.allows(&format!("{}-docs", handle.folder.public_prefix())));
        let indices = self
            .indices
            .iter()
            .filter(|(name, _)| scope.allows(name) && !self.hides_links(scope, name));
        let narrow = |(name, kind): (&String, &IndexKind)| match kind {
            IndexKind::Folder(handle) => {
                (name.clone(), IndexKind::Folder(handle.restricted_to(scope)))
            }
            other => (name.clone(), other.clone()),
        };
        let aliases =
            self.aliases.iter().filter(|alias| self.authorize_name(scope, &alias.name).is_ok());
        Arc::new(Self {
            version: self.version,
            folders: folders.map(|handle| handle.restricted_to(scope)).collect(),
            packages: packages.cloned().collect(),
            indices: indices.map(narrow).collect(),
            aliases: aliases.cloned().collect(),
            keys: ApiKeys::default(),
            restricted_from: Some((Arc::clone(&self), scope.clone())),
        })
    }

    /// Fails if `name` is outside `scope`. An alias is inside only if all of its indices are, since
    /// it would otherwise let a key reach or discover other indices.
    pub(crate) fn authorize_name(
        &self,
        scope: &AccessScope,
        name: &str,
    ) -> xerj_proto::fault::Result<()> {
        scope.require_with(
            name,
            self.unrestricted().alias(name).iter().map(|alias| alias.index.as_str()),
        )?;
        if self.hides_links(scope, name) {
            let privilege = format!("the privilege [read] on the folders that [{name}] refers to");
            return Err(scope.identity.missing_privilege(&privilege));
        }
        Ok(())
    }

    /// Returns the unrestricted view. Callers must read from it only what the route's access rule
    /// has already granted.
    pub(crate) fn unrestricted(&self) -> &Self {
        self.restricted_from.as_ref().map_or(self, |(whole, _)| whole)
    }

    /// Returns whether `index` is the links index of a brain with a folder that the caller may not
    /// read. Such an index is hidden, because its documents name that folder's files and amend
    /// their links.
    fn hides_links(&self, scope: &AccessScope, index: &str) -> bool {
        let Some(brain) = index.strip_prefix(LINKS_PREFIX) else { return false };
        let mut folders = self.unrestricted().folders.iter().map(|handle| &handle.folder);
        let read_scope = scope.with_privileges(Privileges::READ);
        folders
            .any(|folder| folder.brain() == Some(brain) && !read_scope.allows(&folder.docs_index()))
    }

    /// Fails if `name` is outside the scope that this view was restricted to, whether or not an
    /// index or alias has that name.
    pub(crate) fn check_visible(&self, name: &str) -> xerj_proto::fault::Result<()> {
        self.restricted_from.as_ref().map_or(Ok(()), |(_, scope)| self.authorize_name(scope, name))
    }
}

impl FolderHandle {
    /// Returns a copy of the handle without the datasets that are outside `scope`.
    fn restricted_to(&self, scope: &AccessScope) -> Self {
        let mut handle = self.clone();
        let admitted = self.folder.dataset_indices().filter(|(index, _)| scope.allows(index));
        let datasets: Vec<_> = admitted.map(|(_, dataset)| dataset).collect();
        if datasets.len() < self.folder.dataset_indices().count() {
            let mut folder = Folder::clone(&self.folder);
            folder.totals.get_or_insert_default().datasets =
                datasets.into_iter().cloned().collect();
            handle.folder = Arc::new(folder);
        }
        handle
    }
}
