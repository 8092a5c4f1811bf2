//! Intervals, chain diagnostics and the `precis` table.

mod reference;

use approx::assert_relative_eq;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use reference::assert_matches;
use rethinking::ErrorKind;
use rethinking::data::Data;
use rethinking::ndarray::{Array2, array};
use rethinking::summary::{Interval, convergence, hpdi, pi, precis};

fn ends(interval: rethinking::Result<Interval>) -> [f64; 2] {
    interval.map(|interval| [interval.lower, interval.upper]).unwrap()
}

/// Stationary Gaussian chains of variance 1, with this `correlation` between successive draws.
fn chains(count: usize, length: usize, correlation: f64) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut state: f64 = rng.sample(StandardNormal);
    Array2::from_shape_simple_fn((count, length), || {
        state = correlation * state
            + (1.0 - correlation.powi(2)).sqrt() * rng.sample::<f64, _>(StandardNormal);
        state
    })
}

#[test]
fn summaries_match_coda_and_posterior() {
    assert_summaries(reference::simulated("draws"));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_summaries_match_coda_and_posterior() {
    assert_summaries(reference::shared("draws"));
}

fn assert_summaries((data, answers): (Data, serde_json::Value)) {
    let table = precis(&data, 0.89).unwrap();
    for name in &data.names()[1..] {
        let (values, answers, row) =
            (data.numbers(name).unwrap(), &answers[name], table.row(name).unwrap());
        assert_matches(answers, "mean", &[row.mean()]);
        assert_matches(answers, "sd", &[row.sd()]);
        assert_matches(answers, "pi_89", &ends(Ok(row.interval())));
        assert_matches(answers, "pi_93", &ends(pi(values, 0.93)));
        assert_matches(answers, "hpdi_77", &ends(hpdi(values, 0.77)));
        assert_matches(answers, "hpdi_89", &ends(hpdi(values, 0.89)));
        let report = convergence(values.into_shape_with_order((4, 500)).unwrap()).unwrap();
        assert_matches(answers, "rhat", report.rhat().as_slice());
        assert_matches(answers, "ess_bulk", report.ess_bulk().as_slice());
        assert_matches(answers, "ess_tail", report.ess_tail().as_slice());
        assert_matches(answers, "mcse_mean", report.mcse_mean().as_slice());
        assert_eq!(
            report.is_converged(),
            !["sticky", "shifted", "wider"].contains(&name.as_str()),
            "{name}"
        );
    }
}

#[test]
fn intervals_follow_their_definitions_on_samples_of_every_shape() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let shapes: [fn(f64, f64) -> f64; 8] = [
        |noise, _| noise,
        |noise, _| 1.0 / noise,
        |noise, _| (5.0 * noise).exp(),
        |noise, _| noise.round(),
        |noise, _| noise + 4.0 * noise.signum(),
        |_, index| index,
        |_, index| -index * index,
        |_, index| index % 8.0,
    ];
    for length in [1, 2, 3, 10, 129, 700, 1000, 4001, 20_000] {
        for shape in shapes {
            let values: Vec<_> =
                (0..length).map(|index| shape(rng.sample(StandardNormal), index as f64)).collect();
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            for prob in [1e-9, 0.25, 0.5, 0.93, 1.0 - 1e-16, rng.random_range(0.01..0.99)] {
                let gaps =
                    ((length as f64 * prob).round_ties_even() as usize).max(1).min(length - 1);
                let windows = sorted.windows(gaps + 1).map(|window| [window[0], window[gaps]]);
                let shortest =
                    windows.min_by(|a, b| (a[1] - a[0]).partial_cmp(&(b[1] - b[0])).unwrap());
                assert_eq!(Some(ends(hpdi(&values, prob))), shortest, "{length} values at {prob}");

                for (end, share) in
                    ends(pi(&values, prob)).into_iter().zip([1.0 - prob, 1.0 + prob])
                {
                    let position = (length - 1) as f64 * share / 2.0;
                    let (below, above) =
                        (sorted[position as usize], sorted[position.ceil() as usize]);
                    let expected = below + position.fract() * (above - below);
                    assert_relative_eq!(end, expected, epsilon = 1e-9, max_relative = 1e-9);
                }
            }
        }
    }
}

