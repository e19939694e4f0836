//! Hides the uses of macros that make a declaration ungrammatical until they are expanded.

use std::ops::Range;

use super::bodies::{hide_pointer_annotations, rewrite_statement_macros};
use super::head::{Class, Code, Dialect, Spelling, Unit, spelling, variable};
use super::tokens::{COMPARISON, WORD, blank, hide, tokenize};

/// The text as the parser should see it, with every byte at its old offset.
pub(in crate::languages) fn without_macros(text: &str, dialect: Dialect) -> Option<String> {
    let mut shown = text.as_bytes().to_vec();
    let code = Code { text, tokens: tokenize(text, &mut shown), dialect };
    hide_pointer_annotations(&code, &mut shown);
    let mut pass = Pass { code: &code, shown, blocks: Vec::new() };
    let mut at = 0;
    while at < code.tokens.len() {
        at = pass.declaration(at);
    }
    String::from_utf8(pass.shown).ok()
}

struct Pass<'a> {
    code: &'a Code<'a>,
    shown: Vec<u8>,
    blocks: Vec<Block>,
}

/// Braces that hold declarations. Those of functions and initialisers are stepped over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Namespace,
    Type { is_typedef: bool },
}

impl Pass<'_> {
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
            return hide(&mut self.shown, bytes);
        }
        // A directive among the tokens has to stay a comment of its own.
        for token in &self.code.tokens[tokens] {
            blank(&mut self.shown, token.bytes.clone());
        }
    }

    /// Hides the names and annotations among `units`, but for the one at `kept`.
    fn hide_names(&mut self, units: &[Unit], kept: Option<usize>) {
        for (index, unit) in units.iter().enumerate() {
            if matches!(unit.class, Class::Name | Class::Annotation) && Some(index) != kept {
                self.hide(unit.tokens.clone());
            }
        }
    }

    fn hide_all(&mut self, units: &[Unit]) {
        if let Some((first, last)) = units.first().zip(units.last()) {
            self.hide(first.tokens.start..last.tokens.end);
        }
    }

    /// Tidies what starts at `at`, and returns the index at which to go on.
    fn declaration(&mut self, at: usize) -> usize {
        let code = self.code;
        match code.mark(at) {
            b';' | b':' => return at + 1,
            b'}' => {
                return match self.blocks.pop() {
                    Some(Block::Type { is_typedef }) => self.after_type_body(at + 1, is_typedef),
                    _ => at + 1,
                };
            }
            b'@' => return self.objective_c_keyword(at),
            b'-' | b'+' if code.dialect == Dialect::ObjectiveC => {
                self.hide_annotations(at..self.end_of_head(at));
                return self.after_statement(at);
            }
            _ => {}
        }
        let (units, stop) = code.units(at);
        match (code.mark(stop), code.word(stop)) {
            (_, "template") if code.mark(stop + 1) == b'<' => {
                self.hide_names(&units, None);
                let next = code.after_angles(stop + 1);
                // A friend without a body is hidden, and must not leave its parameters behind.
                let (units, end) = code.units(next);
                if units.iter().any(|unit| unit.word == "friend")
                    && code.mark(self.end_of_head(end)) == b';'
                {
                    self.hide(stop..next);
                }
                next
            }
            // An explicit instantiation defines no name.
            (_, "template") if code.mark(self.end_of_head(stop)) == b';' => {
                let end = self.end_of_head(stop) + 1;
                self.hide(at..end);
                end
            }
            (_, "public" | "protected" | "private") => {
                self.hide_names(&units, None);
                // Qt's `public slots:`.
                if code.mark(stop + 1) == WORD && code.mark(stop + 2) == b':' {
                    self.hide(stop + 1..stop + 2);
                    return stop + 2;
                }
                stop + 1
            }
            (0 | b'}' | b'@' | b'-' | b'+', _) if stop > at => {
                self.hide_names(&units, None);
                stop
            }
            (_, "using" | "static_assert" | "concept" | "template") => {
                self.hide_names(&units, None);
                // The attribute in `using Name DEPRECATED = …`.
                let (names, equals) = code.units(stop + 1);
                if code.mark(equals) == b'=' {
                    self.hide_names(&names, Some(0));
                }
                self.after_statement(stop)
            }
            // Qt's `signals:`.
            (b':', _) if matches!(&units[..], [.., it] if it.word == "signals" || it.word == "Q_SIGNALS") =>
            {
                self.hide(at..stop + 1);
                stop + 1
            }
            _ => self.head(units, stop),
        }
    }

    fn head(&mut self, mut units: Vec<Unit>, stop: usize) -> usize {
        let code = self.code;
        let end = self.end_of_head(stop);
        let has_body = code.mark(end) == b'{';
        // The grammar knows few forms of `friend`, and one without a body defines nothing.
        match units.iter().find(|unit| unit.word == "friend" && unit.class == Class::Specifier) {
            Some(keyword) if has_body => self.hide(keyword.tokens.clone()),
            Some(_) if code.mark(end) == b';' => {
                self.hide(units[0].tokens.start..end + 1);
                return end + 1;
            }
            _ => {}
        }
        let may_open_block = has_body && matches!(code.mark(stop), b'{' | b':');
        if may_open_block {
            if let [names @ .., keyword, _] = &units[..]
                && keyword.word == "extern"
            {
                self.hide_names(names, None);
                self.blocks.push(Block::Namespace);
                return end + 1;
            }
            if let Some(next) = self.enum_macro(&units, end).or_else(|| self.type_head(&units, end))
            {
                return next;
            }
        }
        // `class EXPORTED Widget;` declares no variable.
        if let [.., tag, _, _] = &units[..]
            && tag.word == "class"
            && tag.class == Class::Tag
            && !units[units.len() - 2].is_plain()
        {
            self.hide(units[units.len() - 2].tokens.clone());
            return self.after_statement(end);
        }
        for index in 1..units.len() {
            if units[index - 1].class == Class::Tag {
                units[index - 1].class = Class::Specifier;
                units[index].class = Class::Type;
            }
        }
        let function = code.function(&units, stop);
        let group = units.iter().position(|unit| unit.class == Class::Group);
        match (function, group) {
            (_, Some(group)) if function.is_none_or(|it| group < it || !units[it].is_plain()) => {
                self.keep_one_type(&units[..group]);
                self.hide_names(&units[group..], None);
                // The calling convention in `(WINAPI *callback)`.
                let first = units[group].tokens.start + 1;
                if code.mark(first) == WORD && code.mark(first + 1) == b'*' {
                    self.hide(first..first + 1);
                }
            }
            (Some(name), _) if self.has_old_style_parameters(&units, name) => {
                self.keep_one_type(&units[..name]);
                let is_body = |&at: &usize| matches!(code.mark(at), 0 | b'{' | b'}');
                return self.after_statement((end..).find(is_body).unwrap_or(end));
            }
            (Some(name), _) => self.function_head(&units, name, stop),
            (None, _) => {
                if let Some(name) = variable(&units) {
                    self.keep_one_type(&units[..name]);
                    self.hide_names(&units[name + 1..], None);
                    self.hide_after_dimensions(stop);
                } else {
                    self.keep_one_type(&units);
                }
            }
        }
        self.after_statement(end)
    }

    fn function_head(&mut self, units: &[Unit], name: usize, stop: usize) {
        let code = self.code;
        let (before, function, after) = (&units[..name], &units[name], &units[name + 1..]);
        let Some(open) = function.arguments else { return };
        self.hide_all(after);
        let first = function.tokens.start;
        let is_simple = open == first + 1;
        let is_special_member = code.dialect == Dialect::Cpp
            && (code.mark(stop) == b':'
                || code.mark(open.saturating_sub(2)) == b'~'
                || (!is_simple
                    && code.word(first) == function.word
                    && code.word(open - 1) == function.word));
        let is_untyped = !before.iter().any(Unit::may_be_type)
            && (before.iter().all(|unit| unit.class != Class::Name) || !function.is_plain());
        let may_be_constructor = code.dialect == Dialect::Cpp
            && matches!(self.blocks.last(), Some(Block::Type { .. }))
            && !(spelling(function.word) == Spelling::Capitals && function.word.contains('_'));
        if is_special_member {
            self.hide_names(before, None);
        } else if is_untyped && is_simple && !may_be_constructor {
            self.hide_names(before, None);
            self.split_macro_call(first, open);
        } else {
            self.keep_one_type(before);
        }
    }

    /// Shows `DEFINE(anything)` as `T _INE(        )`, which parses as a function with a type. The
    /// rules recognise it by the letter that the space stands for.
    fn split_macro_call(&mut self, name: usize, open: usize) {
        let word = self.code.word(name).as_bytes();
        if word.len() > 2 && word.is_ascii() {
            let start = self.code.tokens[name].bytes.start;
            self.shown[start..start + 3].copy_from_slice(b"T _");
            self.hide(open + 1..self.code.after(open) - 1);
        }
    }

    /// Whether the head is like `int add(a, b) int a`.
    fn has_old_style_parameters(&self, units: &[Unit], name: usize) -> bool {
        let (Some(open), [_, .., last]) = (units[name].arguments, &units[name + 1..]) else {
            return false;
        };
        let mut parameters = (open + 1..self.code.after(open)).step_by(2);
        last.is_bare_name()
            && matches!(self.code.mark(open + 2), b',' | b')')
            && parameters.any(|at| self.code.word(at) == last.word)
    }

    /// Leaves, of the words before a declared name, only the likeliest type.
    fn keep_one_type(&mut self, units: &[Unit]) {
        let pointer = units.iter().position(|unit| unit.class == Class::Pointer);
        let names = units[..pointer.unwrap_or(units.len())].iter().enumerate();
        let kept = names
            .filter(|(_, unit)| unit.class == Class::Name)
            .max_by_key(|(_, unit)| (unit.arguments.is_none(), spelling(unit.word)))
            .filter(|_| units.iter().all(|unit| unit.class != Class::Type));
        self.hide_names(units, kept.map(|(index, _)| index));
        // The grammar takes neither `API(int)` nor `enable_if<int(N) >= 2>::type` for a type.
        let Some((_, Unit { tokens, .. })) = kept else { return };
        let marks = || tokens.clone().map(|at| self.code.mark(at));
        if marks().any(|mark| matches!(mark, b'(' | COMPARISON))
            && let Some(open) = marks().position(|mark| matches!(mark, b'(' | b'<'))
        {
            self.hide(tokens.start + open..tokens.end);
        }
    }

    /// The attribute in `int table[] __initdata = …`.
    fn hide_after_dimensions(&mut self, stop: usize) {
        let mut at = stop;
        while self.code.mark(at) == b'[' {
            at = self.code.after(at);
        }
        if at > stop {
            self.hide_names(&self.code.units(at).0, None);
        }
    }

    /// Enters the body at `open`, if the units are the head of a type or a namespace.
    fn type_head(&mut self, units: &[Unit], open: usize) -> Option<usize> {
        let tag = units.iter().rposition(|unit| unit.class == Class::Tag)?;
        let names = &units[tag + 1..];
        let is_namespace = units[tag].word == "namespace";
        let returns_type =
            names.iter().any(|unit| !matches!(unit.class, Class::Name | Class::Annotation))
                || self.code.function(names, open).is_some_and(|function| {
                    let is_last = !names[function..].iter().any(Unit::is_bare_name);
                    function > 0 && (is_last || names[function].is_plain())
                });
        if returns_type && !is_namespace {
            return None;
        }
        let candidates = names.iter().enumerate();
        let name = candidates
            .filter(|(_, unit)| unit.is_bare_name() && !matches!(unit.word, "final" | "__packed"))
            .max_by_key(|(_, unit)| spelling(unit.word));
        self.hide_names(&units[..tag], None);
        self.hide_names(names, name.map(|(index, _)| index));
        let is_typedef = units.iter().any(|unit| unit.word == "typedef");
        self.blocks.push(if is_namespace { Block::Namespace } else { Block::Type { is_typedef } });
        let is_enum = units[tag.saturating_sub(1)..=tag].iter().any(|unit| unit.word == "enum");
        Some(if is_enum { self.enumerators(open) } else { open + 1 })
    }

    /// Shows Apple's `typedef NS_ENUM(NSInteger, Name) {` as `enum Name {`.
    fn enum_macro(&mut self, units: &[Unit], open: usize) -> Option<usize> {
        let [.., keyword, call] = units else { return None };
        let is_enum = call.word.ends_with("_ENUM") || call.word.ends_with("_OPTIONS");
        let name = call.tokens.end.checked_sub(2)?;
        if keyword.word != "typedef" || !is_enum || call.arguments? >= name {
            return None;
        }
        self.hide_names(&units[..units.len() - 2], None);
        for tokens in [keyword.tokens.start..name, name + 1..name + 2] {
            let bytes = self.bytes(tokens);
            blank(&mut self.shown, bytes);
        }
        let start = self.bytes(keyword.tokens.clone()).start;
        self.shown[start..start + 4].copy_from_slice(b"enum");
        self.blocks.push(Block::Type { is_typedef: false });
        Some(self.enumerators(open))
    }

    /// Hides the attributes and macro calls in an enumeration, and returns its closing brace.
    fn enumerators(&mut self, open: usize) -> usize {
        let code = self.code;
        let close = code.tokens[open].closer;
        let mut at = open + 1;
        while at < close {
            let (units, stop) = code.units(at);
            let name = units.iter().position(Unit::is_bare_name);
            self.hide_names(&units, name);
            at = stop;
            while at < close && code.mark(at) != b',' {
                at = code.after(at);
            }
            if name.is_none() && at < close {
                self.hide(stop..at + 1);
            }
            at += 1;
        }
        close.max(open + 1)
    }

    /// Tidies the `__packed name;` after a closing brace.
    fn after_type_body(&mut self, at: usize, is_typedef: bool) -> usize {
        let (units, stop) = self.code.units(at);
        let names = units.iter().enumerate().filter(|(_, unit)| unit.is_bare_name());
        let name = names.max_by_key(|(_, unit)| (unit.is_plain(), !unit.word.starts_with("__")));
        let name =
            name.filter(|(_, unit)| is_typedef || unit.is_plain() || self.code.mark(stop) != b';');
        self.hide_names(&units, name.map(|(index, _)| index));
        self.hide_after_dimensions(stop);
        self.after_statement(stop)
    }

    fn objective_c_keyword(&mut self, at: usize) -> usize {
        let code = self.code;
        match code.word(at + 1) {
            "property" if code.mark(at + 2) == b'(' => code.after(at + 2),
            "interface" | "implementation" | "protocol" => {
                let mut end = at + 3;
                loop {
                    end = match code.mark(end) {
                        b':' | b',' => end + 2,
                        b'(' => code.after(end),
                        b'<' => code.after_angles(end),
                        b'{' => break,
                        _ => return end,
                    };
                }
                self.blocks.push(Block::Namespace);
                end + 1
            }
            "class" | "dynamic" | "import" | "synthesize" => self.after_statement(at + 1),
            _ => at + 2,
        }
    }

    /// Hides the `NS_AVAILABLE(…)` and the like in an Objective-C method's head.
    fn hide_annotations(&mut self, tokens: Range<usize>) {
        let code = self.code;
        let mut at = tokens.start;
        while at < tokens.end {
            let word = code.word(at);
            let mut next = code.after(at);
            let is_macro = code.mark(at) == WORD && spelling(word) != Spelling::Plain;
            if is_macro && word.contains('_') && code.mark(next) != b':' {
                if code.mark(next) == b'(' {
                    next = code.after(next);
                }
                self.hide(at..next);
            }
            at = next;
        }
    }

    /// The first semicolon or brace from `at` that is in no parentheses.
    fn end_of_head(&self, mut at: usize) -> usize {
        while !matches!(self.code.mark(at), 0 | b';' | b'{' | b'}') {
            at = self.code.after(at);
        }
        at
    }

    /// The index after the semicolon or the body that ends the statement at `at`.
    fn after_statement(&mut self, at: usize) -> usize {
        let end = self.end_of_head(at);
        if self.code.mark(end) == b'{' {
            rewrite_statement_macros(self.code, end, &mut self.shown);
        }
        if self.code.mark(end) == b'}' { end } else { self.code.after(end) }
    }
}
