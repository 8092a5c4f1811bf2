//! Finds the linear predictors in a density, and leaves a small function of them.

use rustc_hash::FxHashMap;

use crate::graph::{Op, Sym, View};

/// `scale * source * column`, where the source is a parameter or a look-up.
#[derive(Clone, Copy)]
pub(super) struct Part<'g> {
    pub(super) source: Sym<'g>,
    pub(super) scale: f64,
    /// Data alone; the constant 1 if there is no column.
    pub(super) column: Sym<'g>,
}

impl<'g> Part<'g> {
    pub(super) fn plain(source: Sym<'g>) -> Self {
        Self { source, scale: 1.0, column: source.constant(1.0) }
    }

    /// The first parameter that the source can be.
    pub(super) fn first(self) -> usize {
        self.source.as_params().map_or(0, |at| at.start)
    }

    pub(super) fn index(self) -> Option<Sym<'g>> {
        self.source.args().next()
    }

    /// Whether this is a scalar parameter times a column.
    pub(super) fn is_slope(self) -> bool {
        !self.source.varies() && self.column.varies()
    }

    fn varies(self) -> bool {
        self.source.varies() || self.column.varies()
    }
}

/// `density` with each linear predictor replaced by an input, and the parts of each input.
/// A parameter that is not linear stays as it is: products are never expanded.
pub(super) fn split(density: Sym<'_>) -> (Sym<'_>, Vec<Vec<Part<'_>>>) {
    let graph = density.graph();
    let open = |node: Sym<'_>| node.varies() && node.has_param() && node.as_params().is_none();
    let is_sum =
        |node: Sym<'_>| open(node) && matches!(node.view(), View::Op(Op::Add | Op::Sub, _));
    let nodes = graph.walk(&[density], open);
    // A sum that only one other sum uses is merely a piece of that one.
    let mut is_piece: FxHashMap<Sym<'_>, bool> = FxHashMap::default();
    for &node in nodes.iter().filter(|&&node| open(node)) {
        for arg in node.args().filter(|&arg| is_sum(arg)) {
            is_piece.entry(arg).and_modify(|piece| *piece = false).or_insert(is_sum(node));
        }
    }
    let is_piece = |node| is_piece.get(&node) == Some(&true);

    let (mut parts, mut done, mut predictors) =
        (FxHashMap::default(), FxHashMap::default(), Vec::new());
    let mut input = |parts, range| graph.input(crate::graph::push(&mut predictors, parts), range);
    for &node in nodes.iter().filter(|&&node| !is_piece(node)) {
        let part = as_part(node, &parts);
        parts.extend(part.map(|part| (node, part)));
        let new = match part {
            Some(part) if part.varies() => input(vec![part], node.range()),
            _ if is_sum(node) => {
                let (mut linear, mut rest, mut waiting) =
                    (Vec::new(), graph.constant(0.0), vec![(node, 1.0)]);
                while let Some((summand, sign)) = waiting.pop() {
                    match (summand.view(), parts.get(&summand)) {
                        (View::Op(op, [a, b, _]), _) if summand == node || is_piece(summand) => {
                            waiting
                                .extend([(b, if op == Op::Sub { -sign } else { sign }), (a, sign)]);
                        }
                        (_, Some(&part)) => linear.push(Part { scale: sign * part.scale, ..part }),
                        _ => rest = rest + sign * done[&summand],
                    }
                }
                match linear.iter().any(|part| part.varies()) {
                    true => {
                        rest + input(
                            linear,
                            if rest.is(0.0) { node.range() } else { crate::graph::Interval::ALL },
                        )
                    }
                    false => rest + graph.sum(linear.iter().map(|part| part.scale * part.source)),
                }
            }
            _ if open(node) => node.rebuilt(|arg| done[&arg]),
            _ => node,
        };
        done.insert(node, new);
    }
    (done[&density], predictors)
}

/// `node` as a part, given the parts among its arguments.
fn as_part<'g>(node: Sym<'g>, parts: &FxHashMap<Sym<'g>, Part<'g>>) -> Option<Part<'g>> {
    let View::Op(Op::Mul, [a, b, _]) = node.view() else {
        return node.as_params().map(|_| Part::plain(node));
    };
    let (factor, rest) = if a.has_param() { (b, a) } else { (a, b) };
    let part = rest
        .as_params()
        .map(|_| Part::plain(rest))
        .or_else(|| parts.get(&rest).copied())
        .filter(|_| !factor.has_param())?;
    Some(match factor.as_const() {
        Some(value) => Part { scale: part.scale * value, ..part },
        None => Part { column: part.column * factor, ..part },
    })
}
