//! Differentiates terms, and works out which sums over their rows make each derivative.
//!
//! A term is `sum over rows of w f(eta_1, eta_2, ..)`. Each predictor `eta_a` is a sum of linear
//! terms `s_p x_p theta[i_p]`, with a constant `s_p`, a column `x_p`, and a position `i_p` that may
//! be looked up row by row. With `f_a` and `f_ab` the derivatives of the small function `f`:
//!
//! ```text
//! gradient[i]   = sum over a, p in a           of  s_p     * sum over rows of w f_a  x_p      [i_p = i]
//! hessian[i, j] = sum over a, p in a, b, q in b of  s_p s_q * sum over rows of w f_ab x_p x_q  [i_p = i] [i_q = j]
//! ```

use std::sync::Arc;

use super::arrays::Arrays;
use super::kernel::KernelBuilder;
use super::predictors::LinearTerm;
use super::program::{Entry, Kernel, Program};
use crate::engine::lower::Store;
use crate::engine::term::Term;
use crate::graph::{ArrayPlan, ChainRule, Order, Sym, View};
use crate::numeric::Pattern;

/// The program for the sum of `terms`. The Hessian keeps room for every entry in the `full` rows.
pub(in crate::engine) fn compile<'g>(
    terms: &[Term<'g>],
    store: &mut Store<'g>,
    params: usize,
    full: &[usize],
    order: Order,
) -> Program {
    let assemble = |&term: &Term<'g>| {
        let builder = KernelBuilder::new(term, store);
        let density = builder.term.density;
        Assembly::new(builder).differentiate(density, order)
    };
    link(terms.iter().map(assemble).collect(), params, full, order)
}

/// A kernel whose entries have no place in the output yet, and the derivative that each total is of.
pub(super) struct Unlinked<'g> {
    kernel: Kernel,
    targets: Vec<Target>,
    /// The nodes by which it reads slots.
    reads: Vec<Sym<'g>>,
}

#[derive(Clone, Copy)]
enum Target {
    Value,
    Gradient(u32),
    Hessian([u32; 2]),
}

/// Lays out the output, and points each entry at its place there.
pub(super) fn link(
    parts: Vec<Unlinked<'_>>,
    params: usize,
    full: &[usize],
    order: Order,
) -> Program {
    let reads: Vec<Sym<'_>> = parts.iter().flat_map(|part| part.reads.iter().copied()).collect();
    let plan = reads.first().and_then(|read| ArrayPlan::new(read.graph(), &reads, order));
    let is_direct = |pair: &[u32; 2]| pair.iter().all(|&slot| (slot as usize) < params);
    let pairs = parts.iter().flat_map(|part| &part.targets).filter_map(|target| match *target {
        Target::Hessian(pair) => Some(pair),
        _ => None,
    });
    let indirect: Vec<[u32; 2]> = pairs.clone().filter(|pair| !is_direct(pair)).collect();
    let mut arrays = plan.map(|plan| {
        let pairs = indirect.len();
        let hessian =
            (order == Order::Hessian).then(|| (ChainRule::new(&plan, indirect), Vec::new()));
        Arrays { plan, order, pairs, hessian }
    });
    let pattern = (order == Order::Hessian).then(|| {
        let rules = arrays.iter().flat_map(|arrays| &arrays.hessian);
        let chained = rules.flat_map(|(rule, _)| rule.entries());
        let kept = full.iter().flat_map(|&i| (0..params).map(move |j| [i as u32, j as u32]));
        Arc::new(Pattern::covering(params, pairs.filter(is_direct).chain(chained).chain(kept)))
    });
    let gradient = if order == Order::Value { 0 } else { params };
    let outputs = 1 + gradient + pattern.as_ref().map_or(0, |pattern| pattern.slots());
    let in_hessian = |[i, j]: [u32; 2]| {
        let slot = pattern.as_ref().and_then(|own| own.slot(i as usize, j as usize));
        (1 + params + slot.expect("the pattern covers every target")) as u32
    };
    if let Some((rule, places)) = arrays.as_mut().and_then(|arrays| arrays.hessian.as_mut()) {
        places.extend(rule.entries().map(in_hessian));
    }
    let mut next_pair = (outputs + arrays.as_ref().map_or(0, Arrays::adjoints)) as u32;
    let place = |Unlinked { mut kernel, targets, .. }| {
        kernel.places.reserve(targets.len());
        for target in targets {
            kernel.places.push(match target {
                Target::Value => 0,
                Target::Gradient(i) if (i as usize) < params => 1 + i,
                Target::Gradient(i) => (outputs - params) as u32 + i,
                Target::Hessian(pair) if is_direct(&pair) => in_hessian(pair),
                Target::Hessian(_) => {
                    next_pair += 1;
                    next_pair - 1
                }
            });
        }
        kernel.mark_stretches();
        kernel
    };
    let kernels = parts.into_iter().map(place).collect();
    Program { params, pattern, outputs, kernels, arrays }
}

/// A linear term `p` of the predictor `a`.
#[derive(Clone, Copy)]
struct Side<'g> {
    a: Sym<'g>,
    p: LinearTerm<'g>,
    /// If `p` is a slope, its column in the design matrix of `a`.
    column: Option<usize>,
}

/// A derivative of `f`, and its product with the weight as a number that rows share times the rest.
#[derive(Clone, Copy)]
struct Summand<'g> {
    derivative: Sym<'g>,
    number: usize,
    lanes: Sym<'g>,
    /// Whether the lanes are worked out anyway, for other terms of the same predictors.
    reused: bool,
}

pub(super) struct Assembly<'g, 's> {
    builder: KernelBuilder<'g, 's>,
    entries: Vec<Entry>,
    targets: Vec<Target>,
}

