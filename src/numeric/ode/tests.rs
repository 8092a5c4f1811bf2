use super::tableau::{EXPLICIT, IMPLICIT, STAGES, Stages};

/// Butcher's conditions: all eight up to order 4 for the result, and up to 3 for the embedded one.
#[test]
fn the_tableaus_meet_the_conditions_of_their_order() {
    for tableau in [EXPLICIT, IMPLICIT] {
        let dot = |x: &[f64], y: Stages| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        let times = |x: Stages, y: Stages| -> Stages { std::array::from_fn(|i| x[i] * y[i]) };
        let a = |x: Stages| -> Stages {
            let own = |i: usize| if i > 0 { tableau.diagonal * x[i] } else { 0.0 };
            std::array::from_fn(|i| dot(&tableau.a[i], x) + own(i))
        };
        let c = tableau.c;
        assert!(a([1.0; STAGES]).iter().zip(c).all(|(sum, c)| (sum - c).abs() < 1e-14));
        let trees = [
            ([1.0; STAGES], 1.0),
            (c, 2.0),
            (times(c, c), 3.0),
            (a(c), 6.0),
            (times(c, times(c, c)), 4.0),
            (times(c, a(c)), 8.0),
            (a(times(c, c)), 12.0),
            (a(a(c)), 24.0),
        ];
        for (tree, density) in trees {
            assert!((dot(&tableau.b, tree) - 1.0 / density).abs() < 1e-14);
        }
        for ((tree, density), at_end) in trees.into_iter().zip([1.0, 1.0, 1.0, 0.5]) {
            let sum = dot(&tableau.embedded, tree) + tableau.embedded[STAGES] * at_end;
            assert!((sum - 1.0 / density).abs() < 1e-14);
        }
    }
}
