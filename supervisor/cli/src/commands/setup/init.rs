//! Implements `xerj init`, which adds xerj to the configuration of agent hosts or removes it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser};
use xerj_client::{LocalFolder, PersonalNode};

use crate::commands::output;
use crate::commands::usage::UsageError;
use crate::hosts::{ConfigChange, ConfigFile, ConfigScope, HOSTS, Host, HostDirs, subfolders};

const EXAMPLES: &str = "Examples:
  xerj init                    this repository, in every host on this machine
  xerj init cursor --dry-run   only show the change
  xerj init --folder . --folder ~/notes
  xerj init --undo";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The agent hosts to set up [default: those on this machine]
    #[arg(value_name = "HOST", value_parser = host_names())]
    hosts: Vec<String>,
    /// The project, and if repeated, more folders for its server [default: the enclosing
    /// repository, or the current folder]
    #[arg(long, value_name = "DIR")]
    folder: Vec<PathBuf>,
    /// Write to your own configuration, and not to the project's
    #[arg(long)]
    user: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Remove the project's server again
    #[arg(long)]
    undo: bool,
    /// Has no effect, since xerj never prompts
    #[arg(long, short, hide = true)]
    yes: bool,
}

fn host_names() -> PossibleValuesParser {
    PossibleValuesParser::new(HOSTS.iter().map(|host| PossibleValue::new(host.id).help(host.name)))
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let project = match args.folder.first().filter(|folder| args.undo && !folder.exists()) {
        Some(deleted) => std::path::absolute(deleted)?,
        None => super::project(args.folder.first())?.as_str().into(),
    };
    if args.undo && args.folder.len() > 1 {
        bail!(UsageError("--undo removes a project's whole server; give only the first --folder"));
    }
    let more_folders: Result<Vec<_>, _> =
        args.folder.iter().skip(1).map(|folder| LocalFolder::resolve(folder)).collect();
    let more_folders = more_folders?;
    let dirs = HostDirs::from_env(project)?;
    let undo_folder = PersonalNode::for_current_user()?.data_dir().join("undo");
    let is_selected = |host: &&Host| match &args.hosts[..] {
        [] => args.undo || host.is_present(&dirs),
        named => named.iter().any(|id| id == host.id),
    };
    let hosts: Vec<_> = HOSTS.iter().filter(is_selected).collect();
    if hosts.is_empty() {
        bail!(
            "no agent host was found on this machine; name one of {}, or have yours run `{} mcp \
             --folder {}`",
            HOSTS.each_ref().map(|host| host.id).join(", "),
            super::binary()?,
            dirs.project.display()
        );
    }
    let mut changes = 0;
    let mut has_failed = false;
    for host in hosts {
        let scopes = match (args.user, args.undo) {
            (true, _) => vec![ConfigScope::User],
            (false, true) => host.scopes().to_vec(),
            (false, false) => vec![ConfigScope::Project],
        };
        let update = |scope, plan: &dyn Fn(&ConfigFile) -> Result<Option<ConfigChange>>| {
            let file = ConfigFile::read(host, &dirs, scope)?;
            update_file(args, host, &file, plan(&file)?, &undo_folder)
        };
        let plan_server = |file: &ConfigFile| {
            if args.undo {
                file.plan_remove(&undo_folder)
            } else {
                file.plan_add(&super::binary()?, &more_folders)
            }
        };
        let mut outcomes =
            Vec::from_iter(scopes.into_iter().map(|scope| update(scope, &plan_server)));
        if host.misses_subfolders && !args.user && outcomes.iter().all(Result::is_ok) {
            outcomes.push(update(ConfigScope::User, &|file| {
                if args.undo {
                    subfolders::plan_remove(file, &dirs.project, &undo_folder)
                } else {
                    subfolders::plan_add(file, &dirs.project, &super::binary()?)
                }
            }));
        }
        let changed_files = outcomes.iter().filter(|outcome| matches!(outcome, Ok(true))).count();
        changes += changed_files;
        if changed_files > 0 && !args.dry_run && !args.undo {
            output::print(&[format!("next: {}", host.next_step), String::new()])?;
        }
        for error in outcomes.into_iter().filter_map(Result::err) {
            let remedy = "it is left as it is; fix it, and run this again";
            output::note(&format!("error: {}: {error:#}; {remedy}", host.name));
            has_failed = true;
        }
    }
    let flag = args.folder.first().map(|folder| format!(" --folder {}", folder.display()));
    let flag = flag.unwrap_or_default();
    let closing = match changes {
        0 => "nothing was changed",
        _ if args.dry_run => "nothing was changed, since this is a dry run",
        _ if args.undo => "the folder's index is kept; `xerj autoindex remove` forgets it",
        _ => &format!(
            "`xerj doctor{flag}` checks the set-up, and `xerj init --undo{flag}` takes it back"
        ),
    };
    output::print(&[closing.to_owned()])?;
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Shows the change to one file, and applies it unless this is a dry run. Returns whether there was
/// anything to change.
fn update_file(
    args: &Args,
    host: &Host,
    file: &ConfigFile,
    change: Option<ConfigChange>,
    undo_folder: &Path,
) -> Result<bool> {
    let heading = format!("{}: {}", host.name, file.path.display());
    let Some(change) = change else {
        if !args.undo {
            output::print(&[format!("{heading} is set up already")])?;
        }
        return Ok(false);
    };
    output::print(&[vec![heading], change.lines()].concat())?;
    if !args.dry_run {
        change.apply(undo_folder)?;
    }
    if args.dry_run || args.undo {
        output::print(&[String::new()])?;
    }
    Ok(true)
}
