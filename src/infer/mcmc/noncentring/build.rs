//! Chooses how much of a model's coupling the map can afford, and lays it out.

use std::sync::Arc;

use super::data::{DataSummary, Quadratic, Ratio, Scaling};
use super::map::{Correction, NonCentring, Product};
use crate::engine::{Hierarchy, Multiplier, PriorRow, Transform};
use crate::infer::mcmc::metric;
use crate::numeric::{Elimination, Pattern, Precision};
use crate::optimize::Point;

/// The ridge on a diagonal, as a share of it, that keeps rounding from making a matrix indefinite.
const ROUNDING: f64 = 1e-13;

/// The ridges that are tried on a matrix that needs more.
const RIDGES: [f64; 6] = [1e-10, 1e-6, 1e-3, 0.03, 1.0, 30.0];

/// What the precision of a parameter that must not move is multiplied by.
const PINNED: f64 = 1e8;

/// Multiplications for each entry of a factor that are always afforded. That allows an effect
/// about six neighbours, as in a nested model of any size with a few slopes.
const WORK_FOR_AN_ENTRY: usize = 4;

/// Multiplications that are afforded on top: some 20 microseconds a gradient.
const SMALL_WORK: usize = 10_000;

/// How many of a program's vector operations one multiplication here is allowed to cost as much as.
/// It takes about ten, so the map may cost three gradients.
const COST: usize = 3;

/// How many times that the priors' coupling alone may cost, since nothing else cures a funnel.
const PRIORS_ALLOWANCE: usize = 10;

/// The density about one position, which is the mode of the latent parameters given the others.
pub(in crate::infer::mcmc) struct Expansion<'a> {
    pub(in crate::infer::mcmc) transform: &'a Transform,
    pub(in crate::infer::mcmc) joint: Point,
    /// With no Jacobian.
    pub(in crate::infer::mcmc) likelihood: Point,
    /// The Jacobian, and the priors that are not the hierarchy's rows.
    pub(in crate::infer::mcmc) other_priors: Point,
}

/// Which entries of the precision the map has.
#[derive(Clone, Copy, PartialEq)]
enum Coupling {
    Complete,
    /// The data bear on each effect alone, and only the effects move.
    Priors,
    /// Only what has a multiplier moves.
    None,
}

/// Entries of a lower triangle among the latent parameters, which are numbered among themselves.
type Entries = Vec<([u32; 2], f64)>;

impl NonCentring {
    /// `work` is that of the density's gradient. There is no map if the priors have no finite
    /// Gaussians there.
    pub(in crate::infer::mcmc) fn new(
        hierarchy: &Arc<Hierarchy>,
        at: &Expansion<'_>,
        work: usize,
    ) -> Option<Self> {
        let builder = Builder::new(hierarchy, at, work);
        // A factor that nothing moves is better found once.
        let is_constant =
            hierarchy.rows.is_empty() && hierarchy.multipliers.is_empty() && !hierarchy.weighs_data;
        if is_constant {
            return builder.build(Coupling::None);
        }
        [Coupling::Complete, Coupling::Priors, Coupling::None]
            .into_iter()
            .find_map(|coupling| builder.build(coupling))
    }
}

struct Builder<'a> {
    hierarchy: &'a Arc<Hierarchy>,
    at: &'a Expansion<'a>,
    work: usize,
    latent: Vec<usize>,
    /// For each parameter that is latent, its number among those.
    numbers: Vec<Option<u32>>,
}

impl<'a> Builder<'a> {
    fn new(hierarchy: &'a Arc<Hierarchy>, at: &'a Expansion<'a>, work: usize) -> Self {
        let count = hierarchy.is_hyper.len();
        let latent: Vec<usize> = (0..count).filter(|&at| !hierarchy.is_hyper[at]).collect();
        let mut numbers = vec![None; count];
        latent.iter().zip(0..).for_each(|(&at, number)| numbers[at] = Some(number));
        Self { hierarchy, at, work, latent, numbers }
    }

