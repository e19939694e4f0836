//! Svelte components, whose definitions are in `<script>` elements as Vue's are.

use super::vue;
use crate::Language;

pub(super) static LANGUAGE: Language =
    Language::host("svelte", vue::scripts).extensions(&["svelte"]);
