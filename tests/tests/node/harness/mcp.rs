//! A minimal MCP client that talks to `xerj mcp` over stdio.

use std::io::Write;
use std::process::{ChildStdin, Command, Stdio};

use serde_json::{Value, json};

use super::{Process, ProcessOutput, RunCommand, wait_for};

/// A running MCP server process and the state of the session with it.
pub(crate) struct McpSession {
    /// The server's answer to the `initialize` request, or null if there was no handshake.
    pub(crate) initialize_result: Value,
    stdin: ChildStdin,
    process: Process,
    lines_read: usize,
    last_id: u64,
}

impl McpSession {
    /// Starts the server without performing the handshake.
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).start();
        let stdin = process.take_stdin().unwrap();
        Self { initialize_result: Value::Null, stdin, process, lines_read: 0, last_id: 0 }
    }

    /// Starts the server and performs the `initialize` handshake.
    pub(crate) fn connect(command: &mut Command) -> Self {
        let mut mcp = Self::start(command);
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.initialize_result = mcp.request("initialize", params)["result"].take();
        mcp.send_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        mcp
    }

    pub(crate) fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    pub(crate) fn send_line(&mut self, line: &str) {
        writeln!(self.stdin, "{line}").unwrap();
    }

    /// Waits for the next line on the server's stdout, and parses it as JSON.
    #[track_caller]
    pub(crate) fn receive(&mut self) -> Value {
        let line = wait_for("an MCP message", || {
            let has_ended = self.process.has_ended();
            let stdout = self.process.stdout();
            let line = stdout
                .split_inclusive('\n')
                .nth(self.lines_read)
                .filter(|line| line.ends_with('\n'));
            assert!(line.is_some() || !has_ended, "xerj mcp has ended");
            line.map(str::to_owned)
        });
        self.lines_read += 1;
        serde_json::from_str(&line).unwrap()
    }

    /// Sends a JSON-RPC request, and returns the whole response.
    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send_line(&request.to_string());
        let response = self.receive();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }

    /// Calls a tool and returns the text of its result, as `Err` if the result has `isError` set.
    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let Some(text) = response["result"]["content"][0]["text"].as_str() else {
            panic!("{response}")
        };
        if response["result"]["isError"] == true {
            Err(text.to_owned())
        } else {
            Ok(text.to_owned())
        }
    }

    /// Calls a tool that must succeed, and parses its result as JSON.
    #[track_caller]
    pub(crate) fn call_json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).unwrap()).unwrap()
    }

    /// Closes the server's stdin, as an agent host does when it quits, and waits for the exit.
    #[track_caller]
    pub(crate) fn close(mut self) -> ProcessOutput {
        drop(self.stdin);
        self.process.finish()
    }
}
