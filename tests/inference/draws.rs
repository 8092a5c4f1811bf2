//! Reading draws, adding to them, their warnings, and the density behind them.

use rethinking::ErrorKind::{InvalidValue, Setting, Shape, Support};
use rethinking::ndarray::{Array1, Axis, Ix2};
use rethinking::prelude::*;
use rethinking::{Result, Warning, WarningKind, log_density};

use crate::common::*;

const GROUPS: &str = "y ~ dnorm(a[g] + b * x, 1), a[g] ~ dnorm(0, 5), b ~ dnorm(0, 5)";

fn kinds(warnings: &[Warning]) -> Vec<WarningKind> {
    warnings.iter().map(Warning::kind).collect()
}

#[test]
fn a_vector_comes_as_an_array_with_a_column_for_each_label() -> Result<()> {
    let post = post(GROUPS, &line(20))?;
    let a = post.array("a")?.into_dimensionality::<Ix2>().unwrap();
    assert_eq!(a.dim(), (10_000, 5));
    for (column, label) in a.axis_iter(Axis(1)).zip(post.labels("a")?) {
        assert_eq!(column, post.get(format!("a[{label}]"))?);
    }
    assert_eq!(post.array("b")?, post.get("b")?.into_dyn());
    Ok(())
}

#[test]
fn an_array_goes_back_into_draws_and_keeps_their_chains() -> Result<()> {
    let data = line(20);
    let post = Nuts::new().draws(20).run(&parse(GROUPS, &data), &data, 1)?;
    let more = post.with_quantity("twice", &(&post.get("b")? * 2.0))?;
    let rhat = |name| more.convergence(name).unwrap().unwrap().rhat();
    assert_eq!(rhat("twice"), rhat("b"));
    assert_eq!(more.typed_warnings(), post.typed_warnings());

    let more = more.with_quantity("copy", &post.array("a")?)?;
    assert_eq!(more.array("copy")?, post.array("a")?);
    assert_eq!(more.get("copy[1]")?, post.get("a[0]")?);
    for taken in ["a", "b", "copy", "twice", ""] {
        refused(more.with_quantity(taken, post.get("b")?), Setting, &["name of its own"]);
    }
    refused(post.with_quantity("short", &[1.0]), Shape, &["[1]", "80 draws"]);
    refused(post.with_quantity("gap", &[f64::NAN; 80]), InvalidValue, &["draw 1", "NaN"]);
    Ok(())
}

#[test]
fn quantiles_are_those_of_r() -> Result<()> {
    let data = line(20);
    let post = sample_mvn(&fit(GROUPS, &data)?, 4, 1)?.with_quantity("v", &[8.0, 1.0, 2.0, 4.0])?;
    assert_eq!(post.median("v")?, 3.0);
    for (prob, want) in [(0.0, 1.0), (0.25, 1.75), (0.9, 6.8), (1.0, 8.0)] {
        near(post.quantile("v", prob)?, want, 1e-12);
    }
    refused(post.quantile("v", 90.0), Setting, &["90"]);
    let b = link(&post, "b", &Data::with_rows(1))?;
    assert_eq!(b.median()?, Array1::from(vec![post.median("b")?]));
    Ok(())
}

#[test]
fn warnings_have_kinds() -> Result<()> {
    let (model, data) = globe(6, 9);
    let short = Nuts::new().draws(10).run(&model, &data, 1)?.typed_warnings();
    assert_eq!(short[0].kind(), WarningKind::NotConverged);
    assert_eq!(short[0].names(), ["p"]);
    let draws = sample_mvn(&map(&model, &data)?, 10_000, 1)?;
    assert!(kinds(&draws.typed_warnings()).contains(&WarningKind::Redrawn));

    let data = table([("y", &[3.9, 4.1])]);
    let mirrored = fit("y ~ dnorm(b^2, 0.1), b ~ dnorm(0, 5)", &data)?;
    assert_eq!(kinds(&mirrored.typed_warnings()), [WarningKind::OtherModes]);
    assert_eq!(mirrored.warnings(), [mirrored.typed_warnings()[0].message()]);
    Ok(())
}

#[test]
fn the_log_density_has_every_constant_and_an_exact_gradient() -> Result<()> {
    let y = [1.0, 2.5, 4.0];
    let data = table([("y", &y)]);
    let model = parse("y ~ dnorm(m, s), m ~ dnorm(0, 2), s ~ dexp(3)", &data);
    let density = log_density(&model, &data)?;
    assert_eq!(density.names(), ["m", "s"]);

    let (m, s) = (0.7, 1.3);
    let total = |term: &dyn Fn(f64) -> f64| y.iter().map(|&y| term(y)).sum::<f64>();
    let priors = ln_normal(m, 0.0, 2.0) + 3f64.ln() - 3.0 * s;
    near(density.value(&[m, s])?, priors + total(&|y| ln_normal(y, m, s)), 1e-12);
    let gradient = density.gradient(&[m, s])?;
    near(gradient[0], total(&|y| (y - m) / (s * s)) - m / 4.0, 1e-12);
    near(gradient[1], total(&|y| (y - m).powi(2) / s.powi(3) - 1.0 / s) - 3.0, 1e-12);

    assert_eq!(density.value(&[m, -1.0])?, f64::NEG_INFINITY);
    refused(density.gradient(&[m, -1.0]), Support, &["density is 0"]);
    refused(density.value(&[m]), Shape, &["2 parameters"]);
    refused(density.value(&[m, f64::NAN]), InvalidValue, &["`s`"]);
    Ok(())
}

#[test]
fn stan_s_layout_has_a_file_for_each_chain_and_numbers_the_entries() -> Result<()> {
    let data = table([("y", &[1.0, 3.0])]).with_column("tree", ["=elm", "oak"])?;
    let post = nuts(&parse("y ~ dnorm(a[tree], 1), a[tree] ~ dnorm(0, 5)", &data), &data, 1)?;
    let oak = post.get("a[oak]")?.to_owned();
    let mut post = post.with_quantity("b.x", &oak)?.with_quantity("b x", &oak)?;
    for (k, name) in ["m[u,1]", "m[u,2]", "m[v,1]", "m[v,2]"].into_iter().enumerate() {
        post = post.with_quantity(name, &(&oak + k as f64))?;
    }
    let folder = tempfile::tempdir().unwrap();
    let files = post.write_stan_csv(folder.path().join("fit.csv"))?;
    assert_eq!(files, [1, 2, 3, 4].map(|k| folder.path().join(format!("fit_{k}.csv"))));
    let last = Data::read_csv(&files[3])?;
    assert_eq!(
        last.names().join(" "),
        "lp__ accept_stat__ stepsize__ treedepth__ n_leapfrog__ divergent__ energy__ \
         a.1 a.2 b_x b_x_2 m.1.1 m.2.1 m.1.2 m.2.2"
    );
    assert_eq!(last.numbers("m.2.1")?.to_vec(), post.get("m[v,1]")?.to_vec()[3000..]);
    assert_eq!(last.numbers("energy__")?[5], post.transitions()[3005].energy);
    assert!(std::fs::read_to_string(&files[0]).unwrap().contains("\n# a.2 is a[oak]\n"));
    Ok(())
}
