//! Each promise has a test.

use std::{fs, path::Path};

fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            fs::read_to_string(path).unwrap()
        }
        Err(_) => String::new(),
    }
}

#[test]
fn each_promise_has_a_test_that_bears_its_number() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let page = fs::read_to_string(crates.join("../docs/promises.md")).unwrap().to_lowercase();
    let rows = page.lines().skip_while(|line| !line.starts_with("|-")).skip(1);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let numbers = Vec::from_iter(cells.flat_map(|cell| cell.split(',')).map(str::trim));
    assert!(numbers.contains(&"l1") && numbers.contains(&"b5"), "{numbers:?}");
    let code = sources(crates);
    for number in numbers {
        assert!(code.contains(&format!("fn {number}_")), "{number} has no test");
    }
}
