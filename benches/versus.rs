//! This crate's side of `benches/peers/run`: `versus TASK DIR SEED` times one task and prints JSON.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rethinking::compare::{Criterion, Score};
use rethinking::ndarray::{Array1, Array2};
use rethinking::prelude::*;
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The least time of repeats over about a second, and the last result.
fn best<T>(job: impl Fn() -> rethinking::Result<T>) -> Outcome<(f64, T)> {
    let (began, mut least) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = job()?;
        least = least.min(start.elapsed());
        if began.elapsed() > Duration::from_secs(1) {
            return Ok((least.as_secs_f64(), result));
        }
    }
}

/// The columns that `columns.txt` names, whose values lie end to end in `data.f64`.
fn table(dir: &Path) -> Outcome<(String, Array2<f64>)> {
    let names = fs::read_to_string(dir.join("columns.txt"))?;
    let bytes = fs::read(dir.join("data.f64"))?;
    let values: Vec<f64> =
        bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
    let columns = names.lines().count();
    let table = Array2::from_shape_vec((columns, values.len() / columns), values)?.reversed_axes();
    Ok((names, table))
}

fn data(dir: &Path) -> Outcome<Data> {
    let (csv, json) = (dir.join("data.csv"), dir.join("data.json"));
    if csv.exists() {
        return Ok(Data::read_csv(csv)?);
    }
    if json.exists() {
        return Ok(Data::read_json(json)?);
    }
    let (names, table) = table(dir)?;
    Ok(Data::from_array(names.lines(), &table)?)
}

fn run(task: &str, dir: &Path, seed: u64) -> Outcome<Value> {
    if task == "psis" {
        let (_, table) = table(dir)?;
        let (seconds, score) = best(|| Score::from_log_lik(Criterion::Psis, &table))?;
        return Ok(
            json!({ "seconds": seconds, "elpd": score.pointwise_elpd().to_vec(), "pareto_k": score.pareto_k().to_vec() }),
        );
    }
    let data = data(dir)?;
    let text = fs::read_to_string(dir.join("model.txt"))?;
    let model = || Model::parse(&text, &data);
    match task {
        "nuts" | "metropolis" => {
            let (sampler, began) = (if task == "nuts" { nuts } else { metropolis }, Instant::now());
            let draws = sampler(&model()?, &data, seed)?;
            let seconds = began.elapsed().as_secs_f64();
            fs::write(
                dir.join("draws.f64"),
                draws.matrix().t().iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>(),
            )?;
            Ok(json!({ "seconds": seconds, "names": draws.names() }))
        }
        "map" | "mixed" => {
            let (seconds, fit) = best(|| map(&model()?, &data))?;
            let names = fit.top_level();
            let mode = names.iter().map(|&name| fit.coef(name)).collect::<Result<Vec<_>, _>>()?;
            let sd = fit.vcov().diag().sqrt().to_vec();
            let log_marginal = fit.log_marginal();
            Ok(
                json!({ "seconds": seconds, "names": names, "mode": mode, "sd": sd, "log_marginal": log_marginal }),
            )
        }
        "predict" => {
            let (fit, weight) = (map(&model()?, &data)?, data.numbers("weight")?);
            let (lo, hi) = (
                weight.fold(f64::MAX, |lo, &x| lo.min(x)),
                weight.fold(f64::MIN, |hi, &x| hi.max(x)),
            );
            let (seconds, (mu, height)) = best(|| {
                let (post, new) = (
                    sample_mvn(&fit, 10_000, seed)?,
                    Data::from_columns([("weight", Array1::linspace(lo, hi, 100))])?,
                );
                Ok((
                    link(&post, "mu", &new)?.hpdi(0.93)?,
                    sim(&post, "height", &new, seed)?.pi(0.93)?,
                ))
            })?;
            Ok(json!({
                "seconds": seconds,
                "mean": mu.mean().to_vec(),
                "hpdi_lower": mu.lower().to_vec(),
                "hpdi_upper": mu.upper().to_vec(),
                "pi_lower": height.lower().to_vec(),
                "pi_upper": height.upper().to_vec(),
            }))
        }
        _ => Err(format!("there is no task `{task}`").into()),
    }
}

fn main() -> Outcome<()> {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, task, dir, seed] => println!("{}", run(task, Path::new(dir), seed.parse()?)?),
        // `cargo bench` runs every target, and this one has nothing to do alone.
        _ => eprintln!("versus is run by benches/peers/run"),
    }
    Ok(())
}
