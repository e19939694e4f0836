//! `xerj init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser};
use xerj_client::PersonalNode;

use crate::commands::output;
use crate::hosts::{ConfigFile, HOSTS, Host, Places, Reach};

const EXAMPLES: &str = "Examples:
  xerj init                    this repository, in every host on this machine
  xerj init cursor --dry-run   only show the change
  xerj init --undo";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The hosts [default: those on this machine]
    #[arg(value_name = "HOST", value_parser = host_names())]
    hosts: Vec<String>,
    /// The project [default: the enclosing repository, or the current folder]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Write to your own configuration, and not to the project's
    #[arg(long)]
    user: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Take the project's server out again
    #[arg(long)]
    undo: bool,
    /// Changes nothing: nothing asks
    #[arg(long, short, hide = true)]
    yes: bool,
}

fn host_names() -> PossibleValuesParser {
    PossibleValuesParser::new(HOSTS.iter().map(|host| PossibleValue::new(host.id).help(host.name)))
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let project = match args.folder.as_deref().filter(|folder| args.undo && !folder.exists()) {
        Some(gone) => std::path::absolute(gone)?,
        None => super::project(args.folder.as_ref())?.as_str().into(),
    };
    let places = Places::of_user(project)?;
    let undo_folder = PersonalNode::of_user()?.data_dir().join("undo");
    let is_meant = |host: &&Host| match &args.hosts[..] {
        [] => args.undo || host.is_present(&places),
        named => named.iter().any(|id| id == host.id),
    };
    let hosts: Vec<_> = HOSTS.iter().filter(is_meant).collect();
    if hosts.is_empty() {
        bail!(
            "no agent host was found on this machine; name one of {}, or have yours run `{} mcp \
             --folder {}`",
            HOSTS.each_ref().map(|host| host.id).join(", "),
            super::binary()?,
            places.project.display()
        );
    }
    let (mut changes, mut has_failed) = (0, false);
    for host in hosts {
        let reaches = match (args.user, args.undo) {
            (true, _) => vec![Reach::User],
            (false, true) => host.reaches().to_vec(),
            (false, false) => vec![Reach::Project],
        };
        for reach in reaches {
            match ConfigFile::read(host, &places, reach)
                .and_then(|it| change(args, host, &it, &undo_folder))
            {
                Ok(is_changed) => changes += usize::from(is_changed),
                Err(error) => {
                    let cure = "it is left as it is; mend it, and run this again";
                    output::note(&format!("error: {}: {error:#}; {cure}", host.name));
                    has_failed = true;
                }
            }
        }
    }
    let flag = args.folder.as_ref().map(|folder| format!(" --folder {}", folder.display()));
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
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// Says whether there was anything to change.
fn change(args: &Args, host: &Host, file: &ConfigFile, undo_folder: &Path) -> Result<bool> {
    let heading = format!("{}: {}", host.name, file.path.display());
    let change =
        if args.undo { file.removing(undo_folder)? } else { file.adding(&super::binary()?)? };
    let Some(change) = change else {
        if !args.undo {
            output::print(&[format!("{heading} is set up already")])?;
        }
        return Ok(false);
    };
    output::print(&[vec![heading], change.lines()].concat())?;
    if !args.dry_run {
        change.make(undo_folder)?;
    }
    if !args.dry_run && !args.undo {
        output::print(&[format!("next: {}", host.next_step)])?;
    }
    output::print(&[String::new()])?;
    Ok(true)
}
