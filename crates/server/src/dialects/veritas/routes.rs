//! The dialect's routes. Its fixed path words match in any case, so it routes by itself.

use axum::http::Method;

const BASES: [&str; 2] = ["/api/agents/register", "/api/v1/agents/register"];

/// Each route's method, its path and, if a free segment comes next, what follows that. The first
/// match wins, so the fixed words hide agents of the same name from `GET`.
static ROUTES: [(Method, &str, Option<&str>, Route); 8] = [
    (Method::POST, "/", Some("/heartbeat"), Route::Heartbeat),
    (Method::POST, "", None, Route::Register),
    (Method::GET, "", None, Route::List),
    (Method::GET, "/stats", None, Route::Stats),
    (Method::GET, "/health", None, Route::Health),
    (Method::GET, "/capabilities/", Some(""), Route::Capability),
    (Method::GET, "/", Some(""), Route::Get),
    (Method::DELETE, "/", Some(""), Route::Deregister),
];

#[derive(Clone, Copy)]
pub enum Route {
    List,
    Stats,
    Health,
    Capability,
    Get,
    Register,
    Heartbeat,
    Deregister,
}

impl Route {
    /// The route for what follows a base, with its free segment still percent-encoded.
    pub fn find<'a>(method: &Method, rest: &'a str) -> Option<(Self, &'a str)> {
        let method = if method == Method::HEAD { &Method::GET } else { method };
        ROUTES.iter().filter(|(own, ..)| own == method).find_map(|(_, start, end, route)| {
            let rest = strip_words(rest, start)?;
            let length = end.map_or(0, |_| rest.find('/').unwrap_or(rest.len()));
            let (segment, rest) = rest.split_at(length);
            rest.eq_ignore_ascii_case(end.unwrap_or_default()).then_some((*route, segment))
        })
    }
}

/// Every route of Veritas's registry API, written like `GET /api/agents/register/{id}`.
pub fn routes() -> impl Iterator<Item = String> {
    BASES.iter().flat_map(|base| {
        ROUTES.iter().map(move |(method, start, end, _)| match end {
            Some(end) => format!("{method} {base}{start}{{id}}{end}"),
            None => format!("{method} {base}{start}"),
        })
    })
}

/// What follows one of the API's bases in `path`, if it is under one.
pub fn below_base(path: &str) -> Option<&str> {
    let mut rests = BASES.iter().filter_map(|base| strip_words(path, base));
    rests.find(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn strip_words<'a>(path: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(words.len())?;
    start.eq_ignore_ascii_case(words).then_some(rest)
}
