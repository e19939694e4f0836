//! The on-disk format of a xerj node: layout, schema and analysers.
