//! Tests `xerj init` and `xerj doctor`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::harness::trees::CODE;
use crate::harness::{BINARY, ClosedPort, McpSession, Node, ProcessOutput, RunCommand, ScratchDir};

const DESKTOP: &str = if cfg!(target_os = "macos") {
    "home/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "home/.config/Claude/claude_desktop_config.json"
};

const COMMENTED_JSON: &str = "\u{feff}// mine\r\n{\r\n\t\"servers\": {\r\n\
    \t\t\"other\": {\"url\": \"x\"}, /* why */\r\n\t},\r\n}\r\n";
const COMMENTED_TOML: &str =
    "# mine\nmodel = 'a' # why\n\n[mcp_servers.other]\ncommand = \"b\"\n\n# last\n";

fn project() -> ScratchDir {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    scratch.tree("", &[("shop/.git/HEAD", ""), ("home/.profile", "")]);
    scratch
}

fn xerj(scratch: &ScratchDir, line: &str) -> ProcessOutput {
    let words: Vec<_> = line.split(' ').collect();
    scratch.xerj(&words).current_dir(scratch.path("shop/src")).run()
}

fn read(scratch: &ScratchDir, path: &str) -> String {
    fs::read_to_string(scratch.path(path)).unwrap()
}

fn servers(scratch: &ScratchDir, path: &str) -> Value {
    serde_json::from_str::<Value>(&read(scratch, path)).unwrap()["mcpServers"].take()
}

