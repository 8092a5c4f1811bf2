//! Works out a long sum of products once for each combination of the few levels that it depends on,
//! as for `(L z)[actor, treatment]`, and leaves the rows to look it up.
//!
//! This suits gradients. A Hessian is better taken through the rows, where it stays sparse.

use rustc_hash::FxHashMap;

use super::{Classes, Store, Term};
use crate::graph::{Op, Sym, View};

/// The rows for each combination, at the least.
const ROWS_FOR_A_CELL: usize = 4;

/// The fewest operations on parameters that are worth an array.
const FEWEST_STEPS: usize = 12;

/// A sum of products of parameters and whole-numbered columns.
#[derive(Clone, Default)]
struct Polynomial {
    /// Each column, with how many values it may have.
    columns: Vec<(usize, usize)>,
    steps: usize,
}

pub(super) fn hoist<'g>(term: Term<'g>, store: &mut Store<'g>) -> Term<'g> {
    let graph = term.density.graph();
    let nodes = graph.walk(&[term.density], Sym::varies);
    // The slope of a root may be infinite where a product is 0, and only one graph can cancel them.
    let is_steep = |node: &Sym<'g>| matches!(node.view(), View::Op(Op::Sqrt | Op::Pow, _));
    if nodes.iter().any(|node| node.varies() && node.has_param() && is_steep(node)) {
        return term;
    }
    let most = term.rows / ROWS_FOR_A_CELL;
    let mut polynomials = FxHashMap::default();
    for node in nodes {
        let own = polynomial(node, &polynomials, store);
        let cells = |own: &Polynomial| {
            own.columns.iter().map(|column| column.1).fold(1, usize::saturating_mul)
        };
        polynomials.extend(own.filter(|own| cells(own) <= most).map(|own| (node, own)));
    }

    let mut arrays = FxHashMap::default();
    for node in
        graph.walk(&[term.density], |node| node.varies() && !polynomials.contains_key(&node))
    {
        let Some(own) = polynomials.get(&node).filter(|own| own.steps >= FEWEST_STEPS) else {
            continue;
        };
        let split = |cells: Classes, &(at, _): &(usize, usize)| {
            cells.split(|row| store.columns[at][row].to_bits(), None, term.rows)
        };
        let Some(cells) = own.columns.iter().try_fold(Classes::new(term.rows), split) else {
            continue;
        };
        let in_cells = store.take(node, &cells.firsts);
        let array = graph.map(&[in_cells], cells.firsts.len(), &store.columns)[0];
        let codes = store.add_values(cells.of.into_iter().map(f64::from).collect());
        arrays.insert(node, array.lookup(codes));
    }
    Term { density: term.density.substitute(|node| arrays.get(&node).copied()), ..term }
}

/// `node` as a polynomial, given those of its arguments that are `known` to be.
fn polynomial<'g>(
    node: Sym<'g>,
    known: &FxHashMap<Sym<'g>, Polynomial>,
    store: &Store<'g>,
) -> Option<Polynomial> {
    let mut own = Polynomial { columns: Vec::new(), steps: usize::from(node.has_param()) };
    match node.view() {
        _ if !node.varies() => return Some(Polynomial::default()),
        View::Column(at) if store.is_integer(node) => {
            let range = node.range();
            own.columns.push((at, (range.hi - range.lo + 1.0) as usize));
        }
        View::Op(Op::Add | Op::Sub | Op::Mul | Op::MulNoNan, _) | View::Lookup { .. } => {}
        View::Op(..) if !node.has_param() => {}
        _ => return None,
    }
    for arg in node.args() {
        let Polynomial { columns, steps } = known.get(&arg)?;
        own.columns.extend(columns);
        own.steps = own.steps.saturating_add(*steps);
    }
    own.columns.sort_unstable();
    own.columns.dedup();
    Some(own)
}

#[cfg(test)]
mod tests {
    use crate::data::Data;
    use crate::engine::{Order, Posterior, Schema};
    use crate::graph::Graph;
    use crate::model::Model;
    use crate::random::{noise, stream};

    #[test]
    fn a_hoisted_gradient_is_the_plain_one() {
        let mut x = vec![0.0; 400];
        noise(&mut stream(1, "hoist", 0), &mut x);
        let level =
            |count: usize| (0..400).map(|row| (1 + row * row % 23 % count) as f64).collect();
        let y = x.iter().map(|x| x * x).collect();
        let columns =
            [("g", level(5)), ("k", level(3)), ("n", level(2)), ("x", x.clone()), ("y", y)];
        let data = Data::from_columns(columns).unwrap();
        for mean in [
            "u[g, k], matrix[g, 3]: u <- compose_noncentered(t, L, z), matrix[3, g]: z ~ dnorm(0, 1)
             vector[3]: t ~ dexp(1), cholesky_factor_corr[3]: L ~ lkj_corr_cholesky(2)",
            "sum(d[1:g]) * (a[k] - c[g]) * (a[k] + k) * (c[g] - g * b), simplex[5]: d ~ dirichlet(2)
             a[k] ~ dnorm(0, 1), c[g] ~ dnorm(0, 1)",
        ] {
            let outcomes = "y ~ dcauchy(mu + b * x, 1), n ~ dpois(exp(mu))";
            let text = format!("{outcomes}, b ~ dnorm(0, 1), mu <- {mean}");
            let schema = Schema::fit(&Model::parse(&text, &data).unwrap(), &data).unwrap();
            let graph = Graph::new();
            let mut posterior = Posterior::new(&graph, &schema, &data).unwrap();
            let params: Vec<f64> = x[..schema.len()].iter().map(|x| 0.5 + 0.3 * x.sin()).collect();
            let plain = posterior.compile(Order::Gradient);
            let hoisted = posterior.compile_for_sampling();
            assert!(hoisted.has_arrays() && !plain.has_arrays(), "{mean}");
            for (found, expected) in hoisted.evaluator().at(&params).iter().zip(plain.evaluator().at(&params)) {
                assert!((found - expected).abs() < 1e-11 * (1.0 + expected.abs()), "{mean}");
            }
        }
    }
}
