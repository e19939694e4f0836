//! The replies of xerj's code tools as plain text, for agents and for people.
//!
//! Each tool is the [`Render`] of its request, in a module of its name. A [`Reader`] says how much
//! text is welcome and how an argument is spelt. They share `excerpt` (numbered lines), `listing`
//! (hits within a budget, and their total) and `folders` (paths, and how far an index is trusted).
//!
//! ```
//! use xerj_api::{GrepHit, GrepRequest, Reply};
//! use xerj_code::render::{Reader, Render};
//!
//! let hit = GrepHit { path: "a.py".into(), line: 3, text: "x = 1".into(), ..GrepHit::default() };
//! let page = GrepRequest::default().render(&Reply::new(vec![hit], 1), Reader::AGENT);
//! assert_eq!(page.body, ["a.py:3  x = 1"]);
//! ```

pub(crate) mod excerpt;
pub(crate) mod folders;
pub(crate) mod listing;
pub(crate) mod reader;
pub(crate) mod units;

use std::fmt;

use itertools::Itertools;
pub use reader::Reader;
pub use units::{count, duration};
use xerj_api::escape::one_line;
use xerj_api::{CodeRequest, ReplyTo};

/// Writes out the reply to one kind of request.
pub trait Render: CodeRequest {
    /// The page stays within the reader's budget, and says what that left out.
    fn render(&self, reply: &ReplyTo<Self>, reader: Reader) -> Page;
}

/// A reply as lines. They hold the files' text as it is, control characters included.
#[derive(Debug)]
pub struct Page {
    /// What was found.
    pub body: Vec<String>,
    /// Totals, what is missing, and how to get more.
    pub notes: Vec<String>,
}

impl fmt::Display for Page {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A file's name may hold a line end, and must not pass for a second hit.
        let lines = self.body.iter().chain(&self.notes).map(|line| one_line(line));
        write!(formatter, "{}", lines.format("\n"))
    }
}

/// The bytes that lines take when they are printed.
pub(crate) fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| one_line(line).len() + 1).sum()
}
