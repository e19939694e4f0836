//! Tests that Git's index and ignore rules decide which files of a repository are indexed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use crate::freshness::{ask_until_fresh, assert_cites};
use crate::harness::{McpSession, Node, RunCommand, ScratchDir};
use crate::watch::wait_for_paths;

const TEXT: &str = "quasar\n";

/// Indexes `folder` under the prefix `live`, and returns the indexed paths.
#[track_caller]
fn indexed(node: &Node, folder: &Path, flags: &[&str]) -> Vec<String> {
    node.autoindex(folder, "live").args(flags).run().exits(0);
    node.paths("live-docs")
}

#[test]
fn tracked_files_are_indexed_even_if_hidden_or_ignored() {
    let node = Node::insecure();
    let tracked = [
        (".github/workflows/ci.yml", TEXT),
        (".gitignore", "lib/\n*.gen\n"),
        ("cache/CACHEDIR.TAG", TEXT),
        ("node_modules/patched/a.js", TEXT),
        ("web/lib/api.ts", TEXT),
        ("x.gen", TEXT),
    ];
    let root = node.scratch.repository("live", &tracked);
    let untracked = [
        ".cache/log",
        ".github/.private/a",
        ".github/new.yml",
        ".notes",
        "cache/b",
        "node_modules/other/a.js",
        "web/lib/built.js",
        "y.gen",
    ];
    node.scratch.tree("live", &untracked.map(|path| (path, TEXT)));

    let mut expected = vec![".github/new.yml"];
    expected.extend(tracked.map(|(path, _)| path));
    assert_eq!(indexed(&node, &root, &[]), expected);
}

#[test]
fn exclusions_and_secret_file_rules_apply_to_tracked_files() {
    let node = Node::insecure();
    let files = [".env", ".env.example", ".envoy.yaml", "a.md", "b.md", "c.md", "deploy/prod.env"];
    node.scratch.tree("live", &[(".xerjignore", "a.md\n")]);
    let root = node.scratch.repository("live", &files.map(|path| (path, TEXT)));
    assert_eq!(
        indexed(&node, &root, &["--exclude", "b.md"]),
        [".env.example", ".envoy.yaml", ".xerjignore", "c.md"]
    );
}

#[test]
fn submodule_and_subfolder_use_the_rules_of_their_own_checkout() {
    let node = Node::insecure();
    node.scratch.repository("live/vendor/dep", &[(".config", TEXT), ("a.gen", TEXT)]);
    let files = [(".gitignore", "vendor/\n*.gen\n"), ("web/.babelrc", TEXT), ("web/b.gen", TEXT)];
    let root = node.scratch.repository("live", &files);
    node.scratch
        .tree("live", &[("vendor/dep/new.gen", TEXT), ("vendor/c", TEXT), ("web/d.gen", TEXT)]);

    let paths = indexed(&node, &root, &[]);
    assert_eq!(paths[1..4], ["vendor/dep/.config", "vendor/dep/a.gen", "vendor/dep/new.gen"]);
    node.autoindex(&root.join("web"), "web").run().exits(0);
    assert_eq!(node.paths("web-docs"), [".babelrc", "b.gen"]);
}

#[test]
fn global_ignore_file_applies_as_soon_as_it_is_written() {
    let node = Node::insecure();
    let root = node.scratch.repository("live", &[("a.md", TEXT)]);
    node.scratch.tree("live", &[("drafts/b.md", TEXT), ("private/c.md", TEXT)]);
    assert_eq!(indexed(&node, &root, &["--watch"]).len(), 3);

    node.scratch.tree("home", &[(".config/git/ignore", "private/\n")]);
    assert_cites(&node, "grep", json!({"pattern": "quasar"}), &["a.md:1", "drafts/b.md:1"]);
    let settings = [(".gitconfig", "[core]\nexcludesFile = ~/mine\n"), ("mine", "drafts/\n")];
    node.scratch.tree("home", &settings);
    assert_cites(&node, "grep", json!({"pattern": "quasar"}), &["a.md:1", "private/c.md:1"]);
}