#[test]
fn intervals_take_any_view_and_any_magnitude() {
    let matrix = array![[1.0, 9.0], [2.0, 9.0], [4.0, 9.0]];
    assert_eq!(ends(pi(matrix.column(0), 0.5)), [1.5, 3.0]);
    assert_eq!(format!("{:.1}", hpdi(matrix.column(0), 0.3).unwrap()), "1.0 to 2.0 (30%)");
    assert_eq!(ends(pi(&[-1.6e308, 1.6e308], 0.5)).map(|end| (end / 1e307).round()), [-8.0, 8.0]);
    assert_eq!(ends(hpdi(&[-1.7e308, -1e308, 1e308, 1.1e308], 0.5)), [-1e308, 1.1e308]);
    assert_eq!(ends(pi(&[0.1; 7], 0.89)), [0.1, 0.1]);
}

#[test]
fn bad_samples_are_refused_by_place() {
    assert_eq!(hpdi(&[0.0; 0], 0.5).unwrap_err().kind(), ErrorKind::Shape);
    for prob in [0.0, 1.0, 89.0, f64::NAN] {
        assert_eq!(pi(&[1.0], prob).unwrap_err().kind(), ErrorKind::Setting);
        assert_eq!(precis(&Data::with_rows(1), prob).unwrap_err().kind(), ErrorKind::Setting);
    }
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut values = chains(2, 50, 0.0);
        values[[1, 6]] = bad;
        let error = hpdi(values.row(1), 0.5).unwrap_err();
        assert_eq!(error.row(), Some(7));
        assert!(error.to_string().starts_with(&format!("value 7 of the sample is {bad}")));
        assert!(convergence(&values).unwrap_err().to_string().starts_with("chain 2, draw 7"));
    }
    for shape in [(0, 10), (500, 3)] {
        assert_eq!(convergence(&Array2::zeros(shape)).unwrap_err().kind(), ErrorKind::Shape);
    }
}

#[test]
fn the_effective_size_of_long_sticky_chains_follows_the_closed_form() {
    // n (1 - r) / (1 + r) is 804, which is estimated with a relative error of about 0.13.
    let report = convergence(&chains(4, 40_001, 0.99)).unwrap();
    assert_relative_eq!(report.ess_bulk().unwrap(), 804.0, max_relative = 0.45);
    assert_relative_eq!(report.mcse_mean().unwrap(), 804_f64.sqrt().recip(), max_relative = 0.25);
}

#[test]
fn diagnostics_do_not_depend_on_scale_or_offset() {
    // Multiples of 2^-20, so that every change below is exact.
    let draws = chains(3, 301, 0.5).mapv(|draw| (draw * 2_f64.powi(20)).round() / 2_f64.powi(20));
    let plain = convergence(&draws).unwrap();
    for (scale, offset) in
        [(2_f64.powi(1021), 0.0), (2_f64.powi(-1000), 0.0), (1.0, 2_f64.powi(31))]
    {
        let moved = convergence(&(&draws * scale + offset)).unwrap();
        assert_eq!((moved.rhat(), moved.ess_bulk()), (plain.rhat(), plain.ess_bulk()));
        assert_relative_eq!(
            moved.mcse_mean().unwrap() / scale,
            plain.mcse_mean().unwrap(),
            max_relative = 1e-4
        );
    }
}

#[test]
fn constant_and_binary_quantities_are_converged() {
    let report = convergence(&Array2::from_elem((4, 100), 0.1)).unwrap();
    assert!(report.is_constant() && report.is_converged());
    assert_eq!((report.rhat(), report.to_string().as_str()), (None, "constant"));
    for cut in [-3.2, -2.0, 0.0, 2.0, 3.2] {
        let report = convergence(&chains(4, 1000, 0.0).mapv(|draw| f64::from(draw > cut))).unwrap();
        assert!(report.is_converged() && !report.is_constant(), "{cut}: {report}");
    }
}

