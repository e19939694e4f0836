//! Tests the settings that `xerj init` writes for Codex and Gemini CLI, and their checks in
//! `xerj doctor`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::trees::CODE;
use crate::harness::{BINARY, McpSession, ProcessOutput, RunCommand, ScratchDir};

const CODEX: &str = "shop/.codex/config.toml";
const GEMINI_USER: &str = "elsewhere/.gemini/settings.json";

fn xerj(scratch: &ScratchDir, line: &str) -> ProcessOutput {
    let mut command = scratch.xerj(&Vec::from_iter(line.split(' ')));
    command.env("GEMINI_CLI_HOME", scratch.path("elsewhere")).run()
}

fn read(scratch: &ScratchDir, path: &str) -> String {
    fs::read_to_string(scratch.path(path)).unwrap()
}

/// Starts the only server of a JSON file in `folder`.
fn start(scratch: &ScratchDir, file: &str, folder: &str) -> McpSession {
    let settings: Value = serde_json::from_str(&read(scratch, file)).unwrap();
    assert_eq!(settings["mcpServers"].as_object().unwrap().len(), 1, "{settings}");
    let args = settings["mcpServers"]["xerj"]["args"].as_array().unwrap();
    let mut server = scratch.xerj(&Vec::from_iter(args.iter().flat_map(Value::as_str)));
    server.env("GEMINI_CLI_HOME", scratch.path("elsewhere"));
    McpSession::connect(server.current_dir(scratch.path(folder)))
}

fn has_tools(mcp: &McpSession) -> bool {
    mcp.initialize_result["capabilities"]["tools"].is_object()
}

/// Writes an entry for Codex as the first release did, followed by `more`.
fn write_released_codex_entry(scratch: &ScratchDir, more: &str) -> String {
    let args = json!(["mcp", "--folder", scratch.tree("shop", CODE)]);
    let text = format!("[mcp_servers.xerj]\ncommand = \"{BINARY}\"\nargs = {args} # mine\n{more}");
    scratch.tree("", &[(CODEX, &text)]);
    text
}

#[test]
fn doctor_finds_codexs_second_node_and_init_updates_the_entry() {
    let scratch = ScratchDir::new();
    let released = write_released_codex_entry(&scratch, "tool_timeout_sec = 9\n");
    let findings = xerj(&scratch, "doctor --folder shop").exits(1).stdout;
    assert!(findings.contains("second personal node"), "{findings}");
    assert!(!scratch.path("home/.local").exists());

    xerj(&scratch, "init codex --folder shop").exits(0);
    let updated = read(&scratch, CODEX);
    let added = updated.strip_prefix(&released).unwrap();
    assert!(added.starts_with("omit_tools_from = [\"deferred\"]\nenv_vars = [\"XDG_DATA_HOME\""));
    assert!(xerj(&scratch, "init codex --folder shop").exits(0).stdout.contains("already"));
    let findings = xerj(&scratch, "doctor --folder shop").exits(0).stdout;
    assert!(findings.contains("ok      Codex"), "{findings}");
    xerj(&scratch, "init --undo --folder shop").exits(0);
    assert!(!read(&scratch, CODEX).contains("xerj"));
}

#[test]
fn init_keeps_a_users_own_codex_settings() {
    let scratch = ScratchDir::new();
    let own = "omit_tools_from = []\nenv_vars = [\"MINE\", { name = \"GOPATH\" }]\n\n\
        [mcp_servers.xerj.env]\nXDG_DATA_HOME = \"/secret\"\n";
    write_released_codex_entry(&scratch, own);
    assert!(!xerj(&scratch, "init codex --folder shop").exits(0).stdout.contains("secret"));
    let updated = read(&scratch, CODEX);
    let kept =
        "omit_tools_from = []\nenv_vars = [\"MINE\", { name = \"GOPATH\" }, \"XDG_DATA_HOME\"";
    assert!(updated.contains(kept) && updated.matches("GOPATH").count() == 1, "{updated}");
    let findings = xerj(&scratch, "doctor --folder shop").exits(1).stdout;
    assert!(findings.contains("make its `env` agree"), "{findings}");
}

#[test]
fn doctor_notes_hidden_tools_and_a_node_that_was_left_behind() {
    let scratch = ScratchDir::new();
    write_released_codex_entry(&scratch, "env_vars = [\"XDG_DATA_HOME\"]\n");
    let defaults = ["home/.local/share", "home/Library/Application Support"];
    for folder in defaults {
        scratch.tree(folder, &[("xerj/admin.key", "")]);
    }
    let findings = xerj(&scratch, "doctor --folder shop").exits(0).stdout;
    assert!(findings.contains("behind a search step"), "{findings}");
    assert!(findings.contains("xerj import --personal"), "{findings}");
}

#[test]
fn init_adds_more_folders_to_the_projects_server() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    scratch.tree("notes", &[("vat.md", "quasar\n")]);
    xerj(&scratch, "init claude-code codex --folder shop").exits(0);
    let both = "init claude-code codex --folder shop --folder notes";
    xerj(&scratch, both).exits(0);
    for line in [both, "init claude-code codex --folder shop"] {
        assert!(xerj(&scratch, line).exits(0).stdout.ends_with("nothing was changed\n"));
    }
    assert_eq!(read(&scratch, CODEX).matches("--folder").count(), 2);
    let found =
        start(&scratch, "shop/.mcp.json", "shop").call("xerj_grep", json!({"pattern": "quasar"}));
    assert!(found.unwrap().contains("/notes/vat.md:1"));
}

#[test]
fn gemini_has_a_projects_server_in_its_subfolders_only() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    scratch.tree("", &[("till/src/a.py", "def ring(): pass\n"), ("other/a.py", "")]);
    scratch.tree("", &[(GEMINI_USER, "{\"theme\": \"mine\"}\n")]);
    xerj(&scratch, "init --folder shop").exits(0);
    xerj(&scratch, "init --folder till").exits(0);
    assert!(!scratch.path("home/.gemini").exists());

    let def =
        |folder, name| start(&scratch, GEMINI_USER, folder).call("xerj_def", json!({"name": name}));
    assert!(def("shop/src", "SegmentReader").unwrap().starts_with("src/lib.rs:"));
    assert!(def("till/src", "ring").unwrap().starts_with("src/a.py:1"));
    let mut idle = start(&scratch, GEMINI_USER, "other");
    let notice = idle.request("resources/read", json!({"uri": "xerj://setup"}));
    assert!(!has_tools(&idle) && notice.to_string().contains("xerj init"), "{notice}");
    // At the top of the project, the host starts the project's own entry.
    assert!(!has_tools(&start(&scratch, GEMINI_USER, "shop")));

    xerj(&scratch, "init --undo --folder shop").exits(0);
    assert!(!has_tools(&start(&scratch, GEMINI_USER, "shop/src")));
    assert!(has_tools(&start(&scratch, GEMINI_USER, "till/src")));
    xerj(&scratch, "init --undo --folder till").exits(0);
    let left = read(&scratch, GEMINI_USER);
    assert!(left.contains("mine") && !left.contains("xerj"), "{left}");
}

#[test]
fn doctor_notes_a_gemini_entry_that_subfolders_lack() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    xerj(&scratch, "init gemini --folder shop").exits(0);
    fs::remove_file(scratch.path(GEMINI_USER)).unwrap();
    assert!(xerj(&scratch, "doctor --folder shop").exits(0).stdout.contains("in a subfolder"));
    xerj(&scratch, "init gemini --folder shop").exits(0);
    assert!(!xerj(&scratch, "doctor --folder shop").exits(0).stdout.contains("note"));
}
