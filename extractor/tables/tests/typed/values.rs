//! Tests the inference of column types, and the conversion of numbers, dates and booleans.

use serde_json::{Value, json};
use xerj_tables::{ColumnType, Conventions, DateOrder, DecimalMark};

use crate::{ParsedFile, csv, read_with};

/// Reads a table whose column `v` has these values, which are separated by vertical bars.
fn column_with(values: &str, conventions: Conventions) -> ParsedFile {
    let rows: String = values.split('|').map(|value| format!("x\t{value}\n")).collect();
    read_with("a.tsv", format!("k\tv\n{rows}"), conventions)
}

/// Asserts that `values` convert to `expected`, and that the remarks contain the given phrases.
#[track_caller]
fn check(values: &str, expected: Value, remark: &[&str]) {
    let table = column_with(values, Conventions::default());
    assert_eq!(table.column("v"), expected, "{values}");
    table.assert_remark(remark);
}

#[test]
fn numbers_are_read_in_the_format_of_their_column() {
    check("1.234,5|1.234|-0,5", json!([1234.5, 1234.0, -0.5]), &[]);
    check("1,234.5|1,234|.5|12,34,567", json!([1234.5, 1234.0, 0.5, 1234567.0]), &[]);
    check("1\u{a0}234,5|1 000|1'000|1,125", json!([1234.5, 1000.0, 1000.0, 1.125]), &[]);
    check("1.234.567|1.234", json!([1234567, 1234]), &[]);
    check("(5)|\u{2212}6|7-|+8|  9 |１２|12.0", json!([-5, -6, -7, 8, 9, 12, 12]), &[]);
    check("$1,200.50|-$3|($4.00)|5", json!([1200.5, -3.0, -4.0, 5.0]), &[]);
    check("12,50 €|3,- €", json!([12.5, 3.0]), &[]);
    check("1.5E+3|2e-2|1.250e1", json!([1500.0, 0.02, 12.5]), &[]);
    check("0.1234567890123456789|3", json!([0.12345678901234568, 3.0]), &[]);
    check("1|n/a|-|NULL|NaN||2", json!([1, null, null, null, null, null, 2]), &[]);
    check("12 kg|3 kg", json!([12, 3]), &[]);
    check("12%|1.1 %|-200%", json!([0.12, 0.011, -2.0]), &[]);
    check("12%|50%", json!([0.12, 0.5]), &[]);
}

#[test]
fn identifiers_stay_as_they_are_written() {
    for values in [
        "12345|00501",
        "1|12345678901234567890",
        "+4915112345678|+4722334455",
        "192.168.100.200|172.116.254.101",
        "1.2.10|1.2.11",
        "12E345|77E123",
        "100|200|300|A17|B22",
        "NA|NO|SE",
        "Mar 15 10:30:00|Mar 16 11:00:00",
    ] {
        check(values, values.split('|').collect(), &[]);
    }
    let table = csv("version,zip,id\n1.10,10115,=\"007\"\n1.1,20095,8\n");
    assert_eq!(table.rows[0], json!({"version": "1.10", "zip": "10115", "id": "007"}));
}

#[test]
fn a_value_that_does_not_fit_is_kept_and_reported() {
    check(
        "1|about 2|3|#DIV/0!|5",
        json!([1, "about 2", 3, "#DIV/0!", 5]),
        &["column `v`", "`about 2` (line 3) and 1 more"],
    );
    check("$1|$2|€3", json!([1, 2, "€3"]), &["`€3`"]);
    check("1.5|2.5|3,5", json!([1.5, 2.5, "3,5"]), &["`3,5`"]);
    check(
        "2024-02-28|2024-02-30|2024-03-01",
        json!(["2024-02-28", "2024-02-30", "2024-03-01"]),
        &["line 3"],
    );
    let late = format!("{}0.5", "1|".repeat(5000));
    let table = column_with(&late, Conventions::default());
    assert_eq!(table.survey.tables[0].columns[1].kind, ColumnType::Double);
    assert_eq!(table.survey.tables[0].columns[1].examples, ["1.0"]);
}

#[test]
fn ambiguous_words_are_booleans_only_as_a_pair() {
    check("TRUE|false", json!([true, false]), &[]);
    check("Yes|no|n/a", json!([true, false, null]), &[]);
    check("yes|no|maybe", json!(["yes", "no", "maybe"]), &[]);
    check("F|F", json!(["F", "F"]), &[]);
}

#[test]
fn dates_become_iso_8601() {
    let days = "2024-03-15|2024/3/15|15.03.2024|15. März 2024|15 Mar 2024|March 15th, 2024|\
                15MAR2024|Fri, 15 Mar 2024|2024年3月15日|15 de marzo de 2024|2024-03-15 00:00:00";
    check(days, days.split('|').map(|_| "2024-03-15").collect(), &[]);
    let times = "2024-03-15 14:30|3/15/2024 2:30 PM|20240315T143000|March 15, 2024 at 2:30pm";
    check(times, times.split('|').map(|_| "2024-03-15T14:30:00").collect(), &[]);
    let zoned = "2024-03-15T14:30:00Z|2024-03-15 20:00:00+05:30|15/Mar/2024:09:30:00 -0500|\
                 2024-03-15 15:30 CET|2024-03-15 14:30:00.000+00|\
                 2024-03-15T15:30+01:00[Europe/Oslo]";
    check(zoned, zoned.split('|').map(|_| "2024-03-15T14:30:00Z").collect(), &[]);
    check("1/13/2024 12:05 AM", json!(["2024-01-13T00:05:00"]), &[]);
    check("01/02/2024|13/02/2024", json!(["2024-02-01", "2024-02-13"]), &[]);
    check("15-Mar-24|1-Apr-99", json!(["2024-03-15", "1999-04-01"]), &["1935 to 2034"]);
}

