//! Mixes random file changes with kills of random stages, and compares the result to a fresh index.
//!
//! `XERJ_CHAOS_KILLS` sets the number of kills, and `XERJ_CHAOS_SEED` sets the random seed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use rustix::process::Signal;

use crate::harness::{Node, RunCommand, poll, trees};

const KILLS_BETWEEN_COMPARISONS: u64 = 5;

#[test]
fn index_equals_a_fresh_one_after_random_changes_and_kills() {
    let setting =
        |name, default| env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let mut rng = Rng::with_seed(setting("XERJ_CHAOS_SEED", 1));
    let mut node = Node::start(&["--insecure", "--workers", "2"]);
    let root = node.scratch.tree("tree", &[]);
    trees::write_many(&root, 60);
    node.autoindex(&root, "watched").arg("--watch").run().exits(0);

    for round in 0..setting("XERJ_CHAOS_KILLS", 15).div_ceil(KILLS_BETWEEN_COMPARISONS) {
        let mut stages =
            vec!["walker", "walker", "extractor", "extractor", "indexer", "indexer", "gateway"];
        for _ in 0..KILLS_BETWEEN_COMPARISONS {
            (0..rng.usize(1..25)).for_each(|_| change(&root, &mut rng));
            let run = serde_json::json!({"folder": root, "prefix": "runs"}).to_string();
            assert_eq!(node.call("POST", "/_autoindex", &run).0, 200);
            (0..rng.usize(..25)).for_each(|_| change(&root, &mut rng));
            // These requests add a random delay, which moves the kill to another point in the run.
            (0..rng.usize(..30)).for_each(|_| drop(node.get("/_pipeline")));
            // A file that two dying workers were reading is rightly indexed as plain text.
            if kill_something(&mut node, &stages, &mut rng) == Some("extractor") {
                stages.retain(|stage| *stage != "extractor");
            }
        }
        node.autoindex(&root, "runs").run().exits(0);
        node.autoindex(&root, "fresh").arg("--fresh").run().exits(0);
        let expected = node.contents("fresh-docs");
        assert!(node.contents("runs-docs") == expected, "round {round}");
        let mut watched = Vec::new();
        let agreed = poll(|| {
            watched = node.contents("watched-docs");
            (watched == expected).then_some(())
        });
        let only_in = |one: &[String], other: &[String]| {
            one.iter().filter(|document| !other.contains(document)).cloned().collect::<Vec<_>>()
        };
        let extra = only_in(&watched, &expected);
        let missing = only_in(&expected, &watched);
        assert!(
            agreed.is_some(),
            "round {round}: the watch has {extra:#?}, and lacks {missing:#?}"
        );
    }
}

/// Kills a process of one of the stages and returns that stage, or kills the whole node.
fn kill_something<'a>(node: &mut Node, stages: &[&'a str], rng: &mut Rng) -> Option<&'a str> {
    let stage = stages.get(rng.usize(..=stages.len())).copied();
    match stage {
        Some(stage) => rng.choice(node.processes_of(stage)).unwrap().kill(),
        None => {
            node.stop(Signal::KILL);
            node.start_again();
        }
    }
    stage
}

/// Makes one random change to the tree. Names come from a small set, so that changes often affect
/// the same path. A change that is impossible fails and is ignored.
fn change(root: &Path, rng: &mut Rng) {
    let folder = |rng: &mut Rng| -> PathBuf {
        let top = root.join(format!("part{}", rng.u8(..9)));
        if rng.u8(..3) == 0 { top.join(format!("sub{}", rng.u8(..2))) } else { top }
    };
    let file = |rng: &mut Rng| folder(rng).join(format!("m{}.py", rng.u8(..12)));
    // There are only a few different texts, so that a file often returns to an earlier content.
    let text =
        |rng: &mut Rng| format!("def edit_{}():\n    pass\n", rng.u8(..3)).repeat(rng.usize(1..3));
    let path = file(rng);
    let parent = path.parent().unwrap();
    let _ = match rng.u8(..40) {
        0..20 => fs::create_dir_all(parent).and_then(|()| fs::write(&path, text(rng))),
        20..24 => fs::write(parent.join("draft"), text(rng))
            .and_then(|()| fs::rename(parent.join("draft"), &path)),
        24..29 => fs::remove_file(&path),
        29..33 => fs::rename(&path, file(rng)),
        33..35 => fs::rename(parent, folder(rng)),
        35 => fs::remove_dir_all(parent),
        36 => fs::remove_dir_all(parent).and_then(|()| fs::write(parent, text(rng))),
        37 => fs::remove_file(parent).or_else(|_| fs::write(&path, b"\0binary")),
        38 => fs::write(
            parent.join(".gitignore"),
            format!("m{}.py\nsub{}\n", rng.u8(..12), rng.u8(..4)),
        ),
        _ => fs::write(root.join(".gitignore"), format!("part{}\n", rng.u8(..18))),
    };
}
