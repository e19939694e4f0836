//! Tests the detection and parsing of CSV and TSV.

use serde_json::json;

use crate::{csv, format, read};

const CLEAN: &str = "city,amount,day\nZürich,1200.5,2024-03-15\nOslo,80.25,2024-04-01\n";

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let rows = [
        json!({"city": "Zürich", "amount": 1200.5, "day": "2024-03-15"}),
        json!({"city": "Oslo", "amount": 80.25, "day": "2024-04-01"}),
    ];
    let german = b"City;Amount;Day\nZ\xfcrich;1.200,50;15.03.2024\nOslo;80,25;01.04.2024\n";
    let spaced = "city, amount, day\n\"Zürich\" , \"1,200.50\", 3/15/2024\nOslo, 80.25, 4/1/2024";
    let saved: [(&str, Vec<u8>); 13] = [
        ("a.csv", CLEAN.into()),
        ("a.CSV", format!("\u{feff}{}\u{1a}", CLEAN.replace('\n', "\r\n")).into()),
        ("a.csv", CLEAN.replace('\n', ",\r").into()),
        ("a.csv", CLEAN.replace('\n', "\r\r\n").into()),
        ("a.csv", CLEAN.replace(',', "|").into()),
        ("a.csv", CLEAN.replace("Oslo", "Oslo\0\0").into()),
        ("a.csv", format!("sep=^\n{}", CLEAN.replace(',', "^")).into()),
        ("a.csv", german.into()),
        ("a.csv", spaced.into()),
        ("a.tsv", CLEAN.into()),
        ("a.txt", utf16(&CLEAN.replace(',', "\t"))),
        ("a.xls", CLEAN.into()),
        ("export", CLEAN.into()),
    ];
    for (name, bytes) in saved {
        let table = read(name, &bytes);
        assert_eq!(table.rows, rows, "{}", String::from_utf8_lossy(&bytes));
        table.assert_remark(&[]);
    }
}

#[test]
fn a_row_has_the_line_on_which_it_starts() {
    for end in ["\n", "\r\n", "\r"] {
        let table = csv(&"name,n\n\n\"a\n\nb\",1\n\n\nc,2\nd\ne,3\n".replace('\n', end));
        assert_eq!(table.lines, [3, 8, 9, 10]);
        assert_eq!(table.column("name"), json!(["a\n\nb", "c", "d", "e"]));
    }
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    let table = csv("name,n\n\"open,1\n\"Al\" Smith,2\n\"c, d\",3\n5\" nail,4\n\"last,5\n");
    assert_eq!(table.column("n"), json!([1, 2, 3, 4, 5]));
    assert_eq!(table.column("name")[1], "\"Al\" Smith");
    table.assert_remark(&["`\"open` (line 2) and 1 more"]);
    csv("name,n\n\"a,1\nb,2\nc\",3\nd,4\n").assert_remark(&["look like rows", "line 2"]);
}

#[test]
fn an_oversized_row_is_skipped_alone() {
    let table = csv(&format!("name,n\na,1\nb,2\n{},3\nd,4\n", "x".repeat(5 << 20)));
    assert_eq!(table.lines, [2, 3, 5]);
    table.assert_remark(&["4 MB", "line 4"]);
}

#[test]
fn commas_in_values_are_not_taken_for_the_separator() {
    assert_eq!(csv("amount\n12,5\n7,25\n").column("amount"), json!([12.5, 7.25]));
    assert_eq!(csv("# x y\n1,5\n2,7\n").column("column_2"), json!([5, 7]));
    assert_eq!(csv("a;1,5\nb;2,5\n").column("column_2"), json!([1.5, 2.5]));
    assert_eq!(csv("n,tags\n1,a;b;c\n2,d;e;f\n").column("n"), json!([1, 2]));
    assert_eq!(csv("name\nAda\nDoe, J\nBob\nCy\n").rows.len(), 4);
}

#[test]
fn prose_logs_and_code_are_not_tables() {
    for (name, text) in [
        ("a.txt", "Well, we met\nThen, we left\nSo, that is all\n"),
        (
            "a.txt",
            "2024-03-15 10:00:00,123 a\n2024-03-15 10:00:01,456 b\n2024-03-15 10:00:02,789 c\n",
        ),
        ("Makefile", "all:\tone\nb:\t1\nc:\t2\n"),
        ("script", "f(a, b)\nf(c, 1)\nf(d, 2)\n"),
        ("a.log", CLEAN),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"),
    ] {
        assert_eq!(format(name, text), None, "{text}");
    }
}
