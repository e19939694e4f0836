//! Declares a node's command-line options. The comments on the fields are the text of `--help`.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use crate::embedding::EmbedMode;

/// The command-line options for running a node.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Options of a node")]
pub struct NodeFlags {
    /// The directory for the node's data [default: ./data]
    #[arg(short, long, value_name = "FOLDER")]
    pub(crate) data_dir: Option<PathBuf>,
    /// Do not require API keys; the node then listens on loopback only
    #[arg(short = 'k', long)]
    pub(crate) insecure: bool,
    /// The HTTP port; 0 picks a free one [default: 9500]
    #[arg(long)]
    pub(crate) port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(short, long, value_name = "ADDRESS")]
    pub(crate) bind: Option<String>,
    /// A TOML configuration file; flags override its settings
    #[arg(short, long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// How many files are read at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub(crate) workers: Option<NonZeroU32>,
    /// Restart a worker that makes no progress for this long [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub(crate) file_timeout: Option<NonZeroU64>,
    /// How text is embedded: lexical (by spelling alone), neural (a model, downloaded on first use)
    /// or proxy (an OpenAI-compatible endpoint) [default: lexical]
    #[arg(long, value_name = "MODE")]
    pub(crate) embed_mode: Option<EmbedMode>,
    /// Run as the personal node, which exits when no client has called for a while
    #[arg(long, hide = true)]
    pub(crate) personal: bool,
    /// Keep the indices in this OpenSearch or Elasticsearch cluster; separate hosts with commas
    #[arg(long, value_name = "URL")]
    pub(crate) backend: Vec<String>,
    /// Send extracted files to the xerj node at --backend, and exit when standard input closes
    #[arg(long, hide = true, requires = "backend")]
    pub(crate) relay: bool,
}
