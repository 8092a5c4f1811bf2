//! Gathers what depends on the hyperparameters into arrays.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::multipliers::{self, Scaling};
use super::priors::{GaussianPrior, constrain, coordinate};
use super::roles::hyperparameters;
use crate::engine::analyze::Roles;
use crate::engine::limits::Limits;
use crate::engine::lower::{Statement, Store};
use crate::engine::transform::Transform;
use crate::graph::{Array, ArrayPlan, Interval, Order, Sym, push};

/// The values that the `plan` works out from the hyperparameters are named by their slots.
pub(crate) struct Hierarchy {
    /// For each parameter, whether it is a hyperparameter.
    pub(crate) is_hyper: Vec<bool>,
    pub(crate) plan: ArrayPlan,
    /// The slots in which the plan is given the position that the priors are linearised at.
    pub(crate) expansion: Range<usize>,
    pub(crate) rows: Vec<PriorRow>,
    /// Latent parameters that the outcomes see only times a factor.
    pub(crate) multipliers: Vec<Multiplier>,
    /// What the precision of all the data is in proportion to.
    pub(crate) data_weight: usize,
    /// Whether that depends on the hyperparameters.
    pub(crate) weighs_data: bool,
}

/// The outcomes see `factor * (param - origin)`.
pub(crate) struct Multiplier {
    pub(crate) param: usize,
    pub(crate) factor: usize,
    pub(crate) origin: f64,
}

/// The log prior of one effect, as `-(residual + slopes' (y - expansion))^2 / 2`.
pub(crate) struct PriorRow {
    pub(crate) effect: usize,
    pub(crate) residual: usize,
    /// Each latent parameter that it reads, with its slope.
    pub(crate) slopes: Vec<(usize, usize)>,
}

/// Where a node's values will be: in the stack of scalars, or in an array over rows.
#[derive(Clone, Copy)]
enum Place {
    Scalar(usize),
    ByRow(usize),
}

/// One line's [`PriorRow`]s, before the scalars have their slots.
struct Line {
    effects: Vec<usize>,
    residual: Place,
    slopes: Vec<(Vec<usize>, Place)>,
}

struct Builder<'g, 's> {
    store: &'s mut Store<'g>,
    scalars: Vec<Sym<'g>>,
    known: FxHashMap<Sym<'g>, usize>,
    arrays: Vec<Range<usize>>,
}

impl Hierarchy {
    /// It comes with whether each statement has rows in it.
    pub(in crate::engine) fn new<'g>(
        statements: &[Statement<'g, '_>],
        limits: &Limits<'g>,
        roles: &Roles,
        transform: &Transform,
        store: &mut Store<'g>,
    ) -> (Self, Vec<bool>) {
        let graph = statements[0].variate.graph();
        let coordinates = graph.runtime_constants(transform.len());
        let gaussian = |prior| GaussianPrior::of(prior, limits, transform, coordinates);
        let mut priors: Vec<GaussianPrior<'g>> = statements.iter().filter_map(gaussian).collect();
        priors.retain(|prior| !reads_itself_through_an_array(prior));
        let is_hyper = hyperparameters(roles, &priors, transform);
        priors.retain(|prior| !is_hyper[prior.span.clone()].contains(&true));

        let outcomes: Vec<_> = statements.iter().filter(|each| each.line.is_outcome()).collect();
        let mut scalings = vec![None; transform.len()];
        for outcome in &outcomes {
            let args: Vec<_> = outcome.args.iter().map(|&arg| limits.substitute(arg)).collect();
            multipliers::find(&args, outcome.rows, &is_hyper, store, &mut scalings);
        }
        let sd = match outcomes[..] {
            [only] => multipliers::shared_sd(only).map(|sd| limits.substitute(sd)),
            _ => None,
        };
        let sd = sd.filter(|sd| sd.params().into_iter().all(|at| is_hyper[at]));

        let mut builder =
            Builder { store, scalars: Vec::new(), known: FxHashMap::default(), arrays: Vec::new() };
        // It is never a bare parameter, so the stack is an array with a plan.
        let data_weight = builder.scalar(sd.map_or(graph.constant(1.0), |sd| 1.0 / sd.square()));
        let mut multipliers = Vec::new();
        for (at, scaling) in scalings.into_iter().enumerate() {
            let is_free =
                !is_hyper[at] && transform.shared_bounds(at..at + 1) == Some(Interval::ALL);
            if let Some(Scaling { factor, origin }) =
                scaling.filter(|own| is_free && own.factor.has_param())
            {
                multipliers.push(Multiplier { param: at, factor: builder.scalar(factor), origin });
            }
        }
        let linearised = |node: Sym<'g>| {
            node.substitute_slots(|leaf| {
                let span =
                    leaf.as_params().filter(|span| !is_hyper[span.clone()].contains(&true))?;
                Some(constrain(coordinate(leaf, coordinates), transform.shared_bounds(span)?))
            })
        };
        let mut lines = Vec::new();
        for prior in &priors {
            let deviation = coordinate(prior.variate, coordinates) - linearised(prior.mean);
            lines.push(builder.line(
                prior,
                deviation,
                linearised(prior.root_precision),
                coordinates,
            ));
        }

        let stack = graph.stack(&builder.scalars).slots();
        builder.arrays.push(stack.clone());
        let plan = ArrayPlan::of_slots(graph, &builder.arrays, Order::Gradient);
        multipliers.iter_mut().for_each(|multiplier| multiplier.factor += stack.start);
        let has_rows =
            |each: &Statement<'g, '_>| priors.iter().any(|prior| prior.variate == each.variate);
        let hierarchy = Self {
            is_hyper,
            plan: plan.expect("the stack is an array"),
            expansion: coordinates.slots(),
            rows: lines.iter().flat_map(|line| line.rows(stack.start)).collect(),
            multipliers,
            data_weight: stack.start + data_weight,
            weighs_data: sd.is_some(),
        };
        (hierarchy, statements.iter().map(has_rows).collect())
    }
}

