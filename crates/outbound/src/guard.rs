//! Applies the model's egress rule to the addresses that a connection would really use.

use std::net::{IpAddr, SocketAddr};

use fleetbook_model::egress::{self, AddressRange};
use url::{Host, Url};

use crate::DialError;

#[derive(Debug, Clone, Copy)]
pub struct Guard {
    /// Where this server listens.
    listener: SocketAddr,
    ranges: &'static [AddressRange],
}

impl Guard {
    pub fn new(listener: SocketAddr) -> Self {
        Self { listener, ranges: &[] }
    }

    /// The guard that keeps to `ranges`, or with none to no range.
    pub fn within(self, ranges: &'static [AddressRange]) -> Self {
        Self { ranges, ..self }
    }

    /// Judges what can be told of `url` without resolving a name.
    pub fn check(self, url: &Url) -> Result<(), DialError> {
        if !egress::is_web(url) {
            return Err(DialError::Url("must start with http:// or https://"));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(DialError::Url("must not hold a user name or password"));
        }
        let port = url.port_or_known_default().unwrap_or_default();
        match url.host() {
            Some(Host::Ipv4(ip)) => self.admit(&[SocketAddr::from((ip, port))]),
            Some(Host::Ipv6(ip)) => self.admit(&[SocketAddr::from((ip, port))]),
            _ => Ok(()),
        }
    }

    /// One barred address bars them all, since the client would pick among them.
    pub(crate) fn admit(self, addresses: &[SocketAddr]) -> Result<(), DialError> {
        // If the machine's addresses cannot be had, any of them may be ours.
        let is_local = |ip: IpAddr| {
            if_addrs::get_if_addrs().map_or(true, |all| all.iter().any(|own| own.ip() == ip))
        };
        addresses.iter().try_for_each(|address| {
            egress::admit(*address, self.listener, self.ranges, is_local)
                .map_err(|why| DialError::Barred(address.ip(), why))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is dialled.
    #[test]
    fn g1_one_barred_address_in_an_answer_bars_the_name() {
        let guard = Guard::new("127.0.0.1:3001".parse().unwrap());
        let answer = ["127.0.0.1:80", "[fe80::1]:80"].map(|address| address.parse().unwrap());
        assert!(guard.admit(&answer[..1]).is_ok());
        assert_eq!(
            guard.admit(&answer).unwrap_err().to_string(),
            "fe80::1 is a link-local or metadata address, which Fleetbook never dials"
        );
    }
}
