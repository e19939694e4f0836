//! Selects the columns of a `_cat` table, sorts its rows, and formats it as aligned text or JSON.

use axum::Json;
use axum::http::header::ACCEPT;
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use xerj_api::matches_wildcard;

use crate::error::{ApiError, Result};
use crate::request::ApiCall;
use crate::routes::indices::{CLUSTER_PARAMETERS, readable_bytes};

pub(super) struct Column {
    pub(super) name: &'static str,
    short_names: &'static [&'static str],
    /// Whether the column is shown when the request does not choose columns.
    is_default: bool,
}

#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Cell {
    Empty,
    Text(String),
    Number(u64),
    Bytes(u64),
}

/// The columns, order and format that a request chose for a table.
pub(super) struct Table {
    columns: &'static [Column],
    /// The heading and the position in `columns` of each column to show.
    selected_columns: Vec<(String, usize)>,
    /// The sort keys, each a position in `columns` and whether the order is descending.
    order: Vec<(usize, bool)>,
    /// The divisor for sizes. If it is `None`, each size is written with a suitable unit.
    byte_unit: Option<u64>,
    has_headings: bool,
    is_json: bool,
    is_help: bool,
}

impl Column {
    pub(super) const fn new(name: &'static str, short_names: &'static [&'static str]) -> Self {
        Self { name, short_names, is_default: true }
    }

    /// Hides the column unless the request names it.
    pub(super) const fn on_request(self) -> Self {
        Self { is_default: false, ..self }
    }
}

impl Table {
    /// Takes the URL parameters that all tables share, and rejects any that remain.
    pub(super) fn take(call: &mut ApiCall, columns: &'static [Column]) -> Result<Self> {
        // Official clients accept both text and JSON, and expect text unless they name a format.
        let accepted =
            call.headers.get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let accepts_only_json = accepted.contains("json") && !accepted.contains(',');
        let is_json = match call.take_param::<String>("format")?.as_deref() {
            None => accepts_only_json,
            Some("json") => true,
            Some("text" | "txt") => false,
            Some(other) => return Err(unsupported_value("format", other, "text, json")),
        };
        let table = Self {
            columns,
            selected_columns: selected_columns(columns, call.take_param("h")?)?,
            order: order(columns, &call.take_param::<String>("s")?.unwrap_or_default())?,
            byte_unit: call
                .take_param::<String>("bytes")?
                .map(|unit| byte_unit(&unit))
                .transpose()?,
            has_headings: call.take_flag("v")?.unwrap_or(false),
            is_help: call.take_flag("help")?.unwrap_or(false),
            is_json,
        };
        // `time` selects the unit for durations, which no column has.
        call.ignore_params(&["time"]);
        call.ignore_params(CLUSTER_PARAMETERS);
        call.reject_unused_input()?;
        Ok(table)
    }

    pub(super) fn hide(&mut self, names: &[&str]) {
        self.selected_columns
            .retain(|(_, position)| !names.contains(&self.columns[*position].name));
    }

    /// Sorts and formats `rows`, each of which must have a cell for every column.
    pub(super) fn reply(&self, mut rows: Vec<Vec<Cell>>) -> Response {
        if self.is_help {
            let line = |column: &Column| {
                format!("{:24} | {}\n", column.name, column.short_names.join(","))
            };
            return self.columns.iter().map(line).collect::<String>().into_response();
        }
        for &(position, descends) in self.order.iter().rev() {
            rows.sort_by(|one, other| {
                let ordering = one[position].cmp(&other[position]);
                if descends { ordering.reverse() } else { ordering }
            });
        }
        if !self.is_json {
            return self.text(&rows).into_response();
        }
        let object = |row: &Vec<Cell>| -> Value {
            self.selected_columns
                .iter()
                .map(|(heading, position)| (heading.clone(), self.format_cell(&row[*position])))
                .collect()
        };
        Json(rows.iter().map(object).collect::<Value>()).into_response()
    }

