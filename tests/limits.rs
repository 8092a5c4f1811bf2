//! A job past a limit is refused before memory is taken for it.

use std::io::{self, Read};

use rethinking::limits::*;
use rethinking::ndarray::{Array1, aview0};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let error = result.err().expect("the job is past a limit");
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// A model with a mean for each of `groups` rows.
fn grouped(groups: usize) -> Result<(Model, Data)> {
    let ids: Vec<usize> = (0..groups).collect();
    let data = Data::from_columns([("g", ids), ("y", vec![1; groups])])?;
    Ok((Model::parse("y ~ dnorm(a[g], 1), a[g] ~ dnorm(0, 1)", &data)?, data))
}

fn one_mean(draws: usize) -> Result<Draws> {
    let none = Data::with_rows(1);
    sample_prior(&Model::parse("y ~ dnorm(a, 1), a ~ dnorm(0, 1)", &none)?, &none, draws, 1)
}

/// The other tests again, where most of their jobs would abort if they began, and given a minute.
#[cfg(target_os = "linux")]
#[test]
fn all_are_refused_under_a_cap_of_400_megabytes() -> io::Result<()> {
    let script = r#"ulimit -v 400000 && ulimit -t 60 && exec "$0" --skip cap --test-threads 1"#;
    let output = std::process::Command::new("sh")
        .args(["-c", script])
        .arg(std::env::current_exe()?)
        .envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")])
        .output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(())
}

#[test]
fn rows() -> Result<()> {
    for rows in [ROWS + 1, isize::MAX as usize] {
        let one = aview0(&1.0);
        assert_refused(Data::from_columns([("x", one.broadcast(rows).unwrap())]), "rows");
        assert_refused(Data::from_array(["x"], one.broadcast((rows, 1)).unwrap()), "rows");
        let empty = Data::with_rows(rows);
        assert_refused(empty.derive("x", 1), "rows");
        let model = Model::parse("y ~ dnorm(a, 1), a ~ dnorm(mean(2), 1)", &empty)?;
        assert_refused(sample_prior(&model, &empty, 1, 1), "rows");
        assert_refused(sim(&one_mean(1)?, "y", &empty, 1), "rows");
    }
    Ok(())
}

#[test]
fn csv_files() -> io::Result<()> {
    assert_refused(Data::from_csv("x,".repeat(CSV_COLUMNS).as_bytes()), "columns");
    assert_refused(Data::from_csv(io::repeat(b'x').take(CSV_ROW_BYTES as u64 + 1)), "MiB");
    // Only there is a file sure to take no room for bytes that were never written.
    if cfg!(unix) {
        let name = format!("huge-{}.csv", std::process::id());
        let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::File::create(&path)?.set_len(CSV_BYTES + 1)?;
        let result = Data::read_csv(&path);
        std::fs::remove_file(path)?;
        assert_refused(result, "GiB");
    }
    Ok(())
}

#[test]
fn parameters() -> Result<()> {
    let (_, data) = grouped(1000)?;
    let vectors: Vec<_> = (0..=PARAMETERS / 1000).map(|k| format!("a{k}[g]")).collect();
    let text = format!("y ~ dnorm({}, 1), c({}) ~ dnorm()", vectors.join("+"), vectors.join(","));
    assert_refused(nuts(&Model::parse(&text, &data)?, &data, 1), "parameters");

    let (model, data) = grouped(MAP_PARAMETERS + 1)?;
    assert_refused(map(&model, &data), "parameters in `map`");
    let (n, zero) = (MAP_PARAMETERS + 1, aview0(&0.0));
    let (names, covariance) = ((0..n).map(|k| k.to_string()), zero.broadcast((n, n)).unwrap());
    assert_refused(Mvn::new(names, &Array1::zeros(n), covariance), "dimensions");
    Ok(())
}

#[test]
fn ungrouped_parameters() -> Result<()> {
    for size in [UNGROUPED_PARAMETERS + 1, 1 << 30] {
        let data = Data::from_columns([("x", [0, 1]), ("y", [1, size + 1])])?;
        for text in [
            format!("y ~ dnorm(b[{size}], 1), b ~ dnorm()"),
            format!("y ~ dnorm(bs(x, knots = {size}) %*% b, 1), b ~ dnorm()"),
            "y ~ dordlogit(0, cuts), cuts ~ dnorm()".to_owned(),
        ] {
            assert_refused(Model::parse(&text, &data).and_then(|model| map(&model, &data)), "2000");
        }
    }
    Ok(())
}

