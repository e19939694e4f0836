//! Implements `xerj key`, which creates, lists and revokes API keys.

use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::Timestamp;
use xerj_api::{CreateKey, KeyInfo, MEMORY_PREFIX, RevokeKeys, Role};
use xerj_client::{Client, retry_transient};

use crate::commands::connection::NodeArgs;
use crate::commands::output::{self, table};
use crate::commands::usage::UsageError;

const EXAMPLES: &str = "Examples:
  xerj key create agent --index 'shop-*' --expires 30d    reads one prefix
  xerj key create notes --role writer --namespace notes   stores and recalls in one namespace
  xerj key revoke agent

Each needs an administrator's key, such as the one in the node's admin.key.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: KeyAction,
    /// Print the node's reply as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    node: NodeArgs,
}

#[derive(clap::Subcommand)]
enum KeyAction {
    /// Create a key and print it; it cannot be shown again
    Create(CreateArgs),
    /// List the keys, without their secrets
    List,
    /// Revoke keys permanently
    Revoke {
        /// The id of a key, or the name of one or more
        #[arg(required = true, value_name = "ID_OR_NAME")]
        keys: Vec<String>,
    },
}

#[derive(clap::Args)]
struct CreateArgs {
    /// A name that says what the key is for
    name: String,
    /// The key's role: admin, writer, reader or monitor
    #[arg(long, default_value = "reader")]
    role: Role,
    /// An index or a pattern that the key may access [default: all, unless --namespace is given]
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    index: Vec<String>,
    /// A memory namespace that the key may access, along with the brain of that name
    #[arg(long, visible_alias = "brain", value_name = "NAME", value_delimiter = ',')]
    namespace: Vec<String>,
    /// How long the key is valid, such as 12h or 30d [default: until it is revoked]
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let client = args.node.client()?;
    match &args.action {
        KeyAction::Create(create) => create.run(&client, args.json)?,
        KeyAction::List => list(&client, args.json)?,
        KeyAction::Revoke { keys } => revoke(&client, keys, args.json)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl CreateArgs {
    fn run(&self, client: &Client, as_json: bool) -> Result<()> {
        let memories = self.namespace.iter().map(|name| format!("{MEMORY_PREFIX}{name}"));
        let mut names: Vec<_> = self.index.iter().cloned().chain(memories).collect();
        if names.is_empty() {
            names.push("*".to_owned());
        } else if self.role == Role::Admin {
            bail!(UsageError("an administrator reaches everything; use --role writer or reader"));
        }
        let key = client.create_key(&CreateKey {
            name: self.name.clone(),
            expiration: self.expires.clone(),
            role_descriptors: [(self.role.name().to_owned(), self.role.descriptor_for(&names))]
                .into(),
            ..CreateKey::default()
        })?;
        if as_json {
            return output::print_json(&key);
        }
        let role = self.role.name();
        let names = names.join(", ");
        output::note(&format!(
            "made the key {}: {role} of {names}. It is shown this once:",
            key.id
        ));
        output::print(&[key.encoded])
    }
}

fn list(client: &Client, as_json: bool) -> Result<()> {
    let keys = retry_transient(|| client.keys())?;
    if as_json {
        return output::print_json(&keys);
    }
    let header = ["ID", "NAME", "MADE", "STATE", "ROLES"];
    output::print(&table::lines(header, keys.into_iter().map(row).collect()))
}

fn row(key: KeyInfo) -> [String; 5] {
    let time = |millis: u64| Timestamp::from_millisecond(millis as i64).unwrap_or(Timestamp::MAX);
    let state = match (key.invalidation.map(time), key.expiration.map(time)) {
        (Some(at), _) => format!("revoked {at:.0}"),
        (None, Some(at)) if at <= Timestamp::now() => format!("expired {at:.0}"),
        (None, Some(at)) => format!("live until {at:.0}"),
        (None, None) => "live".to_owned(),
    };
    let roles = key.role_descriptors.into_iter().map(|(role, descriptor)| {
        let names: Vec<_> =
            descriptor.indices.into_iter().flat_map(|privileges| privileges.names).collect();
        format!("{role} of {}", names.join(", "))
    });
    let roles = roles.collect::<Vec<_>>().join("; ");
    [key.id, key.name, format!("{:.0}", time(key.creation)), state, roles]
}

fn revoke(client: &Client, named: &[String], as_json: bool) -> Result<()> {
    let keys = retry_transient(|| client.keys())?;
    let mut request = RevokeKeys::default();
    for name in named {
        let mut matching =
            keys.iter().filter(|key| key.id == *name || key.name == *name).peekable();
        if matching.peek().is_none() {
            bail!("no key has the id or the name `{name}`; `xerj key list` shows those there are");
        }
        request.ids.extend(matching.map(|key| key.id.clone()));
    }
    let reply = retry_transient(|| client.revoke_keys(&request))?;
    if as_json {
        return output::print_json(&reply);
    }
    let newly_revoked = reply.invalidated_api_keys.iter().map(|id| format!("revoked {id}"));
    let already_revoked = reply.previously_invalidated_api_keys.iter();
    output::print(
        &newly_revoked
            .chain(already_revoked.map(|id| format!("{id} was revoked")))
            .collect::<Vec<_>>(),
    )
}