#[test]
fn ambiguous_values_are_not_guessed_silently() {
    let ambiguous = "01/02/2024|03/04/2024";
    check(
        ambiguous,
        ambiguous.split('|').collect(),
        &["column `v`", "`01/02/2024` (line 2)", "date_order"],
    );
    check("01.02.2024", json!(["2024-02-01"]), &["assumed", "date_order"]);
    check("24/03/15", json!(["2015-03-24"]), &["year-first"]);
    check("1.234|5", json!([1.234, 5.0]), &["`1.234` (line 2)", "decimal_mark"]);
    check("1,234|5", json!([1234, 5]), &["`1,234` (line 2)", "decimal_mark"]);
    check("45366|45383", json!([45366, 45383]), &[]);
    csv("day,n\n45366,1\n45383,2\n").assert_remark(&["count of days"]);
    assert_eq!(csv("k;v\na;1.125\n").column("v"), json!([1.125]));
    assert_eq!(csv("k;v\na;1,125\n").column("v"), json!([1.125]));
}

#[test]
fn other_columns_and_then_the_settings_resolve_ambiguity() {
    let table = csv("a;b;c;d\n1.234;0,5;01/02/2024;01/13/2024\n");
    assert_eq!(table.rows, [json!({"a": 1234, "b": 0.5, "c": "2024-01-02", "d": "2024-01-13"})]);
    table.assert_remark(&[]);
    let date_order = Some(DateOrder::MonthFirst);
    let decimal_mark = Some(DecimalMark::Comma);
    for (values, expected) in [
        ("01/02/2024", json!(["2024-01-02"])),
        ("01/02/2024|13/02/2024", json!(["2024-02-01", "2024-02-13"])),
        ("1.234", json!([1234])),
        ("1.234|1.5", json!([1.234, 1.5])),
    ] {
        let table = column_with(values, Conventions { date_order, decimal_mark });
        assert_eq!(table.column("v"), expected);
        table.assert_remark(&[]);
    }
}

#[test]
fn outline_numbers_and_quoted_identifiers_stay_text() {
    check("1.1|1.2|1.10", json!(["1.1", "1.2", "1.10"]), &["kept as text"]);
    check("1.1|1.05|1.10", json!([1.1, 1.05, 1.1]), &[]);
    check("2.5|2.50", json!([2.5, 2.5]), &[]);
    assert_eq!(csv("section,k\n1.9,a\n1.10,b\n").column("section"), json!(["1.9", "1.10"]));
    let table = crate::read("a.json", r#"[{"sku": "123", "id": 4, "n": "5"}]"#);
    assert_eq!(table.rows, [json!({"sku": "123", "id": 4, "n": 5})]);
}

#[test]
fn points_group_the_thousands_of_money_between_semicolons() {
    let table = csv("Artikel;Preis\nSofa;1.299 €\nStuhl;89 €\n");
    assert_eq!(table.column("preis"), json!([1299, 89]));
    table.assert_remark(&[]);
    let table = csv("Artikel;Preis\nSofa;1.299\nBett;2.450\n");
    assert_eq!(table.column("preis"), json!([1299, 2450]));
    table.assert_remark(&["`1.299` (line 2)", "decimal_mark"]);
    assert_eq!(csv("k;v\na;1.299 €\nb;1.5 €\n").column("v"), json!([1.299, 1.5]));
    assert_eq!(csv("k,v\na,$3.299\nb,$3\n").column("v"), json!([3.299, 3.0]));
}

#[test]
fn the_century_of_a_short_year_suits_its_column() {
    let table = csv("born,day,due\n3/15/31,3/15/55,3/15/55\n2/29/00,3/15/31,3/15/99\n");
    assert_eq!(table.column("born"), json!(["1931-03-15", "2000-02-29"]));
    assert_eq!(table.column("day"), json!(["1955-03-15", "2031-03-15"]));
    assert_eq!(table.column("due"), json!(["2055-03-15", "1999-03-15"]));
}

#[test]
fn a_month_is_its_first_day() {
    let months = "Mar 2024|March, 2024|2024-03|2024/03|03/2024|3/2024|Mär. 2024|2024年3月|\
                  marzo de 2024|2024 Mar|2024M03|Mar-2024";
    check(months, months.split('|').map(|_| "2024-03-01").collect(), &[]);
    check("Mar-24|Apr '24", json!(["2024-03-01", "2024-04-01"]), &["two digits"]);
    check("2011-11|2011-12", json!(["2011-11-01", "2011-12-01"]), &[]);
    for others in ["2010-11|2011-12|2012-13", "2024-11|2024-12|2024-13", "4711-03", "Mar 24"] {
        check(others, others.split('|').collect(), &[]);
    }
    assert_eq!(csv("k,Jan 2024,Feb 2024\na,5,7\n").names(), ["k", "jan_2024", "feb_2024"]);
}
