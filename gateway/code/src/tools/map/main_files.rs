//! Ranks files and definitions by how much the rest of a folder refers to them.
//!
//! The index knows how many files use a name or import a file of some name, but it resolves
//! neither. A name therefore counts for less if many files define it, or if it is an everyday word.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::analysis::parts;
use xerj_format::lookup::{FileEntry, Overview};
use xerj_proto::Symbol;
use xerj_proto::path::folder_of;
use xerj_proto::uses::import_terms_of_file;

use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::tools::map::{MapHit, MapSymbol};
use crate::{Corpus, Result};

/// The number of files up to which every file is read. In a larger folder, only the most imported
/// files are read.
const MAX_FILES_READ: usize = 300;
/// The maximum number of definitions in one file whose uses are counted.
const MAX_SYMBOLS_WEIGHED: usize = 24;
const SYMBOLS_PER_FILE: usize = 4;

/// Returns the number of files among which `min_files` main files are sought in a large folder.
pub(super) fn candidate_count(min_files: usize) -> usize {
    (min_files * 20).max(MAX_FILES_READ + 1)
}

/// Scores the candidates for a folder's main files. It returns at least `min_files` of them if
/// there are enough, in no particular order.
pub(super) fn rank(
    corpus: &Corpus,
    overview: &Overview,
    min_files: usize,
) -> Result<Vec<(f32, MapHit)>> {
    let imports = &overview.import_counts;
    let import_counts_of = |file: &FileEntry| -> Vec<_> {
        import_terms_of_file(&file.path)
            .iter()
            .filter_map(|term| imports.get_key_value(term))
            .collect()
    };
    let mut files = try_map(&overview.code_files, |file| Ok((file, import_counts_of(file))))?;
    // Files with the same name share one import count. The imported one is most likely in the
    // directory whose files are imported most, such as a project's public headers. So the first
    // file in that order gets the whole count, the second gets half, and so on.
    let mut imports_by_folder = HashMap::<&str, u64>::new();
    for same_folder in files.chunk_by(|a, b| folder_of(&a.0.path) == folder_of(&b.0.path)) {
        let counts = same_folder.iter().flat_map(|(_, terms)| terms).map(|(_, count)| **count);
        *imports_by_folder.entry(folder_of(&same_folder[0].0.path)).or_default() +=
            counts.sum::<u64>();
    }
    let is_large = files.len() > MAX_FILES_READ;
    files.retain(|(_, terms)| !is_large || !terms.is_empty() || imports.is_empty());
    files.sort_by_cached_key(|(file, _)| {
        Reverse(imports_by_folder.get(folder_of(&file.path)).copied())
    });
    let mut files_by_term = HashMap::<&str, f32>::new();
    let mut candidates = Vec::new();
    for (file, terms) in files {
        let shares = terms.into_iter().map(|(term, count)| {
            let files_so_far = files_by_term.entry(term).or_default();
            *files_so_far += 1.0;
            *count as f32 / *files_so_far
        });
        candidates.push((shares.fold(0.0, f32::max), file));
    }
    if is_large {
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let is_source =
            |(_, file): &(f32, &FileEntry)| FileRole::of(&file.path) == FileRole::Source;
        let (source, rest): (Vec<_>, Vec<_>) =
            candidates.into_iter().take(candidate_count(min_files)).partition(is_source);
        candidates = source.into_iter().chain(rest).take(min_files).collect();
    }
    try_map(candidates, |(importers, file)| score_file(corpus, file, importers))
}

/// Scores one file and picks its main definitions. `importers` is the estimated number of files
/// that import it.
fn score_file(corpus: &Corpus, file: &FileEntry, importers: f32) -> Result<(f32, MapHit)> {
    let symbols = corpus.index.file(file.key)?.outline()?.symbols;
    let is_listed = |symbol: &&Symbol| {
        let parent = symbol.parent.and_then(|position| symbols.get(position as usize));
        !["module", "property", "variant"].contains(&symbol.kind.as_str())
            && !symbol.name.starts_with('_')
            && parent.is_none_or(|parent| parent.kind != "function")
            && FileRole::Source.within(&symbol.container) == FileRole::Source
    };
    let listed = symbols.iter().filter(is_listed).unique_by(|symbol| &symbol.name);
    let listed: Vec<_> = listed
        .sorted_by_key(|symbol| Reverse((prominence(symbol) * 100.0) as u32))
        .take(MAX_SYMBOLS_WEIGHED)
        .collect();
    let names = listed.iter().map(|symbol| symbol.name.as_str()).collect_vec();
    let counts = corpus.index.name_counts(&names)?;
    let weighed = listed.iter().zip(counts).map(|(symbol, counts)| {
        let uses_per_definition = counts.used_in as f32 / counts.defined_in.max(1) as f32;
        let weight = (uses_per_definition + 0.1).sqrt() * prominence(symbol);
        let name = symbol.qualified_name();
        let kind = symbol.kind.clone();
        (weight, MapSymbol { name, kind, line: symbol.line, used_in: counts.used_in })
    });
    let (weights, symbols): (Vec<f32>, _) =
        weighed.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(SYMBOLS_PER_FILE).unzip();
    let score = weights.iter().sum::<f32>() / 4.0 + 2.0 * importers.sqrt();
    let score = if FileRole::of(&file.path) == FileRole::Source { score } else { score / 10.0 };
    Ok((score, MapHit { index: corpus.folder.docs_index(), path: file.path.clone(), symbols }))
}

/// Estimates from its size and kind how characteristic a definition is of its file, regardless of
/// how often it is used.
fn prominence(symbol: &Symbol) -> f32 {
    let size = ((symbol.end_line - symbol.line + 2) as f32).ln().min(6.0);
    let is_member = !symbol.container.is_empty();
    let is_value = ["constant", "function", "macro", "prototype", "variable"]
        .contains(&symbol.kind.as_str())
        || (is_member && symbol.kind == "type");
    let is_everyday_word = is_value && parts(&symbol.name).nth(1).is_none();
    let discounts = [(is_value, 0.6), (is_value && is_member, 0.4), (is_everyday_word, 0.4)];
    let factors = discounts.into_iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor);
    factors.product::<f32>() * size
}
