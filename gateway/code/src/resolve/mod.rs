//! Name resolution: which definition a use of a name means.

pub(crate) mod library;
pub(crate) mod members;
pub(crate) mod modules;
pub(crate) mod nearest;
pub(crate) mod position_index;
pub(crate) mod resolver;
pub(crate) mod source;
