use super::{Domain, FAMILIES, Family};
use crate::graph::Graph;
use crate::random::stream;

#[test]
fn no_name_is_used_twice() {
    let distinct = |names: Vec<&&str>| (1..names.len()).all(|k| !names[..k].contains(&names[k]));
    assert!(distinct(FAMILIES.iter().flat_map(|family| family.names).collect()));
    for family in FAMILIES {
        assert!(distinct(family.args.iter().flat_map(|arg| arg.names).collect()), "{family:?}");
    }
}

#[test]
fn draws_stay_in_the_support_for_the_most_extreme_arguments() {
    const DRAWS: usize = 50;
    let sizes = [0.0, 5e-324, 1e-300, 1e-5, 0.5, 1f64.next_down(), 1.0, 61.0, 1e15, 1e19, 1e300];
    let extremes: Vec<f64> = sizes.iter().chain(&[f64::MAX]).flat_map(|&x| [x, -x]).collect();
    let mut rng = stream(1, "extremes", 0);
    for family in FAMILIES {
        let Some(draw) = family.draw else { continue };
        let mut cases: Vec<Vec<f64>> = vec![Vec::new()];
        for arg in family.args {
            let allowed = extremes.iter().filter(|&&x| arg.domain.first_outside(&[x]).is_none());
            cases = allowed
                .flat_map(|&x| cases.iter().map(move |case| [case, &[x][..]].concat()))
                .collect();
        }
        for case in cases {
            let (args, mut out) = (Vec::from_iter(case.iter().map(|&x| [x; DRAWS])), [0.0; DRAWS]);
            draw(&mut rng, &Vec::from_iter(args.iter().map(|arg| &arg[..])), &mut out);
            let graph = Graph::new();
            let constants = Vec::from_iter(case.iter().map(|&x| graph.constant(x)));
            let [lo, hi] = family.support(constants[0], &constants).map(|end| end.range().lo);
            // Only an unbounded draw can overflow, and only the least number can underflow.
            let may_fail = match family.domain {
                _ if family.name() == "dcategorical" && case == [0.0] => true,
                Domain::Count | Domain::Fraction if hi.is_finite() => case.contains(&5e-324),
                _ if hi.is_finite() => lo >= hi,
                _ => case.iter().any(|&x| x != 0.0 && !(0.1..100.0).contains(&x.abs())),
            };
            for x in out.into_iter().filter(|x| !(may_fail && x.is_nan())) {
                let inside = family.domain.first_outside(&[x]).is_none() && lo <= x && x <= hi;
                assert!(inside, "{} of {case:?} drew {x}", family.name());
            }
        }
    }
}
