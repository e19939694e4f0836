//! Compares the parameters of two functions, to find overrides and the prototypes of definitions.

use xerj_proto::uses::{SymbolExpr, SymbolExprId};

use crate::signature::{ListItem, Signature};
use crate::target::Found;
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

impl Resolver<'_> {
    /// Returns whether two members have the same parameters, so that one overrides the other.
    pub(crate) fn have_same_parameters(&self, left: &Found, right: &Found) -> bool {
        let Some((left_list, right_list)) = Signature::of(&left.def).zip(Signature::of(&right.def))
        else {
            return true;
        };
        let is_same = |(left_item, right_item): (&ListItem<'_>, &ListItem<'_>)| {
            let left_type = self.compared_type(left, left_item);
            let right_type = self.compared_type(right, right_item);
            // In Java, `int...` overrides `int[]`.
            let may_be_array = self.profile().erases_generics
                && left_item.is_spread != right_item.is_spread
                && !(left_type.arguments.is_empty() && right_type.arguments.is_empty());
            may_be_array || self.may_be_same_type(&left_type, &right_type)
        };
        left_list.0.len() == right_list.0.len()
            && left_list.0.iter().zip(&right_list.0).all(is_same)
    }

    /// Returns whether a method has a type parameter where the method of its supertype has an
    /// indexed type. An override can only do the opposite.
    pub(crate) fn is_more_generic(&self, method: &SymbolDef, inherited: &SymbolDef) -> bool {
        let Some((own, other)) = Signature::of(method).zip(Signature::of(inherited)) else {
            return false;
        };
        own.0.iter().zip(&other.0).any(|(own, other)| {
            self.type_named_by(&method.file, own.expr).is_parameter()
                && self.type_named_by(&inherited.file, other.expr).indexed_def().is_some()
        })
    }

    pub(crate) fn is_own_type_parameter(&self, function: &SymbolDef, of: &Type) -> bool {
        of.is_parameter() && self.type_parameters(function).iter().any(|own| own.head == of.head)
    }

    /// Returns the type by which a parameter is compared. A method's own type parameter only
    /// matches another, whereas one of its class may stand for any type.
    fn compared_type(&self, method: &Found, parameter: &ListItem<'_>) -> Type {
        let declared = self.type_named_by(&method.def.file, parameter.expr);
        if self.is_own_type_parameter(&method.def, &declared) {
            Type::builtin("own type parameter", [])
        } else {
            self.substitute(&declared, &self.bindings_of(method))
        }
    }

    fn may_be_same_type(&self, left: &Type, right: &Type) -> bool {
        let is_vague = |of: &Type| of.is_unknown() || of.is_parameter();
        let is_erased = self.profile().erases_generics && left.def().is_some();
        let are_alike = |(left, right): (&Type, &Type)| {
            left.head == right.head || is_vague(left) || is_vague(right)
        };
        let are_arguments_alike =
            is_erased || left.arguments.iter().zip(right.arguments.iter()).all(are_alike);
        is_vague(left) || is_vague(right) || (left.head == right.head && are_arguments_alike)
    }
}

/// Returns whether two declarations have the same owner, and parameters that are written alike.
pub(crate) fn declares(prototype: &SymbolDef, def: &SymbolDef) -> bool {
    prototype.owner_name() == def.owner_name()
        && written_parameters(prototype)
            .zip(written_parameters(def))
            .is_none_or(|(left, right)| left == right)
}

pub(crate) fn written_parameters(def: &SymbolDef) -> Option<Vec<String>> {
    Some(
        Signature::of(def)?
            .0
            .iter()
            .map(|parameter| written_type(&def.file, parameter.expr))
            .collect(),
    )
}

/// Returns a type as it is written, without its qualifiers.
pub(crate) fn written_type(file: &SourceFile, expr: SymbolExprId) -> String {
    const MAX_PARTS: usize = 16;
    let mut parts = Vec::new();
    let mut pending = vec![expr];
    while let Some(expr) =
        pending.pop().filter(|_| pending.len() < MAX_PARTS && parts.len() < MAX_PARTS)
    {
        match file.uses.expr(expr) {
            SymbolExpr::Generic(base, arguments) if base < expr && arguments < expr => {
                pending.extend(file.uses.items(arguments).filter(|item| *item < expr).chain([base]))
            }
            SymbolExpr::Unary(_, inner) if inner < expr => pending.push(inner),
            SymbolExpr::Builtin(name) | SymbolExpr::TypeParameter(name, _) => {
                parts.push(file.name(name))
            }
            _ => parts.push(file.name_of(expr)),
        }
    }
    parts.join(" ")
}
