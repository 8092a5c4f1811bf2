//! The densities with symbolic arguments: derivatives, tails and proofs of concavity.

use rand::RngExt;

use super::{agrees, derivative, run};
use crate::dist::{Domain, FAMILIES, Family};
use crate::graph::{Graph, Interval, Sym};
use crate::random::{Rng, stream};

const SIZE: f64 = 7.0;

fn families() -> impl Iterator<Item = &'static dyn Family> {
    FAMILIES.iter().map(|&family| family as &dyn Family)
}

fn family(name: &str) -> &'static dyn Family {
    families().find(|family| family.name() == name).unwrap()
}

/// Column 0, over the outcomes that `family` allows.
fn outcome<'g>(graph: &'g Graph, family: &dyn Family) -> Sym<'g> {
    graph.column(0, family.domain().range())
}

/// Outcomes near both ends of the support, and between them.
fn outcomes(family: &dyn Family) -> [f64; 4] {
    match family.name() {
        "dbern" => [0.0, 1.0, 1.0, 0.0],
        "dordlogit" | "dcategorical" | "categorical_logit" => [1.0, 2.0, 3.0, 4.0],
        _ if family.is_discrete() => [0.0, 1.0, 5.0, SIZE],
        _ => [0.001, 0.3, 0.6, 0.999],
    }
}

/// Parameter `k`: by itself, or made to vary by row with column 1, which holds zeros.
fn predictor(graph: &Graph, k: usize, by_row: bool) -> Sym<'_> {
    let param = graph.param(k, Interval::ALL);
    if by_row { param + graph.column(1, Interval::ALL) } else { param }
}

/// The log density at `x`, and its first and second derivatives in parameter 0, which is `at`.
fn curve(name: &str, x: f64, at: f64, args: impl for<'g> Fn(Sym<'g>) -> Vec<Sym<'g>>) -> [f64; 3] {
    let (graph, family) = (Graph::new(), family(name));
    let value = family.guarded(outcome(&graph, family), &args(predictor(&graph, 0, true)));
    let slope = derivative(value, 0);
    let results = run(&[value, slope, derivative(slope, 0)], &[at], &[&[x], &[0.0]]);
    [0, 1, 2].map(|k| results[k][0])
}

#[track_caller]
fn assert_near(got: [f64; 3], want: [f64; 3], relative: f64) {
    let near = (0..3).all(|k| agrees(got[k], want[k], relative * want[k].abs()));
    assert!(near, "{got:?} is not {want:?}");
}

/// Arguments for `family`, with a value for the parameter behind each.
fn arguments<'g>(
    graph: &'g Graph,
    family: &dyn Family,
    [linked, by_row]: [bool; 2],
    rng: &mut Rng,
) -> (Vec<Sym<'g>>, Vec<f64>) {
    let basic = FAMILIES.iter().find(|basic| family.is(**basic)).unwrap();
    let count = if basic.list_position().is_some() { 4 } else { basic.args.len() };
    let argument = |k: usize| {
        let (eta, u) = (predictor(graph, k, by_row), rng.random_range(0.1..0.9));
        match (family.arg(k).domain, linked) {
            (Domain::Count, _) => (graph.constant(SIZE), 0.0),
            // These rise, as cutpoints and the ends of a uniform must.
            (Domain::Real | Domain::Extended, _) => (eta, 2.0 * k as f64 - 1.0 + u),
            (Domain::Probability | Domain::Fraction, true) => (eta.inv_logit(), 10.0 * u - 5.0),
            (Domain::Probability | Domain::Fraction, false) => (eta, u),
            (_, true) => (eta.exp(), 8.0 * u - 4.0),
            (_, false) => (eta, 8.0 * u),
        }
    };
    (0..count).map(argument).unzip()
}

/// Richardson's extrapolation of central differences of `of` in parameter `k`.
fn differences(of: Sym<'_>, k: usize, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
    const STEP: f64 = 1e-4;
    let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
        let mut params = params.to_vec();
        params[k] += steps * STEP;
        run(&[of], &params, columns).remove(0)
    });
    let slope = |row: usize| 8.0 * (right[row] - left[row]) - (far_right[row] - far_left[row]);
    (0..left.len()).map(|row| slope(row) / (12.0 * STEP)).collect()
}

