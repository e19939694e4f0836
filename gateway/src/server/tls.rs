//! Loads the node's TLS certificate, and reloads it when its files change.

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

/// Checks that the files hold a valid certificate and the matching private key.
pub fn check_tls(files: &TlsFiles) -> anyhow::Result<()> {
    load(files).map(drop)
}

pub(super) fn acceptor(files: TlsFiles) -> anyhow::Result<TlsAcceptor> {
    let current = Mutex::new((modification_times(&files), load(&files)?));
    let config = ServerConfig::builder_with_provider(Arc::clone(crypto_provider()?))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(ReloadingResolver { files, current }));
    Ok(Arc::new(config).into())
}

/// The modification times of the certificate file and the key file.
type ModificationTimes = [Option<SystemTime>; 2];

/// A certificate resolver that checks the files for changes at each handshake.
#[derive(Debug)]
struct ReloadingResolver {
    files: TlsFiles,
    current: Mutex<(ModificationTimes, Arc<CertifiedKey>)>,
}

impl ResolvesServerCert for ReloadingResolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (read_at, key) = &mut *self.current.lock();
        let times = modification_times(&self.files);
        // A renewal writes the two files one after the other. They do not match in between, so the
        // previous certificate is kept if loading fails.
        if std::mem::replace(read_at, times) != times {
            match load(&self.files) {
                Ok(renewed) => *key = renewed,
                Err(error) => tracing::warn!("keeping the last certificate: {error:#}"),
            }
        }
        Some(Arc::clone(key))
    }
}

fn modification_times(files: &TlsFiles) -> ModificationTimes {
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

/// Returns the process's default cryptography provider, which the binary installs at startup.
fn crypto_provider() -> anyhow::Result<&'static Arc<CryptoProvider>> {
    CryptoProvider::get_default().context("no TLS provider is installed; this is a bug")
}

fn read_chain(path: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&fs::read(path)?).collect();
    chain.ok().filter(|chain| !chain.is_empty()).context("it holds no certificate in PEM")
}
