//! Writes the properties of an Outlook message as the headers that an EML file would have.

use mail_parser::DateTime;
use xerj_input::Result;

use super::properties::Properties;
use crate::Document;
use crate::document::single_line;

pub(super) const SUBJECT: &[u16] = &[0x0037, 0x0E1D];

/// Each list has the properties of the person on whose behalf a message is sent first.
const SENDER_NAME: &[u16] = &[0x0042, 0x0C1A];
const SENDER_ADDRESS: &[u16] = &[0x5D02, 0x0065, 0x5D01, 0x0C1F];

const RECIPIENT_NAME: &[u16] = &[0x3001];
const RECIPIENT_ADDRESS: &[u16] = &[0x39FE, 0x3003];
const RECIPIENT_TYPE: u16 = 0x0C15;

/// The header of each type of recipient, and the property that lists only their names.
const RECIPIENT_HEADERS: [(&str, u16); 3] = [("To", 0x0E04), ("Cc", 0x0E03), ("Bcc", 0x0E02)];

const SENT_AT: u16 = 0x0039;
const DELIVERED_AT: u16 = 0x0E06;
const SECONDS_FROM_1601_TO_1970: u64 = 11_644_473_600;

pub(super) fn write(message: &Properties<'_, '_>, document: &mut Document) -> Result<()> {
    let sender = mailbox(message, SENDER_NAME, SENDER_ADDRESS, document)?;
    write_header("From", &sender, document)?;

    let recipients = message.children("__recip_version1.0_")?;
    for (recipient_type, (header, names)) in (1..).zip(RECIPIENT_HEADERS) {
        let mut mailboxes = Vec::new();
        for recipient in &recipients {
            if recipient.number(RECIPIENT_TYPE).map(|bits| bits & 0xF) == Some(recipient_type) {
                mailboxes.push(mailbox(recipient, RECIPIENT_NAME, RECIPIENT_ADDRESS, document)?);
            }
        }
        if mailboxes.is_empty() {
            mailboxes.push(message.text(&[names], document)?);
        }
        write_header(header, &mailboxes.join(", "), document)?;
    }

    let time = message.number(SENT_AT).or(message.number(DELIVERED_AT));
    let seconds = time.and_then(|time| (time / 10_000_000).checked_sub(SECONDS_FROM_1601_TO_1970));
    if let Some(seconds) = seconds {
        write_header("Date", &DateTime::from_timestamp(seconds as i64).to_rfc822(), document)?;
    }
    let subject = single_line(&message.text(SUBJECT, document)?);
    write_header("Subject", &subject, document)?;
    document.title = Some(subject).filter(|subject| !subject.is_empty());
    Ok(())
}

pub(super) fn write_header(name: &str, value: &str, document: &mut Document) -> Result<()> {
    let value = single_line(value);
    if value.is_empty() { Ok(()) } else { document.push_line(&format!("{name}: {value}")) }
}

/// Returns a person's name and Internet address. The internal addresses of Exchange are left out.
fn mailbox(
    person: &Properties<'_, '_>,
    name_ids: &[u16],
    address_ids: &[u16],
    document: &mut Document,
) -> Result<String> {
    let name = person.text(name_ids, document)?;
    for id in address_ids {
        let address = person.text(&[*id], document)?;
        if address.contains('@') && !address.starts_with('/') {
            let has_name = !["", &address].contains(&name.trim_matches('\''));
            return Ok(if has_name { format!("{name} <{address}>") } else { address });
        }
    }
    Ok(name)
}
