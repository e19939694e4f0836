//! Hides the macro calls that keep a declaration from parsing until they are expanded.
//!
//! The pass steps through the declarations of a file. It splits the head of each one into parts
//! (see `head.rs`), guesses the declared name and its type, and overwrites the other names with
//! comments. Positions are token indices unless they are called bytes.

use std::ops::Range;

use super::bodies::{hide_pointer_annotations, rewrite_statement_macros};
use super::head::{
    Dialect, HeadPart, NameStyle, PartKind, TokenizedCode, find_variable_name, name_style,
};
use super::initialisers::hide_numeric_elements;
use super::launches::hide_launch_configurations;
use super::tokens::{COMPARISON, WORD, blank, hide, tokenize};

/// Returns the text that the parser should see. Every byte keeps its original offset.
pub(in crate::languages) fn without_macros(text: &str, dialect: Dialect) -> Option<String> {
    let mut parser_input = text.as_bytes().to_vec();
    let code = TokenizedCode { text, tokens: tokenize(text, &mut parser_input), dialect };
    hide_pointer_annotations(&code, &mut parser_input);
    hide_numeric_elements(&code, &mut parser_input);
    if dialect == Dialect::Cpp {
        hide_launch_configurations(&code, &mut parser_input);
    }
    let mut hider = MacroHider { code: &code, parser_input, blocks: Vec::new() };
    let mut at = 0;
    while at < code.tokens.len() {
        at = hider.rewrite_declaration(at);
    }
    String::from_utf8(hider.parser_input).ok()
}

/// The state of the pass over one file.
struct MacroHider<'a> {
    code: &'a TokenizedCode<'a>,
    parser_input: Vec<u8>,
    /// The blocks that enclose the current position, outermost first.
    blocks: Vec<BlockKind>,
}

/// A pair of braces that contains declarations. The braces of functions and initialisers are
/// skipped instead of entered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockKind {
    Namespace,
    Type { is_typedef: bool },
}