/// Whether the prior depends on its own effects in a way that has no slopes on the graph.
fn reads_itself_through_an_array(prior: &GaussianPrior<'_>) -> bool {
    let nodes = prior.mean.graph().walk(&[prior.mean, prior.root_precision], Sym::has_param);
    let mut arrays =
        nodes.into_iter().filter(|node| node.as_slots().is_some() && node.as_params().is_none());
    arrays.any(|array| array.params().iter().any(|at| prior.span.contains(at)))
}

impl<'g> Builder<'g, '_> {
    fn scalar(&mut self, node: Sym<'g>) -> usize {
        *self.known.entry(node).or_insert_with(|| push(&mut self.scalars, node))
    }

    fn line(
        &mut self,
        prior: &GaussianPrior<'g>,
        deviation: Sym<'g>,
        root_precision: Sym<'g>,
        coordinates: Array<'g>,
    ) -> Line {
        let expansion = coordinates.slots();
        let mut slopes = deviation.gradient();
        slopes.retain(|(leaf, _)| leaf.as_slots().is_some_and(|at| expansion.contains(&at.start)));
        let mut nodes = vec![root_precision * deviation];
        nodes.extend(slopes.iter().map(|&(_, slope)| root_precision * slope));
        let zero = deviation.constant(0.0);
        nodes.iter_mut().for_each(|node| *node = prior.counted.select(*node, zero));
        let places = self.places(&nodes, prior.rows);
        let effects = self.slots(prior.variate, prior.rows, 0);
        let slope = |((leaf, _), &place): ((Sym<'g>, Sym<'g>), &Place)| {
            (self.slots(leaf, prior.rows, expansion.start), place)
        };
        Line {
            effects,
            residual: places[0],
            slopes: slopes.into_iter().zip(&places[1..]).map(slope).collect(),
        }
    }

    fn places(&mut self, nodes: &[Sym<'g>], rows: usize) -> Vec<Place> {
        let by_row: Vec<Sym<'g>> = nodes.iter().copied().filter(|node| node.varies()).collect();
        let mut next = self.arrays.len();
        if let Some(first) = by_row.first() {
            let arrays = first.graph().map(&by_row, rows, &self.store.columns);
            self.arrays.extend(arrays.into_iter().map(Array::slots));
        }
        let place = |&node: &Sym<'g>| {
            if !node.varies() {
                return Place::Scalar(self.scalar(node));
            }
            next += 1;
            Place::ByRow(self.arrays[next - 1].start)
        };
        nodes.iter().map(place).collect()
    }

    /// The slot that `leaf` reads in each row, counted from `origin`.
    fn slots(&mut self, leaf: Sym<'g>, rows: usize, origin: usize) -> Vec<usize> {
        let first = leaf.as_slots().expect("a leaf reads slots").start - origin;
        match leaf.args().next() {
            Some(index) => {
                self.store.codes(index, rows).iter().map(|&code| first + code as usize).collect()
            }
            None => vec![first; rows],
        }
    }
}

impl Line {
    /// `stack` is the slot of the first scalar.
    fn rows(&self, stack: usize) -> impl Iterator<Item = PriorRow> {
        self.effects.iter().enumerate().map(move |(row, &effect)| {
            let slot = |place: Place| match place {
                Place::Scalar(at) => stack + at,
                Place::ByRow(first) => first + row,
            };
            let slopes = self.slopes.iter().map(|(params, place)| (params[row], slot(*place)));
            PriorRow { effect, residual: slot(self.residual), slopes: slopes.collect() }
        })
    }
}
