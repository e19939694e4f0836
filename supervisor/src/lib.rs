//! Spawns, watches and restarts the stages of a xerj node.
