//! Fits a model in the book's notation to a data file. Run it with no arguments for its options.

use std::error::Error;
use std::io::Write;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rethinking::Progress;
use rethinking::data::{Csv, Decimal};
use rethinking::prelude::*;
use serde_json::{Value, json};

const USAGE: &str = "\
usage: fit MODEL DATA [OPTION]...

MODEL is a file of formulas, such as
    height ~ dnorm(mu, sigma)
    mu <- a + b * (weight - mean(weight))
    a ~ dnorm(178, 20)
    b ~ dlnorm(0, 1)
    sigma ~ dunif(0, 50)
and DATA is a CSV file, or Stan's JSON if its name ends in .json.

  --method map|nuts|metropolis  how to fit it (map)
  --seed N                      the seed of all draws (1)
  --draws N                     draws for each of 4 chains; for map, behind --waic and --predict
  --start NAME=VALUE            where the search starts; may be repeated
  --constant NAME=VALUE         a number that the model names; may be repeated
  --waic                        score the model
  --outcome NAME                the outcome to score, if there are several
  --predict NEW.csv             give each defined quantity at each row of NEW.csv
  --decimal point|comma         the decimal mark, where a file leaves it unclear
  --separator CHARACTER         what separates the cells of a file
  --missing MARK                a cell that means no value, in place of NA; may be repeated
  --text COLUMN                 a column of labels that look like numbers; may be repeated
  --all                         show every entry of long vectors
  --json                        print JSON instead of tables";

/// The book's favourite interval.
const PROB: f64 = 0.89;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Options {
    files: Vec<String>,
    method: Option<String>,
    seed: Option<u64>,
    draws: Option<usize>,
    starts: Vec<(String, f64)>,
    constants: Vec<(String, f64)>,
    waic: bool,
    outcome: Option<String>,
    predict: Option<String>,
    csv: Csv,
    missing: Vec<String>,
    all: bool,
    json: bool,
}

impl Options {
    fn parse(mut args: impl Iterator<Item = String>) -> Outcome<Self> {
        let mut options = Self::default();
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or_else(|| format!("{arg} needs a value"));
            match &arg[..] {
                "--method" => options.method = Some(value()?),
                "--seed" => options.seed = Some(parsed(&arg, &value()?)?),
                "--draws" => options.draws = Some(parsed(&arg, &value()?)?),
                "--start" => options.starts.push(assignment(&arg, &value()?)?),
                "--constant" => options.constants.push(assignment(&arg, &value()?)?),
                "--waic" => options.waic = true,
                "--outcome" => options.outcome = Some(value()?),
                "--predict" => options.predict = Some(value()?),
                "--decimal" => match &value()?[..] {
                    "point" => options.csv = options.csv.decimal(Decimal::Point),
                    "comma" => options.csv = options.csv.decimal(Decimal::Comma),
                    other => {
                        return Err(format!("--decimal is point or comma, not `{other}`").into());
                    }
                },
                "--separator" => options.csv = options.csv.separator(parsed(&arg, &value()?)?),
                "--missing" => options.missing.push(value()?),
                "--text" => options.csv = options.csv.text([value()?]),
                "--all" => options.all = true,
                "--json" => options.json = true,
                _ if arg.starts_with('-') => {
                    return Err(format!("there is no option {arg}\n\n{USAGE}").into());
                }
                _ => options.files.push(arg),
            }
        }
        if !options.missing.is_empty() {
            options.csv = options.csv.missing(&options.missing);
        }
        Ok(options)
    }

    fn read(&self, path: &str) -> rethinking::Result<Data> {
        if path.to_lowercase().ends_with(".json") {
            Data::read_json(path)
        } else {
            self.csv.read(path)
        }
    }
}

fn parsed<T: std::str::FromStr>(option: &str, text: &str) -> Outcome<T> {
    Ok(text
        .parse()
        .or_else(|_| text.trim().parse())
        .map_err(|_| format!("{option} cannot be `{text}`"))?)
}

fn assignment(option: &str, text: &str) -> Outcome<(String, f64)> {
    let (name, value) =
        text.rsplit_once('=').ok_or_else(|| format!("{option} takes NAME=VALUE, not `{text}`"))?;
    Ok((name.trim().to_owned(), parsed(option, value)?))
}

/// Moves a bar once the run has lasted long enough to need one. It is drawn only on a terminal.
fn reporter(bar: &ProgressBar) -> impl Fn(Progress) -> ControlFlow<()> + use<> {
    let (bar, began) = (bar.clone(), Instant::now());
    move |progress| {
        if began.elapsed() > Duration::from_millis(500) {
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
        }
        ControlFlow::Continue(())
    }
}

enum Fitted {
    Mode(Fit),
    Chains(Draws),
}

