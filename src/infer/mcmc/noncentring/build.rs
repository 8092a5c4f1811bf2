//! Chooses how much of a model's coupling the map can afford, and puts that on a circuit.

use std::sync::Arc;

use super::data::{At, DataSummary, wire};
use super::gaussian::Gaussian;
use super::map::NonCentring;
use super::quadratic::{Quadratic, ROUNDING};
use crate::engine::{Level, PriorRow};
use crate::infer::mcmc::metric;
use crate::numeric::{CircuitBuilder, Elimination, Factor, Pattern, Wire};
use crate::optimize::Point;

/// What the precision of a parameter that must not move is multiplied by.
const PINNED: f64 = 1e8;

/// Products for each latent parameter that are always afforded. That allows it about five
/// neighbours, as in a nested model of any size with a few slopes.
const PRODUCTS_FOR_A_PARAMETER: usize = 16;

/// Products that are afforded on top: about a microsecond a gradient.
const FEW_PRODUCTS: usize = 1000;

/// How many of a program's vector operations one product costs, with its reverse rule.
const PRODUCT_WORK: usize = 8;

/// How many gradients the priors' coupling alone may cost, since nothing else cures a funnel.
const PRIORS_ALLOWANCE: usize = 30;

/// The density about one position, which is the mode of the latent parameters given the others.
pub(in crate::infer::mcmc) struct Expansion {
    /// The parameters there.
    pub(in crate::infer::mcmc) params: Vec<f64>,
    pub(in crate::infer::mcmc) joint: Point,
    /// The part of it from each of the level's outcomes.
    pub(in crate::infer::mcmc) outcomes: Vec<Point>,
    /// What is left of it without those and the level's rows.
    pub(in crate::infer::mcmc) rest: Point,
}

/// The parts of the precision that a map has.
#[derive(Clone)]
struct Coupling<'a> {
    rows: &'a [PriorRow],
    data: Vec<DataSummary>,
    fixed: Quadratic,
}

impl NonCentring {
    /// `work` is that of the density's gradient. There is no map if the priors have no finite
    /// Gaussians there.
    pub(in crate::infer::mcmc) fn new(
        level: &Arc<Level>,
        expansion: &Expansion,
        work: usize,
    ) -> Option<Self> {
        let given = level.given(&expansion.params, &expansion.joint.position);
        let slots = level.values(&given);
        let at = At { latent: &level.latent, position: &expansion.joint.position, slots: &slots };
        let summary =
            |(outcome, point)| DataSummary::new(outcome, Quadratic::of(point, at.latent), at);
        let complete = Coupling {
            rows: &level.rows,
            data: level.outcomes.iter().zip(&expansion.outcomes).map(summary).collect(),
            fixed: Quadratic::of(&expansion.rest, at.latent),
        };
        let builder = Builder { level, expansion, at, given: &given, work };

        // In the second the data bear on each effect alone. In the third the priors do not move.
        let of_priors = builder.cut(&complete, &level.rows);
        let of_factors = || builder.cut(&complete, &[]);
        let spare = work / PRODUCT_WORK + FEW_PRODUCTS;
        let always = PRODUCTS_FOR_A_PARAMETER * level.latent.len();
        let Some((pattern, products)) = of_priors.pattern(at, always + PRIORS_ALLOWANCE * spare)
        else {
            return builder.build(of_factors(), None, false);
        };
        // A factor that nothing moves is better found once.
        let whole =
            complete.pattern(at, 2 * products + always + spare).filter(|_| !slots.is_empty());
        if let Some((pattern, _)) = whole
            && let Some(map) = builder.build(complete.clone(), Some(pattern), true)
        {
            return Some(map);
        }
        builder
            .build(of_priors, Some(pattern), false)
            .or_else(|| builder.build(of_factors(), None, false))
    }
}

impl Coupling<'_> {
    /// Its pattern, and the products that its map would take, unless those are over the `most`.
    fn pattern(&self, at: At<'_>, most: usize) -> Option<(Pattern, usize)> {
        let of_rows = self.rows.iter().map(|row| row.slopes.len() * (row.slopes.len() + 3) / 2);
        let products: usize = of_rows.chain(self.data.iter().map(DataSummary::products)).sum();
        if products + self.fixed.precision.len() > most {
            return None;
        }
        let mut pairs: Vec<[u32; 2]> =
            self.fixed.precision.iter().map(|(pair, _)| pair.map(|at| at as u32)).collect();
        self.data.iter().for_each(|data| data.add_pairs(&mut pairs));
        for row in self.rows {
            for (k, &(i, _)) in row.slopes.iter().enumerate() {
                let pair = |&(j, _): &(usize, _)| [i, j].map(|param| at.number(param) as u32);
                pairs.extend(row.slopes[..k].iter().map(pair));
            }
        }
        let pattern = Pattern::sparse(at.latent.len(), pairs.iter().copied());
        let products = products + pattern.factor_work();
        (products <= most).then_some((pattern, products))
    }
}

