//! A plan with a table to predict for, evaluated at one row for every draw.

use std::sync::Arc;

use super::averaging::{Averaging, Rule};
use super::plan::{Pass, Plan};
use super::process::NewValues;
use crate::engine::draw_within;
use crate::error::{Error, Result, err};
use crate::graph::{DrawScratch, Values};
use crate::random::{self, Rng};

/// Probabilities that sum to further than this from 1 are not a distribution's, rounding apart.
const MASS_TOLERANCE: f64 = 1e-6;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) plan: Arc<Plan>,
    pub(super) columns: Vec<Values>,
    pub(super) noise: Noise,
    /// The values of each stage that is a process, with its position.
    pub(super) processes: Arc<Vec<(usize, NewValues)>>,
}

/// Where simulated values come from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    pub(super) seed: u64,
    /// Whether a row has the same noise in every table, whatever its values.
    pub(super) shared: bool,
    /// The simulations of each row, where they are averaged.
    pub(super) replicates: usize,
}

/// One thread's working memory. Each array has a value for each draw, or several runs of them.
pub(super) struct Workspace {
    /// One for each stage, and then one for the result.
    tapes: Vec<DrawScratch>,
    /// The stages' values, end to end.
    pub(super) stages: Vec<f64>,
    /// What the latest pass gave.
    outputs: Vec<f64>,
    /// The weight of the current point of an average.
    weights: Vec<f64>,
    average: Vec<f64>,
}

impl Request {
    fn count(&self) -> usize {
        self.plan.draws.count()
    }

    /// The evaluations that make one row.
    fn points(&self) -> usize {
        match &self.plan.averaging {
            Averaging::None => 1,
            Averaging::Rules(rules) => rules.iter().map(Rule::len).product(),
            Averaging::Replicates => self.noise.replicates,
        }
    }

    /// Roughly the operations for each row.
    pub(super) fn work(&self) -> usize {
        self.plan.work() * self.points()
    }

    pub(super) fn workspace(&self) -> Workspace {
        let widest = self.plan.passes().map(|pass| pass.outputs).max().unwrap_or(0);
        let averaged =
            if matches!(self.plan.averaging, Averaging::None) { 0 } else { self.count() };
        Workspace {
            tapes: self.plan.passes().map(|pass| pass.tape.scratch()).collect(),
            stages: vec![0.0; self.plan.stages.len() * self.count()],
            outputs: vec![0.0; widest * self.count()],
            weights: vec![0.0; averaged],
            average: vec![0.0; averaged],
        }
    }

