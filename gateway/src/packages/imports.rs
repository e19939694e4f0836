//! Repeats a request for definitions in the packages from which its names are imported.
//!
//! A package may itself only pass a name on, as `clap` does for `clap_builder`, so imports are
//! followed through a few packages.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use tokio::time::Instant;
use xerj_api::{IndexState, Reply, ReplyTo, RunState};
use xerj_code::packages::{
    FollowsImports, ImportedName, UndefinedName, direct_imports_of, imports_of, wildcard_reexports,
};
use xerj_code::{Corpus, Tool};
use xerj_proto::Folder;

use super::indexing::{deadline, up_to_date};
use super::locate::{InstalledPackage, Project};
use super::selection::obstacle;
use crate::access::AccessScope;
use crate::catalogue::FolderHandle;
use crate::error::Result;
use crate::folders::current::read_folder;
use crate::folders::freshness;
use crate::folders::status::package_to_api;
use crate::node::Node;

/// The number of packages in a row through which a name is followed.
const MAX_HOPS: usize = 4;

/// The number of packages that one request may search, for all of its names.
const MAX_SEARCHED: usize = 24;

/// The number of one index's imports of a name that are looked up on disk.
const MAX_IMPORTS: usize = 16;

/// A name, and the packages to look for it in: one that provides it, and its type declarations.
struct Lead {
    imported: ImportedName,
    packages: Vec<InstalledPackage>,
}

/// The result of looking for a name in the packages of one lead.
enum SearchOutcome<T: Tool> {
    Found(ReplyTo<T>),
    /// The packages with these states do not define the name.
    Missing(Vec<IndexState>),
}

/// The state of following the imports of one request.
struct ImportSearch<'a, T: Tool> {
    node: &'a Arc<Node>,
    scope: &'a AccessScope,
    follower: &'a dyn FollowsImports<T>,
    deadline: Instant,
    /// The packages that have been searched for any name.
    searched: HashSet<String>,
}

/// Adds to `reply` the definitions that the folders import and do not have.
pub(super) async fn add_imported<T: Tool>(
    node: &Arc<Node>,
    scope: &AccessScope,
    folders: &[FolderHandle],
    follower: &dyn FollowsImports<T>,
    reply: &mut ReplyTo<T>,
) -> Result<()> {
    let mut search =
        ImportSearch { node, scope, follower, deadline: deadline(), searched: HashSet::new() };
    let is_usable = |handle: &&FolderHandle| {
        obstacle(node, &handle.folder).is_none() && handle.damage().is_none()
    };
    let owners: Vec<_> = folders.iter().filter(is_usable).collect();
    for name in follower.undefined_names(reply) {
        for owner in &owners {
            search.follow(owner, &name, reply).await?;
        }
    }
    Ok(())
}

