//! Seeded file changes mixed with kills of random stages. The result must equal a fresh index.
//!
//! `XERJ_CHAOS_KILLS` and `XERJ_CHAOS_SEED` make a longer run, or another.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use rustix::process::Signal;

use crate::harness::{Node, Run, poll, trees};

const KILLS_BETWEEN_COMPARISONS: u64 = 5;

#[test]
fn changes_and_kills_leave_what_a_fresh_index_has() {
    let setting =
        |name, default| env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let mut dice = Rng::with_seed(setting("XERJ_CHAOS_SEED", 1));
    let mut node = Node::start(&["--insecure", "--workers", "2"]);
    let root = node.scratch.tree("tree", &[]);
    trees::write_many(&root, 60);
    node.autoindex(&root, "watched").arg("--watch").run().exits(0);

    for round in 0..setting("XERJ_CHAOS_KILLS", 15).div_ceil(KILLS_BETWEEN_COMPARISONS) {
        for _ in 0..KILLS_BETWEEN_COMPARISONS {
            (0..dice.usize(1..25)).for_each(|_| change(&root, &mut dice));
            let run = serde_json::json!({"folder": root, "prefix": "runs"}).to_string();
            assert_eq!(node.call("POST", "/_autoindex", &run).0, 200);
            (0..dice.usize(..25)).for_each(|_| change(&root, &mut dice));
            // Each look takes a moment, which moves the kill to another point in the work.
            (0..dice.usize(..30)).for_each(|_| drop(node.get("/_pipeline")));
            kill_something(&mut node, &mut dice);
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
            one.iter().filter(|it| !other.contains(it)).cloned().collect::<Vec<_>>()
        };
        let (extra, missing) = (only_in(&watched, &expected), only_in(&expected, &watched));
        assert!(
            agreed.is_some(),
            "round {round}: the watch has {extra:#?}, and lacks {missing:#?}"
        );
    }
}

fn kill_something(node: &mut Node, dice: &mut Rng) {
    let stages = ["walker", "walker", "extractor", "extractor", "indexer", "indexer", "gateway"];
    match stages.get(dice.usize(..=stages.len())) {
        Some(stage) => dice.choice(node.processes_of(stage)).unwrap().kill(),
        None => {
            node.stop(Signal::KILL);
            node.start_again();
        }
    }
}

/// Names come from a small set, so that changes meet. One that makes no sense just fails.
fn change(root: &Path, dice: &mut Rng) {
    let folder = |dice: &mut Rng| -> PathBuf {
        let top = root.join(format!("part{}", dice.u8(..9)));
        if dice.u8(..3) == 0 { top.join(format!("sub{}", dice.u8(..2))) } else { top }
    };
    let file = |dice: &mut Rng| folder(dice).join(format!("m{}.py", dice.u8(..12)));
    // Few different texts, so that a file often goes back to what it was.
    let text = |dice: &mut Rng| {
        format!("def edit_{}():\n    pass\n", dice.u8(..3)).repeat(dice.usize(1..3))
    };
    let path = file(dice);
    let parent = path.parent().unwrap();
    let _ = match dice.u8(..40) {
        0..20 => fs::create_dir_all(parent).and_then(|()| fs::write(&path, text(dice))),
        20..24 => fs::write(parent.join("draft"), text(dice))
            .and_then(|()| fs::rename(parent.join("draft"), &path)),
        24..29 => fs::remove_file(&path),
        29..33 => fs::rename(&path, file(dice)),
        33..35 => fs::rename(parent, folder(dice)),
        35 => fs::remove_dir_all(parent),
        36 => fs::remove_dir_all(parent).and_then(|()| fs::write(parent, text(dice))),
        37 => fs::remove_file(parent).or_else(|_| fs::write(&path, b"\0binary")),
        38 => fs::write(
            parent.join(".gitignore"),
            format!("m{}.py\nsub{}\n", dice.u8(..12), dice.u8(..4)),
        ),
        _ => fs::write(root.join(".gitignore"), format!("part{}\n", dice.u8(..18))),
    };
}
