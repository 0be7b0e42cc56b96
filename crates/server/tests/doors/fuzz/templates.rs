//! Flows' templates, and those that are imported. No request is sent.

use fleetbook_formats::chronos;
use fleetbook_model::{
    flow::{Action, Checked, Flow, HttpRequest, Memory, Progress, message},
    input,
    time::Timestamp,
};
use serde_json::{Value, json};
use url::Url;

use super::dice::cases;

const WORDS: [&str; 20] = [
    "{{ question }}",
    "{{",
    "}}",
    "{",
    "}",
    "\\",
    "\"",
    " ",
    "\r\n",
    "é",
    "question",
    ".",
    "..",
    "/",
    "?",
    "#",
    "@",
    "%2e",
    "&b=",
    "$",
];

fn flow(document: &Value) -> Option<Flow> {
    let checked = Checked::new(document, &"f".into());
    checked.errors().is_empty().then_some(checked.flow)
}

fn begin(flow: &Flow, question: &str) -> Progress {
    Progress::new(flow, vec![message("user", question)], Memory::default()).unwrap()
}

/// What the last step of `document` says, if that is a sound flow.
fn said(document: &Value, question: &str) -> Option<String> {
    let flow = flow(document)?;
    let (progress, last) = (begin(&flow, question), flow.steps.len() - 1);
    let Action::Reply(text) = &flow.steps[last].action else { panic!("no reply in {document}") };
    Some(text.render(&progress.values(&flow, last, Timestamp::from_millis(0))).unwrap())
}

fn replying(text: &str) -> Value {
    json!({ "steps": { "a": { "type": "reply", "text": text } } })
}

#[test]
fn a_variable_is_filled_in_once_and_the_rest_stays_as_it_is() {
    for mut dice in cases(500) {
        let question = dice.text(&WORDS, 4);
        let (mut template, mut expected) = (String::from("a"), String::from("a"));
        for _ in 0..dice.below(8) {
            let (written, meant) = dice.pick(
                &[
                    ("{{question}}", &*question),
                    ("{{\n question }}", &*question),
                    ("{{{ question }}}", &*format!("{{{question}}}")),
                    ("\\{{ question }}", "{{ question }}"),
                    ("{{\"a\": 1}}", "{{\"a\": 1}}"),
                    ("{{ }}", "{{ }}"),
                    ("\\é}}", "\\é}}"),
                ]
                .map(|(written, meant)| (written, meant.to_owned())),
            );
            template += written;
            expected += &meant;
        }
        assert_eq!(said(&replying(&template), &question), Some(expected), "{template:?}");
    }
}

#[test]
fn any_template_is_refused_or_grows_only_by_its_variables() {
    for mut dice in cases(500) {
        let (template, question) = (dice.text(&WORDS, 12), dice.text(&WORDS, 4));
        let Some(text) = said(&replying(&template), &question) else { continue };
        let most = template.len() + template.matches("{{").count() * question.len();
        assert!(text.len() <= most, "{template:?}");
    }
}

#[test]
fn an_imported_text_says_what_it_did() {
    let node = |id: &str, kind: &str, inputs: Value| json!({ "id": id, "data": { "name": kind, "label": id, "inputs": inputs } });
    let words = ["{{ question }}", "{{ a b }}", "\\{{}}", "{\"a\": {}}", "}}", "é", " ", "<", "$"];
    for mut dice in cases(200) {
        let (text, question) = (format!("a{}z", dice.text(&words, 6)), dice.text(&WORDS, 4));
        let nodes = [
            node("begin", "startAgentflow", json!({})),
            node("end", "directReplyAgentflow", json!({ "directReplyMessage": text })),
        ];
        let edge =
            json!({ "source": "begin", "sourceHandle": "begin-output-main", "target": "end" });
        let mut canvas = json!({ "nodes": nodes, "edges": [edge] });
        let ours = chronos::convert(&canvas, &Default::default()).flow;
        assert_eq!(said(&ours, &question), Some(text.replace(words[0], &question)), "{text:?}");
        dice.spoil(&mut canvas);
        assert!(chronos::convert(&canvas, &Default::default()).flow.is_object());
    }
}

#[test]
fn no_value_leaves_its_place_in_a_request() {
    let step = json!({
        "type": "http", "method": "POST", "url": "http://shop.test/a/{{ question }}/z",
        "query": { "q": "{{ question }}" }, "body": { "say": ["<{{ question }}>"] },
    });
    let flow = flow(&json!({ "steps": { "a": step } })).unwrap();
    let Action::Http(template) = &flow.steps[0].action else { panic!("it is an `http` step") };
    for mut dice in cases(500) {
        let question = dice.text(&WORDS, 4);
        let progress = begin(&flow, &question);
        let rendered = template.render(&progress.values(&flow, 0, Timestamp::from_millis(0)));
        assert_eq!(rendered.is_err(), question.bytes().all(|it| it == b'.'), "{question:?}");
        let Ok(HttpRequest { url, body, .. }) = rendered else { continue };
        let url = Url::parse(&url).unwrap();
        let path = url.path_segments().unwrap().map(percent_encoding::percent_decode_str);
        assert_eq!(
            path.map(|it| it.decode_utf8_lossy()).collect::<Vec<_>>(),
            ["a", &*question, "z"]
        );
        let query: Vec<_> = url.query_pairs().into_owned().collect();
        assert_eq!(
            (url.host_str(), query),
            (Some("shop.test"), vec![("q".into(), question.clone())])
        );
        assert_eq!(
            input::parse(&body.unwrap()).unwrap(),
            json!({ "say": [format!("<{question}>")] })
        );
    }
}
