//! Hidden Markov chains, held against the sum over every path.

use rethinking::prelude::*;

use crate::common::*;

const Y: [f64; 7] = [0.2, -0.4, 2.9, 1.4, 3.3, 0.1, 1.8];

/// Every path of `states` states through `rows` rows.
fn paths(states: usize, rows: usize) -> impl Iterator<Item = Vec<usize>> {
    let path = move |number: usize| {
        (0..rows).map(|row| number / states.pow(row as u32) % states).collect()
    };
    (0..states.pow(rows as u32)).map(path)
}

/// The density of `y` along a `path`, if states stay with chance `stay` and the second has mean `b`.
fn along(path: &[usize], y: &[f64], b: f64, stay: f64) -> f64 {
    let step = |pair: &[usize]| if pair[0] == pair[1] { stay } else { 1.0 - stay };
    let emission = |(&y, &state): (&f64, &usize)| ln_normal(y, b * state as f64, 1.0).exp();
    [0.25, 0.75][path[0]]
        * path.windows(2).map(step).product::<f64>()
        * y.iter().zip(path).map(emission).product::<f64>()
}

fn marginal(y: &[f64], b: f64, stay: f64) -> f64 {
    paths(2, y.len()).map(|path| along(&path, y, b, stay)).sum()
}

fn chain(by: &str) -> String {
    format!(
        "y ~ dnorm(b * (z - 1), 1)
         z ~ markov(c(1, 3), c(stay, 1 - stay), c(1 - stay, stay){by})"
    )
}

fn flat(by: &str) -> String {
    chain(by) + "\nb ~ dflat(), stay ~ dunif(0, 1)"
}

/// Draws that are all but one point: `b` is 3 and `stay` is 0.8.
fn known(data: &Data) -> Draws {
    post(&(chain("") + "\nb ~ dnorm(3, 1e-7), stay ~ dnorm(0.8, 1e-7)"), data)
}

#[test]
fn the_forward_algorithm_sums_every_path() {
    assert_density(&flat(""), &table([("y", &Y)]), &[2.5, 0.7], 1e-12, |p| {
        marginal(&Y, p[0], p[1]).ln()
    });
    let g = [1.0, 2.0, 1.0, 1.0, 2.0, 3.0, 2.0];
    assert_density(&flat(", by = g"), &table([("y", &Y), ("g", &g)]), &[2.5, 0.7], 1e-12, |p| {
        [&[Y[0], Y[2], Y[3]][..], &[Y[1], Y[4], Y[6]], &[Y[5]]]
            .iter()
            .map(|y| marginal(y, p[0], p[1]).ln())
            .sum()
    });
}

#[test]
fn known_states_rule_out_the_other_paths() {
    for z in [[None, Some(1), None, None, Some(1), None, Some(2)], [1, 1, 2, 2, 1, 2, 2].map(Some)]
    {
        let data = table([("y", &Y)]).with_column("z", z).unwrap();
        assert_density(&flat(""), &data, &[2.5, 0.7], 1e-12, |p| {
            let is_allowed = |path: &Vec<usize>| {
                path.iter().zip(z).all(|(&own, z)| z.is_none_or(|z| z == own as i32 + 1))
            };
            paths(2, 7)
                .filter(is_allowed)
                .map(|path| along(&path, &Y, p[0], p[1]))
                .sum::<f64>()
                .ln()
        });
    }
}

#[test]
fn three_states_with_chances_by_row_and_a_lagged_outcome() {
    let x = normals(6, 1);
    let text = "y ~ dnorm(mu[z] + rho * lag(y, 1), 1)
                z ~ markov(c(1, 0, 0), softmax(0, k * x, 0), c(0, 1, 1), c(1, 0, 2))
                mu[z] ~ dflat(), c(rho, k) ~ dflat()";
    assert_density(
        text,
        &table([("x", &x), ("y", &Y[..6])]),
        &[0.1, 1.5, 3.0, 0.3, 0.8],
        1e-12,
        |p| {
            let step = |path: &[usize], t: usize| {
                let chances = [[1.0, (p[4] * x[t]).exp(), 1.0], [0.0, 1.0, 1.0], [1.0, 0.0, 2.0]]
                    [path[t - 1]];
                chances[path[t]] / chances.iter().sum::<f64>()
                    * ln_normal(Y[t], p[path[t]] + p[3] * Y[t - 1], 1.0).exp()
            };
            let each = paths(3, 6)
                .filter(|path| path[0] == 0)
                .map(|path| (1..6).map(|t| step(&path, t)).product::<f64>());
            each.sum::<f64>().ln()
        },
    );
}

#[test]
fn far_outcomes_and_long_chains_do_not_underflow() {
    let y = [1000.0; 3000];
    let text = "y ~ dnorm(b * z, 1), z ~ markov(c(1, 0), c(1, 0), c(0, 1)), b ~ dflat()";
    assert_density(text, &table([("y", &y)]), &[400.0], 1e-12, |p| {
        3000.0 * ln_normal(1000.0, p[0], 1.0)
    });
}

