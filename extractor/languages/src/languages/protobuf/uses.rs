//! Finds the imports and qualified type names in Protocol Buffers.

use crate::languages::text_names::dotted_path;
use crate::uses::ChildSelector::Field;
use crate::uses::UseRule;

pub(super) const RULES: &[UseRule] = &[
    UseRule::import("import", Field("path")),
    UseRule::custom("message_or_enum_type", dotted_path),
    UseRule::skip("package"),
];
