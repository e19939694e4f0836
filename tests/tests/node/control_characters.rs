//! Tests that control characters in names and contents are escaped, so that they can neither
//! control a terminal nor forge a line of xerj's output.

use serde_json::json;

use crate::harness::{McpSession, Node, RunCommand, ScratchDir};

const NAME: &str = "a\x1b]0;title\x07\nforged.py:1\u{9b}\u{202e}.py";
const ESCAPED_NAME: &str = r"a\u{1b}]0;title\u{7}\nforged.py:1\u{9b}\u{202e}.py";
const TEXT: &str = "def needle():  # \x1b[2J\rforged.py:2\u{2028}\x7f\n    pass\n";

#[track_caller]
fn assert_plain(output: &str) {
    let needs_escaping = |character: char| {
        character != '\n' && (character.is_control() || "\u{202e}\u{2028}".contains(character))
    };
    assert!(!output.contains(needs_escaping) && !output.contains("\nforged"), "{output:?}");
}

#[test]
fn commands_and_the_log_escape_control_characters() {
    let node = Node::insecure();
    let junk = format!("{NAME}.pdf");
    let folder = node.scratch.tree("odd\x1b[1m\n", &[(NAME, TEXT), (&junk, "%PDF-1.4\n")]);
    let run = node.autoindex(&folder, "odd").args(["--progress", "plain"]).run().exits(3);
    assert_plain(&run.stderr);
    for command in ["grep needle", "find needle", "def needle --json", "map", "autoindex status"] {
        let finished = node.xerj(&command.split(' ').collect::<Vec<_>>()).run().exits(0);
        assert!(finished.stdout.contains(r"\u"), "{finished:?}");
        assert_plain(&(finished.stdout + &finished.stderr));
    }
    assert!(node.xerj(&["read", ESCAPED_NAME]).run().exits(0).stdout.contains("def needle"));
    assert_plain(&node.process.stderr());
}

#[test]
fn usage_errors_escape_control_characters() {
    for (arguments, code) in [(&["def", "a", NAME][..], 2), (&["-c", NAME], 1)] {
        let stderr = ScratchDir::new().xerj(arguments).run().exits(code).stderr;
        assert!(stderr.contains(ESCAPED_NAME), "{stderr}");
        assert_plain(&stderr);
    }
}

#[test]
fn mcp_replies_escape_file_names_and_accept_the_escaped_form() {
    let node = Node::insecure();
    node.index("odd", &[(NAME, TEXT)]);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    for text in [
        mcp.call("xerj_grep", json!({"pattern": "needle"})).unwrap(),
        mcp.call("xerj_read", json!({"path": ESCAPED_NAME})).unwrap(),
        mcp.call("xerj_read", json!({"path": NAME, "start_line": 99})).unwrap_err(),
    ] {
        assert!(text.contains(ESCAPED_NAME), "{text}");
        assert_plain(&text);
    }
    mcp.call("xerj_search", json!({"index": "odd-docs"})).unwrap();
    assert_plain(&mcp.close().stdout);
}

#[test]
fn index_and_alias_names_with_control_characters_are_rejected() {
    let node = Node::insecure();
    assert_eq!(node.call("PUT", "/plain", "").0, 200);
    for path in ["/a%0Ab", "/a%1B", "/a%E2%80%A8", "/plain/_alias/a%0Db"] {
        let (status, reply) = node.call("PUT", path, "");
        assert!(status == 400 && reply.to_string().contains("control characters"), "{reply}");
    }
}
