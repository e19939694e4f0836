//! Defines [`Value`], with which a rule describes an expression, a type or a variable.

use tree_sitter::Node;
use xerj_proto::uses::Operator;

use super::Span;

/// A description of a value or a type in terms of other parts of the source. Most variants become
/// the `SymbolExpr` of the same name.
#[derive(Clone, Default)]
pub(crate) enum Value {
    #[default]
    Unknown,
    /// The same as the expression or the type at this span.
    SameAs(Span),
    /// The value that an implicit name such as `this` has at this span.
    ImplicitName(&'static str, Span),
    /// The result of the call that was recorded for this span.
    ResultOf(Span),
    /// The type that the context expects of the expression at this span, which is usually a lambda.
    Expected(Span),
    Builtin(&'static str),
    /// The built-in type whose name is the text at the span.
    Primitive(Span),
    /// The member of a value whose name is the text at the span.
    Member(Box<Value>, Span),
    Parameter(Box<Value>, u32),
    Item(Box<Value>, u32),
    Generic(Box<Value>, Vec<Value>),
    /// The type parameter whose name is the text at the span, with its bounds.
    TypeParameter(Span, Vec<Value>),
    /// The type parameter `Self`, which stands for the type of a method's receiver.
    SelfType(Box<Value>),
    Function(Vec<Value>, Box<Value>),
    Record(Vec<Value>),
    Named(Span, Box<Value>),
    Unary(Operator, Box<Value>),
    Either(Vec<Value>),
    List(Vec<Value>),
}

impl From<Span> for Value {
    fn from(span: Span) -> Self {
        Self::SameAs(span)
    }
}

impl From<Node<'_>> for Value {
    fn from(node: Node) -> Self {
        Self::SameAs(node.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

impl Value {
    /// Returns a value of the type `declared`.
    pub(crate) fn instance(declared: impl Into<Value>) -> Self {
        declared.into().apply(Operator::Instance)
    }

    /// Returns a value of a built-in type, such as a literal.
    pub(crate) fn literal(builtin: &'static str) -> Self {
        Self::instance(Self::Builtin(builtin))
    }

    /// Returns a built-in generic type, such as an array or a tuple. A value among the `arguments`
    /// stands for its type.
    pub(crate) fn builtin_of<T: Into<Value>>(
        builtin: &'static str,
        arguments: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::Builtin(builtin).with_arguments(arguments)
    }

    /// Returns a value of a built-in generic type, such as an array literal.
    pub(crate) fn builtin_instance<T: Into<Value>>(
        builtin: &'static str,
        arguments: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::instance(Self::builtin_of(builtin, arguments))
    }

    /// Returns a list item that stands for any number of unknown arguments or parameters.
    pub(crate) fn unknown_rest() -> Self {
        Self::Unknown.apply(Operator::Spread)
    }

    /// Returns a value of the type `declared` if there is one, and otherwise the `initial` value.
    pub(crate) fn declared_or(declared: Option<Node>, initial: impl Into<Value>) -> Self {
        declared.map_or_else(|| initial.into(), Self::instance)
    }

    pub(crate) fn either<T: Into<Value>>(alternatives: impl IntoIterator<Item = T>) -> Self {
        Self::Either(all(alternatives))
    }

    /// Returns the type that has all of the `bounds`.
    pub(crate) fn intersection<T: Into<Value>>(bounds: impl IntoIterator<Item = T>) -> Self {
        Self::TypeParameter(Span::UNKNOWN, all(bounds))
    }

    pub(crate) fn function<T: Into<Value>>(
        parameters: impl IntoIterator<Item = T>,
        result: impl Into<Value>,
    ) -> Self {
        Self::Function(all(parameters), Box::new(result.into()))
    }

    pub(crate) fn record(members: impl IntoIterator<Item = Value>) -> Self {
        Self::Record(all(members))
    }

    /// Returns the parameter at `position` of a lambda that does not declare its type.
    pub(crate) fn lambda_parameter(lambda: impl Into<Span>, position: usize) -> Self {
        Self::Parameter(Box::new(Self::Expected(lambda.into())), position as u32)
    }

    pub(crate) fn with_arguments<T: Into<Value>>(
        self,
        arguments: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::Generic(Box::new(self), all(arguments))
    }

    pub(crate) fn apply(self, operator: Operator) -> Self {
        Self::Unary(operator, Box::new(self))
    }

    /// Applies the operator only if `condition` holds.
    pub(crate) fn apply_if(self, condition: bool, operator: Operator) -> Self {
        if condition { self.apply(operator) } else { self }
    }

    pub(crate) fn member(self, name: impl Into<Span>) -> Self {
        Self::Member(Box::new(self), name.into())
    }

    pub(crate) fn item(self, position: usize) -> Self {
        Self::Item(Box::new(self), position as u32)
    }

    pub(crate) fn named(self, name: impl Into<Span>) -> Self {
        Self::Named(name.into(), Box::new(self))
    }

    /// Returns the span of the expression that an argument consists of.
    pub(super) fn argument_span(&self) -> Option<Span> {
        match self {
            Self::SameAs(span) => Some(*span),
            Self::Named(_, value) => value.argument_span(),
            _ => None,
        }
    }

    /// Moves every span in the value forward by `offset` bytes.
    pub(super) fn shift(&mut self, offset: u32) {
        let shift_all = |values: &mut [Value]| {
            for value in values {
                value.shift(offset);
            }
        };
        match self {
            Self::Unknown | Self::Builtin(_) => {}
            Self::SameAs(span)
            | Self::Primitive(span)
            | Self::ImplicitName(_, span)
            | Self::ResultOf(span)
            | Self::Expected(span) => span.shift(offset),
            Self::Member(inner, span) | Self::Named(span, inner) => {
                span.shift(offset);
                inner.shift(offset);
            }
            Self::Parameter(inner, _)
            | Self::Item(inner, _)
            | Self::SelfType(inner)
            | Self::Unary(_, inner) => inner.shift(offset),
            Self::Generic(inner, values) | Self::Function(values, inner) => {
                inner.shift(offset);
                shift_all(values);
            }
            Self::TypeParameter(span, bounds) => {
                span.shift(offset);
                shift_all(bounds);
            }
            Self::Record(values) | Self::Either(values) | Self::List(values) => shift_all(values),
        }
    }
}

/// The maximum number of items in a list. A longer list ends in an item that stands for the rest.
const MAX_ITEMS: usize = 48;

/// Converts the items to values, and limits their number.
pub(super) fn all<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Vec<Value> {
    let mut values: Vec<_> = items.into_iter().take(MAX_ITEMS + 1).map(Into::into).collect();
    if let Some(rest) = values.get_mut(MAX_ITEMS) {
        *rest = Value::Unknown.apply(Operator::Spread);
    }
    values
}
