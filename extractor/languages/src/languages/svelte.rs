//! Finds definitions in Svelte components, which keep their code in `<script>` elements as Vue
//! components do.

use super::vue;
use crate::Language;

pub(super) static LANGUAGE: Language =
    Language::host("svelte", vue::scripts).extensions(&["svelte"]);
