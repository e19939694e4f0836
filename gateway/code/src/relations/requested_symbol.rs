//! Defines the symbol that a request asks about.

use xerj_resolve::{RequestedDefinitions, SymbolDef};

/// The name that a request asks about, together with its definitions.
pub(crate) struct RequestedSymbol {
    pub(crate) name: String,
    /// The definitions of the name. The set is empty if the folder does not define it.
    pub(crate) defs: RequestedDefinitions,
}

impl RequestedSymbol {
    pub(crate) fn from_def(def: SymbolDef) -> Self {
        Self { name: def.name().to_owned(), defs: [def].into_iter().collect() }
    }
}
