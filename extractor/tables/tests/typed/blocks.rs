//! Tests tables that stand side by side or one below another, and their titles.

use crate::csv;

/// Describes each table as its title, its columns and its number of rows. Vertical bars separate
/// the lines of `text`.
fn tables(text: &str) -> Vec<String> {
    let describe = |table: &xerj_tables::Table| {
        let names: Vec<_> = table.columns.iter().map(|column| column.name.as_str()).collect();
        format!("{}: {} x{}", table.title, names.join(" "), table.row_count)
    };
    csv(&text.replace('|', "\n")).survey.tables.iter().map(describe).collect()
}

#[test]
fn blocks_with_the_same_header_are_tables_with_their_titles() {
    for text in [
        "2023|k,n|a,5|b,7||2024|k,n|a,6",
        "2023|k,n|a,5|b,7|2024|k,n|a,6",
        "Sales|2023||k,n|a,5|b,7|Total,12|Source: us|||2024||k,n|a,6",
    ] {
        assert_eq!(tables(text), ["2023: k n x2", "2024: k n x1"], "{text}");
    }
    let labeled = tables("Year,2023|k,n|a,5|b,7||Year,2024|k,n|a,6");
    assert_eq!(labeled, ["Year 2023: k n x2", "Year 2024: k n x1"]);
    assert_eq!(tables("k,2023|a,5|b,7||k,2024|a,6|b,9"), [": k 2023 x2", ": k 2024 x2"]);
    let cornered = tables("2023,n|a,5|b,7||2024,n|a,6");
    assert_eq!(cornered, ["2023: column_1 n x2", "2024: column_1 n x1"]);
    assert_eq!(tables("Red|k,v|a,b|c,d||Blue|k,v|e,g"), ["Red: k v x2", "Blue: k v x1"]);
}

#[test]
fn the_pages_of_a_report_are_one_table() {
    assert_eq!(tables("Sales|k,n|a,5|b,7||Sales|Page 2|k,n|c,6"), ["Sales: k n x3"]);
    assert_eq!(tables("k,n|a,5|b|k,n|c,6"), [": k n x3"]);
    assert_eq!(tables("Acme|Sales|Exported: today||k,n|a,5"), ["Acme / Sales: k n x1"]);
}

#[test]
fn blocks_past_the_limit_keep_their_rows() {
    let file = csv(&(0..300).map(|day| format!("Day {day}\nk,n\na,5\n\n")).collect::<String>());
    assert_eq!(file.rows.len(), 300);
    assert!(file.doubts().contains("too many blocks"));
}

#[test]
fn tables_side_by_side_are_separate() {
    let text = "In,n,,Out,n|pay,30,,rent,9|tip,5,,food,3|Total,35,,car,2|,,,gym,4|,,,Total,18";
    assert_eq!(tables(text), [": in n x2", ": out n x4"]);
    let adjacent = "In,n,Out,n|pay,30,rent,9|tip,5,food,3|Total,35,car,2|,,gym,4|,,Total,18";
    assert_eq!(tables(adjacent), tables(text));
    let years = tables("2023,,,2024|k,n,,k,n|a,5,,a,6|b,7,,b,8");
    assert_eq!(years, ["2023: k n x2", "2024: k n x2"]);
    assert_eq!(tables("k,n,,p,q|a,5,,x,6|b,7,,y,8|c,9"), [": k n x3", ": p q x2"]);
}

#[test]
fn an_empty_column_alone_does_not_divide_a_table() {
    assert_eq!(tables("k,n,,p,q|a,5,,x,6|b,7,,y,8|Total,12,,,14"), [": k n p q x2"]);
    assert_eq!(tables("k,p,q,,p,q|a,5,6,,7,9|b,4,3,,8,2"), [": k p q p_2 q_2 x2"]);
}
