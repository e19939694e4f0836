//! Helps rules to record names that are only part of a node's text.
//!
//! Such a name may be inside quotes, follow a sigil, or be part of a path that the grammar treats
//! as one token. Every `text` and `path` argument must be a slice of [`Visit::source`], because its
//! position is derived from its address.

use std::collections::HashSet;

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::raw_definition::MAX_NAME_BYTES;
use crate::uses::{Lookup, MAX_PATH_BYTES, ScopeKind, Span, Value};
use crate::visit::{DefinitionBuilder, Visit};

impl Visit<'_> {
    /// Returns the span of a slice of the source, or [`Span::UNKNOWN`] for any other string.
    pub(super) fn span_of(&self, text: &str) -> Span {
        let start = text.as_ptr().addr().checked_sub(self.source.as_ptr().addr());
        let start = start.filter(|start| start + text.len() <= self.source.len());
        start.map_or(Span::UNKNOWN, |start| (start..start + text.len()).into())
    }

    /// Defines `text` at its exact offset. The offset keeps the name from also counting as a use.
    pub(super) fn define_text(&mut self, text: &str, kind: SymbolKind) -> DefinitionBuilder<'_> {
        self.define_at(text, self.span_of(text).start as usize, kind)
    }

    /// Records `text` as a use that is looked up in the enclosing scopes.
    pub(super) fn record_text_use(&mut self, text: &str, role: UseRole) {
        if text.len() <= MAX_NAME_BYTES && !text.contains('\n') {
            self.record_use(self.span_of(text), role, Lookup::Scopes);
        }
    }

    /// Records a use of each name in a path such as `A::B::c`. The last name gets the `role`, and
    /// its span is returned.
    pub(super) fn record_path_use(&mut self, path: &str, separator: &str, role: UseRole) -> Span {
        if path.len() > MAX_PATH_BYTES {
            return Span::UNKNOWN;
        }
        let mut last = None;
        for name in path.split(separator).map(str::trim).filter(|name| !name.is_empty()) {
            let name = self.span_of(name);
            self.set_lookup(name, last.map_or(Lookup::Scopes, Lookup::MemberOf));
            last = Some(name);
        }
        let Some(last) = last else { return Span::UNKNOWN };
        self.set_role(last, role);
        if last != self.span_of(path) {
            self.set_value(self.span_of(path), Value::SameAs(last));
        }
        last
    }

    /// Records an import of the file at `path`. Only the constant end of an interpolated path is
    /// kept, so `"$ROOT/lib/log.sh"` becomes `lib/log.sh`.
    pub(super) fn import_file(&mut self, path: &str) {
        if path.len() > MAX_PATH_BYTES {
            return;
        }
        let path = path.trim().trim_matches(['"', '\'']);
        let constant_suffix = match path.rfind(['$', '(', ')', '{', '}', '"', '\'']) {
            Some(at) => path[at..].split_once(['/', '\\']).map_or("", |(_, rest)| rest),
            None => path,
        };
        let at = self.span_of(constant_suffix);
        self.record_import(constant_suffix).reported_at(at);
    }

    /// Records an import of the last name in `path`. Uses of the `alias` count as uses of that
    /// name.
    pub(super) fn import_path(&mut self, path: &str, separator: &str, alias: Option<Node>) {
        let at = self.span_of(path);
        self.set_role(at, UseRole::Import);
        let Some(alias) = alias.map(|alias| self.text(alias)) else {
            self.record_import(path).reported_at(at);
            return;
        };
        let (module, name) = path.rsplit_once(separator).unwrap_or(("", path));
        self.record_import(module).name(name).alias(alias).reported_at(at);
    }

    /// Limits the aliases that the current node introduces to the code from the node to the end of
    /// its ancestor at `levels`, so that they shadow no names elsewhere.
    pub(super) fn confine_aliases(&mut self, levels: usize) {
        if let Some(block) = self.ancestor(levels) {
            self.add_scope(self.node.start_byte()..block.end_byte(), ScopeKind::Open);
        }
    }

    /// Records an import of one `item` in a group such as `Shop.{Tax, Line}`.
    pub(super) fn import_item(&mut self, prefix: Node, separator: &str, item: Node) {
        self.set_role(item, UseRole::Import);
        if prefix.byte_range().len() + item.byte_range().len() <= MAX_PATH_BYTES {
            self.record_import(&[self.text(prefix), self.text(item)].join(separator))
                .reported_at(item);
        }
    }

    /// Records `names` as uses, and marks every other word in the source as not being a use. A
    /// language whose preprocessor hides most of the text needs this, because every hidden word
    /// would otherwise count as a use, even in comments.
    pub(super) fn restrict_uses_to(&mut self, names: &[(&str, UseRole)]) {
        let spans: HashSet<Span> = names.iter().map(|(name, _)| self.span_of(name)).collect();
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c) || !c.is_ascii();
        for word in self.source.split(|c| !is_word(c)) {
            let span = self.span_of(word);
            if word.starts_with(|c: char| !c.is_ascii_digit()) && !spans.contains(&span) {
                self.set_lookup(span, Lookup::NotAUse);
            }
        }
        names.iter().for_each(|&(name, role)| self.record_text_use(name, role));
    }
}

/// Handles a node whose identifiers form a path, such as `a.b.C<T>`. Each name is recorded as a
/// member of the previous one.
pub(super) fn dotted_path(visit: &mut Visit) {
    let node = visit.node();
    let mut last = None;
    for name in node.child_nodes().filter(|child| child.kind().ends_with("identifier")) {
        if let Some(qualifier) = last.replace(name) {
            visit.set_lookup(name, Lookup::MemberOf(qualifier.into()));
        }
    }
    if let Some(last) = last.filter(|last| last.byte_range() != node.byte_range()) {
        visit.set_value(node, Value::SameAs(last.into()));
    }
}

/// Handles an identifier that may be quoted. The use is recorded without the quotes, as the
/// definition is.
pub(super) fn quoted_identifier(visit: &mut Visit) {
    let text = visit.text(visit.node());
    if text.starts_with(['`', '\'']) || text.starts_with("@\"") {
        let name = text.trim_start_matches('@').trim_matches(['`', '\'', '"']);
        visit.record_text_use(name, UseRole::Other);
        visit.set_value(visit.node(), Value::SameAs(visit.span_of(name)));
    }
}

/// Records a call of a user-definable operator. An operator that consists only of `%`, `&`, `:` and
/// `@` is skipped, because those characters are stripped as sigils and no name would remain.
pub(super) fn call_operator(visit: &mut Visit, operator: Node) {
    let text = visit.text(operator);
    if text.contains(|c| !"%&:@".contains(c)) {
        visit.record_text_use(text, UseRole::Call);
    }
}

/// Returns whether `text` is a single identifier.
pub(super) fn is_plain_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
