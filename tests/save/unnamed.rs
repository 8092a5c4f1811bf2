//! A format that does not name its fields.
//!
//! `v1.postcard` was written by version 0.1.0, from the simulated rows of `table`. It is one tuple:
//! a fit, draws by `nuts`, by `metropolis` and by `sample_mvn`, draws with no model, and then, as
//! JSON, what that version made of each of them. `fit_of(MODEL)` is the same fit.

use approx::assert_abs_diff_eq;
use rethinking::Result;
use rethinking::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, to_value};

use super::files::committed;
use super::{fit_of, reloaded, table};

const MODEL: &str = "rank ~ dordlogit(mu, cuts)
                     mu <- a[g] + b * center(y) + bs(x, knots = 2, degree = 1) %*% w
                     a[g] ~ dnorm(0, 1), b ~ dunif(-2, 2), w ~ dnorm(0, 1), cuts ~ dnorm(0, 1.5)";

/// Every byte must be read.
pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> T {
    let (value, rest) = postcard::take_from_bytes(bytes).unwrap();
    assert!(rest.is_empty());
    value
}

#[test]
fn opens_records_of_version_1() -> Result<()> {
    let bytes = std::fs::read(committed("v1.postcard")).unwrap();
    let (fit, draws, json): (Fit, [Draws; 4], String) = read(&bytes);
    let (named_fit, named_draws): (Fit, [Draws; 4]) = serde_json::from_str(&json).unwrap();
    assert_eq!(to_value((&fit, &draws)).unwrap(), to_value((named_fit, named_draws)).unwrap());

    let anew = fit_of(MODEL);
    assert_eq!(fit.names(), anew.names());
    for name in fit.names() {
        assert_abs_diff_eq!(fit.coef(name)?, anew.coef(name)?, epsilon = 1e-6);
        assert_abs_diff_eq!(fit.sd(name)?, anew.sd(name)?, epsilon = 1e-6);
    }
    let written: Value = serde_json::from_str(&json).unwrap();
    for (draws, record) in draws.iter().zip(written[1].as_array().unwrap()) {
        assert_eq!(to_value(draws).unwrap()["parameters"], record["parameters"]);
    }
    assert_eq!(draws.each_ref().map(Draws::chains), [Some(2), Some(2), None, None]);
    assert_eq!(draws.each_ref().map(|own| own.model().is_some()), [true, true, true, false]);
    assert_eq!(draws[0].get("twice")?, 2.0 * &draws[0].get("b")?);
    Ok(())
}

#[test]
fn what_version_2_adds_to_a_model_is_kept() -> Result<()> {
    let gaps: Vec<_> = (0..60).map(|k| (k % 9 != 4).then_some(f64::from(k % 7))).collect();
    let data = table().with_column("u", gaps)?;
    for (field, text) in [
        ("history", "y ~ dnorm(b * lag(y, 1, by = g), 1), b ~ dnorm(0, 1)"),
        ("inputs", "y ~ dnorm(b * u, 1), u ~ dnorm(3, 2), b ~ dnorm(0, 1)"),
        ("group_predictors", "y ~ dnorm(a[id], 1), a[id] ~ dnorm(b * count, 1), b ~ dnorm(0, 1)"),
    ] {
        let fit = map(&Model::parse(text, &data)?, &data)?;
        let draws = sample_mvn(&fit, 10, 1)?;
        for record in [to_value(reloaded(&fit)).unwrap(), to_value(reloaded(&draws)).unwrap()] {
            assert!(!record["model"][field].as_object().unwrap().is_empty(), "{field}");
        }
    }
    Ok(())
}

#[test]
fn a_record_that_is_cut_short_or_newer_is_refused() {
    let mut bytes = postcard::to_allocvec(&fit_of(MODEL)).unwrap();
    assert!((0..bytes.len()).all(|len| postcard::from_bytes::<Fit>(&bytes[..len]).is_err()));
    let version = 1 + "rethinking fit".len();
    assert_eq!(std::mem::replace(&mut bytes[version], 3), 2);
    assert!(postcard::from_bytes::<Fit>(&bytes).is_err());
}
