//! Prints the text that is extracted from each file, and reports what is left out on stderr.

use xerj_input::{Input, Result, Unreadable};

fn main() {
    for path in std::env::args().skip(1) {
        if let Err(reason) = print_text(&path) {
            eprintln!("{path}: {reason}");
        }
    }
}

fn print_text(path: &str) -> Result<()> {
    let bytes = std::fs::read(path)?;
    let input = Input::from_bytes(path, &bytes)?;
    let format = xerj_documents::detect(&input);
    let format = format.ok_or_else(|| Unreadable::Unsupported("it is not a document".into()))?;
    let document = format.read(&input)?;
    print!("{}", document.text);
    document.flaw.iter().for_each(|flaw| eprintln!("{path}: {flaw:?}"));
    document.omissions.iter().for_each(|omission| eprintln!("{path}: {omission}"));
    Ok(())
}
