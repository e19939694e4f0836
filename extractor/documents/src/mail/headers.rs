//! The headers that a mail program shows.

use mail_parser::{Addr, Address, Header, HeaderName, HeaderValue, Message};
use xerj_input::Result;

use crate::Document;
use crate::document::one_line;

const SHOWN: [HeaderName<'_>; 6] = [
    HeaderName::From,
    HeaderName::To,
    HeaderName::Cc,
    HeaderName::Bcc,
    HeaderName::Date,
    HeaderName::Subject,
];

pub(super) fn write(message: &Message<'_>, document: &mut Document) -> Result<()> {
    let headers = message.parts.first().map_or(&[][..], |root| &root.headers);
    for name in SHOWN {
        for header in headers.iter().filter(|header| header.name == name) {
            let value = one_line(&value(header, message));
            if value.is_empty() {
                continue;
            }
            document.line(&format!("{}: {value}", name.as_str()))?;
            if name == HeaderName::Subject {
                document.title = Some(value);
            }
        }
    }
    Ok(())
}

fn value(header: &Header<'_>, message: &Message<'_>) -> String {
    let span = header.offset_start as usize..header.offset_end as usize;
    let written = message.raw_message.get(span).unwrap_or_default();
    match &header.value {
        // Old programs wrote headers in their own encoding, without saying which.
        _ if str::from_utf8(written).is_err() => xerj_input::decode(written).unwrap_or_default(),
        HeaderValue::Text(text) => text.to_string(),
        HeaderValue::Address(Address::List(list)) => addresses(list),
        HeaderValue::Address(Address::Group(groups)) => {
            let groups = groups.iter().map(|group| match &group.name {
                Some(name) => format!("{name}: {}", addresses(&group.addresses)),
                None => addresses(&group.addresses),
            });
            groups.collect::<Vec<_>>().join("; ")
        }
        _ => String::from_utf8_lossy(written).into_owned(),
    }
}

fn addresses(list: &[Addr<'_>]) -> String {
    let spelled = list.iter().filter_map(|one| match (one.name(), one.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address).map(str::to_owned),
    });
    spelled.collect::<Vec<_>>().join(", ")
}
