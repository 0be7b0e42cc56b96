//! The names under which this server is reached, and the checks of `Host` and `Origin`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::{HeaderMap, HeaderValue, header, uri::Authority};
use url::Url;

use crate::failure::Failure;

#[derive(Debug, Clone)]
pub struct Site {
    address: SocketAddr,
    public_url: Option<Url>,
    /// Host names, besides `localhost` and the public URL's.
    other_hosts: Vec<String>,
}

impl Site {
    pub fn new(address: SocketAddr, public_url: Option<Url>, other_hosts: Vec<String>) -> Self {
        Self { address, public_url, other_hosts }
    }

    /// The URL that agents and browsers are given, with no slash at its end. It never comes from a request.
    pub fn url(&self) -> String {
        self.public_url
            .as_ref()
            .map_or_else(|| self.local_url(), |url| url.as_str().trim_end_matches('/').to_owned())
    }

    /// The URL for a program on this machine.
    pub fn local_url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}")
    }

    pub fn sign_in_url(&self, token: &str) -> String {
        // A fragment is not sent to any server, so it reaches no log.
        format!("{}/#signin={token}", self.url())
    }

    pub(crate) fn is_https(&self) -> bool {
        self.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
    }

    /// Browsers share cookies between the ports of a host, so two servers need two names.
    pub(crate) fn cookie_name(&self) -> String {
        let port = self.public_url.as_ref().and_then(Url::port_or_known_default);
        format!("fleetbook_session_{}", port.unwrap_or(self.address.port()))
    }

    /// Refuses a request that another site made a browser send: by pointing its own name at our
    /// address (`Host`), or from its own page (`Origin`).
    pub(crate) fn admit(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let mut hosts = headers.get_all(header::HOST).iter();
        let host = hosts.next().filter(|_| hosts.next().is_none());
        let host = host.filter(|host| self.knows(host)).ok_or_else(Failure::foreign_host)?;
        let is_ours = |origin: &HeaderValue| {
            let public = self.public_url.as_ref().map(|url| url.origin().ascii_serialization());
            let authority =
                origin.as_bytes().strip_prefix(b"http://").filter(|_| !self.is_public_https(host));
            let authority = authority.or(origin.as_bytes().strip_prefix(b"https://"));
            authority.is_some_and(|named| named.eq_ignore_ascii_case(host.as_bytes()))
                || public.is_some_and(|public| public.as_bytes() == origin.as_bytes())
        };
        if !headers.get_all(header::ORIGIN).iter().all(is_ours) {
            return Err(Failure::foreign_origin());
        }
        Ok(())
    }

    fn is_public_https(&self, host: &HeaderValue) -> bool {
        let public = self.public_url.as_ref().filter(|_| self.is_https());
        public.is_some_and(|url| url.authority().as_bytes().eq_ignore_ascii_case(host.as_bytes()))
    }

    /// The port is not compared, since tunnels and containers change it and an attacker gains nothing by it.
    fn knows(&self, host: &HeaderValue) -> bool {
        let Some(authority) =
            Authority::try_from(host.as_bytes()).ok().filter(|it| !it.as_str().contains('@'))
        else {
            return false;
        };
        let name = authority.host();
        // Nobody can point an address elsewhere, so any is fine once we listen beyond this machine.
        let is_our_address = |ip: IpAddr| ip.is_loopback() || !self.address.ip().is_loopback();
        let public = self.public_url.as_ref().and_then(Url::host_str);
        let mut names = ["localhost"]
            .into_iter()
            .chain(public)
            .chain(self.other_hosts.iter().map(String::as_str));
        name.trim_matches(['[', ']']).parse().is_ok_and(is_our_address)
            || names.any(|ours| ours.eq_ignore_ascii_case(name))
    }
}
