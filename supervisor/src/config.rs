//! Builds a node's configuration from its flags, its configuration file and the defaults, in that
//! order of precedence.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, bail};
use serde::Deserialize;
use xerj_proto::{BackendSettings, DateOrder, DecimalMark, EmbedderSettings, TlsFiles};

use crate::backend::BackendSection;
use crate::embedding::EmbeddingSection;
use crate::flags::NodeFlags;
use crate::unknown_keys::UnknownKeys;

const DEFAULT_PORT: u16 = 9500;
/// The time without a request after which the personal node exits. The personal node is the
/// per-user node that clients start on demand.
const PERSONAL_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// The personal node reads this file from its data folder, because the clients that start it pass
/// no flags on.
const PERSONAL_CONFIG_FILE: &str = "config.toml";

/// The validated configuration of a node.
#[derive(Clone)]
pub struct NodeConfig {
    /// The directory that holds all of the node's data.
    pub data_dir: PathBuf,
    /// The certificate and key, or `None` if the node serves plain HTTP.
    pub tls: Option<TlsFiles>,
    /// The cluster that holds the indices, or `None` if the node holds them itself.
    pub backend: Option<BackendSettings>,
    /// The remote node that receives the extracted files during `xerj autoindex --push`.
    pub(crate) relay: Option<BackendSettings>,
    pub(crate) address: SocketAddr,
    /// Whether requests must carry an API key.
    pub(crate) requires_keys: bool,
    pub(crate) admin_key: Option<String>,
    /// The total number of extraction threads.
    pub(crate) workers: u32,
    pub(crate) file_timeout: Duration,
    pub(crate) worker_memory_bytes: u64,
    pub(crate) max_parse_bytes: u64,
    pub(crate) max_symbols: u32,
    pub(crate) date_order: DateOrder,
    pub(crate) decimal_mark: DecimalMark,
    /// The settings of the embedder, or `None` for the default lexical embedder.
    pub(crate) embedder: Option<EmbedderSettings>,
    /// The time without a request after which the node exits. Only the personal node has one.
    pub(crate) idle_timeout: Option<Duration>,
}

impl NodeConfig {
    /// Reads the configuration file, merges it with `flags`, and warns about each unknown key.
    pub fn resolve(flags: NodeFlags) -> anyhow::Result<Self> {
        let personal = flags.data_dir.as_ref().map(|folder| folder.join(PERSONAL_CONFIG_FILE));
        let path = flags.config.clone().or(personal.filter(|path| flags.personal && path.exists()));
        let file = path.as_deref().map(ConfigFile::read).transpose()?.unwrap_or_default();
        for key in file.unknown_keys() {
            tracing::warn!(key, "this configuration key is unknown, and has no effect");
        }
        Self::merge(flags, file)
    }

    fn merge(flags: NodeFlags, file: ConfigFile) -> anyhow::Result<Self> {
        let ConfigFile { server, auth, tls, extractor, embedding, backend, .. } = file;
        let mut backend = backend.resolve(&flags.backend, |name| std::env::var(name).ok())?;
        if backend.is_some() && flags.personal {
            bail!(
                "the personal node forgets folders, so it cannot share a backend; remove [backend] \
                 from its settings"
            );
        }
        let relay = backend.take_if(|_| flags.relay);
        if tls.enabled && flags.personal {
            bail!(
                "the personal node serves plain HTTP on loopback; remove [tls] from its settings"
            );
        }
        let tls = tls.files()?;
        if auth.admin_api_key.as_ref().is_some_and(|key| key.contains(char::is_whitespace)) {
            bail!("[auth] admin_api_key holds white space, which no header can carry; remove it");
        }
        let requires_keys = !flags.insecure && auth.enabled.unwrap_or(true);
        let ip = parse_ip(flags.bind.or(server.bind_address).as_deref())?;
        if !ip.is_loopback() && !requires_keys {
            bail!("a node without keys listens on loopback only; turn keys on, or bind 127.0.0.1");
        }
        if !ip.is_loopback() && tls.is_none() && !server.allow_insecure_network_bind {
            bail!(
                "listening on {ip} would send keys over the network unencrypted; turn [tls] on, \
                 bind 127.0.0.1, or set allow_insecure_network_bind = true under [server]"
            );
        }
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let timeout = flags.file_timeout.or(extractor.file_timeout).map_or(30, NonZeroU64::get);
        Ok(Self {
            data_dir: flags.data_dir.or(server.data_dir).unwrap_or_else(|| "data".into()),
            address: (ip, flags.port.or(server.es_compat_port).unwrap_or(DEFAULT_PORT)).into(),
            tls,
            backend,
            relay,
            requires_keys,
            admin_key: auth.admin_api_key.filter(|key| !key.is_empty()),
            workers: flags.workers.or(extractor.workers).map_or(cores, NonZeroU32::get),
            file_timeout: Duration::from_secs(timeout),
            worker_memory_bytes: u64::from(extractor.memory_mb.map_or(1024, NonZeroU32::get)) << 20,
            max_parse_bytes: extractor.max_parse_bytes.unwrap_or(2 << 20),
            max_symbols: extractor.max_symbols.unwrap_or(5000),
            date_order: parse_date_order(extractor.date_order.as_deref())?,
            decimal_mark: parse_decimal_mark(extractor.decimal_mark.as_deref())?,
            embedder: embedding.resolve(flags.embed_mode)?,
            idle_timeout: flags.personal.then_some(PERSONAL_IDLE_TIMEOUT),
        })
    }
}

