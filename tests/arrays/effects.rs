//! Correlated effects, correlation matrices and simplexes.

use rethinking::prelude::*;

use crate::*;

/// Twelve groups of eight rows, with correlated intercepts and slopes.
fn slopes() -> Data {
    let [u, v, noise] = [1, 2, 3].map(|seed| normals(96, seed));
    let x = each(96, |i| (i % 8) as f64 / 4.0 - 1.0);
    let y = each(96, |i| 1.0 + u[i / 8] + (0.5 * u[i / 8] + v[i / 8]) * x[i] + 0.4 * noise[i]);
    table([("y", &y), ("x", &x), ("g", &each(96, |i| (i / 8 + 1) as f64))])
}

const SHARED: &str = "y ~ dnorm(mu, s), c(a, b, s) ~ dflat(), vector[2]: tau ~ dexp(1)";

#[test]
fn each_spelling_of_varying_slopes_has_the_same_marginal_mode() {
    let spellings = [
        "mu <- a + u[g] + (b + v[g]) * x, c(u, v)[g] ~ multi_normal(0, Rho, tau), Rho ~ lkj_corr(1)",
        "mu <- w[g, 1] + w[g, 2] * x, vector[2]: w[g] ~ multi_normal(c(a, b), Rho, tau)
         Rho ~ lkj_corr(1)",
        "mu <- a + w[g, 1] + (b + w[g, 2]) * x, matrix[g, 2]: w <- compose_noncentered(tau, L, z)
         matrix[2, g]: z ~ dnorm(0, 1), cholesky_factor_corr[2]: L ~ lkj_corr_cholesky(1)
         gq> Rho <<- Chol_to_Corr(L)",
    ];
    let fits = spellings.map(|text| fit(&format!("{SHARED}, {text}"), &slopes()));
    // The design is balanced, so the mean line is that of least squares.
    let data = slopes();
    let (x, y) = (data.numbers("x").unwrap(), data.numbers("y").unwrap());
    let centred = &x - x.mean().unwrap();
    assert_near(fits[0].coef("b").unwrap(), centred.dot(&y) / centred.dot(&centred), 1e-5);
    for other in &fits[1..] {
        for name in ["a", "b", "s", "tau[1]", "tau[2]", "Rho[1,2]", "Rho[2,1]"] {
            assert_near(other.coef(name).unwrap(), fits[0].coef(name).unwrap(), 1e-4);
            assert_near(other.sd(name).unwrap(), fits[0].sd(name).unwrap(), 1e-3);
        }
    }
}

#[test]
fn a_new_group_draws_its_effects_jointly() {
    let text = "y ~ dnorm(mu, 1), mu <- u[g] + v[g] * x, c(u, v)[g] ~ multi_normal(0, S)";
    let covariance = rethinking::ndarray::array![[1.0, -1.2], [-1.2, 4.0]];
    let data = slopes().with_array("S", &covariance).unwrap();
    let prior = reloaded(&sample_prior(&parse(text, &data), &data, 20_000, 1).unwrap());
    let new = table([("x", &[0.0, 1.0, -1.0]), ("g", &[99.0; 3])]);
    let mu = Link::new().new_groups(1).grouping("g").prepare(&prior, "mu").unwrap();
    let sds = mu.predict(&new).unwrap().sd().unwrap();
    for (sd, variance) in sds.into_iter().zip([1.0, 2.6, 7.4]) {
        assert_near(sd / f64::sqrt(variance), 1.0, Z / 200.0);
    }
}

#[test]
fn every_lkj_correlation_has_the_known_variance() {
    let none = Data::with_rows(1);
    let model = parse("corr_matrix[4]: R ~ lkj_corr(2)", &none);
    for post in [nuts(&model, &none, 1).unwrap(), sample_prior(&model, &none, 4000, 1).unwrap()] {
        assert!(post.is_converged());
        assert_eq!(post.array("R").unwrap().shape(), [4000, 4, 4]);
        assert!(post.get("R[3,3]").unwrap().iter().all(|&one| one == 1.0));
        for name in ["R[1,2]", "R[4,2]", "R[3,4]"] {
            // 1 / (2 eta + K - 1)
            assert_mean(&post.derive("square", col(name).pow(2)).unwrap(), "square", 1.0 / 7.0);
        }
    }
}