#[test]
fn a_watch_follows_git_add_and_git_rm() {
    for folder in ["", "web"] {
        let node = Node::insecure();
        let top = node.scratch.repository("live", &[(".gitignore", "out/\n"), ("web/a.md", "")]);
        let root = top.join(folder);
        let name = format!("live/{folder}");
        node.scratch
            .tree(&name, &[("out/deep/b.md", TEXT), (".ci/c.md", TEXT), (".ci/d.md", TEXT)]);
        indexed(&node, &root, &["--watch"]);
        let finds = |expected: &[&str]| {
            assert_cites(&node, "grep", json!({"pattern": "quasar"}), expected);
        };
        finds(&[]);

        node.scratch.git(&root, &["add", "--force", "out/deep/b.md"]);
        finds(&["out/deep/b.md:1"]);
        fs::write(root.join("out/deep/b.md"), format!("\n{TEXT}")).unwrap();
        finds(&["out/deep/b.md:2"]);
        node.scratch.git(&root, &["rm", "--cached", "--force", "out/deep/b.md"]);
        finds(&[]);
        node.scratch.git(&root, &["add", ".ci/c.md"]);
        finds(&[".ci/c.md:1", ".ci/d.md:1"]);
        node.scratch.git(&root, &["reset"]);
        finds(&[]);
    }
}

#[test]
fn watched_folder_that_becomes_a_repository_follows_git_rules() {
    let node = Node::insecure();
    let root = node.scratch.tree("live", &[(".ci/a.md", TEXT), ("b.md", TEXT)]);
    assert_eq!(indexed(&node, &root, &["--watch"]), ["b.md"]);
    node.scratch.repository("live", &[]);
    wait_for_paths(&node, &[".ci/a.md", "b.md"]);
}

#[test]
fn every_git_index_format_is_read() {
    let forms: [(&[&str], &[&str]); 4] = [
        (&["init", "--object-format=sha256"], &["status"]),
        (&["init"], &["update-index", "--index-version", "4"]),
        (&["init"], &["update-index", "--split-index"]),
        (&["init"], &["sparse-checkout", "set", "--sparse-index", ".ci"]),
    ];
    let node = Node::insecure();
    for (number, (creation, change)) in forms.into_iter().enumerate() {
        let name = format!("form{number}");
        node.scratch.git(&node.scratch.tree(&name, &[]), creation);
        let root = node.scratch.repository(&name, &[(".ci/a.md", TEXT), ("other/b.md", TEXT)]);
        node.scratch.git(&root, change);
        node.autoindex(&root, &name).run().exits(0);
        assert_eq!(node.paths(&format!("{name}-docs"))[0], ".ci/a.md", "{change:?}");
    }
}

#[test]
fn damaged_git_index_is_reported_in_an_empty_reply() {
    let node = Node::insecure();
    let root = node.scratch.repository("live", &[(".ci/a.md", TEXT), ("b.md", "")]);
    for damaged in ["", "DIRC", "not an index, though longer than the checksum at the end of one"] {
        fs::write(root.join(".git/index"), damaged).unwrap();
        assert_eq!(indexed(&node, &root, &[]), ["b.md"]);
        let reply = ask_until_fresh(&node, "grep", json!({"pattern": "quasar"}));
        assert!(reply.to_string().contains("Git's index cannot be read"), "{reply}");
    }
}

#[test]
fn mcp_server_started_in_another_worktree_answers_for_that_worktree() {
    let scratch = ScratchDir::new();
    let root = scratch.repository("shop", &[("web/a.py", "def due(): pass\n")]);
    for name in ["fix", "shop/.claude/worktrees/inner"] {
        let worktree = scratch.path(name);
        scratch.git(&root, &["worktree", "add", worktree.to_str().unwrap()]);
        scratch.tree(name, &[("web/a.py", "\n\ndef due(): pass\n")]);
        let mut server = scratch.xerj(&["mcp", "--folder"]);
        let mut mcp = McpSession::connect(server.arg(root.join("web")).current_dir(&worktree));
        let text = crate::harness::wait_for("the worktree's index", || {
            mcp.call("xerj_def", json!({"name": "due"})).ok().filter(|text| text.contains("a.py"))
        });
        assert!(text.contains("a.py:3"), "{text}");
    }
}

