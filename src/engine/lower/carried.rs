//! What a lowering knows of the model's series.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::expr::Token;
use crate::graph::{Sym, System};
use crate::model::{Cycles, Line, Spec};

#[derive(Default)]
pub(super) struct OverTime<'g, 'a> {
    /// Whether the whole table is at hand. If not, a prediction will go along its rows.
    pub(super) is_whole: bool,
    pub(super) cycles: Cycles,
    pub(super) has_chains: bool,
    /// Each call so far, by the parameter that it runs along and its text.
    pub(super) calls: FxHashMap<(Option<usize>, String), Sym<'g>>,
    /// For each leaf that some rows lack, the column that is 0 in those.
    pub(super) present: FxHashMap<Sym<'g>, Sym<'g>>,
    /// The values, for each entry of a parameter, of the columns that lags along it made.
    pub(super) by_entry: FxHashMap<usize, Vec<f64>>,
    /// How many inputs have stood in for states.
    pub(super) placeholders: usize,
    /// One state of each system of ODEs on the whole table, with its line and its column of times.
    pub(super) solved: Vec<(&'a Line, Sym<'g>, Sym<'g>)>,
    /// The `ode` lines whose rate switches at a time that depends on the parameters.
    pub(super) switching: Vec<&'a Line>,
    pub(super) stepping: Stepping<'g>,
    /// The lags whose subjects are still to be lowered, each with its position among them all.
    pub(super) pending: Vec<(usize, &'a Line, Vec<Token>)>,
    /// The chains whose lags are still to be filled, each with the position of its first.
    pub(super) unfiltered: Vec<(&'a Line, usize)>,
    /// The line of the subject that is being lowered.
    pub(super) fed: Option<&'a Line>,
}

impl OverTime<'_, '_> {
    pub(super) fn of(spec: &Spec) -> Self {
        let cycles = if spec.is_over_time() { Cycles::of(spec) } else { Cycles::default() };
        Self { cycles, has_chains: spec.chains().next().is_some(), ..Self::default() }
    }

    pub(super) fn is_latent(&self, line: &Line) -> bool {
        self.cycles.is_latent.get(line.handle.line) == Some(&true)
    }
}

/// What a prediction must supply as it goes along the rows. Columns are known by their indices.
#[derive(Default)]
pub(crate) struct Stepping<'g> {
    pub(crate) lags: Vec<Lag<'g>>,
    pub(crate) equations: Vec<Equations<'g>>,
    pub(crate) outcomes: Vec<Observed>,
    /// The column to fill with each fitted row's position, and a negative number for each other row.
    pub(crate) positions: Option<usize>,
    /// The graph's inputs, with the stages.
    pub(crate) inputs: usize,
    /// The stages from here on are drawn only to be fed back.
    pub(crate) first_fed: usize,
    /// Whether the result is a log density, which is 0 where it lacks a lag.
    pub(crate) is_density: bool,
    /// For each stage and then the result, the columns that are 0 in rows where it lacks a lag.
    pub(crate) lacks: Vec<Vec<usize>>,
}

pub(crate) struct Lag<'g> {
    /// The input that holds the earlier value, or 0.
    pub(crate) earlier: Sym<'g>,
    /// What a row hands on.
    pub(crate) next: Sym<'g>,
    /// Whether it is of a hidden chain, which a row hands on even if it lacks a lag.
    pub(crate) is_unbroken: bool,
    pub(crate) rule: LagRule,
}

#[derive(Clone)]
pub(crate) struct LagRule {
    pub(crate) text: String,
    pub(crate) rows: usize,
    pub(crate) by: Option<String>,
    /// The column of codes, if it steps from group to group.
    pub(crate) levels: Option<usize>,
    /// The column to fill with whether there is an earlier value.
    pub(crate) present: usize,
    /// The columns that are 0 in rows that have nothing to hand on.
    pub(crate) lacks: Vec<usize>,
}

pub(crate) struct Equations<'g> {
    /// The inputs that hold the solution.
    pub(crate) states: Vec<Sym<'g>>,
    /// The input of the system.
    pub(crate) constants: Vec<Sym<'g>>,
    pub(crate) rule: OdeRule,
}

#[derive(Clone)]
pub(crate) struct OdeRule {
    pub(crate) name: String,
    pub(crate) system: Arc<System>,
    pub(crate) time: String,
    pub(crate) by: Option<String>,
    /// The columns that must have one value in each series, with their names.
    pub(crate) fixed: Vec<(usize, String)>,
}

/// An outcome, which a table may have for some rows.
#[derive(Clone)]
pub(crate) struct Observed {
    pub(crate) name: String,
    pub(crate) column: usize,
    /// The column to fill with whether later rows read the table's value.
    pub(crate) is_seen: usize,
    /// The column to fill with whether a row was fitted, if its gaps there are passed over.
    pub(crate) is_fitted: Option<usize>,
    /// The first of the parameters that fill its gaps in the fitted rows.
    pub(crate) imputed: Option<usize>,
    /// Whether the table must have it.
    pub(crate) is_needed: bool,
    /// Whether it is simulated on further rows even where the table has it.
    pub(crate) is_simulated: bool,
}
