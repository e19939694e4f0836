//! Splits a commit message into its subject and the part of its body that gives a reason.

use itertools::Itertools;

/// The ends of the names of trailers that credit people or serve tools, in lower case. Others, such
/// as `Fixes`, say something about the change.
const NOISE_TRAILERS: [&str; 5] = ["-by", "change-id", "git-svn-id", "reviewers", "cc"];

/// A message whose private keys are blanked.
pub(super) struct Message {
    pub(super) subject: String,
    pub(super) body: String,
}

impl Message {
    pub(super) fn parse(mut text: String) -> Self {
        xerj_secrets::blank_keys(&mut text);
        let mut lines = text.trim().lines().map(str::trim_end);
        let subject = lines.by_ref().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
        let body = lines.filter(|line| !is_noise(line)).join("\n");
        Self { subject, body: body.trim_matches('\n').to_owned() }
    }
}

fn is_noise(line: &str) -> bool {
    // GitHub puts this rule above the trailers of a squashed branch.
    if line == "---------" {
        return true;
    }
    let Some((name, _)) = line.split_once(": ").filter(|(name, _)| !name.contains(' ')) else {
        return false;
    };
    let name = name.to_ascii_lowercase();
    let is_named = |noise: &&str| name == *noise || noise.starts_with('-') && name.ends_with(noise);
    NOISE_TRAILERS.iter().any(is_named)
}
