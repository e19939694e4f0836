//! Writes a chart of Word or PowerPoint as its titles, followed by a table of its values.
//!
//! The values are the copies that the chart keeps, so its workbook is not opened.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Span;
use jiff::civil::{Date, date};
use xerj_input::{Package, Result};

use super::drawing::run_style;
use super::flow::{BlockRole, Flow};
use crate::document::single_line;
use crate::inline::{InlineText, Style};
use crate::tree::Tree;

/// More series start another table, which bounds the empty cells of a sparse chart.
const MAX_COLUMNS: usize = 32;

/// The labels or values of a series, by the index of their point.
type Points = BTreeMap<u32, String>;

struct Series {
    name: String,
    categories: Points,
    values: Points,
}

pub(super) fn read(package: &mut Package<'_>, part: &str, flow: &mut Flow) -> Result<()> {
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    let kept = ["idx", "val", "id", "formatCode", "baseline", "strike"];
    let Some(chart) = Tree::read(&mut xml, &root, &kept)? else {
        return flow.push(BlockRole::Body, "[a chart that is too large to read]");
    };
    let is_1904 = chart
        .child("date1904")
        .is_some_and(|flag| !matches!(flag.attribute("val"), Some("0" | "false")));
    let epoch = if is_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) };

    let mut written = BTreeSet::new();
    let titles = chart.find_all("title").into_iter().filter_map(|title| title.child("tx"));
    // The rich text outside titles is that of labels on single points.
    for text in titles.chain(chart.find_all("rich")).map(label) {
        if written.insert(text.clone()) {
            flow.push(BlockRole::Body, &text)?;
        }
    }
    let mut series = classic_series(&chart, epoch);
    series.extend(extended_series(&chart, epoch));
    series
        .chunk_by(|series, next| series.categories == next.categories)
        .flat_map(|table| table.chunks(MAX_COLUMNS))
        .try_for_each(|table| write_table(table, flow))
}

fn classic_series(chart: &Tree, epoch: Date) -> Vec<Series> {
    let mut all = Vec::new();
    for series in chart.find_all("ser") {
        let name = series.child("tx").map(label).unwrap_or_default();
        let data = |names: [&str; 2]| {
            let source = names.into_iter().find_map(|name| series.child(name));
            source.map(|source| points(source, epoch)).unwrap_or_default()
        };
        let categories = data(["cat", "xVal"]);
        let sizes = series.child("bubbleSize").map(|sizes| Series {
            name: format!("{name} (size)"),
            categories: categories.clone(),
            values: points(sizes, epoch),
        });
        all.push(Series { name, categories, values: data(["val", "yVal"]) });
        all.extend(sizes);
    }
    all
}

/// Reads the charts that Office 2016 added, such as waterfalls, whose data is apart from them.
fn extended_series(chart: &Tree, epoch: Date) -> Vec<Series> {
    let names: HashMap<&str, &Tree> = chart
        .find_all("series")
        .into_iter()
        .filter_map(|series| Some((series.child("dataId")?.attribute("val")?, series.child("tx")?)))
        .collect();
    let series = chart.find_all("data").into_iter().map(|data| {
        let name = data.attribute("id").and_then(|id| names.get(id));
        let dimension =
            |name| data.child(name).map(|source| points(source, epoch)).unwrap_or_default();
        Series {
            name: name.map(|name| label(name)).unwrap_or_default(),
            categories: dimension("strDim"),
            values: dimension("numDim"),
        }
    });
    series.collect()
}

/// Returns the text of a title or of a series' name, which is rich text or copied from cells.
fn label(source: &Tree) -> String {
    let mut text = InlineText::default();
    for paragraph in source.find_all("p") {
        for run in &paragraph.children {
            let style = run.child("rPr").map_or(Style::default(), |settings| {
                let baseline = settings.attribute("baseline");
                run_style(Style::default(), baseline, settings.attribute("strike"))
            });
            text.push(run.child("t").map_or(" ", |words| &words.text), style);
        }
        text.push(" ", Style::default());
    }
    for value in source.find_all("v") {
        text.push(&format!("{} ", value.text), Style::default());
    }
    single_line(&text.take())
}

/// Returns the points of a list. Nested categories are joined, with the outermost first.
fn points(source: &Tree, epoch: Date) -> Points {
    let mut levels = source.find_all("lvl");
    if levels.is_empty() {
        levels.push(source);
    }
    let list_format = source.find_all("formatCode").first().map(|format| format.text.as_str());
    let mut points = Points::new();
    for level in levels {
        for point in level.find_all("pt") {
            let Some(Ok(index)) = point.attribute("idx").map(str::parse) else { continue };
            let text = single_line(&point.child("v").unwrap_or(point).text);
            let format = point.attribute("formatCode").or(level.attribute("formatCode"));
            let text = format
                .or(list_format)
                .and_then(|format| number(&text, format, epoch))
                .unwrap_or(text);
            points
                .entry(index)
                .and_modify(|inner| *inner = format!("{text} {inner}"))
                .or_insert(text);
        }
    }
    points
}

/// Returns a stored number as a date, a percentage or its shortest decimal form.
fn number(text: &str, format: &str, epoch: Date) -> Option<String> {
    let value = text.parse::<f64>().ok().filter(|value| value.abs() < 1e15)?;
    // Quoted text, and colours and locales in brackets, say nothing about the kind of number.
    let codes: String = format.split(['"', '[', ']']).step_by(2).collect();
    let codes = codes.to_ascii_lowercase();
    if !codes.contains(['0', '#']) && ["yy", "d", "mmm"].iter().any(|code| codes.contains(code)) {
        let day = epoch.checked_add(Span::new().try_days(value as i64).ok()?).ok()?;
        return (codes != "standard").then(|| day.to_string());
    }
    let is_percentage = codes.contains('%') && !codes.contains("\\%");
    let shown = if is_percentage { value * 100.0 } else { value };
    // Office shows 15 digits, and the rest is the error of binary fractions.
    let rounded: f64 = format!("{shown:.14e}").parse().ok()?;
    let sign = if is_percentage { "%" } else { "" };
    (rounded == 0.0 || rounded.abs() > 1e-15).then(|| format!("{rounded}{sign}"))
}

/// Writes series that share their categories, with a column for each series.
fn write_table(table: &[Series], flow: &mut Flow) -> Result<()> {
    let Some(Series { categories, .. }) = table.first() else { return Ok(()) };
    let columns = || {
        let first = Some(categories).filter(|categories| !categories.is_empty());
        first.into_iter().chain(table.iter().map(|series| &series.values))
    };
    let corner = (!categories.is_empty()).then_some("");
    let names = corner.into_iter().chain(table.iter().map(|series| series.name.as_str()));
    flow.push_row(names)?;
    let indices: BTreeSet<u32> = columns().flat_map(Points::keys).copied().collect();
    indices.iter().try_for_each(|index| {
        flow.push_row(columns().map(|column| column.get(index).map_or("", String::as_str)))
    })
}
