//! Which servers xerj's HTTP clients trust, and which names mean this machine.
//!
//! ```
//! assert!(xerj_trust::is_this_machine("[::1]") && !xerj_trust::is_this_machine("example.com"));
//! ```

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Trusts the system's certificates.
pub fn system() -> TlsConfig {
    trusting(&rustls_native_certs::load_native_certs().certs)
}

/// Trusts the certificates of a PEM file, and no others.
pub fn only(file: &Path) -> io::Result<TlsConfig> {
    Ok(trusting(&certificates(file)?))
}

/// The certificates of a PEM file, at least one.
pub fn certificates(file: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(&std::fs::read(file)?).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(io::Error::other("it holds no certificate in PEM")),
    }
}

/// Whether the host of a URL is this machine, whatever a name server says.
pub fn is_this_machine(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// The algorithms of TLS, for the node and for clients.
#[allow(deprecated, reason = "the provider with post-quantum key exchange is a far larger build")]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn trusting(roots: &[CertificateDer<'_>]) -> TlsConfig {
    let roots: Vec<_> = roots.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(cryptography())
        .root_certs(RootCerts::new_with_certs(&roots))
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_has_several_names() {
        assert!(["127.0.0.2", "[::1]", "LOCALHOST", "0.0.0.0"].into_iter().all(is_this_machine));
        assert!(!["localhost.example", "127.0.0.1.example", ""].into_iter().any(is_this_machine));
    }
}
