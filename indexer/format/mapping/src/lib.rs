//! Mappings: the fields of an index, their analysers, and how a document is read.
