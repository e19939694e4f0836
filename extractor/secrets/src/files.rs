//! Recognises by their content the files that are left out as a whole, whatever their names are.

use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

/// A longer file is assumed to hold more than keys.
const MAX_KEY_FILE_BYTES: usize = 256 << 10;

/// Kubeconfig and Terraform state have few top-level keys, so a file with more is something else.
const MAX_TOP_LEVEL_KEYS: usize = 32;

/// A kind of file that holds secrets and little else.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum SecretFile {
    /// One or more private keys, with at most comments around them.
    PrivateKey,
    /// A Kubernetes client configuration, in YAML or JSON.
    Kubeconfig,
    /// A Terraform or OpenTofu state file, or the output of `terraform show -json`.
    TerraformState,
}

impl SecretFile {
    /// Returns the kind of the file that starts with `text`, whether or not its keys are blanked
    /// yet.
    pub fn detect(text: &str) -> Option<Self> {
        let text = text.trim_start();
        if is_private_key(text) {
            return Some(Self::PrivateKey);
        }
        let keys = if !text.starts_with('{') {
            yaml_keys(text)?
        } else if ["\"clusters\"", "\"lineage\"", "\"terraform_version\""]
            .iter()
            .any(|key| text.contains(key))
        {
            json_keys(text)
        } else {
            return None;
        };
        let has = |wanted: &str| keys.iter().any(|key| key == wanted);
        let is_state = has("serial") && (has("lineage") || has("terraform_version"));
        let is_shown_state = has("terraform_version") && (has("values") || has("prior_state"));
        if has("clusters") && has("users") && (has("contexts") || has("apiVersion")) {
            Some(Self::Kubeconfig)
        } else {
            (is_state || is_shown_state).then_some(Self::TerraformState)
        }
    }

    /// Returns a noun phrase that describes the file in messages.
    pub fn description(self) -> &'static str {
        match self {
            Self::PrivateKey => "a private key",
            Self::Kubeconfig => "a kubeconfig, which is a store of secrets",
            Self::TerraformState => "Terraform state, which is a store of secrets",
        }
    }
}

fn is_private_key(text: &str) -> bool {
    if text.len() > MAX_KEY_FILE_BYTES {
        return false;
    }
    let mut lines = text.lines().map(str::trim_end);
    let mut has_key = false;
    while let Some(line) = lines.next() {
        let label = line.trim_end_matches(['-', ' ']).trim_end_matches(" BLOCK");
        if line.starts_with("PuTTY-User-Key-File-") {
            has_key = true;
            lines.find(|line| line.starts_with("Private-MAC"));
        } else if line.starts_with("----") && label.ends_with("PRIVATE KEY") {
            has_key = true;
            // Words with spaces between them are prose about a key, unless they are its headers.
            let is_prose = |line: &&str| line.contains(' ') && !line.contains(':');
            let end = lines.find(|line| line.starts_with("----") || is_prose(line));
            if end.is_some_and(|end| !end.starts_with("----")) {
                return false;
            }
        } else if line.starts_with("AGE-SECRET-KEY-") {
            has_key = true;
        } else if !line.is_empty() && !line.starts_with('#') {
            return false;
        }
    }
    has_key
}

/// Returns the top-level keys of a YAML mapping, or `None` if any line does not belong to one.
fn yaml_keys(text: &str) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    for line in text.lines() {
        if line.is_empty() || line.starts_with([' ', '\t', '-', '#']) || line == "..." {
            continue;
        }
        let key = line.split_once(':')?.0.trim_matches(['"', '\'']);
        let is_name = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_name || keys.len() == MAX_TOP_LEVEL_KEYS {
            return None;
        }
        if !keys.iter().any(|known| known == key) {
            keys.push(key.to_owned());
        }
    }
    Some(keys)
}

/// Returns the top-level keys of a JSON object, up to the first syntax error.
fn json_keys(text: &str) -> Vec<String> {
    let mut keys = Vec::new();
    // The text may be only the first part of a large file, so an error is expected.
    let _ = serde_json::Deserializer::from_str(text).deserialize_map(KeyCollector(&mut keys));
    keys
}

struct KeyCollector<'a>(&'a mut Vec<String>);

impl<'de> Visitor<'de> for KeyCollector<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while self.0.len() < MAX_TOP_LEVEL_KEYS
            && let Some(key) = members.next_key()?
        {
            self.0.push(key);
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
