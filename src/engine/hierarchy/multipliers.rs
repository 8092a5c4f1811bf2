//! How the hyperparameters multiply the latent parameters that an outcome sees.
//!
//! In `z[g] * tau` the data bear on the product. In `L z`, written out or not, they bear on several
//! sums of such products.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::dist::{ArgRole, log_normal};
use crate::engine::lower::{Statement, Store};
use crate::graph::{Op, Sym, View, push};

/// The most parameters in a block. Following one costs the cube of its size.
const LARGEST_BLOCK: usize = 200;

/// The most ways in which one node is followed, which bounds the work on a tangled expression.
const MOST_USES: usize = 64;

/// The outcome sees `params` only through `rows (params - origins)`.
pub(crate) struct Block<Factor> {
    pub(crate) params: Vec<usize>,
    pub(crate) origins: Vec<f64>,
    /// Each has a factor for any of the `params`.
    pub(crate) rows: Vec<Vec<Option<Factor>>>,
}

/// A node is seen as `factor * (node - origin)`. Nodes that are seen in the same `context` add up.
#[derive(Clone, Copy)]
struct Use<'g> {
    context: Context<'g>,
    factor: Sym<'g>,
    origin: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context<'g> {
    /// The argument, of the outcome or of a curved function, that the node is a part of.
    whole: Sym<'g>,
    /// What else multiplies it there: columns, and other latent parameters.
    times: Sym<'g>,
}

impl<'g> Use<'g> {
    fn whole(whole: Sym<'g>) -> Self {
        let one = whole.constant(1.0);
        Self { context: Context { whole, times: one }, factor: one, origin: 0.0 }
    }

    fn scaled(self, by: Sym<'g>) -> Self {
        let origin = by.as_const().map_or(0.0, |by| self.origin / by);
        Self { factor: self.factor * by, origin, ..self }
    }

    fn shifted(self, by: Sym<'g>) -> Self {
        let origin = by.as_const().filter(|_| self.factor.has_param()).map(|by| self.origin - by);
        Self { origin: origin.unwrap_or(0.0), ..self }
    }

    fn within(self, times: Sym<'g>) -> Self {
        let context = Context { times: self.context.times * times, ..self.context };
        Self { context, ..self }
    }
}

/// The blocks of an outcome with these `args` and so many `rows`. A parameter is in at most one,
/// and only if it `is_free`.
pub(super) fn blocks<'g>(
    args: &[Sym<'g>],
    rows: usize,
    is_hyper: &[bool],
    is_free: impl Fn(usize) -> bool,
    store: &mut Store<'g>,
) -> Vec<Block<Sym<'g>>> {
    let mut blocks = Vec::new();
    let mut by_length: BTreeMap<usize, Vec<(Sym<'g>, Use<'g>)>> = BTreeMap::new();
    for (leaf, own) in uses(args, is_hyper) {
        match leaf.as_params() {
            Some(span) if span.len() > 1 => {
                by_length.entry(span.len()).or_default().push((leaf, own))
            }
            Some(span) if own.factor.has_param() => blocks.push(single(span.start, own)),
            Some(_) => {}
            None => blocks.extend(of_product(leaf, own, is_hyper)),
        }
    }
    for vectors in by_length.values() {
        blocks.extend(of_vectors(vectors, rows, store));
    }
    let mut is_taken = vec![false; is_hyper.len()];
    blocks.retain(|block| {
        let is_kept = block.params.iter().all(|&at| is_free(at) && !is_taken[at]);
        block.params.iter().for_each(|&at| is_taken[at] |= is_kept);
        is_kept
    });
    blocks
}

/// Each use of a leaf that holds latent parameters. Those with the fewest hyperparameters, which
/// are the likeliest to hold for all rows, come first.
fn uses<'g>(args: &[Sym<'g>], is_hyper: &[bool]) -> Vec<(Sym<'g>, Use<'g>)> {
    let Some(first) = args.first() else { return Vec::new() };
    let nodes = first.graph().walk(args, Sym::has_param);
    let mut has_latent: FxHashMap<Sym<'g>, bool> = FxHashMap::default();
    for &node in &nodes {
        let own = match node.view() {
            _ if !node.has_param() => false,
            View::Op(..) => node.args().any(|arg| has_latent[&arg]),
            _ => node.params().into_iter().any(|at| !is_hyper[at]),
        };
        has_latent.insert(node, own);
    }

    let mut waiting: FxHashMap<Sym<'g>, Vec<Use<'g>>> =
        args.iter().map(|&arg| (arg, vec![Use::whole(arg)])).collect();
    let mut found = Vec::new();
    for node in nodes.into_iter().rev().filter(|node| has_latent[node]) {
        for own in waiting.remove(&node).unwrap_or_default() {
            let View::Op(op, [a, b, c]) = node.view() else {
                found.push((node, own));
                continue;
            };
            let times = |arg: Sym<'g>, by: Sym<'g>| match by {
                _ if !has_latent[&arg] => Vec::new(),
                _ if has_latent[&by] => vec![(arg, own.within(by))],
                _ => {
                    let term =
                        |[factor, rest]: [Sym<'g>; 2]| (arg, own.scaled(factor).within(rest));
                    by.separated(MOST_USES).into_iter().map(term).collect()
                }
            };
            let passed = match op {
                Op::Add => vec![(a, own.shifted(b)), (b, own.shifted(a))],
                Op::Sub => vec![(a, own.shifted(-b)), (b, own.shifted(a).scaled(a.constant(-1.0)))],
                Op::Mul | Op::MulNoNan => [times(a, b), times(b, a)].concat(),
                Op::Select => vec![(b, own.within(a)), (c, own.within(1.0 - a))],
                // The data pin down what a curved function is taken of.
                _ => node.args().map(|arg| (arg, Use::whole(arg))).collect(),
            };
            for (arg, own) in passed.into_iter().filter(|(arg, _)| has_latent[arg]) {
                join(waiting.entry(arg).or_default(), own);
            }
        }
    }
    found.sort_by_cached_key(|(leaf, own)| (own.factor.params().len(), leaf.id()));
    found
}

fn join<'g>(uses: &mut Vec<Use<'g>>, new: Use<'g>) {
    if let Some(known) = uses.iter_mut().find(|known| known.context == new.context) {
        known.factor = known.factor + new.factor;
    } else if uses.len() < MOST_USES {
        uses.push(new);
    }
}