impl MacroHider<'_> {
    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let tokens = self.code.tokens.get(tokens).unwrap_or_default();
        tokens
            .first()
            .zip(tokens.last())
            .map_or(0..0, |(first, last)| first.bytes.start..last.bytes.end)
    }

    fn hide(&mut self, tokens: Range<usize>) {
        let bytes = self.bytes(tokens.clone());
        if !self.code.text.as_bytes()[bytes.clone()].contains(&b'#') {
            return hide(&mut self.parser_input, bytes);
        }
        // A directive among the tokens must remain a separate comment, so only the tokens are
        // blanked.
        for token in &self.code.tokens[tokens] {
            blank(&mut self.parser_input, token.bytes.clone());
        }
    }

    /// Hides the names and annotations among `parts`, except for the part at the index `kept`.
    fn hide_names(&mut self, parts: &[HeadPart], kept: Option<usize>) {
        for (index, part) in parts.iter().enumerate() {
            if matches!(part.kind, PartKind::Name | PartKind::Annotation) && Some(index) != kept {
                self.hide(part.tokens.clone());
            }
        }
    }

    fn hide_all(&mut self, parts: &[HeadPart]) {
        if let Some((first, last)) = parts.first().zip(parts.last()) {
            self.hide(first.tokens.start..last.tokens.end);
        }
    }

    /// Rewrites the declaration that starts at `at`, and returns the index at which to continue.
    fn rewrite_declaration(&mut self, at: usize) -> usize {
        let code = self.code;
        match code.token_kind(at) {
            b';' | b':' => return at + 1,
            b'}' => {
                return match self.blocks.pop() {
                    Some(BlockKind::Type { is_typedef }) => {
                        self.after_type_body(at + 1, is_typedef)
                    }
                    _ => at + 1,
                };
            }
            b'@' => return self.skip_objective_c_keyword(at),
            b'-' | b'+' if code.dialect == Dialect::ObjectiveC => {
                self.hide_annotations(at..self.end_of_head(at));
                return self.after_statement(at);
            }
            _ => {}
        }
        let (parts, stop) = code.head_parts(at);
        match (code.token_kind(stop), code.word(stop)) {
            (_, "template") if code.token_kind(stop + 1) == b'<' => {
                self.hide_names(&parts, None);
                let next = code.after_angles(stop + 1);
                // A `friend` without a body is hidden later, so its template parameters must be
                // hidden too.
                let (parts, end) = code.head_parts(next);
                if parts.iter().any(|part| part.word == "friend")
                    && code.token_kind(self.end_of_head(end)) == b';'
                {
                    self.hide(stop..next);
                }
                next
            }
            // An explicit instantiation defines no name.
            (_, "template") if code.token_kind(self.end_of_head(stop)) == b';' => {
                let end = self.end_of_head(stop) + 1;
                self.hide(at..end);
                end
            }
            (_, "public" | "protected" | "private") => {
                self.hide_names(&parts, None);
                // Qt writes `public slots:`, which the grammar does not accept.
                if code.token_kind(stop + 1) == WORD && code.token_kind(stop + 2) == b':' {
                    self.hide(stop + 1..stop + 2);
                    return stop + 2;
                }
                stop + 1
            }
            (0 | b'}' | b'@' | b'-' | b'+', _) if stop > at => {
                self.hide_names(&parts, None);
                stop
            }
            (_, "using" | "static_assert" | "concept" | "template") => {
                self.hide_names(&parts, None);
                // An attribute may follow the name, as in `using Name DEPRECATED = …`.
                let (names, equals) = code.head_parts(stop + 1);
                if code.token_kind(equals) == b'=' {
                    self.hide_names(&names, Some(0));
                }
                self.after_statement(stop)
            }
            // Qt's `signals:` label is not valid C++.
            (b':', _)
                if parts
                    .last()
                    .is_some_and(|last| matches!(last.word, "signals" | "Q_SIGNALS")) =>
            {
                self.hide(at..stop + 1);
                stop + 1
            }
            _ => self.rewrite_head(parts, stop),
        }
    }

    /// Rewrites the head of a type, function or variable declaration, and returns the index at
    /// which to continue. `stop` is the token after `parts`.
    fn rewrite_head(&mut self, mut parts: Vec<HeadPart>, stop: usize) -> usize {
        let code = self.code;
        let end = self.end_of_head(stop);
        let has_body = code.token_kind(end) == b'{';
        // The grammar accepts few forms of `friend`, and a `friend` without a body defines nothing.
        match parts.iter().find(|part| part.word == "friend" && part.kind == PartKind::Specifier) {
            Some(keyword) if has_body => self.hide(keyword.tokens.clone()),
            Some(_) if code.token_kind(end) == b';' => {
                self.hide(parts[0].tokens.start..end + 1);
                return end + 1;
            }
            _ => {}
        }
        let may_open_block = has_body && matches!(code.token_kind(stop), b'{' | b':');
        if may_open_block {
            if let [names @ .., keyword, _] = &parts[..]
                && keyword.word == "extern"
            {
                self.hide_names(names, None);
                self.blocks.push(BlockKind::Namespace);
                return end + 1;
            }
            if let Some(next) =
                self.rewrite_enum_macro(&parts, end).or_else(|| self.enter_type_body(&parts, end))
            {
                return next;
            }
        }
        // `class EXPORTED Widget;` declares no variable.
        if let [.., tag, _, _] = &parts[..]
            && tag.word == "class"
            && tag.kind == PartKind::Tag
            && !parts[parts.len() - 2].is_plain()
        {
            self.hide(parts[parts.len() - 2].tokens.clone());
            return self.after_statement(end);
        }
        // A tag and its name, as in `struct point`, together act as the type.
        for index in 1..parts.len() {
            if parts[index - 1].kind == PartKind::Tag {
                parts[index - 1].kind = PartKind::Specifier;
                parts[index].kind = PartKind::Type;
            }
        }
        let function = code.find_function_name(&parts, stop);
        let group = parts.iter().position(|part| part.kind == PartKind::Group);
        match (function, group) {
            (_, Some(group))
                if function.is_none_or(|name| group < name || !parts[name].is_plain()) =>
            {
                self.keep_one_type(&parts[..group]);
                self.hide_names(&parts[group..], None);
                // A calling convention may precede the pointer, as in `(WINAPI *callback)`.
                let first = parts[group].tokens.start + 1;
                if code.token_kind(first) == WORD && code.token_kind(first + 1) == b'*' {
                    self.hide(first..first + 1);
                }
            }
            (Some(name), _) if self.has_old_style_parameters(&parts, name) => {
                self.keep_one_type(&parts[..name]);
                let is_body = |&at: &usize| matches!(code.token_kind(at), 0 | b'{' | b'}');
                return self.after_statement((end..).find(is_body).unwrap_or(end));
            }
            (Some(name), _) => self.rewrite_function_head(&parts, name, stop),
            (None, _) => {
                if let Some(name) = find_variable_name(&parts) {
                    self.keep_one_type(&parts[..name]);
                    self.hide_names(&parts[name + 1..], None);
                    self.hide_after_dimensions(stop);
                } else {
                    self.keep_one_type(&parts);
                }
            }
        }
        self.after_statement(end)
    }

    /// Rewrites the head of a function whose name is the part at the index `name`.
    fn rewrite_function_head(&mut self, parts: &[HeadPart], name: usize, stop: usize) {
        let code = self.code;
        let before = &parts[..name];
        let function = &parts[name];
        let after = &parts[name + 1..];
        let Some(open) = function.arguments else { return };
        self.hide_all(after);
        let first = function.tokens.start;
        let is_simple = open == first + 1;
        let is_special_member = code.dialect == Dialect::Cpp
            && (code.token_kind(stop) == b':'
                || code.token_kind(open.saturating_sub(2)) == b'~'
                || (!is_simple
                    && code.word(first) == function.word
                    && code.word(open - 1) == function.word));
        let is_untyped = !before.iter().any(HeadPart::may_be_type)
            && (before.iter().all(|part| part.kind != PartKind::Name) || !function.is_plain());
        let may_be_constructor = code.dialect == Dialect::Cpp
            && matches!(self.blocks.last(), Some(BlockKind::Type { .. }))
            && !(name_style(function.word) == NameStyle::AllCaps && function.word.contains('_'));
        if is_special_member {
            self.hide_names(before, None);
        } else if is_untyped && is_simple && !may_be_constructor {
            self.hide_names(before, None);
            self.split_macro_call(first, open);
        } else {
            self.keep_one_type(before);
        }
    }

    /// Rewrites `DEFINE(anything)` as `T _INE(        )`, which parses as a function with a return
    /// type. `MacroCall::at` recognises the rewrite, because the original text has a letter where
    /// the parser saw the space.
    fn split_macro_call(&mut self, name: usize, open: usize) {
        let word = self.code.word(name).as_bytes();
        if word.len() > 2 && word.is_ascii() {
            let start = self.code.tokens[name].bytes.start;
            self.parser_input[start..start + 3].copy_from_slice(b"T _");
            self.hide(open + 1..self.code.after(open) - 1);
        }
    }

    /// Returns whether the head has K&R-style parameters, as in `int add(a, b) int a`.
    fn has_old_style_parameters(&self, parts: &[HeadPart], name: usize) -> bool {
        let Some(open) = parts[name].arguments else { return false };
        let [_, .., last] = &parts[name + 1..] else { return false };
        let mut parameters = (open + 1..self.code.after(open)).step_by(2);
        last.is_bare_name()
            && matches!(self.code.token_kind(open + 2), b',' | b')')
            && parameters.any(|at| self.code.word(at) == last.word)
    }

    /// Hides the names that precede a declared name, except for the one that is most likely its
    /// type.
    fn keep_one_type(&mut self, parts: &[HeadPart]) {
        let pointer = parts.iter().position(|part| part.kind == PartKind::Pointer);
        let names = parts[..pointer.unwrap_or(parts.len())].iter().enumerate();
        let kept = names
            .filter(|(_, part)| part.kind == PartKind::Name)
            .max_by_key(|(_, part)| (part.arguments.is_none(), name_style(part.word)))
            .filter(|_| parts.iter().all(|part| part.kind != PartKind::Type));
        self.hide_names(parts, kept.map(|(index, _)| index));
        // The grammar accepts neither `API(int)` nor `enable_if<int(N) >= 2>::type` as a type, so
        // the arguments are hidden.
        let Some((_, HeadPart { tokens, .. })) = kept else { return };
        let token_kinds = || tokens.clone().map(|at| self.code.token_kind(at));
        if token_kinds().any(|kind| matches!(kind, b'(' | COMPARISON))
            && let Some(open) = token_kinds().position(|kind| matches!(kind, b'(' | b'<'))
        {
            self.hide(tokens.start + open..tokens.end);
        }
    }

    /// Hides attributes after array dimensions, as in `int table[] __initdata = …`.
    fn hide_after_dimensions(&mut self, stop: usize) {
        let mut at = stop;
        while self.code.token_kind(at) == b'[' {
            at = self.code.after(at);
        }
        if at > stop {
            self.hide_names(&self.code.head_parts(at).0, None);
        }
    }

    /// Enters the body at `open` if `parts` are the head of a type or a namespace, and returns the
    /// index at which to continue.
    fn enter_type_body(&mut self, parts: &[HeadPart], open: usize) -> Option<usize> {
        let tag = parts.iter().rposition(|part| part.kind == PartKind::Tag)?;
        let names = &parts[tag + 1..];
        let is_namespace = parts[tag].word == "namespace";
        let returns_type =
            names.iter().any(|part| !matches!(part.kind, PartKind::Name | PartKind::Annotation))
                || self.code.find_function_name(names, open).is_some_and(|function| {
                    let is_last = !names[function..].iter().any(HeadPart::is_bare_name);
                    function > 0 && (is_last || names[function].is_plain())
                });
        if returns_type && !is_namespace {
            return None;
        }
        let candidates = names.iter().enumerate();
        let name = candidates
            .filter(|(_, part)| part.is_bare_name() && !matches!(part.word, "final" | "__packed"))
            .max_by_key(|(_, part)| name_style(part.word));
        self.hide_names(&parts[..tag], None);
        self.hide_names(names, name.map(|(index, _)| index));
        let is_typedef = parts.iter().any(|part| part.word == "typedef");
        self.blocks.push(if is_namespace {
            BlockKind::Namespace
        } else {
            BlockKind::Type { is_typedef }
        });
        let is_enum = parts[tag.saturating_sub(1)..=tag].iter().any(|part| part.word == "enum");
        Some(if is_enum { self.rewrite_enumerators(open) } else { open + 1 })
    }

    /// Rewrites Apple's `typedef NS_ENUM(NSInteger, Name) {` as `enum Name {`.
    fn rewrite_enum_macro(&mut self, parts: &[HeadPart], open: usize) -> Option<usize> {
        let [.., keyword, call] = parts else { return None };
        let is_enum = call.word.ends_with("_ENUM") || call.word.ends_with("_OPTIONS");
        let name = call.tokens.end.checked_sub(2)?;
        if keyword.word != "typedef" || !is_enum || call.arguments? >= name {
            return None;
        }
        self.hide_names(&parts[..parts.len() - 2], None);
        for tokens in [keyword.tokens.start..name, name + 1..name + 2] {
            let bytes = self.bytes(tokens);
            blank(&mut self.parser_input, bytes);
        }
        let start = self.bytes(keyword.tokens.clone()).start;
        self.parser_input[start..start + 4].copy_from_slice(b"enum");
        self.blocks.push(BlockKind::Type { is_typedef: false });
        Some(self.rewrite_enumerators(open))
    }

    /// Hides the attributes and macro calls in an enumeration, and returns the index of its closing
    /// brace.
    fn rewrite_enumerators(&mut self, open: usize) -> usize {
        let code = self.code;
        let close = code.tokens[open].closing_index;
        let mut at = open + 1;
        while at < close {
            let (parts, stop) = code.head_parts(at);
            let name = parts.iter().position(HeadPart::is_bare_name);
            self.hide_names(&parts, name);
            at = stop;
            while at < close && code.token_kind(at) != b',' {
                at = code.after(at);
            }
            if name.is_none() && at < close {
                self.hide(stop..at + 1);
            }
            at += 1;
        }
        close.max(open + 1)
    }

    /// Rewrites the declarator after a type's closing brace, as in `} __packed name;`.
    fn after_type_body(&mut self, at: usize, is_typedef: bool) -> usize {
        let (parts, stop) = self.code.head_parts(at);
        let names = parts.iter().enumerate().filter(|(_, part)| part.is_bare_name());
        let name = names.max_by_key(|(_, part)| (part.is_plain(), !part.word.starts_with("__")));
        let name = name.filter(|(_, part)| {
            is_typedef || part.is_plain() || self.code.token_kind(stop) != b';'
        });
        self.hide_names(&parts, name.map(|(index, _)| index));
        self.hide_after_dimensions(stop);
        self.after_statement(stop)
    }

    /// Skips the Objective-C construct that starts with the `@` at `at`, and returns the index at
    /// which to continue.
    fn skip_objective_c_keyword(&mut self, at: usize) -> usize {
        let code = self.code;
        match code.word(at + 1) {
            "property" if code.token_kind(at + 2) == b'(' => code.after(at + 2),
            "interface" | "implementation" | "protocol" => {
                let mut end = at + 3;
                loop {
                    end = match code.token_kind(end) {
                        b':' | b',' => end + 2,
                        b'(' => code.after(end),
                        b'<' => code.after_angles(end),
                        b'{' => break,
                        _ => return end,
                    };
                }
                self.blocks.push(BlockKind::Namespace);
                end + 1
            }
            "class" | "dynamic" | "import" | "synthesize" => self.after_statement(at + 1),
            _ => at + 2,
        }
    }

    /// Hides macros such as `NS_AVAILABLE(…)` in the head of an Objective-C method.
    fn hide_annotations(&mut self, tokens: Range<usize>) {
        let code = self.code;
        let mut at = tokens.start;
        while at < tokens.end {
            let word = code.word(at);
            let mut next = code.after(at);
            let is_macro = code.token_kind(at) == WORD && name_style(word) != NameStyle::Plain;
            if is_macro && word.contains('_') && code.token_kind(next) != b':' {
                if code.token_kind(next) == b'(' {
                    next = code.after(next);
                }
                self.hide(at..next);
            }
            at = next;
        }
    }

    /// Returns the index of the first semicolon or brace from `at` that is outside parentheses.
    fn end_of_head(&self, mut at: usize) -> usize {
        while !matches!(self.code.token_kind(at), 0 | b';' | b'{' | b'}') {
            at = self.code.after(at);
        }
        at
    }

    /// Returns the index after the semicolon or the body that ends the statement at `at`. Macros
    /// inside the body are rewritten on the way.
    fn after_statement(&mut self, at: usize) -> usize {
        let end = self.end_of_head(at);
        if self.code.token_kind(end) == b'{' {
            rewrite_statement_macros(self.code, end, &mut self.parser_input);
        }
        if self.code.token_kind(end) == b'}' { end } else { self.code.after(end) }
    }
}
