//! Evaluates the operators in stored expressions, such as indexing and iteration.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use crate::target::{Receiver, Target, Targets, Wanted, instances, unknown};
use crate::types::{Head, Type};
use crate::values::without_generic_namesakes;
use crate::{Resolver, SourceFile, SymbolDef};

/// The methods that make a type awaitable in Rust, C# and JavaScript.
const AWAIT_METHODS: &[&str] = &["into_future", "poll", "GetAwaiter", "then"];

impl Resolver<'_> {
    pub(crate) fn apply(
        &self,
        file: &Arc<SourceFile>,
        operator: Operator,
        operand: SymbolExprId,
    ) -> Targets {
        match operator {
            Operator::Instance => instances(self.type_named_by(file, operand)),
            Operator::New => self.new_object(file, operand),
            Operator::This => self.this_object(file, operand),
            Operator::Super => self.map_values(file, operand, |object| {
                let supertypes = self.supertypes(object).into_iter().chain(self.root_type());
                instances(Type::intersection(supertypes).exact(true))
            }),
            Operator::Optional | Operator::Spread => self.evaluate(file, operand, Wanted::Type),
            Operator::Arithmetic => {
                let operands: Vec<_> =
                    file.uses.items(operand).map(|item| self.type_of_value(file, item)).collect();
                instances(self.arithmetic_result(&operands))
            }
            Operator::Index => {
                // In Go, `f[T]` is a generic function with a type argument.
                let indexed = self.evaluate(file, operand, Wanted::Value);
                let is_generic =
                    |def: &SymbolDef| def.is_function() && def.has(FactKind::TypeParameters);
                if indexed.iter().filter_map(Target::def).any(is_generic) {
                    return indexed;
                }
                self.map_values(file, operand, |value| self.operate_on(value, operator))
            }
            _ => self.map_values(file, operand, |value| self.operate_on(value, operator)),
        }
    }

    fn new_object(&self, file: &Arc<SourceFile>, operand: SymbolExprId) -> Targets {
        let SymbolExpr::Call(class, arguments) = file.uses.expr(operand) else {
            return instances(self.type_named_by(file, operand).exact(true));
        };
        let wanted = if self.profile().has_class_values { Wanted::Value } else { Wanted::Type };
        let classes =
            self.values_of(&without_generic_namesakes(self.evaluate(file, class, wanted), 0));
        let objects = classes.iter().flat_map(|class| match class {
            // A JavaScript function can be a constructor.
            Target::Definition(found) if found.def.is_function() => {
                instances(Type::from(Head::Defined(found.def.clone())).exact(true))
            }
            Target::Instance(_) | Target::Module(_) => self.result_of(class, file, arguments),
            _ => self.construct(&self.as_type(std::slice::from_ref(class)), file, arguments),
        });
        objects.collect()
    }

    /// Evaluates `this` in a class, whose type arguments are the class's own parameters.
    fn this_object(&self, file: &Arc<SourceFile>, class: SymbolExprId) -> Targets {
        let classes = self.evaluate(file, class, Wanted::Type);
        // In C++, the qualifier of a function's name may be a namespace.
        if classes.iter().all(|class| matches!(class, Target::Package(_))) {
            return classes;
        }
        if let [Target::Definition(function)] = &classes[..]
            && function.def.is_function()
        {
            return instances(Head::Defined(function.def.clone()).into());
        }
        let with_parameters = |class: Type| match class.def().filter(|_| class.arguments.is_empty())
        {
            Some(def) => class.with_arguments(self.type_parameters(def)),
            None => class,
        };
        self.as_type(&classes)
            .alternatives()
            .into_iter()
            .map(with_parameters)
            .flat_map(instances)
            .collect()
    }

    /// Applies an operator that a type implements through its members.
    pub(crate) fn operate_on(&self, value: &Type, operator: Operator) -> Targets {
        if let Head::Builtin(name) = &value.head {
            match (&**name, operator) {
                ("tuple", Operator::Element | Operator::Index) => {
                    return instances(Type::union(value.arguments.iter().cloned()));
                }
                ("map" | "channel", Operator::Key) => return instances(value.argument(0)),
                ("array" | "map" | "channel" | "pointer", Operator::Element | Operator::Index)
                | ("pointer", Operator::Deref) => {
                    return instances(value.last_argument());
                }
                _ => {}
            }
        }
        if let Some(underlying) = self.underlying_type(value) {
            return self.step(|| self.operate_on(&underlying, operator));
        }
        let chains =
            self.profile().operators.iter().filter(|(implemented, _)| *implemented == operator);
        let result = chains
            .map(|(_, chain)| self.call_chain(value, chain))
            .find(|result| !result.is_empty());
        result.unwrap_or_else(|| match operator {
            Operator::Await if self.is_awaitable(value) => unknown(),
            // The type of an `async` function is often written without its future.
            Operator::Await if !value.is_external() || value.arguments.is_empty() => {
                instances(value.clone())
            }
            _ if self.is_self_contained(value) => {
                instances(Type::opaque().exact(value.is_opaque() && value.is_exact))
            }
            _ => unknown(),
        })
    }

    /// Returns whether an indexed type says itself what awaiting it does.
    fn is_awaitable(&self, of: &Type) -> bool {
        let receiver = Receiver::instance(of.clone());
        let has_method =
            |name: &&str| !self.declared_or_inherited(&receiver, name, Wanted::Callable).is_empty();
        of.indexed_def().is_some() && AWAIT_METHODS.iter().any(has_method)
    }

    /// Calls each of the dotted methods in `chain` on the result of the one before. The result is
    /// empty if one of them does not exist.
    pub(crate) fn call_chain(&self, value: &Type, chain: &str) -> Targets {
        let mut current = value.clone();
        for name in chain.split('.') {
            let mut results = Vec::new();
            for alternative in current.alternatives() {
                if alternative.is_builtin("pointer") {
                    results.push(alternative.argument(0));
                    continue;
                }
                let members =
                    self.declared_or_inherited(&Receiver::instance(alternative), name, Wanted::Any);
                let Some(member) = members
                    .iter()
                    .filter_map(Target::found)
                    .min_by_key(|member| !member.def.is_function())
                else {
                    return Vec::new();
                };
                results.push(self.as_type(&self.held_value(member)));
            }
            current = Type::union(results);
        }
        instances(current)
    }

    /// Returns the item at `position` of a tuple, or of any other value that can be unpacked.
    pub(crate) fn item(&self, tuple: &Type, position: usize) -> Targets {
        match tuple.def() {
            _ if tuple.is_builtin("tuple") => instances(tuple.argument(position)),
            Some(def)
                if def.file.is_standard() && self.profile().tuple_types.contains(&def.name()) =>
            {
                instances(tuple.argument(position))
            }
            Some(def) if def.is_type() && def.has(FactKind::Parameters) => instances(
                self.substitute(&self.parameter_type(def, position), &self.type_bindings(tuple)),
            ),
            _ => self.operate_on(tuple, Operator::Index),
        }
    }

    /// Returns the type of a sum, a product or the like. It is known for numbers and for strings.
    fn arithmetic_result(&self, operands: &[Type]) -> Type {
        let string = self.builtin_type("string");
        if string.def().is_some() && operands.contains(&string) {
            return string;
        }
        let ranks: Option<Vec<_>> =
            operands.iter().map(|operand| self.numeric_rank(operand)).collect();
        let numbers = self.profile().numeric_types;
        let at_least = numbers.iter().position(|name| *name == "int");
        match ranks.and_then(|ranks| ranks.into_iter().chain(at_least).max()) {
            Some(widest) => Type::builtin(numbers[widest], []),
            None => Type::default(),
        }
    }
}