#[test]
fn reply_warns_when_the_hosts_worktree_is_not_the_indexed_checkout() {
    let node = Node::insecure();
    let root = node.scratch.repository("live", &[("a.py", "def due(): pass\n")]);
    node.scratch.git(&root, &["worktree", "add", "../fix"]);
    indexed(&node, &root, &[]);
    let answer_in = |folder: &str| {
        let mut mcp =
            McpSession::connect(node.xerj(&["mcp"]).current_dir(node.scratch.path(folder)));
        mcp.call("xerj_def", json!({"name": "due"})).unwrap()
    };
    let warning = format!("about the checkout {}, not your worktree", root.display());
    assert!(answer_in("fix").contains(&warning));
    assert!(!answer_in("live").contains("not your worktree"));
}

const NAMES: [&str; 12] =
    ["a", "b.c", "B.c", ".h", "d.log", "{a,b}", "x y", "#e", "!f", "[g]", "é", "a.c"];

const PATTERN_PARTS: [&str; 22] = [
    "a",
    "b.c",
    "*",
    "**",
    "*.c",
    "?",
    "?.c",
    "[ab]*",
    "[!a]",
    "[[:upper:]].c",
    "{a,b}",
    "*.{c,log}",
    ".h",
    ".*",
    "x\\ y",
    "x y",
    "\\#e",
    "#e",
    "\\!f",
    "\\[g]",
    "é",
    "a**",
];

fn random_rules(random: &mut Rng) -> String {
    let mut rules = String::new();
    for _ in 0..random.usize(0..5) {
        let parts: Vec<_> = (0..random.usize(1..=3).min(random.usize(1..=3)))
            .map(|_| random.choice(PATTERN_PARTS).unwrap())
            .collect();
        let start = random.choice(["", "", "", "!", "/", "!/"]).unwrap();
        let end = random.choice(["\n", "\n", "/\n", "\r\n", "  \n"]).unwrap();
        rules += &format!("{start}{}{end}", parts.join("/"));
    }
    rules
}

/// Fills `folder` with random files and ignore rules, and returns the paths relative to `root`.
fn random_tree(random: &mut Rng, root: &Path, folder: &Path, depth: u32) -> Vec<String> {
    fs::create_dir_all(root.join(folder)).unwrap();
    let mut files = Vec::new();
    if random.bool() {
        fs::write(root.join(folder).join(".gitignore"), random_rules(random)).unwrap();
    }
    for name in random.choose_multiple(NAMES, 5) {
        let path = folder.join(name);
        if depth < 3 && random.u32(0..3) == 0 {
            files.extend(random_tree(random, root, &path, depth + 1));
        } else {
            fs::write(root.join(&path), TEXT).unwrap();
            files.push(path.to_str().unwrap().to_owned());
        }
    }
    files
}

#[test]
fn generated_trees_and_rules_agree_with_git_ls_files() {
    let node = Node::insecure();
    let mut random = Rng::with_seed(20);
    let mut expected = BTreeSet::new();
    let mut ignored = 0;
    node.scratch.tree("home", &[(".config/git/ignore", "*.log\n/a/B.c\n")]);
    // The repositories share a parent folder, so that one run indexes them all.
    for number in 0..60 {
        let root = node.scratch.tree(&format!("live/{number}"), &[]);
        let git = |args: &[&str]| node.scratch.git(&root, args);
        git(&["init", "--quiet"]);
        fs::create_dir_all(root.join(".git/info")).unwrap();
        fs::write(root.join(".git/info/exclude"), random_rules(&mut random)).unwrap();
        let files = random_tree(&mut random, &root, Path::new(""), 0);
        let mut add = vec!["--literal-pathspecs", "add", "--force", "--"];
        add.extend(files.iter().filter(|_| random.u32(0..5) == 0).map(String::as_str));
        git(&add);

        let listed = git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
        let listed: BTreeSet<_> = listed.split_terminator('\0').collect();
        ignored += files.iter().filter(|file| !listed.contains(file.as_str())).count();
        expected.extend(listed.into_iter().map(|path| format!("{number}/{path}")));
    }
    assert!(expected.len() > 500 && ignored > 200, "{} and {ignored}", expected.len());

    let paths = BTreeSet::from_iter(indexed(&node, &node.scratch.path("live"), &["--hidden"]));
    let differences: Vec<_> = paths.symmetric_difference(&expected).collect();
    assert!(differences.is_empty(), "{differences:?}");
}
