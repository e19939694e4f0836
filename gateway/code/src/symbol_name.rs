//! Parses a possibly qualified symbol name, and matches definitions against it.

use itertools::Itertools;
use xerj_format::analysis::name_term;
use xerj_proto::Symbol;
use xerj_proto::path::{file_name, folder_of};

use crate::{Result, ToolError};

/// How well a definition matches a name, with the best kind of match first. Tools return only the
/// definitions that match best.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum NameMatch {
    /// The name is identical, and any qualifiers are the names of the definition's containers.
    Exact,
    /// The name is identical, and is at the top level of the Go package that the qualifier names.
    InPackage,
    /// The name is identical, and the qualifiers match with the help of the file's path, as module
    /// names do.
    ByPath,
    /// The name and the qualifiers match only if case is ignored.
    OtherCase,
}

/// A symbol name as a user writes it, such as `due`, `Cart.due()`, `sync::Mutex` or `Cart#due`.
pub(crate) struct SymbolName<'a> {
    /// The text as it was given, without surrounding whitespace.
    whole: &'a str,
    /// The components before the last one, such as `Cart` in `Cart.due`.
    qualifiers: Vec<&'a str>,
    /// The last component, such as `due` in `Cart.due`.
    pub(crate) bare: &'a str,
}

impl<'a> SymbolName<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let whole = text.trim();
        // In Go's `rules.(*Manager).Load`, the parentheses hold a receiver and not arguments.
        let mut before_parentheses = whole.match_indices('(').map(|(offset, _)| &whole[..offset]);
        let callee = before_parentheses.find(|name| !name.is_empty() && !name.ends_with('.'));
        let text = callee.filter(|_| whole.ends_with(')')).map_or(whole, str::trim_end);
        let segments =
            text.split(['.', ':', '#', '/', '\\']).flat_map(|segment| segment.split("->"));
        let mut qualifiers: Vec<_> = segments.filter(|segment| !segment.is_empty()).collect();
        let bare = qualifiers.pop().unwrap_or(whole);
        // In `Cart.#total` the `#` is part of a private name, but in `Cart#total` it is a
        // separator.
        let private = text.rsplit('.').next().filter(|last| last.strip_prefix('#') == Some(bare));
        let bare = private.unwrap_or(bare);
        for qualifier in &mut qualifiers {
            *qualifier = qualifier.trim_matches(['(', '*', ')']);
        }
        qualifiers.retain(|qualifier| {
            !["crate", "self", "super", "this", "prototype"].contains(qualifier)
        });
        if whole.is_empty() {
            return Err(ToolError::Invalid(
                "the name is empty; give one such as `open` or `Reader.open`".into(),
            ));
        }
        Ok(Self { whole, qualifiers, bare })
    }

    /// Takes `bare` literally, without splitting it at any punctuation.
    pub(crate) fn unqualified(bare: &'a str) -> Self {
        Self { whole: bare, qualifiers: Vec::new(), bare }
    }

    /// Takes a name that is already split into its components.
    pub(crate) fn from_components(components: &'a [String]) -> Self {
        let mut qualifiers: Vec<_> = components.iter().map(String::as_str).collect();
        let bare = qualifiers.pop().unwrap_or_default();
        // There is no text as it was given, and a bare name in its place would ignore qualifiers.
        Self { whole: "", qualifiers, bare }
    }

    /// Returns the component before the last one.
    pub(crate) fn qualifier(&self) -> Option<&'a str> {
        self.qualifiers.last().copied()
    }

    /// Returns the spellings under which the name may be defined. A macro's `!` and a variable's
    /// `$` are part of the name in some languages and not in others.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'a str> {
        let plain = self.bare.trim_start_matches(['$', '@']).trim_end_matches('!');
        [self.bare, self.whole, plain].into_iter().filter(|name| !name.is_empty()).unique()
    }

    /// Returns how well `symbol` matches this name, or `None` if it does not match. `full_path` is
    /// the path of the symbol's file, prefixed with the name of the indexed folder.
    pub(crate) fn match_symbol(&self, symbol: &Symbol, full_path: &str) -> Option<NameMatch> {
        if symbol.name == self.whole {
            return Some(NameMatch::Exact);
        }
        let equals = |a: &str, b: &str| {
            a.eq_ignore_ascii_case(b) || (!a.is_ascii() && name_term(a) == name_term(b))
        };
        if !self.spellings().any(|name| equals(name, &symbol.name)) {
            return None;
        }
        let containers: Vec<_> = symbol.container.split('.').collect();
        let is_qualified_by = |equals: &dyn Fn(&str, &str) -> bool| {
            let modules = full_path.split(['/', '.']).map(|name| name.replace('-', "_"));
            let mut enclosing_names = modules.chain(containers.iter().map(|name| name.to_string()));
            self.qualifiers
                .iter()
                .all(|qualifier| enclosing_names.any(|name| equals(&name, qualifier)))
        };
        let is_exact = self.spellings().contains(&symbol.name.as_str());
        if is_exact && containers.ends_with(&self.qualifiers) {
            Some(NameMatch::Exact)
        } else if is_exact && is_qualified_by(&|a, b| a == b) {
            let is_in_package = full_path.ends_with(".go")
                && symbol.container.is_empty()
                && self.qualifier() == Some(file_name(folder_of(full_path)));
            Some(if is_in_package { NameMatch::InPackage } else { NameMatch::ByPath })
        } else {
            is_qualified_by(&equals).then_some(NameMatch::OtherCase)
        }
    }
}
