//! Tests the components that files define, and how templates and dialects are recognised and read.

use xerj_languages::{Language, OutlineReader, detect, detect_in_document};

use crate::{LIMITS, fixtures, names, read};

#[test]
fn a_component_is_named_after_its_file() {
    for (path, expected) in [
        ("ui/PieDial.vue", &["PieDial"][..]),
        ("ui/pie-dial.client.svelte", &["PieDial"]),
        ("ui/pie-dial/index.astro", &["PieDial"]),
        ("Pages/PieDial.razor", &["PieDial"]),
        ("Views/PieDial.cshtml", &[]),
        ("routes/+page.svelte", &[]),
        ("pages/[id].astro", &[]),
        ("_Imports.razor", &[]),
    ] {
        assert_eq!(names(&read(path, "<p></p>\n", LIMITS)), expected, "{path}");
    }
}

#[test]
fn the_component_replaces_the_default_export_of_its_script() {
    let text = "<script>\nconst options = {}\nexport default options\n</script>\n";
    let uses = read("PieDial.vue", text, LIMITS).uses.to_string();
    assert_eq!(uses.matches("Export(").count(), 1, "{uses}");
    assert!(uses.contains("Export(default, PieDial@1)"), "{uses}");
}

#[test]
fn only_mdx_and_angular_documents_have_a_language() {
    for (path, text, expected) in [
        ("guide.mdx", "", Some("mdx")),
        ("cart.component.html", "", Some("angular")),
        ("cart.html", "<a (click)=\"pay()\">Pay</a>", Some("angular")),
        ("cart.html", "<li *ngFor=\"let pie of pies\"></li>", Some("angular")),
        ("cart.html", "<p>{{ total }}</p>", None),
        ("manual.html", "<html><pre>@if (open) {}</pre></html>", None),
        ("guide.md", "<Chart />", None),
    ] {
        assert_eq!(detect_in_document(path, text).map(Language::name), expected, "{path}: {text}");
        assert!(detect(path, text).is_none(), "{path}");
    }
}

#[test]
fn flow_is_recognised_by_its_pragma_or_by_an_imported_type() {
    for head in ["// @flow", "/* @flow strict */", "import type { Pie } from './pie';"] {
        let text = format!("{head}\nexport function first<T>(pies: Array<T>): ?T {{}}\n");
        let outline = read("a.js", &text, LIMITS);
        assert_eq!((names(&outline), &outline.unparsed_lines), (vec!["first"], &vec![]), "{head}");
    }
}

#[test]
fn rarer_extensions_are_cpp() {
    for extension in ["txx", "tpp", "ipp", "inl", "icc", "hip"] {
        assert_eq!(detect(&format!("a.{extension}"), "").map(Language::name), Some("cpp"));
    }
}

#[test]
fn deeply_nested_templates_are_read() {
    for (path, opening) in [
        ("Deep.astro", "{x && <b>"),
        ("Deep.astro", "{<b a="),
        ("Deep.svelte", "{`$"),
        ("Deep.razor", "@if (x) {<b>"),
        ("Deep.razor", "@{@<b @a=\"("),
    ] {
        assert_eq!(names(&read(path, &opening.repeat(5_000), LIMITS))[0], "Deep", "{opening}");
    }
}

/// The scanners work on bytes, so they must cope with a text that ends, or has a character of
/// several bytes, at any position.
#[test]
fn a_template_that_is_damaged_anywhere_keeps_its_uses_within_its_lines() {
    let scanned = ["angular", "astro", "erb", "javascript-flow", "mdx", "razor", "svelte", "vue"];
    let mut reader = OutlineReader::new();
    for (name, language, text) in fixtures() {
        if !scanned.iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        for (cut, _) in text.char_indices() {
            let (head, tail) = text.split_at(cut);
            for damaged in [head, &format!("{head}é{tail}")] {
                let last_line = damaged.split('\n').count() as u32;
                let sites = reader.read_file(language, &name, damaged, LIMITS).uses.sites;
                assert!(sites.iter().all(|site| site.line <= last_line), "{name} cut at {cut}");
            }
        }
    }
}
