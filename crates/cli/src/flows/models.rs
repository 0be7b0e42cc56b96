//! `fleetbook models`: what built-in agents can ask.

use fleetbook_model::models::ModelView;

use crate::{
    session::{Limit, Plain},
    table, text,
};

const NONE: &str = "No models that this key may use. To add one, start the server with \
    --model-url URL (such as http://127.0.0.1:11434/v1) and --model NAME, or add `[models.NAME]` \
    to fleetbook.toml.";

pub async fn run(options: Plain) -> anyhow::Result<()> {
    options.open()?.list((&["fleet", "models"], Vec::new()), Limit::NONE, print_table).await
}

fn print_table(models: Vec<ModelView>) -> anyhow::Result<()> {
    let rows = models.iter().map(|it| {
        let notes = [it.is_default.then_some("default"), billing(it)];
        [it.name.clone(), it.model.clone(), text::list(notes.into_iter().flatten())]
    });
    table::print(["NAME", "MODEL", "NOTES"], 2, rows, NONE)
}

/// The default one, and how many more there are.
pub fn summary(models: &[ModelView]) -> Option<String> {
    let default = models.iter().find(|it| it.is_default)?;
    let aside = text::optional(billing(default).map(|it| format!(" ({it})")));
    let more =
        text::optional((models.len() > 1).then(|| format!(", and {} more", models.len() - 1)));
    Some(text::line(&format!("{}{aside}{more}", default.name)))
}

fn billing(model: &ModelView) -> Option<&'static str> {
    let words = if model.is_usable { "bills" } else { "bills, so it needs paid_apis_enabled" };
    model.is_billing.then_some(words)
}