#[test]
fn every_family_has_the_derivatives_of_its_density() {
    let mut rng = stream(1, "families", 0);
    let forms = [[false, false], [false, true], [true, false], [true, true]].repeat(5);
    for (family, &form) in families().flat_map(|f| forms.iter().map(move |form| (f, form))) {
        let name = family.name();
        let x = outcomes(family);
        let (graph, columns) = (Graph::new(), [&x[..], &[0.0; 4]]);
        let (args, params) = arguments(&graph, family, form, &mut rng);
        let value = family.log_density(outcome(&graph, family), &args);
        let slopes = (0..params.len()).map(|k| derivative(value, k));
        let slopes: Vec<_> = slopes.collect();
        let curvatures = slopes.iter().enumerate().map(|(k, &slope)| derivative(slope, k / 2));
        for (order, of) in [value].into_iter().chain(slopes.clone()).chain(curvatures).enumerate() {
            let sizes = run(&[of], &params, &columns).remove(0);
            for k in 0..params.len() {
                let got = run(&[derivative(of, k)], &params, &columns).remove(0);
                for (row, want) in differences(of, k, &params, &columns).into_iter().enumerate() {
                    let tolerance = 1e-8 * (1.0 + want.abs() + sizes[row].abs());
                    assert!(
                        (got[row] - want).abs() <= tolerance,
                        "{name} {form:?} at {params:?}, ({order}, {k}): {got:?}[{row}] is not {want}"
                    );
                }
            }
        }
    }
}

#[test]
fn links_and_rows_do_not_change_a_density() {
    let mut rng = stream(2, "families", 0);
    for family in families().filter(|family| !family.has_custom()) {
        for form in [[false, false], [false, true], [true, false], [true, true]] {
            let x = outcomes(family);
            let (graph, columns) = (Graph::new(), [&x[..], &[0.0; 4]]);
            let (args, params) = arguments(&graph, family, form, &mut rng);
            let number = |&arg| graph.constant(run(&[arg], &params, &columns)[0][0]);
            let numbers: Vec<_> = args.iter().map(number).collect();
            let both = [args, numbers].map(|args| family.guarded(outcome(&graph, family), &args));
            let results = run(&both, &params, &columns);
            for (&got, &want) in results[0].iter().zip(&results[1]) {
                let near = (got - want).abs() <= 1e-12 * (1.0 + want.abs());
                assert!(near, "{} {form:?}: {got} is not {want}", family.name());
            }
        }
    }
}

#[test]
fn logit_tails_hold() {
    let tiny = (-40f64).exp();
    for (sign, likely) in [(1.0, 1.0), (-1.0, 0.0)] {
        let bernoulli = |x, z| curve("dbern", x, sign * z, |z| vec![z.inv_logit()]);
        assert_eq!(bernoulli(1.0 - likely, 40.0)[0], -40.0);
        assert_near(bernoulli(1.0 - likely, 40.0), [-40.0, -sign, -tiny], 1e-14);
        assert_near(bernoulli(likely, 40.0), [-tiny, sign * tiny, -tiny], 1e-14);
        assert_near(bernoulli(1.0 - likely, 1e4), [-1e4, -sign, 0.0], 0.0);

        let binomial =
            |x| curve("dbinom", x, sign * 40.0, |z| vec![z.constant(9.0), z.inv_logit()]);
        assert_near(binomial(9.0 - 9.0 * likely), [-360.0, -9.0 * sign, -9.0 * tiny], 1e-14);
        assert_near(binomial(9.0 * likely), [-tiny, sign * tiny, -tiny].map(|x| 9.0 * x), 1e-14);
    }
    let inflated = curve("dzipois", 1.0, 40.0, |z| vec![z.inv_logit(), z.constant(1.0)]);
    assert_near(inflated, [-41.0, -1.0, -tiny], 1e-14);
    let ordered =
        curve("dordlogit", 2.0, 800.0, |z| vec![z, z.constant(0.0), z.constant(2f64.ln())]);
    assert_near(ordered, [-800.0, -1.0, 0.0], 1e-14);
}

