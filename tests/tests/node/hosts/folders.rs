//! Tests which folder and which worktree answer a call or a command.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{McpSession, RunCommand, ScratchDir, wait_for};

const INNER: &str = "shop/.claude/worktrees/inner";

/// Creates a repository and two worktrees, in each of which `rate` returns the checkout's name.
fn repository(scratch: &ScratchDir) -> PathBuf {
    let shop = scratch.repository("shop", &[("web/tax.py", "def rate(): return 'main'\n")]);
    for (folder, name) in [("fix-rounding", "beside"), (INNER, "inner")] {
        scratch.git(&shop, &["worktree", "add", scratch.path(folder).to_str().unwrap()]);
        scratch.tree(folder, &[("web/tax.py", &format!("def rate(): return '{name}'\n"))]);
    }
    shop
}

fn absolute(scratch: &ScratchDir, relative: &str) -> String {
    scratch.path(relative).to_str().unwrap().to_owned()
}

fn grep(mcp: &mut McpSession, path: &str) -> Result<String, String> {
    mcp.call("xerj_grep", json!({"pattern": "return", "path": path}))
}

fn indexed_folders(scratch: &ScratchDir) -> usize {
    let url = scratch.personal_node().unwrap()["url"].take();
    let key = fs::read_to_string(scratch.personal_data_dir().join("admin.key")).unwrap();
    let mut status = scratch.xerj(&["autoindex", "status", "--json", "--api-key", key.trim()]);
    let listing = status.args(["--url", url.as_str().unwrap()]).run().exits(0).json();
    listing["folders"].as_array().unwrap().len()
}

fn roots(folder: &Path) -> Value {
    let uri = format!("file://{}", folder.display()).replace('-', "%2D");
    json!({"roots": [{"uri": "https://example.test/"}, {"uri": uri}]})
}

#[test]
fn citations_from_several_folders_are_absolute_and_can_be_read() {
    let scratch = ScratchDir::new();
    for name in ["shop", "notes", "unserved"] {
        scratch.tree(name, &[("vat.md", &format!("quasar in {name}\n"))]);
    }
    scratch.xerj(&["map", "--folder", "unserved"]).run().exits(0);
    let folders = ["--folder", "shop", "--folder", "notes", "--folder", "./shop"];
    let mut mcp = McpSession::connect(scratch.xerj(&["mcp"]).args(folders));
    let found = mcp.call("xerj_grep", json!({"pattern": "quasar"})).unwrap();
    assert_eq!(found.matches("vat.md:1").count(), 2, "{found}");
    for name in ["shop", "notes"] {
        let citation = format!("{}/vat.md:1", absolute(&scratch, name));
        assert!(found.contains(&citation), "{found}");
        let text = mcp.call("xerj_read", json!({"path": citation})).unwrap();
        assert!(text.starts_with(&citation) && text.contains(&format!("in {name}")), "{text}");
    }
    let refusal = mcp.call("xerj_search", json!({"index": "ax-unserved-docs"})).unwrap_err();
    assert!(refusal.contains("`ax-shop-docs` or `ax-notes-docs`"), "{refusal}");

    let printed = scratch.xerj(&["grep", "quasar"]).args(folders).run().exits(0).stdout;
    assert!(printed.lines().count() == 2 && printed.starts_with('/'), "{printed}");
}

