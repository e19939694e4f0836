//! A running node, reached over plain HTTP so that the product's own client is not the judge.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use super::scratch::announcement;
use super::{Backend, Finished, Process, Run, Scratch, http_agent, wait_for};

pub(crate) struct Node {
    // Fields drop in this order: the node must be gone before its folder is.
    pub(crate) process: Process,
    pub(crate) url: String,
    /// The administrator's, unless the node is insecure.
    pub(crate) key: Option<String>,
    pub(crate) data_dir: PathBuf,
    command: Command,
    pub(crate) scratch: Scratch,
    _backend: Option<Backend>,
}

impl Node {
    pub(crate) fn insecure() -> Self {
        Self::start(&["--insecure"])
    }

    /// Starts a node on a free port, and waits until it is healthy.
    pub(crate) fn start(flags: &[&str]) -> Self {
        Self::start_in(Scratch::new(), flags, "")
    }

    /// With the faults of `xerj_proto::failpoint`. The data folder is `data` in `scratch`.
    pub(crate) fn start_in(scratch: Scratch, flags: &[&str], failpoints: &str) -> Self {
        Self::start_with(scratch, flags, &[("XERJ_FAILPOINTS", failpoints)])
    }

    pub(crate) fn start_with(scratch: Scratch, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let node = Self::launch(scratch, flags, variables);
        node.wait_for_health("green");
        // Health does not mind a stage that is starting for the first time.
        wait_for("the stages to start", || {
            let pipeline = node.get("/_pipeline");
            let stages = pipeline["stages"].as_object().unwrap().values();
            let mut processes = stages.flat_map(|stage| stage["processes"].as_array().unwrap());
            processes.all(|process| process["state"] != "starting").then_some(())
        });
        node
    }

    /// The same, but it may never be healthy.
    pub(crate) fn launch(scratch: Scratch, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let data_dir = scratch.path("data");
        let mut command = scratch.xerj(&["--port", "0", "--data-dir"]);
        command.arg(&data_dir).args(flags).envs(variables.iter().copied());
        let _backend = Backend::take();
        command.args(_backend.iter().flat_map(|backend| ["--backend", &backend.url]));
        let (process, url) = launch(&mut command, &data_dir);
        let key = (!flags.contains(&"--insecure"))
            .then(|| fs::read_to_string(data_dir.join("admin.key")).unwrap().trim().to_owned());
        Self { process, url, key, data_dir, command, scratch, _backend }
    }

    /// Ends every process of the node. SIGKILL goes to all of them at once, as in a power cut.
    pub(crate) fn stop(&mut self, signal: Signal) -> Finished {
        let stages = self.stage_processes();
        self.process.signal(signal);
        if signal == Signal::KILL {
            stages.iter().for_each(|stage| stage.kill());
        }
        let finished = self.process.finish();
        wait_for("the stages to end", || (!stages.iter().any(|s| s.is_running())).then_some(()));
        finished
    }

    /// Replaces the faults that the next start has.
    pub(crate) fn set_failpoints(&mut self, failpoints: &str) {
        self.command.env("XERJ_FAILPOINTS", failpoints);
    }

    /// After [`Self::stop`]. The port is another.
    pub(crate) fn start_again(&mut self) {
        (self.process, self.url) = launch(&mut self.command, &self.data_dir);
    }

    #[track_caller]
    pub(crate) fn wait_for_health(&self, status: &str) -> Value {
        wait_for(&format!("{status} health"), || {
            Some(self.get("/_cluster/health")).filter(|health| health["status"] == status)
        })
    }

    /// Returns the status, and the body as JSON or else as a string.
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

