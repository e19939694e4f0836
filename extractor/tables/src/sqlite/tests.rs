//! Tests the SQLite reader on real database files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use rusqlite::Connection;
use tempfile::TempDir;
use xerj_input::{Input, Result, Unreadable};

/// A temporary database whose writing connection is still open.
struct TestDatabase {
    writer: Connection,
    path: PathBuf,
    folder: TempDir,
}

impl TestDatabase {
    fn new(sql: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("100% a?.db");
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
        Self { writer, path, folder }
    }

    /// Returns the lines, each prefixed with its row number, and the omissions. This also asserts
    /// that reading changes no file.
    fn read(&self) -> Result<(Vec<String>, Vec<String>)> {
        let before = self.files();
        let scratch = TempDir::new().unwrap();
        let file = File::open(&self.path).unwrap();
        let stored = (&file, file.metadata().unwrap().len(), self.path.as_path());
        let input = Input::from_file("a", stored, scratch.path(), &|| ())?;
        let mut lines = Vec::new();
        let omissions = crate::detect(&input).unwrap().lines(&input, &mut |line| {
            lines.push(format!("{} {}", line.row, line.text));
            Ok(())
        });
        assert!(self.files() == before && fs::read_dir(&scratch).unwrap().next().is_none());
        Ok((lines, omissions?))
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

#[test]
fn ordinary_tables_are_sheets() {
    let database = TestDatabase::new(
        r#"CREATE TABLE "a ""b" (id INTEGER PRIMARY KEY AUTOINCREMENT, rowid, photo,
            twice AS (id * 2));
        INSERT INTO "a ""b" VALUES (7, 1.5, x'00'), (9, 'é', x'01');
        CREATE TABLE keyed (k PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed VALUES ('x');
        CREATE TABLE low (n INTEGER PRIMARY KEY); INSERT INTO low VALUES (0), (1);
        CREATE VIEW seen AS SELECT * FROM low; CREATE VIRTUAL TABLE words USING fts5(w);"#,
    );
    let (lines, omissions) = database.read().unwrap();
    assert_eq!(
        lines.join("|"),
        "0 a \"b|0 id\trowid\tphoto\ttwice|7 7\t1.5\t\t14|9 9\té\t\t18|\
         0 keyed|0 k|1 x|0 low|0 n|1 0|2 1"
    );
    assert_eq!(omissions, ["BLOB values are left out", "virtual tables are left out: words"]);
}

#[test]
fn rows_in_the_log_are_read_without_touching_it() {
    let mut database = TestDatabase::new(
        "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (5)",
    );
    assert_eq!(database.files().len(), 3);
    assert_eq!(database.read().unwrap().0, ["0 t", "0 a", "1 5"]);
    database.writer = Connection::open_in_memory().unwrap();
    assert_eq!(database.files().len(), 1);
    assert_eq!(database.read().unwrap().0, ["0 t", "0 a", "1 5"]);
}

#[test]
fn a_writer_is_not_waited_for() {
    let database =
        TestDatabase::new("CREATE TABLE t (a); BEGIN EXCLUSIVE; INSERT INTO t VALUES (5)");
    assert_eq!(database.read().unwrap().0, ["0 t", "0 a"]);
}

#[test]
fn generated_values_are_bounded() {
    let with_generated_column = |value| {
        TestDatabase::new(&format!(
            "CREATE TABLE t (a); INSERT INTO t VALUES (1); ALTER TABLE t ADD b AS ({value})"
        ))
    };
    let (_, omissions) = with_generated_column("hex(zeroblob(a * 3000000))").read().unwrap();
    assert_eq!(omissions, ["values of over 4 MB are left out"]);
    let huge = with_generated_column("hex(zeroblob(a * 400000000))");
    assert!(matches!(huge.read(), Err(Unreadable::TooLarge(_))));
}

#[test]
fn a_truncated_database_is_damaged() {
    let database =
        TestDatabase::new("CREATE TABLE t (a); INSERT INTO t VALUES (hex(zeroblob(20000)))");
    for length in [9000, 50] {
        File::options().write(true).open(&database.path).unwrap().set_len(length).unwrap();
        assert!(matches!(database.read(), Err(Unreadable::Damaged(_))));
    }
}

#[test]
fn a_database_that_ends_within_a_page_or_has_no_header_is_damaged() {
    let database = TestDatabase::new("create table t (n); insert into t values (1), (2)");
    let whole = fs::read(&database.path).unwrap();
    fs::write(&database.path, &whole[..whole.len() - 3]).unwrap();
    assert!(matches!(database.read(), Err(Unreadable::Damaged(_))));
    let input = Input::from_bytes("a.sqlite", &whole[16..]).unwrap();
    let read = crate::detect(&input).unwrap().lines(&input, &mut |_| Ok(()));
    assert!(read.unwrap_err().to_string().contains("encrypted"));
}