fn parse_ip(address: Option<&str>) -> anyhow::Result<IpAddr> {
    match address {
        None | Some("localhost") => Ok(Ipv4Addr::LOCALHOST.into()),
        Some(text) => text
            .parse()
            .with_context(|| format!("cannot bind `{text}`; give an IP address such as 127.0.0.1")),
    }
}

fn parse_date_order(order: Option<&str>) -> anyhow::Result<DateOrder> {
    Ok(match order {
        None => DateOrder::Unset,
        Some("day-first") => DateOrder::DayFirst,
        Some("month-first") => DateOrder::MonthFirst,
        Some("year-first") => DateOrder::YearFirst,
        Some(other) => {
            bail!("[extractor] date_order is `{other}`; give day-first, month-first or year-first")
        }
    })
}

fn parse_decimal_mark(mark: Option<&str>) -> anyhow::Result<DecimalMark> {
    Ok(match mark {
        None => DecimalMark::Unset,
        Some("point" | ".") => DecimalMark::Point,
        Some("comma" | ",") => DecimalMark::Comma,
        Some(other) => bail!("[extractor] decimal_mark is `{other}`; give point or comma"),
    })
}

/// The content of the TOML configuration file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigFile {
    server: ServerSection,
    auth: AuthSection,
    tls: TlsSection,
    extractor: ExtractorSection,
    embedding: EmbeddingSection,
    backend: BackendSection,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerSection {
    es_compat_port: Option<u16>,
    data_dir: Option<PathBuf>,
    bind_address: Option<String>,
    allow_insecure_network_bind: bool,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AuthSection {
    enabled: Option<bool>,
    admin_api_key: Option<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TlsSection {
    enabled: bool,
    cert_path: PathBuf,
    key_path: PathBuf,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl TlsSection {
    fn files(&self) -> anyhow::Result<Option<TlsFiles>> {
        // The paths are made absolute, because the gateway runs in the data folder.
        let absolute = |name: &str, path: &Path| {
            let path =
                std::path::absolute(path).ok().and_then(|path| path.to_str().map(str::to_owned));
            path.with_context(|| format!("[tls] needs {name}; give the path of a PEM file"))
        };
        let files = || {
            let certificate = absolute("cert_path", &self.cert_path)?;
            Ok(TlsFiles { certificate, key: absolute("key_path", &self.key_path)? })
        };
        self.enabled.then(files).transpose()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExtractorSection {
    workers: Option<NonZeroU32>,
    file_timeout: Option<NonZeroU64>,
    memory_mb: Option<NonZeroU32>,
    max_parse_bytes: Option<u64>,
    max_symbols: Option<u32>,
    date_order: Option<String>,
    decimal_mark: Option<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl ConfigFile {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display();
        let text = fs::read_to_string(path)
            .with_context(|| format!("cannot read {shown}; check the path given to -c"))?;
        toml::from_str(&text).map_err(|error| {
            // Only the message is shown, because the full error quotes the line, which may contain
            // a key.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            anyhow::anyhow!(
                "{shown} is not a valid configuration: line {line}: {}; correct it",
                error.message()
            )
        })
    }

    /// Returns the dotted name of each key that xerj does not recognise.
    fn unknown_keys(&self) -> Vec<String> {
        let sections = [
            ("", &self.unknown),
            ("server.", &self.server.unknown),
            ("auth.", &self.auth.unknown),
            ("tls.", &self.tls.unknown),
            ("extractor.", &self.extractor.unknown),
            ("embedding.", &self.embedding.unknown),
            ("backend.", &self.backend.unknown),
        ];
        let mut names = Vec::new();
        for (section, keys) in sections {
            for (key, value) in keys {
                match value.as_table().filter(|table| !table.is_empty()) {
                    Some(table) => {
                        names.extend(table.keys().map(|inner| format!("{section}{key}.{inner}")));
                    }
                    None => names.push(format!("{section}{key}")),
                }
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> ConfigFile {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn flags_win_over_the_file() {
        let text = "[server]\nes_compat_port = 9200\ndata_dir = 'from-file'\n";
        let config =
            NodeConfig::merge(NodeFlags { port: Some(9300), ..NodeFlags::default() }, file(text))
                .unwrap();
        assert_eq!(config.address.port(), 9300);
        assert_eq!(config.data_dir, Path::new("from-file"));
        assert!(config.requires_keys);
    }

    #[test]
    fn unknown_keys_are_named() {
        let file = file("stray = 1\n[server]\nprot = 1\n[cache]\nsize = 2\n");
        assert_eq!(file.unknown_keys(), ["cache.size", "stray", "server.prot"]);
    }

    #[test]
    fn the_network_needs_keys_and_either_tls_or_consent() {
        let flags = NodeFlags { bind: Some("0.0.0.0".into()), ..NodeFlags::default() };
        let consent = "[server]\nallow_insecure_network_bind = true\n";
        assert!(NodeConfig::merge(flags.clone(), file("")).is_err());
        assert!(NodeConfig::merge(flags.clone(), file(consent)).is_ok());
        let tls = "[tls]\nenabled = true\ncert_path = 'a'\nkey_path = 'b'\n";
        assert!(NodeConfig::merge(flags.clone(), file(tls)).is_ok());
        assert!(NodeConfig::merge(flags.clone(), file("[tls]\nenabled = true\n")).is_err());
        assert!(NodeConfig::merge(NodeFlags { insecure: true, ..flags }, file(consent)).is_err());
    }
}