impl<'g, 's> Assembly<'g, 's> {
    pub(super) fn new(builder: KernelBuilder<'g, 's>) -> Self {
        Self { builder, entries: Vec::with_capacity(16), targets: Vec::with_capacity(64) }
    }

    /// The kernel for `f`, a function of the builder's predictors.
    pub(super) fn differentiate(mut self, f: Sym<'g>, order: Order) -> Unlinked<'g> {
        for (number, total) in self.builder.factored_sum(f) {
            self.enter(Target::Value, 1.0, number, total);
        }
        let firsts = if order >= Order::Gradient { f.gradient() } else { Vec::new() };
        for (a, f_a) in firsts {
            self.add_gradient(a, f_a);
            let seconds = if order == Order::Hessian { f_a.gradient() } else { Vec::new() };
            for (b, f_ab) in seconds.into_iter().filter(|(b, _)| b.id() <= a.id()) {
                self.add_hessian(a, b, f_ab);
            }
        }
        let leaves = f.graph().walk(&[f], Sym::has_param).into_iter();
        let leaves = leaves.filter(|node| node.has_param() && !matches!(node.view(), View::Op(..)));
        let terms = leaves.flat_map(|node| self.builder.predictors.terms(node));
        let reads =
            terms.map(|term| term.source).filter(|node| node.as_slots().is_some()).collect();
        Unlinked { kernel: self.builder.finish(self.entries), targets: self.targets, reads }
    }

    fn add_gradient(&mut self, a: Sym<'g>, f_a: Sym<'g>) {
        let sides = self.sides(a);
        if sides.is_empty() {
            return;
        }
        let summand = self.summand(f_a, sides.len());
        // The first formula is the second with 1 in place of `s_q x_q`.
        let one = Side { a, p: LinearTerm::plain(a.constant(1.0)), column: None };
        for side in sides {
            self.add_sums(summand, [side, one], |[i, _]| (Target::Gradient(i), side.p.scale));
        }
    }

    /// Adds to the lower triangle of minus the Hessian, for `(a, b)` and `(b, a)` at once.
    fn add_hessian(&mut self, a: Sym<'g>, b: Sym<'g>, f_ab: Sym<'g>) {
        let lefts = self.sides(a);
        let rights = self.sides(b);
        let summand = self.summand(f_ab, lefts.len() * rights.len());
        for (k, &left) in lefts.iter().enumerate() {
            let count = if a == b { k + 1 } else { rights.len() };
            for (l, &right) in rights[..count].iter().enumerate() {
                let scale = -left.p.scale * right.p.scale;
                let is_own_mirror = a == b && k == l;
                self.add_sums(summand, [left, right], |[i, j]| {
                    // On the diagonal, the pair `(q, p)` falls in the same slot as `(p, q)`.
                    let times = if i == j && !is_own_mirror { 2.0 } else { 1.0 };
                    (Target::Hessian([i, j]), times * scale)
                });
            }
        }
    }

    /// Adds the sum over rows of `summand x_p x_q` for each `[i_p, i_q]` that occurs, to the target
    /// and with the constant that `aim` gives for that pair.
    fn add_sums(
        &mut self,
        summand: Summand<'g>,
        [left, right]: [Side<'g>; 2],
        aim: impl Fn([u32; 2]) -> (Target, f64),
    ) {
        let Summand { derivative, number, lanes, reused } = summand;
        let (p, q) = (left.p, right.p);
        let [i, j] = [p.first() as u32, q.first() as u32];
        if p.index().is_some() || q.index().is_some() {
            let (first, cells) = self.builder.scatter(lanes * p.column * q.column, [p, q]);
            for (cell, levels) in cells.levels.iter().enumerate() {
                let (target, scale) = aim([i + levels[0], j + levels[1]]);
                self.enter(target, scale, number, first + cell);
            }
            return;
        }
        let (target, scale) = aim([i, j]);
        let total = match (left.column, right.column) {
            (Some(k), Some(l)) => self.builder.gram(lanes, [left.a, right.a], [k, l]),
            (Some(k), None) => self.builder.dot(lanes, left.a, k),
            (None, Some(l)) => self.builder.dot(lanes, right.a, l),
            // Factoring lanes that are there anyway would only add sums.
            (None, None) if reused => self.builder.sum(lanes),
            (None, None) => {
                for (number, total) in self.builder.factored_sum(derivative) {
                    self.enter(target, scale, number, total);
                }
                return;
            }
        };
        self.enter(target, scale, number, total);
    }

    /// The terms of the predictor `a`, less those that read constants.
    fn sides(&self, a: Sym<'g>) -> Vec<Side<'g>> {
        let mut columns = 0..;
        let side = |p: LinearTerm<'g>| {
            let column = if p.is_slope() { columns.next() } else { None };
            Side { a, p, column }
        };
        let sides = self.builder.predictors.terms(a).into_iter().map(side);
        sides.filter(|side| !side.p.source.is_constant_slot()).collect()
    }

    fn summand(&mut self, derivative: Sym<'g>, uses: usize) -> Summand<'g> {
        let (shared, lanes) = (derivative * self.builder.term.weight).factors();
        let number = self.builder.number(shared);
        Summand { derivative, number, lanes, reused: uses > 1 && lanes.has_param() }
    }

    fn enter(&mut self, target: Target, scale: f64, number: usize, total: usize) {
        let new =
            Entry { number: number as u32, first: total as u32, len: 1, is_stretch: false, scale };
        match self.entries.last_mut() {
            Some(last) if last.is_continued_by(&new) => last.len += 1,
            _ => self.entries.push(new),
        }
        self.targets.push(target);
    }
}
