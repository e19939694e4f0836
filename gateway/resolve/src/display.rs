//! A text form of a resolved use, for the messages of failed tests.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::ResolvedUse;
use crate::target::Target;
use crate::types::{Head, Type};

impl Display for Type {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match &self.head {
            Head::Unknown => formatter.write_str("?"),
            Head::Defined(def) => formatter.write_str(def.name()),
            Head::External(path) => write!(formatter, "external({path})"),
            Head::Builtin(name) => write!(formatter, "#{name}"),
            Head::Parameter(name) => write!(formatter, "some({name})"),
            Head::Union => formatter.write_str("union"),
            Head::Function => formatter.write_str("function"),
            Head::Record(..) => formatter.write_str("record"),
            Head::Named(name) => write!(formatter, "{name}="),
        }?;
        if self.arguments.is_empty() {
            Ok(())
        } else {
            write!(formatter, "<{}>", self.arguments.iter().join(", "))
        }
    }
}

impl Display for Target {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Definition(found) => {
                let symbol = found.def.symbol();
                write!(
                    formatter,
                    "{} at {}:{}",
                    symbol.qualified_name(),
                    found.def.file.path(),
                    symbol.line
                )
            }
            Self::Module(file) => write!(formatter, "module {}", file.path()),
            Self::Package(name) => write!(formatter, "package {name}"),
            Self::Type(named) => write!(formatter, "type {named}"),
            Self::Instance(of) => write!(formatter, "instance of {of}"),
            Self::Missing(of, name) => write!(formatter, "{name} missing from {of}"),
            Self::External(path) => write!(formatter, "external {path}"),
            Self::Ambiguous => formatter.write_str("ambiguous"),
            Self::Unknown => formatter.write_str("unknown"),
        }
    }
}

impl Display for ResolvedUse {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.targets.iter().format("; "))
    }
}
