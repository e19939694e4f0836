//! Starts a node and drives it over plain HTTP, so that tests do not rely on xerj's own client.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use super::scratch::read_node_info;
use super::{ClusterGuard, Process, ProcessOutput, RunCommand, ScratchDir, http_agent, wait_for};

/// A running node, together with the scratch directory that holds its data.
pub(crate) struct Node {
    // Fields drop in this order, and the process must exit before its directory is removed.
    pub(crate) process: Process,
    pub(crate) url: String,
    /// The administrator's API key, or `None` if the node runs with `--insecure`.
    pub(crate) key: Option<String>,
    pub(crate) data_dir: PathBuf,
    command: Command,
    pub(crate) scratch: ScratchDir,
    _backend: Option<ClusterGuard>,
}

impl Node {
    /// Starts a node that needs no API key.
    pub(crate) fn insecure() -> Self {
        Self::start(&["--insecure"])
    }

    /// Starts a node on a free port, and waits until it is healthy.
    pub(crate) fn start(flags: &[&str]) -> Self {
        Self::start_in(ScratchDir::new(), flags, "")
    }

    /// Starts a node with the given failpoints (see `xerj_proto::failpoint`). Its data directory is
    /// `data` inside `scratch`.
    pub(crate) fn start_in(scratch: ScratchDir, flags: &[&str], failpoints: &str) -> Self {
        Self::start_with(scratch, flags, &[("XERJ_FAILPOINTS", failpoints)])
    }

    /// Starts a node with extra environment variables, and waits until all its stages are up.
    pub(crate) fn start_with(
        scratch: ScratchDir,
        flags: &[&str],
        variables: &[(&str, &str)],
    ) -> Self {
        let node = Self::launch(scratch, flags, variables);
        node.wait_for_health("green");
        // The node reports green health even while a stage is starting for the first time.
        wait_for("the stages to start", || {
            let pipeline = node.get("/_pipeline");
            let stages = pipeline["stages"].as_object().unwrap().values();
            let mut processes = stages.flat_map(|stage| stage["processes"].as_array().unwrap());
            processes.all(|process| process["state"] != "starting").then_some(())
        });
        node
    }

    /// Starts a node like [`Self::start_with`], but does not wait for it to become healthy.
    pub(crate) fn launch(scratch: ScratchDir, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let data_dir = scratch.path("data");
        let mut command = scratch.xerj(&["--port", "0", "--data-dir"]);
        command.arg(&data_dir).args(flags).envs(variables.iter().copied());
        let backend = ClusterGuard::acquire();
        command.args(backend.iter().flat_map(|backend| ["--backend", &backend.url]));
        let (process, url) = launch(&mut command, &data_dir);
        let key = (!flags.contains(&"--insecure"))
            .then(|| fs::read_to_string(data_dir.join("admin.key")).unwrap().trim().to_owned());
        Self { process, url, key, data_dir, command, scratch, _backend: backend }
    }

    /// Signals the supervisor and waits for every process of the node to exit. SIGKILL is sent to
    /// all of them at once, to simulate a power cut.
    pub(crate) fn stop(&mut self, signal: Signal) -> ProcessOutput {
        let stages = self.stage_processes();
        self.process.signal(signal);
        if signal == Signal::KILL {
            stages.iter().for_each(|stage| stage.kill());
        }
        let finished = self.process.finish();
        wait_for("the stages to end", || {
            (!stages.iter().any(|stage| stage.is_running())).then_some(())
        });
        finished
    }

    /// Replaces the failpoints that apply from the next start.
    pub(crate) fn set_failpoints(&mut self, failpoints: &str) {
        self.command.env("XERJ_FAILPOINTS", failpoints);
    }

    /// Starts the node again after [`Self::stop`], with the same data but on a new port.
    pub(crate) fn start_again(&mut self) {
        let (process, url) = launch(&mut self.command, &self.data_dir);
        self.process = process;
        self.url = url;
    }

    /// Waits until the node's health has the given status, and returns the health report.
    #[track_caller]
    pub(crate) fn wait_for_health(&self, status: &str) -> Value {
        wait_for(&format!("{status} health"), || {
            Some(self.get("/_cluster/health")).filter(|health| health["status"] == status)
        })
    }

