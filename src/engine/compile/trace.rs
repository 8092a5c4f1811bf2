//! The gradient of the log determinant in Laplace's method, as one more term.
//!
//! Let `H` be minus the Hessian in the effects, and `S` its inverse. With `S` held fixed,
//! `-ln det H / 2` has the same gradient as `h = -trace(S H) / 2`. In the notation of the assembly,
//!
//! ```text
//! h    = sum over rows of w * sum over a, b of V_ab f_ab / 2
//! V_ab = sum over effects p in a, q in b of s_p s_q x_p x_q S[i_p, i_q]
//! ```
//!
//! `V_ab` is a linear predictor of the entries of `S`, which are constants set at run time. So the
//! third derivatives are just a gradient of `h`, and only entries on the pattern of `H` are needed.

use super::assemble::{Assembly, link};
use super::kernel::KernelBuilder;
use super::predictors::LinearTerm;
use super::program::Program;
use crate::engine::lower::Store;
use crate::engine::term::{Term, TermKind};
use crate::graph::{Array, Interval, Order, Sym};
use crate::numeric::Partition;

/// Pairs of effects in one row past which `V_ab` would take more memory than it saves time, as for
/// the pooled weights of a long spline.
const MOST_PAIRS: usize = 200;

#[derive(Debug)]
pub(crate) struct Trace {
    /// Its gradient is that of `h`.
    pub(crate) program: Program,
    /// Where it reads `S`, past the parameters.
    pub(crate) first_slot: usize,
}

/// There is none if rows have too many effects. The terms must read no derived array.
pub(in crate::engine) fn compile_trace<'g>(
    terms: &[Term<'g>],
    store: &mut Store<'g>,
    effects: &Partition,
) -> Option<Trace> {
    let inverse = terms.first()?.density.graph().runtime_constants(effects.inner_pattern.slots());
    let mut parts = Vec::new();
    for &term in terms.iter().filter(|term| term.kind != TermKind::Prior) {
        let mut variances =
            Variances { builder: KernelBuilder::new(term, store), effects, inverse };
        let h = variances.half_trace()?;
        if h.has_param() {
            parts.push(Assembly::new(variances.builder).differentiate(h, Order::Gradient));
        }
    }
    let params = effects.inner.len() + effects.outer.len();
    let program = link(parts, params, &[], Order::Gradient);
    Some(Trace { program, first_slot: inverse.slots().start })
}

struct Variances<'g, 's> {
    builder: KernelBuilder<'g, 's>,
    effects: &'s Partition,
    inverse: Array<'g>,
}

impl<'g> Variances<'g, '_> {
    /// One row's part of `h`.
    fn half_trace(&mut self) -> Option<Sym<'g>> {
        let f = self.builder.term.density;
        let mut h = f.constant(0.0);
        for (a, f_a) in f.gradient() {
            if self.effects_in(a).is_empty() {
                continue;
            }
            for (b, f_ab) in f_a.gradient().into_iter().filter(|(b, _)| b.id() <= a.id()) {
                // A constant curvature adds nothing to the gradient.
                if f_ab.has_param() {
                    h = h + self.half_covariance(a, b)? * f_ab;
                }
            }
        }
        Some(h)
    }

    fn effects_in(&self, predictor: Sym<'g>) -> Vec<LinearTerm<'g>> {
        let mut terms = self.builder.predictors.terms(predictor);
        terms.retain(|term| self.effects.inner_number(term.first()).is_some());
        terms
    }

    /// `V_ab / 2` and `V_ba / 2` together.
    fn half_covariance(&mut self, a: Sym<'g>, b: Sym<'g>) -> Option<Sym<'g>> {
        let lefts = self.effects_in(a);
        let rights = self.effects_in(b);
        if lefts.len() * rights.len() > MOST_PAIRS {
            return None;
        }
        let mut terms = Vec::new();
        for (k, &p) in lefts.iter().enumerate() {
            let count = if a == b { k + 1 } else { rights.len() };
            for (l, &q) in rights[..count].iter().enumerate() {
                let share = if a == b && k == l { 0.5 } else { 1.0 };
                let scale = share * p.scale * q.scale;
                terms.push(LinearTerm {
                    source: self.entry(p, q),
                    scale,
                    column: p.column * q.column,
                });
            }
        }
        if terms.iter().any(|term| term.varies()) {
            return Some(self.builder.predictors.add(terms, Interval::ALL));
        }
        Some(a.graph().sum(terms.iter().map(|term| term.scale * term.source)))
    }

    /// `S[i_p, i_q]`.
    fn entry(&mut self, p: LinearTerm<'g>, q: LinearTerm<'g>) -> Sym<'g> {
        let effects = self.effects;
        let number = |at: usize| effects.inner_number(at).expect("a vector is pooled whole");
        let slot = |[i, j]: [u32; 2]| {
            let (i, j) = (number(p.first() + i as usize), number(q.first() + j as usize));
            effects.inner_pattern.slot(i, j).expect("the Hessian has each pair in a row")
        };
        let rows = self.builder.term.rows;
        let store = &mut *self.builder.store;
        let codes = [p, q].map(|term| term.index().map(|index| store.codes(index, rows)));
        if codes.iter().all(Option::is_none) {
            return self.inverse.entry(slot([0, 0]));
        }
        let levels =
            |row: usize| codes.each_ref().map(|own| own.as_ref().map_or(0, |own| own[row]));
        let slots = (0..rows).map(|row| slot(levels(row)) as f64).collect();
        self.inverse.lookup(store.add_values(slots))
    }
}
