//! Lags of data, recursions and latent series.

use rethinking::prelude::*;

use crate::common::*;

const EXACT: f64 = 1e-12;

#[test]
fn rows_that_lack_a_lag_add_nothing() {
    let (x, y) = (normals(40, 1), autoregression(40, 0.6, 2));
    let text = "y ~ dnorm(a * lag(y) + b * lag(lag(x, 1)^2, 2), 1), c(a, b) ~ dflat()";
    assert_density(text, &table([("x", &x), ("y", &y)]), &[0.5, -0.2], EXACT, |p| {
        (3..40).map(|t| ln_normal(y[t], p[0] * y[t - 1] + p[1] * x[t - 3].powi(2), 1.0)).sum()
    });
}

#[test]
fn interleaved_series_lag_within_their_groups() {
    let y = normals(30, 3);
    let g: Vec<f64> = (0..30).map(|t| f64::from(t % 3)).collect();
    let text = "y ~ dnorm(rho[g] * lag(y, 1, start, by = g), 1), rho[g] ~ dflat(), start ~ dflat()";
    assert_density(text, &table([("g", &g), ("y", &y)]), &[0.5, -0.2, 0.1, 2.0], EXACT, |p| {
        (0..30).map(|t| ln_normal(y[t], p[t % 3] * if t < 3 { p[3] } else { y[t - 3] }, 1.0)).sum()
    });
}

#[test]
fn a_statistic_of_a_lag_is_of_the_rows_that_have_it() {
    let data = table([("y", &[1.0, 2.0, 6.0, 100.0])]);
    assert_density("y ~ dnorm(b * center(lag(y)), 1), b ~ dflat()", &data, &[2.0], EXACT, |p| {
        [(2.0, 1.0), (6.0, 2.0), (100.0, 6.0)]
            .iter()
            .map(|(y, x)| ln_normal(*y, p[0] * (x - 3.0), 1.0))
            .sum()
    });
}

#[test]
fn a_moving_average_starts_where_its_autoregression_does() {
    let y = autoregression(50, 0.6, 4);
    let text = "y ~ dnorm(m, 1)
                m <- phi * lag(y, 1) + t1 * lag(y - m, 1, 0) + t2 * lag(y - m, 2, 0)
                c(phi, t1, t2) ~ dflat()";
    assert_density(text, &table([("y", &y)]), &[0.5, 0.3, -0.2], EXACT, |p| {
        let mut errors = [0.0; 2];
        let each = (1..50).map(|t| {
            let error = y[t] - p[0] * y[t - 1] - p[1] * errors[0] - p[2] * errors[1];
            errors = [error, errors[0]];
            ln_normal(error, 0.0, 1.0)
        });
        each.sum()
    });
}

/// The second spelling is not linear to the engine, so it runs one step's tape in a loop.
#[test]
fn garch_is_the_same_by_the_linear_and_the_general_recursion() {
    let y = normals(60, 5);
    let g: Vec<f64> = (0..60).map(|t| f64::from(t >= 25)).collect();
    for carried in ["v", "abs(v)"] {
        let text = format!(
            "y ~ dnorm(mu, sqrt(v))
             v <- lag(a0 + a1 * (y - mu)^2 + b1 * {carried}, 1, v0, by = g)
             c(mu, a0, a1, b1, v0) ~ dflat()"
        );
        assert_density(
            &text,
            &table([("g", &g), ("y", &y)]),
            &[0.1, 0.5, 0.3, 0.4, 1.2],
            EXACT,
            |p| {
                let mut v = 0.0;
                let each = (0..60).map(|t| {
                    v = if t == 0 || t == 25 {
                        p[4]
                    } else {
                        p[1] + p[2] * (y[t - 1] - p[0]).powi(2) + p[3] * v
                    };
                    ln_normal(y[t], p[0], v.sqrt())
                });
                each.sum()
            },
        );
    }
}

#[test]
fn several_definitions_are_one_recursion() {
    let y = normals(30, 6);
    let text = "y ~ dnorm(lag(prey, 1, 0) + hunters, 1)
                prey <- lag(prey * exp(r * (1 - prey) - hunters), 1, first)
                hunters <- lag(k * eaten, 1, prey / 2)
                eaten <- prey * (1 - exp(-hunters))
                c(r, k, first) ~ dflat()";
    assert_density(text, &table([("y", &y)]), &[0.8, 1.7, 0.6], EXACT, |p| {
        let [mut prey, mut hunters, mut last] = [p[2], p[2] / 2.0, 0.0];
        let each = y.iter().map(|&y| {
            let density = ln_normal(y, last + hunters, 1.0);
            last = prey;
            prey = last * (p[0] * (1.0 - last) - hunters).exp();
            hunters = p[1] * last * (1.0 - (-hunters).exp());
            density
        });
        each.sum()
    });
}

