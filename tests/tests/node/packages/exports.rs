//! Tests the names that an npm package exports and does not define.

use serde_json::json;

use super::definitions;
use crate::harness::Node;

const OWN: &str = "import serve from 'server'\nimport Text from 'text'\nimport map from 'kit/map'\n\
                   import { parse } from 'text'\nimport ring from 'ring'\n\
                   const toMillis = require('time')\n";

#[test]
fn default_and_renamed_exports_lead_to_their_code() {
    let node = Node::insecure();
    let text_manifest =
        r#"{"name": "text", "exports": {"types": "./a.d.mts", "import": "./a.mjs"}}"#;
    node.index(
        "app",
        &[
            ("own.js", OWN),
            ("node_modules/server/package.json", r#"{"name": "server"}"#),
            ("node_modules/server/index.js", "module.exports = require('./lib/app')\n"),
            (
                "node_modules/server/lib/app.js",
                "exports = module.exports = createApp\nfunction createApp() {}\n",
            ),
            ("node_modules/text/package.json", text_manifest),
            ("node_modules/text/a.d.mts", "export default class Rope {}\n"),
            (
                "node_modules/text/a.mjs",
                "class Rope {}\nfunction p$1() {}\nexport { Rope as default, p$1 as parse }\n",
            ),
            ("node_modules/kit/index.js", "export default function all() {}\n"),
            ("node_modules/kit/map.js", "export { default } from './impl.js'\n"),
            ("node_modules/kit/impl.js", "export default function mapAll() {}\n"),
            ("node_modules/ring/index.js", "module.exports = require('./index')\n"),
            ("node_modules/time/package.json", r#"{"main": "src/ms"}"#),
            (
                "node_modules/time/src/ms.js",
                "\nmodule.exports = function (text) {\n  return 1\n}\nfunction other() {}\n",
            ),
        ],
    );
    for (name, location) in [
        ("serve", "server/lib/app.js:2"),
        ("Text", "text/a.mjs:1"),
        ("parse", "text/a.mjs:2"),
        ("map", "kit/impl.js:1"),
        ("toMillis", "time/src/ms.js:2"),
    ] {
        assert_eq!(definitions(&node, name), [format!("node_modules/{location}")], "{name}");
    }
    assert!(definitions(&node, "ring").is_empty());
    for name in ["time", "default"] {
        let reply = node.tool("app-docs", "def", &json!({"name": name, "package": "time"}));
        assert_eq!(reply["hits"][0]["text"], "module.exports = function (text) {\n  return 1\n}");
    }
}
