//! Runs child processes and captures their output.

use std::fs::{self, File};
use std::process::{Child, ChildStdin, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::wait::poll;

/// Extends [`Command`] with methods that capture stdout and stderr.
pub(crate) trait RunCommand {
    /// Starts the command in the background.
    fn start(&mut self) -> Process;

    /// Starts the command and waits for it to exit.
    #[track_caller]
    fn run(&mut self) -> ProcessOutput {
        self.start().finish()
    }
}

impl RunCommand for Command {
    fn start(&mut self) -> Process {
        // Files, unlike pipes, never fill up and can be read while the process runs.
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = self.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Process { child, output }
    }
}

/// A child process that is terminated when it is dropped.
pub(crate) struct Process {
    child: Child,
    output: TempDir,
}

/// The exit code and the output of a process that has exited.
#[derive(Debug)]
pub(crate) struct ProcessOutput {
    /// The exit code, or `None` if a signal killed the process.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Process {
    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        // The id of a reaped process may already belong to another process.
        if !self.has_ended() {
            let _ = kill_process(Pid::from_child(&self.child), signal);
        }
    }

    pub(crate) fn stdout(&self) -> String {
        self.read("stdout")
    }

    pub(crate) fn stderr(&self) -> String {
        self.read("stderr")
    }

    /// Waits for the process to exit, and returns its output.
    #[track_caller]
    pub(crate) fn finish(&mut self) -> ProcessOutput {
        let Some(status) = poll(|| self.child.try_wait().unwrap()) else {
            panic!("the process did not end:\n{}", self.stderr());
        };
        ProcessOutput { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }

    pub(super) fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin.take()
    }

    fn read(&self, name: &str) -> String {
        let bytes = fs::read(self.output.path().join(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
        if poll(|| self.has_ended().then_some(())).is_none() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        if std::thread::panicking() {
            eprintln!("stderr of process {}:\n{}", self.pid(), self.stderr());
        }
    }
}

impl ProcessOutput {
    /// Asserts that the process exited with `code`.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that stderr has an `error:` line that contains all of `words`.
    #[track_caller]
    pub(crate) fn reports_error(self, words: &[&str]) -> Self {
        let has_all =
            |line: &str| line.starts_with("error:") && words.iter().all(|word| line.contains(word));
        assert!(self.stderr.lines().any(has_all), "no error line has {words:?}: {self:#?}");
        self
    }

    /// Asserts that the last line of stderr is the `xerj-done` summary, and that it contains all of
    /// the space-separated `fields`.
    #[track_caller]
    pub(crate) fn has_summary(self, fields: &str) -> Self {
        let last: Vec<&str> = self.stderr.lines().last().unwrap_or_default().split(' ').collect();
        let has_fields =
            last[0] == "xerj-done" && fields.split(' ').all(|field| last.contains(&field));
        assert!(has_fields, "the last line lacks `{fields}`: {self:#?}");
        self
    }

    /// Parses stdout as JSON.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
