//! The formula language: what it reads, what it refuses, and that printed models read back.

mod formula {
    mod random;
    mod reads;
    mod refuses;
}

use std::path::Path;

use rethinking::prelude::*;

/// A table with these columns, which is all that parsing reads of one.
fn table(columns: &[&str]) -> Data {
    Data::from_columns(columns.iter().map(|name| (name, [1.0]))).unwrap()
}

fn data() -> Data {
    table(&["y", "x", "g", "h", "W", "L", "slope", "weight", "X.1", "X.2", "log gdp", "kcal.per.g"])
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_models_are_read() {
    let reference = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference");
    let cases = reference.join("cases").read_dir().unwrap();
    let unreadable = ["column-named-as-parameter", "index-left-out", "prior-twice", "typo"];
    let paths = cases.map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|end| end == "model")) {
        let read = |end| std::fs::read_to_string(path.with_extension(end)).unwrap();
        let case: serde_json::Value = serde_json::from_str(&read("json")).unwrap();
        let file = reference.join("data").join(case["data"].as_str().unwrap());
        let is_json = file.extension().is_some_and(|end| end == "json");
        let data = if is_json { Data::read_json(file) } else { Data::read_csv(file) }.unwrap();
        let parsed = Model::parse(&read("model"), &data);
        if unreadable.iter().any(|name| path.ends_with(format!("refuse-{name}.model"))) {
            let error = parsed.unwrap_err().to_string();
            let message = error.lines().next().unwrap();
            for word in case["error_names"].as_array().unwrap() {
                assert!(message.contains(word.as_str().unwrap()), "{error}");
            }
        } else {
            let model = parsed.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            assert_eq!(Model::parse(&model.to_string(), &data), Ok(model));
        }
    }
}

#[test]
fn reads_the_models_in_the_manual() {
    let data = table(&["height", "weight", "y", "x", "g", "X.1", "D", "M", "A", "R", "speed"]);
    let blocks: Vec<_> = include_str!("../docs/formulas.md").split("```r\n").skip(1).collect();
    assert!(blocks.len() >= 4);
    for block in blocks {
        Model::parse(block.split("```").next().unwrap(), &data).unwrap();
    }
}