#[test]
fn a_path_in_any_worktree_is_answered_from_there() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    std::os::unix::fs::symlink(scratch.path("fix-rounding"), scratch.path("link")).unwrap();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    for (path, folder, name) in [
        (absolute(&scratch, "fix-rounding"), "fix-rounding", "beside"),
        (absolute(&scratch, "link/web/*.py"), "fix-rounding", "beside"),
        ("../fix-rounding/web".to_owned(), "fix-rounding", "beside"),
        (absolute(&scratch, INNER), INNER, "inner"),
        (".claude/worktrees/inner/web/tax.py".to_owned(), INNER, "inner"),
    ] {
        let citation = format!("{}/web/tax.py:1", absolute(&scratch, folder));
        let printed = scratch.xerj(&["grep", "return", &path]).current_dir(&shop).run().exits(0);
        let read = mcp.call("xerj_read", json!({"path": citation})).unwrap();
        for text in [grep(&mut mcp, &path).unwrap(), printed.stdout, read] {
            assert!(text.starts_with(&citation) && text.contains(&format!("'{name}'")), "{text}");
            assert!(!text.contains("'main'"), "{text}");
        }
    }
    for path in ["web", &absolute(&scratch, "shop/web")] {
        let text = grep(&mut mcp, path).unwrap();
        assert!(text.starts_with("web/tax.py:1") && text.contains("'main'"), "{text}");
    }

    let mut server = scratch.xerj(&["mcp", "--folder", &absolute(&scratch, "shop/web")]);
    let mut mcp = McpSession::connect(server.current_dir(scratch.path(INNER)));
    assert!(grep(&mut mcp, "tax.py").unwrap().contains("'inner'"));
    assert!(grep(&mut mcp, &absolute(&scratch, "shop/web")).unwrap().contains("'main'"));
}

#[test]
fn each_path_of_a_list_and_each_frame_is_read_in_its_own_worktree() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    let beside = absolute(&scratch, "fix-rounding/web/tax.py");
    let own = absolute(&scratch, "shop/web/tax.py");
    let trace = format!("Traceback:\n  File \"{beside}\", line 1\n  File \"{own}\", line 1\n");
    let has_both = |text: &str| text.contains("'beside'") && text.contains("'main'");
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    for arguments in [
        json!({"paths": ["../fix-rounding/web/tax.py", "web/tax.py"]}),
        json!({"path": beside, "paths": ["web/tax.py"]}),
        json!({"file_path": [beside, "web/tax.py"]}),
        json!({"path": format!("{beside},{own}")}),
        json!({"path": trace}),
    ] {
        let text = mcp.call("xerj_read", arguments.clone()).unwrap();
        assert!(has_both(&text), "{arguments}: {text}");
    }
    let frame = json!({"path": format!("at rate (file://{beside}:1:5)")});
    assert!(mcp.call("xerj_read", frame).unwrap().contains("'beside'"));
    let run = |args: &[&str]| scratch.xerj(args).current_dir(&shop).run().exits(0).stdout;
    assert!(has_both(&run(&["read", &beside, "web/tax.py"])));
    assert!(has_both(&run(&["read", "web/tax.py", &beside])));
    assert!(has_both(&run(&["read", &trace])));
    assert!(run(&["grep", "return", "-g", &beside]).contains("'beside'"));
}

#[test]
fn a_misspelt_or_removed_worktree_gets_the_close_names() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    for (misspelt, meant) in
        [("fix-roundin/web", "fix-rounding"), ("shop/.claude/worktrees/iner/web/tax.py", INNER)]
    {
        let path = absolute(&scratch, misspelt);
        let remedy = format!("worktree; use a path in {},", absolute(&scratch, meant));
        let failure = grep(&mut mcp, &path).unwrap_err();
        assert!(failure.contains(&remedy), "{failure}");
        scratch.xerj(&["read", &path]).current_dir(&shop).run().exits(1).reports_error(&[&remedy]);
    }
    let removed = absolute(&scratch, "fix-rounding");
    grep(&mut mcp, &removed).unwrap();
    scratch.git(&shop, &["worktree", "remove", "--force", &removed]);
    let failure = grep(&mut mcp, &format!("{removed}/web/tax.py")).unwrap_err();
    assert!(failure.contains("removed worktree") && failure.contains(INNER), "{failure}");
    grep(&mut mcp, "web").unwrap();
    assert_eq!(indexed_folders(&scratch), 1);
}

