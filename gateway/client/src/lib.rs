//! A client of a xerj node, and the personal node behind --folder.