    /// Sends one request with the given key, and returns the status and the body. A body that is
    /// not JSON is returned as a string.
    pub(crate) fn try_call(
        &self,
        key: Option<&str>,
        method: &str,
        path: &str,
        body: &str,
    ) -> Result<(u16, Value), ureq::Error> {
        let agent = http_agent();
        let mut request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(key) = key {
            request = request.header("authorization", format!("ApiKey {key}"));
        }
        let mut response = match body {
            "" => agent.run(request.body(())?)?,
            _ => agent.run(request.header("content-type", "application/json").body(body)?)?,
        };
        let text = response.body_mut().read_to_string()?;
        Ok((response.status().as_u16(), serde_json::from_str(&text).unwrap_or(Value::String(text))))
    }

    /// Sends a request as the administrator, and retries until a response arrives.
    #[track_caller]
    pub(crate) fn call(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        // A killed gateway loses the requests that it had already accepted.
        wait_for("an answer", || self.try_call(self.key.as_deref(), method, path, body).ok())
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        let (status, reply) = self.call("GET", path, "");
        assert_eq!(status, 200, "GET {path}: {reply}");
        reply
    }

    #[track_caller]
    pub(crate) fn search(&self, index: &str, body: &Value) -> Value {
        let (status, reply) = self.call("POST", &format!("/{index}/_search"), &body.to_string());
        assert_eq!(status, 200, "searching {index}: {reply}");
        reply
    }

    /// Calls a code tool, such as `grep`, and returns its reply.
    #[track_caller]
    pub(crate) fn tool(&self, index: &str, name: &str, arguments: &Value) -> Value {
        let (status, reply) =
            self.call("POST", &format!("/{index}/_{name}"), &arguments.to_string());
        assert_eq!(status, 200, "{name} {arguments}: {reply}");
        reply
    }

    /// Calls a code tool, and returns the sorted `path:line` locations of its hits.
    #[track_caller]
    pub(crate) fn cited(&self, index: &str, name: &str, arguments: &Value) -> Vec<String> {
        let reply = self.tool(index, name, arguments);
        let cite = |hit: &Value| {
            let line = hit.get("line").unwrap_or(&hit["start_line"]);
            format!("{}:{line}", hit["path"].as_str().unwrap())
        };
        let mut cited: Vec<_> = reply["hits"].as_array().unwrap().iter().map(cite).collect();
        cited.sort();
        cited
    }

    /// Returns the sorted paths of all files in an index.
    #[track_caller]
    pub(crate) fn paths(&self, index: &str) -> Vec<String> {
        self.matches(index, json!({"match_all": {}}))
    }

    /// Builds a client command that has this node's URL and key.
    pub(crate) fn xerj(&self, args: &[&str]) -> Command {
        let mut command = self.scratch.xerj(args);
        command.args(["--url", &self.url]).envs(self.key.iter().map(|key| ("XERJ_API_KEY", key)));
        command
    }

    /// Builds the command that indexes `folder` under `prefix`.
    pub(crate) fn autoindex(&self, folder: &Path, prefix: &str) -> Command {
        self.xerj(&["autoindex", folder.to_str().unwrap(), "--prefix", prefix])
    }

    /// Writes `files` into the folder `name`, and indexes that folder under the prefix `name`.
    #[track_caller]
    pub(crate) fn index(&self, name: &str, files: &[(&str, &str)]) -> ProcessOutput {
        self.autoindex(&self.scratch.tree(name, files), name).run().exits(0)
    }

