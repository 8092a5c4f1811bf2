//! The terms of a linear predictor.

use crate::case::{Case, GROUPS, ROWS, each_row, ln_normal, ln_normals};

/// An expression and its value in each row, which is NaN where it lacks a lag.
pub struct Term {
    pub text: String,
    pub values: Vec<f64>,
}

const TERMS: [fn(&mut Case) -> Term; 9] =
    [slope, slope, pooled, correlated, walk, process, ordered_predictor, recursion, decay];

pub fn linear_predictor(case: &mut Case) -> Term {
    let (text, intercept) = case.real();
    let mut sum = Term { text, values: vec![intercept; ROWS] };
    for _ in 0..=case.pick(3) {
        let term = TERMS[case.pick(TERMS.len())](case);
        sum.text = format!("{} + {}", sum.text, term.text);
        sum.values = each_row(|row| sum.values[row] + term.values[row]);
    }
    sum
}

/// A column that is complete, has gaps, or measures a true value.
fn predictor(case: &mut Case) -> Term {
    let x = case.name("x");
    let mut column = each_row(|_| case.uniform(-1.0..1.0));
    let mut term = Term { text: x.clone(), values: column.clone() };
    match case.pick(3) {
        0 => {}
        1 => {
            let imputed = case.vector(&format!("{x}_impute"), 2, -1.0..1.0);
            for (row, value) in [4, 5 + case.pick(ROWS - 5)].into_iter().zip(imputed) {
                column[row] = f64::NAN;
                term.values[row] = value;
            }
            let (s, sd) = case.scale();
            case.line(format!("`{x}` ~ dnorm(0, {s})"), ln_normals(&term.values, 0.0, sd));
        }
        _ => {
            let truth = case.name("truth");
            let values = case.vector(&truth, ROWS, -1.0..1.0);
            let errors = each_row(|row| column[row] - values[row]);
            case.line(format!("{truth}[i] ~ dnorm(0, 1)"), ln_normals(&values, 0.0, 1.0));
            case.line(format!("{x} ~ dnorm({truth}, 0.5)"), ln_normals(&errors, 0.0, 0.5));
            term = Term { text: truth, values };
        }
    }
    case.column(&x, &column);
    term
}

fn maybe_lagged(case: &mut Case) -> Term {
    let x = predictor(case);
    let (before, first) = match case.pick(3) {
        0 => return x,
        1 => (", 0.3", 0.3),
        _ => ("", f64::NAN),
    };
    let text = format!("lag({}, 1{before}{})", x.text, case.by());
    Term { text, values: case.lagged(&x.values, first) }
}

fn slope(case: &mut Case) -> Term {
    let x = maybe_lagged(case);
    let (b, slope) = case.real();
    Term { text: format!("{b} * {}", x.text), values: each_row(|row| slope * x.values[row]) }
}

fn pooled(case: &mut Case) -> Term {
    let u = case.name("u");
    let effects = case.vector(&u, GROUPS, -0.5..0.5);
    let (tau, sd) = case.scale();
    if case.one_in(2) {
        case.line(format!("{u}[g] ~ dnorm(0, {tau})"), ln_normals(&effects, 0.0, sd));
        return Term { text: format!("{u}[g]"), values: each_row(|row| effects[row % GROUPS]) };
    }
    case.line(format!("{u}[g] ~ dnorm(0, 1)"), ln_normals(&effects, 0.0, 1.0));
    Term { text: format!("{u}[g] * {tau}"), values: each_row(|row| effects[row % GROUPS] * sd) }
}

fn correlated(case: &mut Case) -> Term {
    let x = maybe_lagged(case);
    let [u, v, rho, tau] = ["u", "v", "Rho", "tau"].map(|stem| case.name(stem));
    let intercepts = case.vector(&u, GROUPS, -0.5..0.5);
    let slopes = case.vector(&v, GROUPS, -0.5..0.5);
    let sds = case.vector(&tau, 2, 0.5..1.5);
    let r = case.free(format!("{rho}[1,2]"), -0.7..0.7);
    case.line(format!("{tau} ~ dexp(1)"), -sds[0] - sds[1]);
    case.line(format!("{rho} ~ lkj_corr(2)"), (0.75 * (1.0 - r * r)).ln());
    let pair = |(&u, &v): (&f64, &f64)| {
        ln_normal(u, 0.0, sds[0])
            + ln_normal(v, r * u * sds[1] / sds[0], sds[1] * (1.0 - r * r).sqrt())
    };
    case.line(
        format!("c({u}, {v})[g] ~ multi_normal(0, {rho}, {tau})"),
        intercepts.iter().zip(&slopes).map(pair).sum(),
    );
    Term {
        text: format!("{u}[g] + {v}[g] * {}", x.text),
        values: each_row(|row| intercepts[row % GROUPS] + slopes[row % GROUPS] * x.values[row]),
    }
}

