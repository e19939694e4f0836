//! Tests the code tools as an agent uses them, over MCP.

use serde_json::{Value, json};

use crate::harness::trees::SHOP;
use crate::harness::{ClosedPort, McpSession, Node, RunCommand, ScratchDir, wait_for};

/// An MCP session with a node that has indexed the [`SHOP`] tree.
struct Agent {
    mcp: McpSession,
    node: Node,
}

impl Agent {
    /// Indexes [`SHOP`] plus `files`. The folder is watched, so replies do not state an index age.
    fn in_shop_with(files: &[(&str, &str)]) -> Self {
        let node = Node::insecure();
        let folder = node.scratch.tree("shop", &[SHOP, files].concat());
        node.autoindex(&folder, "shop").arg("--watch").run().exits(0);
        Self { mcp: McpSession::connect(&mut node.xerj(&["mcp"])), node }
    }

    /// Calls a tool, and retries while the reply says that changes are not indexed yet. That
    /// happens when the walker takes more than a second.
    #[track_caller]
    fn ask(&mut self, tool: &str, arguments: Value) -> String {
        wait_for("a reply that is not behind", || {
            let text = self.mcp.call(&format!("xerj_{tool}"), arguments.clone()).unwrap();
            (!text.contains("not indexed yet; ask again soon")).then_some(text)
        })
    }

    /// Calls a tool, and returns the `path:line` locations that start lines of its reply.
    #[track_caller]
    fn places(&mut self, tool: &str, arguments: Value) -> Vec<String> {
        let is_location = |word: &&str| word.contains(':') && word.ends_with(char::is_numeric);
        let text = self.ask(tool, arguments);
        let words = text.lines().filter_map(|line| line.split(' ').next());
        words.filter(is_location).map(str::to_owned).collect()
    }

    /// Asserts that a call fails with a short plain-text message that contains `remedy`.
    #[track_caller]
    fn assert_rejected(&mut self, tool: &str, arguments: Value, remedy: &str) {
        let failure = self.mcp.call(&format!("xerj_{tool}"), arguments).unwrap_err();
        assert!(failure.contains(remedy), "{failure}");
        assert!(failure.len() < 400 && !failure.starts_with('{'), "{failure}");
    }
}

#[test]
fn eight_code_tools_are_listed_first_and_their_schemas_are_small() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp =
        McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url, "--tools", "code"]));
    let listing = mcp.request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    let expected =
        ["find", "grep", "def", "references", "read", "map", "changes", "history", "search"];
    assert_eq!(names, expected.map(|name| format!("xerj_{name}")));
    let size = json!(tools[..8]).to_string().len();
    assert!(size < 9_500, "{size}");
    for tool in &tools[..8] {
        assert!(!tool["inputSchema"]["required"].to_string().contains("index"));
        assert!(
            mcp.initialize_result["instructions"]
                .as_str()
                .unwrap()
                .contains(tool["name"].as_str().unwrap())
        );
    }
}

#[test]
fn find_respects_its_token_budget() {
    let steps = "    lantern.polish(with_a_soft_cloth, until_it_shines)\n".repeat(40);
    let long: String = (0..12).map(|number| format!("def care_{number}():\n{steps}\n")).collect();
    let mut agent = Agent::in_shop_with(&[("care.py", &long)]);
    let usual = agent.ask("find", json!({"query": "polish the lantern"}));
    assert!(usual.len() < 4_000 && usual.contains("\n…\n") && usual.contains("limit="), "{usual}");
    let more = agent.ask("find", json!({"query": "polish the lantern", "max_tokens": "3000"}));
    assert!((usual.len() + 1..12_000).contains(&more.len()), "{more}");
    assert!(agent.ask("find", json!({"query": "zeppelin"})).contains("xerj_grep"));
}

