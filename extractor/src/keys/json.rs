//! Reads the keys of JSON, which may have comments and the other extensions of JSON5.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::LineCounter;
use super::tree::{KeyTree, Nesting};

pub(super) fn read(text: &str, tree: &mut KeyTree) -> Result<(), u32> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut lines = LineCounter::new(text);
    let mut nesting = Nesting::default();
    let mut follows_colon = false;
    loop {
        let token = scanner.scan();
        let line = lines.line_at(scanner.token_start());
        let Some(token) = token.map_err(|_| line)? else { return Ok(()) };
        match &token {
            Token::CommentLine(_) | Token::CommentBlock(_) => continue,
            Token::Comma | Token::Colon => {}
            Token::OpenBrace | Token::OpenBracket => {
                nesting.start(tree, token == Token::OpenBracket, line);
                tree.extend_to(line);
            }
            Token::CloseBrace | Token::CloseBracket => nesting.end(tree, Some(line)),
            name if nesting.is_in_object() && !follows_colon => {
                nesting.close_member(tree);
                tree.open_key(name.as_str(), line);
            }
            _ => {
                nesting.count_element();
                tree.extend_to(lines.line_at(scanner.token_end()));
            }
        }
        follows_colon = token == Token::Colon;
    }
}