fn walk(case: &mut Case) -> Term {
    const ROWS_A_YEAR: usize = 3;
    let [level, year] = ["level", "year"].map(|stem| case.name(stem));
    case.column(&year, &each_row(|row| (row / ROWS_A_YEAR + 1) as f64));
    let levels = case.vector(&level, ROWS / ROWS_A_YEAR, -0.5..0.5);
    let (tau, sd) = case.scale();
    let text = format!("{level}[{year}]");
    let steps = levels.windows(2).map(|pair| ln_normal(pair[1], pair[0], sd));
    case.line(format!("{text} ~ dnorm(lag({text}, 1), {tau})"), steps.sum());
    Term { text, values: each_row(|row| levels[row / ROWS_A_YEAR]) }
}

/// A latent Gaussian process, whose points may be measured with error or have gaps.
fn process(case: &mut Case) -> Term {
    let x = predictor(case);
    let f = case.name("f");
    let noise = case.vector(&format!("{f}#z"), ROWS, -0.5..0.5);
    let (r, rate) = case.scale();
    case.line(
        format!("{f}[i] ~ multi_normal(0, cov_GPL2(dist({}), 0.5, {r}, 0.1))", x.text),
        ln_normals(&noise, 0.0, 1.0),
    );
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut factor: Vec<Vec<f64>> = Vec::new();
    for i in 0..ROWS {
        let mut row = Vec::new();
        for (j, above) in factor.iter().enumerate() {
            let covariance = 0.5 * (-rate * (x.values[i] - x.values[j]).powi(2)).exp();
            row.push((covariance - dot(&row, above)) / above[j]);
        }
        row.push((0.5 + 0.1 - dot(&row, &row)).sqrt());
        factor.push(row);
    }
    Term { text: f, values: each_row(|row| dot(&factor[row], &noise)) }
}

fn ordered_predictor(case: &mut Case) -> Term {
    let [shares, steps, grade] = ["shares", "steps", "grade"].map(|stem| case.name(stem));
    let grades = each_row(|_| 1.0 + case.pick(4) as f64);
    case.column(&grade, &grades);
    let first = case.free(format!("{shares}[1]"), 0.2..0.6);
    let second = (1.0 - first) * case.free(format!("{shares}[2|rest]"), 0.2..0.8);
    // Dirichlet(2, 2, 2) is 120 times the product, and the fractions' Jacobian is 1 - first.
    let density = 120.0 * first * second * (1.0 - first - second) * (1.0 - first);
    case.line(format!("simplex[3]: {shares} ~ dirichlet(c(2, 2, 2))"), density.ln());
    case.line(format!("vector[4]: {steps} <<- append_row(0, {shares})"), 0.0);
    Term {
        text: format!("sum({steps}[1:{grade}])"),
        values: each_row(|row| [0.0, first, first + second, 1.0][grades[row] as usize - 1]),
    }
}

fn recursion(case: &mut Case) -> Term {
    let x = predictor(case);
    let stock = case.name("stock");
    let (b, kept) = case.real();
    case.line(format!("{stock} <- {b} * lag({stock}, 1, 0.1{}) + {}", case.by(), x.text), 0.0);
    let mut values: Vec<f64> = Vec::new();
    for row in 0..ROWS {
        values.push(kept * case.before(row).map_or(0.1, |row| values[row]) + x.values[row]);
    }
    Term { text: stock, values }
}

fn decay(case: &mut Case) -> Term {
    let [mass, time] = ["mass", "time"].map(|stem| case.name(stem));
    let times = each_row(|_| case.uniform(0.0..3.0));
    case.column(&time, &times);
    let (k, rate) = case.scale();
    case.line(format!("{mass} <- ode(-{k} * {mass}, {time}, 1)"), 0.0);
    Term { text: mass, values: each_row(|row| (-rate * times[row]).exp()) }
}
