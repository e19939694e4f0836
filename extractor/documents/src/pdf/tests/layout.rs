//! Tests how words, lines, columns and reading order are inferred from the positions of glyphs.

use super::{PdfBuilder, at, column, text_of};

const FIRST: [&str; 4] = [
    "The river rises in the",
    "hills and runs down to",
    "the plain where it gets",
    "slow and wide, and then",
];
const SECOND: [&str; 4] = [
    "it passes three towns",
    "that live on the trade",
    "which its barges bring",
    "from the coast to them",
];
const THIRD: [&str; 4] = [
    "before it ends in mud",
    "flats where the birds",
    "of the north all spend",
    "their winters in peace",
];

#[test]
fn gaps_make_words_and_paragraphs() {
    let kerned = "BT /F 10 Tf 50 700 Td [(W) 80 (a) -30 (ter) -300 (runs)] TJ ET ";
    let content = kerned.to_owned() + &at(50, 688, "down.") + &at(50, 660, "Then it stops.");
    assert_eq!(text_of(&content), "Water runs\ndown.\n\nThen it stops.");
    assert_eq!(text_of("BT /F 10 Tf 3 Tc 50 700 Td (SPACED OUT) Tj ET"), "SPACED OUT");
    let squeezed = "BT /F 10 Tf 50 700 Td [(spaces) -90 (squeezed) -90 (very) -90 (hard)] TJ ET";
    assert_eq!(text_of(squeezed), "spaces squeezed very hard");
}

#[test]
fn columns_are_read_between_title_and_footer_in_any_order_of_drawing() {
    let columns = [FIRST, SECOND, THIRD];
    for count in [2, 3] {
        let cell =
            |row: usize, index: usize| at(50 + 150 * index, 680 - 12 * row, columns[index][row]);
        let by_column: String = (0..4 * count).map(|n| cell(n % 4, n / 4)).collect();
        let by_row: String = (0..4 * count).map(|n| cell(n / count, n % count)).collect();
        let body: Vec<_> = columns[..count].iter().map(|lines| lines.join("\n")).collect();
        let title = "A title that runs across the columns";
        for content in [by_column, by_row] {
            let content = at(50, 50, "Rivers") + &at(300, 50, "7") + &content + &at(80, 700, title);
            assert_eq!(text_of(&content), format!("{title}\n\n{}\n\nRivers\t7", body.join("\n\n")));
        }
    }
}

#[test]
fn a_table_keeps_its_rows_in_any_order_of_drawing() {
    let items =
        ["Wireless headphones, black", "Portable drive with a cable", "Cleaning kit for screens"];
    let prices = ["349.99", "289.00", "12.99"];
    let row = |n: usize| at(50, 700 - 12 * n, items[n]) + &at(300, 700 - 12 * n, prices[n]);
    let expected: Vec<_> = (0..3).map(|n| format!("{}\t{}", items[n], prices[n])).collect();
    for content in [(0..3).map(row).collect(), column(50, 700, &items) + &column(300, 700, &prices)]
    {
        assert_eq!(text_of(&content), expected.join("\n"));
    }
}

#[test]
fn a_table_of_paragraphs_is_read_cell_by_cell() {
    let cells = [(50, 700, FIRST), (250, 700, SECOND), (50, 648, THIRD), (250, 648, FIRST)];
    let content: String = cells.iter().map(|(x, top, lines)| column(*x, *top, lines)).collect();
    assert_eq!(text_of(&content), cells.map(|(.., lines)| lines.join("\n")).join("\n\n"));
}

#[test]
fn rotated_pages_and_text_are_read() {
    let mut pdf = PdfBuilder::new();
    let content = column(50, 700, &["most of the text", "goes this way"])
        + "BT /F 10 Tf 0 1 -1 0 20 600 Tm (in the margin) Tj ET";
    let content = pdf.stream("", content.as_bytes());
    pdf.page_of(content, "/Rotate 90", "");
    assert_eq!(pdf.read().unwrap().text, "most of the text\ngoes this way\n\nin the margin\n\n");
}

#[test]
fn right_to_left_text_is_in_logical_order() {
    let visual = |word: &str| word.chars().rev().collect::<String>();
    let line = format!("{} 2024 {}", visual("עולם"), visual("שלום"));
    assert_eq!(text_of(&at(50, 700, &line)), "שלום 2024 עולם");
    let line = format!("they say {} there", visual("שלום עולם"));
    assert_eq!(text_of(&at(50, 700, &line)), "they say שלום עולם there");
}

#[test]
fn japanese_gets_no_spaces_and_its_words_stay_whole() {
    assert_eq!(text_of(&(at(50, 700, "東") + &at(59, 700, "京") + &at(68, 700, "都"))), "東京都");
    let full = "あ".repeat(24);
    let content = column(50, 700, &[&format!("{full}。"), &format!("{full}東"), "京です。次の文"]);
    assert_eq!(text_of(&content), format!("{full}。\n{full}東京です。\n次の文"));
}

