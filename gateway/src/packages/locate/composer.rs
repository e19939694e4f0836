//! Finds the PHP packages that Composer has installed in a `vendor` directory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use serde::de::IgnoredAny;
use xerj_code::packages::Ecosystem;
use xerj_proto::path::file_name;

use super::tree::child;
use super::{Found, InstalledPackage, PackageManager, Project};

pub(super) struct Composer;

/// The contents of `vendor/composer/installed.json`.
#[derive(Default, Deserialize)]
struct InstalledList {
    packages: Vec<ListedPackage>,
}

#[derive(Deserialize)]
struct ListedPackage {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    autoload: Autoload,
}

/// The namespaces that a package provides, as the keys of its two kinds of mapping.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Autoload {
    #[serde(rename = "psr-4")]
    psr4: BTreeMap<String, IgnoredAny>,
    #[serde(rename = "psr-0")]
    psr0: BTreeMap<String, IgnoredAny>,
}

impl PackageManager for Composer {
    fn find(&self, project: &Project, name: &str, near: &str) -> Vec<Found> {
        let matching = listed(project, near).into_iter().filter_map(|(vendor, package)| {
            let location = child(&vendor, &package.name);
            let closeness = package.closeness(name)?;
            let is_installed = package.name.contains('/') && project.tree.is_directory(&location);
            let ListedPackage { name, version, .. } = &package;
            let installed =
                InstalledPackage::new(Ecosystem::Composer, &project.tree, location, name, version);
            is_installed.then_some((closeness, installed))
        });
        let closest_first = matching.sorted_by_key(|(closeness, _)| Reverse(*closeness));
        closest_first.map(|(_, installed)| Ok(installed)).collect()
    }

    fn installed_names(&self, project: &Project) -> Vec<String> {
        listed(project, "").into_iter().map(|(_, package)| package.name).collect()
    }

    fn name_in_path(&self, path: &str) -> Option<String> {
        let (_, inside) = path.split_once("vendor/")?;
        Some(inside.split('/').take(2).join("/"))
    }
}

impl ListedPackage {
    /// Returns how well the package matches its name or a class that it may provide. A longer
    /// namespace matches better.
    fn closeness(&self, wanted: &str) -> Option<usize> {
        if [&self.name, file_name(&self.name)].iter().any(|name| name.eq_ignore_ascii_case(wanted))
        {
            return Some(usize::MAX);
        }
        let class = format!("{}\\", wanted.trim_start_matches('\\'));
        let namespaces = self.autoload.psr4.keys().chain(self.autoload.psr0.keys());
        let providing = namespaces.filter(|own| !own.is_empty() && class.starts_with(own.as_str()));
        providing.map(String::len).max()
    }
}

/// Returns each installed package with its `vendor` directory.
fn listed(project: &Project, near: &str) -> Vec<(String, ListedPackage)> {
    let directories = project.directories(near, &["composer.json"]).into_iter();
    let in_directory = |directory: &str| {
        let vendor = child(directory, "vendor");
        let text = project.tree.read(&child(&vendor, "composer/installed.json"));
        let list: InstalledList =
            text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        list.packages.into_iter().map(move |package| (vendor.clone(), package))
    };
    directories.flat_map(in_directory).collect()
}
