//! Records that are well-formed JSON, and wrong.

use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};
use serde_json::{Value, json, to_value};

use super::files::{committed, folder};
use super::{FORMULAS, fit_of, predictions, table};

fn record(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(committed(name)).unwrap()).unwrap()
}

/// Each fault is a place, what to put there, and words of the error.
fn assert_refused(test: &str, record: &Value, faults: &[(&str, Value, &str)]) {
    let path = folder(test).join("file");
    for (place, value, words) in faults {
        let mut damaged = record.clone();
        *damaged.pointer_mut(place).expect(place) = value.clone();
        std::fs::write(&path, damaged.to_string()).unwrap();
        let (error, by_serde) = match record["format"] == "rethinking fit" {
            true => (Fit::load(&path).err(), serde_json::from_value::<Fit>(damaged).err()),
            false => (Draws::load(&path).err(), serde_json::from_value::<Draws>(damaged).err()),
        };
        let (error, by_serde) = error.zip(by_serde).expect(words);
        let kind = if *words == "limit" { ErrorKind::Limit } else { ErrorKind::Format };
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains(words), "{place}: {error}");
        assert!(by_serde.to_string().contains(words), "{place}: {by_serde}");
    }
}

#[test]
fn an_inconsistent_fit_says_how() {
    let rival = |mode: Value, mass: f64| json!([{"mode": mode, "relative_mass": mass}]);
    let faults = [
        ("/version", json!(3), "newer"),
        ("/format", json!("rethinking draws"), "holds draws"),
        ("/model/formula", json!("y ~ ("), "in the formula"),
        ("/model/columns", json!(["tree", "y"]), "`x` is neither declared nor a column"),
        ("/model/levels/tree", json!(["elm", "elm"]), "list `elm` twice"),
        ("/model/levels/tree", json!(["oak", "elm"]), "`a[elm]` where the model has `a[oak]`"),
        ("/model/levels", json!({}), "entries of `a` are not recorded"),
        ("/model/lengths", json!({"b": 1}), "no use for the length of `b`"),
        ("/model/statistics", json!({}), "`mean(x)` is not recorded"),
        ("/model/support", json!([]), "0 supports for 3"),
        ("/model/support/2", json!([1, 1]), "support of `b` is 1 to 1"),
        ("/model/support/2", json!([2, "Inf"]), "in the mode, `b` is 1, outside its support"),
        ("/model/support/2/0", json!("NaN"), "expected a number"),
        ("/model/ordered", json!([[0, 7]]), "not the formula's cutpoints"),
        ("/names", json!(["a[elm]"]), "1 names for 3"),
        ("/names", json!(vec!["a"; 5001]), "limit"),
        ("/mode", json!([1, 3]), "2 values for 3"),
        ("/precision/blocks", json!([[0], [3]]), "index 3 out of range"),
        ("/precision/blocks", json!([[0], [0]]), "index 0 twice"),
        ("/precision/blocks", json!([]), "5 values, but needs 6"),
        ("/precision/values/4", json!(0.5), "not positive definite"),
        ("/rivals", rival(json!([1]), 1.0), "in a rival mode"),
        ("/rivals", rival(json!([1, 2, 3]), -1.0), "the mass -1"),
        ("/approximation/efficiency", json!(1.5), "efficiency 1.5"),
    ];
    assert_refused("fit", &record("fit-v1.json"), &faults);
    let declared = [("/model/levels/g/0", json!("fir"), "not those that the formula declares")];
    assert_refused("fit", &to_value(fit_of(FORMULAS[2])).unwrap(), &declared);
    let ordered = [("/mode/0", json!(9), "cutpoint `cuts[1]` is above `cuts[2]`")];
    assert_refused("fit", &to_value(fit_of(FORMULAS[4])).unwrap(), &ordered);
}

#[test]
fn inconsistent_draws_say_how() {
    let knots = "/model/knots/bs(x, knots = 2, degree = 1)";
    let faults = [
        (knots, json!([4, 0]), "rising order"),
        (knots, json!([0, 1, 4]), "not those that the formula asks for"),
        ("/model/knots", json!({}), "are not recorded"),
        ("/model/lengths/w", json!(3), "`w` has 3 entries, but needs 2"),
        ("/model/lengths/w", json!(u32::MAX), "limit"),
        ("/model/statistics/sd(z - 1)", json!(-2), "cannot be -2"),
        ("/model/support/3/0", json!("-Inf"), "not a part of 0 to Inf"),
        ("/parameters", json!([]), "no draws"),
        ("/parameters/2/name", json!("c"), "`c` where the model has `b`"),
        ("/parameters/2/values", json!([1]), "`b` has 1 draws"),
        ("/parameters/3/values/4", json!(-1), "in draw 5, `sigma` is -1, outside its support"),
        ("/derived/0/name", json!("b"), "two quantities are named `b`"),
        ("/derived/0/values", json!([]), "`rise` has 0 draws"),
        ("/origin/chains/count", json!(0), "into 0 equal chains"),
        ("/origin/chains/count", json!(3), "into 3 equal chains"),
        ("/origin/chains/count", json!(8), "into 8 equal chains of at least 4"),
        ("/origin/chains/divergences", json!(9), "only 8 draws"),
        ("/origin", json!({"independent": {"warnings": [], "redrawn": 2}}), "redrawn is 2"),
    ];
    assert_refused("damaged-draws", &record("draws-v1.json"), &faults);
}

