//! Where spans go, by `--otlp-url` or by OpenTelemetry's own variables.

use anyhow::{Context, ensure};
use fleetbook_model::egress;
use fleetbook_outbound::{Collector, Guard};
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderName, HeaderValue};

use super::arguments::variable;

pub fn collector(base: Option<String>, guard: Guard) -> anyhow::Result<Option<Collector>> {
    let Some(url) = base.map(traces).or_else(standard_url) else { return Ok(None) };
    ensure!(
        egress::web_url(&url).is_some(),
        "--otlp-url, and the OTEL_EXPORTER_OTLP endpoints, take an http or https URL"
    );
    let listed = variable("OTEL_EXPORTER_OTLP_TRACES_HEADERS")
        .or_else(|| variable("OTEL_EXPORTER_OTLP_HEADERS"))
        .unwrap_or_default();
    let headers = listed.split(',').filter(|it| !it.trim().is_empty()).map(header);
    // The value is not repeated, since it is usually a secret.
    let headers = headers
        .collect::<Option<_>>()
        .context("the OTEL_EXPORTER_OTLP headers must be a comma list of name=value")?;
    let service = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| "fleetbook".to_owned());
    Collector::new(url, headers, service, guard).map(Some).context("cannot export to that OTLP URL")
}

fn standard_url() -> Option<String> {
    let says = |name, word| variable(name).is_some_and(|it| it.eq_ignore_ascii_case(word));
    if says("OTEL_SDK_DISABLED", "true") || says("OTEL_TRACES_EXPORTER", "none") {
        return None;
    }
    variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
        .or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(traces))
}

fn traces(base: String) -> String {
    format!("{}/v1/traces", base.trim_end_matches('/'))
}

fn header(pair: &str) -> Option<(String, String)> {
    let (name, value) = pair.split_once('=')?;
    let name = HeaderName::try_from(name.trim()).ok()?;
    let value = percent_decode_str(value.trim()).decode_utf8().ok()?;
    HeaderValue::from_str(&value).is_ok().then(|| (name.to_string(), value.into_owned()))
}
