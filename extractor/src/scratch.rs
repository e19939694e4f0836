//! Where a worker unpacks what cannot be read as a stream.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use rustix::process::{Pid, test_kill_process};
use xerj_proto::socket;

/// Makes this process's folder, and removes what workers that were killed have left.
pub(crate) fn claim() -> io::Result<PathBuf> {
    let all = Path::new(socket::FOLDER).join("scratch");
    for folder in fs::read_dir(&all).into_iter().flatten().flatten() {
        let owner = folder.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        if owner.is_none_or(|owner| test_kill_process(owner).is_err()) {
            let _ = fs::remove_dir_all(folder.path());
        }
    }
    let own = all.join(process::id().to_string());
    fs::create_dir_all(&own)?;
    Ok(own)
}