#[test]
fn log_link_tails_hold() {
    assert_near(curve("dpois", 1.0, -800.0, |eta| vec![eta.exp()]), [-800.0, 1.0, 0.0], 0.0);
    assert_near(curve("dexp", 1.0, -800.0, |eta| vec![eta.exp()]), [-800.0, 1.0, 0.0], 0.0);
    let geometric = |x, at| curve("dgampois", x, at, |eta| vec![eta.exp(), eta.constant(1.0)]);
    assert_near(geometric(0.0, 800.0), [-800.0, -1.0, 0.0], 1e-14);
    assert_near(geometric(2.0, -800.0), [-1600.0, 2.0, 0.0], 1e-14);
    // The complementary log-log link, where the probability has rounded to 1.
    let cloglog = |x| curve("dbern", x, 5.0, |eta| vec![1.0 - (-eta.exp()).exp()]);
    assert_near(cloglog(0.0), [-5f64.exp(); 3], 1e-14);
    assert!(cloglog(1.0).iter().all(|x| x.abs() < 1e-50));
}

#[test]
fn a_huge_shape_gives_the_limiting_family() {
    let near_poisson = curve("dgampois", 3.0, 4f64.ln(), |eta| vec![eta.exp(), eta.constant(1e12)]);
    assert_near(near_poisson, [(64.0 / 6f64).ln() - 4.0, -1.0, -4.0], 1e-10);
    let near_binomial =
        curve("dbetabinom", 1.0, 0.0, |z| vec![z.constant(4.0), z.inv_logit(), z.constant(1e12)]);
    assert_near(near_binomial, [0.25f64.ln(), -1.0, -1.0], 1e-10);
    // So the log of the shape then has next to no slope or curvature.
    let flat = [
        curve("dgampois", 3.0, 28.0, |eta| vec![eta.constant(4.0), eta.exp()]),
        curve("dstudent", 1.5, 28.0, |eta| vec![eta.exp(), eta.constant(0.0), eta.constant(1.0)]),
        curve("dbetabinom", 1.0, 28.0, |eta| vec![eta.constant(4.0), eta.constant(0.5), eta.exp()]),
    ];
    assert!(
        flat.iter().all(|[_, slope, curvature]| slope.abs() + curvature.abs() < 1e-10),
        "{flat:?}"
    );
}

#[test]
fn a_row_that_is_certain_has_finite_derivatives() {
    assert_near(curve("dpois", 0.0, 0.0, |rate| vec![rate]), [0.0, -1.0, 0.0], 0.0);
    assert_near(curve("dbern", 0.0, 0.0, |p| vec![p]), [0.0, -1.0, -1.0], 0.0);
    assert_near(curve("dbinom", 3.0, 1.0, |p| vec![p.constant(3.0), p]), [0.0, 3.0, -3.0], 0.0);
    assert_near(curve("dgampois", 0.0, 0.0, |m| vec![m, m.constant(2.0)]), [0.0, -1.0, 0.5], 1e-15);
    let inflated = curve("dzipois", 0.0, 0.0, |rate| vec![rate.constant(0.5), rate]);
    assert!(inflated[0].abs() < 1e-15 && inflated[1..] == [-0.5, 0.25], "{inflated:?}");
}

#[test]
fn a_parameter_outside_its_domain_has_no_finite_density() {
    assert!(!curve("dpois", 0.0, -0.5, |rate| vec![rate])[0].is_finite());
    assert!(!curve("dbern", 1.0, 1.5, |p| vec![p])[0].is_finite());
    for max in [1.0, 0.0] {
        let uniform = curve("dunif", 1.0, max, |max| vec![max.constant(1.0), max]);
        assert_eq!(uniform[0], f64::NEG_INFINITY);
    }
}

#[test]
fn log_concave_families_are_proved_so_under_their_links() {
    let proved = |name: &str, linked: bool, free: &[bool]| {
        let (graph, family) = (Graph::new(), family(name));
        [false, true].map(|by_row| {
            let (args, _) = arguments(&graph, family, [linked, by_row], &mut stream(1, name, 0));
            family.guarded(outcome(&graph, family), &args).is_concave(free)
        })
    };
    let (first, second) = ([true, false, false, false], [false, true, false, false]);
    for name in ["dnorm", "dlnorm", "dexp", "dbern", "dpois", "dgampois", "dordlogit"] {
        assert_eq!(proved(name, true, &first), [true; 2], "{name}");
    }
    for name in ["dexp", "dbern", "dpois"] {
        assert_eq!(proved(name, false, &first), [true; 2], "{name}");
    }
    for (name, linked) in [("dbinom", true), ("dbinom", false), ("dgamma", true)] {
        assert_eq!(proved(name, linked, &second), [true; 2], "{name}");
    }
    for (name, free) in [("dcauchy", first), ("dstudent", second), ("dzipois", second)] {
        assert_eq!(proved(name, true, &free), [false; 2], "{name}");
    }
}
