//! Sufficient statistics, found from the graph.
//!
//! A cell is the rows that look up the same groups. If a density is a sum of products of something
//! that is constant in a cell and something that is data, only the cell's totals of the data matter.
//! One summand may also be the square of such a sum, as in a Normal likelihood with a linear mean.
//! Then `|X b|^2 = |R b|^2`, for the triangular factor `R` of the cell's columns `X`.

use rustc_hash::FxHashMap;

use super::summary::{Reader, Summary};
use super::{Classes, Store, Term};
use crate::graph::{Op, Sym, View};

/// Columns from which a triangle is worked on as vectors.
const PADDED_FROM: usize = 6;

/// A factor that is constant in a cell, and a factor of data alone.
type Product<'g> = (Sym<'g>, Sym<'g>);

pub(super) fn statistics<'g>(term: Term<'g>, store: &mut Store<'g>) -> Option<Term<'g>> {
    let graph = term.density.graph();
    let rows = term.rows;
    let mut square = None;
    let totals = expand(term.density, Some(&mut square))?;
    let (square_factor, squared) = match square {
        Some((factor, inner)) => {
            let (scale, inner) = peel(inner);
            (Some((factor, scale)), expand(inner, None)?)
        }
        None => (None, Vec::new()),
    };
    let width = squared.len();
    let height = width.max(1);
    let most = Some(rows / (2 * height)).filter(|&most| most > 0)?;

    let nodes = graph.walk(&[term.density], Sym::has_param);
    let mut indices: Vec<(Sym<'g>, usize)> = Vec::new();
    for node in nodes {
        if let View::Lookup { index, len, .. } = node.view()
            && indices.iter().all(|known| known.0 != index)
        {
            indices.push((index, len));
        }
    }
    let split = |cells: Classes, &(index, len): &(Sym<'g>, usize)| {
        let codes = store.values(index, rows);
        cells.split(|row| codes[row] as u64, Some(len), most)
    };
    let cells = if indices.is_empty() {
        None
    } else {
        Some(indices.iter().try_fold(Classes::new(rows), split)?)
    };

    let data: Vec<Sym<'g>> = squared.iter().chain(&totals).map(|&(_, data)| data).collect();
    let summaries = Reader::new(&data, width, store).summarise(cells.as_ref(), rows);
    // Data that are not finite are left for the search to find and name.
    let sound = |cell: &Summary| {
        cell.totals.iter().all(|x| x.is_finite())
            && (0..width).all(|j| cell.triangle.get(j, j).is_finite())
    };
    if !summaries.iter().all(sound) {
        return None;
    }

    let firsts = cells.map_or(vec![0], |cells| cells.firsts);
    // Rows of zeros fill up the last vector of a lone triangle, unless it is small enough to unroll.
    let height = if firsts.len() == 1 && height >= PADDED_FROM {
        height.next_multiple_of(8)
    } else {
        height
    };
    let mut column = |value: &dyn Fn(usize, usize) -> f64| {
        store.add_values(
            (0..firsts.len())
                .flat_map(|cell| (0..height).map(move |row| value(cell, row)))
                .collect(),
        )
    };
    let factored = squared.iter().enumerate().map(|(j, &(factor, _))| {
        factor
            * column(&|cell, row| if row <= j { summaries[cell].triangle.get(row, j) } else { 0.0 })
    });
    let residual = graph.sum(factored);
    let summed = totals.iter().enumerate().map(|(k, &(factor, _))| {
        column(&|cell, row| if row == 0 { summaries[cell].totals[k] } else { 0.0 }) * factor
    });
    let density = graph.sum(summed)
        + square_factor.map_or(residual, |(factor, scale)| factor * (scale * residual).square());
    let repeated: Vec<u32> =
        firsts.iter().flat_map(|&first| std::iter::repeat_n(first, height)).collect();
    let moved: Vec<_> =
        indices.iter().map(|&(index, _)| (index, store.take(index, &repeated))).collect();
    let density = density
        .substitute(|node| moved.iter().find(|(index, _)| *index == node).map(|&(_, new)| new));
    Some(Term { density, rows: repeated.len(), reduced: true, ..term })
}

fn is_cell_constant(node: Sym<'_>) -> bool {
    !node.has_column()
}

/// Splits off the outer factors that are constant in a cell, so that they multiply only once.
fn peel(mut node: Sym<'_>) -> (Sym<'_>, Sym<'_>) {
    let mut scale = node.constant(1.0);
    while let View::Op(Op::Mul, [a, b, _]) = node.view()
        && let Some((factor, rest)) =
            [(a, b), (b, a)].into_iter().find(|&(factor, _)| is_cell_constant(factor))
    {
        (scale, node) = (scale * factor, rest);
    }
    (scale, node)
}

/// `root` as a sum of products, one for each distinct factor of data, if it is one. With `square`,
/// one summand may be a square, which is left there with its factor.
fn expand<'g>(
    root: Sym<'g>,
    mut square: Option<&mut Option<Product<'g>>>,
) -> Option<Vec<Product<'g>>> {
    let one = root.constant(1.0);
    let mut products = Vec::<Product<'g>>::new();
    let mut positions = FxHashMap::default();
    let mut waiting = vec![(root, one, one)];
    // Shared sums are visited once for each path to them, which must not run away.
    let mut visits = 0..crate::limits::FORMULA_TERMS;
    while let Some((node, factor, data)) = waiting.pop() {
        visits.next()?;
        let (factor, data) = match node.view() {
            _ if is_cell_constant(node) => (factor * node, data),
            _ if !node.has_param() => (factor, data * node),
            View::Op(op @ (Op::Add | Op::Sub), [a, b, _]) => {
                waiting.extend([
                    (b, if op == Op::Sub { -factor } else { factor }, data),
                    (a, factor, data),
                ]);
                continue;
            }
            View::Op(Op::Mul | Op::MulNoNan, [a, b, _]) => {
                waiting.push([(a, b), (b, a)].into_iter().find_map(
                    |(simple, rest)| match simple {
                        _ if is_cell_constant(simple) => Some((rest, factor * simple, data)),
                        _ => (!simple.has_param()).then(|| (rest, factor, data * simple)),
                    },
                )?);
                continue;
            }
            View::Op(Op::Square, [inner, ..]) if data.range().lo >= 0.0 => {
                // A weight moves inside the square as its root.
                let inner = data.sqrt() * inner;
                let earlier = square.as_mut()?.replace((factor, inner));
                if earlier.is_some() {
                    return None;
                }
                continue;
            }
            _ => return None,
        };
        match *positions.entry(data).or_insert(products.len()) {
            new if new == products.len() => products.push((factor, data)),
            known => products[known].0 = products[known].0 + factor,
        }
    }
    Some(products)
}
