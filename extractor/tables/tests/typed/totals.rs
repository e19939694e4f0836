//! Tests that totals are not counted again, and that rows which resemble them are.

use crate::csv;

/// Asserts the sum of column `n`, and that the doubts contain `doubt` or are as empty as it is.
/// Vertical bars separate the lines of `text`.
#[track_caller]
fn check(text: &str, sum: f64, doubt: &str) {
    let table = csv(&text.replace('|', "\n"));
    let actual: f64 = table.rows.iter().filter_map(|row| row["n"].as_f64()).sum();
    let doubts = table.doubts();
    assert_eq!(actual, sum, "{text}");
    assert!(doubts.contains(doubt) && doubts.is_empty() == doubt.is_empty(), "{text}: {doubts}");
}

#[test]
fn a_total_is_left_out_above_or_below_its_rows() {
    let labels = "Total|All regions|Overall|Alle Regionen|Gesamtkosten|ИТОГО|Toutes régions|合計|";
    for label in labels.split('|') {
        check(&format!("k,n|a,10|b,20|c,35|{label},65"), 65.0, "");
        check(&format!("k,n|{label},65|a,10|b,20|c,35"), 65.0, "");
    }
    check("k,n|Total,65|a,10|b,20|c,35|Total,65", 65.0, "");
}

#[test]
fn subtotals_are_left_out_at_every_level() {
    check("k,n|Total,70|East total,30|a,10|b,20|West total,40|c,15|d,25", 70.0, "");
    check("k,n|Total,70|a,10|b,20|Subtotal,30|c,15|d,25|Subtotal,40", 70.0, "");
    check("k,n|East total,30|a,30|West total,40|c,40", 70.0, "");
    check("r,k,n|East,a,30|East total,,30|West,c,40|West total,,40|Total,,70", 70.0, "");
    check("r,k,n|East,a,10|East,b,20|East,,30|West,c,15|West,d,25|West,,40", 70.0, "");
    check("r,k,n|East,,30|,a,10|,b,20|West,,40|,c,15|,d,25", 70.0, "");
    check("r,k,n|A,Total,30|A,men,10|A,women,20|B,Total,41|B,men,15|B,women,26", 71.0, "");
    let year = "a,10|b,20|Q1 total,30|c,15|d,25|Q2 total,40|Year total,70";
    check(&format!("k,n|{year}|{year}|Grand total,140"), 140.0, "");
}

#[test]
fn a_row_that_sums_the_others_under_any_name_is_doubted() {
    check("k,n|a,10|b,20|c,35|Norway,65", 65.0, "left out as their total: `Norway` (line 5)");
    check("k,n|Norway,65|a,10|b,20|c,35", 65.0, "left out as their total: `Norway` (line 2)");
    check("k,n|a,10|b,20|c,30|d,60", 120.0, "is a row: `d` (line 5)");
    check("k,n|a,10|b,25|c,35", 70.0, "");
    check("k,c,n|Ann,Oslo,10|Bob,Rome,25|Cy,,35", 70.0, "");
    check("day,n|2024-01-01,10|2024-01-02,20|2024-01-03,35|2024-01-04,65", 130.0, "");
}

#[test]
fn rows_that_head_their_groups_are_subtotals() {
    let groups = "East,30|a,10|b,20|West,47|c,15|d,32";
    for rows in [groups.to_owned(), format!("{groups}|Total,77"), format!("Total,77|{groups}")] {
        check(&format!("k,n|{rows}"), 77.0, "`East`");
    }
    check("k,n|a,30|b,10|c,20|d,47|e,15|f,31", 153.0, "");
    check("k,n|a,5|b,5|c,7|d,7", 24.0, "");
}

#[test]
fn a_supplier_named_total_is_a_row() {
    for rows in ["Shell,100|Esso,200|Total,170", "Total,170|Shell,100|Esso,200"] {
        check(&format!("k,n|{rows}"), 470.0, "is a row: `Total`");
        check(&format!("k,n|{rows}|Grand total,470"), 470.0, "is a row: `Total`");
    }
    check("day,k,n|2024-01-01,Shell,100|2024-01-02,Esso,200|2024-01-03,Total,170", 470.0, "");
    check("k,n|Up,5|Heat,9|All Saints,7", 21.0, "");
}

#[test]
fn a_total_that_does_not_add_up_is_left_out_with_a_doubt() {
    for last in ["Total,301", "Grand total,350", "Total:,350"] {
        check(&format!("k,n|a,100|b,200|{last}"), 300.0, "do not add up");
    }
    check("k,c,n|a,x,100|b,y,200|Total,,350", 300.0, "do not add up");
    check("k,n|a,100|b,200|Total,300|Average,150", 300.0, "");
}
