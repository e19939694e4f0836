//! Checks one server in a host's configuration, for `xerj doctor`.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use xerj_client::PersonalNode;
use xerj_code::render::count;

use super::doctor::Verdict;
use super::{handshake, is_same_file};
use crate::hosts::{ConfigFile, Host, ServerEntry, environment};

/// Checks that an entry starts this binary for this project, and that the server then lists its
/// tools.
pub(super) fn check_entry(
    host: &Host,
    entry: &ServerEntry,
    file: &ConfigFile,
    project: &Path,
    binary: &str,
) -> (Verdict, String) {
    let broken = |problem: String| (Verdict::Broken, format!("{problem}; `xerj init` fixes that"));
    let command = &entry.command;
    let program = Path::new(command);
    let is_executable = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    match entry.folder() {
        _ if entry.is_disabled() => (Verdict::Broken, "is turned off; turn it on there".to_owned()),
        None => {
            let text = "is for a node that you run; check that with `xerj doctor --url URL`";
            (Verdict::Note, text.to_owned())
        }
        Some(folder) if !file.is_project(folder) && !entry.uses_host_folder() => {
            broken(format!("is for another folder, {folder}"))
        }
        _ if !program.is_absolute() => {
            broken(format!("runs `{command}`, which a host may not find without its whole path"))
        }
        _ if !is_executable(program) => {
            broken(format!("runs {command}, which is gone or is no program"))
        }
        // Only this binary is ever run, because a project's configuration may come from an
        // untrusted source.
        _ if !is_same_file(program, binary.as_ref()) => (
            Verdict::Note,
            format!("runs another binary, {command}; `xerj init` has it run this one"),
        ),
        Some(folder) if folder.contains("${") => (Verdict::Ok, "runs this binary".to_owned()),
        Some(_) => check_node(host, entry).unwrap_or_else(|| check_start(host, entry, project)),
    }
}

/// Returns a finding if the server would use another personal node than the commands do. Such a
/// server is not started, because that would create the second node.
fn check_node(host: &Host, entry: &ServerEntry) -> Option<(Verdict, String)> {
    let own = PersonalNode::for_current_user().ok()?;
    let other_node = |variables: environment::Variables| {
        let node = PersonalNode::for_environment(|name| variables.get(OsStr::new(name)).cloned());
        let other = node.ok()?.data_dir().to_owned();
        (other != own.data_dir() && !is_same_file(&other, own.data_dir())).then_some(other)
    };
    let problem = |other: &Path| {
        format!("uses a second personal node, in {}, which has other memories", other.display())
    };
    let other = other_node(environment::complete(host, entry))?;
    Some(if other_node(environment::inherited(host, entry)).as_ref() == Some(&other) {
        let cause = format!("{} does not pass on XDG_DATA_HOME", host.name);
        (Verdict::Broken, format!("{}, because {cause}; `xerj init` fixes that", problem(&other)))
    } else {
        (Verdict::Broken, format!("{}; make its `env` agree with your shell's", problem(&other)))
    })
}

fn check_start(host: &Host, entry: &ServerEntry, project: &Path) -> (Verdict, String) {
    let started = match handshake::count_tools(host, entry, project) {
        Ok(tools) => format!("starts, and lists {}", count(tools as u64, "tool")),
        Err(error) => {
            return (Verdict::Broken, format!("does not work: {error:#}; correct its `args`"));
        }
    };
    if host.is_codex() && entry.omit_tools_from.is_none() {
        let problem = "which the host hides behind a search step; `xerj init` fixes that";
        return (Verdict::Note, format!("{started}, {problem}"));
    }
    (Verdict::Ok, started)
}
