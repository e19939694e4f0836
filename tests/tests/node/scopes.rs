//! Tests that a scoped key reaches its own indices and memories, and learns nothing about others.

use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand};

/// Starts a node with the data of two teams, `team` and `teal`. Everything that a key for `team`
/// must not see has `teal` in its name or `walrus` in its text.
fn two_teams() -> Node {
    let node = Node::start(&[]);
    node.index("team", &[("a.py", "def lantern():\n    pass\n"), ("rows.csv", "id,n\n1,2\n3,4\n")]);
    node.index("teal", &[("walrus.py", "def lantern():\n    return 'walrus'\n")]);
    for (method, path, body) in [
        ("PUT", "/team-notes/_doc/1?refresh", r#"{"text": "lantern"}"#),
        ("PUT", "/teal-notes/_doc/1?refresh", r#"{"text": "walrus"}"#),
        ("PUT", "/teal-notes,team-notes/_alias/team-both", ""),
        ("PUT", "/team-notes/_alias/teal-alias", ""),
        ("POST", "/_memory/teal", r#"{"text": "walrus"}"#),
        ("POST", "/_graph/teal/link", r#"{"src": "walrus", "dst": "b", "type": "t"}"#),
    ] {
        assert!(node.call(method, path, body).0 < 300, "{path}");
    }
    node
}

fn key_with(node: &Node, names: &[&str], privileges: &[&str]) -> String {
    let role =
        json!({"cluster": ["monitor"], "indices": [{"names": names, "privileges": privileges}]});
    let body = json!({"name": "agent", "role_descriptors": {"own": role}});
    let (status, reply) = node.call("POST", "/_security/api_key", &body.to_string());
    assert_eq!(status, 200, "{reply}");
    reply["encoded"].as_str().unwrap().to_owned()
}

/// Sends `request`, which is a method, a path and an optional body separated by spaces.
fn ask(node: &Node, key: &str, request: &str) -> (u16, Value) {
    let mut parts = request.splitn(3, ' ');
    let [method, path, body] = [(); 3].map(|()| parts.next().unwrap_or(""));
    node.try_call(Some(key), method, path, body).unwrap()
}

#[track_caller]
fn assert_status(node: &Node, key: &str, status: u16, requests: &[&str]) {
    for request in requests {
        let (actual_status, reply) = ask(node, key, request);
        assert_eq!(actual_status, status, "{request}: {reply}");
    }
}

#[test]
fn out_of_scope_names_are_forbidden_whether_or_not_they_exist() {
    let node = two_teams();
    let key = key_with(&node, &["team-*", ".xerj-memory-team"], &["all"]);
    for index in ["teal-docs", "teal-notes", "missing", "team-both", "teal-alias"] {
        for request in [
            "GET /X",
            "PUT /X",
            "DELETE /X",
            "GET /X/_search",
            "GET /team-docs,X/_count",
            "GET /X/_doc/1",
            "GET /X/_source/1",
            "PUT /X/_doc/1 {}",
            "DELETE /X/_doc/1",
            r#"POST /X/_update/1 {"doc":{}}"#,
            "GET /X/_explain/1?q=a",
            "POST /X/_pit?keep_alive=1m",
            "POST /X/_delete_by_query?q=a",
            "GET /X/_mapping",
            "PUT /X/_mapping {}",
            "GET /X/_stats",
            "GET /X/_settings",
            "POST /X/_refresh",
            "GET /X/_field_caps?fields=*",
            "POST /X/_map",
            "GET /_cat/indices/X",
            "GET /_cluster/health/X",
            "PUT /X/_alias/team-new",
            "PUT /team-notes/_alias/X",
            r#"PUT /team-new {"aliases":{"X":{}}}"#,
        ] {
            assert_status(&node, &key, 403, &[&request.replace('X', index)]);
        }
    }
    assert_status(
        &node,
        &key,
        403,
        &[
            "GET /.xerj-links-teal/_search",
            "GET /_memory/teal",
            "GET /_memory/%74eal",
            "POST /_memory/teal/_recall",
            "DELETE /_memory/teal",
            "GET /_graph/teal/overview",
            "DELETE /_graph/teal/link/1",
            "GET /_autoindex/teal",
            "GET /_autoindex/teal/skipped",
            "POST /_autoindex {}",
            "DELETE /_autoindex/team",
            "POST /_autoindex/team/_cancel",
            "GET /_security/api_key",
            r#"POST /_security/api_key {"name":"a"}"#,
        ],
    );
}

#[test]
fn patterns_listings_hints_and_batch_items_hide_out_of_scope_data() {
    let node = two_teams();
    let key = key_with(&node, &["team-*", ".xerj-memory-team"], &["all"]);
    for request in [
        "GET /_search",
        "GET /.*,*/_search?expand_wildcards=all",
        "GET /team-doc/_search",
        "GET /te*x/_search",
        r#"POST /_find {"query":"lantern"}"#,
        r#"POST /_def {"name":"lantern"}"#,
        r#"POST /_grep {"pattern":"lantern"}"#,
        "POST /_map",
        "GET /_cat/indices?expand_wildcards=all",
        "GET /_mapping",
        "GET /*",
        "GET /_stats",
        "GET /_alias",
        "GET /_autoindex",
        "GET /metrics",
        "GET /_cluster/health?level=indices",
        "GET /_graph/team/overview",
        "GET /_graph/team/ego?node=a",
    ] {
        let reply = ask(&node, &key, request).1.to_string();
        let has_others = reply.contains("teal") || reply.contains("walrus");
        assert!(reply.contains("team") && !has_others, "{request}: {reply}");
    }

    let reply =
        ask(&node, &key, "POST /team-docs/_msearch {}\n{}\n{\"index\":\"teal-docs\"}\n{}\n").1;
    assert_eq!([&reply["responses"][0]["status"], &reply["responses"][1]["status"]], [200, 403]);
    let reply = ask(
        &node,
        &key,
        r#"POST /team-notes/_mget {"docs":[{"_id":"1"},{"_id":"1","_index":"teal-notes"}]}"#,
    )
    .1;
    assert_eq!(reply["docs"][0]["found"], true);
    assert_eq!(reply["docs"][1]["error"]["type"], "security_exception");
    let bulk = "POST /team-notes/_bulk {\"index\":{}}\n{}\n\
        {\"delete\":{\"_index\":\"teal-notes\",\"_id\":\"1\"}}\n";
    let items = &ask(&node, &key, bulk).1["items"];
    assert_eq!([&items[0]["index"]["status"], &items[1]["delete"]["status"]], [201, 403]);
    assert_eq!(node.get("/teal-notes/_doc/1")["found"], true);

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp", "--api-key", &key]));
    let definitions = mcp.call("xerj_def", json!({"name": "lantern"})).unwrap();
    assert!(definitions.contains("a.py") && !definitions.contains("walrus"), "{definitions}");
    assert!(mcp.call("xerj_search", json!({"index": "teal-docs"})).unwrap_err().contains("lacks"));
}

#[test]
fn dataset_and_its_folder_are_granted_separately() {
    let node = two_teams();
    let rows = key_with(&node, &["team-rows"], &["read"]);
    assert_status(&node, &rows, 200, &["GET /team-rows/_search"]);
    assert_status(&node, &rows, 404, &[r#"POST /team-rows/_read {"path":"a.py"}"#, "POST /_map"]);
    let files = key_with(&node, &["team-docs"], &["read"]);
    for request in ["POST /_map", "GET /_autoindex/team"] {
        let (status, reply) = ask(&node, &files, request);
        assert!(status == 200 && !reply.to_string().contains("team-rows"), "{reply}");
    }
}

#[test]
fn each_privilege_allows_its_own_requests_and_no_others() {
    let node = two_teams();
    let requests = [
        ("read", "GET /team-notes/_search"),
        ("read", "GET /_memory/team"),
        ("view_index_metadata", "GET /team-notes/_settings"),
        ("monitor", "GET /team-notes/_stats"),
        ("create_doc index", "POST /team-notes/_doc {}"),
        ("index", "PUT /team-notes/_doc/1 {}"),
        ("index", r#"POST /team-notes/_update/1 {"doc":{}}"#),
        ("index", r#"POST /_memory/team {"text":"a"}"#),
        ("", r#"POST /team-notes/_update/1?_source=true {"doc":{}}"#),
        ("delete", "DELETE /team-notes/_doc/2"),
        ("", "POST /team-notes/_delete_by_query?q=a"),
        ("maintenance", "POST /team-notes/_refresh"),
        ("create_index", "PUT /team-new"),
        ("delete_index", "DELETE /team-new"),
        ("", "PUT /team-notes/_alias/team-other"),
    ];
    for privilege in
        requests.iter().filter_map(|(allowed_by, _)| allowed_by.split_whitespace().next())
    {
        let key = key_with(&node, &["team-*", ".xerj-memory-team"], &[privilege]);
        for (allowed_by, request) in requests {
            let is_allowed = allowed_by.split(' ').any(|name| name == privilege);
            assert_eq!(ask(&node, &key, request).0 != 403, is_allowed, "{privilege}: {request}");
        }
    }
}

#[test]
fn a_scroll_and_a_point_in_time_belong_to_their_key() {
    let node = two_teams();
    let [own, other] = [(); 2].map(|()| key_with(&node, &["team-*"], &["read"]));
    let scroll = ask(&node, &own, "GET /team-docs/_search?scroll=1m&size=1").1["_scroll_id"].take();
    let point = ask(&node, &own, "POST /team-docs/_pit?keep_alive=1m").1["id"].take();
    let next = format!(r#"POST /_search/scroll {{"scroll_id":{scroll}}}"#);
    let search = format!(r#"POST /_search {{"pit":{{"id":{point}}}}}"#);
    assert_status(&node, &other, 404, &[&next, &search]);
    assert_eq!(ask(&node, &other, "DELETE /_search/scroll/_all").1["num_freed"], 0);
    assert_status(&node, &own, 200, &[&next, &search]);

    assert_status(&node, &other, 200, &["POST /team-docs/_pit?keep_alive=1m"; 100]);
    assert_status(&node, &other, 429, &["POST /team-docs/_pit?keep_alive=1m"]);
    assert_status(&node, &own, 200, &["POST /team-docs/_pit?keep_alive=1m"]);
}

#[test]
fn unenforceable_role_descriptors_are_rejected() {
    let node = Node::start(&[]);
    for (entry, cause) in [
        (json!({"names": "/a.*/", "privileges": "read"}), "/a.*/"),
        (json!({"names": "a", "privileges": "raed"}), "raed"),
        (json!({"names": "a", "privileges": "read", "query": {}}), "query"),
        (json!({"names": "a", "privileges": "read", "field_security": {}}), "field_security"),
    ] {
        let body = json!({"name": "a", "role_descriptors": {"a": {"indices": [entry]}}});
        let (status, reply) = node.call("POST", "/_security/api_key", &body.to_string());
        assert!(status == 400 && reply.to_string().contains(cause), "{reply}");
    }
    assert_eq!(node.get("/_security/api_key")["api_keys"], json!([]));
}

#[test]
fn memory_access_does_not_grant_folders_and_write_access_does_not_grant_reads() {
    let node = Node::start(&[]);
    node.index("my-docs", &[("plan.md", "Buy a walrus, see [deal](deal.md).\n"), ("deal.md", "")]);
    node.call("POST", "/_memory/my-docs", r#"{"text": "walrus"}"#);
    let shows_the_file = |names: &[&str]| {
        let key = key_with(&node, names, &["read"]);
        let (status, reply) = ask(&node, &key, "GET /_graph/my-docs/ego?node=deal.md");
        (status, reply.to_string().contains("walrus"))
    };
    assert_eq!(shows_the_file(&[".xerj-memory-my-docs", "my-*"]), (200, true));
    assert_eq!(shows_the_file(&[".xerj-memory-my-docs"]), (200, false));
    assert_eq!(shows_the_file(&["*-docs"]), (403, false));

    let agent = json!({"name": "agent", "role_descriptors": {"own": {"indices": [
        {"names": ["my-*"], "privileges": ["read"]},
        {"names": [".xerj-memory-my-docs"], "privileges": ["all"]},
    ]}}});
    let agent = node.call("POST", "/_security/api_key", &agent.to_string()).1["encoded"].take();
    let edge = node.get("/_graph/my-docs/ego?node=deal.md")["edges"][0]["edge_id"].take();
    let unlink = format!("DELETE /_graph/my-docs/link/{}", edge.as_str().unwrap());
    assert_status(
        &node,
        agent.as_str().unwrap(),
        200,
        &[&unlink, "GET /.xerj-links-my-docs/_search"],
    );
    // A caller's change to a derived link names the folder's files, so it must stay hidden too.
    let outsider = key_with(&node, &[".xerj-memory-my-docs"], &["all"]);
    let links = ["GET /.xerj-links-my-docs/_search", "PUT /.xerj-links-my-docs/_doc/1 {}"];
    assert_status(&node, &outsider, 403, &links);
    for request in ["GET /_graph/my-docs/ego?node=plan", "GET /.xerj-l*/_search"] {
        assert!(!ask(&node, &outsider, request).1.to_string().contains("plan.md"), "{request}");
    }

    let write_only = key_with(&node, &[".xerj-memory-*"], &["write"]);
    assert_status(
        &node,
        &write_only,
        403,
        &[
            r#"POST /_memory/my-docs {"text":"walrus","dedup":true}"#,
            r#"POST /_graph/my-docs/link {"src":"a","dst":"b","type":"t"}"#,
        ],
    );
    let reader = node.xerj(&["key", "create", "reader"]).run().exits(0).stdout;
    let export = node.xerj(&["export", "--api-key", reader.trim()]).run().exits(0);
    assert!(export.stdout.contains("walrus") && export.stderr.contains("may not refresh"));
}