#[test]
fn grep_cites_lines_with_source_first() {
    let mut agent = Agent::in_shop_with(&[]);
    assert_eq!(
        agent.ask("grep", json!({"pattern": r"sum\("})),
        "shop/stats.py:2  in total  return sum(values)\n\
         shop/tax.py:2  in total  return sum(prices) * 1.2\n\
         a_test.py:2  in due  return sum([])\n3 lines in 3 files"
    );
    assert_eq!(
        agent.ask("grep", json!({"pattern": "USER", "ignore_case": true, "context": 1})),
        "shop/cart.py:6  in Cart.due\n5      def due(self):\n6>         # what the user pays\n\
         7          return with_tax(self.prices)\n1 line in 1 file"
    );
    assert_eq!(
        agent.ask("grep", json!({"pattern": "th_ta", "files_only": "true"})),
        "shop/cart.py:1  2 lines\n1 file with 2 lines"
    );
    assert!(agent.ask("grep", json!({"pattern": "sum(prices)"})).contains("with literal=true"));
    assert!(agent.ask("grep", json!({"pattern": "LANTERN"})).contains("with ignore_case=true"));
    assert!(agent.ask("grep", json!({"pattern": "montly"})).contains("did you mean: monthly"));
}

#[test]
fn path_glob_and_language_filters_narrow_results() {
    let mut agent = Agent::in_shop_with(&[]);
    let source = "till/usb/drawer.c:2";
    let header = "till/drawer.h:1";
    for (argument, value, expected) in [
        ("path", "till", &[header, source][..]),
        ("path", "usb/", &[source]),
        ("path", "*.c", &[source]),
        ("path", "till/*.h", &[header]),
        ("path", "./till/**/*.{c,h}", &[header, source]),
        ("path", "", &[header, source]),
        ("exclude", "usb", &[header]),
        ("exclude", "nowhere", &[header, source]),
        ("language", "py", &[]),
    ] {
        let places = agent.places("grep", json!({"pattern": "open_drawer", argument: value}));
        assert_eq!(places, expected, "{argument}={value}");
    }
}

#[test]
fn huge_files_and_lines_are_searched_and_replies_are_truncated() {
    let minified = format!("var a=[{}'needle'];\n", "1,".repeat(400_000));
    let log = format!("{}the last straw\n", format!("{:.<99}\n", "hay").repeat(90_000));
    let mut agent = Agent::in_shop_with(&[("app.min.js", &minified), ("barn.log", &log)]);
    let needle = agent.ask("grep", json!({"pattern": "needle"}));
    assert!(needle.starts_with("app.min.js:1  ") && needle.contains("1,'needle'"), "{needle}");
    assert!(needle.len() < 500, "{needle}");
    assert!(agent.ask("read", json!({"path": "app.min.js"})).len() < 8_000);

    assert_eq!(agent.places("grep", json!({"pattern": "last straw"})), ["barn.log:90001"]);
    assert!(
        agent.ask("read", json!({"path": "barn.log:90001"})).ends_with("90001  the last straw")
    );
    let files = agent.ask("grep", json!({"pattern": "^hay", "files_only": true}));
    assert!(files.starts_with("barn.log:1  90000 lines\n"), "{files}");

    let everything = agent.ask("grep", json!({"pattern": ".*"}));
    assert!(everything.len() < 6_000 && everything.contains("limit="), "{everything}");
    let most = agent.ask("grep", json!({"pattern": ".*", "limit": 10_000}));
    assert!(most.len() < 24_000 && most.contains("narrow with path"));
}