#[test]
fn a_recursion_of_data_alone_is_a_column() {
    let x = normals(10, 7);
    let text = "y ~ dnorm(b * total, 1), total <- x + lag(total, 1, 0), b ~ dflat()";
    assert_density(text, &table([("x", &x), ("y", &x)]), &[0.7], EXACT, |p| {
        (0..10).map(|t| ln_normal(x[t], p[0] * x[..=t].iter().sum::<f64>(), 1.0)).sum()
    });
}

#[test]
fn outcomes_may_lag_each_other() {
    let (x, y) = (normals(20, 8), normals(20, 9));
    let text = "x ~ dnorm(a * lag(y), 1), y ~ dnorm(b * lag(x) + x, 1), c(a, b) ~ dflat()";
    assert_density(text, &table([("x", &x), ("y", &y)]), &[0.4, -0.3], EXACT, |p| {
        let row = |t: usize| {
            ln_normal(x[t], p[0] * y[t - 1], 1.0) + ln_normal(y[t], p[1] * x[t - 1] + x[t], 1.0)
        };
        (1..20).map(row).sum()
    });
}

#[test]
fn a_prior_lags_along_its_groups_whatever_the_order_of_the_rows() {
    let year = [3.0, 1.0, 1.0, 4.0, 3.0];
    let y = normals(5, 10);
    let text = "y ~ dnorm(x[year], 1)
                x[year] ~ dnorm(m, 0.5)
                m <- rho * lag(x[year], 1)
                rho ~ dflat()
                levels(year) <- c(1, 2, 3, 4)";
    assert_density(
        text,
        &table([("year", &year), ("y", &y)]),
        &[0.3, -0.1, 0.8, 0.2, 0.7],
        EXACT,
        |p| {
            let prior: f64 = (1..4).map(|k| ln_normal(p[k], p[4] * p[k - 1], 0.5)).sum();
            prior + (0..5).map(|row| ln_normal(y[row], p[year[row] as usize - 1], 1.0)).sum::<f64>()
        },
    );
}

#[test]
fn the_mode_of_an_autoregression_is_least_squares() {
    let y = autoregression(200, 0.7, 11);
    let data = table([("y", &y)]);
    let fit = map(&parse("y ~ dnorm(b * lag(y), 1), b ~ dflat()", &data), &data).unwrap();
    let squares: f64 = y[..199].iter().map(|y| y * y).sum();
    assert_near(
        fit.coef("b").unwrap(),
        y.windows(2).map(|y| y[0] * y[1]).sum::<f64>() / squares,
        1e-9,
    );
    assert_near(fit.sd("b").unwrap(), squares.sqrt().recip(), 1e-9);
}

#[test]
fn the_builder_says_what_formulas_do() {
    let mut m = Model::builder();
    let series = Series::by("g");
    let rho = m.param("rho", Normal::new(0, 1));
    let x = m.param_by("x", "t", Normal::new(rho * lag_from(named("x"), 1, 0), 1));
    m.define("v", series.lag_from(named("v") / 2 + named("size"), 1, 1));
    m.define("size", series.ode(-rho * named("size"), "t", 1));
    m.observe("y", Normal::new(x.by("t") + series.lag(col("y"), 2), named("v")));
    let data = table([("g", &[1.0]), ("t", &[1.0]), ("y", &[1.0])]);
    let text = "y ~ dnorm(x[t] + lag(y, by = g, k = 2), v)
                v <- lag(v / 2 + size, before = 1, by = g)
                size <- ode(-rho * size, t, 1, by = g)
                rho ~ dnorm(0, 1)
                x[t] ~ dnorm(rho * lag(x[t], 1, 0), 1)";
    assert_eq!(m.build().unwrap(), parse(text, &data));
}

