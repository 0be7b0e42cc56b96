//! What the simulated agents do when they are called. Each acts under its call's grant.

use serde_json::json;

use super::actor::{Actor, Outcome};

pub const TEAS: [&str; 5] = ["Assam", "Sencha", "Darjeeling", "Oolong", "Rooibos"];

pub async fn answer(id: &str, own: &Actor, question: &str) -> String {
    let said = work(id, own, question).await.unwrap_or_else(|why| format!("I was stopped: {why}."));
    format!("[simulated] {}", said.replace("[simulated] ", ""))
}

async fn work(id: &str, own: &Actor, question: &str) -> Outcome<String> {
    let mut numbers = question.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<u32>);
    let (order, total) = (numbers.next(), numbers.next());
    let tea = TEAS.into_iter().find(|it| question.to_lowercase().contains(&it.to_lowercase()));
    match (id, order, total, tea) {
        ("coordinator", None, _, Some(_)) => own.call("copywriter", question).await,
        ("coordinator", ..) => own.call("triage", question).await,
        // It oversteps, since its card lacks this tool.
        ("triage", Some(order), Some(total), _) if question.contains("yourself") => {
            own.tool("orders.refund", json!({ "order": order, "total": total })).await
        }
        ("triage", Some(order), total, _) => {
            let place = own.tool("orders.look_up", json!({ "order": order })).await?;
            match total {
                Some(_) => own.call("refunds", question).await,
                None => Ok(place),
            }
        }
        ("triage", None, _, Some(_)) => own.call("stock-index", question).await,
        ("refunds", Some(order), Some(total), _) => {
            own.tool("orders.refund", json!({ "order": order, "total": total })).await
        }
        ("stock-index", _, _, Some(tea)) => {
            own.tool("warehouse.count", json!({ "tea": tea })).await
        }
        ("copywriter", _, _, Some(tea)) => Ok(format!("{tea}: a bright cup for a slow morning.")),
        ("triage" | "refunds", ..) => {
            Ok("I follow a script. Try: Order 17 came damaged: $20".into())
        }
        _ => Ok("I follow a script. Ask me about Sencha.".into()),
    }
}