#[test]
fn smoothed_chances_are_those_of_the_paths() {
    let chances = state_probabilities(&known(&table([("y", &Y)])), "z").unwrap();
    for ((row, state), &chance) in chances.indexed_iter() {
        let through: f64 = paths(2, 7)
            .filter(|path| path[row] == state)
            .map(|path| along(&path, &Y, 3.0, 0.8))
            .sum();
        assert_near(chance, through / marginal(&Y, 3.0, 0.8), 1e-6);
    }
}

#[test]
fn forecasts_and_scores_start_from_the_filtered_state() {
    let past = table([("y", &Y[..4])]);
    let draws = known(&past);
    let scores = log_lik(&draws, "y", &table([("y", &Y[4..])])).unwrap().held_out().unwrap();
    for (&score, row) in scores.pointwise_elpd().iter().zip(4..) {
        assert_near(
            score,
            (marginal(&Y[..=row], 3.0, 0.8) / marginal(&Y[..row], 3.0, 0.8)).ln(),
            1e-6,
        );
    }
    assert!(psis(&draws, &past).unwrap_err().to_string().contains("`Cv::ahead`"));

    let last: f64 =
        paths(2, 4).filter(|path| path[3] == 1).map(|path| along(&path, &Y[..4], 3.0, 0.8)).sum();
    let next = 0.2 + 0.6 * last / marginal(&Y[..4], 3.0, 0.8);
    let error = 0.5 / 4000_f64.sqrt();
    let states = sim(&draws, "z", &Data::with_rows(2), 1).unwrap();
    assert_near(states.mean().unwrap()[0] - 1.0, next, Z * error);
    assert_near(states.difference(1, 0).unwrap().abs().mean().unwrap(), 0.2, Z * error);
    let outcomes = sim(&draws, "y", &Data::with_rows(2), 1).unwrap();
    assert_near(outcomes.mean().unwrap()[1], 3.0 * (0.2 + 0.6 * next), 4.0 * Z * error);
}

#[test]
fn the_builder_says_the_same() {
    let mut m = Model::builder();
    let b = m.param("b", Flat::new());
    let stay = m.param("stay", Uniform::new(0, 1));
    m.observe("y", Normal::new(b * (col("z") - 1), 1));
    m.observe(
        "z",
        Markov::new([1, 3], [[Expr::from(stay), 1 - stay], [1 - stay, stay.into()]]).by("g"),
    );
    assert_eq!(m.build().unwrap(), parse(&flat(", by = g"), &table([("y", &Y), ("g", &Y)])));
}

#[cfg(feature = "serde")]
#[test]
fn saved_draws_know_their_states() {
    let draws = known(&table([("y", &Y)]));
    let loaded: Draws = serde_json::from_str(&serde_json::to_string(&draws).unwrap()).unwrap();
    assert_eq!(
        state_probabilities(&loaded, "z").unwrap(),
        state_probabilities(&draws, "z").unwrap()
    );
}

#[test]
fn each_fault_is_named() {
    let data = table([("y", &Y)]);
    let two = "markov(c(1, 1), c(1, 1), c(1, 1))";
    for (lines, expected) in [
        ("m <- b * z, z ~ markov(c(1, 1), c(1, 1))".to_owned(), "at least 2 states"),
        ("m <- b * z, z ~ markov(c(1, 1), c(1, 1, 1), c(1))".to_owned(), "2 chances"),
        ("m <- b * z, z ~ markov(0.5, c(1, 1), c(1, 1))".to_owned(), "2 chances"),
        ("m <- b * z, z ~ markov(c(1, -1), c(1, 1), c(1, 1))".to_owned(), "-1"),
        (format!("m <- b * z, z ~ {two} T[1, 1]"), "`truncated`"),
        (format!("m <- b * lag(z), z ~ {two}"), "its own row"),
        (format!("m <- ode(b * z, y, 0), z ~ {two}"), "its own row"),
        (format!("m <- b * z * w, z ~ {two}, w ~ {two}"), "one chain"),
        (format!("m <- b * a, a ~ dnorm(z, 1), z ~ {two}"), "the prior of `a`"),
    ] {
        let text = format!("y ~ dnorm(m, 1)\n{lines}\nb ~ dnorm(0, 1)");
        let error = Model::parse(&text, &data).and_then(|model| map(&model, &data)).unwrap_err();
        assert!(error.to_string().contains(expected), "{lines}: {error}");
    }
}

