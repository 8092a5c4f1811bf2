//! What is refused, and where.

use rethinking::prelude::*;

use crate::common::*;

#[test]
fn each_fault_is_named() {
    let data =
        table([("t", &[1.0, 2.0, 3.0]), ("back", &[1.0, -2.0, 3.0]), ("y", &[0.1, 0.2, 0.4])]);
    let data = data.with_column("month", ["Jan", "Feb", "Mar"]).unwrap();
    for (lines, expected) in [
        ("m <- b * m", "must pass through `lag` or `ode`"),
        ("m <- b * lag(m, 1, m)", "circular"),
        ("m <- b * lag(y, 0)", "positive whole number"),
        ("m <- b * lag(y, 1.5)", "positive whole number"),
        ("m <- b * lag(y, -1)", "positive whole number"),
        ("m <- lag(y, b)", "positive whole number"),
        ("m <- b * lag(y, t)", "positive whole number"),
        ("m <- b * lag(y, 3)", "no row of `y` has all its lags"),
        ("m <- b * lag(y, 1e300)", "no row of `y` has all its lags"),
        ("m <- b * lag(y, 1, by = b)", "`by` that is not a column"),
        ("transpars> m <- b * lag(y, 1)", "no value in the rows that lack a lag"),
        ("transpars> m <- b * z, z ~ markov(c(1, 1), c(1, 1), c(1, 1))", "`z` is summed out"),
        ("m <- b + sum(lag(w, 1, 0)), vector[2]: w ~ dnorm(0, 1)", "no vector of another length"),
        ("m <- b + lag(m, 1)", "nothing to start from"),
        ("m <- x[month], x[month] ~ dnorm(b * lag(x[month]), 1)", "declare their order"),
        ("m <- ode(-b * m, back, 1)", "column `back`, row 2: the time -2 is negative"),
        ("m <- ode(-b * m, t)", "needs its `start`"),
        ("m <- ode(-b * m, 2 * t, 1)", "needs a column of times"),
        ("m <- ode(-b * lag(m, 1, 0), t, 1)", "cannot have a `lag`"),
        ("m <- ode(-b * m, t, ode(b, t, 0))", "in its start"),
        ("m <- ode(-b * m, t, t)", "the time in a start"),
        ("m <- ode(ode(b, back, 0), t, 0)", "another time"),
        ("m <- ode(-b * back * m, t, 1)", "column `back`, row 2: it differs from row 1"),
    ] {
        let text = format!("y ~ dnorm(m, 1)\n{lines}\nb ~ dnorm(0, 1)");
        let error = Model::parse(&text, &data).and_then(|model| map(&model, &data)).unwrap_err();
        assert!(error.to_string().contains(expected), "{lines}: {error}");
    }
}

#[test]
fn the_builder_refuses_an_unknown_name() {
    let mut m = Model::builder();
    let level = m.define("level", lag_from(named("levle"), 1, 0));
    m.observe("y", Normal::new(level, 1));
    assert!(m.build().unwrap_err().to_string().contains("did you mean `level`"));
}

#[test]
fn a_walk_with_no_start_has_no_prior_to_draw_from() {
    let data = table([("t", &[1.0, 2.0, 3.0]), ("y", &[0.1, 0.2, 0.4])]);
    let prior = |lag| {
        let text = format!("y ~ dnorm(x[t], 1), x[t] ~ dnorm({lag}, 1)");
        sample_prior(&parse(&text, &data), &data, 4000, 1)
    };
    assert!(prior("lag(x[t], 1)").unwrap_err().to_string().contains("flat"));
    let last = prior("lag(x[t], 1, 5)").unwrap().get("x[3]").unwrap().to_owned();
    assert_near(last.mean().unwrap(), 5.0, Z * (3.0 / 4000_f64).sqrt());
    assert_near(last.var(1.0), 3.0, Z * 3.0 * (2.0 / 4000_f64).sqrt());
}

#[test]
fn new_times_of_a_walk_must_follow_the_fitted_ones() {
    let data = table([("t", &[1.0, 3.0, 5.0]), ("y", &[0.1, 0.2, 0.4])]);
    let post = post("y ~ dnorm(x[t], 1), x[t] ~ dnorm(lag(x[t], 1), 1)", &data);
    let at = |times: &[f64]| sim(&post, "y", &table([("t", times)]), 1)?.mean();
    assert_eq!(at(&[6.0, 7.0]).unwrap().len(), 2);
    for times in [&[2.0][..], &[7.0, 6.0]] {
        assert!(at(times).unwrap_err().to_string().contains("does not follow"));
    }
}
