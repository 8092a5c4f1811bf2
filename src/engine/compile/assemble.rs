//! Compiles terms: differentiates each, and works out how its rows add into the output.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::predictors::{self, Part};
use super::{Entry, Kernel, Load, Lookup, Order, Program, Sink, layout};
use crate::engine::lower::Store;
use crate::engine::reduce::Classes;
use crate::engine::schema::Schema;
use crate::engine::term::Term;
use crate::graph::{Op, Role, Sym, Tape, Values, View, push};

/// The parameters that an entry is a derivative in: none, one or two.
pub(super) type Target = [Option<u32>; 2];

pub(in crate::engine) fn compile<'g>(
    terms: &[Term<'g>],
    store: &mut Store<'g>,
    schema: &Schema,
    order: Order,
) -> Program {
    let (mut kernels, targets): (Vec<Kernel>, Vec<Vec<Target>>) =
        terms.iter().map(|&term| kernel(term, store, order)).unzip();
    let params = schema.len();
    let shape = (order == Order::Hessian)
        .then(|| Arc::new(layout::choose(schema, targets.iter().flatten())));
    for (kernel, targets) in kernels.iter_mut().zip(targets) {
        let placed =
            kernel.entries.iter().zip(targets).filter_map(|(&entry, target)| match target {
                [Some(i), Some(j)] => {
                    let slot = shape.as_ref()?.slot(i as usize, j as usize)?;
                    Some(Entry { to: (1 + params + slot) as u32, scale: -entry.scale, ..entry })
                }
                [i, _] => Some(Entry { to: i.map_or(0, |i| 1 + i), ..entry }),
            });
        kernel.entries = placed.collect();
    }
    let outputs = 1 + if order == Order::Value {
        0
    } else {
        params + shape.as_ref().map_or(0, |shape| shape.storage())
    };
    Program { params, shape, outputs, kernels }
}

fn kernel<'g>(term: Term<'g>, store: &mut Store<'g>, order: Order) -> (Kernel, Vec<Target>) {
    let (density, predictors) = predictors::split(term.density);
    let kernel = Kernel {
        tape: Tape::default(),
        rows: term.rows,
        likelihood: term.likelihood,
        loads: Vec::new(),
        sinks: Vec::new(),
        panels: Vec::new(),
        totals: 1,
        entries: Vec::new(),
    };
    let mut assembly = Assembly {
        term,
        store,
        predictors: &predictors,
        kernel,
        targets: Vec::new(),
        lanes: Vec::new(),
        numbers: Vec::new(),
        sinks: FxHashMap::default(),
        panels: FxHashMap::default(),
        cells: FxHashMap::default(),
    };
    assembly.add(density, [None, None]);
    for (leaf, slope) in if order >= Order::Gradient { density.gradient() } else { Vec::new() } {
        assembly.add(slope, [Some(leaf), None]);
        for (other, bend) in if order == Order::Hessian { slope.gradient() } else { Vec::new() } {
            if other.id() <= leaf.id() {
                assembly.add(bend, [Some(leaf), Some(other)]);
            }
        }
    }
    assembly.finish()
}

