//! A service that runs an A/B test: structs in, a decision out as JSON.
//!
//! `cargo run --release --features serde --example ab_service`
//!
//! The visits are simulated. The new page converts 3.9% of them, and the old one 3.0%.

use std::error::Error;

use rethinking::prelude::*;
use rethinking::summary::Precis;
use rethinking::{Result, WarningKind};
use serde::Serialize;

/// The loss in conversion rate that is too small to be worth another day of testing.
const TOLERABLE_LOSS: f64 = 0.0001;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Page {
    Old,
    New,
}

#[derive(Serialize)]
struct Visit {
    page: Page,
    bought: bool,
}

#[derive(Serialize)]
struct Report {
    chance_new_is_better: f64,
    /// What choosing each page is expected to cost, in conversion rate.
    loss_of_old: f64,
    loss_of_new: f64,
    decision: Option<Page>,
    rates: Precis,
}

struct Service {
    model: Model,
    visits: Data,
    posterior: Draws,
}

impl Service {
    /// Starts with no visits, and so from the prior: rates of about 1% to 7%.
    fn start() -> Result<Self> {
        let mut m = Model::builder();
        m.levels("page", ["old", "new"]);
        let rate = m.param_by("rate", "page", Beta::new(3, 80));
        m.observe("bought", Bernoulli::new(rate.by("page")));
        let model = m.build()?;
        let visits = Data::from_rows(Vec::<Visit>::new())?;
        let posterior = nuts(&model, &visits, 42)?;
        Ok(Self { model, visits, posterior })
    }

    /// A fit takes milliseconds, so each batch refits to every visit so far.
    fn record(&mut self, batch: &[Visit]) -> Result<()> {
        self.visits = self.visits.append(&Data::from_rows(batch)?)?;
        self.posterior = nuts(&self.model, &self.visits, 42)?;
        Ok(())
    }
}

/// Choosing a page loses nothing at a draw where it is the better, and the gap at any other.
fn report(posterior: &Draws) -> Result<Report> {
    let lift = col("rate[new]") - col("rate[old]");
    let draws = posterior
        .derive("lift", &lift)?
        .derive("loss_of_old", lift.pmax(0))?
        .derive("loss_of_new", (-&lift).pmax(0))?;
    let table = precis(&draws, 0.89)?;
    let loss_of_old = table.row("loss_of_old")?.mean();
    let loss_of_new = table.row("loss_of_new")?.mean();
    let is_doubtful = |kind| matches!(kind, WarningKind::NotConverged | WarningKind::NoRows);
    let decision = if draws.typed_warnings().iter().any(|warning| is_doubtful(warning.kind())) {
        None
    } else if loss_of_new < TOLERABLE_LOSS {
        Some(Page::New)
    } else if loss_of_old < TOLERABLE_LOSS {
        Some(Page::Old)
    } else {
        None
    };
    Ok(Report {
        chance_new_is_better: draws.prob_above("lift", 0.0)?,
        loss_of_old,
        loss_of_new,
        decision,
        rates: table.select(["rate", "lift"])?,
    })
}

/// One day's simulated visits, 1,000 to each page.
fn visits_on(day: u64) -> Result<Vec<Visit>> {
    let mut visits = Vec::new();
    for (page, rate, seed) in [(Page::Old, 0.030, 2 * day), (Page::New, 0.039, 2 * day + 1)] {
        let bought = Bernoulli::new(rate).sample(1000, seed)?;
        visits.extend(bought.iter().map(|&bought| Visit { page, bought: bought == 1.0 }));
    }
    Ok(visits)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut service = Service::start()?;
    println!("Before any visit:\n{}\n", report(&service.posterior)?.rates);

    for day in 1..=30 {
        service.record(&visits_on(day)?)?;
        let today = report(&service.posterior)?;
        println!(
            "Day {day}: the new page is better with chance {:.2}, and risks {:.5}",
            today.chance_new_is_better, today.loss_of_new
        );
        if today.decision.is_some() {
            break;
        }
    }

    // Another process can answer from the saved draws, which hold none of the visits.
    std::fs::create_dir_all("target")?;
    service.posterior.save("target/ab_service.json")?;
    let loaded = Draws::load("target/ab_service.json")?;
    println!("\n{}", serde_json::to_string_pretty(&report(&loaded)?)?);
    Ok(())
}
