//! Writes the headers that an email client displays.

use mail_parser::{Addr, Address, Header, HeaderName, HeaderValue, Message};
use xerj_input::Result;

use crate::Document;
use crate::document::single_line;

const DISPLAYED_HEADERS: [HeaderName<'_>; 6] = [
    HeaderName::From,
    HeaderName::To,
    HeaderName::Cc,
    HeaderName::Bcc,
    HeaderName::Date,
    HeaderName::Subject,
];

pub(super) fn write(message: &Message<'_>, document: &mut Document) -> Result<()> {
    let headers = message.parts.first().map_or(&[][..], |root| &root.headers);
    for name in DISPLAYED_HEADERS {
        for header in headers.iter().filter(|header| header.name == name) {
            let value = single_line(&display_value(header, message, document));
            if value.is_empty() {
                continue;
            }
            document.push_line(&format!("{}: {value}", name.as_str()))?;
            if name == HeaderName::Subject {
                document.title = Some(value);
            }
        }
    }
    Ok(())
}

fn display_value(header: &Header<'_>, message: &Message<'_>, document: &mut Document) -> String {
    let span = header.offset_start as usize..header.offset_end as usize;
    let raw = message.raw_message.get(span).unwrap_or_default();
    match &header.value {
        // Old clients wrote headers in their local encoding without declaring it.
        _ if str::from_utf8(raw).is_err() => document.decode(raw).unwrap_or_default(),
        HeaderValue::Text(text) => text.to_string(),
        HeaderValue::Address(Address::List(list)) => addresses(list),
        HeaderValue::Address(Address::Group(groups)) => {
            let groups = groups.iter().map(|group| match &group.name {
                Some(name) => format!("{name}: {}", addresses(&group.addresses)),
                None => addresses(&group.addresses),
            });
            groups.collect::<Vec<_>>().join("; ")
        }
        _ => String::from_utf8_lossy(raw).into_owned(),
    }
}

fn addresses(list: &[Addr<'_>]) -> String {
    let formatted = list.iter().filter_map(|entry| match (entry.name(), entry.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address).map(str::to_owned),
    });
    formatted.collect::<Vec<_>>().join(", ")
}
