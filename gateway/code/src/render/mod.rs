//! Renders the replies of the code tools as plain text, for agents and for people.
//!
//! Each tool implements [`Render`] for its request, in its own `render.rs`. The result is a
//! [`RenderedReply`]. An [`Audience`] decides how much text is allowed and how arguments are spelt
//! in hints.
//!
//! The submodules hold what the tools share. `excerpt` numbers and shortens source lines, `listing`
//! fits hits into a budget and words their totals, and `index_status` formats paths and warns when
//! an index may be stale or incomplete.
//!
//! ```
//! use xerj_api::Reply;
//! use xerj_code::render::{Audience, Render};
//! use xerj_code::tools::grep::{GrepHit, GrepRequest};
//!
//! let hit = GrepHit { path: "a.py".into(), line: 3, text: "x = 1".into(), ..GrepHit::default() };
//! let rendered = GrepRequest::default().render(&Reply::new(vec![hit], 1), Audience::AGENT);
//! assert_eq!(rendered.body, ["a.py:3  x = 1"]);
//! ```

pub(crate) mod audience;
pub(crate) mod excerpt;
pub(crate) mod index_status;
pub(crate) mod listing;
mod units;

use std::fmt;

pub use audience::Audience;
use itertools::Itertools;
pub(crate) use units::{byte_size, printed_size};
pub use units::{count, duration};
use xerj_api::escape::one_line;
use xerj_api::{CodeRequest, ReplyTo};

/// Renders the reply to one kind of request as text.
pub trait Render: CodeRequest {
    /// Renders `reply` within the audience's budget. The notes say what had to be left out.
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply;
}

/// A reply as lines of text. The lines hold the files' text unchanged, including control
/// characters, which `Display` escapes.
#[derive(Debug)]
pub struct RenderedReply {
    /// The lines that show the hits.
    pub body: Vec<String>,
    /// The lines that follow the hits: totals, warnings, and hints on how to get more.
    pub notes: Vec<String>,
}

impl fmt::Display for RenderedReply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A file name may contain a newline, which must not look like a second hit.
        let lines = self.body.iter().chain(&self.notes).map(|line| one_line(line));
        write!(formatter, "{}", lines.format("\n"))
    }
}
