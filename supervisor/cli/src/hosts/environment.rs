//! Works out the environment in which a host starts a server, and the settings that Codex needs.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use crate::hosts::entry::ServerEntry;
use crate::hosts::host::Host;

/// The variables that Codex gives to every server. It clears all others, apart from `env_vars`.
const CODEX_DEFAULTS: [&str; 10] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

/// The variables that locate the personal node, its models, Git's settings and installed packages,
/// and the key of a remote embedder. The server may be the process that starts the node.
const NEEDED_BY_XERJ: [&str; 7] = [
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "CARGO_HOME",
    "GOPATH",
    "GOMODCACHE",
    "XERJ_EMBEDDING_API_KEY",
];

/// The environment of a process.
pub(crate) type Variables = BTreeMap<OsString, OsString>;

/// Returns the variables that the server would inherit if the host ran in this environment.
pub(crate) fn inherited(host: &Host, entry: &ServerEntry) -> Variables {
    let is_passed_on = |name: &OsString| {
        let listed = entry.env_vars.iter().map(String::as_str);
        !host.is_codex() || listed.chain(CODEX_DEFAULTS).any(|passed| name == passed)
    };
    env::vars_os().filter(|(name, _)| is_passed_on(name)).collect()
}

/// Returns the inherited variables together with those that the entry sets. A value that refers to
/// other variables is left out, because each host has its own rules for expanding it.
pub(crate) fn complete(host: &Host, entry: &ServerEntry) -> Variables {
    let literal = entry.env.iter().filter(|(_, value)| !value.contains('$'));
    let mut variables = inherited(host, entry);
    variables.extend(literal.map(|(name, value)| (name.into(), value.into())));
    variables
}

/// Makes Codex offer the tools at once and pass on what xerj needs. A user's own choice of
/// `omit_tools_from` is kept.
pub(super) fn add_codex_settings(entry: &mut ServerEntry) {
    entry.omit_tools_from.get_or_insert_with(|| vec!["deferred".to_owned()]);
    for name in NEEDED_BY_XERJ.map(String::from) {
        if !entry.env_vars.contains(&name) {
            entry.env_vars.push(name);
        }
    }
}