struct Builder<'a> {
    level: &'a Arc<Level>,
    expansion: &'a Expansion,
    at: At<'a>,
    given: &'a [f64],
    work: usize,
}

impl<'a> Builder<'a> {
    /// The `complete` coupling with just these `rows`, and the diagonals of the rest. Only what has
    /// a row or a factor then moves.
    fn cut(&self, complete: &Coupling<'_>, rows: &'a [PriorRow]) -> Coupling<'a> {
        let mut moves = vec![false; self.at.latent.len()];
        rows.iter().for_each(|row| moves[self.at.number(row.effect)] = true);
        complete.data.iter().flat_map(DataSummary::multiplied).for_each(|at| moves[at] = true);
        let scales = self.expansion.joint.scales();
        let mut fixed = complete.fixed.diagonal();
        let held = (0..moves.len()).filter(|&at| !moves[at]);
        fixed.precision.extend(held.map(|at| ([at, at], PINNED * scales[self.at.latent[at]])));
        Coupling { rows, data: complete.data.iter().map(DataSummary::diagonal).collect(), fixed }
    }

    fn build(
        &self,
        mut coupling: Coupling<'_>,
        pattern: Option<Pattern>,
        is_complete: bool,
    ) -> Option<NonCentring> {
        let pattern = pattern.or_else(|| Some(coupling.pattern(self.at, usize::MAX)?.0))?;
        let elimination = Elimination::new(&pattern);
        let mut is_exact = coupling.fixed.make_semidefinite();
        for data in &mut coupling.data {
            is_exact &= data.quadratic.make_semidefinite();
        }
        let params: Vec<usize> = elimination.order.iter().map(|&k| self.at.latent[k]).collect();
        let mut correction = None;
        if !(is_complete && is_exact) {
            let precision = Quadratic::of(&self.expansion.joint, self.at.latent);
            correction =
                metric::whole(&precision.matrix(|at| elimination.positions[at]), self.work);
        }
        if !is_complete && correction.is_none() {
            correction = Some(self.diagonal_factor(&params));
        }

        let slots = self.at.slots;
        let mut circuit = CircuitBuilder::new(&[slots, &vec![0.0; params.len()]].concat());
        let noise: Vec<Wire> = (0..params.len()).map(|k| circuit.input(slots.len() + k)).collect();
        let gaussian = self.gaussian(&coupling, &elimination, &mut circuit);
        let deviations = gaussian.draw(&mut circuit, &noise, correction.is_some());
        if !deviations.iter().all(|&deviation| circuit.value(deviation).is_finite()) {
            return None;
        }
        Some(NonCentring {
            level: self.level.clone(),
            circuit: circuit.finish(deviations),
            expansion: params.iter().map(|&at| self.at.position[at]).collect(),
            params,
            given: self.given.to_vec(),
            correction,
            is_complete,
        })
    }

    fn diagonal_factor(&self, params: &[usize]) -> Factor {
        let scales = self.expansion.joint.scales();
        metric::diagonal(&params.iter().map(|&at| scales[at]).collect::<Vec<f64>>())
    }

    fn gaussian<'e>(
        &self,
        coupling: &Coupling<'_>,
        elimination: &'e Elimination,
        circuit: &mut CircuitBuilder,
    ) -> Gaussian<'e> {
        let mut gaussian = Gaussian::new(elimination);
        for &([i, j], value) in &coupling.fixed.precision {
            gaussian.precision(i, j).add_constant(value);
        }
        for (at, &slope) in coupling.fixed.slope.iter().enumerate() {
            gaussian.slope(at).add_constant(slope);
        }
        coupling.data.iter().for_each(|data| data.add_to(&mut gaussian, circuit));

        // A row adds `slopes slopes'` to the precision, and takes `slopes residual` from the slope.
        for row in coupling.rows {
            let residual = wire(circuit, row.residual);
            for (k, &(i, slope)) in row.slopes.iter().enumerate() {
                let slope = wire(circuit, slope);
                let own = self.at.number(i);
                gaussian.slope(own).add(slope.times(-1.0), residual);
                gaussian.precision(own, own).add(slope.times(1.0 + ROUNDING), slope);
                for &(j, other) in &row.slopes[..k] {
                    let times = if i == j { 2.0 } else { 1.0 };
                    let sum = gaussian.precision(own, self.at.number(j));
                    sum.add(slope.times(times), wire(circuit, other));
                }
            }
        }
        gaussian
    }
}
