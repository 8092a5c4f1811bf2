//! Arrays are never changed, so a change of variables reaches into them by making them again.

use std::ops::Range;
use std::sync::Arc;

use crate::graph::registry::{Definition, Formulas, Rule};
use crate::graph::{Graph, Interval, Sym, View};

/// The arrays in some slots have copies, in the same order, this far on.
#[derive(Clone)]
pub(crate) struct Copies {
    originals: Range<usize>,
    offset: usize,
}

impl Copies {
    /// `leaf` as a read of the copies, if it reads the originals.
    pub(crate) fn read<'g>(&self, leaf: Sym<'g>) -> Option<Sym<'g>> {
        let slots = leaf.as_slots().filter(|slots| self.originals.contains(&slots.start))?;
        let first = slots.start + self.offset;
        Some(match leaf.view() {
            View::Lookup { len, index, .. } => leaf.graph().lookup(first, len, index, leaf.range()),
            _ => leaf.graph().param(first, leaf.range()),
        })
    }
}

impl Graph {
    /// The slots of all the arrays so far.
    pub(crate) fn array_slots(&self) -> Range<usize> {
        let arrays = &self.arrays.borrow().definitions;
        arrays
            .first()
            .zip(arrays.last())
            .map_or(0..0, |(first, last)| first.slots.start..last.slots.end)
    }

    /// The runs of slots that the arrays in `slots` read as one. An operation reads each parameter
    /// by itself.
    pub(crate) fn read_by_arrays(&self, slots: &Range<usize>) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        for array in self.definitions(slots) {
            for input in array.rule.inputs().iter().cloned() {
                match array.rule {
                    Rule::Operation(..) if input.start < slots.start => {
                        runs.extend(input.map(|at| at..at + 1))
                    }
                    _ => runs.push(input),
                }
            }
        }
        runs
    }

    /// Copies the first arrays, which fill the `originals`, with each parameter for which `replace`
    /// has a value replaced by it.
    pub(crate) fn copy_arrays<'g>(
        &'g self,
        originals: Range<usize>,
        replace: impl Fn(Sym<'g>) -> Option<Sym<'g>>,
    ) -> Copies {
        let arrays = self.definitions(&originals);
        // An operation reads slots, so new values need their own, ahead of the copies.
        let stacked = |slots: &Range<usize>| {
            if slots.start >= originals.start {
                return slots.clone();
            }
            let params = slots.clone().map(|at| self.param(at, Interval::ALL));
            self.stack(&params.map(|param| replace(param).unwrap_or(param)).collect::<Vec<_>>())
                .slots()
        };
        let operands = |array: &Definition| match &array.rule {
            Rule::Operation(_, inputs) => inputs.iter().map(stacked).collect(),
            _ => Vec::new(),
        };
        let operands: Vec<Vec<Range<usize>>> = arrays.iter().map(operands).collect();

        let copies = Copies { offset: self.array_slots().end - originals.start, originals };
        let moved = |slots: Range<usize>| {
            let offset = if copies.originals.contains(&slots.start) { copies.offset } else { 0 };
            slots.start + offset..slots.end + offset
        };
        let new = |id: &_| {
            self.sym(*id).substitute_slots(|leaf| copies.read(leaf).or_else(|| replace(leaf)))
        };
        for (array, operands) in arrays.into_iter().zip(operands) {
            let rule = match array.rule {
                Rule::Operation(operation, _) => {
                    Rule::Operation(operation, operands.into_iter().map(moved).collect())
                }
                Rule::Formulas(formulas) => {
                    let nodes: Vec<Sym<'g>> = formulas.nodes.iter().map(new).collect();
                    Rule::Formulas(Arc::new(Formulas {
                        inputs: self
                            .walk(&nodes, |_| true)
                            .into_iter()
                            .filter_map(Sym::as_slots)
                            .collect(),
                        nodes: nodes.into_iter().map(Sym::id).collect(),
                        rows: formulas.rows,
                        columns: formulas.columns.clone(),
                    }))
                }
                rule => rule,
            };
            self.arrays.borrow_mut().append(array.slots.len(), rule);
        }
        copies
    }

    fn definitions(&self, slots: &Range<usize>) -> Vec<Definition> {
        let registry = self.arrays.borrow();
        registry.definitions[registry.holding(slots)].to_vec()
    }
}
