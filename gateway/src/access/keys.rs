//! Makes secrets, and tells whose one is.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use ring::digest::{Digest, SHA256, digest};
use subtle::ConstantTimeEq;
use xerj_api::{CreatedKey, RoleDescriptors};
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{ApiKey, epoch_millis};

use super::Grant;
use crate::error::{ApiError, Result};

const CURE: &str = "send `Authorization: ApiKey KEY` with the key from admin.key in the node's \
                    data folder, or one from `xerj key create`; commands take it as --api-key or \
                    XERJ_API_KEY";

/// Who asks.
pub(crate) struct Identity {
    /// Absent for the key in `admin.key`, and on a node without keys.
    pub(crate) key: Option<ApiKey>,
    pub(crate) grant: Grant,
}

/// The keys of one version of the catalogue, by id.
#[derive(Default)]
pub(crate) struct Keys(HashMap<String, Arc<Identity>>);

impl Identity {
    pub(super) fn administrator() -> Arc<Self> {
        static ADMINISTRATOR: LazyLock<Arc<Identity>> =
            LazyLock::new(|| Arc::new(Identity { key: None, grant: Grant::everything() }));
        Arc::clone(&ADMINISTRATOR)
    }

    /// Someone without a key, who may have only what needs no privilege.
    pub(super) fn stranger() -> Arc<Self> {
        Arc::new(Self { key: None, grant: Grant::default() })
    }

    /// A key whose descriptors cannot be read allows nothing.
    fn of(key: ApiKey) -> Self {
        let descriptors = serde_json::from_str::<RoleDescriptors>(&key.role_descriptors);
        let grant = Grant::of(descriptors.unwrap_or_default().values()).unwrap_or_default();
        Self { key: Some(key), grant }
    }

    pub(crate) fn lacks(&self, what: &str) -> Fault {
        let name = self.key.as_ref().map_or("admin.key", |key| &key.name);
        let cure = "an administrator can make one that has it, with `xerj key create`";
        Fault::new(Kind::FORBIDDEN, format!("the API key [{name}] lacks {what}; {cure}"))
    }
}

impl Keys {
    /// The next version, which reads no unchanged key's descriptors again.
    pub(crate) fn followed_by(&self, keys: Vec<ApiKey>) -> Self {
        let entry = |key: ApiKey| {
            let same = self.0.get(&key.id).filter(|known| known.key.as_ref() == Some(&key));
            (key.id.clone(), same.map_or_else(|| Arc::new(Identity::of(key)), Arc::clone))
        };
        Self(keys.into_iter().map(entry).collect())
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &ApiKey> {
        self.0.values().filter_map(|identity| identity.key.as_ref())
    }

    /// The error is the reason for a 401. Only who knows a key's secret hears why it has ended.
    pub(super) fn identify(
        &self,
        presented: Option<&str>,
        admin_key: &str,
    ) -> std::result::Result<Arc<Identity>, String> {
        let presented = presented.ok_or_else(|| format!("this node needs an API key; {CURE}"))?;
        if has_hash(presented, hash(admin_key).as_ref()) {
            return Ok(Identity::administrator());
        }
        let (identity, key) = self
            .owner_of(presented)
            .ok_or_else(|| format!("the API key is not valid for this node; {CURE}"))?;
        let end = match key {
            ApiKey { revoked_at: Some(_), .. } => "was revoked",
            ApiKey { expires_at: Some(time), .. } if *time <= epoch_millis() => "has expired",
            _ => return Ok(Arc::clone(identity)),
        };
        let cure = "an administrator can make another, with `xerj key create`";
        Err(format!("the API key [{}] {end}; {cure}", key.name))
    }

    fn owner_of(&self, encoded: &str) -> Option<(&Arc<Identity>, &ApiKey)> {
        let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        let (id, secret) = decoded.split_once(':')?;
        let identity = self.0.get(id)?;
        let key = identity.key.as_ref()?;
        has_hash(secret, &key.secret_hash).then_some((identity, key))
    }
}

/// Gives a key its id and the hash of a new secret, and returns what its holder must be told.
pub(crate) fn mint(key: &mut ApiKey) -> Result<CreatedKey> {
    let (mut id, mut secret) = ([0; 8], [0; 24]);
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

fn has_hash(secret: &str, expected: &[u8]) -> bool {
    hash(secret).as_ref().ct_eq(expected).into()
}
