//! Tests that hits in documents are cited by page, cell or sheet.
//!
//! The details of each format are tested next to its reader.

use std::fs;
use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::{McpSession, Node, ProcessOutput, RunCommand, wait_for};

/// Builds a PDF with one page for each text. An empty text gives a page with only an image.
fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    for text in pages {
        let drawing = match *text {
            "" => "500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI".to_owned(),
            _ => format!("BT /F 12 Tf 72 700 Td ({text}) Tj ET"),
        };
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>\
             /Contents {} 0 R>>",
            objects.len() + 2
        ));
        objects.push(format!("<</Length {}>>\nstream\n{drawing}\nendstream", drawing.len()));
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = "0000000000 65535 f \n".to_owned();
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    let start = file.len();
    format!(
        "{file}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\n\
         startxref\n{start}\n%%EOF\n"
    )
    .into_bytes()
}

/// Builds an OpenDocument spreadsheet from the XML of its sheets.
fn spreadsheet(body: &str) -> Vec<u8> {
    let namespaces = ["office", "table", "text"]
        .map(|name| format!(r#" xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#));
    let content = format!(
        "<office:document-content{}><office:body><office:spreadsheet>{body}\
         </office:spreadsheet></office:body></office:document-content>",
        namespaces.concat()
    );
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    for (name, text) in [("mimetype", kind), ("content.xml", &content)] {
        zip.start_file(name, stored).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Builds the XML of one sheet from comma-separated rows.
fn sheet(name: &str, rows: &[&str]) -> String {
    let cell = |text: &str| {
        format!(
            "<table:table-cell office:value-type=\"string\">\
             <text:p>{text}</text:p></table:table-cell>"
        )
    };
    let row = |row: &&str| {
        format!(
            "<table:table-row>{}</table:table-row>",
            row.split(',').map(cell).collect::<String>()
        )
    };
    let rows: String = rows.iter().map(row).collect();
    format!(r#"<table:table table:name="{name}">{rows}</table:table>"#)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Starts a node, and has it index and watch a folder with `files` and one healthy note.
fn indexed(files: &[(&str, &[u8])]) -> (Node, ProcessOutput) {
    let node = Node::insecure();
    let folder = node.scratch.tree("desk", &[("fine.md", "# Fine\n")]);
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    let run = node.autoindex(&folder, "desk").arg("--watch").run();
    (node, run)
}

/// Calls a tool and returns its first hit. The node waits only a second for an edit to be indexed,
/// so the call is retried while the reply is marked `behind`.
#[track_caller]
fn first_hit(node: &Node, tool: &str, request: Value) -> Value {
    wait_for("a reply that is not behind", || {
        let (status, reply) = node.call("POST", &format!("/desk-*/_{tool}"), &request.to_string());
        assert_eq!(status, 200, "{reply}");
        (reply["indices"][0]["behind"] != true).then(|| reply["hits"][0].clone())
    })
}

fn ask(node: &Node, tool: &str, arguments: Value) -> String {
    let answer =
        McpSession::connect(&mut node.xerj(&["mcp"])).call(&format!("xerj_{tool}"), arguments);
    answer.unwrap_or_else(|refusal| refusal)
}

#[test]
fn pdf_is_cited_by_page_even_when_renamed_or_compressed() {
    let manual = pdf(&["Open the hatch", "Trim the lantern wick", "Close it"]);
    let compressed = gzip(&manual);
    let (node, run) = indexed(&[("a.pdf", &manual), ("b.bin", &manual), ("c.pdf.gz", &compressed)]);
    run.exits(0);
    for path in ["a.pdf", "b.bin", "c.pdf.gz"] {
        assert_eq!(first_hit(&node, "find", json!({"query": "wick", "path": path}))["page"], 2);
    }
    assert_eq!(node.matches("desk-docs", json!({"term": {"ax_format": "pdf"}})).len(), 3);
    let search = json!({"query": {"match": {"body": "wick"}}, "fields": ["_passage"]});
    let hit = &node.search("desk-docs", &search)["hits"]["hits"][0];
    assert_eq!(hit["fields"]["_passage"][0]["page"], 2, "{hit}");

    let grepped = ask(&node, "grep", json!({"pattern": "w.ck", "path": "a.pdf"}));
    assert!(grepped.starts_with("a.pdf:3  page 2  Trim the lantern wick\n"), "{grepped}");
    let page = ask(&node, "read", json!({"path": "a.pdf", "page": 3}));
    assert_eq!(page, "a.pdf:5-5  page 3\n5  Close it");
    let whole = ask(&node, "read", json!({"path": "a.pdf"}));
    assert!(whole.contains("hatch\n2\n-- page 2\n3  Trim"), "{whole}");
    assert!(ask(&node, "read", json!({"path": "a.pdf", "outline": true})).contains("3 pages"));
    assert!(ask(&node, "read", json!({"path": "a.pdf", "page": 4})).contains("with text is 3"));
    assert!(ask(&node, "read", json!({"path": "fine.md", "page": 1})).contains("has no pages"));

    fs::write(node.scratch.path("desk/a.pdf"), pdf(&["The wick comes first now"])).unwrap();
    assert_eq!(first_hit(&node, "find", json!({"query": "wick", "path": "a.pdf"}))["page"], 1);
}

#[test]
fn html_is_found_by_its_words_and_grepped_as_written() {
    let page = "<html><head><title>Menu</title>\n<script>var hidden = 1</script></head>\n\n\
                <body><h1>Drinks</h1>\n\
                <p class=\"price\">Caf&eacute; <b>crème</b></p></body></html>\n";
    let (node, run) = indexed(&[("menu.html", page.as_bytes())]);
    run.exits(0);
    let hit = first_hit(&node, "find", json!({"query": "café"}));
    assert_eq!((&hit["end_line"], &hit["symbol"]), (&json!(5), &json!("Drinks")), "{hit}");
    assert!(hit["text"].as_str().unwrap().contains("Café crème"), "{hit}");
    assert_eq!(node.matches("desk-docs", json!({"match": {"body": "hidden price"}})), [""; 0]);
    assert_eq!(node.matches("desk-docs", json!({"match": {"title": "menu"}})), ["menu.html"]);
    assert_eq!(first_hit(&node, "grep", json!({"pattern": "var hidden"}))["line"], 2);
    assert_eq!(first_hit(&node, "read", json!({"path": "menu.html"}))["text"], page.trim_end());
}

#[test]
fn a_notebook_has_definitions_and_callers_by_cell() {
    let code = |source: &str| json!({"cell_type": "code", "source": source, "outputs": []});
    let cells = [
        json!({"cell_type": "markdown", "source": "# Tides\nWe def not(code)"}),
        code("%matplotlib inline\ndef high_water(day):\n    return day * 2"),
        code("print(high_water(3))"),
    ];
    let metadata = json!({"language_info": {"name": "python", "file_extension": ".py"}});
    let notebook = json!({"cells": cells, "metadata": metadata, "nbformat": 4}).to_string();
    let (node, run) = indexed(&[("tides.ipynb", notebook.as_bytes())]);
    run.exits(0);
    let hit = first_hit(&node, "def", json!({"name": "high_water"}));
    assert_eq!(hit["cell"], 2, "{hit}");
    assert_eq!(hit["text"], "def high_water(day):\n    return day * 2");
    let caller =
        first_hit(&node, "references", json!({"name": "high_water", "relation": "callers"}));
    assert_eq!((&caller["cell"], &caller["text"]), (&json!(3), &json!("print(high_water(3))")));
}

#[test]
fn a_workbook_is_cited_by_sheet_and_row() {
    let sheets = sheet("Ports", &["name,land", "Bergen,Norway"])
        + &sheet("Ships", &["name,port", "Kestrel,Bergen", "", "Osprey,Cadiz"]);
    let (node, run) = indexed(&[("fleet.ods", &spreadsheet(&sheets))]);
    run.exits(0);
    let grepped = ask(&node, "grep", json!({"pattern": "Osprey"}));
    assert!(grepped.contains("  sheet Ships, row 4  Osprey\tCadiz"), "{grepped}");
    assert!(ask(&node, "find", json!({"query": "kestrel"})).contains("sheet Ships, rows 1-4"));
    assert_eq!(first_hit(&node, "read", json!({"path": "fleet.ods", "page": 2}))["sheet"], "Ships");
}

#[test]
fn attachment_is_cited_by_name_and_page() {
    let mail = [
        b"From: ana@example.com\nTo: bo@example.com\nSubject: =?utf-8?q?D=C3=A9part?=\n\
          Date: Mon, 4 Mar 2024 10:00:00 +0000\nMIME-Version: 1.0\n\
          Content-Type: multipart/mixed; boundary=cut\n\n\
          --cut\nContent-Type: text/plain\n\nSee inside.\n\
          --cut\nContent-Type: application/pdf\n\
          Content-Disposition: attachment; filename=plan.pdf\n\n"
            .as_slice(),
        &pdf(&["Cover", "We sail at dawn"]),
        b"\n--cut--\n",
    ];
    let (node, run) = indexed(&[("note.eml", &mail.concat())]);
    run.exits(0);
    assert!(ask(&node, "grep", json!({"pattern": "dawn"})).contains("plan.pdf, page 2"));
    assert_eq!(node.matches("desk-docs", json!({"match": {"title": "départ"}})), ["note.eml"]);
}

#[test]
fn open_sqlite_database_is_reindexed_after_writes() {
    let (node, run) = indexed(&[]);
    run.exits(0);
    let database = rusqlite::Connection::open(node.scratch.path("desk/log.db")).unwrap();
    database.execute_batch("pragma journal_mode = wal; create table sightings (bird)").unwrap();
    for (row, bird) in (1..).zip(["curlew", "dunlin"]) {
        database.execute("insert into sightings values (?)", [bird]).unwrap();
        let hit = first_hit(&node, "grep", json!({"pattern": bird}));
        assert_eq!((&hit["sheet"], &hit["row"]), (&json!("sightings"), &json!(row)), "{hit}");
    }
}

#[test]
fn truncated_or_scanned_pdf_is_partly_indexed_and_reported() {
    let whole = pdf(&["Open the hatch", "Close it"]);
    let end = whole.windows(5).position(|bytes| bytes == b"Close").unwrap();
    let (node, run) =
        indexed(&[("cut.pdf", &whole[..end]), ("scan.pdf", &pdf(&["Cover", "", "", "", ""]))]);
    let stderr = run.exits(3).stderr;
    assert!(
        stderr.contains("junk: cut.pdf: it is damaged")
            && stderr.contains("junk: scan.pdf: it is a scan"),
        "{stderr}"
    );
    assert_eq!(first_hit(&node, "grep", json!({"pattern": "hatch"}))["page"], 1);
}

#[test]
fn text_that_only_resembles_a_document_is_grepped_as_written() {
    let files: [(&str, &[u8]); 3] = [
        ("a.txt", b"From: a@x\nTo: b@x\nSubject: Hi {{ name }}\nReply-To: needle@x\n\nHello\n"),
        ("b.txt", b"%PDF-1.4 is how a needle starts\n"),
        ("c.ipynb", b"{\"cells\": [\n<<<<<<< needle\n"),
    ];
    let (node, run) = indexed(&files);
    assert!(run.exits(3).stderr.contains("junk: c.ipynb: it is damaged"));
    for (path, line) in [("a.txt", 4), ("b.txt", 1), ("c.ipynb", 2)] {
        assert_eq!(
            first_hit(&node, "grep", json!({"pattern": "needle", "path": path}))["line"],
            line
        );
    }
}

#[test]
fn gzipped_text_is_decompressed_and_indexed() {
    let code = gzip(b"def unpack():\n    pass\n");
    let (node, run) = indexed(&[("old.py.gz", &code), ("photo.png.gz", &gzip(b"\x89PNG\0\0\0"))]);
    run.exits(0);
    assert_eq!(node.definitions("desk-docs", "unpack"), ["old.py.gz:1"]);
    assert_eq!(node.paths("desk-docs"), ["fine.md", "old.py.gz"]);
}

#[test]
fn unreadable_files_are_listed_with_reasons() {
    let whole = spreadsheet(&sheet("Ports", &["name", "Bergen"]));
    let log =
        gzip(&(0..9000).map(|line| format!("line {line}\n")).collect::<String>().into_bytes());
    let bomb = gzip(&gzip_of_padding());
    let files: [(&str, &[u8]); 5] = [
        ("cut.log.gz", &log[..log.len() / 2]),
        ("cut.ods", &whole[..whole.len() / 2]),
        ("nested.gz", &bomb),
        ("padding.txt.gz", &gzip_of_padding()),
        ("scan.pdf", &pdf(&["", ""])),
    ];
    let (node, run) = indexed(&files);
    let stderr = run.exits(3).stderr;
    for line in [
        "junk: cut.log.gz: it is damaged",
        "junk: cut.ods: it is damaged",
        "junk: padding.txt.gz: it is past a limit",
        "junk: scan.pdf: it has no text",
    ] {
        assert!(stderr.contains(line), "{stderr}");
    }
    assert_eq!(node.paths("desk-docs"), ["fine.md"]);
    let answer = ask(&node, "find", json!({"query": "Bergen"}));
    assert!(answer.contains("4 unreadable files not searched"), "{answer}");

    fs::write(node.scratch.path("desk/cut.ods"), whole).unwrap();
    assert_eq!(first_hit(&node, "find", json!({"query": "Bergen"}))["path"], "cut.ods");
}

/// Returns about 100 KB of gzip data that expands to 100 MB of line feeds.
fn gzip_of_padding() -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&[b'\n'; 1 << 20]).unwrap();
    encoder.finish().unwrap().repeat(100)
}
