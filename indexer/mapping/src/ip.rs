//! Addresses as terms: the 32 hexadecimal digits of the IPv6 form, which sort as addresses do.

use std::net::{IpAddr, Ipv6Addr};

use xerj_proto::fault::{Fault, Result};

use crate::excerpt;

/// The term of an IPv4 or IPv6 address.
pub fn encode(address: &str) -> Result<String> {
    Ok(digits(bits(parse(address)?)))
}

/// The address that [`encode`] was given, in its shortest form.
pub fn decode(digits: &str) -> String {
    let address = Ipv6Addr::from_bits(u128::from_str_radix(digits, 16).unwrap_or_default());
    address.to_canonical().to_string()
}

/// The first and the last term of a network in CIDR notation, or of a single address.
pub fn network(text: &str) -> Result<(String, String)> {
    let Some((address, prefix)) = text.split_once('/') else {
        return encode(text).map(|term| (term.clone(), term));
    };
    let address = parse(address)?;
    let width: u32 = if address.is_ipv4() { 32 } else { 128 };
    let free =
        prefix.parse().ok().and_then(|prefix| width.checked_sub(prefix)).ok_or_else(|| {
            Fault::illegal_argument(format!(
                "[{}] needs a prefix of 0 to {width} bits",
                excerpt(text)
            ))
        })?;
    let mask = u128::MAX.checked_shl(free).unwrap_or(0);
    Ok((digits(bits(address) & mask), digits(bits(address) | !mask)))
}

fn parse(text: &str) -> Result<IpAddr> {
    // The zone of a link-local address means nothing on another machine.
    let address = text.split_once('%').map_or(text, |(address, _zone)| address);
    address.parse().map_err(|_| {
        Fault::illegal_argument(format!("[{}] is not an IPv4 or IPv6 address", excerpt(text)))
    })
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn digits(bits: u128) -> String {
    format!("{bits:032x}")
}
