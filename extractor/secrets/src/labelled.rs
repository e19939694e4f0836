//! Finds keys whose private numbers each follow a label, such as `prime1:`.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Spans, regex};

/// Matches a number as `openssl -text` and `certtool` print it, even in a comment or a string.
pub(crate) const HEX_DUMP: &str = concat!(
    r"(?:privateExponent|private exponent|prime[12]|exponent[12]|exp[12]",
    r"|coefficient|priv|private[- ]key):",
    r#"((?:(?:[\s#/*>"'+,]|\\+[nrt])*[0-9a-fA-F]{2}:){4,}"#,
    r#"(?:[\s#/*>"'+,]|\\+[nrt])*[0-9a-fA-F]{2})"#,
);

/// Matches the keys of age, WireGuard and DNSSEC, and .NET's `RSAKeyValue`.
pub(crate) const NAMED_VALUE: &str = concat!(
    r"AGE-SECRET-KEY-(?:PQ-)?1([0-9A-Z]+)",
    r"|(?:PrivateKey|PrivateExponent|Prime[12]|Exponent[12]|Coefficient)(?: = |=|: )",
    r"([A-Za-z0-9+/]{42,}=+|[A-Za-z0-9+/]{64,})",
    r"|<(?:P|Q|D|DP|DQ|InverseQ)>\s*([A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s]*)</",
);

static HEX_DUMPS: LazyLock<Regex> = LazyLock::new(|| regex(HEX_DUMP));
static NAMED_VALUES: LazyLock<Regex> = LazyLock::new(|| regex(NAMED_VALUE));

pub(crate) fn find(text: &[u8], spans: &mut Spans) {
    add_runs(&HEX_DUMPS, text, |byte| byte.is_ascii_hexdigit(), spans);
    add_runs(&NAMED_VALUES, text, |byte| !byte.is_ascii_whitespace(), spans);
}

/// Adds the runs of digits in whichever group of the pattern has matched.
fn add_runs(pattern: &Regex, text: &[u8], is_digit: fn(u8) -> bool, spans: &mut Spans) {
    for captures in pattern.captures_iter(text) {
        let Some(value) = captures.iter().skip(1).flatten().next() else { continue };
        let mut start = value.start();
        for run in value.as_bytes().chunk_by(|left, right| is_digit(*left) == is_digit(*right)) {
            if is_digit(run[0]) {
                spans.push(start..start + run.len());
            }
            start += run.len();
        }
    }
}
