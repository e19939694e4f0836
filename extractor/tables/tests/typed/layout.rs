//! Tests how headers, titles, totals and notes are distinguished from data.

use serde_json::json;

use crate::csv;

const HEADER: &str = "city,amount,day\n";
const DATA: &str = "Oslo,1.5,2024-03-15\nRome,2,2024-04-01\nLima,4,2024-05-01\n";

#[test]
fn what_surrounds_the_data_is_not_data() {
    let clean = csv(&format!("{HEADER}{DATA}")).rows;
    let cases: [(&str, &str, &str, &[&str]); 14] = [
        ("Sales report,,\n,,\n", "", ",,\n\n", &[]),
        ("Sales\nAll regions\nBy city\nDraft\n", "", "", &[]),
        ("# Exported: Jan 1, 2024\n# By: Ada\n", "", "", &[]),
        ("", "", "CITY,AMOUNT,DAY\n", &[]),
        ("Account,12345\nFrom,2024-01-01\n", "", "", &["`Account, 12345` (line 1) and 1 more"]),
        ("Details,Values,\n", "", "", &["line 1"]),
        ("", ",kg,\n", "", &["`kg` (line 2)"]),
        ("", "", "Total,7.5,\n", &["`Total` (line 5)"]),
        ("", "", "Total,8,\n", &["`Total` (line 5)"]),
        ("", "", "Total for 2024,7.50,\n", &["totals", "line 5"]),
        ("", "", ",7.5,\n", &["totals", "line 5"]),
        ("", "", "Summe:,7.5,\n\nSource: the ledger,,\n", &["line 5", "notes", "line 7"]),
        ("", "", "* provisional\n", &["notes"]),
        ("```csv\n", "", "```\n", &["notes"]),
    ];
    for (above, between, below, remark) in cases {
        let table = csv(&format!("{above}{HEADER}{between}{DATA}{below}"));
        assert_eq!(table.rows, clean, "{above}{between}{below}");
        table.assert_remark(remark);
    }
    let shifted: String =
        format!("\n{HEADER}{DATA}").lines().map(|row| format!(",,{row}\n")).collect();
    assert_eq!(csv(&shifted).rows, clean);
    assert_eq!(csv("Report\n\nn\n1\n2\n").column("n"), json!([1, 2]));
}

#[test]
fn subtotals_are_skipped_and_similar_rows_are_kept() {
    let table = csv("k,n\na,1\nb,2\nEast total,3\nc,4\nd,5\nWest total,9\nGrand total,12\n");
    assert_eq!(table.column("n"), json!([1, 2, 4, 5]));
    let table = csv("firm,n\nShell,5\nTotal,7\nEni,1\nBP,\n");
    assert_eq!(table.column("firm"), json!(["Shell", "Total", "Eni", "BP"]));
    table.assert_remark(&["is a row", "line 3"]);
    assert_eq!(csv("film,n\nUp,5\nHeat,6\nTotal Recall,7\n").rows.len(), 3);
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    let table = csv(DATA);
    assert_eq!(table.column("column_2"), json!([1.5, 2.0, 4.0]));
    table.assert_remark(&["no header", "line 1"]);
    assert_eq!(csv("a,red\nb,red\nc,blue\nd,red\ne,red\n").rows.len(), 5);
    assert_eq!(csv("1,2,3\n4,5,6\n").rows.len(), 2);
    assert!(csv(HEADER).survey.tables.is_empty());
}

#[test]
fn a_header_may_have_numbers_gaps_and_groups() {
    let cases: [(&str, &[&str]); 7] = [
        ("land,2022,2023\na,5,6\nb,7,8\n", &["land", "2022", "2023"]),
        (",0,1,2\n0,5,9,7\n1,8,2,3\n", &["column_1", "0", "1", "2"]),
        (",a,b\nx,y,z\nu,v,w\n", &["column_1", "a", "b"]),
        ("#id,name\n1,a\n2,b\n", &["id", "name"]),
        ("city,n\nOslo,unknown\nRome,1\nLima,2\n", &["city", "n"]),
        ("a,b,c,d,e\n1,2,,,\n3,,,,\n5,,6,,\n", &["a", "b", "c", "d", "e"]),
        (
            "City,Q1,,Q2,\n,min,max,min,max\na,1,5,2,7\nb,3,9,4,8\n",
            &["city", "q1_min", "q1_max", "q2_min", "q2_max"],
        ),
    ];
    for (text, names) in cases {
        assert_eq!(csv(text).names(), names, "{text}");
    }
}