#[test]
fn a_walk_has_an_entry_for_each_row_or_as_many_as_declared() {
    let y = normals(4, 12);
    let point = [0.3, -0.1, 0.8, 0.2];
    for left in ["x", "vector[4]: x", "x[i]"] {
        let text = format!("y ~ dnorm(x, 1), {left} ~ dnorm(2 * lag(x, 1) - lag(x, 2), 0.5)");
        assert_density(&text, &table([("y", &y)]), &point, EXACT, |p| {
            let prior: f64 = (2..4).map(|k| ln_normal(p[k], 2.0 * p[k - 1] - p[k - 2], 0.5)).sum();
            prior + (0..4).map(|row| ln_normal(y[row], p[row], 1.0)).sum::<f64>()
        });
    }
    let data = table([("y", &y), ("k", &[1.0, 3.0, 3.0, 2.0])]);
    let text = "y ~ dnorm(w[k], 1), vector[3]: w ~ dnorm(lag(w, 1, 5), 0.5)";
    assert_density(text, &data, &point[..3], EXACT, |p| {
        let prior: f64 =
            [5.0, p[0], p[1]].iter().zip(p).map(|(&last, &w)| ln_normal(w, last, 0.5)).sum();
        prior + [0, 2, 2, 1].iter().zip(&y).map(|(&k, &y)| ln_normal(y, p[k], 1.0)).sum::<f64>()
    });
}

#[test]
fn a_gap_in_a_lagged_outcome_is_imputed() {
    let data = Data::from_columns([("y", [Some(0.5), Some(1.0), None, Some(-0.4)])]).unwrap();
    for mean in ["b * lag(y, 1), 1)", "m, 1), m <- b * lag(y, 1)"] {
        assert_density(&format!("y ~ dnorm({mean}, b ~ dflat()"), &data, &[0.6, 0.2], EXACT, |p| {
            [0.5, 1.0, p[1], -0.4].windows(2).map(|y| ln_normal(y[1], p[0] * y[0], 1.0)).sum()
        });
    }
}

/// A simulated walk with steps of 0.3, seen with noise of 1.
fn local_level() -> Vec<f64> {
    autoregression(60, 1.0, 13)
        .iter()
        .zip(normals(60, 14))
        .map(|(x, noise)| 0.3 * x + noise)
        .collect()
}

/// The log likelihood of a local level. With a flat first level, it starts from the first row.
fn kalman(y: &[f64], sigma: f64, tau: f64) -> f64 {
    let mut level = y[0];
    let mut variance = sigma * sigma;
    let each = y[1..].iter().map(|&y| {
        let spread = variance + tau * tau + sigma * sigma;
        let density = ln_normal(y, level, spread.sqrt());
        let gain = 1.0 - sigma * sigma / spread;
        level += gain * (y - level);
        variance = gain * sigma * sigma;
        density
    });
    each.sum()
}

#[test]
fn map_gives_the_kalman_filters_likelihood() {
    let y = local_level();
    let kalman = |sigma, tau| kalman(&y, sigma, tau);
    let data = table([("y", &y)]);
    let text = "y ~ dnorm(x, sigma), x ~ dnorm(lag(x, 1), tau), c(sigma, tau) ~ dunif(0, 100)";
    let fit = map(&parse(text, &data), &data).unwrap();
    let [sigma, tau] = ["sigma", "tau"].map(|name| fit.coef(name).unwrap());
    assert_near(fit.log_marginal(), kalman(sigma, tau), 1e-8);
    assert_near(kalman(sigma + 1e-4, tau) - kalman(sigma - 1e-4, tau), 0.0, 1e-7);
    assert_near(kalman(sigma, tau + 1e-4) - kalman(sigma, tau - 1e-4), 0.0, 1e-7);
}

/// The exact posterior of the two sds is by quadrature on the Kalman filter's likelihood.
#[test]
fn a_local_level_converges_to_its_exact_posterior() {
    let y = local_level();
    let data = table([("y", &y)]);
    let text = "y ~ dnorm(x, sigma), x ~ dnorm(lag(x, 1), tau), c(sigma, tau) ~ dexp(1)";
    let draws = nuts(&parse(text, &data), &data, 1).unwrap();
    assert!(draws.is_converged());
    let grid = || (0..100).map(|k| 0.03 * (f64::from(k) + 0.5));
    let points = grid().flat_map(|sigma| grid().map(move |tau| [sigma, tau]));
    let weighted: Vec<_> =
        points.map(|p| (p, (kalman(&y, p[0], p[1]) - p[0] - p[1]).exp())).collect();
    let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
    let table = precis(&draws, 0.89).unwrap();
    for (k, name) in ["sigma", "tau"].into_iter().enumerate() {
        let row = table.row(name).unwrap();
        let ess = row.convergence().and_then(|chains| chains.ess_bulk()).unwrap();
        let exact = weighted.iter().map(|(p, weight)| p[k] * weight).sum::<f64>() / total;
        assert_near(row.mean(), exact, Z * row.sd() / ess.sqrt());
    }
}