    /// Returns the sorted `path:line` locations at which `name` is defined.
    #[track_caller]
    pub(crate) fn definitions(&self, index: &str, name: &str) -> Vec<String> {
        let reply = self.search(index, &json!({"query": {"match": {"defs": name}}, "size": 1000}));
        let mut places = Vec::new();
        for file in reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| &hit["_source"]) {
            let path = file["ax_path"].as_str().unwrap();
            let symbols = file["symbols"].as_array().unwrap();
            let matching = symbols.iter().filter(|symbol| symbol["name"] == name);
            places.extend(matching.map(|symbol| format!("{path}:{}", symbol["line"])));
        }
        places.sort();
        places
    }

    /// Returns the sorted paths of the documents that match `query`.
    #[track_caller]
    pub(crate) fn matches(&self, index: &str, query: Value) -> Vec<String> {
        let reply =
            self.search(index, &json!({"query": query, "size": 10_000, "_source": ["ax_path"]}));
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        let mut paths: Vec<_> =
            hits.map(|hit| hit["_source"]["ax_path"].as_str().unwrap().to_owned()).collect();
        paths.sort();
        paths
    }

    /// Returns the source of every document as sorted JSON strings, for comparing two indices.
    #[track_caller]
    pub(crate) fn contents(&self, index: &str) -> Vec<String> {
        let reply = self.search(index, &json!({"size": 10_000}));
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        let mut documents: Vec<_> = hits.map(|hit| hit["_source"].to_string()).collect();
        documents.sort();
        documents
    }

    /// Returns the first process of a stage.
    pub(crate) fn stage(&self, name: &str) -> StageProcess {
        self.processes_of(name)[0]
    }

    /// Waits until all processes of a stage are running, and returns them.
    pub(crate) fn processes_of(&self, name: &str) -> Vec<StageProcess> {
        wait_for("the stage to run", || {
            let stage = self.get(&format!("/_pipeline/{name}"));
            let running = |process: &Value| {
                let is_up = process["state"] == "idle" || process["state"] == "busy";
                Some(StageProcess::of(process)).filter(|process| is_up && process.is_running())
            };
            stage["processes"].as_array().unwrap().iter().map(running).collect()
        })
    }

    /// Returns the processes of all stages, except those that are waiting to be restarted.
    pub(crate) fn stage_processes(&self) -> Vec<StageProcess> {
        let pipeline = self.get("/_pipeline");
        let stages = pipeline["stages"].as_object().unwrap().values();
        let processes = stages.flat_map(|stage| stage["processes"].as_array().unwrap());
        processes.filter(|process| process["state"] != "backoff").map(StageProcess::of).collect()
    }
}

/// Starts a node's process, and waits for it to publish its URL in `node.json`.
fn launch(command: &mut Command, data_dir: &Path) -> (Process, String) {
    let mut process = command.start();
    let node_info = wait_for("node.json", || {
        assert!(!process.has_ended(), "the node ended as it started");
        read_node_info(data_dir).filter(|node_info| node_info["pid"] == process.pid())
    });
    (process, node_info["url"].as_str().unwrap().to_owned())
}

/// One of a node's child processes, identified by its process id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StageProcess(Pid);

impl StageProcess {
    pub(crate) fn with_id(pid: i32) -> Self {
        Self(Pid::from_raw(pid).unwrap())
    }

    fn of(process: &Value) -> Self {
        Self(Pid::from_raw(process["pid"].as_i64().unwrap().try_into().unwrap()).unwrap())
    }

    pub(crate) fn kill(self) {
        let _ = kill_process(self.0, Signal::KILL);
    }

    /// Returns the CPU time that the process has used, in clock ticks. This works only on Linux.
    pub(crate) fn cpu_ticks(self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    }

    /// Returns the peak resident memory of the process. This works only on Linux.
    pub(crate) fn peak_megabytes(self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let kilobytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next();
        kilobytes.unwrap().parse::<u64>().unwrap() >> 10
    }

    /// Returns whether the process is alive. A zombie counts as dead, because an orphan that has
    /// exited stays a zombie where nothing reaps it, as in a container.
    pub(crate) fn is_running(self) -> bool {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap_or_default();
        test_kill_process(self.0).is_ok() && !status.contains("(zombie)")
    }

    /// Suspends the process until the guard is dropped. Tests use this to keep an indexing run from
    /// finishing.
    pub(crate) fn freeze(self) -> FreezeGuard {
        kill_process(self.0, Signal::STOP).unwrap();
        let frozen = FreezeGuard(self.0);
        wait_for("each thread to stop", || {
            let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten();
            let mut states = threads
                .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok());
            states
                .all(|state| state.contains("(stopped)") || state.contains("(zombie)"))
                .then_some(())
        });
        frozen
    }
}

/// Resumes a suspended process when it is dropped.
pub(crate) struct FreezeGuard(Pid);

impl Drop for FreezeGuard {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::CONT);
    }
}

/// A URL at which nothing listens.
pub(crate) struct ClosedPort {
    pub(crate) url: String,
    /// A connection whose client side occupies the port, so that no other test's node can get it.
    _holder: (TcpStream, TcpListener),
}

impl ClosedPort {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self {
            url: format!("http://{}", stream.local_addr().unwrap()),
            _holder: (stream, listener),
        }
    }
}