/// Changes one part of `value`, at any depth.
fn mutate(value: &mut Value, depth: usize, rng: &mut Rng) {
    let deeper = depth < 1 || rng.random_bool(0.8);
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let keys: Vec<String> = fields.keys().cloned().collect();
            // The model has most of the fields.
            let model = keys.iter().find(|key| *key == "model" && rng.random_bool(0.4));
            let key = model.or(keys.choose(rng)).unwrap();
            match deeper {
                true => mutate(&mut fields[key], depth + 1, rng),
                false => _ = fields.remove(key),
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| rng.random_range(0..items.len()));
            match rng.random_range(0..5) {
                _ if deeper => mutate(&mut items[a], depth + 1, rng),
                0 => _ = items.remove(a),
                1 => items.push(items[a].clone()),
                2 => items[a] = items[b].clone(),
                3 => items.swap(a, b),
                _ => items.truncate(a),
            }
        }
        Value::String(text) if text.len() > 20 && text.is_ascii() => {
            let at = rng.random_range(0..text.len());
            let pieces = ["", "0", "9", "x", "mu", "b", "-", "[2]", "[g]", "e300", "\n"];
            text.replace_range(at..at + rng.random_range(0..2), pieces.choose(rng).unwrap());
        }
        Value::Number(_) if deeper => {
            let numbers = json!([
                0,
                1,
                2,
                3,
                7,
                1999,
                -1,
                u64::MAX,
                0.5,
                5e-324,
                1e-300,
                1e300,
                f64::MAX,
                f64::MIN
            ]);
            *value = numbers.as_array().unwrap().choose(rng).unwrap().clone();
        }
        _ => {
            let others = json!([null, "", "Inf", "-Inf", "b", "oak", "a[", 0, 1e300, [], [[]], [[0, 1]], {}, {"b": 2}]);
            *value = others.as_array().unwrap().choose(rng).unwrap().clone();
        }
    }
}

fn exercise(draws: &Draws) -> Result<()> {
    assert!(!format!("{draws} {draws:?}").contains("NaN"), "{draws}");
    draws.write_csv(&mut std::io::sink())?;
    _ = draws.labels("a");
    assert!(predictions(draws)?.iter().flatten().all(|x| x.is_finite()));
    Ok(())
}

#[test]
fn a_mutated_record_is_refused_or_works() -> Result<()> {
    let cases = std::env::var("RETHINKING_CASES").map_or(3000, |text| text.parse().unwrap());
    let mut records = Vec::new();
    for fit in FORMULAS.map(fit_of) {
        let chains = Nuts::new().chains(2).draws(5).warmup(20).run(fit.model(), &table(), 1)?;
        let draws = [chains.derive("one", 1)?, sample_mvn(&fit, 8, 1)?];
        records.extend(draws.map(|draws| to_value(draws).unwrap()));
        records.push(to_value(fit).unwrap());
    }
    let (mut refused, mut used) = (0, 0);
    for seed in 0..cases {
        let mut rng = Rng::seed_from_u64(seed);
        let mut record = records.choose(&mut rng).unwrap().clone();
        (0..rng.random_range(1..3)).for_each(|_| mutate(&mut record, 0, &mut rng));
        let text = record.to_string();
        let outcome = std::panic::catch_unwind(|| {
            let Ok(fit) = serde_json::from_str::<Fit>(&text) else {
                return serde_json::from_str(&text).ok().map(|draws| exercise(&draws));
            };
            assert!(!format!("{fit} {fit:?} {}", fit.approximation()).contains("NaN"), "{fit}");
            Some(sample_mvn(&fit, 8, 1).and_then(|draws| exercise(&draws)))
        });
        match outcome.unwrap_or_else(|_| panic!("seed {seed}: {text}")) {
            None => refused += 1,
            Some(result) => used += u64::from(result.is_ok()),
        }
    }
    println!("of {cases} records, {refused} were refused and {used} gave predictions");
    assert!(refused > cases / 2 && used > cases / 20);
    Ok(())
}

#[test]
fn a_saved_support_may_be_wider_or_narrower_than_a_new_fit_gives() {
    // A fit today would make `b` positive, as it is only squared inside an sd.
    let mut record = record("draws-v1.json");
    record["model"]["formula"] = json!(
        "y ~ dnorm(mu, sqrt(sigma^2 + (b * standardize(z - 1))^2))
         mu <- bs(x, knots = 2, degree = 1) %*% w
         w ~ dnorm(0, 10), b ~ dnorm(0, 1), sigma ~ dexp(1)"
    );
    record["model"]["support"][3] = json!([0, 2.5]);
    let draws: Draws = serde_json::from_value(record).unwrap();
    assert_eq!(draws.prob_above("b", 0.0).unwrap(), 0.5);
}
