//! Finds the definitions in source code, with tree-sitter.