fn fit(model: &Model, data: &Data, options: &Options, seed: u64) -> Outcome<Fitted> {
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{bar:40} {percent}%, {eta} left")?);
    let starts = options.starts.iter();
    macro_rules! sample {
        ($sampler:expr) => {{
            let sampler =
                starts.fold($sampler, |sampler, (name, value)| sampler.start(name, *value));
            let sampler =
                options.draws.into_iter().fold(sampler, |sampler, draws| sampler.draws(draws));
            sampler.progress(reporter(&bar)).run(model, data, seed).map(Fitted::Chains)
        }};
    }
    let fitted = match options.method.as_deref().unwrap_or("map") {
        "map" => starts
            .fold(Map::new(), |map, (name, value)| map.start(name, *value))
            .progress(reporter(&bar))
            .run(model, data)
            .map(Fitted::Mode),
        "nuts" => sample!(Nuts::new()),
        "metropolis" => sample!(Metropolis::new()),
        other => return Err(format!("--method is map, nuts or metropolis, not `{other}`").into()),
    };
    bar.finish_and_clear();
    Ok(fitted?)
}

fn run(options: &Options) -> Outcome<String> {
    let [model_path, data_path] = &options.files[..] else { return Err(USAGE.into()) };
    let text = std::fs::read_to_string(model_path)
        .map_err(|error| format!("cannot read {model_path}: {error}"))?;
    let (data, seed) = (options.read(data_path)?, options.seed.unwrap_or(1));
    let new = options.predict.as_deref().map(|path| options.read(path)).transpose()?;

    let began = Instant::now();
    let model = Model::parse_with(&text, &data, options.constants.iter().cloned())?;
    let fitted = fit(&model, &data, options, seed)?;
    let mut report = json!({ "seconds": began.elapsed().as_secs_f64() });

    let (table, draws, warnings) = match fitted {
        Fitted::Mode(fit) => {
            report["log_lik"] = json!(fit.log_lik());
            if !fit.integrated_out().is_empty() {
                report["log_marginal"] = json!(fit.log_marginal());
                report["at_bound"] = json!(fit.at_bound());
            }
            let wanted = options.waic || new.is_some();
            let draws = wanted
                .then(|| sample_mvn(&fit, options.draws.unwrap_or(10_000), seed))
                .transpose()?;
            let warnings = draws.as_ref().map_or_else(|| fit.warnings(), Draws::warnings);
            (precis(&fit, PROB)?, draws, warnings)
        }
        Fitted::Chains(draws) => {
            report["converged"] = json!(draws.is_converged());
            report["attempts"] = json!(draws.attempts());
            if draws.acceptance_rate().is_none() {
                let steps = draws.transitions().iter().map(|each| each.leapfrog_steps);
                report["gradients"] = json!(steps.sum::<u64>() * draws.thinning() as u64);
                report["divergences"] = json!(draws.divergences());
            }
            let warnings = draws.warnings();
            (precis(&draws, PROB)?, Some(draws), warnings)
        }
    };
    for row in table.rows() {
        let entry = &mut report["parameters"][row.name()];
        *entry = json!({ "mean": row.mean(), "sd": row.sd() });
        if let Some(convergence) = row.convergence() {
            // JSON has no infinity, which is the R-hat of chains that are stuck apart.
            entry["rhat"] = json!(convergence.rhat().map(|rhat| rhat.min(f64::MAX)));
            entry["ess_bulk"] = json!(convergence.ess_bulk());
            entry["ess_tail"] = json!(convergence.ess_tail());
        }
    }
    if !warnings.is_empty() {
        report["warnings"] = json!(warnings);
    }
    let mut tables = vec![if options.all { table.show_all() } else { table }.to_string()];

    if let Some(draws) = draws.as_ref().filter(|_| options.waic) {
        if options.outcome.is_none() && model.outcomes().count() > 1 {
            return Err(
                "the model has several outcomes; name the one to score with --outcome".into()
            );
        }
        let score = options
            .outcome
            .as_ref()
            .map_or_else(|| waic(draws, &data), |name| log_lik(draws, name, &data)?.waic())?;
        report["waic"] = json!(score.deviance().value);
        tables.push(score.to_string());
    }
    if let Some((draws, new)) = draws.as_ref().zip(new.as_ref()) {
        if model.definitions().next().is_none() {
            return Err(
                "the model defines nothing to predict; name a quantity, as in `mu <- a + b * x`"
                    .into(),
            );
        }
        for name in model.definitions() {
            let values = link(draws, name, new)?;
            let rows = values
                .mean()?
                .into_iter()
                .zip(values.sd()?)
                .map(|(mean, sd)| json!({ "mean": mean, "sd": sd }));
            report["link"][name] = rows.collect::<Value>();
            tables.push(format!("{:.*}", new.rows().min(u16::MAX.into()), values.pi(PROB)?));
        }
    }
    Ok(if options.json { report.to_string() } else { tables.join("\n\n") })
}

fn main() -> ExitCode {
    let args: Vec<String> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let output = if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        Ok(USAGE.to_owned())
    } else {
        Options::parse(args.into_iter()).and_then(|options| run(&options))
    };
    match output.and_then(|output| Ok(writeln!(std::io::stdout(), "{output}")?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
