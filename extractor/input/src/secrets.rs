//! Tells a file that is a private key from one that only talks of keys.

/// Whether `text`, the start of a file, is a private key or a bundle that holds one.
pub fn is_private_key(text: &str) -> bool {
    let head = text[..text.floor_char_boundary(64 << 10)].trim_start();
    // `openssl` writes attributes above the blocks, and people write comments there.
    let mut lines =
        head.lines().map(str::trim_end).skip_while(|l| l.is_empty() || l.starts_with('#'));
    let Some(first) = lines.next() else { return false };
    let is_key_header = |line: &str| {
        let line = line.trim_end_matches(['-', ' ']);
        line.starts_with("----")
            && (line.ends_with("PRIVATE KEY") || line.ends_with("PRIVATE KEY BLOCK"))
    };
    let opens_a_bundle =
        ["-----BEGIN ", "Bag Attributes", "Key Attributes", "Certificate:", "subject="]
            .iter()
            .any(|start| first.starts_with(start));
    let is_cloud_credential = || {
        let value = head
            .split_once("\"private_key\"")
            .map(|(_, rest)| rest.trim_start_matches([' ', ':', '"']));
        value.is_some_and(|value| value.starts_with("-----BEGIN "))
    };
    is_key_header(first)
        || (opens_a_bundle && lines.any(is_key_header))
        || first.starts_with("PuTTY-User-Key-File-")
        || first.starts_with("AGE-SECRET-KEY-1")
        || (first.starts_with('{') && is_cloud_credential())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(label: &str) -> String {
        format!("-----BEGIN {label}-----\r\nAAAA\r\n-----END {label}-----\r\n")
    }

    #[test]
    fn keys_and_bundles_with_keys() {
        for label in ["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
            assert!(is_private_key(&block(label)));
            assert!(is_private_key(&format!(
                "# staging\n{}{}",
                block("CERTIFICATE"),
                block(label)
            )));
        }
        assert!(is_private_key(&format!("{{\n \"private_key\": {:?}\n}}", block("PRIVATE KEY"))));
    }

    #[test]
    fn certificates_and_code_about_keys_are_not() {
        assert!(!is_private_key(&block("CERTIFICATE")));
        assert!(!is_private_key(&format!("HEADER = '''\n{}'''", block("PRIVATE KEY"))));
    }
}
