//! The table behind a lowering: which of the graph's columns come from where.

use rustc_hash::FxHashMap;

use super::store::Store;
use crate::data::Data;
use crate::engine::schema::{Schema, Source};
use crate::error::Result;
use crate::graph::{Interval, Sym};
use crate::model::Line;

#[derive(Default)]
pub(super) struct Table<'a> {
    /// None if the columns are left for any table to supply.
    pub(super) data: Option<&'a Data>,
    /// Whether the data may lack the outcomes, as they may for prior simulation.
    pub(super) may_lack_outcomes: bool,
    /// Whether these are the fitted rows, once that has been asked.
    pub(super) is_fitted: Option<bool>,
    /// The first of the graph's columns for each source so far.
    first: FxHashMap<Source, usize>,
}

impl<'a> Table<'a> {
    pub(super) fn of(data: &'a Data) -> Self {
        Self { data: Some(data), ..Self::default() }
    }

    pub(super) fn rows(&self) -> usize {
        self.data.map_or(0, Data::rows)
    }

    /// The graph's columns for `source`. One that is new joins `sources` and the `store`.
    pub(super) fn columns<'g>(
        &mut self,
        source: Source,
        schema: &Schema,
        store: &mut Store<'g>,
        sources: &mut Vec<(Source, usize)>,
    ) -> Result<Vec<Sym<'g>>> {
        let width = source.width();
        let first = match self.first.get(&source) {
            Some(&first) => first,
            None => {
                let first = store.columns.len();
                self.load(&source, schema, store)?;
                self.first.insert(source.clone(), first);
                sources.push((source, first));
                first
            }
        };
        Ok((first..first + width).map(|at| store.graph.column(at, Interval::ALL)).collect())
    }

    fn load(&self, source: &Source, schema: &Schema, store: &mut Store<'_>) -> Result<()> {
        let name = source.column();
        let is_awaited = |data: &Data| {
            self.may_lack_outcomes
                && data.find(name).is_none()
                && schema.spec().outcome(name).is_some_and(|line| line.states().is_none())
        };
        match self.data {
            Some(data) if !is_awaited(data) => {
                let mut calls = schema.spec().lines.iter().flat_map(Line::series_calls);
                let is_time = matches!(source, Source::Numbers(_))
                    && calls.any(|call| !call.is_lag && call.time() == Some(name));
                for mut numbers in source.fetch(schema, data)? {
                    // A rate is taken at all times from 0, and not only at those of the rows.
                    if is_time {
                        numbers.min = numbers.min.min(0.0);
                    }
                    store.add(numbers);
                }
            }
            _ => {
                for _ in 0..source.width() {
                    store.add_unbound();
                }
            }
        }
        Ok(())
    }
}

/// Where the graph's `column` comes from, unless it was worked out.
pub(super) fn source_of(sources: &[(Source, usize)], column: usize) -> Option<&Source> {
    let holds =
        |(source, first): &&(Source, usize)| (*first..first + source.width()).contains(&column);
    sources.iter().find(holds).map(|(source, _)| source)
}