fn single(param: usize, own: Use<'_>) -> Block<Sym<'_>> {
    let rows = vec![vec![Some(own.factor.factors().0)]];
    Block { params: vec![param], origins: vec![own.origin], rows }
}

/// The blocks of a `leaf` that reads a matrix times a vector of parameters, if it does.
fn of_product<'g>(leaf: Sym<'g>, own: Use<'g>, is_hyper: &[bool]) -> Vec<Block<Sym<'g>>> {
    let Some((matrix, vector)) = leaf.as_product() else { return Vec::new() };
    let own = Use { origin: 0.0, ..own };
    let shared = own.factor.factors().0;
    let in_matrix = matrix.params();
    let is_followed = !in_matrix.is_empty()
        && in_matrix.iter().all(|&at| is_hyper[at])
        && matrix.slots().len() <= LARGEST_BLOCK.pow(2)
        && vector.len() <= LARGEST_BLOCK;
    if !is_followed {
        return vector.filter(|_| shared.has_param()).map(|at| single(at, own)).collect();
    }
    let entries: Vec<_> = matrix.entries().into_iter().map(|entry| Some(shared * entry)).collect();
    let rows = entries.chunks(vector.len()).map(<[_]>::to_vec).collect();
    vec![Block { origins: vec![0.0; vector.len()], params: vector.collect(), rows }]
}

/// A block for each position along `vectors` that are equally long, if any has a hyperparameter.
fn of_vectors<'g>(
    vectors: &[(Sym<'g>, Use<'g>)],
    rows: usize,
    store: &mut Store<'g>,
) -> Vec<Block<Sym<'g>>> {
    if !vectors.iter().any(|(_, own)| own.factor.has_param()) {
        return Vec::new();
    }
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut origins = Vec::new();
    let mut contexts = Vec::new();
    let mut entries = Vec::new();
    for &(leaf, own) in vectors {
        let span = leaf.as_params().expect("a vector is of parameters");
        let index = leaf.args().next().expect("a vector is looked up");
        let factors = by_level(own.factor, &store.codes(index, rows), span.len(), store);
        let row = position_or_push(&mut contexts, (own.context, index));
        let column = position_or_push(&mut spans, span);
        origins.resize(spans.len(), own.origin);
        entries.push((row, column, factors));
    }
    let block = |level: usize| {
        let mut rows = vec![vec![None; spans.len()]; contexts.len()];
        entries.iter().for_each(|(row, column, all)| rows[*row][*column] = Some(all[level]));
        let params = spans.iter().map(|span| span.start + level).collect();
        Block { params, origins: origins.clone(), rows }
    };
    (0..spans[0].len()).filter(|_| spans.len() <= LARGEST_BLOCK).map(block).collect()
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| push(list, item))
}

/// `factor` in the rows of each of so many `levels`, given each row's level in `codes`. If it
/// differs within a level, it is only the part that all rows share.
fn by_level<'g>(factor: Sym<'g>, codes: &[u32], levels: usize, store: &Store<'g>) -> Vec<Sym<'g>> {
    let shared = factor.factors().0;
    if !factor.varies() {
        return vec![shared; levels];
    }
    let mut first_rows = vec![None; levels];
    for (row, &code) in codes.iter().enumerate() {
        first_rows[code as usize].get_or_insert(row);
    }
    let is_nested = Store::read_by(factor).into_iter().all(|(_, at)| {
        let column = &store.columns[at];
        let first = |code: &u32| first_rows[*code as usize].map(|row| column[row]);
        codes.iter().zip(column.iter()).all(|(code, &value)| first(code) == Some(value))
    });
    let in_row = |row: usize| {
        factor.substitute(|node| match node.view() {
            View::Column(at) => Some(node.constant(store.columns[at][row])),
            _ => None,
        })
    };
    first_rows.into_iter().map(|row| row.filter(|_| is_nested).map_or(shared, in_row)).collect()
}

/// The sd that all the rows of `outcome` share, up to a factor of data, if they have one.
pub(super) fn shared_sd<'g>(outcome: &Statement<'g, '_>) -> Option<Sym<'g>> {
    let is_log_normal = outcome.family.is(&log_normal::FAMILY);
    let role = if is_log_normal { ArgRole::Shape } else { ArgRole::Scale };
    let mut sds = (0..outcome.args.len()).filter(|&k| outcome.family.arg(k).role == role);
    let (shared, rest) = outcome.args[sds.next()?].factors();
    let is_shared = sds.next().is_none() && shared.has_param() && !rest.has_param();
    is_shared.then_some(shared)
}
