//! Manages the directory in which a worker decompresses files that cannot be read as a stream.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use rustix::process::{Pid, test_kill_process};
use xerj_proto::socket;

/// Creates this process's scratch directory, and removes those that dead workers left behind.
pub(crate) fn create_directory() -> io::Result<PathBuf> {
    let parent = Path::new(socket::SOCKET_DIRECTORY).join("scratch");
    for entry in fs::read_dir(&parent).into_iter().flatten().flatten() {
        let owner = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        if owner.is_none_or(|owner| test_kill_process(owner).is_err()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let directory = parent.join(process::id().to_string());
    fs::create_dir_all(&directory)?;
    Ok(directory)
}
