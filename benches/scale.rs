//! Threads and memory on large jobs: `cargo bench --bench scale`. Memory is read from Linux's /proc.

mod cases;

use std::time::{Duration, Instant};

use cases::{LINE, LINEAR, LOGISTIC, MULTILEVEL, posterior, table};
use rethinking::ndarray::Array1;
use rethinking::prelude::*;
use rethinking::{Result, with_threads};

const SERIES: [(&str, &str); 5] = [
    ("autoregression", "y ~ dnorm(a + b * lag(y, 1), s), c(a, b) ~ dnorm(0, 1), s ~ dexp(1)"),
    (
        "moving average",
        "y ~ dnorm(m, s), m <- a + b * lag(y - m, 1, 0), c(a, b) ~ dnorm(0, 1), s ~ dexp(1)",
    ),
    (
        "nonlinear recursion",
        "y ~ dnorm(m, s), m <- a + b * x + lag(tanh(m) / 2, 1, 0), c(a, b) ~ dnorm(0, 1), s ~ dexp(1)",
    ),
    (
        "hidden states",
        "y ~ dnorm(b * (z - 1), 1), z ~ markov(c(1, 1), c(p, 1 - p), c(1 - p, p)), b ~ dexp(1), p ~ dbeta(2, 2)",
    ),
    ("ODE", "y ~ dnorm(u, s), u <- ode(a - u, t, b), c(a, b) ~ dnorm(0, 1), s ~ dexp(1)"),
];

/// The least time of at least three runs on so many threads.
fn best<T>(threads: usize, job: &(impl Fn() -> Result<T> + Sync)) -> Result<Duration> {
    with_threads(threads, || {
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.len() < 3 || began.elapsed() < Duration::from_secs(1) {
            let start = Instant::now();
            job()?;
            times.push(start.elapsed());
        }
        Ok(times.into_iter().min().unwrap_or_default())
    })
}

fn threads<T>(name: &str, job: impl Fn() -> Result<T> + Sync) -> Result<()> {
    let (one, two) = (best(1, &job)?, best(2, &job)?);
    println!(
        "{name}: {one:.2?} on one thread, {two:.2?} on two, {:.2}x",
        one.div_duration_f64(two)
    );
    Ok(())
}

/// Prints how far the process's peak memory rises above what it holds before `job`.
fn memory<T>(name: &str, job: impl FnOnce() -> Result<T>) -> Result<T> {
    let megabytes = |field: &str| {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
    };
    // Writing 5 resets the peak.
    let before = std::fs::write("/proc/self/clear_refs", "5").ok().and(megabytes("VmRSS:"));
    let began = Instant::now();
    let result = job()?;
    let rise =
        before.zip(megabytes("VmHWM:")).map_or("an unknown amount".to_owned(), |(before, peak)| {
            format!("{} MB", peak.saturating_sub(before))
        });
    println!("{name}: {:.2?}, and memory rose by {rise}", began.elapsed());
    Ok(result)
}

const NESTED: &str = "eta <- a + b * x + u[outer] + v[inner]
    u[outer] ~ dnorm(0, s), v[inner] ~ dnorm(0, t), c(a, b, s, t) ~ dflat()";

/// Simulated rows in so many inner `groups`, ten to an outer one.
fn nested(groups: usize) -> Result<Data> {
    let rows = 10 * groups;
    let noise = |count, seed| Normal::new(0, 1).sample(count, seed);
    let (outer, inner) = (noise(groups / 10, 1)?, noise(groups, 2)?);
    let (x, error) = (noise(rows, 3)?, noise(rows, 4)?);
    let each = |value: &dyn Fn(usize) -> f64| (0..rows).map(value).collect::<Vec<_>>();
    let y = each(&|i| 0.5 * (x[i] + outer[i / 100] + inner[i / 10]) + error[i]);
    Data::from_columns([
        ("yes", each(&|i| f64::from(y[i] > 0.0))),
        ("outer", each(&|i| (i / 100) as f64)),
        ("inner", each(&|i| (i / 10) as f64)),
        ("x", x.to_vec()),
        ("y", y),
    ])
}

fn main() -> Result<()> {
    let fit = |text, data: &Data| map(&Model::parse(text, data)?, data);
    let sample = |text, data: &Data| nuts(&Model::parse(text, data)?, data, 1);
    let (small, medium, large) =
        (table(352, 1, 1)?, table(10_000, 10, 1)?, table(1_000_000, 20, 1)?);
    threads("map, 352 rows", || fit(LINE, &small))?;
    threads("map, logistic, 1,000,000 x 20", || fit(LOGISTIC, &large))?;
    threads("map, Student-t, 1,000,000 rows", || {
        fit(
            "y ~ dstudent(nu, a + b * x, exp(s + t * x)), c(a, b, s, t) ~ dnorm(0, 1), nu ~ dgamma(2, 0.1)",
            &large,
        )
    })?;
    threads("nuts, 352 rows", || sample(LINE, &small))?;
    threads("nuts, logistic, 10,000 x 10", || sample(LOGISTIC, &medium))?;
    let (rows, logistic) = (table(30_000, 10, 1)?, Model::parse(LOGISTIC, &medium)?);
    threads("10-fold cross-validation, 30,000 x 10", || Cv::folds(10).run(&logistic, &rows, 1))?;
    drop(large);

    let huge = table(10_000_000, 10, 1)?;
    for (name, text) in [("linear", LINEAR), ("logistic", LOGISTIC)] {
        memory(&format!("map, {name}, 10,000,000 x 10 (839 MB of data)"), || fit(text, &huge))?;
    }
    drop(huge);
    let (draws, new) = (posterior(LINE, &small, 10_000)?, table(100_000, 1, 1)?);
    memory("bands, 10,000 draws x 100,000 rows", || {
        Ok((link(&draws, "mu", &new)?.hpdi(0.93)?, sim(&draws, "y", &new, 1)?.pi(0.93)?))
    })?;
    for groups in [10_000, 100_000] {
        let data = nested(groups)?;
        for family in ["y ~ dnorm(eta, 1)", "yes ~ dbern(inv_logit(eta))"] {
            let name = format!("map, {family}, {groups} nested groups of 10 rows");
            memory(&name, || map(&Model::parse(&format!("{family}, {NESTED}"), &data)?, &data))?;
        }
    }
    for rows in [10_000, 100_000, 1_000_000] {
        let series = table(rows, 1, 1)?.with_column("t", Array1::linspace(0.0, 10.0, rows))?;
        for (name, text) in SERIES {
            memory(&format!("map, {name}, {rows} steps"), || fit(text, &series))?;
        }
    }
    let groups = table(100_000, 1, 10_000)?;
    let draws = memory("nuts, 10,000 groups in 100,000 rows", || sample(MULTILEVEL, &groups))?;
    println!("{draws}");
    Ok(())
}
