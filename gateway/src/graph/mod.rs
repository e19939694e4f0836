//! Brains: named sets of links between memories, files and other names.
//!
//! A `brain` joins the links that callers have `stored` with those that its `folders` say, under the
//! callers' `amendments`. `writing` makes and retires links, `walk` follows them from a node, and
//! `overview` counts them. `checks` refuses bad input before any of that.

mod amendments;
mod brain;
mod checks;
mod folders;
mod overview;
mod stored;
mod walk;
mod writing;

pub(crate) use self::checks::checked_name;
pub(crate) use self::overview::overview;
pub(crate) use self::stored::{LINKS_PREFIX, links_index};
pub(crate) use self::walk::{Reach, ego, reach};
pub(crate) use self::writing::{Turns, forget, link, unlink};