impl<T: Tool> ImportSearch<'_, T> {
    /// Searches the packages from which `owner` imports a name, and then those from which they do.
    async fn follow(
        &mut self,
        owner: &FolderHandle,
        name: &UndefinedName,
        reply: &mut ReplyTo<T>,
    ) -> Result<()> {
        let mut leads = self.first_leads(owner, name).await?;
        let mut visited = HashSet::new();
        let mut first_misses = Vec::new();
        for hop in 0..MAX_HOPS {
            let mut misses = Vec::new();
            let mut is_found = false;
            for lead in leads {
                let identity = lead.packages[0].identity();
                if !visited.insert(identity.clone()) || !self.admit(identity) {
                    continue;
                }
                let packages = self.index(&owner.folder, &lead, reply).await;
                match self.search(&packages, &lead.imported).await {
                    SearchOutcome::Found(mut found) => {
                        let states = std::mem::take(&mut found.indices);
                        self.follower.merge(reply, &name.name, found);
                        add_states(reply, states);
                        is_found = true;
                    }
                    SearchOutcome::Missing(states) => {
                        first_misses.extend(states.into_iter().filter(|_| hop == 0));
                        misses.push((packages, lead.imported));
                    }
                }
            }
            if is_found {
                return Ok(());
            }
            leads = Vec::new();
            for (packages, imported) in misses {
                for package in packages {
                    leads.extend(self.next_leads(owner, &package, imported.clone()).await?);
                }
            }
        }
        // The reply still says where the name was looked for.
        add_states(reply, first_misses);
        Ok(())
    }

    /// Returns whether the request may search this package, given those that it has searched.
    fn admit(&mut self, identity: String) -> bool {
        self.searched.contains(&identity)
            || (self.searched.len() < MAX_SEARCHED && self.searched.insert(identity))
    }

    /// Indexes the packages of a lead. The request did not ask for them, so a failure only becomes
    /// a warning in the reply.
    async fn index(
        &self,
        owner: &Folder,
        lead: &Lead,
        reply: &mut ReplyTo<T>,
    ) -> Vec<FolderHandle> {
        let mut packages = Vec::new();
        for installed in &lead.packages {
            match up_to_date(self.node, owner, installed, self.deadline).await {
                Ok(package) => packages.push(package),
                Err(error) => reply.indices.push(IndexState {
                    index: owner.docs_index(),
                    folder: installed.root.clone(),
                    state: RunState::Failed,
                    damage: Some(error.reason().to_owned()),
                    package: Some(package_to_api(&installed.package)),
                    ..IndexState::default()
                }),
            }
        }
        packages
    }

    async fn first_leads(&self, owner: &FolderHandle, name: &UndefinedName) -> Result<Vec<Lead>> {
        let is_personal = self.node.stage.settings.is_personal;
        let UndefinedName { name, has_hits, has_methods } = name.clone();
        let find = move |corpus: &Corpus| {
            let find_imports = if has_methods { direct_imports_of } else { imports_of };
            let mut imports = find_imports(corpus, &name)?;
            // The key `jest.preset` is no reason to index a package that nothing imports.
            imports.retain(|imported| imported.ecosystem.is_some() || !has_hits);
            locate(corpus, is_personal, imports)
        };
        read_folder(self.node, owner, find).await
    }

    /// Returns the packages from which `package` may have a name that it does not define.
    async fn next_leads(
        &self,
        owner: &FolderHandle,
        package: &FolderHandle,
        imported: ImportedName,
    ) -> Result<Vec<Lead>> {
        let read_imports = move |corpus: &Corpus| {
            let name = imported.spellings().pop().unwrap_or_default();
            let mut imports = imports_of(corpus, &name)?;
            imports.extend(wildcard_reexports(corpus, &name)?);
            imports.retain(|next| next.ecosystem.is_some());
            Ok(imports)
        };
        let imports = read_folder(self.node, package, read_imports).await?;
        if imports.is_empty() {
            return Ok(Vec::new());
        }
        let is_personal = self.node.stage.settings.is_personal;
        read_folder(self.node, owner, move |corpus| locate(corpus, is_personal, imports)).await
    }

    /// Tries each spelling of a name in the packages.
    async fn search(&self, packages: &[FolderHandle], imported: &ImportedName) -> SearchOutcome<T> {
        let mut states = Vec::new();
        for spelling in imported.spellings().into_iter().filter(|_| !packages.is_empty()) {
            let request = Arc::new(self.follower.request_for(&spelling));
            // The request may not fit the package, as when it has no file in the given language.
            let answered = freshness::answer(self.node, self.scope, packages.to_vec(), request);
            let Ok(found) = answered.await else { break };
            if self.follower.defines(&found, &spelling) {
                return SearchOutcome::Found(found);
            }
            states = found.indices;
        }
        SearchOutcome::Missing(states)
    }
}

/// Finds the installed package of each import that has one. This call blocks.
fn locate(owner: &Corpus, is_personal: bool, imports: Vec<ImportedName>) -> Result<Vec<Lead>> {
    if imports.is_empty() {
        return Ok(Vec::new());
    }
    let project = Project::of(owner, is_personal)?;
    let distinct = imports.into_iter().unique_by(ImportedName::full_module).take(MAX_IMPORTS);
    let leads = distinct.filter_map(|imported| {
        let found = project.find(imported.ecosystem, &imported.full_module(), &imported.importer);
        // The nearest installation is the one that the import loads, even if it cannot be searched.
        let installed = found.into_iter().next()?.ok()?;
        let types = project.types_of(&installed);
        Some(Lead { imported, packages: [installed].into_iter().chain(types).collect() })
    });
    Ok(leads.collect())
}

/// Adds the states of the packages that the reply does not list yet.
fn add_states<H, S>(reply: &mut Reply<H, S>, states: Vec<IndexState>) {
    let identity = |state: &IndexState| {
        let package = state.package.as_ref()?;
        Some([&state.folder, &package.location, &package.name].map(String::clone))
    };
    if !reply.hits.is_empty() {
        reply.indices.iter_mut().for_each(|state| state.left_out.clear());
    }
    for state in states {
        if reply.indices.iter().all(|known| identity(known) != identity(&state)) {
            reply.indices.push(IndexState { left_out: Vec::new(), ..state });
        }
    }
}
