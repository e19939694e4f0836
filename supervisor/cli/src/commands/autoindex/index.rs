//! `xerj autoindex DIR`: one run, from its request to its last line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use xerj_api::{FolderStatus, RunState, SkippedFile, StartRun};
use xerj_client::{Client, Folder, through_restarts};
use xerj_proto::Shard;

use super::findings;
use super::push::Pusher;
use super::report::Report;
use crate::commands::connection::NodeArgs;
use crate::commands::follow::Follower;
use crate::commands::interrupt::Interrupt;
use crate::commands::output;
use crate::commands::progress::{ProgressDisplay, ProgressMode};

#[derive(Default, PartialEq, clap::Args)]
pub(super) struct IndexArgs {
    /// The folder to index
    #[arg(value_name = "DIR", required = true)]
    folder: Option<PathBuf>,
    /// Name the indices P-docs and so on [default: ax- and the folder's name]
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
    /// After the first pass, have the node go on following the disk
    #[arg(long)]
    watch: bool,
    /// Forget what the prefix holds, and start from nothing
    #[arg(long)]
    fresh: bool,
    /// Say what would be read and removed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave out what matches, written as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Take in untracked hidden files, but never .git or a store of secrets
    #[arg(long)]
    hidden: bool,
    /// Disregard all ignore files, and take in node_modules and caches
    #[arg(long)]
    no_ignore: bool,
    /// Follow symbolic links
    #[arg(long)]
    follow_symlinks: bool,
    /// Make no vectors
    #[arg(long)]
    no_semantic: bool,
    /// End once words are searchable; the node goes on making the vectors
    #[arg(long)]
    no_wait: bool,
    /// Derive no links
    #[arg(long)]
    no_graph: bool,
    /// The brain that derived links go to [default: the prefix]
    #[arg(long, value_name = "NAME")]
    brain: Option<String>,
    /// Index only one of N parts of the tree, into which its paths split it
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Read the files here and send them; the default when the node cannot see the folder
    #[arg(long, conflicts_with = "watch")]
    push: bool,
    /// Progress on stderr; auto is a bar on a terminal and plain elsewhere
    #[arg(long, value_name = "MODE", default_value = "auto")]
    progress: ProgressMode,
    /// Print only errors on stderr
    #[arg(long, short)]
    quiet: bool,
    /// Print the final report as JSON on stdout
    #[arg(long)]
    json: bool,
    /// Keep the final report in D/report.json
    #[arg(long, value_name = "D")]
    state_dir: Option<PathBuf>,
    /// Accepted for scripts; nothing asks
    #[arg(long, short)]
    yes: bool,
}

impl IndexArgs {
    fn awaits_vectors(&self) -> bool {
        !self.no_wait && !self.dry_run
    }
}

/// Reports its own failure, since the `xerj-done` line must come after it.
pub(super) fn run(args: &IndexArgs, node: &NodeArgs) -> ExitCode {
    let started = Instant::now();
    let mut report = match index(args, node) {
        Ok((status, files)) => Report::of_run(status, files, args.dry_run, started.elapsed()),
        Err(error) => Report::of_error(&error, started.elapsed()),
    };
    if args.awaits_vectors() {
        report.require_vectors();
    }
    if let Some(state_dir) = args.state_dir.as_deref().filter(|_| !args.dry_run)
        && report.status.is_some()
        && let Err(error) = save(&report, state_dir)
    {
        report.fail(&error);
    }
    if args.json
        && let Err(error) = output::print_json(&report)
    {
        report.fail(&error);
    }
    if !args.quiet {
        report.notes().iter().for_each(|line| output::note(line));
    }
    if let Some(error) = &report.error {
        output::note(&format!("error: {error}"));
    }
    if !args.quiet {
        output::note(&report.done_line());
    }
    ExitCode::from(report.exit)
}

