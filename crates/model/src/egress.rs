//! Which addresses Fleetbook may connect to.
//!
//! Loopback and private ranges are allowed, since agents and models live there, unless the operator
//! names the ranges to keep to. Link-local addresses and the clouds' metadata services never are,
//! in any of the forms that reach them.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    str::FromStr,
};

use ipnet::IpNet;
use url::Url;

/// The metadata services outside the link-local range: Alibaba's, Oracle's and Azure's.
const METADATA_V4: [Ipv4Addr; 3] = [
    Ipv4Addr::new(100, 100, 100, 200),
    Ipv4Addr::new(192, 0, 0, 192),
    Ipv4Addr::new(168, 63, 129, 16),
];
/// Amazon's, Google's and Oracle's.
const METADATA_V6: [Ipv6Addr; 3] = [
    Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254),
    Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254),
    Ipv6Addr::new(0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Barred {
    #[error("a link-local or metadata address")]
    Metadata,
    #[error("not the address of one host")]
    NoHost,
    #[error("this server's own address")]
    Ourselves,
    #[error("an address outside `--dial-only`")]
    OutOfRange,
}

/// Addresses that the operator lets the server dial.
#[derive(Debug, Clone, Copy)]
pub struct AddressRange(IpNet);

impl FromStr for AddressRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let range = (text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)))
            .map_err(|_| "expected an address or a CIDR range, such as 10.0.0.0/8")?;
        if range.addr().to_canonical() != range.addr() {
            return Err("write an IPv4 range in its IPv4 form".to_owned());
        }
        if range.trunc() != range {
            return Err(format!(
                "write {} for the range, or {} alone",
                range.trunc(),
                range.addr()
            ));
        }
        Ok(Self(range))
    }
}

/// Judges a connection to `target` from a server that listens on `listener`. `is_local` says
/// whether an address belongs to this machine. `ranges`, if there are any, only narrow what is allowed.
pub fn admit(
    target: SocketAddr,
    listener: SocketAddr,
    ranges: &[AddressRange],
    is_local: impl Fn(IpAddr) -> bool,
) -> Result<(), Barred> {
    let ip = target.ip().to_canonical();
    match ip {
        IpAddr::V4(ip) => admit_v4(ip)?,
        IpAddr::V6(ip) => admit_v6(ip)?,
    }
    let is_listened_on = || match listener.ip().to_canonical() {
        any if any.is_unspecified() => ip.is_loopback() || is_local(ip),
        one => one == ip,
    };
    if target.port() == listener.port() && is_listened_on() {
        return Err(Barred::Ourselves);
    }
    if !ranges.is_empty() && !ranges.iter().any(|range| range.0.contains(&ip)) {
        return Err(Barred::OutOfRange);
    }
    Ok(())
}

/// `text` as a URL, if it is an http or https one.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(is_web)
}

/// Whether `text` has only the characters that a header's name may have.
pub fn is_token(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it))
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The scheme, host and port of an http or https URL.
pub fn origin(url: &str) -> Option<String> {
    Some(web_url(url)?.origin().ascii_serialization())
}

fn admit_v4(ip: Ipv4Addr) -> Result<(), Barred> {
    if ip.is_link_local() || METADATA_V4.contains(&ip) {
        return Err(Barred::Metadata);
    }
    if ip.octets()[0] == 0 || ip.is_multicast() || ip.is_broadcast() {
        return Err(Barred::NoHost);
    }
    Ok(())
}