#[test]
fn init_adds_a_working_server_to_each_installed_host() {
    let scratch = project();
    xerj(&scratch, "init").exits(1).reports_error(&["no agent host", "claude-code"]);
    scratch.tree("", &[("home/.claude.json", "{}"), ("home/.gemini/x", ""), (DESKTOP, "")]);
    let shown = xerj(&scratch, "init --dry-run").exits(0).stdout;
    assert!(
        shown.contains("+") && shown.contains(BINARY) && !scratch.path("shop/.mcp.json").exists()
    );

    xerj(&scratch, "init").exits(0);
    let entry = json!({"command": BINARY, "args": ["mcp", "--folder", scratch.path("shop")]});
    for file in ["shop/.mcp.json", "shop/.gemini/settings.json", DESKTOP] {
        assert_eq!(servers(&scratch, file), json!({"xerj": entry}), "{file}");
    }
    assert!(!scratch.path("shop/.cursor").exists());
    assert!(xerj(&scratch, "init").exits(0).stdout.ends_with("nothing was changed\n"));

    let findings = xerj(&scratch, "doctor").exits(0).stdout;
    assert!(!findings.contains("note"), "{findings}");
    assert_eq!(findings.matches("starts, and lists 18 tools").count(), 3, "{findings}");
    // A second node would have found the data folder in use, and logged that.
    let log = read(&scratch, "home/data/xerj/node.log");
    assert!(!log.lines().any(|line| line.starts_with("error:")), "{log}");
    let args: Vec<_> = entry["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&args));
    xerj(&scratch, "map").exits(0);
    assert!(
        mcp.call("xerj_def", json!({"name": "SegmentReader"})).unwrap().starts_with("src/lib.rs:")
    );

    xerj(&scratch, "init --undo").exits(0);
    assert!(!scratch.path("shop/.mcp.json").exists() && !scratch.path("shop/.gemini").exists());
    assert_eq!(read(&scratch, DESKTOP), "");
}

#[test]
fn init_preserves_the_rest_of_a_file_and_undo_restores_it() {
    for (host, file, text) in [
        ("vscode", "shop/.vscode/mcp.json", COMMENTED_JSON),
        ("codex", "shop/.codex/config.toml", COMMENTED_TOML),
        (
            "codex --user",
            "home/.codex/config.toml",
            "mcp_servers = { other = { command = 'b' } } # why\r\n",
        ),
    ] {
        let scratch = project();
        scratch.tree("", &[(file, text)]);
        xerj(&scratch, &format!("init {host}")).exits(0);
        let added = read(&scratch, file);
        let mut rest = added.chars();
        assert!(
            added.contains(BINARY)
                && text.chars().all(|original| rest.any(|kept| kept == original)),
            "{added}"
        );
        assert!(xerj(&scratch, &format!("init {host}")).exits(0).stdout.contains("already"));
        xerj(&scratch, "init --undo").exits(0);
        assert_eq!(read(&scratch, file), text);

        xerj(&scratch, &format!("init {host}")).exits(0);
        scratch.tree("", &[(file, &added.replace("why", "changed"))]);
        xerj(&scratch, "init --undo").exits(0);
        let words = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(words(&read(&scratch, file)), words(&text.replace("why", "changed")));
    }
}

#[test]
fn init_neither_prints_nor_reorders_other_settings() {
    let scratch = project();
    let file = "shop/.codex/config.toml";
    let text = "[mcp_servers.a]\n[b]\nkey = 'secret'\n# c = 1\n";
    let one_line = r#"{"mcpServers": {"a": {"env": {"key": "secret"}}}}"#;
    scratch.tree("", &[(file, text), ("shop/.mcp.json", one_line)]);
    let shown = xerj(&scratch, "init codex claude-code").exits(0).stdout;
    assert!(shown.matches(BINARY).count() == 2 && !shown.contains("secret"), "{shown}");
    assert!(read(&scratch, file).starts_with(text));
    scratch.tree("", &[(file, &format!("{}[d]\n", read(&scratch, file)))]);
    assert!(!xerj(&scratch, "init --undo").exits(0).stdout.contains("secret"));
    assert_eq!(read(&scratch, file), format!("{text}[d]\n"));
}

#[test]
fn copied_config_serves_its_own_checkout_and_keeps_the_other_projects_entry() {
    let scratch = project();
    xerj(&scratch, "init claude-code").exits(0);
    let text = read(&scratch, "shop/.mcp.json");
    let shop = scratch.path("shop");
    let copy = [(".git", ""), (".mcp.json", &*text), ("a.py", "def only_here(): pass\n")];
    let copy = scratch.tree("copy", &copy);
    scratch.xerj(&["map"]).current_dir(&copy).run().exits(0);
    let mut command = scratch.xerj(&["mcp", "--folder", shop.to_str().unwrap()]);
    let mut mcp = McpSession::connect(command.current_dir(&copy));
    assert!(mcp.call("xerj_def", json!({"name": "only_here"})).unwrap().starts_with("a.py:1"));

    xerj(&scratch, "init --undo").exits(0);
    xerj(&scratch, "init claude-code --folder ../../copy").exits(0);
    let names = servers(&scratch, "copy/.mcp.json");
    assert_eq!(Vec::from_iter(names.as_object().unwrap().keys()), ["xerj", "xerj-copy"]);
}

#[test]
fn doctor_checks_entries_that_init_did_not_write() {
    let scratch = project();
    let entry =
        |folder: &str| json!({"xerj": {"command": BINARY, "args": ["mcp", "--folder", folder]}});
    let shop = scratch.path("shop").to_str().unwrap().to_owned();
    let mut off = entry(".");
    off["xerj"]["disabled"] = json!(true);
    for (file, exit, finding) in [
        (json!({"mcpServers": entry("${workspaceFolder}")}), 0, "runs this binary"),
        (json!({"projects": {&shop: {"mcpServers": entry(".")}}}), 0, "lists 18 tools"),
        (json!({"mcpServers": off}), 1, "turned off"),
        (json!({"mcpServers": entry("/gone/shop")}), 1, "--undo --folder /gone/shop"),
    ] {
        scratch.tree("home", &[(".claude.json", &file.to_string())]);
        assert!(xerj(&scratch, "doctor").exits(exit).stdout.contains(finding), "{finding}");
    }
    xerj(&scratch, "init --undo --folder /gone/shop").exits(0);
    assert_eq!(servers(&scratch, "home/.claude.json"), json!({}));
}

#[test]
fn init_skips_invalid_files_and_updates_the_others() {
    let scratch = project();
    let files = [
        ("shop/.mcp.json", "{\"a\": 1 \"b\": 2}"),
        ("shop/.cursor/mcp.json", "{\"mcpServers\": []}"),
        ("shop/.codex/config.toml", "token = 'secret"),
    ];
    scratch.tree("", &files);
    let run = xerj(&scratch, "init claude-code cursor codex gemini").exits(1);
    assert!(run.stderr.matches("left as it is").count() == 3 && !run.stderr.contains("secret"));
    files.iter().for_each(|(file, text)| assert_eq!(read(&scratch, file), *text));
    assert!(servers(&scratch, "shop/.gemini/settings.json")["xerj"].is_object());
    assert!(xerj(&scratch, "doctor").exits(1).stdout.contains("BROKEN  Claude Code: cannot parse"));
}

#[test]
fn shared_config_keeps_its_symlink_its_mode_and_other_projects_servers() {
    let scratch = project();
    scratch.tree("", &[("dotfiles/mcp.json", "{}"), ("home/.cursor/x", ""), ("till/a.py", "")]);
    let real = scratch.path("dotfiles/mcp.json");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, scratch.path("home/.cursor/mcp.json")).unwrap();
    xerj(&scratch, "init --user").exits(0);
    xerj(&scratch, "init --user --folder ../../till").exits(0);
    xerj(&scratch, "init --undo").exits(0);
    let left = servers(&scratch, "dotfiles/mcp.json");
    assert_eq!(Vec::from_iter(left.as_object().unwrap().keys()), ["xerj-till"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn doctor_reports_broken_entries_and_init_repairs_them() {
    let scratch = project();
    assert!(xerj(&scratch, "doctor").exits(1).stdout.contains("run `xerj init`"));
    let shop = scratch.path("shop").to_str().unwrap().to_owned();
    for (command, folder, finding) in [
        ("/gone/xerj", &*shop, "is gone"),
        ("xerj", &*shop, "whole path"),
        (BINARY, "/another/checkout", "another folder"),
    ] {
        let args = ["mcp", "--tools", "code", "--folder", folder];
        let entry = json!({"command": command, "args": args, "env": {}});
        scratch.tree("shop", &[(".mcp.json", &json!({"mcpServers": {"xerj": entry}}).to_string())]);
        assert!(xerj(&scratch, "doctor").exits(1).stdout.contains(finding), "{finding}");
        xerj(&scratch, "init claude-code").exits(0);
        assert!(xerj(&scratch, "doctor").exits(0).stdout.contains("lists 9 tools"));
        assert!(servers(&scratch, "shop/.mcp.json")["xerj"]["env"].is_object());
    }
    scratch.tree(
        "shop",
        &[(".mcp.json", &read(&scratch, "shop/.mcp.json").replace("--tools", "--tool"))],
    );
    assert!(xerj(&scratch, "doctor").exits(1).stdout.contains("unexpected argument '--tool'"));
}

#[test]
fn doctor_checks_the_node_at_a_given_url() {
    let node = Node::start(&[]);
    let port = ClosedPort::new();
    let findings = |args: &[&str]| node.scratch.xerj(args).run().exits(1).stdout;
    assert!(findings(&["doctor", "--url", &port.url]).contains("no node is running"));
    assert!(findings(&["doctor", "--url", &node.url]).contains("needs a key"));
    assert!(node.xerj(&["doctor"]).run().exits(1).stdout.contains("xerj autoindex"));
    node.index("code", CODE);
    assert_eq!(
        node.xerj(&["doctor", "--json"]).run().exits(0).json()["findings"][1]["verdict"],
        "ok"
    );
}