fn index(args: &IndexArgs, node: &NodeArgs) -> Result<(FolderStatus, Vec<SkippedFile>)> {
    let request = request(args)?;
    let client = node.client()?;
    // A dry run is one request that leaves nothing to cancel.
    let interrupt = if args.dry_run { Interrupt::default() } else { Interrupt::catch()? };
    let display = ProgressDisplay::new(if args.quiet { ProgressMode::None } else { args.progress });
    let mut run = Run { args, request: &request, interrupt, display };
    let mut status =
        if args.push { run.pushed(node, &client)? } else { run.direct_or_pushed(node, &client)? };
    let has_file_list = status.state == RunState::Completed && !args.dry_run;
    let files =
        if has_file_list { findings::problem_files(&client, &mut status) } else { Vec::new() };
    Ok((status, files))
}

struct Run<'a> {
    args: &'a IndexArgs,
    request: &'a StartRun,
    interrupt: Interrupt,
    display: ProgressDisplay,
}

impl Run<'_> {
    /// Has the node read the folder, unless it cannot.
    fn direct_or_pushed(&mut self, node: &NodeArgs, client: &Client) -> Result<FolderStatus> {
        let (args, request) = (self.args, self.request);
        match self.follower(client).awaiting_vectors(args.awaits_vectors()).run(request) {
            Err(error) if is_only_here(&error, request) && args.watch => Err(error.context(
                "only a node that sees the folder can watch it; without --watch, the files are \
                 sent from here",
            )),
            Err(error) if is_only_here(&error, request) => self.pushed(node, client),
            outcome => outcome,
        }
    }

    /// Reads the folder here, and sends the node what is extracted.
    fn pushed(&mut self, node: &NodeArgs, client: &Client) -> Result<FolderStatus> {
        let (args, request) = (self.args, self.request);
        // The relay would wait for a node that is not there.
        if let Err(error) = client.folders()
            && !error.is_transient()
        {
            return Err(error.into());
        }
        if !args.quiet {
            output::note(&format!("reading the folder here, and sending it to {}", client.url()));
        }
        let (_pusher, local) = Pusher::start(node, client.url())?;
        let sent = self.follower(&local).run(request)?;
        if sent.state != RunState::Completed || args.dry_run {
            return Ok(sent);
        }
        let status = through_restarts(|| client.folder_status(&sent.prefix, Duration::ZERO))?;
        self.follower(client).awaiting_vectors(args.awaits_vectors()).follow(status, None)
    }

    fn follower<'a>(&'a mut self, client: &'a Client) -> Follower<'a> {
        Follower::new(client, &mut self.display).cancelling_on(self.interrupt.clone())
    }
}

/// Whether the node has refused a folder that this command can read.
fn is_only_here(error: &anyhow::Error, request: &StartRun) -> bool {
    error.to_string().starts_with(StartRun::UNREADABLE) && fs::read_dir(&request.folder).is_ok()
}

fn request(args: &IndexArgs) -> Result<StartRun> {
    let path = args.folder.as_deref().context("name a folder, as in `xerj autoindex .`")?;
    let folder = match path.to_str() {
        // The node is the judge of an absolute path, since it may have another disk.
        Some(absolute) if path.is_absolute() => absolute.to_owned(),
        _ => Folder::resolve(path)?.as_str().to_owned(),
    };
    Ok(StartRun {
        folder,
        prefix: args.prefix.clone(),
        watch: args.watch,
        fresh: args.fresh,
        dry_run: args.dry_run,
        exclude: args.exclude.clone(),
        hidden: args.hidden,
        no_ignore: args.no_ignore,
        follow_symlinks: args.follow_symlinks,
        no_semantic: args.no_semantic,
        no_graph: args.no_graph,
        brain: args.brain.clone(),
        shard: args.shard.map(|shard| shard.to_string()),
    })
}

fn save(report: &Report, state_dir: &Path) -> Result<()> {
    let path = state_dir.join("report.json");
    // Renamed into place, so that a reader never sees half a report.
    let draft = state_dir.join(format!(".report-{}.json", std::process::id()));
    let json = format!("{}\n", xerj_api::escape::json(&serde_json::to_string_pretty(report)?));
    let saved = fs::create_dir_all(state_dir)
        .and_then(|()| fs::write(&draft, json))
        .and_then(|()| fs::rename(&draft, &path));
    saved.map_err(|cause| {
        let _ = fs::remove_file(&draft);
        let path = path.display();
        anyhow::anyhow!(
            "the run has ended, but {path} cannot be written: {cause}; pass another --state-dir"
        )
    })
}
