//! Differential equations that have solutions in closed form.

use rethinking::prelude::*;

use crate::common::*;

/// What the solver's tolerance for one step leaves of the whole solution.
const SOLVED: f64 = 2e-6;

const TIMES: [f64; 7] = [3.0, 0.0, 0.5, 8.0, 3.0, 1.0, 0.25];

fn observed() -> (Data, Vec<f64>) {
    let y = normals(TIMES.len(), 1);
    (table([("t", &TIMES), ("y", &y)]), y)
}

fn around(y: &[f64], solution: impl Fn(f64) -> f64) -> f64 {
    y.iter().zip(TIMES).map(|(&y, t)| ln_normal(y, solution(t), 1.0)).sum()
}

#[test]
fn logistic_growth_at_unsorted_and_repeated_times() {
    let (data, y) = observed();
    let text = "y ~ dnorm(x, 1), x <- ode(r * x * (1 - x / K), t, x0), c(r, K, x0) ~ dflat()";
    assert_density(text, &data, &[0.9, 5.0, 0.2], SOLVED, |p| {
        around(&y, |t| p[1] / (1.0 + (p[1] / p[2] - 1.0) * (-p[0] * t).exp()))
    });
}

/// The gut is no part of the blood's cycle, and with the faster rate the system is stiff.
#[test]
fn one_compartment_feeds_another() {
    let (data, y) = observed();
    let text = "y ~ dnorm(blood, 1)
                gut <- ode(-ka * gut, t, dose)
                blood <- ode(ka * gut - ke * blood, t, 0)
                c(ka, ke, dose) ~ dflat()";
    for ka in [1.5, 1e3, 1e9] {
        assert_density(text, &data, &[ka, 0.3, 10.0], SOLVED, |p| {
            around(&y, |t| p[2] * p[0] / (p[0] - p[1]) * ((-p[1] * t).exp() - (-p[0] * t).exp()))
        });
    }
}

#[test]
fn a_stiff_state_follows_its_forcing() {
    let (data, y) = observed();
    let text = "y ~ dnorm(x, 1)
                x <- ode(-fast * (x^3 - aim^3) + w * cos(w * t), t, 2)
                aim <- 2 + sin(w * t)
                c(fast, w) ~ dflat()";
    assert_density(text, &data, &[1e6, 0.7], SOLVED, |p| around(&y, |t| 2.0 + (p[1] * t).sin()));
}

#[test]
fn accuracy_does_not_depend_on_the_units() {
    for unit in [1e-12, 1e12] {
        let y: Vec<f64> = TIMES.iter().map(|t| unit * (1.0 + t)).collect();
        let text = format!("y ~ dlnorm(log(x), 1), x <- ode(-k * x, t, {unit:e}), k ~ dflat()");
        assert_density(&text, &table([("t", &TIMES), ("y", &y)]), &[2.0], SOLVED, |p| {
            y.iter()
                .zip(TIMES)
                .map(|(y, t)| ln_normal(y.ln(), unit.ln() - p[0] * t, 1.0) - y.ln())
                .sum()
        });
    }
}

#[test]
fn a_rate_may_jump() {
    let (data, y) = observed();
    let text = "y ~ dnorm(x, 1), x <- ode(ifelse(t > 2 & t < 5.5, flow, 0), t, 0), flow ~ dflat()";
    assert_density(text, &data, &[0.6], 20.0 * SOLVED, |p| {
        around(&y, |t| p[0] * (t.clamp(2.0, 5.5) - 2.0))
    });
}

#[test]
fn each_series_has_its_own_parameters_and_columns() {
    let y = normals(7, 2);
    let g = [1.0, 2.0, 1.0, 2.0, 3.0, 3.0, 1.0];
    let dose = g.map(|g| 4.0 * g);
    let data = table([("t", &TIMES), ("y", &y), ("g", &g), ("dose", &dose)]);
    let text =
        "y ~ dnorm(x, 1), x <- ode(-k[g] * x, t, f * dose, by = g), k[g] ~ dflat(), f ~ dflat()";
    assert_density(text, &data, &[0.2, 0.5, 0.9, 0.8], SOLVED, |p| {
        let mean = |row: usize| p[3] * dose[row] * (-p[g[row] as usize - 1] * TIMES[row]).exp();
        (0..7).map(|row| ln_normal(y[row], mean(row), 1.0)).sum()
    });
}

