//! The outcome: a family and its wrappers, how it was recorded, and any discrete value behind it.

use crate::case::{Case, ROWS, each_row, ln_normal};
use crate::terms::Term;

/// The range of a truncated outcome, which holds every value and every censored interval.
const LOWEST: f64 = 1.0;
const HIGHEST: f64 = 6.0;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Normal,
    Weibull,
    Poisson,
}

/// How an outcome depends on its linear predictor.
#[derive(Clone, Copy)]
struct Distribution {
    family: Family,
    is_mixed: bool,
    is_truncated: bool,
}

impl Family {
    fn text(self, eta: &str) -> String {
        match self {
            Self::Normal => format!("dnorm({eta}, 1.5)"),
            Self::Weibull => format!("dweibull(0.8, 2 * exp({eta}))"),
            Self::Poisson => format!("dpois(2 * exp({eta} / 2))"),
        }
    }

    fn density(self, y: f64, eta: f64) -> f64 {
        match self {
            Self::Normal => ln_normal(y, eta, 1.5).exp(),
            Self::Weibull => {
                let hazard = (y / (2.0 * eta.exp())).powf(0.8);
                0.8 / y * hazard * (-hazard).exp()
            }
            Self::Poisson => {
                let mean = 2.0 * (eta / 2.0).exp();
                (y * mean.ln() - mean - libm::lgamma(y + 1.0)).exp()
            }
        }
    }

    /// The chance of `y` or more.
    fn at_least(self, y: f64, eta: f64) -> f64 {
        match self {
            Self::Normal => libm::erfc((y - eta) / 1.5 / 2f64.sqrt()) / 2.0,
            Self::Weibull => (-(y / (2.0 * eta.exp())).powf(0.8)).exp(),
            Self::Poisson => 1.0 - (0..y as u32).map(|k| self.density(k.into(), eta)).sum::<f64>(),
        }
    }

    /// The chance of a value from `lower` to `upper`, ends included.
    fn between(self, lower: f64, upper: f64, eta: f64) -> f64 {
        let beyond = if self == Self::Poisson { upper + 1.0 } else { upper };
        let above = if upper.is_finite() { self.at_least(beyond, eta) } else { 0.0 };
        (if lower.is_finite() { self.at_least(lower, eta) } else { 1.0 }) - above
    }
}

impl Distribution {
    fn text(self) -> String {
        let mut text = self.family.text("eta");
        if self.is_mixed {
            text = format!("mixture(0.7, {text}, {})", self.family.text("1"));
        }
        if self.is_truncated { format!("{text} T[{LOWEST}, {HIGHEST}]") } else { text }
    }

    /// The likelihood of a row whose value `y` has this `code` of censoring.
    fn likelihood(self, y: f64, code: f64, eta: f64) -> f64 {
        let mixed = |of: &dyn Fn(f64) -> f64| {
            if self.is_mixed { 0.7 * of(eta) + 0.3 * of(1.0) } else { of(eta) }
        };
        let between = |lower, upper| mixed(&|eta| self.family.between(lower, upper, eta));
        let [lowest, highest] =
            if self.is_truncated { [LOWEST, HIGHEST] } else { [f64::NEG_INFINITY, f64::INFINITY] };
        let chance = match code {
            0.0 => mixed(&|eta| self.family.density(y, eta)),
            1.0 => between(y, highest),
            -1.0 => between(lowest, y),
            _ => between(y, y + 1.0),
        };
        chance / between(lowest, highest)
    }
}

pub fn observe(case: &mut Case, predictor: &Term) {
    let family = [Family::Normal, Family::Weibull, Family::Poisson][case.pick(3)];
    let distribution =
        Distribution { family, is_mixed: case.one_in(4), is_truncated: case.one_in(4) };
    let mut y = each_row(|_| case.uniform(1.2..4.5));
    if family == Family::Poisson {
        y = each_row(|row| y[row].floor());
    }
    case.column("y", &y);

    let mut codes = vec![0.0; ROWS];
    if case.one_in(3) {
        codes = each_row(|_| [0.0, 1.0, -1.0, 2.0][case.pick(4)]);
        case.column("code", &codes);
        case.column("upper", &each_row(|row| y[row] + 1.0));
        case.line("censored(y, upper) <- code".to_owned(), 0.0);
    }
    let mut weights = vec![1.0; ROWS];
    if case.one_in(3) {
        weights = each_row(|_| [0.0, 0.5, 1.0, 3.0][case.pick(4)]);
        case.column("w", &weights);
        case.line("weights(y) <- w".to_owned(), 0.0);
    }

    // A row that lacks a lag has a likelihood of 1.
    let likelihood = |row: usize, state: f64| match predictor.values[row] + state {
        eta if eta.is_nan() => 1.0,
        eta => distribution.likelihood(y[row], codes[row], eta),
    };
    let (state, rows) = match case.pick(4) {
        0 => {
            case.line("z ~ dbern(0.4)".to_owned(), 0.0);
            let summed = |row| 0.6 * likelihood(row, 0.0) + 0.4 * likelihood(row, 1.0);
            (" + z", each_row(|row| weights[row] * summed(row).ln()))
        }
        1 => (" + z", hidden_chain(case, |row, state| likelihood(row, state).powf(weights[row]))),
        _ => ("", each_row(|row| weights[row] * likelihood(row, 0.0).ln())),
    };
    case.line(format!("eta <- {}{state}", predictor.text), 0.0);
    case.line(format!("y ~ {}", distribution.text()), rows.iter().sum());
}

/// Each row's log likelihood given the rows before it, by the forward algorithm.
fn hidden_chain(case: &mut Case, likelihood: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    case.line(format!("z ~ markov(c(0.4, 0.6), c(0.9, 0.1), c(0.3, 0.7){})", case.by()), 0.0);
    let mut in_first: Vec<f64> = Vec::new();
    each_row(|row| {
        let chance = case.before(row).map_or(0.4, |row| 0.3 + 0.6 * in_first[row]);
        let [first, second] =
            [chance * likelihood(row, 1.0), (1.0 - chance) * likelihood(row, 2.0)];
        in_first.push(first / (first + second));
        (first + second).ln()
    })
}
