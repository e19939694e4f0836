//! Tests the metrics, logs and warnings that operators see.

use crate::harness::trees::CODE;
use crate::harness::{Node, RunCommand, assert_count_reaches, wait_for};

#[test]
fn counters_survive_a_restart_and_appear_in_prometheus_metrics() {
    let node = Node::insecure();
    node.index("code", CODE);
    // Counts that a process has not yet reported are lost when it is killed, so wait for them.
    for stage in ["extractor", "indexer"] {
        assert_count_reaches(stage, 3, || node.get(&format!("/_pipeline/{stage}"))["done"].take());
    }
    node.stage("indexer").kill();

    let indexer = wait_for("the next indexer's report", || {
        let indexer = node.get("/_pipeline/indexer");
        let process = &indexer["processes"][0];
        (process["restarts"] != 0 && process["rss_bytes"].as_u64() > Some(0)).then_some(indexer)
    });
    assert_eq!([&indexer["done"], &indexer["errors"]], [3, 1]);
    assert!(indexer["processes"][0]["last_exit"].as_str().unwrap().contains("SIGKILL"));
    let metrics = node.get("/metrics");
    for line in [
        r#"xerj_stage_items_total{stage="extractor"} 3"#,
        r#"xerj_stage_restarts_total{stage="indexer"} 1"#,
        r#"xerj_folder_files{prefix="code"} 3"#,
    ] {
        assert!(
            metrics.as_str().unwrap().lines().any(|served| served == line),
            "{line}: {metrics}"
        );
    }
    assert_eq!(node.call("GET", "/_pipeline/parser", "").0, 404);
}

#[test]
fn each_log_line_names_its_stage() {
    let node = Node::insecure();
    node.autoindex(&node.scratch.tree("two\nlines", CODE), "code").run().exits(0);
    let log = node.process.stderr();
    assert!(log.lines().all(|line| line.starts_with("time=") && line.contains(" stage=")), "{log}");
    assert!(log.contains("stage=indexer") && log.contains("two\\nlines"), "{log}");
}

#[test]
fn overlapping_prefix_gets_a_warning() {
    let node = Node::insecure();
    node.index("shop", CODE);
    assert!(node.index("shop-old", CODE).stderr.contains("`shop-*` also matches"));
}
