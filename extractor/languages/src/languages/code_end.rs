//! Where a definition ends, if that is not where its node does.

use tree_sitter::Node;

use crate::syntax::Syntax;
use crate::visit::Visit;

/// Without a bound, definitions nested at each other's ends would take quadratic time.
const MAX_DEPTH: usize = 48;

/// The end of the last token in `node` that is neither a comment nor a line break.
///
/// A grammar without closing tokens sees that a block is over only at the next line of code, so
/// the comments above the next definition end up inside the previous one.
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

/// The end of the heredoc that `marker` opens. Its body is outside the statement's node.
pub(super) fn end_of_heredoc(visit: &Visit, marker: Node) -> Option<usize> {
    let terminator = visit.text(marker).trim_matches(['<', '~', '-', '"', '\'', '`', ' ']);
    let mut end = marker.end_byte();
    visit.source().get(end..)?.split_inclusive('\n').find_map(|line| {
        end += line.len();
        (line.trim() == terminator).then_some(end)
    })
}
