//! Reads the parameters of a function and the arguments of a call, and matches them.

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use crate::target::Found;
use crate::{SourceFile, SymbolDef};

/// A parameter or an argument.
#[derive(Clone, Copy, Default)]
pub(crate) struct ListItem<'a> {
    /// The name, which is empty unless the language passes arguments by name.
    pub(crate) name: &'a str,
    /// The type of a parameter, or the value of an argument.
    pub(crate) expr: SymbolExprId,
    pub(crate) is_optional: bool,
    pub(crate) is_spread: bool,
}

impl<'a> ListItem<'a> {
    pub(crate) fn read(file: &'a SourceFile, expr: SymbolExprId) -> Self {
        let mut item = Self { expr, ..Self::default() };
        loop {
            let inner = match file.uses.expr(item.expr) {
                SymbolExpr::Unary(Operator::Optional, inner) => {
                    item.is_optional = true;
                    inner
                }
                SymbolExpr::Unary(Operator::Spread, inner) => {
                    item.is_spread = true;
                    inner
                }
                SymbolExpr::Named(name, inner) => {
                    item.name = file.name(name);
                    inner
                }
                _ => return item,
            };
            item.expr = if inner < item.expr { inner } else { 0 };
        }
    }
}

/// Returns the items of a list, or `None` if the list is unknown.
pub(crate) fn read_list(file: &SourceFile, list: SymbolExprId) -> Option<Vec<ListItem<'_>>> {
    (list != 0).then(|| file.uses.items(list).map(|item| ListItem::read(file, item)).collect())
}

/// The parameters of a function.
pub(crate) struct Signature<'a>(pub(crate) Vec<ListItem<'a>>);

impl<'a> Signature<'a> {
    /// Returns the parameters that a definition declares, without its receiver.
    pub(crate) fn of(def: &'a SymbolDef) -> Option<Self> {
        read_list(&def.file, def.fact(FactKind::Parameters)?).map(Self)
    }

    /// Returns the parameters that a call of `found` must supply.
    pub(crate) fn called_as(found: &'a Found) -> Option<Self> {
        let signature = Self::of(&found.def)?;
        Some(if found.takes_receiver_as_argument() {
            signature.with_receiver(&found.def)
        } else {
            signature
        })
    }

    /// Adds the receiver as the first parameter.
    pub(crate) fn with_receiver(mut self, def: &SymbolDef) -> Self {
        self.0.insert(
            0,
            ListItem { expr: def.fact(FactKind::Owner).unwrap_or(0), ..ListItem::default() },
        );
        self
    }

    pub(crate) fn has_too_few(&self, arguments: &[ListItem<'_>]) -> bool {
        let required = self
            .0
            .iter()
            .filter(|parameter| !parameter.is_optional && !parameter.is_spread)
            .count();
        arguments.len() < required && !arguments.iter().any(|argument| argument.is_spread)
    }

    pub(crate) fn has_too_many(&self, arguments: &[ListItem<'_>]) -> bool {
        let is_variadic = self.0.iter().any(|parameter| parameter.is_spread);
        let is_unknown_name = |argument: &ListItem<'_>| {
            !argument.name.is_empty()
                && self.0.iter().all(|parameter| parameter.name != argument.name)
        };
        let count = arguments.iter().filter(|argument| !argument.is_spread).count();
        !is_variadic && (count > self.0.len() || arguments.iter().any(is_unknown_name))
    }

    pub(crate) fn accepts(&self, arguments: &[ListItem<'_>]) -> bool {
        !self.has_too_few(arguments) && !self.has_too_many(arguments)
    }

    /// Returns the parameter that receives the argument at `position`.
    pub(crate) fn parameter_for(
        &self,
        position: usize,
        argument: &ListItem<'_>,
    ) -> Option<ListItem<'a>> {
        let mut parameters = self.0.iter().copied();
        if !argument.name.is_empty() {
            return parameters.find(|parameter| parameter.name == argument.name);
        }
        let spread = parameters.take(position).find(|parameter| parameter.is_spread);
        spread.or(self.0.get(position).copied())
    }
}

impl Found {
    /// Returns whether a call passes the receiver as its first argument, as in
    /// `Cart::total(&cart)`.
    pub(crate) fn takes_receiver_as_argument(&self) -> bool {
        self.def.file.rules.takes_receiver_as_argument(self)
    }

    /// Returns whether this is an extension that was found through the type that it extends.
    pub(crate) fn is_used_as_extension(&self) -> bool {
        self.def.has(FactKind::Extension)
            && self.owner.as_ref().is_some_and(|owner| owner.name() != self.def.owner_name())
    }
}
