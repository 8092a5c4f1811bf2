//! Arrays that are derived from the parameters, and that nodes read as they read parameters.
//!
//! Evaluation fills one vector of slots: the parameters, then each array in the order made. An
//! array is a list of formulas, or an [`Operation`] with derivative rules of its own. An
//! [`ArrayPlan`] works out the arrays that some nodes need, and carries derivatives back through
//! them.

mod copies;
mod formulas;
mod hessian;
mod plan;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use copies::Copies;
pub(crate) use hessian::ChainRule;
pub(crate) use plan::{ArrayPlan, ArrayState, Order};

use super::registry::{Formulas, Rule};
use super::{Graph, Interval, Operation, Sym, Tape, Values, View};

/// A run of slots.
#[derive(Clone, Copy)]
pub(crate) struct Array<'g> {
    graph: &'g Graph,
    first: usize,
    len: usize,
    range: Interval,
}

impl Graph {
    /// Says how many slots the parameters take. Arrays come after them.
    pub(crate) fn set_params(&self, count: usize) {
        self.arrays.borrow_mut().set_params(count);
    }

    /// The parameters at `span`, known to lie in `range`.
    pub(crate) fn param_array(&self, span: Range<usize>, range: Interval) -> Array<'_> {
        Array { graph: self, first: span.start, len: span.len(), range }
    }

    /// Numbers that are known now.
    pub(crate) fn data_array(&self, values: Vec<f64>) -> Array<'_> {
        let each = values.iter().map(|&value| Interval::new(value, value));
        let range = each.reduce(Interval::hull).unwrap_or(Interval::ALL);
        self.define(values.len(), Rule::Data(Arc::new(values))).within(range)
    }

    /// Numbers that the caller puts in their slots, after the parameters, for each evaluation.
    /// Derivatives treat them as data.
    pub(crate) fn runtime_constants(&self, len: usize) -> Array<'_> {
        self.define(len, Rule::Runtime)
    }

    /// The values of `nodes`, none of which varies by row.
    pub(crate) fn stack<'g>(&'g self, nodes: &[Sym<'g>]) -> Array<'g> {
        assert!(!nodes.iter().any(|node| node.varies()), "a stack holds scalars");
        if let Some(values) = nodes.iter().map(|node| node.as_const()).collect() {
            return self.data_array(values);
        }
        let range = nodes.iter().fold(nodes[0].range(), |all, node| all.hull(node.range()));
        if let Some(first) = nodes[0].as_slot()
            && nodes.iter().zip(first..).all(|(node, slot)| node.as_slot() == Some(slot))
        {
            return Array { graph: self, first, len: nodes.len(), range };
        }
        self.formulas(nodes, 1, &[]).within(range)
    }

    /// An array for each of `nodes`, with its value in each of the `rows` of the graph's `columns`.
    /// Work that the nodes share is done once.
    pub(crate) fn map<'g>(
        &'g self,
        nodes: &[Sym<'g>],
        rows: usize,
        columns: &[Values],
    ) -> Vec<Array<'g>> {
        let all = if nodes.iter().any(|node| node.has_param()) {
            self.formulas(nodes, rows, columns)
        } else {
            let columns: Vec<&[f64]> = columns.iter().map(|column| &column[..]).collect();
            let tape = Tape::over_columns(self, nodes);
            let mut values = vec![0.0; nodes.len() * rows];
            tape.fill(&mut tape.scratch(), &columns, rows, &mut values);
            self.data_array(values)
        };
        let own =
            |(k, node): (usize, &Sym<'g>)| all.slice(k * rows..(k + 1) * rows).within(node.range());
        nodes.iter().enumerate().map(own).collect()
    }

    /// The result of `operation` on `inputs`. If they are all data, so is it.
    pub(crate) fn operate<'g>(
        &'g self,
        operation: impl Operation + 'static,
        inputs: &[Array<'g>],
    ) -> Array<'g> {
        let data: Option<Vec<Vec<f64>>> = inputs.iter().map(|input| input.data()).collect();
        if let Some(data) = data {
            let mut output = vec![0.0; operation.len()];
            operation.forward(&data.concat(), &mut output, &mut Vec::new());
            return self.data_array(output);
        }
        let inputs = inputs.iter().map(|input| input.slots()).collect();
        self.define(operation.len(), Rule::Operation(Arc::new(operation), inputs))
    }

    fn formulas<'g>(&'g self, nodes: &[Sym<'g>], rows: usize, columns: &[Values]) -> Array<'g> {
        let under = self.walk(nodes, |_| true);
        let column = |node: &Sym<'g>| match node.view() {
            View::Column(at) => Some((at, columns[at].clone())),
            View::Input(_) => unreachable!("an array depends on slots and data alone"),
            _ => None,
        };
        let formulas = Formulas {
            nodes: nodes.iter().map(|node| node.id()).collect(),
            rows,
            columns: under.iter().filter_map(column).collect(),
            inputs: under.iter().filter_map(|node| node.as_slots()).collect(),
        };
        self.define(nodes.len() * rows, Rule::Formulas(Arc::new(formulas)))
    }

    fn define(&self, len: usize, rule: Rule) -> Array<'_> {
        let first = self.arrays.borrow_mut().define(len, rule);
        Array { graph: self, first, len, range: Interval::ALL }
    }
}

impl<'g> Sym<'g> {
    /// A matrix and a vector of parameters, if this reads their product.
    pub(crate) fn as_product(self) -> Option<(Array<'g>, Range<usize>)> {
        let graph = self.graph();
        let registry = graph.arrays.borrow();
        let [array] = &registry.definitions[registry.holding(&self.as_slots()?)] else {
            return None;
        };
        match &array.rule {
            Rule::Operation(operation, inputs)
                if operation.is_matrix_times_vector() && registry.is_param(inputs[1].end - 1) =>
            {
                let [first, len] = [inputs[0].start, inputs[0].len()];
                Some((Array { graph, first, len, range: Interval::ALL }, inputs[1].clone()))
            }
            _ => None,
        }
    }
}

impl<'g> Array<'g> {
    #[cfg(test)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    pub(crate) fn slots(self) -> Range<usize> {
        self.first..self.first + self.len
    }

    /// The parameters that the array depends on, in order.
    pub(crate) fn params(self) -> Vec<usize> {
        self.graph.arrays.borrow().params_under(&[self.slots()])
    }

    /// The same array, known to lie in `range`. Say so before making nodes of it.
    pub(crate) fn within(self, range: Interval) -> Self {
        Self { range, ..self }
    }

    pub(crate) fn slice(self, part: Range<usize>) -> Self {
        assert!(part.end <= self.len, "a slice lies in its array");
        Self { first: self.first + part.start, len: part.len(), ..self }
    }

    /// The values, if they depend on data alone.
    pub(crate) fn data(self) -> Option<Vec<f64>> {
        self.graph.arrays.borrow().data(self.slots()).map(<[f64]>::to_vec)
    }

    pub(crate) fn entry(self, at: usize) -> Sym<'g> {
        let own = self.slice(at..at + 1);
        match own.data() {
            Some(value) => self.graph.constant(value[0]),
            None => self.graph.param(own.first, self.range),
        }
    }

    pub(crate) fn entries(self) -> Vec<Sym<'g>> {
        (0..self.len).map(|at| self.entry(at)).collect()
    }

    /// The entry at each row's `index`, which is data in `0..len`.
    pub(crate) fn lookup(self, index: Sym<'g>) -> Sym<'g> {
        match index.as_const() {
            Some(at) => self.entry(at as usize),
            None => self.graph.lookup(self.first, self.len, index, self.range),
        }
    }
}
