//! Files of version 1, and saving to a path.

use std::f64::consts::TAU;
use std::fs;
use std::path::PathBuf;

use approx::assert_abs_diff_eq;
use rethinking::ndarray::array;
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use super::{FORMULAS, fit_of};

pub fn committed(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/save").join(name)
}

/// An empty folder.
pub fn folder(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&path);
    fs::create_dir_all(&path).unwrap();
    path
}

/// The file is the conjugate posterior of these rows: its precision is `X'X + I`, with determinant 21.
#[test]
fn opens_a_fit_of_version_1() -> Result<()> {
    let data = Data::from_columns([("x", [1.0, 2.0, 2.0, 3.0]), ("y", [0.5, 1.5, 4.5, 5.5])])?
        .with_column("tree", ["elm", "elm", "oak", "oak"])?;
    let loaded = Fit::load(committed("fit-v1.json"))?;
    let vcov = array![[8.0, -1.0, 3.0], [-1.0, 8.0, -3.0], [3.0, -3.0, 9.0]] / 21.0;
    for fit in [map(loaded.model(), &data)?, loaded.clone()] {
        assert_eq!(fit.names(), ["a[elm]", "a[oak]", "b"]);
        let errors =
            [fit.mode().to_owned() - array![1.0, 3.0, 1.0], (&fit.vcov() - &vcov).into_flat()];
        assert!(errors.iter().flatten().all(|error| error.abs() < 1e-9));
        assert_abs_diff_eq!(fit.log_lik(), -2.0 * TAU.ln() - 2.5, epsilon = 1e-9);
    }
    // At x = 4, mu is a[oak] + 2 b, with variance (8 - 12 + 36) / 21.
    let new = Data::from_columns([("x", [4.0])])?.with_column("tree", ["oak"])?;
    let (mu, sd) = (link(&sample_mvn(&loaded, 40_000, 1)?, "mu", &new)?, (32.0f64 / 21.0).sqrt());
    assert_abs_diff_eq!(mu.mean()?[0], 5.0, epsilon = 5.0 * sd / 200.0);
    assert_abs_diff_eq!(mu.sd()?[0], sd, epsilon = 5.0 * sd / 200.0);
    Ok(())
}

#[test]
fn opens_draws_of_version_1() -> Result<()> {
    let draws = Draws::load(committed("draws-v1.json"))?;
    assert_eq!(draws.names(), ["w[1]", "w[2]", "b", "sigma", "rise"]);
    assert_eq!((draws.chains(), draws.divergences(), draws.tree_depth()), (Some(2), 1, 3));
    assert!(draws.warnings()[0].contains("1 of 8 draws diverged"));
    // The spline is a line from w[1] at 0 to w[2] at 4, and z = 8 is 2 sds above its mean.
    let new = Data::from_columns([("x", [1.0]), ("z", [8.0])])?;
    let mu = array![3.0, 1.0, 4.5, 3.5, 8.0, 4.0, 9.5, 6.5];
    assert_eq!(link(&draws, "mu", &new)?.row(0)?, mu);
    Ok(())
}

#[test]
fn a_file_of_the_wrong_sort_says_what_it_is() {
    let (path, fit) = (folder("sorts").join("file"), fs::read(committed("fit-v1.json")).unwrap());
    let message = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let error = Fit::load(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Format);
        assert!(error.to_string().starts_with(path.to_str().unwrap()));
        error.to_string()
    };
    for length in 0..fit.trim_ascii_end().len() {
        assert!(message(&fit[..length]).contains("truncated"), "{}", message(&fit[..length]));
    }
    let newer = br#"{"format": "rethinking fit", "version": 3, "model": "of another shape"}"#;
    assert!(message(newer).contains("version 3 of the format, which is newer"));
    assert!(message(b"x,y\n1,2\n").contains("not JSON"));
    assert!(message(&fit.repeat(2)).contains("trailing"));
    assert!(message(b"{}").contains("missing field `format`"));
    assert!(message(&fs::read(committed("draws-v1.json")).unwrap()).contains("holds draws"));
    assert!(Draws::load(committed("fit-v1.json")).unwrap_err().to_string().contains("holds a fit"));
    assert_eq!(Fit::load(path.with_file_name("absent")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn readers_see_a_whole_file_while_threads_save() -> Result<()> {
    let (folder, fits) = (folder("threads"), [fit_of(FORMULAS[0]), fit_of(FORMULAS[1])]);
    let path = folder.join("fit.json");
    fits[0].save(&path)?;
    std::thread::scope(|scope| {
        let save = |fit: &Fit| (0..20).for_each(|_| fit.save(&path).unwrap());
        let savers = fits.each_ref().map(|fit| scope.spawn(move || save(fit)));
        while !savers.iter().all(|saver| saver.is_finished()) {
            let loaded = Fit::load(&path).unwrap();
            assert!(fits.iter().any(|fit| fit.mode() == loaded.mode()));
        }
    });
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fits[0].save(folder.join("absent/fit.json")).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}

#[test]
fn draws_go_to_a_path_as_json_or_csv() -> Result<()> {
    let (folder, fit) = (folder("draws"), fit_of(FORMULAS[2]));
    let draws = Nuts::new().draws(25).run(fit.model(), &super::table(), 1)?;
    let draws = draws.derive("=1+1, \"b\"", col("a[007]") * 1e-300)?;
    draws.save(folder.join("draws.json"))?;
    assert_eq!(Draws::load(folder.join("draws.json"))?.matrix(), draws.matrix());

    let (path, mut bytes) = (folder.join("draws.csv"), Vec::new());
    draws.write_csv(&path)?;
    draws.write_csv(&mut bytes)?;
    assert_eq!(fs::read(&path).unwrap(), bytes);
    assert!(String::from_utf8(bytes).unwrap().lines().last().unwrap().starts_with("4,25,"));
    assert_eq!(Data::read_csv(&path)?.numbers("a[007]")?, draws.get("a[007]")?);
    Ok(())
}

/// This is how serde_json hands numbers over once any crate turns on its `arbitrary_precision`.
#[test]
fn a_bound_may_come_as_its_digits() {
    let mut record: serde_json::Value =
        serde_json::from_str(&fs::read_to_string(committed("fit-v1.json")).unwrap()).unwrap();
    record["model"]["support"][0][0] = serde_json::json!({"$serde_json::private::Number": "-0.5"});
    let fit: Fit = serde_json::from_str(&record.to_string()).unwrap();
    assert_eq!(serde_json::to_value(&fit).unwrap()["model"]["support"][0][0], -0.5);
}