#[test]
fn stuck_chains_are_not_converged() {
    let report = convergence(&Array2::from_shape_fn((2, 1000), |(chain, _)| chain as f64)).unwrap();
    assert_eq!(report.rhat(), Some(f64::INFINITY));
    assert!(report.to_string().contains("not converged"));
    for count in [4, 200] {
        let mut draws = chains(count, 1000, 0.0);
        assert!(convergence(&draws).unwrap().is_converged());
        draws.row_mut(1).fill(0.4);
        assert!(!convergence(&draws).unwrap().is_converged());
    }
}

#[test]
fn hostile_chains_give_no_nan() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..2000 {
        let pool = [0.0, -0.0, 1.0, 5e-324, -1e-200, 1e300, -1e308, 1e308];
        let pool = [(); 3].map(|()| pool[rng.random_range(0..pool.len())]);
        let shape = (rng.random_range(1..4), rng.random_range(4..20));
        let draws = Array2::from_shape_simple_fn(shape, || {
            pool[rng.random_range(0..12_usize).saturating_sub(9)]
        });
        let report = convergence(&draws).unwrap();
        let figures = [report.rhat(), report.ess_bulk(), report.ess_tail(), report.mcse_mean()];
        assert!(figures.into_iter().flatten().all(|figure| figure >= 0.0), "{draws}: {report}");
    }
}

#[test]
fn a_table_of_data_is_aligned_and_says_what_it_leaves_out() {
    let csv = "身長,tiny,who,none\n150,0.001,a,\n160,0.002,b,\nNA,0.003,c,\n";
    let data = Data::from_csv(csv.as_bytes())
        .unwrap()
        .with_column("far", vec![0.0, 1.0, f64::INFINITY])
        .unwrap();
    let table = precis(&data, 0.5).unwrap();
    let lines = [
        "          mean      sd       25%       75%  histogram",
        "身長  155.00    7.07    152.50    157.50    █▁▁▁▁▁▁▁▁▁█",
        "tiny    0.0020  0.0010    0.0015    0.0025  █▁▁▁▁█▁▁▁▁█",
        "",
        "Missing values, of 3 rows, are left out: 1 in `身長`, 3 in `none`.",
        "",
        "Columns with text are not summarised: `who`.",
        "",
        "Columns with no values are not summarised: `none`.",
        "",
        "Columns with an infinite value are not summarised: `far`.",
    ];
    assert_eq!(table.to_string(), lines.join("\n"));
    assert!(table.row("tinny").unwrap_err().to_string().contains("did you mean `tiny`"));
}

#[test]
fn long_vectors_are_hidden_until_asked_for() {
    let names = (0..21).map(|i| format!("a[{i}]")).chain((0..20).map(|i| format!("b[{i}]")));
    let table =
        precis(&Data::from_columns(names.map(|name| (name, vec![1.0, 2.0]))).unwrap(), 0.89)
            .unwrap();
    let text = table.to_string();
    assert!(!text.contains("a[0]") && text.contains("b[19]") && table.rows().len() == 41);
    assert!(text.ends_with("21 entries of `a` are hidden: call `show_all()` to see them."));
    assert_eq!(table.show_all().to_string().lines().count(), 42);
}

#[test]
fn the_ends_of_an_interval_print_differently() {
    for centre in [0.0, 1e-12, 0.004, 1.0, -154.6, 1e8, 3e15, 1e300] {
        for share in [1e-15, 1e-9, 1e-3, 0.5] {
            let width = if centre == 0.0 { share } else { share * centre };
            let text = hpdi(&[centre, centre + width], 0.5).unwrap().to_string();
            let words: Vec<_> = text.split(' ').collect();
            assert!(words[0].parse::<f64>().unwrap() < words[2].parse().unwrap(), "{text}");
        }
    }
}
