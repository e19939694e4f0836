//! A node's options on the command line. Their comments are the text of `--help`.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use crate::embedding::EmbedMode;

/// What the command line said.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Options of a node")]
pub struct Flags {
    /// Where the node keeps everything [default: ./data]
    #[arg(short, long, value_name = "FOLDER")]
    pub(crate) data_dir: Option<PathBuf>,
    /// Ask for no keys; the node then listens on loopback only
    #[arg(short = 'k', long)]
    pub(crate) insecure: bool,
    /// The HTTP port; 0 picks a free one [default: 9500]
    #[arg(long)]
    pub(crate) port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(short, long, value_name = "ADDRESS")]
    pub(crate) bind: Option<String>,
    /// A TOML file of settings; flags win over it
    #[arg(short, long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// How many files are read at once [default: the cores]
    #[arg(long, value_name = "N")]
    pub(crate) workers: Option<NonZeroU32>,
    /// The longest that a worker may show no sign of progress [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub(crate) file_timeout: Option<NonZeroU64>,
    /// Where vectors come from: lexical (spelling alone), neural (a model, downloaded on first
    /// use) or proxy (an OpenAI-compatible endpoint) [default: lexical]
    #[arg(long, value_name = "MODE")]
    pub(crate) embed_mode: Option<EmbedMode>,
    /// Exit when no client has called for a while
    #[arg(long, hide = true)]
    pub(crate) personal: bool,
    /// Keep the indices in this OpenSearch or Elasticsearch cluster; several hosts with commas
    #[arg(long, value_name = "URL")]
    pub(crate) backend: Vec<String>,
    /// The backend is a node, which gets what this one extracts until standard input ends
    #[arg(long, hide = true, requires = "backend")]
    pub(crate) relay: bool,
}
