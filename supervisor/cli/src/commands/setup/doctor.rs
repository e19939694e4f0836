//! Implements `xerj doctor`, which checks each step from an agent host to a search result and gives
//! a remedy for each problem.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use xerj_api::{FolderStatus, RunState};
use xerj_client::{Client, PersonalNode, WatchedFolder, docs_index, retry_transient};
use xerj_code::render::count;
use xerj_code::tools::map::MapRequest;

use super::entry_check::check_entry;
use super::is_same_file;
use crate::commands::connection::NodeArgs;
use crate::commands::output;
use crate::hosts::{ConfigFile, HOSTS, Host, HostDirs, ServerEntry, find_on_path, subfolders};

const EXAMPLES: &str = "Examples:
  xerj doctor                              this repository, its hosts and the personal node
  xerj doctor --url http://127.0.0.1:9500  a node that is running

Exit codes: 0 nothing is broken; 1 something is.";

/// The maximum time to wait for indexing, which is enough for a small folder.
const INDEXING_WAIT: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The project [default: the enclosing repository, or the current folder]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    folder: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    node: NodeArgs,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Ok,
    Note,
    Broken,
}

/// The result of one check.
#[derive(Serialize)]
struct Finding {
    verdict: Verdict,
    subject: String,
    text: String,
}