fn admit_v6(ip: Ipv6Addr) -> Result<(), Barred> {
    let v4 = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match ip.segments() {
        _ if ip.is_loopback() => Ok(()),
        _ if ip.is_unicast_link_local() || METADATA_V6.contains(&ip) => Err(Barred::Metadata),
        _ if ip.is_multicast() => Err(Barred::NoHost),
        // 6to4, Teredo, NAT64, and the compatible and translated forms each carry an IPv4 address.
        [0x2002, high, low, ..] => admit_v4(v4(high, low)),
        [0x2001, 0, .., high, low] => admit_v4(v4(!high, !low)),
        [0x64, 0xff9b, .., high, low] | [0, 0, 0, 0, 0 | 0xffff, 0, high, low] => {
            admit_v4(v4(high, low))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::{Barred::*, *};

    /// These addresses are only classified, never dialled.
    #[test]
    fn g1_addresses_are_judged_in_every_form_that_reaches_them() {
        for (listener, target, expected) in [
            ("127.0.0.1:3001", "127.0.0.1:11434", None),
            ("127.0.0.1:3001", "127.0.0.2:3001", None),
            ("127.0.0.1:3001", "[::1]:80", None),
            ("127.0.0.1:3001", "192.168.1.9:3001", None),
            ("127.0.0.1:3001", "[fd12::1]:443", None),
            ("127.0.0.1:3001", "[64:ff9b::c000:201]:443", None),
            ("127.0.0.1:3001", "169.254.169.254:80", Some(Metadata)),
            ("127.0.0.1:3001", "100.100.100.200:80", Some(Metadata)),
            ("127.0.0.1:3001", "[fd00:ec2::254]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[fe80::1]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[::ffff:169.254.0.1]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[::169.254.0.1]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[2002:a9fe:1::]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[64:ff9b::a9fe:1]:80", Some(Metadata)),
            ("127.0.0.1:3001", "[2001::5601:fffe]:80", Some(Metadata)),
            ("127.0.0.1:3001", "0.0.0.0:3001", Some(NoHost)),
            ("127.0.0.1:3001", "[::]:3001", Some(NoHost)),
            ("127.0.0.1:3001", "224.0.0.1:80", Some(NoHost)),
            ("127.0.0.1:3001", "[::ffff:127.0.0.1]:3001", Some(Ourselves)),
            ("0.0.0.0:3001", "127.0.0.2:3001", Some(Ourselves)),
            ("0.0.0.0:3001", "10.0.0.5:3001", Some(Ourselves)),
            ("0.0.0.0:3001", "10.0.0.6:3001", None),
        ] {
            let is_local = |ip: IpAddr| ip.to_string() == "10.0.0.5";
            let verdict = admit(target.parse().unwrap(), listener.parse().unwrap(), &[], is_local);
            assert_eq!(verdict.err(), expected, "{target} from {listener}");
        }
    }

    /// These too are only classified.
    #[test]
    fn g1_the_operators_ranges_narrow_and_never_widen() {
        for (ranges, target, expected) in [
            ("10.1.0.0/16, fd12::/16", "10.1.255.255:80", None),
            ("10.1.0.0/16, fd12::/16", "[fd12::1]:80", None),
            ("10.1.0.0/16", "[::ffff:10.1.0.1]:80", None),
            ("10.1.0.7", "10.1.0.7:80", None),
            ("10.1.0.7", "10.1.0.8:80", Some(OutOfRange)),
            ("10.1.0.0/16", "10.2.0.0:80", Some(OutOfRange)),
            ("10.1.0.0/16", "127.0.0.1:80", Some(OutOfRange)),
            ("10.1.0.0/16", "[2002:a01:1::]:80", Some(OutOfRange)),
            ("::/0", "[::ffff:10.1.0.1]:80", Some(OutOfRange)),
            ("0.0.0.0/0", "[::1]:80", Some(OutOfRange)),
            ("169.254.0.0/16", "169.254.169.254:80", Some(Metadata)),
            ("::/0", "[fe80::1]:80", Some(Metadata)),
            ("127.0.0.0/8", "127.0.0.1:3001", Some(Ourselves)),
        ] {
            let ranges = Vec::from_iter(ranges.split(',').map(|range| range.parse().unwrap()));
            let listener = "127.0.0.1:3001".parse().unwrap();
            let verdict = admit(target.parse().unwrap(), listener, &ranges, |_| false);
            assert_eq!(verdict.err(), expected, "{target} in {ranges:?}");
        }
    }

    #[test]
    fn a_range_that_is_unclear_is_refused() {
        for (text, cause) in [
            ("", "CIDR"),
            ("agents.test", "CIDR"),
            ("10.0.0.0/33", "CIDR"),
            ("10.0.0.5/8", "write 10.0.0.0/8 for the range, or 10.0.0.5 alone"),
            ("::ffff:10.0.0.0/104", "IPv4 form"),
        ] {
            assert!(text.parse::<AddressRange>().unwrap_err().contains(cause), "{text}");
        }
    }
}
