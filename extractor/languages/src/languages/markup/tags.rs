//! Reads the tags of a template, and finds the components and the scripts among them.

use std::ops::Range;

use xerj_proto::uses::UseRole;

use super::{Dialect, Scanner};
use crate::Language;
use crate::component::pascal_case;
use crate::languages::{javascript, tsx, typescript};
use crate::uses::words::is_word_byte;
use crate::uses::{Lookup, Span};

/// The elements of HTML that have no closing tag.
const VOID_ELEMENTS: &str = "area base br col embed hr img input link meta source track wbr";

/// The other lowercase tags that are not components in Vue: those of HTML, of SVG and of Vue.
const BUILT_IN_ELEMENTS: &str = "a abbr address animate article aside audio b bdi bdo blockquote \
    body button canvas caption circle cite clipPath code colgroup component data datalist dd defs \
    del desc details dfn dialog div dl dt ellipse em fieldset figcaption figure filter footer \
    foreignObject form g h1 h2 h3 h4 h5 h6 head header hgroup html i iframe image ins kbd label \
    legend li line linearGradient main map mark marker mask menu meter nav noscript object ol \
    optgroup option output p path pattern picture polygon polyline pre progress q radialGradient \
    rect rp rt ruby s samp script search section select slot small span stop strong style sub \
    summary sup svg symbol table tbody td template text textarea tfoot th thead time title tr \
    transition tspan u ul use var video";

/// The effect of a piece of markup on the number of open elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::languages) enum TagEffect {
    None,
    Opens,
    Closes,
}

/// The attributes that say which language an element's content is written in.
#[derive(Default)]
struct ContentType<'a> {
    lang: &'a [u8],
    media_type: &'a [u8],
}

impl<'text> Scanner<'_, 'text> {
    /// Reads the tag at the current position, and the content of a `<script>` or a `<style>`.
    pub(super) fn read_tag(&mut self) -> TagEffect {
        self.at += 1;
        if self.rest().starts_with(b"/") {
            self.skip_past(b">");
            return TagEffect::Closes;
        }
        let start = self.at;
        let name = self.skip_while(|byte| is_word_byte(byte) || b"-.:".contains(&byte));
        let is_component = self.record_component(start..self.at);
        let mut content_type = ContentType::default();
        loop {
            match self.rest() {
                [] | [b'/', b'>', ..] => {
                    self.skip_past(b">");
                    return TagEffect::None;
                }
                [b'>', ..] => break,
                [b'{', ..] if self.dialect.has_single_braces() => self.read_bracketed(b'}'),
                [byte, ..] if byte.is_ascii_whitespace() || *byte == b'/' => self.at += 1,
                _ => match self.read_attribute(is_component) {
                    (b"lang", value) => content_type.lang = value,
                    (b"type", value) => content_type.media_type = value,
                    _ => {}
                },
            }
        }
        self.at += 1;
        self.read_raw_content(name, &content_type);
        if is_listed(VOID_ELEMENTS, name) { TagEffect::None } else { TagEffect::Opens }
    }

    /// Reads an element that is part of an expression, up to its closing tag.
    pub(super) fn read_element(&mut self) {
        let mut open_elements = 0_usize;
        loop {
            match self.read_item() {
                TagEffect::Opens => open_elements += 1,
                TagEffect::Closes => open_elements = open_elements.saturating_sub(1),
                TagEffect::None => {}
            }
            if open_elements == 0 || self.rest().is_empty() {
                return;
            }
        }
    }

    /// Records a call if the tag's name is that of a component, and returns whether it is.
    fn record_component(&mut self, name: Range<usize>) -> bool {
        let text = &self.text[name.clone()];
        let is_path = text.contains(&b'.') || text.first().is_some_and(u8::is_ascii_uppercase);
        match self.dialect {
            _ if text.is_empty() || text.contains(&b':') => return false,
            Dialect::Angular if !text.contains(&b'-') || text.starts_with(b"ng-") => return false,
            Dialect::Angular => self.template.record_use(name, UseRole::Call, Lookup::Free),
            _ if is_path => self.record_path_call(name),
            Dialect::Vue
                if !is_listed(BUILT_IN_ELEMENTS, text) && !is_listed(VOID_ELEMENTS, text) =>
            {
                let name = self.respell(name, pascal_case);
                self.template.record_use(name, UseRole::Call, Lookup::Scopes);
            }
            _ => return false,
        }
        true
    }

    /// Records the names in `Menu.Item`, of which the last is called.
    fn record_path_call(&mut self, path: Range<usize>) {
        let mut lookup = Lookup::Scopes;
        let mut start = path.start;
        for part in self.text[path.clone()].split(|&byte| byte == b'.') {
            let name = start..start + part.len();
            let role = if name.end == path.end { UseRole::Call } else { UseRole::Other };
            self.template.record_use(name.clone(), role, lookup);
            start = name.end + 1;
            lookup = Lookup::MemberOf(Span::from(name));
        }
    }

    /// Rewrites a name with `spell`, which must not make it longer, and returns its new range.
    pub(super) fn respell(
        &mut self,
        name: Range<usize>,
        spell: fn(&str) -> String,
    ) -> Range<usize> {
        let spelling = spell(self.template.source().get(name.clone()).unwrap_or_default());
        self.template.overwrite(name.start, spelling.as_bytes());
        name.start..name.start + spelling.len()
    }

    /// Reads the content of an element that does not contain markup, and stops at its closing tag.
    fn read_raw_content(&mut self, name: &[u8], content_type: &ContentType) {
        match name {
            b"script" => {
                let content = self.at..self.find(b"</script");
                self.at = content.end;
                if let Some(language) = self.script_language(content_type) {
                    self.template.parse_region(language, content);
                }
            }
            b"style" => self.read_until(self.find(b"</style"), Self::read_style),
            b"template" if !matches!(content_type.lang, b"" | b"html") => {
                let content = self.at..self.find(b"</template");
                self.at = content.end;
                self.template.scan_words(content);
            }
            _ => {}
        }
    }

    /// Reads the code in Vue's `v-bind(…)`, which is the only code in a style sheet.
    fn read_style(&mut self) {
        while !self.rest().is_empty() {
            self.skip_past(b"v-bind(");
            self.skip_while(|byte| matches!(byte, b'"' | b'\''));
            self.read_until(self.find(b")"), Self::read_code);
        }
    }

    fn script_language(&self, content_type: &ContentType) -> Option<&'static Language> {
        let ContentType { lang, media_type } = *content_type;
        let is_code = matches!(media_type, b"" | b"module") || media_type.ends_with(b"script");
        match (self.dialect, lang) {
            _ if !is_code => None,
            (Dialect::Angular | Dialect::Mdx, _) => None,
            (_, b"tsx") => Some(&tsx::LANGUAGE),
            (Dialect::Astro, _) | (_, b"ts" | b"typescript") => Some(&typescript::LANGUAGE),
            _ => Some(&javascript::LANGUAGE),
        }
    }
}

/// Returns whether `word` is in a list whose words are separated by spaces.
pub(super) fn is_listed(list: &str, word: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word)
}
