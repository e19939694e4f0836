//! Manages the supervisor's files in the data folder: the lock, the administrator's key and the
//! node's address.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, process, thread};

use anyhow::{Context, bail};
use xerj_proto::{durable, socket};

const LOCK_FILE: &str = "node.lock";
const ADMIN_KEY_FILE: &str = "admin.key";
const ADDRESS_FILE: &str = "node.json";

/// Clients take the lock for an instant to see whether a node is running, so a single failed
/// attempt does not mean that the folder is in use.
const LOCK_ATTEMPTS: u32 = 20;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(15);

/// A data folder that no other node can use while this value lives.
pub(crate) struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    /// Locks the folder if a node has used it before. Otherwise it creates nothing and returns
    /// `None`.
    pub(crate) fn lock_if_used_before(path: &Path) -> anyhow::Result<Option<Self>> {
        path.join(LOCK_FILE).exists().then(|| Self::lock(path)).transpose()
    }

    /// Creates the folder if necessary, and locks it.
    pub(crate) fn lock(path: &Path) -> anyhow::Result<Self> {
        let unusable = || {
            format!(
                "cannot use {} as the data folder; choose another with --data-dir",
                path.display()
            )
        };
        DirBuilder::new().recursive(true).mode(0o700).create(path).with_context(unusable)?;
        let path = path.canonicalize().with_context(unusable)?;
        let lock = File::options().create(true).append(true).mode(0o600).open(path.join(LOCK_FILE));
        let lock = lock.with_context(unusable)?;
        for _ in 0..LOCK_ATTEMPTS {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { path, _lock: lock }),
                Err(TryLockError::WouldBlock) => thread::sleep(LOCK_RETRY_DELAY),
                Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
            }
        }
        bail!(
            "the data folder {} is in use by another node; stop that node, or choose another \
             folder with --data-dir",
            path.display()
        )
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the data folder the working directory, which the stages inherit, and creates the
    /// directory for their sockets.
    ///
    /// The data folder may have existed before, with other files in it and open to other users, so
    /// its mode is not changed. Instead the umask, which the stages also inherit, makes every new
    /// file private.
    pub(crate) fn enter(&self) -> anyhow::Result<()> {
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        let enter = || {
            env::set_current_dir(&self.path)?;
            fs::create_dir_all(socket::SOCKET_DIRECTORY)?;
            fs::set_permissions(socket::SOCKET_DIRECTORY, Permissions::from_mode(0o700))
        };
        enter().with_context(|| format!("cannot write in the data folder {}", self.path.display()))
    }

    /// Returns the administrator's key, which is generated at the first start.
    pub(crate) fn admin_key(&self) -> anyhow::Result<String> {
        let path = self.path.join(ADMIN_KEY_FILE);
        match fs::read_to_string(&path) {
            Ok(key) if !key.trim().is_empty() => return Ok(key.trim().to_owned()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                let remedy = "make it readable, or delete it to get a new key";
                bail!("cannot read {}: {error}; {remedy}", path.display());
            }
            _ => {}
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(io::Error::other).context("cannot make a key")?;
        let key: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
        self.write_atomically(ADMIN_KEY_FILE, &format!("{key}\n"))?;
        tracing::info!(file = %path.display(), "wrote the administrator's key");
        Ok(key)
    }

    /// Writes the node's address to `node.json` for local clients, and returns its URL.
    pub(crate) fn publish_address(&self, scheme: &str, mut address: SocketAddr) -> String {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let url = format!("{scheme}://{address}");
        let binary = env::current_exe().and_then(|path| path.metadata());
        let node = serde_json::json!({
            "url": url,
            "pid": process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "binary_modified": binary.map_or(0, |binary| binary.mtime()),
        });
        // On a full disk the node still serves the clients that know its port.
        if let Err(error) = self.write_atomically(ADDRESS_FILE, &format!("{node}\n")) {
            tracing::warn!("{error:#}");
            self.remove_address();
        }
        url
    }

    /// Deletes `node.json`, so that local clients no longer find the node.
    pub(crate) fn remove_address(&self) {
        let _ = fs::remove_file(self.path.join(ADDRESS_FILE));
    }

    fn write_atomically(&self, name: &str, text: &str) -> anyhow::Result<()> {
        durable::replace(&self.path, name, text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.join(name).display()))
    }
}
