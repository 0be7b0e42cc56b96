//! The names under which this server is reached, and the checks of `Host` and `Origin`.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
};

use axum::http::{HeaderMap, HeaderValue, header, uri::Authority};
use fleetbook_model::cluster::Doorway;
use url::Url;

use crate::{Tls, failure::Failure};

#[derive(Clone)]
pub struct Site {
    address: SocketAddr,
    public_url: Option<Url>,
    /// Host names, besides `localhost` and the public URL's.
    other_hosts: Vec<String>,
    pub(crate) tls: Option<Arc<Tls>>,
}

impl Site {
    pub fn new(address: SocketAddr, public_url: Option<Url>, other_hosts: Vec<String>) -> Self {
        Self { address, public_url, other_hosts, tls: None }
    }

    pub fn with_tls(self, tls: Option<Tls>) -> Self {
        Self { tls: tls.map(Arc::new), ..self }
    }

    /// The URL that agents and browsers are given, with no slash at its end. It never comes from a request.
    pub fn url(&self) -> String {
        match &self.public_url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None if self.tls.is_some() => format!("https://{}", self.local_address()),
            None => self.local_url(),
        }
    }

    /// The URL for a program on this machine, which needs no TLS.
    pub fn local_url(&self) -> String {
        format!("http://{}", self.local_address())
    }

    /// The name that a certificate of ours has.
    pub(crate) fn host(&self) -> String {
        self.public_url.as_ref().and_then(Url::host_str).unwrap_or("localhost").to_owned()
    }

    /// Where other replicas reach this one, unless they are given another `address`.
    pub fn doorway(&self, address: Option<SocketAddr>) -> Doorway {
        Doorway { address: address.unwrap_or(self.address), is_tls: self.tls.is_some() }
    }

    fn local_address(&self) -> SocketAddr {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        address
    }

    /// The redirect URI that the identity provider must know.
    pub fn sso_callback_url(&self) -> String {
        format!("{}/v1/sso/callback", self.url())
    }

    pub fn sign_in_url(&self, token: &str) -> String {
        // A fragment is not sent to any server, so it reaches no log.
        format!("{}/#signin={token}", self.url())
    }

    pub(crate) fn is_https(&self) -> bool {
        self.public_url.as_ref().map_or(self.tls.is_some(), |url| url.scheme() == "https")
    }

    /// Browsers share cookies between the ports of a host, so two servers need two names.
    pub(crate) fn cookie_name(&self) -> String {
        let port = self.public_url.as_ref().and_then(Url::port_or_known_default);
        format!("fleetbook_session_{}", port.unwrap_or(self.address.port()))
    }

    /// The cookie of a sign-in that is under way. With the prefix, no sibling domain can set it.
    pub(crate) fn ticket_cookie_name(&self) -> String {
        format!("{}{}_pending", if self.is_https() { "__Host-" } else { "" }, self.cookie_name())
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
