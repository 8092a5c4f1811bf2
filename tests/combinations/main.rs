//! Random models that combine the language's features, held to plain arithmetic.
//!
//! A model is a few terms of a linear predictor and an outcome. Each piece writes its own lines and
//! simulated columns, and works out its own part of the log density at one point.

mod case;
mod outcome;
mod spellings;
mod terms;

use rethinking::log_density;
use rethinking::prelude::*;

use case::Case;

/// Rounding and the ODE solver's tolerance, as a share of the log density.
const VALUE_TOLERANCE: f64 = 1e-7;

/// The step of a central difference, and its error as a share of the slope.
const STEP: f64 = 1e-5;
const SLOPE_TOLERANCE: f64 = 1e-4;

/// The model of `seed`, at a point that is this far along a random direction.
fn case(seed: u64, distance: f64) -> Case {
    let mut case = Case::new(seed, distance);
    let predictor = terms::linear_predictor(&mut case);
    outcome::observe(&mut case, &predictor);
    case
}

fn check(seed: u64) {
    let here = case(seed, 0.0);
    let text = here.lines.join("\n");
    let about = format!("seed {seed}:\n{text}\n");
    let data = Data::from_columns(here.columns.clone()).unwrap();
    let model = Model::parse(&text, &data).expect(&about);
    assert_eq!(Model::parse(&model.to_string(), &data).expect(&about), model);

    let density = log_density(&model, &data).expect(&about);
    assert_eq!(density.names().len(), here.point.len(), "{about}");
    let point: Vec<f64> = density.names().iter().map(|name| here.point[name]).collect();
    let value = density.value(&point).unwrap();
    let error = (value - here.log_density).abs();
    assert!(error < VALUE_TOLERANCE * value.abs(), "{about}{value} is not {}", here.log_density);

    let direction = density.names().iter().map(|name| here.direction[name]);
    let gradient = density.gradient(&point).unwrap();
    let slope: f64 = gradient.iter().zip(direction).map(|(slope, step)| slope * step).sum();
    let plain = (case(seed, STEP).log_density - case(seed, -STEP).log_density) / (2.0 * STEP);
    let error = (slope - plain).abs();
    assert!(error < SLOPE_TOLERANCE * plain.abs().max(1.0), "{about}{slope} is not {plain}");
}

#[test]
fn the_log_density_and_its_gradient_are_those_of_plain_arithmetic() {
    (0..300).for_each(check);
}

#[test]
#[ignore = "takes ten seconds"]
fn many_more_models() {
    (300..10_000).for_each(check);
}
