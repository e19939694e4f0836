//! Implements `xerj autoindex DIR`, which starts an indexing run, waits for it and reports the
//! result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use xerj_api::{FolderStatus, RunState, SkippedFile, StartRun};
use xerj_client::{Client, LocalFolder, retry_transient};
use xerj_proto::Shard;

use super::findings;
use super::push::RelayNode;
use super::report::RunReport;
use crate::commands::connection::NodeArgs;
use crate::commands::interrupt::Interrupt;
use crate::commands::output;
use crate::commands::progress::{ProgressDisplay, ProgressMode};
use crate::commands::run_monitor::RunMonitor;

#[derive(Default, PartialEq, clap::Args)]
pub(super) struct IndexArgs {
    /// The folder to index
    #[arg(value_name = "DIR", required = true)]
    folder: Option<PathBuf>,
    /// Name the indices P-docs and so on [default: ax- and the folder's name]
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
    /// After indexing, keep the index up to date as files change
    #[arg(long)]
    watch: bool,
    /// Discard the prefix's indices, and index everything again
    #[arg(long)]
    fresh: bool,
    /// Show what would be read and removed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Exclude paths that match a .gitignore-style pattern; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Include untracked hidden files, but never .git or files that store secrets
    #[arg(long)]
    hidden: bool,
    /// Disregard all ignore files, and include node_modules and caches
    #[arg(long)]
    no_ignore: bool,
    /// Follow symbolic links
    #[arg(long)]
    follow_symlinks: bool,
    /// Do not compute vectors for semantic search
    #[arg(long)]
    no_semantic: bool,
    /// Exit once the text is searchable; the node keeps computing vectors
    #[arg(long)]
    no_wait: bool,
    /// Do not derive links between files
    #[arg(long)]
    no_graph: bool,
    /// The brain (link graph) that derived links go to [default: the prefix]
    #[arg(long, value_name = "NAME")]
    brain: Option<String>,
    /// Split the files into N parts by path, and index only part I
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Read the files here and send them; the default when the node cannot see the folder
    #[arg(long, conflicts_with = "watch")]
    push: bool,
    /// How to show progress on stderr; auto is a bar on a terminal and plain elsewhere
    #[arg(long, value_name = "MODE", default_value = "auto")]
    progress: ProgressMode,
    /// Print only errors on stderr
    #[arg(long, short)]
    quiet: bool,
    /// Print the final report as JSON on stdout
    #[arg(long)]
    json: bool,
    /// Save the final report in D/report.json
    #[arg(long, value_name = "D")]
    state_dir: Option<PathBuf>,
    /// Has no effect, since xerj never prompts; accepted for scripts
    #[arg(long, short)]
    yes: bool,
}

impl IndexArgs {
    fn awaits_vectors(&self) -> bool {
        !self.no_wait && !self.dry_run
    }
}

/// Runs the command. It prints its own error, because the `xerj-done` line must come last.
pub(super) fn run(args: &IndexArgs, node: &NodeArgs) -> ExitCode {
    let started = Instant::now();
    let mut report = match index(args, node) {
        Ok((status, files)) => {
            RunReport::from_status(status, files, args.dry_run, started.elapsed())
        }
        Err(error) => RunReport::from_error(&error, started.elapsed()),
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

/// Runs the indexing, and returns its final status and the files that had problems.
fn index(args: &IndexArgs, node: &NodeArgs) -> Result<(FolderStatus, Vec<SkippedFile>)> {
    let request = request(args)?;
    let client = node.client()?;
    // A dry run is a single request, which leaves nothing to cancel on the node.
    let interrupt = if args.dry_run { Interrupt::default() } else { Interrupt::catch()? };
    let display = ProgressDisplay::new(if args.quiet { ProgressMode::None } else { args.progress });
    let mut run = IndexingRun { args, request: &request, interrupt, display };
    let mut status =
        if args.push { run.push(node, &client)? } else { run.index_or_push(node, &client)? };
    let has_file_list = status.state == RunState::Completed && !args.dry_run;
    let files =
        if has_file_list { findings::problem_files(&client, &mut status) } else { Vec::new() };
    Ok((status, files))
}

/// One indexing run, as this command sees it.
struct IndexingRun<'a> {
    args: &'a IndexArgs,
    request: &'a StartRun,
    interrupt: Interrupt,
    display: ProgressDisplay,
}

impl IndexingRun<'_> {
    /// Asks the node to read the folder, and falls back to pushing the files if it cannot.
    fn index_or_push(&mut self, node: &NodeArgs, client: &Client) -> Result<FolderStatus> {
        let Self { args, request, .. } = *self;
        match self.monitor(client).awaiting_vectors(args.awaits_vectors()).run(request) {
            Err(error) if is_readable_only_locally(&error, request) && args.watch => Err(error
                .context(
                    "only a node that sees the folder can watch it; without --watch, the files are \
                 sent from here",
                )),
            Err(error) if is_readable_only_locally(&error, request) => self.push(node, client),
            outcome => outcome,
        }
    }

    /// Reads the folder on this machine, and sends the extracted content to the node.
    fn push(&mut self, node: &NodeArgs, client: &Client) -> Result<FolderStatus> {
        let Self { args, request, .. } = *self;
        // The node is checked first, because the relay would keep retrying one that does not exist.
        if let Err(error) = client.folders()
            && !error.is_transient()
        {
            return Err(error.into());
        }
        if !args.quiet {
            output::note(&format!("reading the folder here, and sending it to {}", client.url()));
        }
        let (_relay_node, local) = RelayNode::start(node, client.url())?;
        let sent = self.monitor(&local).run(request)?;
        if sent.state != RunState::Completed || args.dry_run {
            return Ok(sent);
        }
        let status = retry_transient(|| client.folder_status(&sent.prefix, Duration::ZERO))?;
        self.monitor(client).awaiting_vectors(args.awaits_vectors()).follow(status, None)
    }

    fn monitor<'a>(&'a mut self, client: &'a Client) -> RunMonitor<'a> {
        RunMonitor::new(client, &mut self.display).cancelling_on(self.interrupt.clone())
    }
}

/// Returns whether the node has refused a folder as unreadable although this command can read it.
fn is_readable_only_locally(error: &anyhow::Error, request: &StartRun) -> bool {
    error.to_string().starts_with(StartRun::UNREADABLE) && fs::read_dir(&request.folder).is_ok()
}

fn request(args: &IndexArgs) -> Result<StartRun> {
    let path = args.folder.as_deref().context("name a folder, as in `xerj autoindex .`")?;
    let folder = match path.to_str() {
        // An absolute path is not resolved here, because the node may see a different file system.
        Some(absolute) if path.is_absolute() => absolute.to_owned(),
        _ => LocalFolder::resolve(path)?.as_str().to_owned(),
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

fn save(report: &RunReport, state_dir: &Path) -> Result<()> {
    let path = state_dir.join("report.json");
    // The report is renamed into place, so that a reader never sees a partial file.
    let temporary = state_dir.join(format!(".report-{}.json", std::process::id()));
    let json = format!("{}\n", xerj_api::escape::json(&serde_json::to_string_pretty(report)?));
    let saved = fs::create_dir_all(state_dir)
        .and_then(|()| fs::write(&temporary, json))
        .and_then(|()| fs::rename(&temporary, &path));
    saved.map_err(|cause| {
        let _ = fs::remove_file(&temporary);
        let path = path.display();
        anyhow::anyhow!(
            "the run has ended, but {path} cannot be written: {cause}; pass another --state-dir"
        )
    })
}
