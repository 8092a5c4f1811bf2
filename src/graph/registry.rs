//! How each of a graph's arrays is defined.

use std::ops::Range;
use std::sync::Arc;

use super::operation::Operation;
use super::{Id, Values};

/// Nodes over `rows` rows. Their values lie end to end.
#[derive(Debug, PartialEq)]
pub(super) struct Formulas {
    pub(super) nodes: Vec<Id>,
    pub(super) rows: usize,
    /// The columns that the nodes read, each with its index in the graph.
    pub(super) columns: Vec<(usize, Values)>,
    /// The slots that they may read.
    pub(super) inputs: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(super) enum Rule {
    Data(Values),
    Runtime,
    Formulas(Arc<Formulas>),
    Operation(Arc<dyn Operation>, Vec<Range<usize>>),
}

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub(super) slots: Range<usize>,
    pub(super) rule: Rule,
    /// The parameters that the array depends on, in order.
    pub(super) params: Arc<[usize]>,
}

impl Rule {
    pub(super) fn inputs(&self) -> &[Range<usize>] {
        match self {
            Self::Data(_) | Self::Runtime => &[],
            Self::Formulas(formulas) => &formulas.inputs,
            Self::Operation(_, inputs) => inputs,
        }
    }
}

/// The arrays of a graph, in the order of their slots. Each reads only slots before its own.
#[derive(Default)]
pub(super) struct Registry {
    params: Option<usize>,
    pub(super) definitions: Vec<Definition>,
}

impl Registry {
    pub(super) fn set_params(&mut self, count: usize) {
        assert!(self.definitions.is_empty() || self.params == Some(count), "arrays do not move");
        self.params = Some(count);
    }

    pub(super) fn is_param(&self, slot: usize) -> bool {
        self.params.is_none_or(|count| slot < count)
    }

    /// Adds an array, unless the same formulas are known, and returns its first slot.
    pub(super) fn define(&mut self, len: usize, rule: Rule) -> usize {
        let Rule::Formulas(new) = &rule else { return self.append(len, rule) };
        let same =
            |known: &&Definition| matches!(&known.rule, Rule::Formulas(known) if known == new);
        match self.definitions.iter().find(same) {
            Some(known) => known.slots.start,
            None => self.append(len, rule),
        }
    }

    /// Adds an array after all the others, and returns its first slot.
    pub(super) fn append(&mut self, len: usize, rule: Rule) -> usize {
        let after = self.definitions.last().map(|last| last.slots.end);
        let first = after.or(self.params).expect("the parameters are counted before any array");
        let params = self.params_under(rule.inputs()).into();
        self.definitions.push(Definition { slots: first..first + len, rule, params });
        first
    }

    /// The positions of the arrays that hold any of `slots`.
    pub(super) fn holding(&self, slots: &Range<usize>) -> Range<usize> {
        let first = self.definitions.partition_point(|array| array.slots.end <= slots.start);
        let end = self.definitions.partition_point(|array| array.slots.start < slots.end);
        first..end.max(first)
    }

    /// The parameters that `inputs` are or depend on, in order.
    pub(super) fn params_under(&self, inputs: &[Range<usize>]) -> Vec<usize> {
        let own = |slots: &Range<usize>| slots.clone().take_while(|&slot| self.is_param(slot));
        let mut params: Vec<usize> = inputs.iter().flat_map(own).collect();
        let mut arrays: Vec<usize> = inputs.iter().flat_map(|slots| self.holding(slots)).collect();
        arrays.sort_unstable();
        arrays.dedup();
        params.extend(arrays.iter().flat_map(|&at| self.definitions[at].params.iter()));
        params.sort_unstable();
        params.dedup();
        params
    }

    /// Whether `slots` are of arrays that no parameter moves.
    pub(super) fn is_constant(&self, slots: &Range<usize>) -> bool {
        !self.is_param(slots.start)
            && self.definitions[self.holding(slots)].iter().all(|array| array.params.is_empty())
    }

    pub(super) fn data(&self, slots: Range<usize>) -> Option<&[f64]> {
        match &self.definitions[self.holding(&slots)] {
            [Definition { slots: all, rule: Rule::Data(values), .. }] => {
                values.get(slots.start.checked_sub(all.start)?..slots.end - all.start)
            }
            _ => None,
        }
    }
}
