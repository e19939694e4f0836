//! Tests the extraction of text from HTML.

use xerj_input::Input;

use crate::Document;

fn read(bytes: &[u8]) -> Document {
    let input = Input::from_bytes("page.html", bytes).unwrap();
    crate::detect(&input).unwrap().read(&input).unwrap()
}

#[test]
fn words_stay_on_their_source_lines() {
    let source = "<title>Fish &amp;\r\n chips</title><meta content='A menu' name=description>\n\
        <script>if (a<b) {\n x('<p>no</p>') }</script><style>p {}</style><!-- no\n-->\n\
        <h2\nclass=x>Ha<b>dd</b>ock<a>¶</a></h2>a&#10;b<td>c<td>sea&shy;food\n\
        <img\nalt='A boat'><a>Home</a><a>About</a> net<i\n>work</i> end\n<br>\n";
    let page = read(source.as_bytes());
    assert_eq!(
        page.text,
        "Fish &\nchips A menu\n\n\n\n\nHaddock¶ a b c seafood\n\nA boat Home About network\nend\n\n"
    );
    assert_eq!(page.markup.as_deref(), Some(source));
    assert_eq!(page.title.as_deref(), Some("Fish & chips"));
    assert_eq!(page.headings, [crate::Heading { line: 7, level: 2, text: "Haddock".into() }]);
}

#[test]
fn any_markup_keeps_its_count_of_lines() {
    let fragments: Vec<_> =
        "<|>|</|<p|<h1>|<!--|-->|<script>|</script>|<title>|<img alt=|'|&#12;|&|é|\
        \n|\r| |<![CDATA[|<?|<pre>|<sup>|</sup>|<s>|<sub>|<a href=#>|1|<math>|<mfrac>|</math>|\
        <style>|s{vertical-align:sub}"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let source: String = (0..30).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let source = format!("\n<p>{source}");
        assert_eq!(read(source.as_bytes()).text.lines().count(), source.lines().count());
        super::write_paragraphs(&source, &mut Document::default()).unwrap();
    }
}

#[test]
fn a_page_is_decoded_by_its_bytes_and_a_guess_gets_a_remark() {
    let source = "<meta charset=koi8-r><p>Завтра встреча в главном офисе";
    let legacy = read(&encoding_rs::KOI8_R.encode(source).0);
    assert_eq!(legacy.text, "Завтра встреча в главном офисе\n");
    assert!(legacy.encoding_remarks.first().unwrap().contains("KOI8"));
    let utf8 = read(source.as_bytes());
    assert_eq!(utf8.text, "Завтра встреча в главном офисе\n");
    assert!(utf8.encoding_remarks.is_empty());
}

#[test]
fn pages_are_detected_by_content_unless_the_name_says_otherwise() {
    let matches =
        |name, text: &str| super::matches(&Input::from_bytes(name, text.as_bytes()).unwrap());
    let page = "\u{feff}<!-- saved -->\n<!DOCTYPE HTML><p>a";
    assert!(["index", "a.txt", "a.xls", "a.HTM"].iter().all(|name| matches(name, page)));
    assert!(
        !["a.php", "a.vue", "a.md", "a.xml", "a.html.erb"].iter().any(|name| matches(name, page))
    );
    assert!(matches("a.doc", "<table><tr>") && !matches("README", "<div align=center>"));
    assert!(!matches("a.html", "") && !matches("a.html", &"<p>".repeat(3 << 20)));
}

#[test]
fn flowing_text_has_paragraphs_rows_and_preformatted_lines() {
    let source = "<title>No</title><script/><h1>Big<br>news</h1><p>One\ntwo<br>three</p>\
        <table><tr><td>a <td>b<tr><td>c</table><pre>if x:\r\n  y</pre><ruby>東<rt>とう</rt>京</ruby>";
    let mut document = Document::default();
    super::write_paragraphs(source, &mut document).unwrap();
    assert_eq!(document.text, "Big news\n\nOne two\nthree\n\na\tb\nc\n\nif x:\n  y\n\n東京\n");
}

#[test]
fn formatting_that_changes_the_meaning_is_marked() {
    for (source, expected) in [
        ("10<sup>6</sup> H<sub>2</sub>O, 1<sup>st</sup>, m<sup>2</sup>", "10^6 H2O, 1st, m2"),
        ("$500<sup><a href='#n'>[1]</a></sup> 7<a epub:type=noteref>2</a>", "$500[^1] 7[^2]"),
        ("<a href=#a>10<sup>6</sup></a> 7<a href=#n><sup>2</sup></a>", "10^6 7[^2]"),
        ("<span hidden>001</span>500<i style='display: none'>7</i>", "001 500 7"),
        ("<del>3<b>0</b></del><ins>60</ins> <s>10<sup>2</sup></s>", "~~30~~60 ~~10^2~~"),
        ("<ul><li style='text-decoration: line-through'>a<li>b</ul>", "~~a~~ b"),
        ("<s><p>a\nb<p>c</s> d", "~~a~~\n~~b~~ ~~c~~ d"),
        (
            "<style>/* old */ p .x, .y:hover { text-decoration: line-through }</style>\
            <b class=x>a</b><p><b class='w x'>b</b> <b class=y>c</b>",
            "a ~~b~~ c",
        ),
        (
            "<math><mfrac><mn>1</mn><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></mfrac>\
            <annotation>no</annotation></math><span class=katex-html><b>1x2</b></span>.",
            "1/(sqrt(x^2)).",
        ),
    ] {
        assert_eq!(read(source.as_bytes()).text.trim_end(), expected);
    }
}
