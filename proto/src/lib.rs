//! The messages and sockets through which the stages of a xerj node know each other.
