//! What the rows of a prediction hand on to each other, compiled for some draws.

use crate::draws::Draws;
use crate::engine::{LagRule, Lowering, Observed, OdeRule, Stage, Stepping};
use crate::error::{Result, err};
use crate::graph::{Sym, View};
use crate::predict::plan::{Pass, Randomness};

/// The graph's inputs are the stages, then each lag's earlier value, then each system's states.
pub(in crate::predict) struct Carry {
    pub(super) lags: Vec<CarriedLag>,
    pub(super) systems: Vec<CarriedSystem>,
    /// Gives what a row hands on to each lag.
    pub(super) handed: Pass,
    pub(super) outcomes: Vec<Observed>,
    pub(super) positions: Option<usize>,
    /// For each stage, which of the `outcomes` it is.
    pub(super) outcome_of: Vec<Option<usize>>,
    pub(super) first_fed: usize,
    pub(super) is_density: bool,
    /// The stage of an outcome whose mean is the result, and has no formula.
    pub(super) averaged: Option<usize>,
    /// For each stage and then the result, the columns that are 0 in rows where it lacks a lag.
    pub(super) lacks: Vec<Vec<usize>>,
    pub(super) inputs: usize,
    pub(super) columns: usize,
}

pub(super) struct CarriedLag {
    pub(super) rule: LagRule,
    /// The lags that a row needs so as to hand this one on.
    pub(super) needs: Vec<usize>,
}

pub(super) struct CarriedSystem {
    pub(super) rule: OdeRule,
    /// Gives the system's input.
    pub(super) constants: Pass,
    /// How many stages must be drawn before that.
    pub(super) after: usize,
    pub(super) first_input: usize,
}

impl Carry {
    pub(in crate::predict) fn new<'g>(
        draws: &Draws,
        lowering: &Lowering<'g, '_>,
        stepping: Stepping<'g>,
        root: Sym<'g>,
        randomness: Randomness,
    ) -> Result<Self> {
        let Stepping { lags, equations, outcomes, positions, inputs, first_fed, is_density, lacks } =
            stepping;
        let stages = &lowering.stages;
        let is_of_population =
            |stage: &Stage<'g, '_>| !stage.line.is_outcome() && stage.code.is_none();
        if randomness == Randomness::Averaged && stages.iter().any(is_of_population) {
            return Err(err!(
                Setting,
                "a series cannot be averaged over groups; predict for `new_groups` or the `average_group`"
            ));
        }
        let averaged = match (randomness, root.view()) {
            (Randomness::Averaged, View::Input(at)) if at < first_fed => {
                Some(at).filter(|&at| stages[at].line.is_outcome())
            }
            _ => None,
        };
        let pass = |roots: &[Sym<'g>]| Pass::new(draws, lowering.graph, roots, inputs);
        let inputs_under = |roots: &[Sym<'g>]| {
            let nodes = lowering.graph.walk(roots, Sym::varies).into_iter();
            nodes.filter_map(|node| if let View::Input(at) = node.view() { Some(at) } else { None })
        };
        let mut first_input = stages.len() + lags.len();
        let mut systems = Vec::new();
        for own in equations {
            systems.push(CarriedSystem {
                constants: pass(&own.constants)?,
                after: inputs_under(&own.constants).max().map_or(0, |last| last + 1),
                first_input,
                rule: own.rule,
            });
            first_input += own.states.len();
        }
        let next: Vec<Sym<'g>> = lags.iter().map(|lag| lag.next).collect();
        let lag_of = |input: usize| input.checked_sub(stages.len()).filter(|&at| at < next.len());
        // A row that hands anything on draws its hidden states.
        let of_chains: Vec<usize> = (0..lags.len()).filter(|&at| lags[at].is_unbroken).collect();
        let lags = lags.into_iter().map(|lag| CarriedLag {
            needs: inputs_under(&[lag.next]).filter_map(lag_of).chain(of_chains.clone()).collect(),
            rule: lag.rule,
        });
        let outcome_of =
            stages.iter().map(|stage| outcomes.iter().position(|own| own.name == stage.line.name));
        Ok(Self {
            lags: lags.collect(),
            systems,
            handed: pass(&next)?,
            outcome_of: outcome_of.collect(),
            outcomes,
            positions,
            first_fed,
            is_density,
            averaged,
            lacks,
            inputs,
            columns: lowering.store.columns.len(),
        })
    }

    pub(in crate::predict) fn has_lags(&self) -> bool {
        !self.lags.is_empty()
    }

    /// The columns that say which series a row is of.
    pub(in crate::predict) fn series_columns(&self) -> impl Iterator<Item = &String> {
        let of_lags = self.lags.iter().filter_map(|lag| lag.rule.by.as_ref());
        of_lags.chain(self.systems.iter().filter_map(|system| system.rule.by.as_ref()))
    }

    /// Whether the place of a row matters, as it does not where labels give the order of time.
    pub(super) fn steps_by_row(&self) -> bool {
        self.lags.iter().any(|lag| lag.rule.levels.is_none())
    }

    /// Whether a table may leave out the graph's `column`, or have gaps in it.
    pub(super) fn is_optional(&self, column: usize) -> bool {
        self.outcomes.iter().any(|outcome| outcome.column == column && !outcome.is_needed)
    }
}
