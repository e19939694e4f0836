//! A running node, reached over plain HTTP so that the product's own client is not the judge.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::scratch::announcement;
use super::{Finished, PATIENCE, Process, Run, Scratch, wait_for};

pub(crate) struct Node {
    // Fields drop in this order: the node must be gone before its folder is.
    pub(crate) process: Process,
    pub(crate) url: String,
    /// The administrator's, unless the node is insecure.
    pub(crate) key: Option<String>,
    pub(crate) data_dir: PathBuf,
    pub(crate) scratch: Scratch,
}

impl Node {
    pub(crate) fn insecure() -> Self {
        Self::start(&["--insecure"])
    }

    /// Starts a node on a free port, and waits until it is healthy.
    pub(crate) fn start(flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        let data_dir = scratch.path("data");
        let mut process =
            scratch.xerj(&["--port", "0", "--data-dir"]).arg(&data_dir).args(flags).start();
        let announced = wait_for("node.json", || {
            assert!(!process.has_ended(), "the node ended as it started");
            announcement(&data_dir)
        });
        let url = announced["url"].as_str().unwrap().to_owned();
        let key = (!flags.contains(&"--insecure"))
            .then(|| fs::read_to_string(data_dir.join("admin.key")).unwrap().trim().to_owned());
        let node = Self { process, url, key, data_dir, scratch };
        wait_for("green health", || {
            let (_, health) =
                node.try_call(node.key.as_deref(), "GET", "/_cluster/health", "").ok()?;
            (health["status"] == "green").then_some(())
        });
        node
    }

    /// Returns the status, and the body as JSON or else as a string.
    pub(crate) fn try_call(
        &self,
        key: Option<&str>,
        method: &str,
        path: &str,
        body: &str,
    ) -> Result<(u16, Value), ureq::Error> {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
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
        self.try_call(self.key.as_deref(), method, path, body).unwrap()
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

    /// The paths of all the files in an index, sorted.
    #[track_caller]
    pub(crate) fn paths(&self, index: &str) -> Vec<String> {
        let reply = self.search(index, &json!({"size": 10_000, "_source": ["ax_path"]}));
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        let mut paths: Vec<_> =
            hits.map(|hit| hit["_source"]["ax_path"].as_str().unwrap().to_owned()).collect();
        paths.sort();
        paths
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

    /// The first process of a stage.
    pub(crate) fn stage(&self, name: &str) -> StageProcess {
        let pid = self.get(&format!("/_pipeline/{name}"))["processes"][0]["pid"].as_i64().unwrap();
        StageProcess(Pid::from_raw(pid.try_into().unwrap()).unwrap())
    }
}

/// A process of the node.
pub(crate) struct StageProcess(Pid);

impl StageProcess {
    pub(crate) fn kill(self) {
        kill_process(self.0, Signal::KILL).unwrap();
    }

    /// Holds the stage still for as long as the result lives, which keeps a run from ending.
    pub(crate) fn freeze(self) -> Frozen {
        kill_process(self.0, Signal::STOP).unwrap();
        Frozen(self.0)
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
