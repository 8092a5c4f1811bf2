//! Samples, and what R's coda, posterior and loo compute from them, kept outside the repository.

use std::path::Path;

use rethinking::data::Data;
use serde_json::Value;

/// The sample and the answers called `name`, or `None` where the reference folder is absent.
pub fn load(name: &str) -> Option<(Data, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference/summaries");
    if !folder.exists() {
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    let answers = std::fs::read_to_string(folder.join(format!("{name}.json"))).unwrap();
    Some((
        Data::read_csv(folder.join(format!("{name}.csv"))).unwrap(),
        serde_json::from_str(&answers).unwrap(),
    ))
}

/// Asserts that `found` is the number or list `answers[key]`, to nine digits.
#[track_caller]
pub fn assert_matches(answers: &Value, key: &str, found: &[f64]) {
    let expected =
        answers[key].as_array().map_or(std::slice::from_ref(&answers[key]), Vec::as_slice);
    assert_eq!(found.len(), expected.len(), "{key}");
    for (found, expected) in found.iter().zip(expected.iter().map(|value| value.as_f64().unwrap()))
    {
        assert!(
            (found - expected).abs() <= 1e-9 * expected.abs() + 1e-12,
            "{key}: {found} is not {expected}"
        );
    }
}
