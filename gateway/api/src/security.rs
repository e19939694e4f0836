//! Defines the bodies of the `/_security` routes, which manage API keys and their roles in
//! Elasticsearch's format.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// The prefix of the index name on which access to a memory namespace and its link graph is
/// granted. The namespace's name follows it.
pub const MEMORY_PREFIX: &str = ".xerj-memory-";

/// Role descriptors by name. A key may do whatever any of its descriptors allows.
pub type RoleDescriptors = BTreeMap<String, RoleDescriptor>;

/// A set of privileges that a key is granted.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleDescriptor {
    /// The privileges on the node as a whole.
    pub cluster: Vec<String>,
    /// The privileges on indices.
    #[serde(alias = "index")]
    pub indices: Vec<IndexPrivileges>,
    /// A description for people to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Arbitrary data for the caller's own use.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
    /// This field is ignored. Elasticsearch returns it and the next two fields, so they are
    /// accepted in a descriptor that was copied from there.
    #[serde(skip_serializing)]
    pub transient_metadata: Map<String, Value>,
    /// Application privileges are not supported, so this list must be empty.
    #[serde(skip_serializing, deserialize_with = "empty_list")]
    pub applications: (),
    /// Impersonation is not supported, so this list must be empty.
    #[serde(skip_serializing, deserialize_with = "empty_list")]
    pub run_as: (),
}

/// Accepts only an empty list.
fn empty_list<'de, D: serde::Deserializer<'de>>(list: D) -> Result<(), D::Error> {
    if Vec::<serde::de::IgnoredAny>::deserialize(list)?.is_empty() {
        Ok(())
    } else {
        Err(serde::de::Error::custom("it is not supported, and must be empty"))
    }
}

/// A set of privileges on the indices that match some patterns.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct IndexPrivileges {
    /// The index names, in which `*` matches any text.
    #[serde(deserialize_with = "one_or_many")]
    pub names: Vec<String>,
    /// The names of the privileges, such as `read`.
    #[serde(deserialize_with = "one_or_many")]
    pub privileges: Vec<String>,
    /// This flag has no effect, because xerj has no restricted indices.
    #[serde(default)]
    pub allow_restricted_indices: bool,
}

/// A built-in role, which every node knows by name.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The key may do everything.
    Admin,
    /// The key may read, write and create indices.
    Writer,
    /// The key may read indices.
    Reader,
    /// The key may see names, sizes and progress, but no content.
    Monitor,
}

impl Role {
    /// All built-in roles, starting with the most privileged.
    pub const ALL: [Self; 4] = [Self::Admin, Self::Writer, Self::Reader, Self::Monitor];

    /// Returns the name of the role as requests and flags spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Writer => "writer",
            Self::Reader => "reader",
            Self::Monitor => "monitor",
        }
    }

    /// Returns a descriptor that grants this role on the indices with the given names.
    pub fn descriptor_for(self, names: &[impl ToString]) -> RoleDescriptor {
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

/// The body of `POST /_security/api_key`. If it has neither roles nor descriptors, the new key is
/// an administrator's key.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CreateKey {
    /// A name for people to read. Several keys may share a name.
    pub name: String,
    /// The lifetime of the key, such as `30d`.
    pub expiration: Option<String>,
    /// The built-in roles to grant, each on every index.
    pub roles: Vec<Role>,
    /// The custom roles to grant.
    pub role_descriptors: RoleDescriptors,
    /// Arbitrary data for the caller's own use.
    pub metadata: Map<String, Value>,
}

/// The reply to a [`CreateKey`] request, and the only reply that contains a secret. It does not
/// implement `Debug`, so that it cannot end up in a log.
#[derive(Deserialize, Serialize)]
pub struct CreatedKey {
    /// The id by which the key is listed and revoked.
    pub id: String,
    /// The name from the request.
    pub name: String,
    /// The time when the key expires, in epoch milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<u64>,
    /// The secret part of the key.
    pub api_key: String,
    /// The credential that clients send, which is the id and the secret encoded in Base64.
    pub encoded: String,
}

/// The reply of `GET /_security/api_key`.
#[derive(Debug, Deserialize, Serialize)]
pub struct KeyList {
    /// The keys, with the oldest first.
    pub api_keys: Vec<KeyInfo>,
}

/// The description of a key, without its secret. Times are in epoch milliseconds.
#[derive(Debug, Deserialize, Serialize)]
pub struct KeyInfo {
    /// The id by which the key is revoked.
    pub id: String,
    /// The name that the key was created with.
    pub name: String,
    /// The time when the key was created.
    pub creation: u64,
    /// The time when the key expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<u64>,
    /// Whether the key has been revoked.
    pub invalidated: bool,
    /// The time when the key was revoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalidation: Option<u64>,
    /// The metadata that the key was created with.
    pub metadata: Map<String, Value>,
    /// The privileges of the key.
    pub role_descriptors: RoleDescriptors,
}

/// The body of `DELETE /_security/api_key`, which selects keys either by id or by name.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RevokeKeys {
    /// The ids of the keys to revoke.
    #[serde(alias = "id", deserialize_with = "one_or_many")]
    pub ids: Vec<String>,
    /// The name of the keys to revoke, in which `*` matches any text.
    pub name: Option<String>,
    /// Whether to revoke every key, if neither ids nor a name are given.
    pub owner: bool,
}

/// The reply to a [`RevokeKeys`] request.
#[derive(Debug, Deserialize, Serialize)]
pub struct RevokedKeys {
    /// The ids of the keys that this request revoked.
    pub invalidated_api_keys: Vec<String>,
    /// The ids of the selected keys that were already revoked.
    pub previously_invalidated_api_keys: Vec<String>,
    /// This is always 0, because a request revokes either all of its keys or none.
    pub error_count: u32,
}

/// Accepts either one string or a list of strings.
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
