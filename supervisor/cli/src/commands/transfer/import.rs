//! Implements `xerj import`, which reads an export into a node.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use xerj_client::Client;

use super::format::{ExportLine, Header, Index, Totals, VERSION};
use super::index_importer::{ImportCounts, IndexImporter};
use super::{NodeSelection, file_path, folder_indices};
use crate::commands::output;

const EXAMPLES: &str = "Examples:
  xerj import memories.ndjson
  gunzip <logs.gz | xerj import --rename logs-1=old-logs";

/// The maximum length of a line, which is the size of the largest document that a node accepts.
const MAX_LINE_BYTES: u64 = 100 << 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A file that `xerj export` wrote [default: stdin]
    file: Option<PathBuf>,
    /// Overwrite documents that the node has under the same id [default: keep them]
    #[arg(long)]
    replace: bool,
    /// Import the index OLD as NEW, without its aliases
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_rename)]
    rename: Vec<(String, String)>,
    #[command(flatten)]
    node: NodeSelection,
}

/// Reads an export one line at a time.
struct LineReader {
    reader: Box<dyn BufRead>,
    /// The number of the last line that was read, counted from 1.
    number: u64,
}

/// The state of an import.
struct Import<'a> {
    client: &'a Client,
    replaces: bool,
    /// The `--rename` pairs that have not been used yet.
    renames: BTreeMap<String, String>,
    /// The names of the node's indices that belong to folders, which an import must not write to.
    folder_index_names: Vec<String>,
    current: Option<IndexImporter<'a>>,
    /// The number of indices and documents that have been read.
    read: Totals,
    counts: ImportCounts,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let reader: Box<dyn BufRead> = match file_path(args.file.as_deref()) {
        Some(path) => Box::new(BufReader::new(
            File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        )),
        None => Box::new(io::stdin().lock()),
    };
    let mut lines = LineReader { reader, number: 0 };
    let header = lines.next().context("this is not what `xerj export` writes")?;
    let Header { xerj_export: version } =
        header.context("line 1: the input is empty; give what `xerj export` wrote")?;
    ensure!(
        version == VERSION,
        "line 1: the export has format {version}, and this xerj reads {VERSION}; use the xerj \
         that wrote it"
    );

    let client = args.node.client()?;
    let mut import = Import {
        client: &client,
        replaces: args.replace,
        renames: args.rename.iter().cloned().collect(),
        folder_index_names: folder_indices(&client)?,
        current: None,
        read: Totals::default(),
        counts: ImportCounts::default(),
    };
    // The documents that were read before an error are still imported.
    let read = import.read_all(&mut lines);
    let finished = import.finish_index(read.is_ok());
    import.report();
    read.and(finished).context("the import is incomplete, and is safe to run again")?;
    Ok(ExitCode::SUCCESS)
}

impl Import<'_> {
    fn read_all(&mut self, lines: &mut LineReader) -> Result<()> {
        while let Some(line) = lines.next()? {
            let number = lines.number;
            match line {
                ExportLine::Index(index) => {
                    self.finish_index(true)?;
                    self.start_index(index).with_context(|| format!("line {number}"))?;
                }
                ExportLine::Document(document) => {
                    let Some(importer) = &mut self.current else {
                        bail!("line {number}: a document comes before any index");
                    };
                    self.read.documents += 1;
                    importer.add(number, document, &mut self.counts)?;
                }
                ExportLine::End(totals) => {
                    let Totals { indices, documents } = totals;
                    let read = self.read;
                    ensure!(
                        totals == read,
                        "line {number}: {documents} documents in {indices} indices were exported, \
                         but the file has {} in {}",
                        read.documents,
                        read.indices
                    );
                    let has_more = !matches!(lines.next::<ExportLine>(), Ok(None));
                    ensure!(!has_more, "line {}: there is more after the end", lines.number);
                    return Ok(());
                }
            }
        }
        bail!("the file is truncated: it stops after line {}, without an end", lines.number)
    }

    fn start_index(&mut self, mut index: Index) -> Result<()> {
        self.read.indices += 1;
        let is_taken = self.folder_index_names.contains(&index.name);
        let fallback_name = || is_taken.then(|| format!("imported-{}", index.name));
        if let Some(name) = self.renames.remove(&index.name).or_else(fallback_name) {
            output::note(&format!("{} is imported as {name}, without aliases", index.name));
            // An alias that covered both the original and the copy would return every hit twice.
            index.aliases.clear();
            index.name = name;
        }
        let name = index.name.clone();
        let importer = IndexImporter::start(self.client, index, self.replaces)
            .with_context(|| format!("cannot import {name} (--rename gives it another name)"))?;
        self.current = Some(importer);
        Ok(())
    }

    fn finish_index(&mut self, is_complete: bool) -> Result<()> {
        self.current
            .take()
            .map_or(Ok(()), |importer| importer.finish(is_complete, &mut self.counts))
    }

    fn report(&self) {
        let ImportCounts { added, unchanged, replaced, kept } = self.counts;
        for name in self.renames.keys() {
            output::note(&format!("warning: --rename names {name}, and no such index was read"));
        }
        if kept > 0 {
            output::note("warning: documents that differ were kept; --replace overwrites them");
        }
        output::note(&format!(
            "imported: indices={} added={added} unchanged={unchanged} replaced={replaced} \
             kept={kept}",
            self.read.indices
        ));
    }
}

impl LineReader {
    /// Parses the next line that is not blank.
    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let length = (&mut self.reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            let length = length.with_context(|| format!("cannot read line {}", self.number + 1))?;
            if length == 0 {
                return Ok(None);
            }
            self.number += 1;
        }
        let number = self.number;
        let is_too_long = line.len() as u64 == MAX_LINE_BYTES;
        ensure!(!is_too_long, "line {number} is longer than {} MB", MAX_LINE_BYTES >> 20);
        match serde_json::from_slice(line.trim_ascii_end()) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(error) if error.is_eof() => bail!("line {number} is truncated"),
            Err(error) => {
                // The parser sees one line at a time, so its own line number is always 1 and is
                // removed.
                let cause = error.to_string().replace(" at line 1 column ", " at column ");
                bail!("line {number} cannot be read: {cause}")
            }
        }
    }
}

fn parse_rename(text: &str) -> Result<(String, String), &'static str> {
    let names = text.split_once('=').filter(|(old, new)| !old.is_empty() && !new.is_empty());
    names.map(|(old, new)| (old.into(), new.into())).ok_or("write it as OLD=NEW")
}