    /// A request as the administrator.
    #[track_caller]
    pub(crate) fn call(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        // A gateway that is killed takes the requests that it had accepted with it.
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

    /// The hits of a code tool, as sorted `path:line`.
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

    /// The paths of all the files in an index, sorted.
    #[track_caller]
    pub(crate) fn paths(&self, index: &str) -> Vec<String> {
        self.matches(index, json!({"match_all": {}}))
    }

    /// A client command for this node, with its key.
    pub(crate) fn xerj(&self, args: &[&str]) -> Command {
        let mut command = self.scratch.xerj(args);
        command.args(["--url", &self.url]).envs(self.key.iter().map(|key| ("XERJ_API_KEY", key)));
        command
    }

    pub(crate) fn autoindex(&self, folder: &Path, prefix: &str) -> Command {
        self.xerj(&["autoindex", folder.to_str().unwrap(), "--prefix", prefix])
    }

    /// Writes a tree and indexes it, both under `name`.
    #[track_caller]
    pub(crate) fn index(&self, name: &str, files: &[(&str, &str)]) -> Finished {
        self.autoindex(&self.scratch.tree(name, files), name).run().exits(0)
    }

    /// Where `name` is defined, as sorted `path:line`.
    #[track_caller]
    pub(crate) fn definitions(&self, index: &str, name: &str) -> Vec<String> {
        let reply = self.search(index, &json!({"query": {"match": {"defs": name}}, "size": 1000}));
        let mut places = Vec::new();
        for file in reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| &hit["_source"]) {
            let named = file["symbols"].as_array().unwrap().iter().filter(|s| s["name"] == name);
            places.extend(
                named.map(|s| format!("{}:{}", file["ax_path"].as_str().unwrap(), s["line"])),
            );
        }
        places.sort();
        places
    }

    /// The sorted paths of the documents that match.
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

    /// Every document in full, sorted.
    #[track_caller]
    pub(crate) fn contents(&self, index: &str) -> Vec<String> {
        let reply = self.search(index, &json!({"size": 10_000}));
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        let mut documents: Vec<_> = hits.map(|hit| hit["_source"].to_string()).collect();
        documents.sort();
        documents
    }

    /// The first process of a stage.
    pub(crate) fn stage(&self, name: &str) -> StageProcess {
        self.processes_of(name)[0]
    }

    /// The processes of a stage, once all of them run.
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

    pub(crate) fn stage_processes(&self) -> Vec<StageProcess> {
        let pipeline = self.get("/_pipeline");
        let stages = pipeline["stages"].as_object().unwrap().values();
        let processes = stages.flat_map(|stage| stage["processes"].as_array().unwrap());
        processes.filter(|process| process["state"] != "backoff").map(StageProcess::of).collect()
    }
}

fn launch(command: &mut Command, data_dir: &Path) -> (Process, String) {
    let mut process = command.start();
    let announced = wait_for("node.json", || {
        assert!(!process.has_ended(), "the node ended as it started");
        announcement(data_dir).filter(|announced| announced["pid"] == process.pid())
    });
    (process, announced["url"].as_str().unwrap().to_owned())
}

/// A process of the node.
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

    /// The processor time that it has used, in clock ticks. Linux only.
    pub(crate) fn cpu_ticks(self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    }

    /// The most memory that it has ever had resident. Linux only.
    pub(crate) fn peak_megabytes(self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let kilobytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next();
        kilobytes.unwrap().parse::<u64>().unwrap() >> 10
    }

    /// An orphan that has ended stays a zombie where nothing reaps it, as in a container.
    pub(crate) fn is_running(self) -> bool {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap_or_default();
        test_kill_process(self.0).is_ok() && !status.contains("(zombie)")
    }

    /// Holds the stage still for as long as the result lives, which keeps a run from ending.
    pub(crate) fn freeze(self) -> Frozen {
        kill_process(self.0, Signal::STOP).unwrap();
        let frozen = Frozen(self.0);
        wait_for("each thread to stop", || {
            let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten();
            let mut states =
                threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("status")).ok());
            states
                .all(|state| state.contains("(stopped)") || state.contains("(zombie)"))
                .then_some(())
        });
        frozen
    }
}

pub(crate) struct Frozen(Pid);

impl Drop for Frozen {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::CONT);
    }
}

/// A URL at which nothing listens.
pub(crate) struct ClosedPort {
    pub(crate) url: String,
    /// The port is this connection's near end, so that no other test's node can be given it.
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
