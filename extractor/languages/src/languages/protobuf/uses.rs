//! The imports and the qualified types of Protocol Buffers.

use crate::languages::spelling::dotted;
use crate::uses::Place::Field;
use crate::uses::UseRule;

pub(super) const RULES: &[UseRule] = &[
    UseRule::import("import", Field("path")),
    UseRule::custom("message_or_enum_type", dotted),
    UseRule::skip("package"),
];
