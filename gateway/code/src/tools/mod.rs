//! The code tools, one module each.
//!
//! To add a tool, write a module whose request implements [`Tool`], and add it to [`visit_all`].
//! That gives it an HTTP route, an MCP tool and a command.

pub mod def;
pub mod find;
pub mod grep;
pub mod map;
pub mod read;
pub mod references;

use crate::Tool;

/// Does something for each tool, such as adding its route or its command.
pub trait Visitor {
    /// Called once with the request type of each tool.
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
}

/// Whether a tool has this name.
pub fn exists(name: &str) -> bool {
    struct Search<'a>(&'a str, bool);
    impl Visitor for Search<'_> {
        fn visit<T: Tool>(&mut self) {
            self.1 |= T::NAME == self.0;
        }
    }
    let mut search = Search(name, false);
    visit_all(&mut search);
    search.1
}