#[test]
fn a_dirichlet_is_conjugate_to_categories() {
    let data = table([("y", &[1.0, 1.0, 1.0, 2.0, 4.0, 4.0, 3.0, 1.0])]);
    let text = "y ~ dcategorical(p), simplex[4]: p ~ dirichlet(c(2, 3, 2, 1))";
    let (mode, post) = (fit(text, &data), reloaded(&sample(text, &data)));
    for (k, alpha) in [6.0, 4.0, 3.0, 3.0].into_iter().enumerate() {
        let name = format!("p[{}]", k + 1);
        let p = (alpha - 1.0) / 12.0;
        assert_near(mode.coef(&name).unwrap(), p, 1e-7);
        assert_near(mode.sd(&name).unwrap(), (p * (1.0 - p) / 12.0).sqrt(), 1e-6);
        assert_mean(&post, &name, alpha / 16.0);
    }
}

#[test]
fn joint_outcomes_have_the_sample_correlations_as_their_mode() {
    let [a, b, c] = [4, 5, 6].map(|seed| normals(30, seed));
    let columns = [a.clone(), each(30, |i| a[i] + b[i]), each(30, |i| b[i] - c[i])];
    let data = table([("A", &columns[0]), ("B", &columns[1]), ("C", &columns[2])]);
    let text = "c(A, B, C) ~ multi_normal(0, Rho, s), Rho ~ lkj_corr(1), s ~ dflat()";
    let mode = fit(text, &data);
    let dot = |j: usize, k: usize| (0..30).map(|i| columns[j][i] * columns[k][i]).sum::<f64>();
    for (j, k) in [(0, 1), (0, 2), (1, 2)] {
        let found = mode.coef(format!("Rho[{},{}]", j + 1, k + 1)).unwrap();
        assert_near(found, dot(j, k) / (dot(j, j) * dot(k, k)).sqrt(), 1e-7);
    }
    let post = sample_mvn(&mode, 5, 1).unwrap();
    let total = |name: &str| log_lik(&post, name, &data).unwrap().matrix().unwrap().sum();
    assert_near(total("c(A, B, C)"), total("A") + total("B") + total("C"), 1e-9);
    assert!(waic(&post, &data).is_ok());
    let rows = |depth| precis(&mode, 0.89).unwrap().depth(depth).rows().len();
    assert_eq!([1, 2, 3].map(rows), [0, 3, 12]);
}

#[test]
fn effects_of_two_columns_are_the_means_of_their_cells() {
    let data =
        table([("y", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), ("h", &[7.0, 8.0, 9.0, 7.0, 8.0, 9.0])]);
    let data = data.with_column("g", ["elm", "elm", "elm", "oak", "oak", "oak"]).unwrap();
    let mode = fit("y ~ dnorm(a[g, h], 1), a[g, h] ~ dflat()", &data);
    assert_near(mode.coef("a[elm,9]").unwrap(), 3.0, 1e-9);
    assert_near(mode.coef("a[oak,7]").unwrap(), 4.0, 1e-9);
}

#[test]
fn each_line_of_stans_data_takes_the_rows_of_its_own_name() {
    let json =
        r#"{"y": [1, 3, 5, 7, 9], "g": [1, 1, 2, 2, 3], "J": 3, "u": [2, 6, 6], "w": [1, 1, 2]}"#;
    let data = Data::from_json(json.as_bytes()).unwrap();
    let text = "y ~ dnorm(a[g], 1), u ~ dnorm(a, 1), vector[J]: a ~ dnorm(m[w], 1e4)
                vector[2]: m ~ dnorm(0, 1)";
    let mode = fit(text, &data);
    assert_near(mode.coef("a[2]").unwrap(), 6.0, 1e-6);
    assert_near(mode.coef("a[3]").unwrap(), 7.5, 1e-6);
}

#[test]
fn an_outcome_about_groups_counts_once_for_each() {
    let counties = table([("g", &[1.0, 2.0]), ("u", &[1.0, 4.0])]);
    let data = table([("g", &[1.0, 1.0, 1.0, 2.0])]).with_groups("g", &counties).unwrap();
    assert_near(fit("u ~ dnorm(m, 1), m ~ dflat()", &data).coef("m").unwrap(), 2.5, 1e-9);
}