/// The data say nothing of `b`, so it is uniform below `1 - a`, with a mean of 1/4.
#[test]
fn a_limit_is_no_wall_to_a_parameter_of_a_recursion() {
    let data = table([("y", &[0.0; 3])]);
    for carried in ["b * m", "b * tanh(m)"] {
        let text = format!(
            "y ~ dnorm(m, 1e4), m <- lag(a + {carried}, 1, 0), a ~ dunif(0, 1), b ~ dunif(0, 1 - a)"
        );
        let draws = nuts(&parse(&text, &data), &data, 1).unwrap();
        assert!(draws.is_converged() && draws.rejections() == 0);
        assert_near(draws.get("b").unwrap().mean().unwrap(), 0.25, Z * 0.22 / 400_f64.sqrt());
    }
    // Here they fix it, so the recursion must read the value and not what stands for it.
    let data = table([("y", &[1.0, 0.3, 0.09])]);
    let text =
        "y ~ dnorm(m, 0.001), m <- lag(b * m, 1, 1), a ~ dunif(0.4, 0.401), b ~ dunif(0, 1 - a)";
    let draws = nuts(&parse(text, &data), &data, 1).unwrap();
    assert_near(draws.get("b").unwrap().mean().unwrap(), 0.3, 0.001);
}

#[test]
fn a_recursion_may_skip_rows() {
    let y = normals(20, 15);
    for back in [1, 3] {
        let text =
            format!("y ~ dnorm(m, 1), m <- lag(a * y + b * y * m, {back}, 0), c(a, b) ~ dflat()");
        assert_density(&text, &table([("y", &y)]), &[0.5, 0.3], EXACT, |p| {
            let mut m = [0.0; 20];
            (back..20).for_each(|t| m[t] = y[t - back] * (p[0] + p[1] * m[t - back]));
            (0..20).map(|t| ln_normal(y[t], m[t], 1.0)).sum()
        });
    }
}

#[test]
fn a_first_row_lacks_even_the_lag_of_a_constant() {
    let data = table([("y", &[9.0, 1.0])]);
    assert_density("y ~ dnorm(lag(b), 1), b ~ dflat()", &data, &[0.5], EXACT, |p| {
        ln_normal(1.0, p[0], 1.0)
    });
}

#[test]
fn a_function_of_a_latent_series_can_be_reported() {
    let text = "y ~ dnorm(twice, 1), transpars> twice <- 2 * x, x ~ dnorm(lag(x, 1, 0), 1)";
    let draws = post(text, &table([("y", &normals(4, 16))]));
    assert_eq!(draws.get("twice[3]").unwrap(), 2.0 * &draws.get("x[3]").unwrap());
}

/// `max` makes a recursion take the general route, whose curvature is found by differences.
#[test]
fn a_linear_recursion_has_the_curvature_of_the_general_one() {
    let g: Vec<f64> = (0..90).map(|row| f64::from(row > 40)).collect();
    let mixed: Vec<f64> = (0..90).map(|row| f64::from(row % 5 < 2)).collect();
    let (x, y) = (normals(90, 21), autoregression(90, 0.6, 22));
    let data = table([("x", &x), ("y", &y), ("g", &g), ("mixed", &mixed)]);
    for mean in [
        "lag(a * y + b * M, 1, 0)",
        "lag(a + b * tanh(x) * M, 1, a, by = g)",
        "lag(a * y + b * x * M / 3, 1, 0, by = mixed)",
        "a * lag(y - M, 1, 0) + b * lag(y - M, 2, 0, by = g)",
    ] {
        let [linear, general] = ["m", "max(m, -1e9)"].map(|m| {
            let mean = mean.replace('M', m);
            let text = format!("y ~ dnorm(m, 1), m <- {mean}, c(a, b) ~ dnorm(0.2, 0.1)");
            map(&parse(&text, &data), &data).unwrap()
        });
        let modes = linear.mode().into_iter().zip(general.mode());
        modes.for_each(|(&found, &expected)| assert_near(found, expected, 1e-6));
        let covariances = linear.vcov().into_iter().zip(general.vcov());
        covariances.for_each(|(&found, &expected)| assert_near(found, expected, 1e-7));
    }
}

#[test]
fn a_row_whose_weight_lacks_a_lag_adds_nothing() {
    let data = table([("y", &[9.0, 1.0, 4.0]), ("w", &[2.0, 1.0, 7.0])]);
    let model = parse("y ~ dnorm(a, 1), a ~ dflat(), weights(y) <- lag(w, 1)", &data);
    assert_near(map(&model, &data).unwrap().coef("a").unwrap(), 2.0, 1e-9);
}