#[test]
fn a_gap_in_an_outcome_is_a_step_with_nothing_seen() {
    let data = table([("y", &[0.2, f64::NAN, 2.9])]);
    // Two steps stay in a state if both do or neither does.
    let two_steps = |stay: f64| stay * stay + (1.0 - stay) * (1.0 - stay);
    assert_density(&flat(""), &data, &[2.5, 0.7], 1e-12, |p| {
        marginal(&[0.2, 2.9], p[0], two_steps(p[1])).ln()
    });

    let post = known(&data);
    let rows = log_lik(&post, "y", &data).unwrap().matrix().unwrap();
    assert_near(rows[[0, 1]], 0.0, 1e-12);
    assert_near(rows.row(0).sum(), marginal(&[0.2, 2.9], 3.0, two_steps(0.8)).ln(), 1e-5);
    let chances = state_probabilities(&post, "z").unwrap();
    let next = sim(&post, "y", &Data::with_rows(1), 1).unwrap().mean().unwrap()[0];
    assert_near(next, 3.0 * (0.2 + 0.6 * chances[[2, 1]]), 0.15);

    let counts = table([("y", &[1.0, f64::NAN, 0.0])]);
    let text = "y ~ dpois(b * z), z ~ markov(c(1, 0), c(0, 1), c(1, 0)), b ~ dflat()";
    assert_density(text, &counts, &[2.0], 1e-12, |p| p[0].ln() - 2.0 * p[0]);
}

/// Few states and many take different routes, and the chain is long enough to be rescaled.
#[test]
fn long_chains_of_any_size_match_the_plain_algorithm() {
    let y: Vec<f64> = autoregression(300, 0.9, 9).iter().map(|y| 3.0 + y).collect();
    let g: Vec<f64> = (0..300).map(|row| f64::from(row % 7 < 3)).collect();
    let data = table([("y", &y), ("g", &g)]);
    for n in 2..=5 {
        let list = |own| (0..n).map(|j| if j == own { "stay" } else { "1" }).collect::<Vec<_>>();
        let lists: Vec<_> = (0..n).map(|i| format!("c({})", list(i).join(", "))).collect();
        let chain = format!("markov({}, {}, by = g)", lists[0], lists.join(", "));
        let text = format!("y ~ dnorm(b * z, 0.3), z ~ {chain}, c(b, stay) ~ dflat()");
        assert_density(&text, &data, &[0.9, 6.0], 1e-12, |p| {
            let chance = |i, j| if i == j { p[1] } else { 1.0 } / (p[1] + n as f64 - 1.0);
            let mut known = [(); 2].map(|()| Vec::from_iter((0..n).map(|i| f64::from(i == 0))));
            let mut total = 0.0;
            for (&y, &g) in y.iter().zip(&g) {
                let own = &mut known[g as usize];
                let joint = |j: usize| {
                    let prior: f64 = (0..n).map(|i| own[i] * chance(i, j)).sum();
                    prior * ln_normal(y, p[0] * (j + 1) as f64, 0.3).exp()
                };
                let joint: Vec<f64> = (0..n).map(joint).collect();
                let sum: f64 = joint.iter().sum();
                total += sum.ln();
                *own = joint.iter().map(|part| part / sum).collect();
            }
            total
        });
    }
}

/// Far from the data, the second state is never entered, and only its prior holds it.
#[test]
fn no_state_is_left_where_it_explains_nothing() {
    let noise = normals(800, 10);
    let is_second = |row: usize| row % 100 >= 80;
    let wait = |row: usize, rates: [f64; 2], from: usize| {
        let z = &noise[from + 2 * (row % 200)..];
        (z[0] * z[0] + z[1] * z[1]) / 2.0 / rates[usize::from(is_second(row))]
    };
    let u: Vec<f64> = (0..400).map(|row| wait(row, [1.8, 7.0], 0)).collect();
    let v: Vec<f64> = (0..400).map(|row| wait(row, [0.003, 0.008], 400)).collect();
    let data = table([("u", &u), ("v", &v)]);
    let text = "u ~ dexp(phi[z]), v ~ dexp(lambda[z])
                z ~ markov(c(0.5, 0.5), from1, from2)
                simplex[2]: from1 ~ dirichlet(c(4, 2))
                simplex[2]: from2 ~ dirichlet(c(2, 4))
                ordered[2]: phi ~ dnorm(c(0, 3), 1)
                ordered[2]: lambda ~ dnorm(c(0, 3), 1)";
    let fit = map(&parse(text, &data), &data).unwrap();
    assert_near(fit.coef("lambda[2]").unwrap(), 0.008, 0.003);
}