/// What tells sinks of the same lanes apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'g> {
    Sum,
    Dots(usize),
    Gram(usize, usize),
    Scatter([Option<Sym<'g>>; 2]),
}

/// The code of each row, and for each code the offsets of its parameters in one or two vectors.
type Cells = (Arc<Vec<u32>>, Arc<Vec<[u32; 2]>>);

struct Assembly<'g, 's> {
    term: Term<'g>,
    store: &'s mut Store<'g>,
    predictors: &'s [Vec<Part<'g>>],
    kernel: Kernel,
    targets: Vec<Target>,
    lanes: Vec<Sym<'g>>,
    numbers: Vec<Sym<'g>>,
    sinks: FxHashMap<(Sym<'g>, Key<'g>), usize>,
    panels: FxHashMap<Sym<'g>, usize>,
    cells: FxHashMap<[Option<Sym<'g>>; 2], Cells>,
}

impl<'g> Assembly<'g, '_> {
    /// The parts of a leaf of the small function; of no leaf, one part that is no parameter.
    fn parts(&self, leaf: Option<Sym<'g>>) -> Vec<Part<'g>> {
        match leaf.map(Sym::view) {
            Some(View::Input(at)) => self.predictors[at].clone(),
            _ => vec![Part::plain(leaf.unwrap_or(self.term.density.constant(1.0)))],
        }
    }

    /// Adds the sum over rows of `derivative`, chained through each pair of parts of the `leaves`.
    fn add(&mut self, derivative: Sym<'g>, leaves: [Option<Sym<'g>>; 2]) {
        let same = leaves[0] == leaves[1];
        let [left, right] = leaves.map(|leaf| positioned(self.parts(leaf)));
        let (shared, rest) = (derivative * self.term.weight).factors();
        let number = push(&mut self.numbers, shared);
        for (k, &(a, a_at)) in left.iter().enumerate() {
            for (l, &(b, b_at)) in
                right.iter().enumerate().take(if same { k + 1 } else { right.len() })
            {
                let firsts = [(leaves[0], a), (leaves[1], b)]
                    .map(|(leaf, part)| leaf.map(|_| part.first() as u32));
                let enter = |this: &mut Self, offsets: [u32; 2], number: usize, total: usize| {
                    let target = [0, 1].map(|side| firsts[side].map(|first| first + offsets[side]));
                    // Two parts with one parameter meet on the diagonal from both sides.
                    let twice = target[0] == target[1] && !(same && k == l);
                    let scale = a.scale * b.scale * if twice { 2.0 } else { 1.0 };
                    this.kernel.entries.push(Entry {
                        to: 0,
                        number: number as u32,
                        total: total as u32,
                        scale,
                    });
                    this.targets.push(target);
                };
                if a.index().is_some() || b.index().is_some() {
                    let (codes, offsets) = self.cells([a, b]);
                    let (key, lanes) =
                        (Key::Scatter([a.index(), b.index()]), rest * a.column * b.column);
                    let first = self.sink(lanes, key, offsets.len(), Sink::Scatter(codes));
                    offsets
                        .iter()
                        .enumerate()
                        .for_each(|(code, &offsets)| enter(self, offsets, number, first + code));
                    continue;
                }
                let [left_panel, right_panel] =
                    [(a, leaves[0]), (b, leaves[1])].map(|(part, leaf)| {
                        leaf.filter(|_| part.is_slope()).map(|leaf| self.panel(leaf))
                    });
                let width = |this: &Self, panel: usize| this.kernel.panels[panel].len();
                let total = match (left_panel, right_panel) {
                    (Some(p), Some(q)) => {
                        self.sink(
                            rest,
                            Key::Gram(p, q),
                            width(self, p) * width(self, q),
                            Sink::Gram(p, q),
                        ) + a_at * width(self, q)
                            + b_at
                    }
                    (Some(p), None) => {
                        self.sink(rest, Key::Dots(p), width(self, p), Sink::Dots(p)) + a_at
                    }
                    (None, Some(q)) => {
                        self.sink(rest, Key::Dots(q), width(self, q), Sink::Dots(q)) + b_at
                    }
                    // A predictor's derivative is in lanes anyway, so splitting it would only add sums.
                    (None, None) if left.len() * right.len() > 1 && rest.has_param() => {
                        self.sink(rest, Key::Sum, 1, Sink::Sum)
                    }
                    (None, None) => {
                        for (shared, total) in self.totals(derivative) {
                            let number = push(&mut self.numbers, shared);
                            enter(self, [0, 0], number, total);
                        }
                        continue;
                    }
                };
                enter(self, [0, 0], number, total);
            }
        }
    }

    /// The sum over rows of `node`, as shared factors times totals. What rows share, and what
    /// depends on data alone, is taken out of the work for each row.
    fn totals(&mut self, node: Sym<'g>) -> Vec<(Sym<'g>, usize)> {
        let graph = node.graph();
        let (mut waiting, mut found, mut fixed) =
            (BTreeMap::from([(node.id(), node.constant(1.0))]), Vec::new(), node.constant(0.0));
        while let Some((id, factor)) = waiting.pop_last() {
            let node = graph.sym(id);
            let mut queue = |node: Sym<'g>, factor| {
                _ = waiting
                    .entry(node.id())
                    .and_modify(|sum| *sum = *sum + factor)
                    .or_insert(factor)
            };
            let (shared, rest) = node.factors();
            match node.view() {
                _ if !rest.has_param() => {
                    fixed = fixed
                        + factor
                            * shared
                            * self.store.total(rest * self.term.weight, self.term.rows)
                }
                _ if rest != node => queue(rest, factor * shared),
                View::Op(op @ (Op::Add | Op::Sub), [a, b, _]) => {
                    queue(a, factor);
                    queue(b, if op == Op::Sub { -factor } else { factor });
                }
                _ => {
                    let (shared, rest) = (node * self.term.weight).factors();
                    found.push((factor * shared, self.sink(rest, Key::Sum, 1, Sink::Sum)));
                }
            }
        }
        found.extend(Some((fixed, 0)).filter(|_| !fixed.is(0.0)));
        found
    }

    /// The position of the first of the `len` totals of a sink.
    fn sink(&mut self, lanes: Sym<'g>, key: Key<'g>, len: usize, sink: Sink) -> usize {
        *self.sinks.entry((lanes, key)).or_insert_with(|| {
            self.lanes.push(lanes);
            self.kernel.sinks.push((sink, self.kernel.totals));
            self.kernel.totals += len;
            self.kernel.totals - len
        })
    }

    /// The columns of a predictor's slopes.
    fn panel(&mut self, leaf: Sym<'g>) -> usize {
        if !self.panels.contains_key(&leaf) {
            let slopes = self.parts(Some(leaf)).into_iter().filter(|part| part.is_slope());
            let columns = slopes.map(|part| self.values(part.column)).collect();
            self.panels.insert(leaf, push(&mut self.kernel.panels, columns));
        }
        self.panels[&leaf]
    }

    fn values(&mut self, node: Sym<'g>) -> Values {
        self.store.values(node, self.term.rows)
    }

    /// The combinations of groups that occur in the look-ups among `parts`.
    fn cells(&mut self, parts: [Part<'g>; 2]) -> Cells {
        let (indices, rows) = (parts.map(Part::index), self.term.rows);
        let len = |part: Part<'g>| part.source.as_params().map_or(0, |at| at.len());
        let cells = self.cells.entry(indices).or_insert_with(|| {
            match indices.map(|index| index.map(|index| self.store.codes(index, rows))) {
                [Some(a), Some(b)] if indices[0] != indices[1] => {
                    let split = |classes: Classes, (codes, part): (&[u32], _)| {
                        classes.split(|row| codes[row].into(), Some(len(part)), rows)
                    };
                    let pairs = [&a[..], &b[..]]
                        .into_iter()
                        .zip(parts)
                        .try_fold(Classes::new(rows), split)
                        .expect("there are no more classes than rows");
                    (
                        Arc::new(pairs.of),
                        Arc::new(
                            pairs
                                .firsts
                                .iter()
                                .map(|&row| [a[row as usize], b[row as usize]])
                                .collect(),
                        ),
                    )
                }
                [a, b] => {
                    let codes = a.or(b).unwrap_or_default();
                    let count = codes.iter().max().map_or(0, |last| last + 1);
                    (
                        codes,
                        Arc::new(
                            (0..count)
                                .map(|code| indices.map(|index| index.map_or(0, |_| code)))
                                .collect(),
                        ),
                    )
                }
            }
        });
        cells.clone()
    }

    fn load(&mut self, node: Sym<'g>) -> Load {
        if !node.has_param() {
            return Load::Column(self.values(node));
        }
        let (mut intercept, mut slopes, mut lookups) = (Vec::new(), Vec::new(), Vec::new());
        for part in self.parts(Some(node)) {
            match part.index() {
                Some(index) => {
                    let (codes, column) = (
                        self.store.codes(index, self.term.rows),
                        part.column.varies().then(|| self.values(part.column)),
                    );
                    lookups.push(Lookup { first: part.first(), scale: part.scale, codes, column });
                }
                None if part.is_slope() => slopes.push((part.first(), part.scale)),
                None => intercept.push((part.first(), part.scale)),
            }
        }
        Load::Linear { intercept, slopes, panel: self.panel(node), lookups }
    }

    fn finish(mut self) -> (Kernel, Vec<Target>) {
        let (lanes, numbers) = (std::mem::take(&mut self.lanes), std::mem::take(&mut self.numbers));
        let tape =
            Tape::compile(self.term.density.graph(), &lanes, &numbers, |node| match node.view() {
                View::Param(at) => Role::Number(at),
                View::Op(..) if node.has_param() => Role::Computed,
                _ => {
                    let load = self.load(node);
                    Role::Lanes(push(&mut self.kernel.loads, load))
                }
            });
        (Kernel { tape, ..self.kernel }, self.targets)
    }
}

/// Each part with its position among the slopes.
fn positioned(parts: Vec<Part<'_>>) -> Vec<(Part<'_>, usize)> {
    parts
        .into_iter()
        .scan(0, |slopes, part| {
            Some((part, std::mem::replace(slopes, *slopes + usize::from(part.is_slope()))))
        })
        .collect()
}
