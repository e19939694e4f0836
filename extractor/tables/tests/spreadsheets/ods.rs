//! Tests the OpenDocument spreadsheet reader.

use xerj_input::Unreadable;

use crate::{lines, zip};

/// Builds an ODS file whose only sheet has these rows.
fn ods(rows: &str) -> Vec<u8> {
    let styles = "<style name='T1'><text-properties text-position='super 58%'/></style>";
    let content =
        format!("<c>{styles}<spreadsheet><table name='S'>{rows}</table></spreadsheet></c>");
    zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("content.xml", &content),
    ])
}

#[test]
fn cells_have_their_saved_values_and_repeats() {
    let rows = "<table-row number-rows-repeated='2'><table-cell/></table-row>
        <table-header-rows><table-row number-rows-repeated='2'><covered-table-cell/>
          <table-cell number-columns-repeated='2'><p>a<s/>b</p></table-cell>
          <table-cell number-columns-repeated='999999999999'/></table-row></table-header-rows>
        <table-row>
          <table-cell value-type='currency' value='1200.5'><p>1.200,50 €</p></table-cell>
          <table-cell value-type='float' value='501'><p>00501</p></table-cell>
          <table-cell value-type='date' date-value='2024-03-15'><p>15.3.</p></table-cell>
          <table-cell value-type='time' time-value='PT36H00M05S'/>
          <table-cell value-type='boolean' boolean-value='true'><p>WAHR</p></table-cell>
          <table-cell value-type='float' value='0'><p>#DIV/0!</p></table-cell></table-row>
        <table-row number-rows-repeated='999999999999'><table-cell/></table-row>";
    let last = "5 1200.5,00501,2024-03-15,36:00:05,true,#DIV/0!";
    assert_eq!(lines(&ods(rows)).unwrap(), ["0 S", "3 ,a b,a b", "4 ,a b,a b", last]);
}

#[test]
fn repeats_of_values_are_limited() {
    for (rows, columns) in [(u64::MAX, 1), (1, u64::MAX), (1 << 20, 1000)] {
        let row = format!(
            "<table-row number-rows-repeated='{rows}'>
            <table-cell number-columns-repeated='{columns}'><p>x</p></table-cell></table-row>"
        );
        assert!(matches!(lines(&ods(&row)), Err(Unreadable::TooLarge(_))));
    }
}

#[test]
fn merged_text_is_in_each_of_its_rows() {
    let rows =
        "<table-row><table-cell number-rows-spanned='2'><p>North</p></table-cell></table-row>
        <table-row><covered-table-cell/><table-cell><p>b</p></table-cell></table-row>
        <table-row><table-cell/><table-cell><p>c</p></table-cell></table-row>";
    assert_eq!(lines(&ods(rows)).unwrap(), ["0 S", "1 North", "2 North,b", "3 ,c"]);
}

#[test]
fn raised_digits_do_not_join_a_number() {
    let cell = "<table-cell><p>10<span style-name='T1'>6</span> m</p></table-cell>";
    assert_eq!(lines(&ods(&format!("<table-row>{cell}</table-row>"))).unwrap()[1], "1 10^6 m");
}
