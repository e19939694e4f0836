//! The names of the files in a data folder, its format version, and the catalogue's checkpoint.

use std::path::{Path, PathBuf};
use std::{fs, io};

use prost::Message;
use xerj_proto::{Alias, ApiKey, DATA_FOLDER_MARKER, Folder, MappedIndex, durable};

use crate::{FormatError, Result};

/// The format version of the data folder. It is incremented when a build that knows the previous
/// version could misread the folder. Each released version has a sample in `tests/released`, which
/// every later build must open.
pub const VERSION: u32 = 3;

/// The oldest format version that was released.
const FIRST_RELEASED_VERSION: u32 = 2;

/// The checkpoint file of the catalogue and its copy. It is stored twice because nothing else has
/// the names and mappings of the indices.
const CATALOGUE_FILES: [&str; 2] = ["catalogue", "catalogue.copy"];
const NODE_ID: &str = "backend.node";

/// Gives the paths of the files in one data folder.
#[derive(Clone, Debug)]
pub struct Layout {
    root: PathBuf,
}

/// The state of the catalogue at an offset in its journal.
#[derive(Clone, PartialEq, Message)]
pub struct CatalogueCheckpoint {
    /// The journal offset before which every change is included in this checkpoint.
    #[prost(uint64, tag = "1")]
    pub journal_offset: u64,
    /// The indexed folders, sorted by prefix.
    #[prost(message, repeated, tag = "2")]
    pub folders: Vec<Folder>,
    /// The highest index id that has ever been assigned.
    #[prost(uint64, tag = "3")]
    pub last_index_id: u64,
    /// The indices of the document API, sorted by name.
    #[prost(message, repeated, tag = "4")]
    pub indices: Vec<MappedIndex>,
    /// The aliases, sorted by name and then by index.
    #[prost(message, repeated, tag = "5")]
    pub aliases: Vec<Alias>,
    /// The API keys, sorted by id.
    #[prost(message, repeated, tag = "6")]
    pub keys: Vec<ApiKey>,
    /// The revision of the rules for secrets that every folder's index has been checked against.
    #[prost(uint32, tag = "7")]
    pub secrets_revision: u32,
}

impl Layout {
    /// Returns the layout of the data folder at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Returns the path of the data folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the folder of the catalogue's journal.
    pub fn journal(&self) -> PathBuf {
        self.root.join("journal")
    }

    /// Returns the folder that holds all indices.
    pub fn indices(&self) -> PathBuf {
        self.root.join("indices")
    }

    /// Returns the folder of one index.
    pub fn index(&self, index_id: u64) -> PathBuf {
        self.indices().join(index_id.to_string())
    }

    /// Returns the folder of a mapped index's journal.
    pub fn index_journal(&self, index_id: u64) -> PathBuf {
        self.index(index_id).join("journal")
    }

    /// Returns the format version of the data folder, or `None` for a new folder. It fails if this
    /// build cannot read that version. Nothing is modified.
    pub fn check_version(&self) -> Result<Option<u32>> {
        let Some(marker) = read_if_present(&self.root.join(DATA_FOLDER_MARKER))? else {
            return Ok(None);
        };
        let folder = self.root.clone();
        match String::from_utf8_lossy(&marker).trim().parse() {
            Ok(found @ FIRST_RELEASED_VERSION..=VERSION) => Ok(Some(found)),
            Ok(found) if found > VERSION => Err(FormatError::Newer { folder, found }),
            Ok(found) => Err(FormatError::Unreleased { folder, found }),
            Err(_) => Err(FormatError::Damaged(folder.join(DATA_FOLDER_MARKER))),
        }
    }

    /// Reads the id of this node among those that share a remote backend. Returns `None` if the
    /// node has never had a backend.
    pub fn read_node_id(&self) -> Result<Option<u64>> {
        let path = self.root.join(NODE_ID);
        let Some(text) = read_if_present(&path)? else { return Ok(None) };
        let id = u64::from_str_radix(String::from_utf8_lossy(&text).trim(), 16);
        id.map(Some).map_err(|_| FormatError::Damaged(path))
    }

    /// Writes the node's id, which marks the data folder as belonging to a node with a backend.
    pub fn write_node_id(&self, id: u64) -> io::Result<()> {
        durable::replace(&self.root, NODE_ID, format!("{id:016x}\n").as_bytes())
    }

    /// Creates the subfolders if they are missing, and gives a new folder its version marker.
    pub fn prepare(&self) -> Result<()> {
        let version = self.check_version()?;
        fs::create_dir_all(self.journal())?;
        fs::create_dir_all(self.indices())?;
        if version.is_none() { self.mark_current_version() } else { Ok(()) }
    }

    /// Raises the version marker to [`VERSION`]. This must precede any write in that format, so
    /// that an earlier release refuses the folder and does not misread it.
    pub fn mark_current_version(&self) -> Result<()> {
        if self.check_version()? != Some(VERSION) {
            durable::replace(&self.root, DATA_FOLDER_MARKER, format!("{VERSION}\n").as_bytes())?;
        }
        Ok(())
    }

    /// Reads the catalogue's last checkpoint, which is empty in a new data folder.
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

    /// Returns the paths of the catalogue's checkpoint file and of its copy.
    pub fn catalogue_files(&self) -> [PathBuf; 2] {
        CATALOGUE_FILES.map(|name| self.root.join(name))
    }

    /// Returns the [`Self::catalogue_files`] that fail their checksum.
    pub fn damaged_catalogue_files(&self) -> Vec<PathBuf> {
        let is_damaged =
            |path: &PathBuf| matches!(read_checkpoint(path), Err(FormatError::Damaged(_)));
        self.catalogue_files().into_iter().filter(is_damaged).collect()
    }

    /// Replaces the catalogue's checkpoint atomically and durably.
    pub fn write_catalogue(&self, checkpoint: &CatalogueCheckpoint) -> io::Result<()> {
        let body = checkpoint.encode_to_vec();
        let bytes = [&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat();
        CATALOGUE_FILES.iter().try_for_each(|name| durable::replace(&self.root, name, &bytes))
    }
}

/// Returns the id of the index in `index_folder`. This is the inverse of [`Layout::index`].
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
