//! Tests that replies keep to the rules on which files are indexed.

use serde_json::json;

use super::{Shop, TAX, subjects};
use crate::harness::RunCommand;

const KUBECONFIG: &str = "apiVersion: v1\nclusters: []\nusers: []\ncontexts: []\n";

#[test]
fn no_file_that_the_rules_leave_out_is_named_even_if_it_is_gone() {
    let hidden = [
        (".env", "A=1\n"),
        ("gone/prod.env", "A=2\n"),
        ("private/plan.md", "plan\n"),
        ("private/moved.py", TAX),
        ("gone/vendor/lib.py", "lib = 1\n"),
        ("cluster.yaml", KUBECONFIG),
        ("gone/cluster.yaml", KUBECONFIG),
        ("gone/local.log", "log\n"),
    ];
    let visible = [(".gitignore", "*.log\n"), (".xerjignore", "private/\n"), ("gone/a.py", "a\n")];
    let shop = Shop::new(&[&hidden[..], &visible, &[("kept.log", "tracked\n")]].concat());
    shop.commit("Rotate the key", &[(".env", "A=3\n")]);
    shop.git(&["rm", "--quiet", "-r", "gone"]);
    shop.git(&["mv", "private/moved.py", "tax.py"]);
    shop.commit("Tidy up", &[]);
    shop.node.autoindex(&shop.root, "shop").args(["--exclude", "vendor"]).run().exits(0);

    for arguments in [json!({}), json!({"path": "tax.py"})] {
        let reply = shop.ask(arguments);
        assert_eq!(subjects(&reply), ["Tidy up", "files"]);
        let first_files = json!([".gitignore", ".xerjignore", "gone/a.py", "kept.log"]);
        assert_eq!(reply["hits"][1]["files"], first_files);
        assert!(hidden.iter().all(|(path, _)| !reply.to_string().contains(path)), "{reply}");
    }
    let printed = shop.print("shop-docs", &["--query", "rotate"]);
    assert!(printed.contains("no commit") && !printed.contains(".env"), "{printed}");
    for (path, _) in hidden {
        shop.error("shop-docs", 404, json!({"path": path}));
        shop.error("shop-docs", 404, json!({"path": format!("{path}:1")}));
    }
}

#[test]
fn a_subfolder_shows_nothing_of_the_rest_of_its_repository() {
    let shop = Shop::new(&[("web/a.py", "a = 1\n"), ("billing/tax.py", TAX)]);
    shop.commit("Change billing only", &[("billing/tax.py", &TAX.replace("0.2", "0.21"))]);
    shop.git(&["mv", "billing/tax.py", "web/tax.py"]);
    shop.commit("Change both", &[("billing/b.py", "b = 1\n")]);
    shop.index_as(&shop.root.join("web"), "shop");

    assert_eq!(shop.subjects(json!({})), ["Change both", "files"]);
    let found = shop.ask(json!({"query": "change"}));
    assert_eq!(subjects(&found), ["Change both"]);
    assert_eq!(found["hits"][0]["files"], json!(["tax.py"]));
    let moved_in = shop.ask(json!({"path": "tax.py"}));
    assert_eq!(subjects(&moved_in), ["Change both", "Change billing only", "files"]);
    assert!(!moved_in.to_string().contains("billing/"), "{moved_in}");
}

#[test]
fn a_private_key_in_a_message_is_blanked_and_cannot_be_searched_for() {
    let shop = Shop::new(&[("a.txt", "a\n")]);
    let armor = |edge: &str| format!("-----{edge} PRIVATE KEY-----");
    let key = "c2VjcmV0".repeat(8);
    let message = format!("Use the new key\n\n{}\n{key}\n{}", armor("BEGIN"), armor("END"));
    shop.commit(&message, &[("a.txt", "b\n")]);
    shop.index();
    let reply = shop.ask(json!({"path": "a.txt"})).to_string();
    assert!(reply.contains("********") && !reply.contains("c2VjcmV0"), "{reply}");
    assert_eq!(shop.ask(json!({"query": key}))["hits"], json!([]));
}