#[test]
fn the_fit_and_its_predictions_are_those_of_the_closed_form() {
    let t: Vec<f64> = (1..=20).map(|t| f64::from(t) / 4.0).collect();
    let y: Vec<f64> = t
        .iter()
        .zip(normals(20, 3))
        .map(|(t, noise)| 5.0 * (-0.7 * t).exp() + noise / 10.0)
        .collect();
    let data = table([("t", &t), ("y", &y)]);
    let model = |x| {
        parse(&format!("y ~ dnorm(x, s), x <- {x}, c(k, s) ~ dexp(1), x0 ~ dnorm(0, 10)"), &data)
    };
    let [solved, closed] =
        ["ode(-k * x, t, x0)", "x0 * exp(-k * t)"].map(|x| map(&model(x), &data).unwrap());
    for name in ["k", "s", "x0"] {
        let sd = closed.sd(name).unwrap();
        assert_near(solved.coef(name).unwrap(), closed.coef(name).unwrap(), 1e-4 * sd);
        assert_near(solved.sd(name).unwrap(), sd, 1e-4 * sd);
    }
    let draws = sample_mvn(&solved, 50, 1).unwrap();
    let later = link(&draws, "x", &table([("t", &[9.0, 0.0])])).unwrap().matrix().unwrap();
    for (draw, (k, x0)) in draws.get("k").unwrap().iter().zip(draws.get("x0").unwrap()).enumerate()
    {
        assert_near(later[[draw, 0]] / (x0 * (-9.0 * k).exp()), 1.0, SOLVED);
        assert_eq!(later[[draw, 1]], *x0);
    }
    assert_eq!(
        psis(&sample_mvn(&solved, 500, 1).unwrap(), &data).unwrap().pointwise_elpd().len(),
        20
    );
}

#[test]
fn a_solution_that_blows_up_has_no_density_and_its_prediction_names_the_time() {
    let data = table([("t", &[0.2, 0.4]), ("y", &[1.25, 1.0 / 0.6])]);
    let text = "y ~ dnorm(x, 1e-6), x <- ode(k * x^2, t, 1), k ~ dnorm(1, 0.1)";
    let density = rethinking::log_density(&parse(text, &data), &data).unwrap();
    assert_eq!(density.value(&[3.0]).unwrap(), f64::NEG_INFINITY);
    let error = link(&post(text, &data), "x", &table([("t", &[2.0])])).unwrap_err().to_string();
    assert!(error.contains("past time 1.0000") || error.contains("past time 0.9999"), "{error}");

    let never = "y ~ dnorm(x + k, 1), x <- ode(4 * x^2, t, 1), k ~ dnorm(0, 1)";
    let error = map(&parse(never, &data), &data).unwrap_err().to_string();
    assert!(error.contains("as far as time 0.4"), "{error}");
}

#[test]
fn a_root_may_start_at_zero() {
    let (data, y) = observed();
    let text = "y ~ dnorm(x, 1), u <- ode(2 * a * t, t, 0), x <- ode(b * sqrt(u), t, 0), c(a, b) ~ dflat()";
    assert_density(text, &data, &[0.6, 0.2], 10.0 * SOLVED, |p| {
        around(&y, |t| p[1] * p[0].sqrt() * t * t / 2.0)
    });
}

#[test]
fn a_rate_that_switches_at_an_estimated_time_is_refused_a_gradient() {
    let data = table([("t", &[1.0, 2.0, 3.0]), ("y", &[1.0, 2.0, 5.0])]);
    for rate in ["ifelse(x < 2, k, 3 * k)", "2 * (t < k)"] {
        let text = format!("y ~ dnorm(x, 0.1), x <- ode({rate}, t, 0), k ~ dexp(1)");
        let model = parse(&text, &data);
        for error in [map(&model, &data).unwrap_err(), nuts(&model, &data, 1).unwrap_err()] {
            assert!(error.to_string().contains("the rate of `x` switches"), "{error}");
        }
    }
}

/// A state that decays at `k`, and is fed at a rate of 1 from `from` to `to`.
fn infused(k: f64, [from, to]: [f64; 2], t: f64) -> f64 {
    let since = |time: f64| (-k * (t - time.min(t))).exp();
    (since(to) - since(from)) / k
}

#[test]
fn no_pulse_is_stepped_over() {
    let (data, y) = observed();
    let data = data.with_column("given", [4.0; 7]).unwrap();
    let dose = "c(dose, k) ~ dflat()";
    for pulse in [
        "(t >= 4) * (t < 4.001)",
        "(t > given & t <= given + 0.001)",
        "ifelse(abs(t - 4.0005) < 0.0005, 1, 0)",
        "((t - 4.0005)^2 < 0.0005^2)",
        "(log(t) > log(4)) * (t / 4.001 < 1)",
    ] {
        let text = format!("y ~ dnorm(x, 1), x <- ode(dose * {pulse} - k * x, t, 0), {dose}");
        assert_density(&text, &data, &[2000.0, 0.1], SOLVED, |p| {
            around(&y, |t| p[0] * infused(p[1], [4.0, 4.001], t))
        });
    }
    // The area under each is 1.
    for pulse in [
        "max(0, 1 - 1000 * abs(t - 4)) * 1000",
        "exp(-(1000 * (t - 4))^2) * 1000 / sqrt(pi)",
        "exp(-(t - 4) * (t - 4) / 1e-6) * 1000 / sqrt(pi)",
        "(inv_logit(1e4 * (t - 4)) - inv_logit(1e4 * (t - 4.01))) * 100",
    ] {
        let text = format!("y ~ dnorm(x, 1), x <- ode(dose * {pulse}, t, 1), dose ~ dflat()");
        assert_density(&text, &data, &[2.0], SOLVED, |p| {
            around(&y, |t| 1.0 + p[0] * f64::from(t > 4.0))
        });
    }
}

