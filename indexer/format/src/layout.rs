//! The files of a data folder, and its version.

use std::path::{Path, PathBuf};
use std::{fs, io};

use prost::Message;
use xerj_proto::{Alias, ApiKey, DATA_FOLDER_MARKER, Folder, MappedIndex, durable};

use crate::{FormatError, Result};

/// Rises when a build that knows the previous one could misread the data folder. Each version that
/// was released has a sample in `tests/released`, which every later build must open.
pub const VERSION: u32 = 2;

/// Only the catalogue has the names and mappings of the indices, so it is stored twice.
const CATALOGUE_FILES: [&str; 2] = ["catalogue", "catalogue.copy"];
const NODE_ID: &str = "backend.node";

/// Names the files of one data folder.
#[derive(Clone, Debug)]
pub struct Layout {
    root: PathBuf,
}

/// The catalogue as of a place in the journal.
#[derive(Clone, PartialEq, Message)]
pub struct CatalogueCheckpoint {
    /// Everything before this offset is in the checkpoint.
    #[prost(uint64, tag = "1")]
    pub journal_offset: u64,
    /// In the order of their prefixes.
    #[prost(message, repeated, tag = "2")]
    pub folders: Vec<Folder>,
    /// The highest index id that was ever given out.
    #[prost(uint64, tag = "3")]
    pub last_index_id: u64,
    /// In the order of their names.
    #[prost(message, repeated, tag = "4")]
    pub indices: Vec<MappedIndex>,
    /// By name, then by index.
    #[prost(message, repeated, tag = "5")]
    pub aliases: Vec<Alias>,
    /// In the order of their ids.
    #[prost(message, repeated, tag = "6")]
    pub keys: Vec<ApiKey>,
    /// The revision of the rules for secrets that every folder's index has been checked against.
    #[prost(uint32, tag = "7")]
    pub secrets_revision: u32,
}

impl Layout {
    /// The layout of the data folder at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The data folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of the journal's segments.
    pub fn journal(&self) -> PathBuf {
        self.root.join("journal")
    }

    /// The folder that holds the indices.
    pub fn indices(&self) -> PathBuf {
        self.root.join("indices")
    }

    /// The folder of one index.
    pub fn index(&self, index_id: u64) -> PathBuf {
        self.indices().join(index_id.to_string())
    }

    /// The folder of a mapped index's own journal.
    pub fn index_journal(&self, index_id: u64) -> PathBuf {
        self.index(index_id).join("journal")
    }

    /// Refuses a data folder of another version, and touches nothing. One that is new passes.
    pub fn check_version(&self) -> Result<()> {
        let Some(marker) = read_if_present(&self.root.join(DATA_FOLDER_MARKER))? else {
            return Ok(());
        };
        let found = String::from_utf8_lossy(&marker).trim().to_owned();
        if found == VERSION.to_string() {
            return Ok(());
        }
        let folder = self.root.clone();
        Err(match found.parse() {
            Ok(found) if found > VERSION => FormatError::Newer { folder, found },
            Ok(found) => FormatError::Unreleased { folder, found },
            Err(_) => FormatError::Damaged(folder.join(DATA_FOLDER_MARKER)),
        })
    }

    /// The name of this node among those that share a backend; `None` if it has never had one.
    pub fn read_node_id(&self) -> Result<Option<u64>> {
        let path = self.root.join(NODE_ID);
        let Some(text) = read_if_present(&path)? else { return Ok(None) };
        let id = u64::from_str_radix(String::from_utf8_lossy(&text).trim(), 16);
        id.map(Some).map_err(|_| FormatError::Damaged(path))
    }

    /// Marks the data folder as that of a node with a backend.
    pub fn write_node_id(&self, id: u64) -> io::Result<()> {
        durable::replace(&self.root, NODE_ID, format!("{id:016x}\n").as_bytes())
    }

    /// Makes what a new data folder lacks.
    pub fn prepare(&self) -> Result<()> {
        self.check_version()?;
        fs::create_dir_all(self.journal())?;
        fs::create_dir_all(self.indices())?;
        if !self.root.join(DATA_FOLDER_MARKER).exists() {
            durable::replace(&self.root, DATA_FOLDER_MARKER, format!("{VERSION}\n").as_bytes())?;
        }
        Ok(())
    }

    /// The catalogue's last checkpoint; an empty one in a new data folder.
    ///
    /// The copy is written second and before the journal is trimmed, so it can stand in for the
    /// first file even if a crash has left it one checkpoint behind.
    pub fn read_catalogue(&self) -> Result<CatalogueCheckpoint> {
        let [first, copy] = self.catalogue_files();
        match read_checkpoint(&first) {
            Ok(Some(checkpoint)) => Ok(checkpoint),
            Ok(None) => Ok(read_checkpoint(&copy)?.unwrap_or_default()),
            Err(error) => read_checkpoint(&copy).ok().flatten().ok_or(error),
        }
    }

    /// The file of the catalogue's checkpoint, and its copy.
    pub fn catalogue_files(&self) -> [PathBuf; 2] {
        CATALOGUE_FILES.map(|name| self.root.join(name))
    }

    /// Those of [`Self::catalogue_files`] that fail their checksum.
    pub fn damaged_catalogue_files(&self) -> Vec<PathBuf> {
        let is_damaged =
            |path: &PathBuf| matches!(read_checkpoint(path), Err(FormatError::Damaged(_)));
        self.catalogue_files().into_iter().filter(is_damaged).collect()
    }

    /// Replaces the catalogue's checkpoint, durably and in one step.
    pub fn write_catalogue(&self, checkpoint: &CatalogueCheckpoint) -> io::Result<()> {
        let body = checkpoint.encode_to_vec();
        let bytes = [&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat();
        CATALOGUE_FILES.iter().try_for_each(|name| durable::replace(&self.root, name, &bytes))
    }
}

/// The id of the index in a folder that [`Layout::index`] has named.
pub fn index_id_of(index_folder: &Path) -> Option<u64> {
    index_folder.file_name()?.to_str()?.parse().ok()
}

fn read_checkpoint(path: &Path) -> Result<Option<CatalogueCheckpoint>> {
    let Some(bytes) = read_if_present(path)? else { return Ok(None) };
    let checkpoint = bytes
        .split_first_chunk()
        .filter(|(checksum, body)| u32::from_le_bytes(**checksum) == crc32fast::hash(body))
        .and_then(|(_, body)| CatalogueCheckpoint::decode(body).ok());
    checkpoint.map(Some).ok_or_else(|| FormatError::Damaged(path.to_owned()))
}

fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => {
            Err(io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_survives_damage_to_one_of_its_two_files() {
        let folder = tempfile::tempdir().unwrap();
        let layout = Layout::new(folder.path());
        let checkpoint = CatalogueCheckpoint { journal_offset: 7, ..Default::default() };
        layout.write_catalogue(&checkpoint).unwrap();
        assert_eq!(layout.read_catalogue().unwrap(), checkpoint);

        for (damaged_before, path) in layout.catalogue_files().into_iter().enumerate() {
            let mut bytes = fs::read(&path).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            fs::write(&path, bytes).unwrap();
            assert_eq!(layout.damaged_catalogue_files().len(), damaged_before + 1);
            assert_eq!(
                layout.read_catalogue().ok(),
                (damaged_before == 0).then(|| checkpoint.clone())
            );
        }
    }
}
