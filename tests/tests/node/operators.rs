//! What operators see.

use crate::harness::Node;
use crate::harness::trees::CODE;

#[test]
fn counters_outlive_their_process_and_reach_prometheus() {
    let node = Node::insecure();
    node.index("code", CODE);
    let before = node.stage("indexer");
    before.kill();
    assert_ne!(node.stage("indexer"), before);

    let indexer = node.get("/_pipeline/indexer");
    assert_eq!([&indexer["done"], &indexer["errors"]], [3, 1]);
    assert!(indexer["processes"][0]["last_exit"].as_str().unwrap().contains("SIGKILL"));
    assert!(indexer["processes"][0]["rss_bytes"].as_u64().unwrap() > 0);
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
    node.autoindex(&node.scratch.tree("two\nlines", CODE), "code").output().unwrap();
    let log = node.process.stderr();
    assert!(log.lines().all(|line| line.starts_with("time=") && line.contains(" stage=")), "{log}");
    assert!(log.contains("stage=indexer") && log.contains("two\\nlines"), "{log}");
}

#[test]
fn a_prefix_under_another_gets_a_warning() {
    let node = Node::insecure();
    node.index("shop", CODE);
    assert!(node.index("shop-old", CODE).stderr.contains("`shop-*` also matches"));
}
