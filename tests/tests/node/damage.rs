//! Damaged data folders: the node stays right, or says what is wrong.