    /// Formats the rows as aligned text, with numbers aligned to the right.
    fn text(&self, rows: &[Vec<Cell>]) -> String {
        let mut lines = vec![String::new(); rows.len() + usize::from(self.has_headings)];
        for (number, (heading, position)) in (1..).zip(&self.selected_columns) {
            let cells = rows.iter().map(|row| &row[*position]);
            let heading = self.has_headings.then(|| (heading.clone(), false));
            let written = cells.map(|cell| {
                (
                    self.format_cell(cell).unwrap_or_default(),
                    matches!(cell, Cell::Number(_) | Cell::Bytes(_)),
                )
            });
            let written: Vec<_> = heading.into_iter().chain(written).collect();
            let width =
                written.iter().map(|(text, _)| text.chars().count()).max().unwrap_or_default();
            let is_last = number == self.selected_columns.len();
            for (line, (text, is_number)) in lines.iter_mut().zip(written) {
                let padding = " ".repeat(width - text.chars().count());
                line.push_str(if is_number { &padding } else { "" });
                line.push_str(&text);
                line.push_str(if is_number || is_last { "" } else { &padding });
                line.push(if is_last { '\n' } else { ' ' });
            }
        }
        lines.concat()
    }

    fn format_cell(&self, cell: &Cell) -> Option<String> {
        Some(match (cell, self.byte_unit) {
            (Cell::Empty, _) => return None,
            (Cell::Text(text), _) => xerj_api::escape::one_line(text).into(),
            (Cell::Number(number), _) => number.to_string(),
            (Cell::Bytes(bytes), Some(unit)) => (bytes / unit).to_string(),
            (Cell::Bytes(bytes), None) => readable_bytes(*bytes),
        })
    }
}

/// Returns the columns that the `h` parameter selects, or the default columns without it.
fn selected_columns(columns: &[Column], names: Option<String>) -> Result<Vec<(String, usize)>> {
    let matching = |is_selected: &dyn Fn(&Column) -> bool| -> Vec<_> {
        let selected = columns.iter().zip(0..).filter(|(column, _)| is_selected(column));
        selected.map(|(column, position)| (column.name.to_owned(), position)).collect()
    };
    let Some(names) = names else { return Ok(matching(&|column| column.is_default)) };
    let mut selected_columns = Vec::new();
    for name in names.split(',') {
        let found = if name.contains('*') {
            matching(&|column| matches_wildcard(name, column.name))
        } else {
            vec![(name.to_owned(), position(columns, "h", name)?)]
        };
        for column in found {
            if !selected_columns.contains(&column) {
                selected_columns.push(column);
            }
        }
    }
    Ok(selected_columns)
}

/// Parses the `s` parameter, a list of sort keys such as `docs.count:desc,index`.
fn order(columns: &[Column], keys: &str) -> Result<Vec<(usize, bool)>> {
    let read = |key: &str| {
        let descending = key.strip_suffix(":desc");
        let name = descending.or(key.strip_suffix(":asc")).unwrap_or(key);
        Ok((position(columns, "s", name)?, descending.is_some()))
    };
    keys.split_terminator(',').map(read).collect()
}

fn position(columns: &[Column], parameter: &str, name: &str) -> Result<usize> {
    columns
        .iter()
        .position(|column| column.name == name || column.short_names.contains(&name))
        .ok_or_else(|| {
            let names: Vec<_> = columns.iter().map(|column| column.name).collect();
            unsupported_value(parameter, name, &names.join(", "))
        })
}

fn byte_unit(unit: &str) -> Result<u64> {
    const UNITS: [&str; 6] = ["b", "kb", "mb", "gb", "tb", "pb"];
    let power = UNITS.iter().position(|known| *known == unit || known[..1] == *unit);
    power
        .map(|power| 1 << (10 * power))
        .ok_or_else(|| unsupported_value("bytes", unit, &UNITS.join(", ")))
}

fn unsupported_value(parameter: &str, value: &str, choices: &str) -> ApiError {
    ApiError::illegal_argument(format!(
        "[{parameter}] does not support [{value}]; there are [{choices}]"
    ))
}