#[test]
fn def_accepts_qualified_names_and_ranks_definitions_above_prototypes_and_tests() {
    let mut agent = Agent::in_shop_with(&[]);
    assert_eq!(
        agent.ask("def", json!({"name": "open_drawer"})),
        "till/usb/drawer.c:2-4  function open_drawer\n1  /* Rings too. */\n\
         2  int open_drawer(void) {\n3      return 1;\n4  }\n\n\
         till/drawer.h:1-1  prototype open_drawer  int open_drawer(void);\n2 definitions"
    );
    for (name, expected) in [
        ("due", &["shop/cart.py:5-7", "a_test.py:1-2"][..]),
        ("Cart.due", &["shop/cart.py:5-7"]),
        ("Cart::due()", &["shop/cart.py:5-7"]),
        ("shop.tax.total", &["shop/tax.py:1-2"]),
        ("cart", &["shop/cart.py:4-7"]),
    ] {
        assert_eq!(agent.places("def", json!({"name": name})), expected, "{name}");
    }
    assert!(agent.ask("def", json!({"name": "open_darwer"})).contains("did you mean: open_drawer"));
    let wrong_kind = agent.ask("def", json!({"name": "Cart", "kind": "function"}));
    assert!(wrong_kind.contains("did you mean: Cart (class in shop/cart.py:4)"), "{wrong_kind}");
}

#[test]
fn read_accepts_the_locations_that_other_tools_print() {
    let mut agent = Agent::in_shop_with(&[("empty.py", "")]);
    let absolute = format!("{}:5-7", agent.node.scratch.path("shop/shop/cart.py").display());
    for path in
        ["shop/cart.py:7", "shop/cart.py:7:9:", "./shop/cart.py:5-7", "cart.py:6", &absolute]
    {
        assert_eq!(agent.places("read", json!({"path": path})), ["shop/cart.py:5-7"], "{path}");
    }
    assert_eq!(
        agent.ask("read", json!({"path": "shop/cart.py", "start_line": 4, "end_line": 5})),
        "shop/cart.py:4-5\n4  class Cart:\n5      def due(self):\n\
         the file has 7 lines; start_line=6 for more"
    );
    assert_eq!(
        agent.ask("read", json!({"path": "shop/cart.py", "outline": true})),
        "shop/cart.py: 7 lines, 2 definitions\n4-7  class Cart:\n  5-7  def due(self):"
    );
    let symbol = |path, symbol| json!({"path": path, "symbol": symbol});
    assert_eq!(agent.places("read", symbol("shop/cart.py", "Cart.due")), ["shop/cart.py:5-7"]);
    assert_eq!(agent.places("read", symbol("README.md", "Refunds")), ["README.md:5-7"]);
    assert_eq!(agent.ask("read", json!({"path": "empty.py"})), "empty.py is empty");
}

#[test]
fn read_stays_inside_indexed_files() {
    let mut agent = Agent::in_shop_with(&[(".gitignore", "/tax.py\n"), ("tax.py", "ignored\n")]);
    let outside =
        agent.node.scratch.tree("shop-old", &[("note.txt", "outside\n")]).join("note.txt");
    std::os::unix::fs::symlink(&outside, agent.node.scratch.path("shop/link.txt")).unwrap();
    let outside = outside.to_str().unwrap();
    for path in ["../shop-old/note.txt", "shop/../../shop-old/note.txt", outside] {
        agent.assert_rejected("read", json!({"path": path}), "no indexed file matches");
    }
    for path in ["link.txt", "./tax.py"] {
        agent.assert_rejected("read", json!({"path": path}), "is left out by the rule");
    }
}

#[test]
fn citations_from_several_folders_are_absolute_and_readable() {
    let mut agent = Agent::in_shop_with(&[]);
    agent.node.index("other", &[("shop/tax.py", "def duty():\n    pass\n")]);
    let expected = format!("{}:1-2", agent.node.scratch.path("other/shop/tax.py").display());
    assert_eq!(agent.places("def", json!({"name": "duty"})), [expected.as_str()]);
    assert!(agent.ask("read", json!({"path": expected})).contains("1  def duty():"));
    agent.assert_rejected("read", json!({"path": "shop/tax.py"}), "names 2 files");
    let nothing = agent.ask("grep", json!({"pattern": "zeppelin", "index": "other-docs"}));
    assert!(nothing.contains("ago and not watched; `xerj autoindex "), "{nothing}");
}

