//! Walks, diffs and watches the folders of a xerj node.