#[test]
fn a_dose_may_come_every_day_or_at_the_time_of_a_row() {
    let (data, y) = observed();
    let daily = "y ~ dnorm(x, 1), x <- ode(dose * (cos(2 * pi * t) > cos(pi / 50)) - k * x, t, 0)";
    let at_rows = "y ~ dnorm(x, 1), x <- ode(dose * (t > 0 & t <= 0.5 | t >= 3) - k * x, t, 0)";
    // With the faster decay the system is stiff.
    for k in [0.7, 1e4] {
        assert_density(
            &format!("{daily}, c(dose, k) ~ dflat()"),
            &data,
            &[30.0 * k, k],
            SOLVED,
            |p| {
                let days = (0..9).map(f64::from).map(|day| [(day - 0.01).max(0.0), day + 0.01]);
                around(&y, |t| days.clone().map(|day| p[0] * infused(p[1], day, t)).sum())
            },
        );
        assert_density(&format!("{at_rows}, c(dose, k) ~ dflat()"), &data, &[k, k], SOLVED, |p| {
            around(&y, |t| p[0] * (infused(p[1], [0.0, 0.5], t) + infused(p[1], [3.0, 9.0], t)))
        });
    }
}

#[test]
fn a_pulse_is_fitted_as_its_closed_form_is() {
    let t: Vec<f64> = (1..=10).map(f64::from).collect();
    let y: Vec<f64> = t
        .iter()
        .zip(normals(10, 4))
        .map(|(&t, z)| 1.0 + 3.0 * f64::from(t > 4.5) + z / 10.0)
        .collect();
    let data = table([("T", &t), ("y", &y)]);
    let [solved, closed] =
        ["ode(t1 * (T >= 4) * (T < 4.5), T, a)", "a + t1 * (T > 4.5) / 2"].map(|x| {
            let text = format!("y ~ dnorm(X, s), X <- {x}, c(a, t1) ~ dnorm(0, 10), s ~ dexp(1)");
            map(&parse(&text, &data), &data).unwrap()
        });
    for name in ["a", "t1", "s"] {
        let sd = closed.sd(name).unwrap();
        assert_near(solved.coef(name).unwrap(), closed.coef(name).unwrap(), 1e-4 * sd);
        assert_near(solved.sd(name).unwrap(), sd, 1e-4 * sd);
    }
    let draws = sample_mvn(&solved, 5, 1).unwrap();
    let late = link(&draws, "X", &table([("T", &[500.0])])).unwrap().row(0).unwrap();
    assert_near(late[0], draws.get("a").unwrap()[0] + draws.get("t1").unwrap()[0] / 2.0, 1e-9);
}

#[test]
fn a_rate_holds_before_the_first_row() {
    let data = table([("t", &[3.0, 4.0]), ("y", &[5.0, 8.0])]);
    let text = "y ~ dnorm(x, 1), x <- ode(b * abs(t - 2), t, 0), b ~ dflat()";
    assert_density(text, &data, &[1.5], SOLVED, |p| {
        ln_normal(5.0, 2.5 * p[0], 1.0) + ln_normal(8.0, 4.0 * p[0], 1.0)
    });
}

#[test]
fn a_corner_may_be_at_an_estimated_time() {
    let (data, y) = observed();
    let text = "y ~ dnorm(x, 1), x <- ode(b * max(t - delay, 0), t, 0), c(b, delay) ~ dflat()";
    assert_density(text, &data, &[0.1, 1.7], SOLVED, |p| {
        around(&y, |t| p[0] * (t - p[1]).max(0.0).powi(2) / 2.0)
    });
}

/// The tank is `(2 - k t / 2)^2` until it is empty, and `k` is 0.8.
#[test]
fn no_method_takes_a_system_that_cannot_be_solved_to_have_no_mass() {
    let data = table([("t", &[1.0, 2.0, 4.0, 8.0]), ("y", &[2.56, 1.44, 0.16, 0.0])]);
    let text = "y ~ dnorm(x, 0.01), x <- ode(-k * sqrt(x), t, 4), k ~ dlnorm(0, 1)";
    let model = parse(text, &data);
    for error in [map(&model, &data).unwrap_err(), metropolis(&model, &data, 1).unwrap_err()] {
        assert!(error.to_string().contains("as far as time 8"), "{error}");
    }
    let mended = parse(&text.replace("sqrt(x)", "sqrt(max(x, 0))"), &data);
    assert_near(map(&mended, &data).unwrap().coef("k").unwrap(), 0.8, 1e-3);
}