#[test]
fn draws_and_draws_times_parameters() -> Result<()> {
    let jobs = [(1, DRAWS + 1), (1, usize::MAX), (100, STORED_VALUES / 100 + 1)];
    for (parameters, draws) in jobs {
        let (model, data) = grouped(parameters)?;
        let fit = map(&model, &data)?;
        let mvn = Mvn::new(fit.names(), fit.mode(), fit.vcov())?;
        assert_refused(sample_mvn(&fit, draws, 1), "draws");
        assert_refused(sample_mvn(&mvn, draws, 1), "draws");
        assert_refused(sample_importance(&fit, draws, 1), "draws");
        assert_refused(sample_prior(&model, &data, draws, 1), "draws");
        assert_refused(Nuts::new().draws(draws.div_ceil(4)).run(&model, &data, 1), "draws");
        assert_refused(Metropolis::new().draws(draws).run(&model, &data, 1), "draws");
    }
    let (model, data) = grouped(1)?;
    assert_refused(sample_grid(&grid(&model, &data)?, DRAWS + 1, 1), "draws");
    assert_refused(Normal::new(0, 1).sample(DRAWS + 1, 1), "draws");
    assert_refused(Nuts::new().warmup(usize::MAX).run(&model, &data, 1), "warm-up");
    Ok(())
}

#[test]
fn draws_times_rows() -> Result<()> {
    let draws = one_mean(100_000)?;
    let data = Data::from_columns([("y", vec![0.0; STORED_VALUES / 100_000 + 1])])?;
    assert_refused(sim(&draws, "y", &data, 1)?.matrix(), "draws times rows");
    assert_refused(log_lik(&draws, "y", &data)?.matrix(), "draws times rows");

    let data = Data::from_columns([("y", vec![0.0; (DRAWS_TIMES_ROWS / 100_000) as usize + 1])])?;
    assert_refused(link(&draws, "a", &data), "draws times rows");
    assert_refused(sim(&draws, "y", &data, 1), "draws times rows");
    assert_refused(waic(&draws, &data), "draws times rows");
    assert_refused(psis(&draws, &data), "draws times rows");
    Ok(())
}

#[test]
fn what_a_formula_makes_of_rows_and_draws() -> Result<()> {
    let x: Vec<usize> = (0..=STORED_VALUES / 1000).collect();
    let data = Data::from_columns([("x", &x), ("y", &x)])?;
    let model = Model::parse("y ~ dnorm(bs(x, knots = 998) %*% w, 1), w ~ dnorm()", &data)?;
    assert_refused(map(&model, &data), "rows times spline columns");

    let waves: Vec<_> = (1..=1000).map(|k| format!("sin(x + {k} * a)")).collect();
    let model = Model::parse(&format!("y ~ dnorm({}, 1), a ~ dnorm()", waves.join("+")), &data)?;
    let few = data.sample_rows(2, 1)?;
    let draws = sample_prior(&model, &few, STORED_VALUES / 1000, 1)?;
    assert_refused(sim(&draws, "y", &few, 1), "draws times the parts of the formula");
    Ok(())
}

#[test]
fn grid_points() -> Result<()> {
    let (model, data) = grouped(2)?;
    for points in [GRID_POINTS.isqrt() + 1, usize::MAX] {
        let settings = Grid::new().axis("a[0]", -5.0, 5.0, points).axis("a[1]", -5.0, 5.0, points);
        assert_refused(settings.run(&model, &data), "points in the grid");
    }
    for parameters in [7, 1000] {
        let (model, data) = grouped(parameters)?;
        assert_refused(grid(&model, &data), "points in the grid");
    }
    Ok(())
}

#[test]
fn formulas() {
    let parse = |mean: String| {
        Model::parse(&format!("y ~ dnorm({mean}, 1), a ~ dnorm()"), &Data::with_rows(1))
    };
    assert_refused(parse(format!("a{}", " ".repeat(FORMULA_BYTES))), "bytes");
    assert_refused(parse(format!("a{}", "+1".repeat(FORMULA_TERMS / 2))), "terms");
    assert_refused(
        parse(format!("{}a{}", "(".repeat(NESTING + 1), ")".repeat(NESTING + 1))),
        "100",
    );

    let built = |steps: usize, step: fn(&Expr) -> Expr| {
        let mut m = Model::builder();
        let a = Expr::from(m.param("a", Normal::new(0, 1)));
        m.observe("y", Normal::new((0..steps).fold(a, |mean, _| step(&mean)), 1));
        m.build()
    };
    assert_refused(built(64, |mean| mean + mean), "terms");
    assert_refused(built(NESTING + 1, Expr::sin), "nested");
}
