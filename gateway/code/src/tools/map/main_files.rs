//! The files and definitions that the rest of a tree refers to most.
//!
//! The index knows how many files use a name or import a file of some name, without resolving
//! either. So a name that many files define, or that is an everyday word, counts for less.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::analysis::parts;
use xerj_format::lookup::FileEntry;
use xerj_proto::Symbol;
use xerj_proto::uses::import_terms_of_file;

use crate::parallel::try_map;
use crate::paths::folder_of;
use crate::role::Role;
use crate::tools::map::{MapHit, MapSymbol};
use crate::{Corpus, Result};

/// Up to this many files are all looked into. Of more, only those that are imported most.
const MAX_FILES_READ: usize = 300;
const MAX_SYMBOLS_WEIGHED: usize = 24;
const SYMBOLS_PER_FILE: usize = 4;

/// At least `wanted` of `files`, if there are so many, each with its score.
pub(super) fn rank(
    corpus: &Corpus,
    files: &[FileEntry],
    wanted: usize,
) -> Result<Vec<(f32, MapHit)>> {
    let imports = corpus.index.import_counts()?;
    // Files of one name share their count. The likeliest meant is in the folder whose files are
    // imported most, as a project's public headers are.
    let imported = |file: &FileEntry| -> Vec<_> {
        import_terms_of_file(&file.path)
            .iter()
            .filter_map(|term| imports.get_key_value(term))
            .collect()
    };
    let mut files = try_map(files, |file| Ok((file, imported(file))))?;
    let mut draw = HashMap::<&str, u64>::new();
    for neighbours in files.chunk_by(|a, b| folder_of(&a.0.path) == folder_of(&b.0.path)) {
        let counts = neighbours.iter().flat_map(|(_, terms)| terms).map(|(_, count)| **count);
        *draw.entry(folder_of(&neighbours[0].0.path)).or_default() += counts.sum::<u64>();
    }
    let is_large = files.len() > MAX_FILES_READ;
    files.retain(|(_, terms)| !is_large || !terms.is_empty() || imports.is_empty());
    files.sort_by_cached_key(|(file, _)| Reverse(draw.get(folder_of(&file.path)).copied()));
    let mut claims = HashMap::<&str, f32>::new();
    let mut candidates = Vec::new();
    for (file, terms) in files {
        let shares = terms.into_iter().map(|(term, count)| {
            *count as f32 / *claims.entry(term).and_modify(|n| *n += 1.0).or_insert(1.0)
        });
        candidates.push((shares.fold(0.0, f32::max), file));
    }
    if is_large {
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let is_source = |(_, file): &(f32, &FileEntry)| Role::of(&file.path) == Role::Source;
        let (source, rest): (Vec<_>, Vec<_>) =
            candidates.into_iter().take(wanted * 20).partition(is_source);
        candidates = source.into_iter().chain(rest).take(wanted).collect();
    }
    try_map(candidates, |(importers, file)| describe(corpus, file, importers))
}

fn describe(corpus: &Corpus, file: &FileEntry, importers: f32) -> Result<(f32, MapHit)> {
    let symbols = corpus.index.file(file.key)?.outline()?.symbols;
    let is_listed = |symbol: &&Symbol| {
        let parent = symbol.parent.and_then(|position| symbols.get(position as usize));
        !["module", "property", "variant"].contains(&symbol.kind.as_str())
            && !symbol.name.starts_with('_')
            && parent.is_none_or(|parent| parent.kind != "function")
            && Role::Source.within(&symbol.container) == Role::Source
    };
    let listed = symbols.iter().filter(is_listed).unique_by(|symbol| &symbol.name);
    let listed: Vec<_> = listed
        .sorted_by_key(|symbol| Reverse((standing(symbol) * 100.0) as u32))
        .take(MAX_SYMBOLS_WEIGHED)
        .collect();
    let counts = corpus
        .index
        .name_counts(&listed.iter().map(|symbol| symbol.name.as_str()).collect_vec())?;
    let weighed = listed.iter().zip(counts).map(|(symbol, counts)| {
        let worth = (counts.used_in as f32 / counts.defined_in.max(1) as f32 + 0.1).sqrt()
            * standing(symbol);
        let (name, kind) = (symbol.qualified_name(), symbol.kind.clone());
        (worth, MapSymbol { name, kind, line: symbol.line, used_in: counts.used_in })
    });
    let (worths, symbols): (Vec<f32>, _) =
        weighed.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(SYMBOLS_PER_FILE).unzip();
    let score = worths.iter().sum::<f32>() / 4.0 + 2.0 * importers.sqrt();
    let score = if Role::of(&file.path) == Role::Source { score } else { score / 10.0 };
    Ok((score, MapHit { index: corpus.folder.docs_index(), path: file.path.clone(), symbols }))
}

/// How much a definition says about its file, whoever uses it.
fn standing(symbol: &Symbol) -> f32 {
    let size = ((symbol.end_line - symbol.line + 2) as f32).ln().min(6.0);
    let is_member = !symbol.container.is_empty();
    let is_value = ["constant", "function", "macro", "prototype", "variable"]
        .contains(&symbol.kind.as_str())
        || (is_member && symbol.kind == "type");
    let is_everyday_word = is_value && parts(&symbol.name).nth(1).is_none();
    let discounts = [(is_value, 0.6), (is_value && is_member, 0.4), (is_everyday_word, 0.4)];
    discounts.into_iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor).product::<f32>()
        * size
}