#[test]
fn names_are_unique_and_in_snake_case() {
    let header = "Unit Price,unitPrice,UNIT_PRICE_2,HTTPStatus,userIDs,\
                  Größe (m²),都市,Tax %,ax_path,_id,a.b";
    let names = "unit_price unit_price_3 unit_price_2 http_status user_ids \
                 größe_m2 都市 tax_percent ax_path_2 id a_b";
    assert_eq!(csv(&format!("{header}\n{}5\n", "7,".repeat(10))).names().join(" "), names);
}

#[test]
fn a_value_past_the_header_is_kept_and_reported() {
    let table = csv("name,n\na,1\nDoe, J,2\nc,3\n");
    assert_eq!(table.rows[1], json!({"name": "Doe", "n": "J", "column_3": 2}));
    table.assert_remark(&["column `column_3`", "line 3", "quotes"]);
}

#[test]
fn a_title_as_wide_as_the_table_is_not_the_header() {
    for title in
        ["Staff list, Oslo office\n", "Staff list, Oslo office\n\n", "Staff list,By Ann\n\n"]
    {
        assert_eq!(csv(&format!("{title}who,dept\nann,hr\nbob,it\n")).names(), ["who", "dept"]);
    }
    assert_eq!(csv("Sales report, first quarter\nk,sold\na,1\nb,2\n").names(), ["k", "sold"]);
    assert_eq!(csv("Member list\n\nmember\nann\nbob\n").names(), ["member"]);
    for header in ["First name, Last name\n", "Home town,Best friend\n\n"] {
        assert_eq!(csv(&format!("{header}a,b\nc,d\ne,g\n")).rows.len(), 3);
    }
}

#[test]
fn a_counter_is_not_a_sum() {
    for text in [
        "id,title,year\n1,Alien,1979\n2,Heat,1995\n3,Total Recall,1990\n",
        "title,rank,year\nAlien,1,1979\nHeat,2,1995\nTotal Recall,3,1990\n",
        "id,title\n1,Alien\n2,Heat\n3,Total Recall\n",
        "who,n\nann,1\nbob,2\n,3\n",
    ] {
        assert_eq!(csv(text).rows.len(), 3, "{text}");
    }
}

#[test]
fn a_new_header_below_an_empty_row_starts_a_table() {
    let fruit = "fruit,kilos\na,1\nb,2\nc,4\n";
    for between in ["\n", "\n\nStaff\n"] {
        let table = csv(&format!("{fruit}{between}person,wage\np,1000\nq,2000\n"));
        assert_eq!(table.column("kilos"), json!([1, 2, 4, null, null]));
        assert_eq!(table.column("wage"), json!([null, null, null, 1000, 2000]));
        table.assert_remark(&["a new table", "`person, wage`"]);
    }
    for more in ["fruit,kilos\nd,5\n", "d,unknown\ne,5\n", "d,some\n"] {
        assert_eq!(csv(&format!("{fruit}\n{more}")).survey.tables.len(), 1, "{more}");
    }
}

#[test]
fn the_first_row_of_a_table_of_words_is_kept_if_it_looks_like_data() {
    for text in [
        "anna@example.com,Anna\ntom@example.com,Tom\nlea@example.com,Lea\n",
        "Docs,https://a.example\nBlog,https://b.example\nShop,https://c.example\n",
        "AB-12,Bolt\nAC-31,Nut\nBB-07,Screw\n",
        "Anna,Oslo\nTom,Rome\nLea,Oslo\n",
    ] {
        assert_eq!(csv(text).rows.len(), 3, "{text}");
    }
    assert!(csv("Anna,Oslo\nTom,Rome\nLea,Bern\n").doubts().contains("taken as the header"));
    for header in ["Name,Home", "Vorname,Stadt", "pupil,home"] {
        let table = csv(&format!("{header}\nTom,Rome\nLea,Bern\n"));
        assert_eq!((table.rows.len(), table.doubts().as_str()), (2, ""), "{header}");
    }
}

#[test]
fn columns_do_not_take_the_names_of_added_fields() {
    assert_eq!(csv("ax_sheet,AX Table\n1,2\n").names(), ["ax_sheet_2", "ax_table_2"]);
}
