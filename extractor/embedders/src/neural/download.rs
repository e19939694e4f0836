//! Downloads the default model's files from the Hugging Face Hub into the user's cache.
//!
//! A file is moved to its final path only after its checksum has been verified, and the checksum is
//! verified again before each load. The next attempt therefore repairs any failed download or
//! damaged file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::{env, fmt};

use anyhow::{Context, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ring::digest;

use crate::activity::Activity;
use crate::client::{MODEL_FILE, MODEL_NAME, TOKENIZER_FILE};
use crate::http::HttpClient;

const DEFAULT_HUB: &str = "https://huggingface.co";
const PROGRESS_TEMPLATE: &str =
    "downloading {msg} {bar:24.cyan/dim} {decimal_bytes}/{decimal_total_bytes}";

/// A file of the model, with the exact size and checksum that it must have.
struct PinnedFile {
    /// The relative path of the file, both in the repository and in the cache.
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const FILES: [PinnedFile; 2] = [
    PinnedFile {
        path: MODEL_FILE,
        bytes: 90_387_606,
        sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    },
    PinnedFile {
        path: TOKENIZER_FILE,
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
];

/// Downloads each file that is missing from `folder` or damaged.
pub(super) fn ensure_downloaded(folder: &Path, activity: &Activity) -> anyhow::Result<()> {
    let missing = || FILES.iter().filter(|file| !file.is_intact_in(folder));
    let activity_guard = activity.begin(format!("loading {MODEL_NAME}"));
    if missing().next().is_none() {
        return Ok(());
    }
    activity_guard.update(format!("waiting for another node to download {MODEL_NAME}"));
    let _cache_lock = lock_cache(folder).map_err(|error| write_error(folder, &error))?;
    drop(activity_guard);

    let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = hub.as_deref().unwrap_or(DEFAULT_HUB).trim_end_matches('/');
    missing().try_for_each(|file| {
        let url = format!("{hub}/Xenova/{MODEL_NAME}/resolve/main/{}", file.path);
        file.install(&url, folder, activity)
    })
}

/// Waits for an exclusive lock on the cache directory, which all nodes of one user share. The lock
/// is released when the returned file is dropped.
fn lock_cache(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::options().create(true).append(true).open(folder.join("download.lock"))?;
    lock.lock().map(|()| lock)
}

fn write_error(folder: &Path, error: &dyn fmt::Display) -> anyhow::Error {
    anyhow!(
        "cannot write the model to {}: {error}; free some space or grant access there, or \
         set XDG_CACHE_HOME or [embedding] local_model_dir",
        folder.display()
    )
}

impl PinnedFile {
    fn is_intact_in(&self, folder: &Path) -> bool {
        File::open(folder.join(self.path)).is_ok_and(|file| self.verify(file, |_| ()).is_ok())
    }

    /// Downloads the file and moves it into place atomically.
    fn install(&self, url: &str, folder: &Path, activity: &Activity) -> anyhow::Result<()> {
        let client =
            HttpClient::for_url(url).context("cannot download the model; correct HF_ENDPOINT")?;
        let content = self.fetch(&client, url, activity).map_err(|error| {
            anyhow!(
                "cannot download the model from {}: {error:#}. The next use tries again; check \
                 the network and HF_ENDPOINT, or set [embedding] local_model_dir",
                client.display_url
            )
        })?;
        let partial = folder.join("download.partial");
        let path = folder.join(self.path);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            File::create(&partial)?.write_all(&content)?;
            fs::rename(&partial, &path)
        };
        write().map_err(|error| {
            let _ = fs::remove_file(&partial);
            write_error(folder, &error)
        })
    }

    /// Downloads and verifies the file in memory. Loading the model takes more memory than this
    /// anyway.
    fn fetch(
        &self,
        client: &HttpClient,
        url: &str,
        activity: &Activity,
    ) -> anyhow::Result<Vec<u8>> {
        tracing::info!(url = client.display_url, bytes = self.bytes, "downloading");
        let status_line = |bytes: u64| {
            let [done, total] = [bytes, self.bytes].map(|bytes| (bytes + 500_000) / 1_000_000);
            format!("downloading {MODEL_NAME}: {done} of {total} MB")
        };
        let activity_guard = activity.begin(status_line(0));
        let response = client.agent.get(url).call().map_err(|error| anyhow!("{error}"))?;
        ensure!(response.status() == 200, "the server answered {}", response.status());

        // The progress bar is drawn only when standard error is a terminal.
        let bar = ProgressBar::new(self.bytes)
            .with_style(ProgressStyle::with_template(PROGRESS_TEMPLATE)?)
            .with_message(MODEL_NAME)
            .with_finish(ProgressFinish::AndClear);
        let mut content = Vec::with_capacity(self.bytes as usize);
        self.verify(response.into_body().into_reader(), |chunk| {
            content.extend_from_slice(chunk);
            bar.set_position(content.len() as u64);
            activity_guard.update(status_line(content.len() as u64));
        })?;
        Ok(content)
    }

    /// Reads `source` to its end, passes each chunk to `on_chunk`, and checks the size and
    /// checksum.
    fn verify(&self, mut source: impl Read, mut on_chunk: impl FnMut(&[u8])) -> anyhow::Result<()> {
        let mut checksum = digest::Context::new(&digest::SHA256);
        let mut buffer = vec![0; 128 << 10];
        let mut bytes = 0;
        let expected = self.bytes;
        loop {
            let count = match source.read(&mut buffer) {
                Ok(0) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => {
                    read.with_context(|| format!("it broke off at {bytes} of {expected} bytes"))?
                }
            };
            bytes += count as u64;
            ensure!(bytes <= expected, "it is corrupt, with more than {expected} bytes");
            checksum.update(&buffer[..count]);
            on_chunk(&buffer[..count]);
        }
        ensure!(bytes == expected, "it is incomplete or corrupt, with {bytes} of {expected} bytes");
        let actual_sha256: String =
            checksum.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(
            actual_sha256 == self.sha256,
            "it is corrupt: its SHA-256 checksum is not the pinned one"
        );
        Ok(())
    }
}
