use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::input;

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let clean = Redactor::default().text(text).replace("REDACTED ", "");
        assert_eq!(clean, *expected);
        assert_eq!(Redactor::default().find(&Redactor::default().text(text)), [], "{text}");
    }
}

#[test]
fn personal_data_goes_and_the_rest_stays() {
    check(&[
        ("Write to <ana.o'neil+x@mail.example.org>.", "Write to <[email]>."),
        ("请写信给ana@example.com谢谢", "请写信给[email]谢谢"),
        (r"to:\nana@example.com", r"to:\n[email]"),
        ("4111 1111 1111 1111 12/28, 378282246310005.", "[card] 12/28, [card]."),
        ("order 2026 4111-1111-1111-1111", "order 2026 [card]"),
        ("DE89 3704 0044 0532 0130 00 and gb82west12345698765432", "[iban] and [iban]"),
        ("+44 20 7946 0958, (415) 555-0132 x12 or 020 7946 0958", "[phone], [phone] or [phone]"),
        ("my phone is 4155550132.", "my phone is [phone]."),
    ]);
}

#[test]
fn secrets_go() {
    check(&[
        ("use fbk_0123456789abcdef now", "use [secret] now"),
        ("postgres://app:p@ss@db/x", "postgres://app:[secret]@db/x"),
        (r#"{"password": "two words", "a": 1}"#, r#"{"password": "[secret]", "a": 1}"#),
        ("API_KEY=a1b2c3d4 ./run", "API_KEY=[secret] ./run"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nrest",
            "[secret]\nrest",
        ),
    ]);
}

#[test]
fn look_alikes_stay() {
    for text in [
        "4111 1111 1111 1112 and DE88 3704 0044 0532 0130 00 fail their checksums",
        "at 2027-01-02T14:50:43.123Z, 01.02.2027 10:15, 1798901443000 or 1798901443000123",
        "41111111-1111-4111-8111-111111111111 took 0.4111111111111111 s on 192.168.100.200",
        "react@19.2.0, logo@2x.png, git@github.com:a/b.git, +1234567.89",
        "the token: expired. Bearer instruments. password: ${PASSWORD}, max_tokens: 4096",
    ] {
        assert_eq!(Redactor::default().text(text), text);
    }
}

#[test]
fn json_stays_valid_and_loses_no_member() {
    let mut data = json!({ "a@example.com": 1, "b@example.com": 2, "pan": 4_111_111_111_111_111_u64,
        "phone": ["4155550132"], "token": "a1b2c3", "count": 4_155_550_132_u64 });
    assert!(Redactor::default().data(&mut data));
    let expected = json!({ "[REDACTED email]": 1, "[REDACTED email] 1": 2, "pan": "[REDACTED card]",
        "phone": ["[REDACTED phone]"], "token": "[REDACTED secret]", "count": 4_155_550_132_u64 });
    assert_eq!(data, expected);
}

#[test]
fn what_a_protocol_needs_stays_whole() {
    let image = format!("data:image/png;base64,{0}/AKIA{0}", "Q".repeat(200));
    let kept = json!({ "url": image, "key": "PROJ-123", "nextPageToken": "CAoQAg1", "note": "?page_token=CAoQAg1 xAKIAQQQQQQQQQQQQQQQQ" });
    assert!(!Redactor::default().data(&mut kept.clone()));
    let mut call = json!({ "arguments": r#"{"phone": 4155550132}"# });
    Redactor::default().data(&mut call);
    assert_eq!(call["arguments"], r#"{"phone":"[REDACTED phone]"}"#);
}

#[test]
fn a_record_keeps_who_acted_and_its_ids_but_not_inside_a_payload() {
    let mut record = json!({ "actor": "a@example.com", "to": "bot@example.com", "detail": "for c@example.com",
        "payload": { "actor": "a@example.com", "to": "bot@example.com" } });
    Redactor::default().record(&mut record, &|text| text == "bot@example.com");
    let expected = json!({ "actor": "a@example.com", "to": "bot@example.com", "detail": "for [REDACTED email]",
        "payload": { "actor": "[REDACTED email]", "to": "[REDACTED email]" } });
    assert_eq!(record, expected);
}

#[test]
fn a_bad_table_is_an_error_that_names_its_cause() {
    for (table, cause) in [
        (json!({ "patterns": { "id": "(" } }), "patterns.id"),
        (json!({ "patterns": { "id": "x*" } }), "matches empty text"),
        (json!({ "patterns": { "a\"b": "x" } }), "must be named"),
        (json!({ "kinds": ["emails"] }), "email"),
        (json!({ "forward": [{ "kinds": ["card"] }] }), "must name"),
    ] {
        let refusal = input::read_request(&table, Redaction::read).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

fn streamed(parts: &[&str]) -> (String, usize) {
    let mut pieces = Pieces::new(Redactor::default());
    let chunk = |text| json!({ "choices": [{ "index": 0, "delta": { "content": text } }] });
    let mut all: Vec<Value> = parts.iter().flat_map(|text| pieces.push(chunk(text))).collect();
    let early = all.len();
    all.extend(pieces.finish());
    assert_eq!(all.len(), parts.len());
    (all.iter().map(|it| it["choices"][0]["delta"]["content"].as_str().unwrap()).collect(), early)
}

#[test]
fn a_stream_does_not_wait_for_its_end() {
    assert!(streamed(&["word "; 100]).1 >= 65);
    assert!(streamed(&["字字"; 100]).1 >= 65);

    let mut pieces = Pieces::new(Redactor::default());
    let chunk = |field: &str| json!({ "choices": [{ "index": 0, "delta": { field: "word" } }] });
    assert_eq!(
        [pieces.push(chunk("reasoning")), pieces.push(chunk("content"))],
        [vec![], vec![chunk("reasoning")]]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 100, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_stream_is_redacted_as_its_whole_text_is_however_it_is_cut(
        words in prop::collection::vec(select(vec![
            "the quick brown fox jumps over it,".to_owned(), "é字,".to_owned(), "ana@example.com,".to_owned(),
            "4111 1111 1111 1111,".to_owned(), "DE89 3704 0044 0532 0130 00,".to_owned(), "phone 4155550132,".to_owned(),
            "password: hunter2,".to_owned(), format!("eyJ{0}.{0}.{0}", "a".repeat(200)),
            format!("-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----", "abc def\n".repeat(60)),
        ]), 1..25),
        sizes in prop::collection::vec(1..20_usize, 1..10),
    ) {
        let (text, mut sizes) = (words.join(" "), sizes.iter().cycle());
        let (mut parts, mut rest) = (Vec::new(), &*text);
        while !rest.is_empty() {
            let (part, after) = rest.split_at(rest.ceil_char_boundary(*sizes.next().unwrap()));
            parts.push(part);
            rest = after;
        }
        prop_assert_eq!(streamed(&parts).0, Redactor::default().text(&text));
    }
}
