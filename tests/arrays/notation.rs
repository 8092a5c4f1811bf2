//! The notation for arrays: the builder's and the formulas', its errors, and its limits.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rethinking::ErrorKind;
use rethinking::ndarray::array;
use rethinking::prelude::*;

use crate::*;

fn data() -> Data {
    let columns: [(&str, &[f64]); 5] = [
        ("y", &[0.3, 1.1, -0.4, 0.9, 0.2]),
        ("x", &[0.0, 1.0, 2.0, 3.0, 4.0]),
        ("w", &[1.0, f64::NAN, 0.5, 0.1, -1.0]),
        ("g", &[1.0, 1.0, 2.0, 2.0, 3.0]),
        ("h", &[1.0, 2.0, 1.0, 2.0, 1.0]),
    ];
    let distances = array![[0.0, 1.0, 2.0], [1.0, 0.0, 1.5], [2.0, 1.5, 0.0]];
    let data = table(columns).with_array("D", &distances).unwrap().with_scalar("K", 3).unwrap();
    data.with_array("A", &array![[0.0, 1.0], [2.0, 0.0]]).unwrap()
}

const MODELS: [&str; 8] = [
    "y ~ dnorm(u[g] + v[g] * x, 1), c(u, v)[g] ~ multi_normal(c(a, 0), R, s), a ~ dnorm(0, 1), \
     R ~ lkj_corr(2), s ~ dexp(1)",
    "y ~ dnorm(m[g, h], 1), transpars> matrix[g, 2]: m <- compose_noncentered(s, L, z), \
     matrix[2, g]: z ~ dnorm(0, 1), vector[2]: s ~ dexp(1), \
     cholesky_factor_corr[2]: L ~ lkj_corr_cholesky(2), gq> R <<- Chol_to_Corr(L)",
    "y ~ dnorm(sum(d[1:g]), 1), vector[K]: d <<- append_row(0, p), simplex[2]: p ~ dirichlet(2)",
    "y ~ dnorm(k[g], 1), vector[K]: k ~ multi_normal(0, cov_GPL2(D, v, 1, 0.01)), v ~ dexp(1)",
    "y ~ multi_normal(a * x, S), S <- cov_GPL1(dist(x, h), v, 1, 0.1), a ~ dnorm(0, 1), v ~ dexp(1)",
    "y ~ dnorm(b * w + t[i], 1), w ~ dnorm(b, 1), b ~ dnorm(0, 1), t[i] ~ dnorm(0, 1)",
    "M ~ multi_normal(0, R, s), matrix[5, 2]: M <<- append_col(y, merge_missing(w, q)), \
     R ~ lkj_corr(2), s ~ dexp(1)",
    "y ~ dnorm(m[z], 1), z ~ dcategorical(p), ordered[2]: m ~ dnorm(0, 2), p ~ dirichlet(c(2, 2))",
];

#[test]
fn every_kind_of_model_gives_its_prior_and_is_saved() {
    for text in MODELS {
        let prior = reloaded(&sample_prior(&parse(text, &data()), &data(), 50, 1).unwrap());
        assert_eq!(
            sim(&prior, "y", &data(), 1).unwrap().matrix().unwrap().dim(),
            (50, 5),
            "{text}"
        );
    }
}

#[test]
fn no_change_to_a_model_panics_and_what_is_read_prints_back() {
    #[rustfmt::skip]
    const PIECES: [&str; 30] = [
        "", "[", "]", ",", ":", "i", "g", "K", "D", "A", "x", "w", "0", "1", "2", "5", "99", "*", "%*%", "+",
        "t(D)", "c(1, 2)", "[1]", "[g]", "[i]", "[, 1]", "vector[2]:", "gq>", "dist(x)", "sum(x)",
    ];
    let data = data();
    let mut accepted = 0;
    for seed in 0..6000 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let model = MODELS.choose(&mut rng).unwrap();
        let mut words: Vec<&str> =
            model.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        words = words
            .iter()
            .flat_map(|word| <[&str; 2]>::from(word.split_at(word.len() - 1)))
            .collect();
        for _ in 0..rng.random_range(1..3) {
            let names = (0..words.len()).filter(|&at| words[at].starts_with(char::is_alphanumeric));
            let name = *names.collect::<Vec<_>>().choose(&mut rng).unwrap();
            let at = if rng.random() { name } else { rng.random_range(0..words.len()) };
            let to = at + rng.random_range(0..2);
            words.splice(at..to, [*PIECES.choose(&mut rng).unwrap()]);
        }
        let text = words.concat();
        let run = || {
            let Ok(model) = Model::parse(&text, &data) else { return 0 };
            assert_eq!(Model::parse(&model.to_string(), &data).as_ref(), Ok(&model));
            let _ = rethinking::log_density(&model, &data);
            let _ = sample_prior(&model, &data, 4, 1)
                .and_then(|prior| sim(&prior, "y", &data, 1)?.mean());
            1
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        accepted += outcome.unwrap_or_else(|_| panic!("seed {seed}: {text}"));
    }
    assert!(accepted > 200, "{accepted}");
}

