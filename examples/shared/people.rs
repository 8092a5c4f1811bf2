//! A simulated census that stands in for `Howell1.csv`, the table of heights in the book.

use rethinking::Result;
use rethinking::ndarray::{Array1, Axis, concatenate};
use rethinking::prelude::*;

const ADULTS: usize = 352;
const CHILDREN: usize = 192;

/// The mean and sd of the real adults' heights and weights, and their correlation. A Normal model
/// that is linear in weight sees nothing else of the data, so it gives the book's numbers.
const HEIGHT: (f64, f64) = (154.597_092_6, 7.742_332_1);
const WEIGHT: (f64, f64) = (44.990_485_5, 6.456_708_1);
const CORRELATION: f64 = 0.754_747_9;

/// The table in `file`, or else the simulated one, with a line that says which it is.
pub fn load(file: Option<String>) -> Result<(Data, String)> {
    match file {
        Some(file) => Ok((Data::read_csv(&file)?, format!("Data from {file}"))),
        None => Ok((simulate(1)?, "Simulated data, with the real adults' moments".to_owned())),
    }
}

/// 544 people with `height` (cm), `weight` (kg), `age` and `male`, of whom 352 are 18 or over.
fn simulate(seed: u64) -> Result<Data> {
    let noise = |count, part: u64| Normal::new(0, 1).sample(count, 10 * seed + part);
    let male = Bernoulli::new(0.47).sample(ADULTS + CHILDREN, seed)?;

    // Two columns with mean 0, sd 1 and no correlation at all can be mixed to any moments.
    let tall = standardize(
        noise(ADULTS, 0)? + male.slice_axis(Axis(0), (..ADULTS).into()).mapv(|male| 2.0 * male),
    );
    let stout = noise(ADULTS, 1)?;
    let stout = standardize(&stout - &tall * (stout.dot(&tall) / tall.dot(&tall)));
    let heavy = CORRELATION * &tall + (1.0 - CORRELATION.powi(2)).sqrt() * stout;
    let adult_age = 18.0 + 70.0 * Beta::new(1.2, 2.5).sample(ADULTS, seed)?;

    // Children grow fast and then more slowly, and gain about 2% in weight for each centimetre.
    let child_age = Uniform::new(0, 18).sample(CHILDREN, seed)?;
    let child_height =
        child_age.mapv(|age| 56.0 + 17.0 * age.powf(0.58)) * (1.0 + 0.04 * noise(CHILDREN, 2)?);
    let child_weight = 6.0 * (0.021 * (&child_height - 62.0) + 0.08 * noise(CHILDREN, 3)?).exp();

    Data::from_columns([
        ("height", concatenate![Axis(0), HEIGHT.0 + HEIGHT.1 * tall, child_height]),
        ("weight", concatenate![Axis(0), WEIGHT.0 + WEIGHT.1 * heavy, child_weight]),
        ("age", concatenate![Axis(0), adult_age, child_age].floor()),
        ("male", male),
    ])
}

fn standardize(values: Array1<f64>) -> Array1<f64> {
    (&values - values.sum() / values.len() as f64) / values.std(1.0)
}
