//! The part of a Hessian that passes through arrays.
//!
//! With `J` the Jacobian of the slots in the parameters, and `W` a function's second derivatives in
//! the slots, its Hessian is `J'WJ` plus each array's own curvature weighted by its adjoint. That
//! is found a column at a time, as a Hessian-vector product. Columns that meet in no row share one
//! product (Coleman and Moré, 1984), so an array of many independent entries costs a few.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{ArrayPlan, ArrayState, Method, Part};
use crate::arrange::Arrange;
use crate::graph::push;
use crate::numeric::slices;

/// Entries past which a column is too dense to be worth sharing a product.
const DENSE: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct ChainRule {
    /// The pairs of slots in `W`, each in one order. One that repeats is a sum.
    /// Pairs of two parameters need no chain rule.
    pairs: Vec<Pairs>,
    products: Vec<Product>,
}

/// Pairs in which each slot either stays the same or is the one after the last, as along a series.
#[derive(Clone, Copy, Debug)]
struct Pairs {
    first: [u32; 2],
    last: [u32; 2],
    len: u32,
}

impl Pairs {
    fn all(pairs: &[[u32; 2]]) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for &pair in pairs {
            match runs.last_mut().filter(|run| run.is_continued_by(pair)) {
                Some(run) => *run = Self { last: pair, len: run.len + 1, ..*run },
                None => runs.push(Self { first: pair, last: pair, len: 1 }),
            }
        }
        runs
    }

    /// A run lies wholly on the diagonal or wholly off it.
    fn is_continued_by(&self, pair: [u32; 2]) -> bool {
        let Self { first, last, len } = *self;
        let stays = |k: usize| pair[k] == first[k] && last[k] == first[k];
        let moves = |k: usize| pair[k] == last[k] + 1 && pair[k] == first[k] + len;
        let is_alike = (pair[0] == pair[1]) == (first[0] == first[1]);
        is_alike && (moves(0) && (moves(1) || stays(1)) || stays(0) && moves(1))
    }

    /// Adds the product of their `values`, as a symmetric matrix, and `tangents` to `sums`.
    fn add_product(self, values: &[f64], tangents: &[f64], sums: &mut [f64]) {
        let sides = if self.first[0] == self.first[1] { 1 } else { 2 };
        let slots = |k: usize| self.first[k] as usize..=self.last[k] as usize;
        for side in 0..sides {
            match (&mut sums[slots(side)], &tangents[slots(1 - side)]) {
                ([sum], [tangent]) => *sum += values[0] * tangent,
                ([sum], tangents) => *sum += slices::dot(values, tangents),
                (sums, tangents) => slices::add_products(sums, tangents, values),
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Product {
    columns: Vec<usize>,
    /// The row and column of each entry that is read from it.
    entries: Vec<[u32; 2]>,
    /// The steps that lead back to those rows, last first.
    steps: Vec<usize>,
}

impl ChainRule {
    pub(crate) fn new(plan: &ArrayPlan, pairs: Vec<[u32; 2]>) -> Self {
        let params = plan.params();
        let neighbours = Dependence::of(plan).neighbours(&pairs);
        let mut first_fed = vec![usize::MAX; params];
        for (at, step) in plan.steps.iter().enumerate().rev() {
            step.params.iter().for_each(|&param| first_fed[param] = at);
        }
        // By symmetry a column need give only the rows that rank after it. So dense columns go
        // first, and among equals those that feed the earliest arrays.
        let mut order: Vec<usize> = (0..params).collect();
        order.arrange_by_key(|&at| (Reverse(neighbours[at].len()), first_fed[at]));
        let mut rank = vec![0; params];
        order.iter().enumerate().for_each(|(k, &at)| rank[at] = k);

        let mut alone = Vec::new();
        let mut shared: Vec<Product> = Vec::new();
        let mut read_from = vec![Vec::new(); params];
        for column in order {
            let all = &neighbours[column];
            let rows: Vec<usize> =
                all.iter().copied().filter(|&row| rank[row] >= rank[column]).collect();
            let product = if rows.is_empty() {
                continue;
            } else if all.len() > DENSE {
                let at = push(&mut alone, Product::default());
                &mut alone[at]
            } else {
                let taken: FxHashSet<usize> =
                    all.iter().flat_map(|&row| read_from[row].iter().copied()).collect();
                let free = (0..shared.len()).find(|at| !taken.contains(at));
                let at = free.unwrap_or_else(|| push(&mut shared, Product::default()));
                rows.iter().for_each(|&row| read_from[row].push(at));
                &mut shared[at]
            };
            product.columns.push(column);
            product.entries.extend(rows.iter().map(|&row| [row as u32, column as u32]));
        }

        let last_rank = |params: &[usize]| params.iter().map(|&at| rank[at]).max();
        let last_ranks: Vec<_> = plan.steps.iter().map(|step| last_rank(&step.params)).collect();
        let mut products = [alone, shared].concat();
        for product in &mut products {
            let first = Some(rank[product.columns[0]]);
            product.steps =
                (0..last_ranks.len()).rev().filter(|&at| last_ranks[at] >= first).collect();
        }
        Self { pairs: Pairs::all(&pairs), products }
    }

    /// The pairs of parameters whose entries this gives, each pair once.
    pub(crate) fn entries(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        self.products.iter().flat_map(|product| product.entries.iter().copied())
    }

    /// Roughly the operations in [`ChainRule::apply`].
    pub(crate) fn work(&self, plan: &ArrayPlan) -> usize {
        let pairs: usize = self.pairs.iter().map(|run| 16 + 2 * run.len as usize).sum();
        self.products.len() * (2 * plan.work() + pairs)
    }

    /// The value of each of the [`entries`](Self::entries). `second` is `W` at
    /// the pairs, and `state` has been run forward and in reverse.
    pub(crate) fn apply(&self, state: &mut ArrayState<'_>, second: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        for product in &self.products {
            state.part(Part::AdjointTangents).fill(0.0);
            let direction = state.part(Part::Tangents);
            direction.fill(0.0);
            product.columns.iter().for_each(|&at| direction[at] = 1.0);
            (0..state.plan.steps.len()).for_each(|at| state.tangent_step(at));

            let (tangents, sums) = state.both_tangents();
            let mut left = second;
            for run in &self.pairs {
                let (own, later) = left.split_at(run.len as usize);
                run.add_product(own, tangents, sums);
                left = later;
            }
            product.steps.iter().for_each(|&at| state.reverse_step(at, Part::AdjointTangents));
            let sums = state.part(Part::AdjointTangents);
            values.extend(product.entries.iter().map(|&[row, _]| sums[row as usize]));
        }
        values
    }
}

/// The parameters that each slot depends on.
struct Dependence {
    params: usize,
    /// First each parameter alone, then the empty set, then the sets of the arrays' entries.
    sets: Vec<Vec<usize>>,
    set_of: Vec<usize>,
}

impl Dependence {
    fn of(plan: &ArrayPlan) -> Self {
        let params = plan.params();
        let mut sets: Vec<Vec<usize>> = (0..params).map(|at| vec![at]).collect();
        let empty = push(&mut sets, Vec::new());
        let mut set_of: Vec<usize> = (0..plan.slots()).map(|slot| slot.min(empty)).collect();
        for step in &plan.steps {
            let Method::Formulas { rows, reads, .. } = &step.method else {
                set_of[step.slots.clone()].fill(push(&mut sets, step.params.to_vec()));
                continue;
            };
            let mut known: FxHashMap<Vec<usize>, usize> = FxHashMap::default();
            for row in 0..*rows {
                let read = reads.iter().map(|place| set_of[place.in_row(row)]).collect();
                let set = *known.entry(read).or_insert_with_key(|read| {
                    let mut union: Vec<usize> =
                        read.iter().flat_map(|&set| sets[set].iter().copied()).collect();
                    union.sort_unstable();
                    union.dedup();
                    push(&mut sets, union)
                });
                step.slots.clone().skip(row).step_by(*rows).for_each(|slot| set_of[slot] = set);
            }
        }
        Self { params, sets, set_of }
    }

    /// For each parameter, those with which it may have an entry.
    fn neighbours(&self, pairs: &[[u32; 2]]) -> Vec<Vec<usize>> {
        let own = (self.params..self.sets.len()).map(|set| [set, set]);
        let joined = pairs.iter().map(|pair| pair.map(|slot| self.set_of[slot as usize]));
        let set_pairs: FxHashSet<[usize; 2]> = own.chain(joined).collect();
        let mut sets_met = vec![Vec::new(); self.params];
        for [a, b] in set_pairs {
            self.sets[a].iter().for_each(|&at| sets_met[at].push(b));
            self.sets[b].iter().for_each(|&at| sets_met[at].push(a));
        }
        let union = |mut sets: Vec<usize>| {
            sets.sort_unstable();
            sets.dedup();
            let mut all: Vec<usize> =
                sets.iter().flat_map(|&set| self.sets[set].iter().copied()).collect();
            all.sort_unstable();
            all.dedup();
            all
        };
        sets_met.into_iter().map(union).collect()
    }
}
