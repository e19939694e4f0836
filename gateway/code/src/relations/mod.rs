//! Searches one folder for the ways in which definitions and files are connected.
//!
//! The index lists the files that use a name. The crate [`xerj_resolve`] then works out whether
//! each use refers to a [`RequestedSymbol`].
//!
//! The modules [`uses`], [`callees`], [`implementations`] and [`imports`] each take one step within
//! a [`FolderSearch`], and return [`Findings`]. [`reaching_tests`] and [`call_chains`] take as many
//! steps as their budgets allow.

pub(crate) mod call_chains;
pub(crate) mod callees;
mod findings;
mod folder_search;
pub(crate) mod implementations;
pub(crate) mod imports;
mod nearest;
pub(crate) mod reaching_tests;
mod requested_symbol;
mod test_cases;
pub(crate) mod uses;

use serde::{Deserialize, Serialize};

pub(crate) use self::findings::{Citation, Findings};
pub(crate) use self::folder_search::FolderSearch;
pub(crate) use self::requested_symbol::RequestedSymbol;

/// How certain it is that a hit refers to the requested definition.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// Only the name matches, so the hit may refer to something else.
    #[default]
    ByName,
    /// Scopes, imports and types lead to the definition.
    Resolved,
}

impl Resolution {
    fn of(is_certain: bool) -> Self {
        if is_certain { Self::Resolved } else { Self::ByName }
    }
}
