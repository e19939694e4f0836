//! A folder with its own home, so that no test meets the real user's node or settings.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::poll;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_xerj-under-test");

pub(crate) struct Scratch {
    root: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("xerj-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("home")).unwrap();
        Self { root, _folder: folder }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes files under the folder `name`, over those that are there, and returns the folder.
    pub(crate) fn tree(&self, name: &str, files: &[(&str, &str)]) -> PathBuf {
        let root = self.path(name);
        fs::create_dir_all(&root).unwrap();
        for (relative, content) in files {
            let path = root.join(relative);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        root
    }

    /// The binary, to be run in this folder with none of the caller's `XERJ_` variables.
    pub(crate) fn xerj(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY, args);
        // `init` and `doctor` would find the user's agent hosts there, and an installed xerj.
        command.env("PATH", "");
        command
    }

    /// The same for a copy of it, or for what starts it.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["XERJ_", "GIT_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.args(args).current_dir(&self.root).stdin(Stdio::null());
        command.env("HOME", self.path("home")).env("XDG_DATA_HOME", self.path("home/data"));
        command.env("XDG_CACHE_HOME", self.path("home/cache")).env("GIT_CONFIG_NOSYSTEM", "1");
        for name in
            ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "NO_COLOR", "CLICOLOR_FORCE"]
        {
            command.env_remove(name);
        }
        command
    }

    /// Runs Git in a folder, with this home's settings alone, and returns what it prints.
    #[track_caller]
    pub(crate) fn git(&self, folder: &Path, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"];
        let output =
            self.program("git", &identity).args(args).current_dir(folder).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Writes files as [`Self::tree`] does, and commits them all, ignored or not.
    #[track_caller]
    pub(crate) fn repository(&self, name: &str, files: &[(&str, &str)]) -> PathBuf {
        let root = self.tree(name, files);
        self.git(&root, &["init", "--quiet"]);
        self.git(&root, &["add", "--all", "--force"]);
        self.git(&root, &["commit", "--quiet", "--allow-empty", "--message", "files"]);
        root
    }

    pub(crate) fn personal_data_dir(&self) -> PathBuf {
        self.path("home/data/xerj")
    }

    /// The personal node's `node.json`, if it has one.
    pub(crate) fn personal_node(&self) -> Option<Value> {
        announcement(&self.personal_data_dir())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let data_dir = self.personal_data_dir();
        if !data_dir.exists() {
            return;
        }
        // The personal node is nobody's child, and would run for half an hour. One whose client was
        // killed may not have its lock yet, and until then `stop` does not see it.
        let stopped = poll(|| {
            let _ = self.xerj(&["stop"]).output();
            (!is_a_working_folder(&data_dir)).then_some(())
        });
        assert!(stopped.is_some() || std::thread::panicking(), "the personal node did not stop");
    }
}

/// Of any process. Always false without `/proc`.
fn is_a_working_folder(folder: &Path) -> bool {
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.any(|process| fs::read_link(process.path().join("cwd")).is_ok_and(|it| it == folder))
}

pub(super) fn announcement(data_dir: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(data_dir.join("node.json")).ok()?).ok()
}
