//! Reads .NET project files, which give a project's extent and the namespaces that it imports.

use std::sync::Arc;

use xerj_proto::path::is_within;

use crate::Sources;

/// The project files in a folder, and the `Directory.Build.props` files that apply to them.
pub(crate) struct DotnetProjects {
    project_folders: Vec<String>,
    /// Each namespace of a `<Using>` item, with the directory in which it is imported.
    usings: Vec<(String, String)>,
}

impl DotnetProjects {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let projects = super::read_all(sources, "*.csproj");
            let shared = super::read_all(sources, "Directory.Build.props");
            let usings = projects.iter().chain(&shared).flat_map(|(folder, text)| {
                let namespaces = text
                    .split("<Using Include=\"")
                    .skip(1)
                    .filter_map(|rest| rest.split('"').next());
                namespaces.map(|namespace| (folder.clone(), namespace.to_owned()))
            });
            Self {
                usings: usings.collect(),
                project_folders: projects.iter().map(|(folder, _)| folder.clone()).collect(),
            }
        })
    }

    /// Returns the directory of the project that a file belongs to, or the root if there is none.
    pub(crate) fn folder_of(&self, file: &str) -> &str {
        let around = self.project_folders.iter().filter(|folder| is_within(file, folder));
        around.max_by_key(|folder| folder.len()).map_or("", String::as_str)
    }

    pub(crate) fn usings_for<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a str> {
        self.usings
            .iter()
            .filter(move |(folder, _)| is_within(file, folder))
            .map(|(_, namespace)| namespace.as_str())
    }
}
