//! Tests name resolution on small trees, one module for each language.
//!
//! In each tree, `/*def*/` follows the line of the function that is asked about. Every line that
//! calls a function of that name ends in a mark with the verdict that it must get: `/*yes*/` for
//! resolved, `/*maybe*/` for possible, and `/*no*/` for left out.

mod cpp;
mod csharp;
mod folder;
mod go;
mod java;
mod kotlin;
mod limits;
mod php;
mod python;
mod rust;
mod scala;
mod script;

use xerj_proto::uses::UseRole;
use xerj_resolve::{RequestedDefinitions, Resolver, SourceCache, SourceIndex, Sources, Verdict};

use self::folder::Folder;

/// Checks the verdict on each marked line of `files`, which are pairs of a path and a text. `name`
/// is the name of the function on the line that is marked `/*def*/`.
#[track_caller]
fn check(name: &str, files: &[(&str, &str)]) {
    let texts = files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned()));
    let folder = Folder::new("/home/shop", texts.collect());
    let cache = SourceCache::default();
    let sources = Sources::new(&folder, &cache);
    let resolver = Resolver::new(&sources);
    let indexed =
        folder.files_in_languages(&[]).into_iter().filter_map(|file| sources.file(file.id));
    let lines: Vec<_> = indexed
        .flat_map(|file| {
            let text = folder.text(file.path()).unwrap_or_default();
            (1..)
                .zip(text.lines())
                .map(|(number, line)| (file.clone(), number, line.to_owned()))
                .collect::<Vec<_>>()
        })
        .collect();
    let marked = lines.iter().filter(|(_, _, line)| line.contains("/*def*/"));
    let requested: RequestedDefinitions = marked
        .flat_map(|(file, number, _)| file.named(name).filter(|def| def.symbol().line == *number))
        .collect();
    assert!(!requested.is_empty(), "no marked line defines `{name}`");

    let mut faults = Vec::new();
    let mut checked_count = 0;
    for (file, number, line) in &lines {
        let Some(expected) =
            ["yes", "maybe", "no"].into_iter().find(|mark| line.contains(&format!("/*{mark}*/")))
        else {
            continue;
        };
        let calls = file
            .uses
            .sites
            .iter()
            .filter(|site| site.line == *number && site.role == UseRole::Call);
        let calls = calls.filter(|site| {
            file.name_of(site.expr) == name
                || requested[0].is_constructor()
                    && file.name_of(site.expr) == requested[0].owner_name()
        });
        let verdicts: Vec<_> = calls
            .map(|site| {
                let usage = resolver.resolve(file, site);
                let verdict = match resolver.judge(&usage, &requested) {
                    Verdict::Resolved => "yes",
                    Verdict::Possible => "maybe",
                    Verdict::LeftOut(_) => "no",
                };
                (verdict, format!("{} => {usage}", file.uses.format_expr(site.expr, 0)))
            })
            .collect();
        checked_count += 1;
        if verdicts.is_empty() || verdicts.iter().any(|(verdict, _)| *verdict != expected) {
            faults.push(format!("{}:{number}: {}\n    {verdicts:?}", file.path(), line.trim()));
        }
    }
    assert!(checked_count > 0, "no line has a verdict");
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
