//! Defines the symbol that a request asks about.

use xerj_resolve::{RequestedDefinitions, SymbolDef};

/// The name that a request asks about, together with its definitions.
pub(super) struct RequestedSymbol {
    pub(super) name: String,
    /// The definitions of the name. The set is empty if the folder does not define it.
    pub(super) defs: RequestedDefinitions,
}

impl RequestedSymbol {
    pub(super) fn from_def(def: SymbolDef) -> Self {
        Self { name: def.name().to_owned(), defs: [def].into_iter().collect() }
    }
}
