//! Tests the reading of Jupyter notebooks.

use serde_json::{Value, json};
use xerj_input::Input;

use crate::Document;

fn read(notebook: &Value) -> Document {
    let bytes = notebook.to_string();
    let input = Input::from_bytes("Untitled", bytes.as_bytes()).unwrap();
    crate::detect(&input).unwrap().read(&input).unwrap()
}

fn code_lines(document: &Document) -> Vec<&str> {
    let lines: Vec<_> = document.text.lines().collect();
    let numbers = document.code.iter().flat_map(|code| code.lines.clone());
    numbers.map(|number| lines[number as usize - 1]).collect()
}

#[test]
fn cells_are_places_with_headings_and_code() {
    let notebook = read(&json!({"cells": [
        {"cell_type": "markdown",
         "source": ["# Tides\n", "```\n# no\n```\n![a](data:image/png;base64,AAAA)"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code",
         "source": "%%time\n!pip install \\\n  x\nfiles = !ls\nlen?\na = (1\n  != 2)"},
        {"cell_type": "code", "source": "%%bash\necho hi"},
    ]}));
    let cells: Vec<_> = notebook.places.iter().map(|(line, place)| (*line, place.cell)).collect();
    assert_eq!(cells, [(1, 1), (6, 3), (13, 4)]);
    assert_eq!((notebook.title.as_deref(), notebook.headings.len()), (Some("Tides"), 1));
    assert_eq!(code_lines(&notebook), ["a = (1", "  != 2)"]);
    assert_eq!(notebook.code[0].extension, "py");
    assert!(notebook.text.contains("echo hi") && !notebook.text.contains("AAAA"));
}

#[test]
fn outputs_are_text_as_displayed_up_to_a_size() {
    let with_outputs = |outputs| {
        read(&json!({"cells": [{"cell_type": "code", "source": "f()", "outputs": outputs}]}))
    };
    let notebook = with_outputs(json!([
        {"text": ["10%\r100%\n"]},
        {"data": {"image/png": "AAAA", "text/plain": "<HTML object>", "text/html": "<b>bold</b>"}},
        {"ename": "Oops", "evalue": "bad", "traceback": ["\u{1b}[0;31mOops\u{1b}[0m: bad"]},
    ]));
    assert_eq!(notebook.text, "f()\n\n100%\n\nbold\n\nOops: bad\n");
    let long = with_outputs(json!([{"text": "step\n".repeat(50_000)}]));
    assert!(long.text.len() < 40_000 && long.omissions.len() == 1);
}

#[test]
fn version_3_and_other_kernels_are_read() {
    let notebook =
        read(&json!({"metadata": {"kernelspec": {"language": "R"}}, "worksheets": [{"cells": [
            {"cell_type": "heading", "level": 2, "source": "Fit"},
            {"cell_type": "code", "input": ["!done"],
             "outputs": [{"text": ["TRUE"], "png": "AAAA"}]},
        ]}]}));
    assert_eq!(notebook.text, "Fit\n!done\n\nTRUE\n");
    assert_eq!((code_lines(&notebook), &*notebook.code[0].extension), (vec!["!done"], "r"));
}
