//! Defines the type that collects the unrecognised keys of the configuration file.

use std::collections::BTreeMap;

/// The keys of one section that xerj does not recognise. They are kept so that a warning can name
/// each of them.
pub(crate) type UnknownKeys = BTreeMap<String, toml::Value>;
