//! Holds the code tools, one module each.
//!
//! To add a tool, write a module whose request implements [`Tool`], and add the request to
//! [`visit_all`]. That gives the tool an HTTP route, an MCP tool and a command.

pub mod changes;
pub mod def;
pub mod find;
pub mod grep;
pub mod history;
pub mod map;
pub mod read;
pub mod references;

use crate::Tool;

/// An action that is performed for each tool, such as adding its route or its command.
pub trait Visitor {
    /// Performs the action for the tool whose request type is `T`.
    fn visit<T: Tool>(&mut self);
}

/// Visits every tool, in the order in which they are listed to users.
pub fn visit_all(visitor: &mut impl Visitor) {
    visitor.visit::<find::FindRequest>();
    visitor.visit::<grep::GrepRequest>();
    visitor.visit::<def::DefRequest>();
    visitor.visit::<references::ReferencesRequest>();
    visitor.visit::<read::ReadRequest>();
    visitor.visit::<map::MapRequest>();
    visitor.visit::<changes::ChangesRequest>();
    visitor.visit::<history::HistoryRequest>();
}

/// Returns whether there is a tool with this name.
pub fn exists(name: &str) -> bool {
    struct NameSearch<'a> {
        name: &'a str,
        is_found: bool,
    }
    impl Visitor for NameSearch<'_> {
        fn visit<T: Tool>(&mut self) {
            self.is_found |= T::NAME == self.name;
        }
    }
    let mut search = NameSearch { name, is_found: false };
    visit_all(&mut search);
    search.is_found
}
