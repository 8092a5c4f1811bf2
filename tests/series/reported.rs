//! Series that are reported with the draws.

use rethinking::prelude::*;

use crate::common::*;

#[test]
fn a_recursion_is_reported_for_each_row() {
    let y = autoregression(12, 0.5, 1);
    let data = table([("y", &y)]).with_column("g", ["a", "b"].repeat(6)).unwrap();
    let text = "y ~ dnorm(level, 1)
                transpars> level <- lag(w * y + (1 - w) * level, 1, 3, by = g)
                w ~ dbeta(9, 9)";
    let plain = |w: f64| w * y[3] + (1.0 - w) * (w * y[1] + (1.0 - w) * 3.0);
    let fit = map(&parse(text, &data), &data).unwrap();
    let w = fit.coef("w").unwrap();
    let slope = (plain(w + 1e-5) - plain(w - 1e-5)) / 2e-5;
    assert_near(fit.coef("level[6]").unwrap(), plain(w), 1e-12);
    assert_near(fit.sd("level[6]").unwrap(), slope.abs() * fit.sd("w").unwrap(), 1e-8);

    let draws = Nuts::new().draws(20).run(fit.model(), &data, 1).unwrap();
    #[cfg(feature = "serde")]
    let draws: Draws = serde_json::from_str(&serde_json::to_string(&draws).unwrap()).unwrap();
    let linked = link(&draws, "level", &data).unwrap().row(5).unwrap();
    for (k, &w) in draws.get("w").unwrap().iter().enumerate() {
        assert_near(draws.get("level[6]").unwrap()[k], plain(w), 1e-12);
        assert_near(linked[k], plain(w), 1e-12);
    }
}

#[test]
fn a_solution_is_reported_with_or_without_outcomes() {
    let times = table([("t", &[2.0, 0.5, 1.0])]);
    let data = times.with_column("y", [0.3, 1.2, 0.8]).unwrap();
    let model = parse("y ~ dnorm(x, 0.1), transpars> x <- ode(-k * x, t, 2), k ~ dexp(1)", &data);
    let posterior = sample_mvn(&map(&model, &data).unwrap(), 20, 1);
    for draws in [posterior.unwrap(), sample_prior(&model, &times, 20, 1).unwrap()] {
        for (k, x) in draws.get("k").unwrap().iter().zip(draws.get("x[1]").unwrap()) {
            assert_near(*x, 2.0 * (-2.0 * k).exp(), 1e-6);
        }
    }
}
