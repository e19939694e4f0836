//! Users' text stays text: no name or content drives a terminal, or passes for a line of xerj's.

use serde_json::json;

use crate::harness::{Mcp, Node, Run, Scratch};

const NAME: &str = "a\x1b]0;title\x07\nforged.py:1\u{9b}\u{202e}.py";
const SPELT: &str = r"a\u{1b}]0;title\u{7}\nforged.py:1\u{9b}\u{202e}.py";
const TEXT: &str = "def needle():  # \x1b[2J\rforged.py:2\u{2028}\x7f\n    pass\n";

#[track_caller]
fn assert_plain(output: &str) {
    let is_active = |c: char| c != '\n' && (c.is_control() || "\u{202e}\u{2028}".contains(c));
    assert!(!output.contains(is_active) && !output.contains("\nforged"), "{output:?}");
}

#[test]
fn commands_and_the_log_spell_out_control_characters() {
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
    assert!(node.xerj(&["read", SPELT]).run().exits(0).stdout.contains("def needle"));
    assert_plain(&node.process.stderr());
}

#[test]
fn usage_errors_spell_them_out() {
    for (arguments, code) in [(&["read", "a", NAME][..], 2), (&["-c", NAME], 1)] {
        let stderr = Scratch::new().xerj(arguments).run().exits(code).stderr;
        assert!(stderr.contains(SPELT), "{stderr}");
        assert_plain(&stderr);
    }
}

#[test]
fn an_agent_gets_no_forged_citation_and_can_name_the_file() {
    let node = Node::insecure();
    node.index("odd", &[(NAME, TEXT)]);
    let mut mcp = Mcp::connect(&mut node.xerj(&["mcp"]));
    for text in [
        mcp.call("xerj_grep", json!({"pattern": "needle"})).unwrap(),
        mcp.call("xerj_read", json!({"path": SPELT})).unwrap(),
        mcp.call("xerj_read", json!({"path": NAME, "start_line": 99})).unwrap_err(),
    ] {
        assert!(text.contains(SPELT), "{text}");
        assert_plain(&text);
    }
    mcp.call("xerj_search", json!({"index": "odd-docs"})).unwrap();
    assert_plain(&mcp.hang_up().stdout);
}

#[test]
fn names_that_reach_metrics_and_tables_hold_none() {
    let node = Node::insecure();
    assert_eq!(node.call("PUT", "/plain", "").0, 200);
    for path in ["/a%0Ab", "/a%1B", "/a%E2%80%A8", "/plain/_alias/a%0Db"] {
        let (status, reply) = node.call("PUT", path, "");
        assert!(status == 400 && reply.to_string().contains("control characters"), "{reply}");
    }
}