#[test]
fn a_wrong_shape_names_both_sides_at_its_line() {
    for (text, words) in [
        (
            "y ~ dnorm(m[1], 1)\nm <<- D * v\nvector[2]: v ~ dnorm(0, 1)",
            ["line 2", "`D` is a 3 x 3 matrix", "`v` is a vector of 2"],
        ),
        (
            "y ~ dnorm(v, 1)\nvector[2]: v ~ dnorm(0, 1)",
            ["line 1", "5 rows", "`v` is a vector of 2"],
        ),
        (
            "y ~ dnorm(k[h], 1)\nvector[2]: k ~ multi_normal(0, D)",
            ["line 2", "`k` has 2 entries", "`D` is a 3 x 3"],
        ),
        (
            "y ~ dnorm(k[h], 1)\nvector[2]: k ~ multi_normal(0, cov_GPL1(A, 1, 1, 0))",
            ["symmetric", "`A[2,1]` is 2", "`A[1,2]` is 1"],
        ),
    ] {
        let error = Model::parse(text, &data()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Shape);
        assert!(words.iter().all(|words| error.to_string().contains(words)), "{error}");
    }
    let error = map(&parse("y ~ dnorm(v[g], 1), vector[2]: v ~ dnorm(0, 1)", &data()), &data())
        .unwrap_err();
    assert!(error.to_string().contains("column `g`, row 5: 3 is not a position from 1 to 2"));
}

#[test]
fn refuses_what_is_past_the_limits() {
    let long = table([("y", &each(5001, |i| i as f64))]).derive("x", col("y")).unwrap();
    for text in [
        "y ~ multi_normal(0, cov_GPL2(dist(x), v, 1, 1)), v ~ dexp(1)",
        "y ~ dnorm(R[1, 2], 1), corr_matrix[31]: R ~ lkj_corr(1)",
        "y ~ dnorm(m[1, 2], 1), matrix[100000, 100000]: m ~ dnorm(0, 1)",
        "y ~ dnorm(p[1], 1), simplex[100000]: p ~ dirichlet(1)",
        "y ~ dnorm(cumsum(v)[9], 1), vector[100000]: v ~ dnorm(0, 1)",
    ] {
        assert_eq!(Model::parse(text, &long).unwrap_err().kind(), ErrorKind::Limit, "{text}");
    }
}

#[test]
fn the_builder_says_what_formulas_do() {
    let mut m = Model::builder();
    let sds = m.param_array("s", 2, Exponential::new(1));
    let factor = m.correlation_factor("L", 2, Lkj::new(2));
    let z = m.param_matrix("z", 2, "g", Normal::new(0, 1));
    let effects = m.report_array("e", factor.scale_rows(sds).dot(z).t());
    let smooth = Covariance::exponential(matrix("D"), sds.at(1), 2).jitter(0.01);
    let k = m.param_over("k", "g", MultiNormal::centered(smooth));
    let truth = m.param_per_row("truth", Normal::new(0, 1));
    let w = m.impute("w", Normal::new(k.at(1), 1));
    m.observe("y", Normal::new(effects.cell("g", 1) + k.at("g") + truth * w, 1));
    let text = "y ~ dnorm(e[g, 1] + k[g] + truth * w, 1)
        transpars> e <<- t(diag_pre_multiply(s, L) %*% z)
        vector[2]: s ~ dexp(1)
        cholesky_factor_corr[2]: L ~ lkj_corr_cholesky(2)
        matrix[2, g]: z ~ dnorm(0, 1)
        vector[g]: k ~ multi_normal(0, cov_GPL1(D, s[1], 2, 0.01))
        truth[i] ~ dnorm(0, 1)";
    let model = m.build().unwrap();
    assert_eq!(model, parse(&format!("w ~ dnorm(k[1], 1)\n{text}"), &data()));
    let prior = sample_prior(&model, &data(), 10, 1).unwrap();
    assert_eq!(prior.array(effects).unwrap().shape(), [10, 3, 2]);
    assert_eq!(prior.axes(z).unwrap(), [vec!["1", "2"], vec!["1", "2", "3"]]);
}