#[derive(Default, Serialize)]
struct DoctorReport {
    findings: Vec<Finding>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut report = DoctorReport::default();
    let binary = super::binary()?;
    report.add(Verdict::Ok, "binary", format!("{binary}, version {}", env!("CARGO_PKG_VERSION")));
    if let Some(other) =
        find_on_path("xerj").next().filter(|path| !is_same_file(path, binary.as_ref()))
    {
        report.add(
            Verdict::Note,
            "binary",
            format!("a shell runs another one, {}", other.display()),
        );
    }
    let outcome = match args.node.named_url().filter(|_| args.folder.is_none()) {
        Some(_) => args.node.client().and_then(|client| report.check_named_node(&client)),
        None => {
            args.node.reject_credentials()?;
            let project = super::project(args.folder.as_ref())?;
            let dirs = HostDirs::from_env(project.as_str().into())?;
            // The node is started before the hosts are checked. Otherwise each server that is
            // tested would start a node and be killed before that node holds its lock, and the node
            // could then come up after an `xerj stop`.
            let personal =
                PersonalNode::for_current_user().and_then(|node| Ok((node.watch(&project)?, node)));
            report.check_hosts(&dirs, &binary);
            let personal = personal.map_err(anyhow::Error::from);
            personal.and_then(|(watched, node)| report.check_personal_node(&node, watched))
        }
    };
    if let Err(error) = outcome {
        report.add(Verdict::Broken, "node", format!("{error:#}"));
    }
    if args.json {
        output::print_json(&report)?;
    } else {
        output::print(&Vec::from_iter(report.findings.iter().map(Finding::line)))?;
    }
    let is_broken = report.findings.iter().any(|finding| finding.verdict == Verdict::Broken);
    Ok(if is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Finding {
    fn line(&self) -> String {
        let mark = match self.verdict {
            Verdict::Ok => "ok",
            Verdict::Note => "note",
            Verdict::Broken => "BROKEN",
        };
        format!("{mark:<7} {}: {}", self.subject, self.text)
    }
}

impl DoctorReport {
    fn add(&mut self, verdict: Verdict, subject: &str, text: String) {
        self.findings.push(Finding { verdict, subject: subject.to_owned(), text });
    }

    fn check_hosts(&mut self, dirs: &HostDirs, binary: &str) {
        let mut is_set_up = false;
        for host in &HOSTS {
            let earlier_findings = self.findings.len();
            let mut files = Vec::new();
            for scope in host.scopes() {
                match ConfigFile::read(host, dirs, *scope) {
                    Ok(file) => files.push(file),
                    Err(error) => {
                        self.add(Verdict::Broken, host.name, format!("{error:#}; fix it"))
                    }
                }
            }
            files.iter().for_each(|file| self.check_file(host, file, dirs, binary));
            is_set_up |= self.findings.len() > earlier_findings;
            if self.findings.len() == earlier_findings && host.is_present(dirs) {
                let text =
                    format!("has no server for this folder; `xerj init {}` adds it", host.id);
                self.add(Verdict::Note, host.name, text);
            }
            if let [project_file, user_file] = &files[..]
                && host.misses_subfolders
                && project_file.project_entry().is_some()
                && !subfolders::are_served(user_file, &dirs.project, binary)
            {
                let text = format!(
                    "has no server when it is started in a subfolder; `xerj init {}` adds one",
                    host.id
                );
                self.add(Verdict::Note, host.name, text);
            }
            files.iter().for_each(|file| self.check_stale_entries(host, file));
        }
        if !is_set_up {
            let text = format!("none has a server for {}; run `xerj init`", dirs.project.display());
            self.add(Verdict::Broken, "hosts", text);
        }
    }

    /// Checks each entry of a file that serves the project, or that uses a node without `--folder`.
    fn check_file(&mut self, host: &Host, file: &ConfigFile, dirs: &HostDirs, binary: &str) {
        let without_folder = file.entries.iter().filter(|entry| {
            entry.is_xerj() && entry.folder().is_none() && !subfolders::is_shared_entry(entry)
        });
        let serving = file.serving_entries();
        let path = file.path.display();
        for entry in serving.iter().chain(without_folder) {
            let (verdict, text) = check_entry(host, entry, file, &dirs.project, binary);
            self.add(verdict, host.name, format!("`{}` in {path} {text}", entry.name));
        }
        if !serving.is_empty() && file.is_loose_json() {
            let text = format!("{path} has comments or trailing commas, which it may not read");
            self.add(Verdict::Note, host.name, text);
        }
    }

    /// Reports the entries whose folder no longer exists.
    fn check_stale_entries(&mut self, host: &Host, file: &ConfigFile) {
        let others = file.entries.iter().filter(|entry| Some(*entry) != file.project_entry());
        let is_gone = |folder: &&str| folder.starts_with('/') && !Path::new(folder).exists();
        for folder in others.filter_map(ServerEntry::folder).filter(is_gone) {
            let remedy = format!("`xerj init --undo --folder {folder}` takes it out");
            self.add(
                Verdict::Note,
                host.name,
                format!("has a server for a folder that is gone; {remedy}"),
            );
        }
    }

    fn check_personal_node(&mut self, node: &PersonalNode, watched: WatchedFolder) -> Result<()> {
        let WatchedFolder { client, status } = watched;
        self.check_health(&client, Some(node))?;
        self.check_second_node(node);
        let status = retry_transient(|| client.folder_status(&status.prefix, INDEXING_WAIT))?;
        self.check_folder(&client, &status)
    }

    /// Reports the personal node of processes that lack `XDG_DATA_HOME`, if that is another node.
    fn check_second_node(&mut self, own: &PersonalNode) {
        let variable = |name: &str| env::var_os(name).filter(|_| name != "XDG_DATA_HOME");
        let Ok(other) = PersonalNode::for_environment(variable) else { return };
        if other.exists() && !is_same_file(other.data_dir(), own.data_dir()) {
            let text = format!(
                "a second personal node, in {}, was used without XDG_DATA_HOME; `env -u \
                 XDG_DATA_HOME xerj export --personal | xerj import --personal` copies its \
                 memories",
                other.data_dir().display()
            );
            self.add(Verdict::Note, "node", text);
        }
    }

    fn check_named_node(&mut self, client: &Client) -> Result<()> {
        self.check_health(client, None)?;
        let folders = retry_transient(|| client.folders())?;
        if folders.is_empty() {
            let text = "none is indexed, or this key sees none; run `xerj autoindex DIR`";
            self.add(Verdict::Broken, "folders", text.to_owned());
        }
        folders.iter().try_for_each(|status| self.check_folder(client, status))
    }

    fn check_health(&mut self, client: &Client, personal: Option<&PersonalNode>) -> Result<()> {
        let problems = match retry_transient(|| client.health()) {
            // A key may be allowed to search but not to read the node's health.
            Err(xerj_client::Error::Refused { status: 403, .. }) => Vec::new(),
            health => health?.problems,
        };
        let detail =
            personal.map(|node| format!(", with its key and log in {}", node.data_dir().display()));
        let detail = detail.unwrap_or_default();
        self.add(Verdict::Ok, "node", format!("answers at {}{detail}", client.url()));
        let folders =
            if personal.is_some() { retry_transient(|| client.folders())? } else { Vec::new() };
        for problem in problems {
            // The personal node outlives the worktrees that it has indexed, which breaks nothing.
            let gone = folders.iter().find(|status| {
                problem.starts_with(&format!("{}: ", status.prefix))
                    && !Path::new(&status.folder).exists()
            });
            match gone {
                Some(FolderStatus { folder, prefix, .. }) => {
                    let remedy = format!("`xerj autoindex remove {prefix}` drops its index");
                    self.add(Verdict::Note, "node", format!("{folder} is gone; {remedy}"));
                }
                None => self.add(Verdict::Broken, "node", problem),
            }
        }
        Ok(())
    }

    fn check_folder(&mut self, client: &Client, status: &FolderStatus) -> Result<()> {
        let details = format!("`xerj autoindex status {}` says", status.prefix);
        let (verdict, text) = match (status.state, &status.error) {
            (_, Some(error)) => (Verdict::Broken, error.clone()),
            (RunState::Running, _) => {
                (Verdict::Note, "is being indexed, so answers are partial".into())
            }
            (RunState::Completed, _) if status.files == 0 => {
                (Verdict::Broken, format!("no file is indexed; {details} what was left out"))
            }
            (RunState::Completed, _) => {
                retry_transient(|| {
                    client.call_tool(&docs_index(&status.prefix), &MapRequest::default())
                })?;
                (Verdict::Ok, format!("answers from {}", count(status.files, "file")))
            }
            _ => (Verdict::Broken, "its run was stopped; run `xerj autoindex` on it again".into()),
        };
        self.add(verdict, &status.folder, text);
        let junk = (status.junk_files > 0)
            .then(|| format!("{} cannot be read; {details} why", count(status.junk_files, "file")));
        let vector_error = status.vectors.as_ref().and_then(|vectors| vectors.error.clone());
        for note in status.warnings.iter().cloned().chain(junk).chain(vector_error) {
            self.add(Verdict::Note, &status.folder, note);
        }
        Ok(())
    }
}