    fn build(&self, coupling: Coupling) -> Option<NonCentring> {
        let Self { hierarchy, at, .. } = *self;
        let rows = if coupling == Coupling::None { &[][..] } else { &hierarchy.rows };
        let mut has_row = vec![false; self.numbers.len()];
        rows.iter().for_each(|row| has_row[row.effect] = true);
        // A row has the Jacobian of its effect.
        let is_fixed =
            |param: usize| !has_row[param] || at.transform.bounded.binary_search(&param).is_err();
        let is_complete = coupling == Coupling::Complete;
        let data = self.entries(&at.likelihood, |i, j| i == j || is_complete);
        let fixed = self.entries(&at.other_priors, |i, j| {
            (i == j || is_complete) && is_fixed(i) && is_fixed(j)
        });
        let layout = self.layout(rows, [&data, &fixed], coupling)?;

        let mut params = vec![0; self.latent.len()];
        self.latent.iter().zip(&layout.positions).for_each(|(&at, &own)| params[own as usize] = at);
        let in_order = |values: &[f64]| params.iter().map(|&at| values[at]).collect::<Vec<f64>>();
        let (data, data_is_exact) = semidefinite(&layout, &data);
        let data = Quadratic { precision: data, slope: in_order(&at.likelihood.gradient) };
        let (fixed, fixed_is_exact) = semidefinite(&layout, &fixed);
        let slope =
            |&param: &usize| if is_fixed(param) { at.other_priors.gradient[param] } else { 0.0 };
        let mut fixed = Quadratic { precision: fixed, slope: params.iter().map(slope).collect() };
        if !is_complete {
            let mut moves = has_row;
            hierarchy.multipliers.iter().for_each(|multiplier| moves[multiplier.param] = true);
            let scales = at.joint.scales();
            for (own, &param) in params.iter().enumerate().filter(|&(_, &param)| !moves[param]) {
                fixed.precision[layout.diagonal(own)] += PINNED * scales[param];
            }
        }

        let mut constrained = at.transform.constrained();
        at.transform.constrain(&at.joint.position, &mut constrained);
        let mut given = constrained.params.clone();
        given.resize(hierarchy.expansion.start, 0.0);
        given.extend(&at.joint.position);
        let mut arrays = hierarchy.plan.state();
        let slots = arrays.forward(&given);
        let multiplier = |&Multiplier { param, factor, origin }: &Multiplier| {
            let lever = at.joint.position[param] - origin;
            Some(Scaling {
                at: self.position(&layout, param),
                ratio: Ratio::new(factor, slots)?,
                lever,
            })
        };
        let data = DataSummary {
            quadratic: data,
            weight: Ratio::new(hierarchy.data_weight, slots)?,
            multipliers: hierarchy.multipliers.iter().filter_map(multiplier).collect(),
        };
        let [in_precision, in_slope] = self.products(&layout, rows);
        let mut map = NonCentring {
            hierarchy: hierarchy.clone(),
            offset: vec![0.0; params.len()],
            correction: None,
            expansion: in_order(&at.joint.position),
            layout,
            params,
            given,
            fixed,
            data,
            in_precision,
            in_slope,
            is_complete,
        };

        let mut state = map.state();
        let ln_jacobian =
            state.forward(&constrained.params, &map.offset, &mut at.joint.position.clone());
        let Quadratic { precision: rough, slope: centre } = state.total;
        if !ln_jacobian.is_finite() || !centre.iter().all(|x| x.is_finite()) {
            return None;
        }
        map.offset = centre.iter().map(|x| -x).collect();
        if !(is_complete && data_is_exact && fixed_is_exact) {
            map.correction = self.correction(&map, rough);
        }
        Some(map)
    }

    fn number(&self, param: usize) -> u32 {
        self.numbers[param]
            .expect("the hierarchy has slopes and multipliers for latent parameters alone")
    }

    fn position(&self, layout: &Elimination, param: usize) -> usize {
        layout.positions[self.number(param) as usize] as usize
    }

    /// The entries of the curvature at `point` that are not 0, and that are `wanted`.
    fn entries(&self, point: &Point, wanted: impl Fn(usize, usize) -> bool) -> Entries {
        let all = point.curvature.pattern.entries().zip(&point.curvature.values);
        let kept = all.filter(|&([i, j], &value)| value != 0.0 && wanted(i as usize, j as usize));
        let numbered = |([i, j], &value): ([u32; 2], &f64)| {
            Some(([self.numbers[i as usize]?, self.numbers[j as usize]?], value))
        };
        kept.filter_map(numbered).collect()
    }

