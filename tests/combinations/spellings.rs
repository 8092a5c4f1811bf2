//! Combinations that have a second spelling, which must give the same log density.

use rethinking::log_density;
use rethinking::prelude::*;

const TABLE: &str = "\
y,x,gappy,z,answer,g,grade,w
1.2,0.5,0.5,1,yes,1,1,1
3.0,-0.2,NA,NA,NA,2,3,2
-2.1,-1.0,-1.0,0,no,1,2,0
2.8,1.5,2.0,1,yes,2,3,1
-1.0,0.1,NA,NA,NA,1,1,3
0.3,0.2,0.5,1,yes,2,2,1";

fn table() -> Data {
    Data::from_csv(TABLE.as_bytes()).unwrap()
}

/// The log density where the parameters rise in the order of their priors, all between 0 and 1.
#[track_caller]
fn value_of(model: &Model) -> f64 {
    let data = table();
    assert_eq!(&Model::parse(&model.to_string(), &data).unwrap(), model);
    let density = log_density(model, &data).unwrap();
    let count = density.names().len();
    let point: Vec<f64> = (1..=count).map(|k| k as f64 / (count + 1) as f64).collect();
    density.value(&point).unwrap()
}

#[track_caller]
fn assert_same(first: &str, second: &str, rest: &str) {
    let model = |lines: &str| Model::parse(&format!("{lines}\n{rest}"), &table()).unwrap();
    let [got, want] = [value_of(&model(first)), value_of(&model(second))];
    assert!((got - want).abs() < 1e-10, "{first}: {got} is not {want}");
}

#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let data = table();
    let error = Model::parse(text, &data).and_then(|model| log_density(&model, &data)).unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_statistic_of_a_column_with_gaps_is_of_its_known_values() {
    let imputed = "gappy ~ dnorm(0, 1), b ~ dnorm(0, 1)";
    assert_same("y ~ dnorm(b * center(gappy), 1)", "y ~ dnorm(b * (gappy - 0.5), 1)", imputed);
    let summed = "z ~ dbern(0.3), b ~ dnorm(0, 1)";
    assert_same("y ~ dnorm(b * center(z), 1)", "y ~ dnorm(b * (z - 0.75), 1)", summed);
}

#[test]
fn a_summed_column_can_be_compared_with_a_label() {
    assert_same(
        r#"y ~ dnorm(b * (answer == "no"), 1), answer ~ dbern(0.3), levels(answer) <- c("no", "yes")"#,
        "y ~ dnorm(b * (1 - z), 1), z ~ dbern(0.3)",
        "b ~ dnorm(0, 1)",
    );
}

#[test]
fn a_vector_stands_for_a_list_inside_any_wrapper() {
    let cutpoints = "ordered[2]: k ~ dnorm(0, 1)";
    for line in [
        "grade | w > 0 ~ dordlogit(x, LIST)",
        "grade ~ dordlogit(x, LIST) T[1, 3]",
        "grade ~ mixture(0.3, dordlogit(x, LIST), dordlogit(-x, LIST))",
    ] {
        assert_same(&line.replace("LIST", "k"), &line.replace("LIST", "c(k[1], k[2])"), cutpoints);
        let untyped = format!("{}, k ~ dnorm(0, 1)", line.replace("LIST", "k"));
        assert_refused(&untyped, "give its length");
    }
    assert_same(
        "grade ~ zero_inflated(0.1, dcategorical(p))",
        "grade ~ zero_inflated(0.1, dcategorical(c(p[1], p[2], p[3])))",
        "simplex[3]: p ~ dirichlet(2)",
    );
}

#[test]
fn a_mixture_takes_its_shares_from_any_simplex() {
    assert_same(
        "y ~ mixture(p, dnorm(0, 1), dnorm(2, 1))",
        "y ~ mixture(p[1], dnorm(0, 1), dnorm(2, 1))",
        "simplex[2]: p ~ dirichlet(2)",
    );
    let parts = "dnorm(-2, 1), dnorm(0, 1), dnorm(2, 1)";
    assert_same(
        &format!("y ~ mixture(p[g], {parts})"),
        &format!("y ~ mixture(c(p[g, 1], p[g, 2], p[g, 3]), {parts})"),
        "simplex[3]: p[g] ~ dirichlet(2)",
    );
    assert_refused(&format!("y ~ mixture(p[g], {parts}), p[g] ~ dbeta(2, 2)"), "needs 3 shares");
}

#[test]
fn a_bound_on_a_mixture_keeps_the_digits_of_a_small_share() {
    let far = "a ~ dnorm(0, 1)";
    assert_same(
        "grade ~ zero_inflated(0.2, dpois(100 + a)) T[1, 3]",
        "grade ~ dpois(100 + a) T[1, 3]",
        far,
    );
    let mixed = "y ~ mixture(0.5, dnorm(15 + a, 1), dunif(-9 - a, -8)) T[-3, 4]";
    assert_same(mixed, "y ~ dnorm(15 + a, 1) T[-3, 4]", far);
    let slope = |line: &str| {
        let model = Model::parse(&format!("{line}, {far}"), &table()).unwrap();
        log_density(&model, &table()).unwrap().gradient(&[0.5]).unwrap()[0]
    };
    assert!((slope(mixed) - slope("y ~ dnorm(15 + a, 1) T[-3, 4]")).abs() < 1e-9);
}

#[test]
fn cutpoints_inside_a_wrapper_are_kept_in_order() {
    let text = "grade | w > 0 ~ dordlogit(x, c(k1, k2)), c(k1, k2) ~ dnorm(0, 1)";
    let prior = sample_prior(&Model::parse(text, &table()).unwrap(), &table(), 100, 1).unwrap();
    let gaps = &prior.get("k2").unwrap() - &prior.get("k1").unwrap();
    assert!(gaps.iter().all(|&gap| gap > 0.0));
}

#[test]
fn a_simplex_for_each_group_with_a_fixed_prior_is_not_pooled() {
    let text = "grade ~ dcategorical(p[g]), simplex[3]: p[g] ~ dirichlet(2)";
    let fit = map(&Model::parse(text, &table()).unwrap(), &table()).unwrap();
    // The first group has the counts 2, 1 and 0, and the prior adds 1 to each.
    assert!((fit.coef("p[1,2]").unwrap() - 2.0 / 6.0).abs() < 1e-6);
}

#[test]
fn the_columns_of_one_draw_are_not_censored_or_weighted_apart() {
    let joint = "c(y, x) ~ multi_normal(0, Rho, s), Rho ~ lkj_corr(2), s ~ dexp(1)";
    assert_refused(&format!("{joint}, censored(y) <- w == 0"), "only the last");
    assert_refused(&format!("{joint}, weights(y) <- w"), "the same weights");
}

#[test]
fn censoring_and_weights_that_come_with_a_test_hold_in_its_rows() {
    let mut m = Model::builder();
    let a = m.param("a", Normal::new(0, 1));
    let is_first = col("g").equals(1);
    m.observe("y", Normal::new(a, 1).weighted(col("w")).right_censored(1).when(&is_first));
    m.observe("y", Normal::new(a, 2).weighted(2).when(col("g").equals(2)));
    let text = "y | g == 1 ~ custom(w * normal_lccdf(y | a, 1))
                y | g == 2 ~ custom(2 * normal_lpdf(y | a, 2))
                a ~ dnorm(0, 1)";
    let want = value_of(&Model::parse(text, &table()).unwrap());
    assert!((value_of(&m.build().unwrap()) - want).abs() < 1e-10);
}
