//! Finds the end of a definition when it differs from the end of its node.

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::visit::Visit;

/// The maximum depth of the search. Without a limit, definitions that are nested at each other's
/// ends would take quadratic time.
const MAX_DEPTH: usize = 48;

/// Returns the end of the last token in `node` that is neither a comment nor a line break.
///
/// In a language without closing tokens, the parser only sees that a block has ended at the next
/// line of code. The comments above the next definition therefore end up inside the previous node.
pub(super) fn code_end(mut node: Node) -> usize {
    for _ in 0..MAX_DEPTH {
        let is_code = |child: &Node| {
            (child.is_error() || !child.is_extra())
                && !child.byte_range().is_empty()
                && !matches!(child.kind().trim(), "" | "comment" | "haddock" | "xml_doc")
        };
        let Some(last) = node.all_children().filter(is_code).last() else { break };
        node = last;
    }
    node.end_byte()
}

/// Returns the end of the heredoc that `marker` opens. The body of a heredoc lies outside the
/// statement's node.
pub(super) fn end_of_heredoc(visit: &Visit, marker: Node) -> Option<usize> {
    let terminator = visit.text(marker).trim_matches(['<', '~', '-', '"', '\'', '`', ' ']);
    let mut end = marker.end_byte();
    visit.source().get(end..)?.split_inclusive('\n').find_map(|line| {
        end += line.len();
        (line.trim() == terminator).then_some(end)
    })
}
