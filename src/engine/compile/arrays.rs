//! Carries a program's derivatives from the entries of arrays back to the parameters.
//!
//! Kernels treat such an entry as they treat a parameter. What they find for it goes after the
//! program's own output: the derivative in each slot past the parameters, and then minus the second
//! derivative in each pair of slots that are not both parameters.

use crate::graph::{ArrayPlan, ArrayState, ChainRule, Order};

#[derive(Clone, Debug)]
pub(super) struct Arrays {
    pub(super) plan: ArrayPlan,
    pub(super) order: Order,
    /// How many pairs of slots there are.
    pub(super) pairs: usize,
    /// For a Hessian, its rule and the place in the output of each entry that the rule gives.
    pub(super) hessian: Option<(ChainRule, Vec<u32>)>,
}

impl Arrays {
    pub(super) fn work(&self) -> usize {
        self.plan.work() + self.hessian.as_ref().map_or(0, |(rule, _)| rule.work(&self.plan))
    }

    /// How many derivatives in single slots follow the output.
    pub(super) fn adjoints(&self) -> usize {
        if self.order == Order::Value { 0 } else { self.plan.slots() - self.plan.params() }
    }

    /// Adds into `output` what the kernels `found` for the arrays.
    pub(super) fn pull_back(&self, state: &mut ArrayState<'_>, found: &[f64], output: &mut [f64]) {
        if self.order == Order::Value {
            return;
        }
        let params = self.plan.params();
        let (adjoints, seconds) = found.split_at(self.adjoints());
        state.adjoints()[..params].copy_from_slice(&output[1..=params]);
        state.adjoints()[params..].copy_from_slice(adjoints);
        state.reverse();
        output[1..=params].copy_from_slice(&state.adjoints()[..params]);
        if let Some((rule, places)) = &self.hessian {
            let seconds: Vec<f64> = seconds.iter().map(|minus| -minus).collect();
            for (&place, entry) in places.iter().zip(rule.apply(state, &seconds)) {
                output[place as usize] -= entry;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::compile::{Order, compile};
    use crate::engine::lower::Store;
    use crate::engine::term::{Term, TermKind};
    use crate::graph::{Graph, Interval};
    use crate::numeric::Precision;

    #[test]
    fn a_program_is_the_same_through_an_array_as_written_out() {
        let levels = 40;
        let params = levels + 3;
        let graph = Graph::new();
        graph.set_params(params);
        let mut store = Store::new(&graph);
        let level = store.add_values((0..levels).map(|level| level as f64).collect());
        let group = store.add_values((0..300).map(|row| (row * 7 % levels) as f64).collect());
        let x = store.add_values((0..300).map(|row| f64::from(row).sin()).collect());
        let [a, b, log_sd] = [0, 1, 2].map(|at| graph.param(at, Interval::ALL));
        let z = graph.param_array(3..params, Interval::ALL);
        let sd = graph.stack(&[log_sd.exp(), a * log_sd]).entry(0);
        let effects = graph.map(&[a + z.lookup(level) * sd], levels, &store.columns)[0];
        let offset = graph.runtime_constants(1);
        let mut given: Vec<f64> = (0..offset.slots().end).map(|at| (at as f64).cos()).collect();
        given[offset.slots().start] = 0.25;

        let through = effects.lookup(group) + offset.entry(0);
        let plain = a + z.lookup(group) * log_sd.exp() + 0.25;
        for order in [Order::Value, Order::Gradient, Order::Hessian] {
            let [found, expected] = [through, plain].map(|effect| {
                let density = -(effect + b * x).softplus() - (z.lookup(group) * a).square();
                let weight = graph.constant(1.0);
                let kind = TermKind::Likelihood;
                let term = Term { density, weight, rows: 300, kind, reduced: false };
                let program = compile(&[term], &mut store, params, &[], order);
                let mut output = program.evaluator().at(&given).to_vec();
                if let Some(pattern) = program.pattern {
                    assert!(pattern.slots() < 5 * params, "the Hessian is sparse");
                    let hessian = Precision { pattern, values: output.split_off(1 + params) };
                    output
                        .extend((0..params * params).map(|k| hessian.get(k / params, k % params)));
                }
                output
            });
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-11 * (1.0 + expected.abs()));
            }
        }
    }
}
