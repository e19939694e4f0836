//! The supervisor's files in the data folder: the lock, the first key, and the node's address.

use std::fs::{
    DirBuilder, File, Permissions, TryLockError, {self},
};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, process, thread};

use anyhow::{Context, bail};
use xerj_proto::{durable, socket};

const LOCK: &str = "node.lock";
const ADMIN_KEY: &str = "admin.key";
const ADDRESS: &str = "node.json";

/// Clients take the lock for an instant to see whether a node runs, so one refusal proves nothing.
const LOCK_ATTEMPTS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(15);

/// A data folder that no other node can use while this value lives.
pub(crate) struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub(crate) fn claim_if_used_before(path: &Path) -> anyhow::Result<Option<Self>> {
        path.join(LOCK).exists().then(|| Self::claim(path)).transpose()
    }

    pub(crate) fn claim(path: &Path) -> anyhow::Result<Self> {
        let unusable = || {
            format!(
                "cannot use {} as the data folder; choose another with --data-dir",
                path.display()
            )
        };
        DirBuilder::new().recursive(true).mode(0o700).create(path).with_context(unusable)?;
        let path = path.canonicalize().with_context(unusable)?;
        let lock = File::options().create(true).append(true).mode(0o600).open(path.join(LOCK));
        let lock = lock.with_context(unusable)?;
        for _ in 0..LOCK_ATTEMPTS {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { path, _lock: lock }),
                Err(TryLockError::WouldBlock) => thread::sleep(LOCK_PAUSE),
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

    /// Makes it the working folder, which the stages inherit, and prepares the sockets' folder.
    ///
    /// The folder may have been there before, open to others and with files of its own. So its mode
    /// is left alone, and the mask, which the stages inherit too, closes all that they make.
    pub(crate) fn enter(&self) -> anyhow::Result<()> {
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        let enter = || {
            env::set_current_dir(&self.path)?;
            fs::create_dir_all(socket::FOLDER)?;
            fs::set_permissions(socket::FOLDER, Permissions::from_mode(0o700))
        };
        enter().with_context(|| format!("cannot write in the data folder {}", self.path.display()))
    }

    /// The administrator's key, which the first start makes.
    pub(crate) fn admin_key(&self) -> anyhow::Result<String> {
        let path = self.path.join(ADMIN_KEY);
        match fs::read_to_string(&path) {
            Ok(key) if !key.trim().is_empty() => return Ok(key.trim().to_owned()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                let cure = "make it readable, or delete it to get a new key";
                bail!("cannot read {}: {error}; {cure}", path.display());
            }
            _ => {}
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(io::Error::other).context("cannot make a key")?;
        let key: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
        self.replace(ADMIN_KEY, &format!("{key}\n"))?;
        tracing::info!(file = %path.display(), "wrote the administrator's key");
        Ok(key)
    }

    /// Tells local clients where the node listens, and returns that URL.
    pub(crate) fn announce(&self, scheme: &str, mut address: SocketAddr) -> String {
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
        // On a full disk the node still answers those who know its port.
        if let Err(error) = self.replace(ADDRESS, &format!("{node}\n")) {
            tracing::warn!("{error:#}");
            self.withdraw();
        }
        url
    }

    pub(crate) fn withdraw(&self) {
        let _ = fs::remove_file(self.path.join(ADDRESS));
    }

    fn replace(&self, name: &str, text: &str) -> anyhow::Result<()> {
        durable::replace(&self.path, name, text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.join(name).display()))
    }
}
