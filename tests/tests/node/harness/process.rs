//! A process that a test started, and what it printed.

use std::fs::{
    File, {self},
};
use std::process::{Child, ChildStdin, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::waiting::poll;

/// Runs a command under the harness.
pub(crate) trait Run {
    fn start(&mut self) -> Process;

    #[track_caller]
    fn run(&mut self) -> Finished {
        self.start().finish()
    }
}

impl Run for Command {
    fn start(&mut self) -> Process {
        // Files, unlike pipes, never fill up and can be read while the process runs.
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = self.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Process { child, output }
    }
}

/// Ends when it is dropped.
pub(crate) struct Process {
    child: Child,
    output: TempDir,
}

#[derive(Debug)]
pub(crate) struct Finished {
    /// None after a fatal signal.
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
        // Once it is reaped, its id may be another process's.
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

    #[track_caller]
    pub(crate) fn finish(&mut self) -> Finished {
        let Some(status) = poll(|| self.child.try_wait().unwrap()) else {
            panic!("the process did not end:\n{}", self.stderr());
        };
        Finished { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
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

impl Finished {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Checks that stderr has an `error:` line that holds each of `words`.
    #[track_caller]
    pub(crate) fn complains_of(self, words: &[&str]) -> Self {
        let has_all =
            |line: &str| line.starts_with("error:") && words.iter().all(|word| line.contains(word));
        assert!(self.stderr.lines().any(has_all), "no error line has {words:?}: {self:#?}");
        self
    }

    /// Checks that the last line of stderr is `xerj-done`, with each of `fields`.
    #[track_caller]
    pub(crate) fn ends_with(self, fields: &str) -> Self {
        let last: Vec<&str> = self.stderr.lines().last().unwrap_or_default().split(' ').collect();
        let holds = last[0] == "xerj-done" && fields.split(' ').all(|field| last.contains(&field));
        assert!(holds, "the last line lacks `{fields}`: {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