#[test]
fn one_series_of_a_chain_is_forecast_beside_a_lag_that_runs_through_them_all() {
    let g = [1.0, 2.0, 1.0, 2.0, 1.0, 2.0, 2.0];
    let data = table([("y", &Y), ("g", &g), ("x", &[0.0; 7])]);
    let priors = "\nb ~ dnorm(3, 1e-7), stay ~ dnorm(0.8, 1e-7)";
    let plain = chain(", by = g") + priors;
    let lagged = plain.replace("b * (z - 1)", "b * (z - 1) + lag(x, 1, 0)");
    let next = table([("y", &[0.7]), ("g", &[1.0]), ("x", &[0.0])]);
    let [got, want] = [lagged, plain]
        .map(|text| log_lik(&post(&text, &data), "y", &next).unwrap().matrix().unwrap()[[0, 0]]);
    assert_near(got, want, 1e-6);
}

/// In the second state the excursion is 1,500 nats the likelier, and the rows after it 5,000 less so.
#[test]
fn a_state_that_falls_far_behind_a_change_point_comes_back() {
    let level = |row: usize| if (15..25).contains(&row) { 20.0 } else { 0.0 };
    let y: Vec<f64> = normals(125, 3).iter().enumerate().map(|(row, z)| level(row) + z).collect();
    let data = table([("y", &y)]);
    // The sum over the number of rows before the change.
    let exact = |b: f64, stay: f64| {
        let path = |before: usize| {
            let mean = |row: usize| if row < before { 0.0 } else { b };
            let rows: f64 = (0..y.len()).map(|row| ln_normal(y[row], mean(row), 1.0)).sum();
            let change = if before < y.len() { (1.0 - stay).ln() } else { 0.0 };
            rows + (before - 1) as f64 * stay.ln() + change
        };
        let logs: Vec<f64> = (1..=y.len()).map(path).collect();
        let best = logs.iter().copied().fold(f64::MIN, f64::max);
        best + logs.iter().map(|log| (log - best).exp()).sum::<f64>().ln()
    };
    let text = "y ~ dnorm(b * (z - 1), 1), z ~ markov(c(1, 0), c(stay, 1 - stay), c(0, 1))";
    for b in [10.0, 0.5] {
        let flat = format!("{text}, b ~ dflat(), stay ~ dunif(0, 1)");
        assert_density(&flat, &data, &[b, 0.9], 1e-12, |p| exact(p[0], p[1]));
    }
    let draws = post(&format!("{text}, b ~ dnorm(10, 1e-9), stay ~ dnorm(0.9, 1e-9)"), &data);
    let one_step_ahead = log_lik(&draws, "y", &data).unwrap().matrix().unwrap();
    assert_near(one_step_ahead.row(0).sum(), exact(10.0, 0.9), 1e-4);
}

#[test]
fn a_chain_with_an_impossible_move_sums_every_path_in_each_series() {
    let g = [1.0, 2.0, 1.0, 1.0, 2.0, 3.0, 2.0];
    let text = "y ~ dnorm(b * (z - 1), 1)
        z ~ markov(c(first, 1 - first), c(stay / g, 1 - stay / g), c(1, 0), by = g)
        b ~ dflat(), c(stay, first) ~ dunif(0, 1)";
    assert_density(text, &table([("y", &Y), ("g", &g)]), &[2.5, 0.7, 0.4], 1e-12, |p| {
        let series = [&[Y[0], Y[2], Y[3]][..], &[Y[1], Y[4], Y[6]], &[Y[5]]];
        let sum = |(y, g): (&[f64], f64)| {
            let moves = [[p[1] / g, 1.0 - p[1] / g], [1.0, 0.0]];
            let along = |path: Vec<usize>| {
                let emission = |row: usize| ln_normal(y[row], p[0] * path[row] as f64, 1.0).exp();
                [p[2], 1.0 - p[2]][path[0]]
                    * path.windows(2).map(|pair| moves[pair[0]][pair[1]]).product::<f64>()
                    * (0..y.len()).map(emission).product::<f64>()
            };
            paths(2, y.len()).map(along).sum::<f64>().ln()
        };
        series.into_iter().zip([1.0, 2.0, 3.0]).map(sum).sum()
    });
}

#[test]
fn the_probability_of_a_further_state_follows_the_chain() {
    let draws = known(&table([("y", &[0.0, 30.0])]));
    let second = probability(&draws, "z", 2, &Data::with_rows(1)).unwrap().mean().unwrap();
    assert_near(second[0], 0.8, 1e-6);
}

#[test]
fn a_known_state_is_used_in_its_own_row() {
    let (y, z) = ([0.01, 3.3, 7.02, 1.1], [1.0, 2.0, 2.0, 2.0]);
    let data = table([("y", &y), ("z", &z)]);
    let post = known(&data);
    let scores = log_lik(&post, "y", &data).unwrap().matrix().unwrap();
    let means = expected(&post, "y", &data).unwrap().mean().unwrap();
    for row in 0..4 {
        let mean = 3.0 * (z[row] - 1.0);
        assert_near(scores[[0, row]], ln_normal(y[row], mean, 1.0), 1e-4);
        assert_near(means[row], mean, 1e-4);
    }
}
