//! `xerj doctor`: each link from an agent host to an answer, with the cure for those that fail.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use xerj_api::{FolderStatus, RunState};
use xerj_client::{Client, PersonalNode, WatchedFolder, docs_index, through_restarts};
use xerj_code::render::count;
use xerj_code::tools::map::MapRequest;

use super::{handshake, is_same_file};
use crate::commands::connection::NodeArgs;
use crate::commands::output;
use crate::hosts::{ConfigFile, Entry, HOSTS, Host, Places, on_path};

const EXAMPLES: &str = "Examples:
  xerj doctor                              this repository, its hosts and the personal node
  xerj doctor --url http://127.0.0.1:9500  a node that is running

Exit codes: 0 nothing is broken; 1 something is.";

/// Enough for a small folder's whole run.
const RUN_PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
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
enum Verdict {
    Ok,
    Note,
    Broken,
}

#[derive(Serialize)]
struct Finding {
    verdict: Verdict,
    subject: String,
    text: String,
}

#[derive(Default, Serialize)]
struct Report {
    findings: Vec<Finding>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let (mut report, binary) = (Report::default(), super::binary()?);
    report.add(Verdict::Ok, "binary", format!("{binary}, version {}", env!("CARGO_PKG_VERSION")));
    if let Some(other) = on_path("xerj").next().filter(|it| !is_same_file(it, binary.as_ref())) {
        report.add(
            Verdict::Note,
            "binary",
            format!("a shell runs another one, {}", other.display()),
        );
    }
    let outcome = match args.node.named_url().filter(|_| args.folder.is_none()) {
        Some(_) => args.node.client().and_then(|client| report.check_named_node(&client)),
        None => {
            args.node.refuse_if_given()?;
            let project = super::project(args.folder.as_ref())?;
            let places = Places::of_user(project.as_str().into())?;
            // The node comes first. Otherwise each server that is tried starts one, and is killed
            // before that has the lock, which it may then take after an `xerj stop`.
            let personal =
                PersonalNode::of_user().and_then(|node| Ok((node.watch(&project)?, node)));
            report.check_hosts(&places, &binary);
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
    Ok(ExitCode::from(u8::from(report.findings.iter().any(|it| it.verdict == Verdict::Broken))))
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

impl Report {
    fn add(&mut self, verdict: Verdict, subject: &str, text: String) {
        self.findings.push(Finding { verdict, subject: subject.to_owned(), text });
    }

    fn check_hosts(&mut self, places: &Places, binary: &str) {
        let mut is_set_up = false;
        for host in &HOSTS {
            let (before, mut files) = (self.findings.len(), Vec::new());
            for reach in host.reaches() {
                match ConfigFile::read(host, places, *reach) {
                    Ok(file) => files.push(file),
                    Err(error) => {
                        self.add(Verdict::Broken, host.name, format!("{error:#}; mend it"))
                    }
                }
            }
            files.iter().for_each(|file| self.check_file(host, file, places, binary));
            is_set_up |= self.findings.len() > before;
            if self.findings.len() == before && host.is_present(places) {
                let text =
                    format!("has no server for this folder; `xerj init {}` adds it", host.id);
                self.add(Verdict::Note, host.name, text);
            }
            files.iter().for_each(|file| self.check_others(host, file));
        }
        if !is_set_up {
            let text =
                format!("none has a server for {}; run `xerj init`", places.project.display());
            self.add(Verdict::Broken, "hosts", text);
        }
    }

    fn check_file(&mut self, host: &Host, file: &ConfigFile, places: &Places, binary: &str) {
        let without_folder = file.entries.iter().filter(|it| it.is_xerj() && it.folder().is_none());
        let (serving, path) = (file.serving_entries(), file.path.display());
        for entry in serving.iter().chain(without_folder) {
            let (verdict, text) = judge(entry, file, &places.project, binary);
            self.add(verdict, host.name, format!("`{}` in {path} {text}", entry.name));
        }
        if !serving.is_empty() && file.is_loose_json() {
            let text = format!("{path} has comments or trailing commas, which it may not read");
            self.add(Verdict::Note, host.name, text);
        }
    }

    fn check_others(&mut self, host: &Host, file: &ConfigFile) {
        let others = file.entries.iter().filter(|it| Some(*it) != file.own_entry());
        let is_gone = |folder: &&str| folder.starts_with('/') && !Path::new(folder).exists();
        for folder in others.filter_map(Entry::folder).filter(is_gone) {
            let cure = format!("`xerj init --undo --folder {folder}` takes it out");
            self.add(
                Verdict::Note,
                host.name,
                format!("has a server for a folder that is gone; {cure}"),
            );
        }
    }

    fn check_personal_node(&mut self, node: &PersonalNode, watched: WatchedFolder) -> Result<()> {
        let WatchedFolder { client, status } = watched;
        self.check_health(
            &client,
            &format!(", with its key and log in {}", node.data_dir().display()),
        )?;
        self.check_folder(
            &client,
            &through_restarts(|| client.folder_status(&status.prefix, RUN_PATIENCE))?,
        )
    }

    fn check_named_node(&mut self, client: &Client) -> Result<()> {
        self.check_health(client, "")?;
        let folders = through_restarts(|| client.folders())?;
        if folders.is_empty() {
            let text = "none is indexed, or this key sees none; run `xerj autoindex DIR`";
            self.add(Verdict::Broken, "folders", text.to_owned());
        }
        folders.iter().try_for_each(|status| self.check_folder(client, status))
    }

    fn check_health(&mut self, client: &Client, more: &str) -> Result<()> {
        let problems = match through_restarts(|| client.health()) {
            // A key may be good for searching and not for this.
            Err(xerj_client::Error::Refused { status: 403, .. }) => Vec::new(),
            health => health?.problems,
        };
        self.add(Verdict::Ok, "node", format!("answers at {}{more}", client.url()));
        problems.into_iter().for_each(|problem| self.add(Verdict::Broken, "node", problem));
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
                through_restarts(|| {
                    client.ask(&docs_index(&status.prefix), &MapRequest::default())
                })?;
                (Verdict::Ok, format!("answers from {}", count(status.files, "file")))
            }
            _ => (Verdict::Broken, "its run was stopped; run `xerj autoindex` on it again".into()),
        };
        self.add(verdict, &status.folder, text);
        let junk = (status.junk_files > 0)
            .then(|| format!("{} cannot be read; {details} why", count(status.junk_files, "file")));
        let of_vectors = status.vectors.as_ref().and_then(|vectors| vectors.error.clone());
        for note in status.warnings.iter().cloned().chain(junk).chain(of_vectors) {
            self.add(Verdict::Note, &status.folder, note);
        }
        Ok(())
    }
}

fn judge(entry: &Entry, file: &ConfigFile, project: &Path, binary: &str) -> (Verdict, String) {
    let broken = |fault: String| (Verdict::Broken, format!("{fault}; `xerj init` mends that"));
    let (command, program) = (&entry.command, Path::new(&entry.command));
    let runs = |path: &Path| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    match entry.folder() {
        _ if entry.is_turned_off() => {
            (Verdict::Broken, "is turned off; turn it on there".to_owned())
        }
        None => {
            let text = "is for a node that you run; check that with `xerj doctor --url URL`";
            (Verdict::Note, text.to_owned())
        }
        Some(folder) if !file.is_project(folder) && !entry.follows_host() => {
            broken(format!("is for another folder, {folder}"))
        }
        _ if !program.is_absolute() => {
            broken(format!("runs `{command}`, which a host may not find without its whole path"))
        }
        _ if !runs(program) => broken(format!("runs {command}, which is gone or is no program")),
        // A project's file may come from anyone, so nothing else that it names is run.
        _ if !is_same_file(program, binary.as_ref()) => (
            Verdict::Note,
            format!("runs another binary, {command}; `xerj init` has it run this one"),
        ),
        Some(folder) if folder.contains("${") => (Verdict::Ok, "runs this binary".to_owned()),
        Some(_) => match handshake::count_tools(entry, project) {
            Ok(tools) => {
                (Verdict::Ok, format!("starts, and lists {}", count(tools as u64, "tool")))
            }
            Err(error) => {
                (Verdict::Broken, format!("does not work: {error:#}; correct its `args`"))
            }
        },
    }
}