#[test]
fn superscripts_stay_in_their_line() {
    let raised = |base: &str| format!("BT /F 10 Tf 50 700 Td ({base}) Tj /F 7 Tf 4 Ts (3) Tj ET");
    assert_eq!(text_of(&raised("5 m")), "5 m3");
    assert_eq!(text_of(&raised("10")), "10^3");
    assert_eq!(text_of(&raised("shown")), "shown^3");
    let lowered = |base: &str| format!("BT /F 10 Tf 50 700 Td ({base}) Tj /F 7 Tf -1 Ts (2) Tj ET");
    assert_eq!(text_of(&lowered("101")), "101_2");
    assert_eq!(text_of(&lowered("CO")), "CO2");
}

#[test]
fn a_line_through_text_strikes_it_out_but_other_lines_do_not() {
    let with = |drawing: &str| text_of(&(at(50, 700, "in 3060 days") + drawing));
    assert_eq!(with("68 703 m 80 703 l S"), "in ~~30~~60 days");
    assert_eq!(with("50 702.5 72 0.6 re f"), "~~in 3060 days~~");
    for other in ["68 698.5 m 80 698.5 l S", "0 703 m 600 703 l S", "68 698 12 10 re f"] {
        assert_eq!(with(other), "in 3060 days");
    }
    let mut pdf = PdfBuilder::new();
    let content = pdf.stream("", at(50, 700, "is not due").as_bytes());
    let annotation = "/Annots [<< /Subtype /StrikeOut /Rect [0 0 600 790] \
        /QuadPoints [68 709 86 709 68 698 86 698] >>]";
    pdf.page_of(content, annotation, "");
    assert_eq!(pdf.read().unwrap().text.trim_end(), "is ~~not~~ due");
}

#[test]
fn text_that_does_not_read_as_words_gets_a_remark() {
    let remarks = |shift: u8| {
        let shifted = |letter: u8| if letter == b' ' { ' ' } else { char::from(letter - shift) };
        let lines = [SECOND, THIRD].concat();
        let lines: Vec<String> =
            lines.iter().map(|line| line.bytes().map(shifted).collect()).collect();
        let mut pdf = PdfBuilder::new();
        pdf.page(&column(50, 700, &lines.iter().map(String::as_str).collect::<Vec<_>>()));
        pdf.read().unwrap().omissions
    };
    assert!(remarks(0).is_empty());
    assert!(remarks(29)[0].contains("wrong Unicode mapping"));
}

#[test]
fn what_is_drawn_twice_or_invisibly_is_read_once() {
    let content = at(50, 700, "all bold") + "1 0 0 1 0.4 0.2 cm " + &at(50, 700, "all bold");
    assert_eq!(text_of(&content), "all bold");
    assert_eq!(text_of(&format!("2 Tr {}", at(50, 700, "outlined"))), "outlined");
    assert_eq!(text_of(&format!("3 Tr {}", at(50, 700, "recognised"))), "recognised");
}

#[test]
fn ligatures_accents_and_replacement_text_are_normalised() {
    assert_eq!(text_of(&at(50, 700, "oﬃce ﬂoor")), "office floor");
    let accents = r"BT /F 10 Tf 50 700 Td [(caf\264) 600 (e u) 600 (\250ber `a`)] TJ ET";
    assert_eq!(text_of(accents), "café über `a`");
    let replaced = "BT /F 10 Tf 50 700 Td (a) Tj /Span << /ActualText (ct) >> BDC (#) Tj EMC ET";
    assert_eq!(text_of(replaced), "act");
}

#[test]
fn a_hyphen_at_a_line_end_stays_only_if_it_is_the_words() {
    let lines = [
        "a co-op has an organi-",
        "zation, and a co-",
        "op in Baden-",
        "Baden has pre-",
        "and postwar",
    ];
    let expected =
        "a co-op has an organization,\nand a co-op\nin Baden-Baden\nhas pre-\nand postwar";
    assert_eq!(text_of(&column(50, 700, &lines)), expected);
}

#[test]
fn forms_fields_and_comments_are_read() {
    let mut pdf = PdfBuilder::new();
    let form = pdf.stream("/Subtype /Form /BBox [0 0 612 792]", at(50, 700, "Name:").as_bytes());
    let appearance = pdf.stream("/Subtype /Form /BBox [0 0 100 14]", at(2, 4, "Paris").as_bytes());
    let content = pdf.stream("", format!("/Form Do {}", at(50, 686, "City:")).as_bytes());
    let annotations = format!(
        "/Annots [<< /Subtype /Widget /Rect [150 696 250 710] /Parent << /V (Ada) >> >> \
         << /Subtype /Widget /Rect [150 682 250 696] /V (Paris) /AP << /N {appearance} 0 R >> >> \
         << /Subtype /Widget /Rect [150 600 250 614] /V (secret) /Ff 8192 >> \
         << /Subtype /Text /Rect [0 0 9 9] /Contents (Check this) >>]"
    );
    pdf.page_of(content, &annotations, &format!("/XObject << /Form {form} 0 R >>"));
    assert_eq!(pdf.read().unwrap().text, "Name:\tAda\nCity:\tParis\n\nCheck this\n\n");
}