#[test]
fn a_worktree_that_a_command_indexed_and_that_is_gone_breaks_nothing() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    let run = |args: &[&str]| scratch.xerj(args).current_dir(&shop).run().exits(0).stdout;
    run(&["init", "claude-code"]);
    run(&["map", "../fix-rounding"]);
    scratch.git(&shop, &["worktree", "remove", "--force", "../fix-rounding"]);
    wait_for("the note", || run(&["doctor"]).contains("fix-rounding is gone").then_some(()));
}

#[test]
fn an_answer_names_its_checkout_while_a_subagent_has_a_worktree() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let mut is_warned = |path: &str| grep(&mut mcp, path).unwrap().contains("another worktree");
    assert!(!is_warned("web"));
    let own = absolute(&scratch, "shop/.claude/worktrees/agent-a1");
    scratch.git(&shop, &["worktree", "add", &own]);
    assert!(is_warned("web") && !is_warned(&own));
}

#[test]
fn a_path_in_no_worktree_reaches_the_tool_and_indexes_nothing() {
    let scratch = ScratchDir::new();
    repository(&scratch);
    let files = [("private.py", "def rate(): return 'private'\n")];
    scratch.repository("unrelated", &files);
    let pointer = fs::read_to_string(scratch.path("fix-rounding/.git")).unwrap();
    scratch.tree("unlisted", &[files[0], (".git", &pointer)]);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    for path in ["unrelated/private.py", "unlisted/private.py", "builds/app/private.py"] {
        let failure = mcp.call("xerj_read", json!({"path": scratch.path(path)})).unwrap_err();
        assert!(!failure.contains("worktree") && !failure.contains("return"), "{failure}");
    }
    let invalid = json!({"path": scratch.path("fix-rounding"), "colour": "red"});
    assert!(mcp.call("xerj_map", invalid).unwrap_err().starts_with("unknown argument"));
    assert_eq!(indexed_folders(&scratch), 1);
}

#[test]
fn the_server_follows_a_hosts_roots_after_a_handshake() {
    let scratch = ScratchDir::new();
    let shop = repository(&scratch);
    let mut mcp = McpSession::start(scratch.xerj(&["mcp", "--folder", "."]).current_dir(&shop));
    let hello = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"roots": {}},
        "clientInfo": {"name": "test", "version": "1"},
    });
    mcp.request("initialize", hello);
    let def = json!({"name": "xerj_def", "arguments": {"name": "rate"}});
    let call = json!({"jsonrpc": "2.0", "id": "def", "method": "tools/call", "params": def});
    for (root, name) in [(Some("fix-rounding"), "beside"), (Some("shop"), "main"), (None, "main")] {
        mcp.send_line(&call.to_string());
        let question = mcp.receive();
        assert_eq!(question["method"], "roots/list");
        let mut reply = json!({"jsonrpc": "2.0", "id": question["id"]});
        match root {
            Some(root) => reply["result"] = roots(&scratch.path(root)),
            None => reply["error"] = json!({"code": -32603, "message": "no roots"}),
        }
        mcp.send_line(&reply.to_string());
        let text = mcp.receive()["result"]["content"][0]["text"].to_string();
        assert!(text.starts_with("\"web/tax.py:1") && text.contains(name), "{text}");
    }
}

#[test]
fn the_server_follows_a_hosts_roots_in_the_stateless_revision() {
    let scratch = ScratchDir::new();
    repository(&scratch);
    let mut mcp = McpSession::start(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
    });
    let mut call = json!({"_meta": meta, "name": "xerj_def", "arguments": {"name": "rate"}});
    let question = mcp.request("tools/call", call.clone())["result"].take();
    assert_eq!(question["inputRequests"]["roots"]["method"], "roots/list", "{question}");
    call["requestState"] = question["requestState"].clone();
    assert!(mcp.request("tools/call", call.clone()).to_string().contains("'main'"));
    call["inputResponses"] = json!({"roots": roots(&scratch.path(INNER))});
    assert!(mcp.request("tools/call", call).to_string().contains("'inner'"));
}
