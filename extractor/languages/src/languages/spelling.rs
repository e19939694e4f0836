//! Names that are only part of a node's text: inside quotes, after a sigil, or in a path that the
//! grammar leaves in one piece. Each `text` here is a slice of [`Visit::source`].

use std::collections::HashSet;

use tree_sitter::Node;
use xerj_proto::uses::Role;

use crate::Kind;
use crate::syntax::Syntax;
use crate::uses::{Lookup, MAX_PATH_BYTES, ScopeKind, Span, Value};
use crate::visit::{Definition, MAX_NAME_BYTES, Visit};

impl Visit<'_> {
    /// Where a slice of the source is. Any other text is nowhere.
    pub(super) fn span_of(&self, text: &str) -> Span {
        let start = text.as_ptr().addr().checked_sub(self.source.as_ptr().addr());
        let start = start.filter(|start| start + text.len() <= self.source.len());
        start.map_or(Span::UNKNOWN, |start| (start..start + text.len()).into())
    }

    /// Defines `text` at its own first byte, by which it is told from a use.
    pub(super) fn define_text(&mut self, text: &str, kind: Kind) -> Definition<'_> {
        self.define_as(text, self.span_of(text).start as usize, kind)
    }

    pub(super) fn use_text(&mut self, text: &str, role: Role) {
        if text.len() <= MAX_NAME_BYTES && !text.contains('\n') {
            self.use_name(self.span_of(text), role, Lookup::Scopes);
        }
    }

    /// Uses each name in a path such as `A::B::c`, and gives the last, which has the `role`.
    pub(super) fn use_path(&mut self, path: &str, separator: &str, role: Role) -> Span {
        if path.len() > MAX_PATH_BYTES {
            return Span::UNKNOWN;
        }
        let mut last = None;
        for name in path.split(separator).map(str::trim).filter(|name| !name.is_empty()) {
            let name = self.span_of(name);
            self.look_up(name, last.map_or(Lookup::Scopes, Lookup::In));
            last = Some(name);
        }
        let Some(last) = last else { return Span::UNKNOWN };
        self.role(last, role);
        if last != self.span_of(path) {
            self.value(self.span_of(path), Value::Of(last));
        }
        last
    }

    /// Imports the file at `path`. Of `"$ROOT/lib/log.sh"` only `lib/log.sh` is known.
    pub(super) fn import_file(&mut self, path: &str) {
        if path.len() > MAX_PATH_BYTES {
            return;
        }
        let path = path.trim().trim_matches(['"', '\'']);
        let fixed = match path.rfind(['$', '(', ')', '{', '}', '"', '\'']) {
            Some(at) => path[at..].split_once(['/', '\\']).map_or("", |(_, rest)| rest),
            None => path,
        };
        let at = self.span_of(fixed);
        self.import(fixed).at(at);
    }

    /// Imports what `path` ends in. The uses of its `alias` become uses of that.
    pub(super) fn import_path(&mut self, path: &str, separator: &str, alias: Option<Node>) {
        let at = self.span_of(path);
        self.role(at, Role::Import);
        let Some(alias) = alias.map(|alias| self.text(alias)) else {
            self.import(path).at(at);
            return;
        };
        let (module, name) = path.rsplit_once(separator).unwrap_or(("", path));
        self.import(module).name(name).alias(alias).at(at);
    }

    /// Keeps the aliases that the node makes from hiding names before it, or outside its ancestor.
    pub(super) fn confine_aliases(&mut self, levels: usize) {
        if let Some(block) = self.ancestor(levels) {
            self.scope(self.node.start_byte()..block.end_byte(), ScopeKind::Open);
        }
    }

    /// Imports one `item` of a group, such as `Shop.{Tax, Line}`.
    pub(super) fn import_item(&mut self, outer: Node, separator: &str, item: Node) {
        self.role(item, Role::Import);
        if outer.byte_range().len() + item.byte_range().len() <= MAX_PATH_BYTES {
            self.import(&[self.text(outer), self.text(item)].join(separator)).at(item);
        }
    }

    /// Makes `names` the only uses in a text that `prepare` hides, where the reader would otherwise
    /// take every word for one, also those in comments.
    pub(super) fn use_only(&mut self, names: &[(&str, Role)]) {
        let spans: HashSet<Span> = names.iter().map(|(name, _)| self.span_of(name)).collect();
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c) || !c.is_ascii();
        for word in self.source.split(|c| !is_word(c)) {
            let span = self.span_of(word);
            if word.starts_with(|c: char| !c.is_ascii_digit()) && !spans.contains(&span) {
                self.look_up(span, Lookup::Never);
            }
        }
        names.iter().for_each(|&(name, role)| self.use_text(name, role));
    }
}

/// A rule for a node whose identifiers are a path, as in `a.b.C<T>`.
pub(super) fn dotted(visit: &mut Visit) {
    let node = visit.node();
    let mut last = None;
    for name in node.parts().filter(|part| part.kind().ends_with("identifier")) {
        if let Some(qualifier) = last.replace(name) {
            visit.look_up(name, Lookup::In(qualifier.into()));
        }
    }
    if let Some(last) = last.filter(|last| last.byte_range() != node.byte_range()) {
        visit.value(node, Value::Of(last.into()));
    }
}

/// A rule for an identifier that may be in quotes, which its definition goes without.
pub(super) fn quoted(visit: &mut Visit) {
    let text = visit.text(visit.node());
    if text.starts_with(['`', '\'']) || text.starts_with("@\"") {
        let name = text.trim_start_matches('@').trim_matches(['`', '\'', '"']);
        visit.use_text(name, Role::Other);
        visit.value(visit.node(), Value::Of(visit.span_of(name)));
    }
}

/// Calls an operator, which the file's language lets anyone define. A leading `%`, `&`, `:` or `@`
/// is taken for a sigil, so one that has nothing else would have no name.
pub(super) fn call_operator(visit: &mut Visit, operator: Node) {
    let text = visit.text(operator);
    if text.contains(|c| !"%&:@".contains(c)) {
        visit.use_text(text, Role::Call);
    }
}

/// Whether a string's text could be nothing but a name.
pub(super) fn is_plain_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
