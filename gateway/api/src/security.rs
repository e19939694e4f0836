//! `/_security`: keys and roles, in Elasticsearch's shapes.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// With a name after it, the index on which access to a namespace and its brain is granted.
pub const MEMORY_PREFIX: &str = ".xerj-memory-";

/// By name. A key may do what any of its descriptors allows.
pub type RoleDescriptors = BTreeMap<String, RoleDescriptor>;

/// What a key may do.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleDescriptor {
    /// Privileges on the node as a whole.
    pub cluster: Vec<String>,
    /// Privileges on indices.
    #[serde(alias = "index")]
    pub indices: Vec<IndexPrivileges>,
    /// For people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// For programs.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
    /// Elasticsearch lists this and the next two, so a descriptor that was copied has them.
    #[serde(skip_serializing)]
    pub transient_metadata: Map<String, Value>,
    /// Must be empty.
    #[serde(skip_serializing, deserialize_with = "nothing")]
    pub applications: (),
    /// Must be empty.
    #[serde(skip_serializing, deserialize_with = "nothing")]
    pub run_as: (),
}

fn nothing<'de, D: serde::Deserializer<'de>>(list: D) -> Result<(), D::Error> {
    match Vec::<serde::de::IgnoredAny>::deserialize(list)?.len() {
        0 => Ok(()),
        _ => Err(serde::de::Error::custom("it is not supported, and must be empty")),
    }
}

/// Some privileges on some indices.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct IndexPrivileges {
    /// Names, in which `*` stands for any text.
    #[serde(deserialize_with = "one_or_many")]
    pub names: Vec<String>,
    /// Such as `read`.
    #[serde(deserialize_with = "one_or_many")]
    pub privileges: Vec<String>,
    /// Changes nothing, since no index is restricted.
    #[serde(default)]
    pub allow_restricted_indices: bool,
}

/// A descriptor that has a name on every node.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Everything.
    Admin,
    /// Reads, writes, and makes indices.
    Writer,
    /// Reads.
    Reader,
    /// Sees names, sizes and progress, and no content.
    Monitor,
}

impl Role {
    /// Each, from the widest on.
    pub const ALL: [Self; 4] = [Self::Admin, Self::Writer, Self::Reader, Self::Monitor];

    /// As requests and flags spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Writer => "writer",
            Self::Reader => "reader",
            Self::Monitor => "monitor",
        }
    }

    /// Its privileges on the indices with these names.
    pub fn on(self, names: &[impl ToString]) -> RoleDescriptor {
        let (cluster, privileges): (&[_], &[_]) = match self {
            Self::Admin => (&["all"], &["all"]),
            Self::Writer => (
                &[],
                &[
                    "read",
                    "view_index_metadata",
                    "monitor",
                    "write",
                    "create_index",
                    "auto_configure",
                    "maintenance",
                ],
            ),
            Self::Reader => (&[], &["read", "view_index_metadata"]),
            Self::Monitor => (&["monitor"], &["monitor"]),
        };
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let names = names.iter().map(ToString::to_string).collect();
        let indices = IndexPrivileges {
            names,
            privileges: owned(privileges),
            allow_restricted_indices: false,
        };
        RoleDescriptor { cluster: owned(cluster), indices: vec![indices], ..Default::default() }
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let role = Self::ALL.into_iter().find(|role| role.name() == name);
        role.ok_or("use admin, writer, reader or monitor")
    }
}

/// The body of `POST /_security/api_key`. With neither roles nor descriptors, the key is an
/// administrator's.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CreateKey {
    /// For people. Several keys may share one.
    pub name: String,
    /// A span of time such as `30d`.
    pub expiration: Option<String>,
    /// Each on every index.
    pub roles: Vec<Role>,
    /// The key's own.
    pub role_descriptors: RoleDescriptors,
    /// For programs.
    pub metadata: Map<String, Value>,
}

/// The only reply that holds a secret. It has no `Debug`, so that it cannot reach a log.
#[derive(Deserialize, Serialize)]
pub struct CreatedKey {
    /// By which it is listed and revoked.
    pub id: String,
    /// As it was given.
    pub name: String,
    /// In epoch milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<u64>,
    /// The secret.
    pub api_key: String,
    /// The key to send: the id and the secret, in Base64.
    pub encoded: String,
}

/// The reply of `GET /_security/api_key`.
#[derive(Debug, Deserialize, Serialize)]
pub struct KeyList {
    /// The oldest first.
    pub api_keys: Vec<KeyInfo>,
}

/// A key without its secret. Times are in epoch milliseconds.
#[derive(Debug, Deserialize, Serialize)]
pub struct KeyInfo {
    /// By which it is revoked.
    pub id: String,
    /// As it was given.
    pub name: String,
    /// When it was made.
    pub creation: u64,
    /// When it ends by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<u64>,
    /// Whether it is revoked.
    pub invalidated: bool,
    /// Since when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalidation: Option<u64>,
    /// As it was given.
    pub metadata: Map<String, Value>,
    /// What it may do.
    pub role_descriptors: RoleDescriptors,
}

/// The body of `DELETE /_security/api_key`: either ids or a name.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RevokeKeys {
    /// As they are listed.
    #[serde(alias = "id", deserialize_with = "one_or_many")]
    pub ids: Vec<String>,
    /// Of every key to revoke. `*` stands for any text.
    pub name: Option<String>,
    /// With neither of those, every key.
    pub owner: bool,
}

/// Its reply.
#[derive(Debug, Deserialize, Serialize)]
pub struct RevokedKeys {
    /// The ids that this request revoked.
    pub invalidated_api_keys: Vec<String>,
    /// Those that were revoked before.
    pub previously_invalidated_api_keys: Vec<String>,
    /// Always 0, since a request revokes all its keys or none.
    pub error_count: u32,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Strings::deserialize(deserializer)? {
        Strings::One(one) => vec![one],
        Strings::Many(many) => many,
    })
}
