//! The node's certificate, which is read again when its files change.

use std::fs;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Context;
use parking_lot::Mutex;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;
use xerj_proto::TlsFiles;

/// Fails unless the files hold a certificate and its key.
pub fn check_tls(files: &TlsFiles) -> anyhow::Result<()> {
    load(files).map(drop)
}

pub(super) fn acceptor(files: TlsFiles) -> anyhow::Result<TlsAcceptor> {
    let current = Mutex::new((changed_at(&files), load(&files)?));
    let config = ServerConfig::builder_with_provider(Arc::clone(crypto_provider()?))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Renewable { files, current }));
    Ok(Arc::new(config).into())
}

type Times = [Option<SystemTime>; 2];

#[derive(Debug)]
struct Renewable {
    files: TlsFiles,
    current: Mutex<(Times, Arc<CertifiedKey>)>,
}

impl ResolvesServerCert for Renewable {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (read_at, key) = &mut *self.current.lock();
        let times = changed_at(&self.files);
        // A renewal writes one file and then the other, and between the two they do not match.
        if std::mem::replace(read_at, times) != times {
            match load(&self.files) {
                Ok(renewed) => *key = renewed,
                Err(error) => tracing::warn!("keeping the last certificate: {error:#}"),
            }
        }
        Some(Arc::clone(key))
    }
}

fn changed_at(files: &TlsFiles) -> Times {
    [&files.certificate, &files.key].map(|path| fs::metadata(path).ok()?.modified().ok())
}

fn load(TlsFiles { certificate, key }: &TlsFiles) -> anyhow::Result<Arc<CertifiedKey>> {
    let chain = read_chain(certificate)
        .with_context(|| format!("cannot use {certificate}; check [tls] cert_path"))?;
    let secret = PrivateKeyDer::from_pem_file(key).with_context(|| {
        format!("cannot use {key}; [tls] key_path takes a key in PEM, without a passphrase")
    })?;
    CertifiedKey::from_der(chain, secret, crypto_provider()?).map(Arc::new).with_context(|| {
        format!("{key} is not the key of the first certificate in {certificate}; check [tls]")
    })
}

/// The binary installs one as it starts.
fn crypto_provider() -> anyhow::Result<&'static Arc<CryptoProvider>> {
    CryptoProvider::get_default().context("no TLS provider is installed; this is a bug")
}

fn read_chain(path: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&fs::read(path)?).collect();
    chain.ok().filter(|chain| !chain.is_empty()).context("it holds no certificate in PEM")
}