#[test]
fn references_follow_imports() {
    let mut agent = Agent::in_shop_with(&[]);
    assert_eq!(
        agent.ask(
            "references",
            json!({"name": "total", "path": "shop/tax.py", "relation": "callers"})
        ),
        "1 resolved, 0 possible: 1 caller of function total at shop/tax.py:1\n\
         shop/cart.py:7  in Cart.due  return with_tax(self.prices)\n\
         1 call of another `total` left out (shop/stats.py:1)"
    );
    let importers = json!({"name": "shop/tax.py", "relation": "importers"});
    assert_eq!(agent.places("references", importers), ["shop/cart.py:1"]);
}

#[test]
fn a_map_names_the_folder_and_its_files() {
    let map = Agent::in_shop_with(&[]).ask("map", json!({}));
    for part in ["(shop-docs, watched): 8 files", "python 5", "shop/ 4", "shop/tax.py  total:1"] {
        assert!(map.contains(part), "{map}");
    }
}

#[test]
fn a_very_large_folder_is_mapped_like_a_listed_one_and_follows_changes() {
    let node = Node::start(&["--insecure"]);
    let unit = |number| (format!("area{}/unit{number}.py", number % 3), "import hub\n");
    let units: Vec<_> = (0..5_100).map(unit).collect();
    let mut files: Vec<_> = units.iter().map(|(path, text)| (path.as_str(), *text)).collect();
    files.push(("zz/hub.py", "class EventHub:\n    pass\n"));
    files.push(("README.md", "This project has very many files.\n"));
    let root = node.scratch.tree("large", &files);
    node.autoindex(&root, "large").arg("--watch").run().exits(0);

    let map = |arguments| node.tool("large-docs", "map", &arguments);
    for total in [5_102, 5_101] {
        let whole = map(json!({}));
        assert_eq!(
            (&whole["total"], &whole["hits"][0]["path"]),
            (&json!(total), &json!("zz/hub.py"))
        );
        // A filter makes the node list every file.
        let listed = map(json!({"exclude": "*.none"}));
        for field in ["hits", "folders", "languages", "about"] {
            assert!(!whole[field].is_null() && whole[field] == listed[field], "{whole} {listed}");
        }
        std::fs::remove_file(root.join(format!("area0/unit{}.py", 3 * (total - 5_101)))).unwrap();
    }
}

#[test]
fn bad_input_gets_a_short_error_with_a_remedy() {
    let mut agent = Agent::in_shop_with(&[]);
    for (tool, arguments, remedy) in [
        ("find", json!({"query": " "}), "ask a question"),
        ("find", json!({}), "missing argument `query`"),
        ("find", json!({"query": "tax", "index": "shoq-docs"}), "shop-docs"),
        ("grep", json!({"pattern": "sum("}), "`literal`"),
        ("grep", json!({"pattern": ""}), "the pattern is empty"),
        ("grep", json!({"pattern": "a\nb"}), "`context`"),
        ("grep", json!({"pattern": "a", "path": "shop/kart.py"}), "did you mean: shop/cart.py"),
        ("grep", json!({"pattern": "a", "path": "*.{c"}), "no valid glob"),
        ("grep", json!({"pattern": "a", "language": "cobol"}), "python"),
        ("grep", json!({"pattern": "a", "limit": 0}), "from 1 to 10000"),
        ("grep", json!({"pattern": "a", "globe": "*.c"}), "unknown argument `globe`"),
        ("def", json!({"name": ""}), "the name is empty"),
        ("references", json!({"name": "total", "relation": "calls"}), "one of uses, callers"),
        ("read", json!({"path": "shop/tax.py:90"}), "has lines 1-2"),
        ("read", json!({"path": "shop/tax.py", "start_line": 1_u64 << 40}), "out of range"),
        ("read", json!({"path": "shop/tax.py", "symbol": "totl"}), "did you mean: total"),
        ("read", json!({"path": "shop", "outline": true}), "names 4 files"),
    ] {
        agent.assert_rejected(tool, arguments, remedy);
    }
}
