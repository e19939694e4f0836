//! Builds PDFs for the tests. They use Courier, in which each letter is 6 points wide at size 10.

mod files;
mod layout;

use xerj_input::{Input, Result};

use crate::Document;

const CATALOG: usize = 1;
const PAGE_TREE: usize = 2;

/// `/F` is Courier. `/U` has two-byte codes that are their own Unicode, and `/X` has no mapping.
const RESOURCES: &str = "/Font << /F 3 0 R /U 4 0 R /X 6 0 R >>";

/// Builds a PDF object by object. Object numbers start at 1.
struct PdfBuilder {
    objects: Vec<Vec<u8>>,
    pages: Vec<usize>,
    catalog: String,
    trailer: String,
}

impl PdfBuilder {
    fn new() -> Self {
        let catalog = String::new();
        let trailer = String::new();
        let mut pdf = Self { objects: vec![Vec::new(); 2], pages: Vec::new(), catalog, trailer };
        let wide_font = |mapping: &str| {
            format!(
                "<< /Type /Font /Subtype /Type0 /BaseFont /Wide /Encoding /Identity-H {mapping} \
                 /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Wide /DW 600 \
                 /FontDescriptor << /FontName /Wide /Flags 4 >> >>] >>"
            )
        };
        pdf.add("<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>");
        pdf.add(&wide_font("/ToUnicode 5 0 R"));
        let ranges: String = (0..=0xFF)
            .map(|high| format!("<{high:02X}00> <{high:02X}FF> <{high:02X}00>\n"))
            .collect();
        let map = format!(
            "begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange \
             256 beginbfrange {ranges} endbfrange endcmap"
        );
        pdf.stream("", map.as_bytes());
        pdf.add(&wide_font(""));
        pdf
    }

    fn add(&mut self, object: &str) -> usize {
        self.objects.push(object.into());
        self.objects.len()
    }

    fn stream(&mut self, entries: &str, data: &[u8]) -> usize {
        let head = format!("<< {entries} /Length {} >>\nstream\n", data.len());
        self.objects.push([head.as_bytes(), data, b"\nendstream"].concat());
        self.objects.len()
    }

    fn page(&mut self, content: &str) -> usize {
        let content = self.stream("", content.as_bytes());
        self.page_of(content, "", "")
    }

    fn page_of(&mut self, content: usize, entries: &str, resources: &str) -> usize {
        let page = self.add(&format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {content} 0 R \
             /Resources << {RESOURCES} {resources} >> {entries} >>"
        ));
        self.pages.push(page);
        page
    }

    fn bytes(mut self) -> Vec<u8> {
        let kids: String = self.pages.iter().map(|page| format!("{page} 0 R ")).collect();
        let count = self.pages.len();
        self.objects[CATALOG - 1] =
            format!("<< /Type /Catalog /Pages 2 0 R {} >>", self.catalog).into();
        self.objects[PAGE_TREE - 1] =
            format!("<< /Type /Pages /Kids [{kids}] /Count {count} >>").into();
        let size = self.objects.len() + 1;
        let mut bytes = b"%PDF-1.7\n".to_vec();
        let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
        for (number, object) in (1..).zip(&self.objects) {
            table += &format!("{:010} 00000 n \n", bytes.len());
            bytes.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
        }
        let trailer = self.trailer;
        let start = bytes.len();
        table += &format!("trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\n");
        bytes.extend(format!("{table}startxref\n{start}\n%%EOF\n").bytes());
        bytes
    }

    fn read(self) -> Result<Document> {
        read(&self.bytes())
    }
}

fn read(bytes: &[u8]) -> Result<Document> {
    super::FORMAT.read(&Input::from_bytes("test.pdf", bytes)?)
}

/// Returns the instructions that draw `text` at this position.
fn at(x: usize, y: usize, text: &str) -> String {
    if text.is_ascii() {
        return format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n");
    }
    let codes: String = text.encode_utf16().map(|code| format!("{code:04X}")).collect();
    format!("BT /U 10 Tf {x} {y} Td <{codes}> Tj ET\n")
}

/// Returns the instructions that draw `lines` from `top` downwards.
fn column(x: usize, top: usize, lines: &[&str]) -> String {
    lines.iter().enumerate().map(|(index, line)| at(x, top - 12 * index, line)).collect()
}

fn text_of(content: &str) -> String {
    let mut pdf = PdfBuilder::new();
    pdf.page(content);
    pdf.read().expect("the page is valid").text.trim_end().to_owned()
}
