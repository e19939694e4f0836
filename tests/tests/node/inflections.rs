//! Tests that a word is found in its other forms, in languages besides English.
