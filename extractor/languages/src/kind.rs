//! Lists the kinds of definition.

/// The kind of a definition, such as a function or a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    /// Another name for a command or a module. A type alias is [`Self::Type`].
    Alias,
    /// A labelled block of configuration.
    Block,
    /// A class, or an Objective-C category.
    Class,
    /// A user interface component that a whole file defines, as in Vue.
    Component,
    /// A value that cannot change.
    Constant,
    /// A Solidity contract.
    Contract,
    /// A Terraform data source.
    Data,
    /// A GraphQL directive.
    Directive,
    /// An SQL domain.
    Domain,
    /// An enumeration.
    Enum,
    /// A declared error, as in Solidity.
    Error,
    /// An event, as in C# and Solidity.
    Event,
    /// A declared exception, as in OCaml and F#.
    Exception,
    /// A block that adds members to a type defined elsewhere.
    Extension,
    /// A field of a record or a message, or a column of a table.
    Field,
    /// A GraphQL fragment.
    Fragment,
    /// A function, a method or a constructor.
    Function,
    /// An SQL index.
    Index,
    /// A GraphQL input type.
    Input,
    /// An instance of a type class.
    Instance,
    /// An interface.
    Interface,
    /// A Solidity library.
    Library,
    /// A macro.
    Macro,
    /// A Protobuf message.
    Message,
    /// A mixin.
    Mixin,
    /// A Solidity modifier.
    Modifier,
    /// A module, a namespace or a package.
    Module,
    /// A GraphQL mutation.
    Mutation,
    /// A singleton, as in Kotlin and Scala.
    Object,
    /// A build option.
    Option,
    /// A Terraform output.
    Output,
    /// A stored procedure.
    Procedure,
    /// A Fortran program.
    Program,
    /// A property or a field of a type.
    Property,
    /// A protocol, as in Swift, Elixir and Objective-C.
    Protocol,
    /// A declaration of something that is defined elsewhere, such as a function without a body or
    /// an `extern` variable.
    Prototype,
    /// A Terraform provider.
    Provider,
    /// A GraphQL query.
    Query,
    /// A record.
    Record,
    /// A Terraform resource.
    Resource,
    /// A role, in a database or in Perl.
    Role,
    /// A GraphQL scalar.
    Scalar,
    /// A schema.
    Schema,
    /// An SQL sequence.
    Sequence,
    /// A Protobuf service.
    Service,
    /// A structure.
    Struct,
    /// A GraphQL subscription.
    Subscription,
    /// An SQL table.
    Table,
    /// A build target.
    Target,
    /// A test that has its own syntax, as in Zig.
    Test,
    /// A trait or a type class.
    Trait,
    /// An SQL trigger.
    Trigger,
    /// A type alias, or a type that no other kind describes.
    Type,
    /// A union.
    Union,
    /// A variable outside any function.
    Variable,
    /// A member of an enumeration.
    Variant,
    /// An SQL view.
    View,
}

impl SymbolKind {
    /// Returns the lowercase word that users see for this kind.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Alias => "alias",
            Self::Block => "block",
            Self::Class => "class",
            Self::Component => "component",
            Self::Constant => "constant",
            Self::Contract => "contract",
            Self::Data => "data",
            Self::Directive => "directive",
            Self::Domain => "domain",
            Self::Enum => "enum",
            Self::Error => "error",
            Self::Event => "event",
            Self::Exception => "exception",
            Self::Extension => "extension",
            Self::Field => "field",
            Self::Fragment => "fragment",
            Self::Function => "function",
            Self::Index => "index",
            Self::Input => "input",
            Self::Instance => "instance",
            Self::Interface => "interface",
            Self::Library => "library",
            Self::Macro => "macro",
            Self::Message => "message",
            Self::Mixin => "mixin",
            Self::Modifier => "modifier",
            Self::Module => "module",
            Self::Mutation => "mutation",
            Self::Object => "object",
            Self::Option => "option",
            Self::Output => "output",
            Self::Procedure => "procedure",
            Self::Program => "program",
            Self::Property => "property",
            Self::Protocol => "protocol",
            Self::Prototype => "prototype",
            Self::Provider => "provider",
            Self::Query => "query",
            Self::Record => "record",
            Self::Resource => "resource",
            Self::Role => "role",
            Self::Scalar => "scalar",
            Self::Schema => "schema",
            Self::Sequence => "sequence",
            Self::Service => "service",
            Self::Struct => "struct",
            Self::Subscription => "subscription",
            Self::Table => "table",
            Self::Target => "target",
            Self::Test => "test",
            Self::Trait => "trait",
            Self::Trigger => "trigger",
            Self::Type => "type",
            Self::Union => "union",
            Self::Variable => "variable",
            Self::Variant => "variant",
            Self::View => "view",
        }
    }
}
