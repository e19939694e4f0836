//! Temporary directories that isolate a test from the real user's node and settings.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::poll;

/// The path of the xerj binary under test.
pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_xerj-under-test");

/// A temporary directory with its own home directory, in which a test runs its commands.
pub(crate) struct ScratchDir {
    root: PathBuf,
    _folder: TempDir,
}

impl ScratchDir {
    pub(crate) fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("xerj-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("home")).unwrap();
        Self { root, _folder: folder }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes files under the folder `name`, overwriting any that exist, and returns the folder.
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

    /// Builds a xerj command that runs in this directory, isolated as in [`Self::program`].
    pub(crate) fn xerj(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY, args);
        // On the real PATH, `init` and `doctor` would find the user's agent hosts and any installed
        // xerj.
        command.env("PATH", "");
        command
    }

    /// Builds a command that runs any program in this directory, with the scratch home and without
    /// the caller's `XERJ_` and `GIT_` variables.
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
        for name in [
            "XDG_CONFIG_HOME",
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "GEMINI_CLI_HOME",
            "NO_COLOR",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// Runs Git in `folder` with only the scratch home's settings, and returns its stdout.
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

    /// Writes files as [`Self::tree`] does, and commits all of them, including ignored ones.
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

    /// Returns the contents of the personal node's `node.json`, if that file exists.
    pub(crate) fn personal_node(&self) -> Option<Value> {
        read_node_info(&self.personal_data_dir())
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        let data_dir = self.personal_data_dir();
        if !data_dir.exists() {
            return;
        }
        // The personal node is detached, and would otherwise run for half an hour. If its client
        // was killed, it may not hold its lock yet, and `stop` cannot see it until it does.
        let stopped = poll(|| {
            let _ = self.xerj(&["stop"]).output();
            (!is_a_working_directory(&data_dir)).then_some(())
        });
        assert!(stopped.is_some() || std::thread::panicking(), "the personal node did not stop");
    }
}

/// Returns whether `folder` is the working directory of any process. The result is always false on
/// a system without `/proc`.
fn is_a_working_directory(folder: &Path) -> bool {
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes
        .any(|process| fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == folder))
}

/// Reads the `node.json` file in which a running node publishes its URL and process id.
pub(super) fn read_node_info(data_dir: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(data_dir.join("node.json")).ok()?).ok()
}
