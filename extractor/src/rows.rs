//! Sends the typed rows of a file's tables to the indexer in batches.

use serde_json::{Map, Value};
use xerj_input::{Input, Result, Unreadable};
use xerj_proto::{
    Column, ColumnType, DateOrder, DecimalMark, FileNoteKind, Row, Rows, Settings, Table,
};
use xerj_secrets::SplitKeyBlanker;
use xerj_tables::{
    Conventions, TableFormat, {self as tables},
};

use crate::changes::ChangeWriter;

const BATCH_BYTES: usize = 256 << 10;

/// Reads the file's rows into `changes`. If they cannot be parsed, the file gets a remark instead,
/// and its text, which was read earlier, stays indexed.
pub(crate) fn read(
    format: &TableFormat,
    input: &Input<'_>,
    settings: &Settings,
    changes: &mut ChangeWriter<'_>,
) -> Result<()> {
    match send_rows(format, input, conventions(settings), changes) {
        Err(error @ Unreadable::Io(_)) => return Err(error),
        Err(reason) => {
            changes.add_note(FileNoteKind::Remark, format!("its rows are not read: {reason}"))
        }
        Ok(()) => {}
    }
    Ok(())
}

fn send_rows(
    format: &TableFormat,
    input: &Input<'_>,
    conventions: Conventions,
    changes: &mut ChangeWriter<'_>,
) -> Result<()> {
    let survey = format.survey(input, conventions)?;
    for remark in &survey.remarks {
        changes.add_note(FileNoteKind::Remark, remark.clone());
    }
    let mut key_blanker = SplitKeyBlanker::default();
    let mut send_batch = |number: usize, offset, mut rows: Vec<Row>| {
        if rows.is_empty() {
            return Ok(());
        }
        for row in &mut rows {
            if let Some(blanked) = blanked_row(&row.values, &mut key_blanker) {
                row.values = blanked;
                changes.note_blanked_key();
            }
        }
        changes.add_rows(Rows {
            table: Some(table_message(number, &survey.tables[number])),
            offset,
            rows,
        })
    };
    let mut current_table = 0;
    let mut offset = 0;
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    format.rows(input, &survey, &mut |row| {
        if row.table != current_table || batch_bytes >= BATCH_BYTES {
            let next_offset =
                if row.table == current_table { offset + batch.len() as u64 } else { 0 };
            send_batch(current_table, offset, std::mem::take(&mut batch))?;
            current_table = row.table;
            offset = next_offset;
            batch_bytes = 0;
        }
        batch_bytes += row.values.len() + size_of::<u64>();
        batch.push(Row { number: row.number, values: row.values.to_owned() });
        Ok(())
    })?;
    send_batch(current_table, offset, batch)
}

/// Returns the row with its private keys blanked, or `None` if it has none. `values` is the row as
/// a JSON object.
fn blanked_row(values: &str, key_blanker: &mut SplitKeyBlanker) -> Option<String> {
    if !key_blanker.may_contain_key(values) {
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
            if let Some(blanked) = item.as_str().and_then(|text| key_blanker.blank(text)) {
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

fn table_message(number: usize, table: &tables::Table) -> Table {
    Table {
        number: number as u32,
        sheet: table.sheet.clone(),
        columns: table.columns.iter().map(column_message).collect(),
        row_count: table.row_count,
        title: table.title.clone(),
        remarks: table.remarks.clone(),
    }
}

fn column_message(column: &tables::Column) -> Column {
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
