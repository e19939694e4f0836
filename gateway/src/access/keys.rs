//! Generates API key secrets, and identifies the caller from a presented key.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use ring::digest::{Digest, SHA256, digest};
use subtle::ConstantTimeEq;
use xerj_api::{CreatedKey, RoleDescriptors};
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{ApiKey, epoch_millis};

use super::Grant;
use crate::error::{ApiError, Result};

const REMEDY: &str = "send `Authorization: ApiKey KEY` with the key from admin.key in the node's \
                    data folder, or one from `xerj key create`; commands take it as --api-key or \
                    XERJ_API_KEY";

/// The caller of a request.
pub(crate) struct Identity {
    /// The caller's key. It is `None` for the key in `admin.key`, and on a node without keys.
    pub(crate) key: Option<ApiKey>,
    pub(crate) grant: Grant,
}

/// The API keys in one version of the catalogue, indexed by key id.
#[derive(Default)]
pub(crate) struct ApiKeys(HashMap<String, Arc<Identity>>);

impl Identity {
    pub(super) fn administrator() -> Arc<Self> {
        static ADMINISTRATOR: LazyLock<Arc<Identity>> =
            LazyLock::new(|| Arc::new(Identity { key: None, grant: Grant::everything() }));
        Arc::clone(&ADMINISTRATOR)
    }

    /// Returns the identity of a caller without a key, which has no privileges.
    pub(super) fn anonymous() -> Arc<Self> {
        Arc::new(Self { key: None, grant: Grant::default() })
    }

    /// Returns the identity of a key's holder. A key with unreadable role descriptors gets no
    /// privileges.
    fn for_key(key: ApiKey) -> Self {
        let descriptors = serde_json::from_str::<RoleDescriptors>(&key.role_descriptors);
        let grant =
            Grant::from_descriptors(descriptors.unwrap_or_default().values()).unwrap_or_default();
        Self { key: Some(key), grant }
    }

    /// Builds the 403 error which says that this caller lacks the privilege described by `what`.
    pub(crate) fn missing_privilege(&self, what: &str) -> Fault {
        let name = self.key.as_ref().map_or("admin.key", |key| &key.name);
        let remedy = "an administrator can make one that has it, with `xerj key create`";
        Fault::new(FaultKind::FORBIDDEN, format!("the API key [{name}] lacks {what}; {remedy}"))
    }
}

impl ApiKeys {
    /// Returns the set for a new version of the catalogue. Unchanged keys keep their parsed grants.
    pub(crate) fn updated_with(&self, keys: Vec<ApiKey>) -> Self {
        let entry = |key: ApiKey| {
            let unchanged = self.0.get(&key.id).filter(|known| known.key.as_ref() == Some(&key));
            (key.id.clone(), unchanged.map_or_else(|| Arc::new(Identity::for_key(key)), Arc::clone))
        };
        Self(keys.into_iter().map(entry).collect())
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &ApiKey> {
        self.0.values().filter_map(|identity| identity.key.as_ref())
    }

    /// Returns the identity for a presented key, or the reason for a 401 response. The reason says
    /// that a key was revoked or has expired only if its secret was correct.
    pub(super) fn identify(
        &self,
        presented: Option<&str>,
        admin_key: &str,
    ) -> std::result::Result<Arc<Identity>, String> {
        let presented = presented.ok_or_else(|| format!("this node needs an API key; {REMEDY}"))?;
        if has_hash(presented, hash(admin_key).as_ref()) {
            return Ok(Identity::administrator());
        }
        let (identity, key) = self
            .verify(presented)
            .ok_or_else(|| format!("the API key is not valid for this node; {REMEDY}"))?;
        let problem = match key {
            ApiKey { revoked_at: Some(_), .. } => "was revoked",
            ApiKey { expires_at: Some(time), .. } if *time <= epoch_millis() => "has expired",
            _ => return Ok(Arc::clone(identity)),
        };
        let remedy = "an administrator can make another, with `xerj key create`";
        Err(format!("the API key [{}] {problem}; {remedy}", key.name))
    }

    /// Finds the key that `encoded`, the Base64 form of `id:secret`, refers to, and checks the
    /// secret.
    fn verify(&self, encoded: &str) -> Option<(&Arc<Identity>, &ApiKey)> {
        let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        let (id, secret) = decoded.split_once(':')?;
        let identity = self.0.get(id)?;
        let key = identity.key.as_ref()?;
        has_hash(secret, &key.secret_hash).then_some((identity, key))
    }
}

/// Generates an id and a secret, and stores the id and the secret's hash in `key`. The returned
/// value is the only copy of the secret.
pub(crate) fn generate_key(key: &mut ApiKey) -> Result<CreatedKey> {
    let mut id = [0; 8];
    let mut secret = [0; 24];
    getrandom::fill(&mut id)
        .and_then(|()| getrandom::fill(&mut secret))
        .map_err(|error| ApiError::internal(format!("cannot make a secret: {error}")))?;
    let secret = BASE64_URL_SAFE_NO_PAD.encode(secret);
    key.id = format!("{:016x}", u64::from_le_bytes(id));
    key.secret_hash = hash(&secret).as_ref().into();
    Ok(CreatedKey {
        id: key.id.clone(),
        name: key.name.clone(),
        expiration: key.expires_at,
        encoded: BASE64_STANDARD.encode(format!("{}:{secret}", key.id)),
        api_key: secret,
    })
}

fn hash(secret: &str) -> Digest {
    digest(&SHA256, secret.as_bytes())
}

/// Compares the secret's hash with `expected` in constant time.
fn has_hash(secret: &str, expected: &[u8]) -> bool {
    hash(secret).as_ref().ct_eq(expected).into()
}
