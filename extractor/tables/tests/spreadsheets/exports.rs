//! Tests the HTML and the XML that programs export as `.xls`.

use xerj_input::Input;
use xerj_tables::{Conventions, Survey, detect};

use crate::named_lines;

fn survey(page: &str) -> Survey {
    let input = Input::from_bytes("a.xls", page.as_bytes()).unwrap();
    detect(&input).unwrap().survey(&input, Conventions::default()).unwrap()
}

#[test]
fn a_web_page_is_laid_out_as_a_sheet() {
    let page = "<html><title>x</title><style>td > b {}</style><h1>Orders</h1><TABLE>
        <tr><th>Year<th>Item<th>Cost<th>Size
        <tr><td rowspan=2>2024<td>ink &amp;<br>pens<td rowspan='2'>$5<td>10<sup>6</sup>
        <tr><td>paper</td><td>&nbsp;</td></tr><tr><td colspan=2>Total<td>$5</table>Thanks";
    let lines = named_lines("a.xls", page.as_bytes()).unwrap();
    let rows = ["3 2024,ink & pens,$5,10^6", "4 2024,paper", "5 Total,,$5", "7 Thanks"];
    assert_eq!(lines[1..3], ["1 Orders", "2 Year,Item,Cost,Size"]);
    assert_eq!(lines[3..], rows);
    let table = &survey(page).tables[0];
    assert_eq!((table.title.as_str(), table.row_count), ("Orders", 2));
    assert!(detect(&Input::from_bytes("a.html", page.as_bytes()).unwrap()).is_none());
}

#[test]
fn a_merged_number_of_unclear_meaning_gets_a_remark() {
    let page = "<table><tr><th>Gate<th>Week<th>Score<th>Cost<th>Who
        <tr><td rowspan=2>7<td rowspan=2>3<td rowspan=2>40<td rowspan=2>2000<td>Ann<tr><td>Bob";
    assert_eq!(named_lines("a.xls", page.as_bytes()).unwrap()[3], "3 7,3,,,Bob");
    let columns = &survey(page).tables[0].columns;
    assert!(columns[0].remark.contains("is in each of them"));
    assert!(columns[2].remark.contains("only in the first of them"));
    assert_eq!([&columns[1].remark, &columns[3].remark], ["", ""]);
}

#[test]
fn excel_2003_xml_has_typed_cells() {
    let workbook = "<?xml version='1.0'?>
        <Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'>
        <Worksheet ss:Name='S'><Table>
        <Row ss:Index='2'><Cell ss:MergeDown='1'><Data ss:Type='DateTime'>2024-03-15T00:00:00.000
        </Data></Cell><Cell ss:Index='3'><Data ss:Type='Number'>1.50</Data></Cell></Row>
        <Row><Cell ss:Index='2'><ss:Data ss:Type='String'>10<Sup>6</Sup></ss:Data></Cell></Row>
        </Table></Worksheet></Workbook>";
    let lines = named_lines("a.xls", workbook.as_bytes()).unwrap();
    assert_eq!(lines, ["0 S", "2 2024-03-15,,1.5", "3 2024-03-15,10^6"]);
}

#[test]
fn both_passes_agree_on_any_markup() {
    let pieces = "<table>|</table>|<tr>|<tr>|</tr>|<td>|<td>|</td>|<td rowspan=3>|<td colspan=2>|\
                  <td rowspan=65535 colspan=999>|<p>|<sup>|<style>|</style>|<|&|1|2024|a|Total|é";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let rest = (0..rng.usize(..50)).map(|_| pieces[rng.usize(..pieces.len())]);
        let page: String = ["<table>"].into_iter().chain(rest).collect();
        let input = Input::from_bytes("a.xls", page.as_bytes()).unwrap();
        let survey = survey(&page);
        let mut remaining: u64 = survey.tables.iter().map(|table| table.row_count).sum();
        let visited = detect(&input).unwrap().rows(&input, &survey, &mut |_| {
            remaining -= 1;
            Ok(())
        });
        assert!(visited.is_ok() && remaining == 0, "{page}");
    }
}