    /// The layout that holds the `rows` and the `entries`, unless it would cost too much.
    fn layout(
        &self,
        rows: &[PriorRow],
        entries: [&Entries; 2],
        coupling: Coupling,
    ) -> Option<Elimination> {
        let allowance = if coupling == Coupling::Complete { 1 } else { PRIORS_ALLOWANCE };
        let affords = |work: usize, size: usize| {
            work <= WORK_FOR_AN_ENTRY * size + allowance * (SMALL_WORK + self.work / COST)
        };
        let widths = rows.iter().map(|row| row.slopes.len());
        if !affords(widths.clone().map(|width| width * (width + 1) / 2).sum(), widths.sum()) {
            return None;
        }
        let mut pairs: Vec<[u32; 2]> =
            entries.into_iter().flatten().map(|&(pair, _)| pair).collect();
        for row in rows {
            for (k, &(i, _)) in row.slopes.iter().enumerate() {
                pairs
                    .extend(row.slopes[..k].iter().map(|&(j, _)| [self.number(i), self.number(j)]));
            }
        }
        let pattern = Pattern::sparse(self.latent.len(), pairs.iter().copied());
        let size = pattern.factor_size().min(2 * pattern.slots());
        affords(pattern.factor_work(), size).then(|| Elimination::new(&pattern))
    }

    /// What the `rows` add to the precision, which is `slopes slopes'`, and to the slope.
    fn products(&self, layout: &Elimination, rows: &[PriorRow]) -> [Vec<Product>; 2] {
        let product = |to: usize, a: usize, b: usize, weight: f64| Product {
            to: to as u32,
            slots: [a as u32, b as u32],
            weight,
        };
        let mut in_precision = Vec::new();
        let mut in_slope = Vec::new();
        for row in rows {
            for (k, &(i, a)) in row.slopes.iter().enumerate() {
                let own = self.position(layout, i);
                in_slope.push(product(own, a, row.residual, -1.0));
                in_precision.push(product(layout.diagonal(own), a, a, 1.0 + ROUNDING));
                for &(j, b) in &row.slopes[..k] {
                    let place = layout.place(own, self.position(layout, j));
                    in_precision.push(product(place, a, b, if i == j { 2.0 } else { 1.0 }));
                }
            }
        }
        // Rows that share a mean and a scale add the same to that mean's precision.
        in_precision.sort_by_key(|product| (product.to, product.slots));
        let same = in_precision.chunk_by(|a, b| (a.to, a.slots) == (b.to, b.slots));
        let merged =
            same.map(|all| Product { weight: all.iter().map(|x| x.weight).sum(), ..all[0] });
        [merged.collect(), in_slope]
    }

    fn correction(&self, map: &NonCentring, rough: Vec<f64>) -> Option<Correction> {
        let mut entries = self.entries(&self.at.joint, |_, _| true);
        for (pair, _) in &mut entries {
            *pair = pair.map(|number| map.layout.positions[number as usize]);
        }
        let pattern = Pattern::covering(map.params.len(), entries.iter().map(|&(pair, _)| pair));
        let mut precision = Precision::zeros(Arc::new(pattern));
        for ([i, j], value) in entries {
            precision.values[precision.pattern.slot(i as usize, j as usize)?] = value;
        }
        let exact = match metric::whole(&precision, self.work) {
            Some(factor) => factor,
            None if map.is_complete => return None,
            None => {
                let scales = self.at.joint.scales();
                metric::diagonal(&map.params.iter().map(|&at| scales[at]).collect::<Vec<f64>>())
            }
        };
        Some(Correction { rough, exact })
    }
}

/// The matrix of `entries`, with as little added as makes it positive semidefinite; and whether that
/// was no more than rounding. Any sum of such matrices then has a factor.
fn semidefinite(layout: &Elimination, entries: &Entries) -> (Vec<f64>, bool) {
    /// Stands in for a diagonal entry of 0 while a matrix is tried.
    const NEGLIGIBLE: f64 = 1e-60;
    let matrix = |ridge: f64, off_diagonal: f64| {
        let mut values = vec![0.0; layout.places()];
        for &([i, j], value) in entries {
            let [p, q] = [i, j].map(|number| layout.positions[number as usize] as usize);
            values[layout.place(p, q)] =
                if i == j { value.abs() * (1.0 + ridge) } else { off_diagonal * value };
        }
        values
    };
    let has_factor = |ridge: &f64| {
        let mut values = matrix(*ridge, 1.0);
        (0..layout.len()).for_each(|at| values[layout.diagonal(at)] += NEGLIGIBLE);
        layout.factorise(&mut values).is_finite()
    };
    let curves_up = entries.iter().any(|&([i, j], value)| i == j && value < 0.0);
    match [ROUNDING].into_iter().chain(RIDGES).find(has_factor) {
        Some(ridge) => (matrix(ridge, 1.0), ridge == ROUNDING && !curves_up),
        None => (matrix(0.0, 0.0), false),
    }
}