    /// The quantity at one row, for every draw.
    pub(super) fn row<'w>(&self, space: &'w mut Workspace, row: usize) -> Result<&'w [f64]> {
        if let Averaging::None = self.plan.averaging {
            self.set_stages(space, row, 0)?;
            if let Some(k) = self.plan.result_stage {
                return Ok(&space.stages[k * self.count()..][..self.count()]);
            }
            self.run(space, self.plan.stages.len(), &self.plan.result, row);
            return Ok(&space.outputs[..self.count()]);
        }
        let weight = match self.plan.averaging {
            Averaging::Replicates => 1.0 / self.points() as f64,
            _ => 1.0,
        };
        space.average.fill(0.0);
        for point in 0..self.points() {
            space.weights.fill(weight);
            self.set_stages(space, row, point)?;
            self.run(space, self.plan.stages.len(), &self.plan.result, row);
            let terms = space.weights.iter().zip(&space.outputs);
            for (sum, (&weight, &value)) in space.average.iter_mut().zip(terms) {
                // The quantity need not be defined at a value that cannot occur.
                *sum += if weight == 0.0 { 0.0 } else { weight * value };
            }
        }
        Ok(&space.average)
    }

    /// Sets the stages for one `point` of the average.
    fn set_stages(&self, space: &mut Workspace, row: usize, point: usize) -> Result<()> {
        // The point's number has a digit for each stage, which is the node of its rule.
        let mut digits = point;
        for k in 0..self.plan.stages.len() {
            let rule = match &self.plan.averaging {
                Averaging::Rules(rules) => &rules[k],
                _ => &Rule::Drawn,
            };
            let node = digits % rule.len();
            digits /= rule.len();
            let set = match rule {
                Rule::Drawn => self.draw(space, k, row, point),
                Rule::Values(values) => self.set_value(space, k, row, node, values[node]),
                Rule::Normal { nodes, log } => self.set_normal(space, k, row, nodes[node], *log),
            };
            set.map_err(|error| error.naming([&self.plan.stages[k].name]).at_index(row))?;
        }
        Ok(())
    }

    fn run(&self, space: &mut Workspace, k: usize, pass: &Pass, row: usize) {
        let outputs = &mut space.outputs[..pass.outputs * self.count()];
        let points = self.plan.draws.points();
        let place = (&self.columns[..], row);
        pass.tape.run(&mut space.tapes[k], points, &pass.hoisted, place, &space.stages, outputs);
    }

    pub(super) fn draw(
        &self,
        space: &mut Workspace,
        k: usize,
        row: usize,
        replicate: usize,
    ) -> Result<()> {
        let stage = &self.plan.stages[k];
        if stage.process.is_some() {
            let count = self.count();
            let Some((_, values)) = self.processes.iter().find(|own| own.0 == k) else {
                return Err(err!(
                    Model,
                    "a Gaussian process cannot be predicted along with a `lag`"
                ));
            };
            if let Some(values) = values.row(row, count) {
                space.stages[k * count..][..count].copy_from_slice(values);
            }
            return Ok(());
        }
        let Some(mut rng) = self.stream(k, row, replicate) else { return Ok(()) };
        self.run(space, k, &stage.pass, row);
        let args = &space.outputs[..stage.pass.outputs * self.count()];
        let values = &mut space.stages[k * self.count()..][..self.count()];
        draw_within(&*stage.family, args, stage.support, &mut rng, values, || self.place(k, row))?;
        stage.needs.iter().try_for_each(|need| need.check(&stage.name, row, values))
    }

    /// The noise of stage `k` at a row, unless the stage is of a group that was fitted.
    fn stream(&self, k: usize, row: usize, replicate: usize) -> Option<Rng> {
        let stage = &self.plan.stages[k];
        if let Some(code) = stage.code {
            let label = self.columns[code][row];
            let seed = random::key(self.noise.seed, "new group");
            return (label < 0.0).then(|| random::stream(seed, &stage.name, label.to_bits()));
        }
        let mut seed = random::key(self.noise.seed, "sim");
        seed = seed.wrapping_add(random::mix(replicate as u64 | stage.repeat << 32));
        if let Some(codes) = stage.group {
            return Some(random::stream(seed, &stage.name, self.columns[codes][row].to_bits()));
        }
        if !self.noise.shared {
            for &(column, name) in &stage.reads {
                // Adding 0 makes -0 and 0 one value.
                let value = self.columns[column][row] + 0.0;
                seed = seed.wrapping_add(random::mix(name ^ value.to_bits()));
            }
        }
        Some(random::stream(seed, &stage.name, row as u64))
    }

    /// Gives stage `k` the `value` that is number `node` of its rule.
    fn set_value(
        &self,
        space: &mut Workspace,
        k: usize,
        row: usize,
        node: usize,
        value: f64,
    ) -> Result<()> {
        let stage = &self.plan.stages[k];
        let count = self.count();
        self.run(space, k, &stage.pass, row);
        let probabilities = &space.outputs[..stage.pass.outputs * count];
        if node == 0 {
            let mass = |draw: usize| probabilities[draw..].iter().step_by(count).sum::<f64>();
            let is_whole = |draw: usize| (mass(draw) - 1.0).abs() < MASS_TOLERANCE;
            if let Some(draw) = (0..count).find(|&draw| !is_whole(draw)) {
                return Err(self.bad_arguments(k, row, draw));
            }
        }
        for (weight, probability) in space.weights.iter_mut().zip(&probabilities[node * count..]) {
            *weight *= probability;
        }
        space.stages[k * count..][..count].fill(value);
        Ok(())
    }

    /// Puts stage `k`, or its logarithm, at a standard score.
    fn set_normal(
        &self,
        space: &mut Workspace,
        k: usize,
        row: usize,
        (score, weight): (f64, f64),
        log: bool,
    ) -> Result<()> {
        let stage = &self.plan.stages[k];
        let count = self.count();
        self.run(space, k, &stage.pass, row);
        let (means, sds) = space.outputs[..2 * count].split_at(count);
        if let Some(draw) = stage.family.arg(1).domain.first_outside(sds) {
            return Err(self.bad_arguments(k, row, draw));
        }
        let values = &mut space.stages[k * count..][..count];
        for (value, (mean, sd)) in values.iter_mut().zip(means.iter().zip(sds)) {
            *value = mean + sd * score;
        }
        if log {
            values.iter_mut().for_each(|value| *value = value.exp());
        }
        space.weights.iter_mut().for_each(|product| *product *= weight);
        Ok(())
    }

    fn place(&self, k: usize, row: usize) -> String {
        format!("`{}`, row {}", self.plan.stages[k].name, row + 1)
    }

    fn bad_arguments(&self, k: usize, row: usize, draw: usize) -> Error {
        err!(
            InvalidValue,
            "{}, draw {}: an argument of `{}` is outside its range",
            self.place(k, row),
            draw + 1,
            self.plan.stages[k].family.name()
        )
    }
}
