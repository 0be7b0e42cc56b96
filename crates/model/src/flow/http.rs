//! The request of an `http` step. Whatever fills it in stays a value: it cannot choose the host,
//! leave its place in the path, or add a header or a field.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use super::{Template, Tree, Values, read::Reader};
use crate::{
    egress,
    gate::Act,
    input::{Field, Object},
    vault::{self, Auth, Holder},
};

const SECRET_HEADERS: [&str; 5] =
    ["authorization", "proxy-authorization", "cookie", "x-api-key", "api-key"];

words! {
    #[derive(Default)]
    Method { #[default] Get = "GET", Post = "POST", Put = "PUT", Patch = "PATCH", Delete = "DELETE" }
}

#[derive(Debug)]
pub struct HttpTemplate {
    method: Method,
    pub(super) url: Option<Template>,
    query: Vec<(String, Template)>,
    headers: Vec<(String, Template)>,
    body: Option<Tree>,
    auth: Vec<Auth>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HttpRequest {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    auth: Vec<Auth>,
}

impl HttpTemplate {
    pub(super) fn read(object: &mut Object, reader: Reader) -> Self {
        let headers = object.nullable("headers", |all| {
            all.members(|name, value| (header(name, value), reader.template(value)))
        });
        let headers = headers.unwrap_or_default();
        let is_structured = headers.iter().any(|(name, value)| {
            name == "content-type" && !value.fixed_start().0.starts_with("text/plain")
        });
        let query = |all: &Field| all.members(|name, it| (name.to_owned(), reader.template(it)));
        Self {
            method: object.nullable("method", |it| it.word()).unwrap_or_default(),
            url: object.nullable("url", |it| url(it, reader)).flatten(),
            query: object.nullable("query", query).unwrap_or_default(),
            headers,
            body: object.nullable("body", |field| {
                let body = reader.tree(field);
                if is_structured && matches!(&body, Tree::Text(text) if !text.fixed_start().1) {
                    field.refuse("is text that its variables could break out of; write it as a map, which is sent as JSON");
                }
                body
            }),
            auth: object.nullable("auth", Auth::read_named).unwrap_or_default(),
        }
    }

    pub fn render(&self, values: &impl Values) -> Result<HttpRequest, String> {
        let url =
            self.url.as_ref().ok_or("it has no `url`")?.render_with(values, |text| {
                match text.bytes().all(|it| it == b'.') {
                    true => Err(
                        "a variable in its URL is empty or only dots, which would lead elsewhere"
                            .to_owned(),
                    ),
                    false => {
                        Ok(byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20"))
                    }
                }
            })?;
        let mut url = egress::web_url(&url).ok_or("its URL is not valid")?;
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, &value.render(values)?);
        }
        let mut headers = Vec::new();
        let body = match &self.body {
            Some(Tree::Text(text)) => {
                headers.push(("content-type".into(), "text/plain; charset=utf-8".into()));
                Some(text.render(values)?)
            }
            Some(tree) => Some(tree.render(values)?.to_string()),
            None => None,
        };
        for (name, value) in &self.headers {
            headers.push((name.clone(), value.render(values)?));
        }
        Ok(HttpRequest {
            method: self.method,
            url: url.into(),
            headers,
            body,
            auth: self.auth.clone(),
        })
    }
}

impl HttpRequest {
    /// Before policy has read it.
    pub fn declared(&self) -> Act {
        Act { names: vec![format!("http.{}", self.method).to_lowercase()], ..Act::default() }
    }

    /// What policy's pointers reach into, and an approver reads.
    pub fn payload(&self) -> Value {
        let body = self.body.as_deref().map(|it| crate::input::parse(it).unwrap_or(it.into()));
        serde_json::json!({ "url": self.url, "body": body })
    }
}

impl Holder for HttpRequest {
    fn auth(&self) -> impl Iterator<Item = &Auth> {
        self.auth.iter()
    }
}

/// One that is empty has not been filled in yet.
fn url(field: &Field, reader: Reader) -> Option<Template> {
    let template = reader.template(field);
    let (start, is_whole) = template.fixed_start();
    let has_whole_host =
        is_whole || start.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']));
    match egress::web_url(start) {
        _ if is_whole && start.is_empty() => return None,
        Some(url) if url.password().is_some() || !url.username().is_empty() => {
            field.refuse("holds a login; store that with `fleetbook credential set NAME`, and name it in `auth`");
        }
        Some(_) if has_whole_host => {}
        _ => field.refuse("must be an http or https URL, with no variable before its path"),
    }
    Some(template)
}

fn header(name: &str, field: &Field) -> String {
    let name = name.to_ascii_lowercase();
    if SECRET_HEADERS.contains(&&*name) {
        field.refuse("is a secret, which no flow may hold: store it with `fleetbook credential set NAME`, and name it in `auth`");
    }
    vault::check_header_name(&name, field);
    name
}
