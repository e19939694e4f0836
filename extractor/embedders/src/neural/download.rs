//! Fetches the model's files from the hub into the user's cache.
//!
//! A file gets its name only once it has the pinned checksum, and is checked again before each
//! load, so whatever went wrong is mended by the next try.

use std::fs::{
    File, {self},
};
use std::io::{
    Read, Write, {self},
};
use std::path::Path;
use std::{env, fmt};

use anyhow::{Context, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ring::digest;

use crate::activity::Activity;
use crate::client::{MODEL_FILE, MODEL_NAME, TOKENIZER_FILE};
use crate::http::Server;

const DEFAULT_HUB: &str = "https://huggingface.co";
const BAR: &str = "downloading {msg} {bar:24.cyan/dim} {decimal_bytes}/{decimal_total_bytes}";

struct Pinned {
    /// In the repository, and in the cache.
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const FILES: [Pinned; 2] = [
    Pinned {
        path: MODEL_FILE,
        bytes: 90_387_606,
        sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    },
    Pinned {
        path: TOKENIZER_FILE,
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
];

/// Downloads the files that the folder lacks, or holds damaged.
pub(super) fn complete(folder: &Path, activity: &Activity) -> anyhow::Result<()> {
    let missing = || FILES.iter().filter(|file| !file.is_intact_in(folder));
    let checking = activity.begin(format!("loading {MODEL_NAME}"));
    if missing().next().is_none() {
        return Ok(());
    }
    checking.update(format!("waiting for another node to download {MODEL_NAME}"));
    let _turn = take_turn(folder).map_err(|error| unwritable(folder, &error))?;
    drop(checking);

    let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = hub.as_deref().unwrap_or(DEFAULT_HUB).trim_end_matches('/');
    missing().try_for_each(|file| {
        let url = format!("{hub}/Xenova/{MODEL_NAME}/resolve/main/{}", file.path);
        file.install(&url, folder, activity)
    })
}

/// The nodes of one user share the cache.
fn take_turn(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::options().create(true).append(true).open(folder.join("download.lock"))?;
    lock.lock().map(|()| lock)
}

fn unwritable(folder: &Path, error: &dyn fmt::Display) -> anyhow::Error {
    anyhow!(
        "cannot write the model to {}: {error}; make room or grant access there, or set \
         XDG_CACHE_HOME or [embedding] local_model_dir",
        folder.display()
    )
}

impl Pinned {
    fn is_intact_in(&self, folder: &Path) -> bool {
        File::open(folder.join(self.path)).is_ok_and(|file| self.verify(file, |_| ()).is_ok())
    }

    fn install(&self, url: &str, folder: &Path, activity: &Activity) -> anyhow::Result<()> {
        let server = Server::at(url).context("cannot download the model; correct HF_ENDPOINT")?;
        let content = self.fetch(&server, url, activity).map_err(|error| {
            anyhow!(
                "cannot download the model from {}: {error:#}. The next use tries again; check \
                 the network and HF_ENDPOINT, or set [embedding] local_model_dir",
                server.shown
            )
        })?;
        let (partial, path) = (folder.join("download.partial"), folder.join(self.path));
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            File::create(&partial)?.write_all(&content)?;
            fs::rename(&partial, &path)
        };
        write().map_err(|error| {
            let _ = fs::remove_file(&partial);
            unwritable(folder, &error)
        })
    }

    /// Into memory, of which loading the file takes more anyway.
    fn fetch(&self, server: &Server, url: &str, activity: &Activity) -> anyhow::Result<Vec<u8>> {
        tracing::info!(url = server.shown, bytes = self.bytes, "downloading");
        let line = |bytes: u64| {
            let [done, total] = [bytes, self.bytes].map(|bytes| (bytes + 500_000) / 1_000_000);
            format!("downloading {MODEL_NAME}: {done} of {total} MB")
        };
        let doing = activity.begin(line(0));
        let response = server.agent.get(url).call().map_err(|error| anyhow!("{error}"))?;
        ensure!(response.status() == 200, "the server answered {}", response.status());

        // It draws itself on a terminal only.
        let bar = ProgressBar::new(self.bytes)
            .with_style(ProgressStyle::with_template(BAR)?)
            .with_message(MODEL_NAME)
            .with_finish(ProgressFinish::AndClear);
        let mut content = Vec::with_capacity(self.bytes as usize);
        self.verify(response.into_body().into_reader(), |chunk| {
            content.extend_from_slice(chunk);
            bar.set_position(content.len() as u64);
            doing.update(line(content.len() as u64));
        })?;
        Ok(content)
    }

    fn verify(&self, mut source: impl Read, mut each: impl FnMut(&[u8])) -> anyhow::Result<()> {
        let mut checksum = digest::Context::new(&digest::SHA256);
        let mut buffer = vec![0; 128 << 10];
        let (mut bytes, expected) = (0, self.bytes);
        loop {
            let count = match source.read(&mut buffer) {
                Ok(0) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => {
                    read.with_context(|| format!("it broke off at {bytes} of {expected} bytes"))?
                }
            };
            bytes += count as u64;
            ensure!(bytes <= expected, "it is corrupt, with more than the {expected} bytes due");
            checksum.update(&buffer[..count]);
            each(&buffer[..count]);
        }
        ensure!(bytes == expected, "it is incomplete or corrupt, with {bytes} of {expected} bytes");
        let found: String = checksum.finish().as_ref().iter().map(|b| format!("{b:02x}")).collect();
        ensure!(found == self.sha256, "it is corrupt: its SHA-256 checksum is not the pinned one");
        Ok(())
    }
}