#[test]
fn reads_the_models_in_the_manual() {
    let names = ["wait", "cafe", "afternoon", "storms", "year"];
    let data = Data::from_columns(names.map(|name| (name, [1.0, 2.0, 3.0]))).unwrap();
    let blocks: Vec<_> = include_str!("../../docs/arrays.md").split("```r\n").skip(1).collect();
    assert_eq!(blocks.len(), 2);
    for block in blocks {
        parse(block.split("```").next().unwrap(), &data);
    }
}

#[test]
fn a_constraint_cuts_one_prior_of_several() {
    let text = "ulam(alist(y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 1)), constraints = list(b = 'upper=-1'))";
    let prior = sample_prior(&parse(text, &data()), &data(), 200, 1).unwrap();
    assert_eq!(prior.prob_above("b", -1.0).unwrap(), 0.0);
    assert!(prior.prob_above("a", -1.0).unwrap() > 0.5);
}

#[test]
fn a_derived_quantity_cannot_pass_for_an_entry_of_an_array() {
    let data = table([("g", &[1.0, 2.0]), ("y", &[0.5, 1.0])]);
    let model = Model::parse("y ~ dnorm(a[g], 1), vector[2]: a ~ dnorm(0, 1)", &data).unwrap();
    let post = sample_prior(&model, &data, 10, 1).unwrap();
    let error = post.derive("a[gap]", col("a[1]") - col("a[2]")).unwrap_err();
    assert!(error.to_string().contains("a name of its own"), "{error}");
}

/// With a sum of 0 and unit precisions, each effect is half of its row's distance from their mean.
#[test]
fn a_definition_of_parameters_may_have_a_prior() {
    let data = table([("g", &[1.0, 2.0, 3.0]), ("y", &[1.0, 2.0, 6.0])]);
    let text = "y ~ dnorm(a[g], 1), a[g] ~ dnorm(0, 1), total <- sum(a), total ~ dnorm(0, 1e-4)";
    assert_near(fit(text, &data).coef("a[3]").unwrap(), 1.5, 1e-6);
    let post = sample(text, &data);
    assert_mean(&post, "a[1]", -1.0);
    assert_eq!(psis(&post, &data).unwrap().pointwise_elpd().len(), 3);
    let error = sample_prior(&parse(text, &data), &data, 10, 1).unwrap_err();
    assert!(error.to_string().contains("`total`"), "{error}");

    let centred = "y ~ dnorm(a[g] - mean(a), 1), a[g] ~ dnorm(0, 1)";
    assert_near(fit(centred, &data).coef("a[3]").unwrap(), 1.5, 1e-6);
}

/// Ordered uniforms have the means `k / 4`, and ordered exponentials those of Renyi's sums.
#[test]
fn an_ordered_vector_under_a_bound_is_sampled_with_no_wall() {
    let data = table([("g", &[1.0, 2.0, 3.0]), ("y", &[0.0; 3])]);
    for (prior, means) in [
        ("dunif(0, 1)", [0.25, 0.5, 0.75]),
        ("dlaplace(0, 1) T[, 0]", [-11.0 / 6.0, -5.0 / 6.0, -1.0 / 3.0]),
    ] {
        let post = sample(&format!("y ~ dnorm(p[g], 1e4), ordered[3]: p ~ {prior}"), &data);
        assert_eq!(post.rejections(), 0);
        (0..3).for_each(|k| assert_mean(&post, &format!("p[{}]", k + 1), means[k]));
    }
}

#[test]
fn a_vector_that_is_needed_whole_is_not_read_row_by_row() {
    let data = table([("y", &[1.0, 2.0, 3.0]), ("x", &[0.1, 0.2, 0.4])]);
    let text = "y ~ dcategorical(softmax(b * x)), vector[3]: b ~ dnorm(0, 1)";
    let error = Model::parse(text, &data).unwrap_err();
    assert!(error.to_string().contains("as many entries as the table has rows"), "{error}");
}
