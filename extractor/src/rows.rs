//! The typed rows of a file's tables, in batches.

use serde_json::{Map, Value};
use xerj_input::{Input, Result, Unreadable};
use xerj_proto::{
    Column, ColumnType, DateOrder, DecimalMark, NoteKind, Row, Rows, Settings, Table,
};
use xerj_secrets::SplitKey;
use xerj_tables::{
    Conventions, Format, {self as tables},
};

use crate::changes::Changes;

const BATCH_BYTES: usize = 256 << 10;

/// The file's text has been read, so it stays indexed if its rows cannot be.
pub(crate) fn read(
    format: &Format,
    input: &Input<'_>,
    settings: &Settings,
    changes: &mut Changes<'_>,
) -> Result<()> {
    match send(format, input, conventions(settings), changes) {
        Err(error @ Unreadable::Io(_)) => return Err(error),
        Err(reason) => changes.note(NoteKind::Remark, format!("its rows are not read: {reason}")),
        Ok(()) => {}
    }
    Ok(())
}

fn send(
    format: &Format,
    input: &Input<'_>,
    conventions: Conventions,
    changes: &mut Changes<'_>,
) -> Result<()> {
    let survey = format.survey(input, conventions)?;
    survey.remarks.iter().for_each(|remark| changes.note(NoteKind::Remark, remark.clone()));
    let mut split_key = SplitKey::default();
    let mut send = |number: usize, offset, mut rows: Vec<Row>| {
        if rows.is_empty() {
            return Ok(());
        }
        for row in &mut rows {
            if let Some(blanked) = blanked_row(&row.values, &mut split_key) {
                row.values = blanked;
                changes.note_blanked_key();
            }
        }
        changes.rows(Rows { table: Some(table(number, &survey.tables[number])), offset, rows })
    };
    let (mut current, mut offset, mut batch, mut bytes) = (0, 0, Vec::new(), 0);
    format.rows(input, &survey, &mut |row| {
        if row.table != current || bytes >= BATCH_BYTES {
            let next_offset = if row.table == current { offset + batch.len() as u64 } else { 0 };
            send(current, offset, std::mem::take(&mut batch))?;
            (current, offset, bytes) = (row.table, next_offset, 0);
        }
        bytes += row.values.len() + size_of::<u64>();
        batch.push(Row { number: row.number, values: row.values.to_owned() });
        Ok(())
    })?;
    send(current, offset, batch)
}

/// The row with its private keys blanked, if it has any. `values` is a JSON object.
fn blanked_row(values: &str, split_key: &mut SplitKey) -> Option<String> {
    if !split_key.may_concern(values) {
        return None;
    }
    let mut row: Map<String, Value> = serde_json::from_str(values).ok()?;
    let mut is_changed = false;
    for value in row.values_mut() {
        let items = match value {
            Value::Array(items) => items.as_mut_slice(),
            single => std::slice::from_mut(single),
        };
        for item in items {
            if let Some(blanked) = item.as_str().and_then(|text| split_key.blanked(text)) {
                *item = Value::String(blanked);
                is_changed = true;
            }
        }
    }
    is_changed.then(|| Value::Object(row).to_string())
}

fn conventions(settings: &Settings) -> Conventions {
    let date_order = match settings.date_order() {
        DateOrder::Unset => None,
        DateOrder::DayFirst => Some(tables::DateOrder::DayFirst),
        DateOrder::MonthFirst => Some(tables::DateOrder::MonthFirst),
        DateOrder::YearFirst => Some(tables::DateOrder::YearFirst),
    };
    let decimal_mark = match settings.decimal_mark() {
        DecimalMark::Unset => None,
        DecimalMark::Point => Some(tables::DecimalMark::Point),
        DecimalMark::Comma => Some(tables::DecimalMark::Comma),
    };
    Conventions { date_order, decimal_mark }
}

fn table(number: usize, table: &tables::Table) -> Table {
    Table {
        number: number as u32,
        sheet: table.sheet.clone(),
        columns: table.columns.iter().map(column).collect(),
        row_count: table.row_count,
    }
}

fn column(column: &tables::Column) -> Column {
    let kind = match column.kind {
        tables::ColumnType::Empty => ColumnType::Empty,
        tables::ColumnType::Keyword => ColumnType::Keyword,
        tables::ColumnType::Text => ColumnType::Text,
        tables::ColumnType::Long => ColumnType::Long,
        tables::ColumnType::Double => ColumnType::Double,
        tables::ColumnType::Date => ColumnType::Date,
        tables::ColumnType::Boolean => ColumnType::Boolean,
    };
    Column {
        name: column.name.clone(),
        header: column.header.clone(),
        r#type: kind.into(),
        examples: column.examples.clone(),
        remark: column.remark.clone(),
    }
}
