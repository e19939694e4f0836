//! Encodes IP addresses as terms.
//!
//! A term is the 32 hexadecimal digits of the IPv6 form, so terms sort in the order of their
//! addresses.

use std::net::{IpAddr, Ipv6Addr};

use xerj_proto::fault::{Fault, Result};

use crate::excerpt;

/// Returns the term for an IPv4 or IPv6 address.
pub fn encode(address: &str) -> Result<String> {
    Ok(to_term(to_bits(parse(address)?)))
}

/// Converts a term from [`encode`] back to an address in its shortest form.
pub fn decode(term: &str) -> String {
    let address = Ipv6Addr::from_bits(u128::from_str_radix(term, 16).unwrap_or_default());
    address.to_canonical().to_string()
}

/// Returns the first and last terms of a network in CIDR notation, or of a single address.
pub fn network(text: &str) -> Result<(String, String)> {
    let Some((address, prefix)) = text.split_once('/') else {
        return encode(text).map(|term| (term.clone(), term));
    };
    let address = parse(address)?;
    let width: u32 = if address.is_ipv4() { 32 } else { 128 };
    let host_bits =
        prefix.parse().ok().and_then(|prefix| width.checked_sub(prefix)).ok_or_else(|| {
            Fault::illegal_argument(format!(
                "[{}] needs a prefix of 0 to {width} bits",
                excerpt(text)
            ))
        })?;
    let mask = u128::MAX.checked_shl(host_bits).unwrap_or(0);
    Ok((to_term(to_bits(address) & mask), to_term(to_bits(address) | !mask)))
}

fn parse(text: &str) -> Result<IpAddr> {
    // The zone of a link-local address is ignored, because it has no meaning on another machine.
    let address = text.split_once('%').map_or(text, |(address, _zone)| address);
    address.parse().map_err(|_| {
        Fault::illegal_argument(format!("[{}] is not an IPv4 or IPv6 address", excerpt(text)))
    })
}

fn to_bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn to_term(bits: u128) -> String {
    format!("{bits:032x}")
}
