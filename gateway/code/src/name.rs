//! A name as people write it, and how well a definition fits one.

use itertools::Itertools;
use xerj_format::analysis::name_term;
use xerj_proto::Symbol;

use crate::{Result, ToolError};

/// How well a definition fits a name, the best first. Only those that fit best are answers.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Fit {
    Exact,
    /// The qualifier is made up with the file's path, as a module's name is.
    ByPath,
    OtherCase,
}

/// Such as `due`, `Cart.due()`, `sync::Mutex`, `Cart#due`.
pub(crate) struct Name<'a> {
    whole: &'a str,
    qualifiers: Vec<&'a str>,
    pub(crate) bare: &'a str,
}

impl<'a> Name<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let whole = text.trim();
        let call =
            whole.split_once('(').filter(|(name, rest)| !name.is_empty() && rest.ends_with(')'));
        let text = call.map_or(whole, |(name, _)| name.trim_end());
        let segments =
            text.split(['.', ':', '#', '/', '\\']).flat_map(|segment| segment.split("->"));
        let mut qualifiers: Vec<_> = segments.filter(|segment| !segment.is_empty()).collect();
        let bare = qualifiers.pop().unwrap_or(whole);
        // In `Cart.#total` the `#` is part of a private name; in `Cart#total` it joins two.
        let private = text.rsplit('.').next().filter(|last| last.strip_prefix('#') == Some(bare));
        let bare = private.unwrap_or(bare);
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

    /// Takes a name as it is, whatever signs it has.
    pub(crate) fn unqualified(bare: &'a str) -> Self {
        Self { whole: bare, qualifiers: Vec::new(), bare }
    }

    /// A macro's `!` and a variable's `$` are part of the name in some languages and not in others.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'a str> {
        let plain = self.bare.trim_start_matches(['$', '@']).trim_end_matches('!');
        [self.bare, self.whole, plain].into_iter().unique()
    }

    /// `place` is the file's path with the name of its folder in front.
    pub(crate) fn fit(&self, symbol: &Symbol, place: &str) -> Option<Fit> {
        if symbol.name == self.whole {
            return Some(Fit::Exact);
        }
        let is_same = |a: &str, b: &str| {
            a.eq_ignore_ascii_case(b) || (!a.is_ascii() && name_term(a) == name_term(b))
        };
        if !self.spellings().any(|name| is_same(name, &symbol.name)) {
            return None;
        }
        let containers: Vec<_> = symbol.container.split('.').collect();
        let is_qualified_by = |is_same: &dyn Fn(&str, &str) -> bool| {
            let modules = place.split(['/', '.']).map(|name| name.replace('-', "_"));
            let mut outer = modules.chain(containers.iter().map(|name| name.to_string()));
            self.qualifiers.iter().all(|qualifier| outer.any(|name| is_same(&name, qualifier)))
        };
        let is_exact = self.spellings().contains(&symbol.name.as_str());
        if is_exact && containers.ends_with(&self.qualifiers) {
            Some(Fit::Exact)
        } else if is_exact && is_qualified_by(&|a, b| a == b) {
            Some(Fit::ByPath)
        } else {
            is_qualified_by(&is_same).then_some(Fit::OtherCase)
        }
    }
}
