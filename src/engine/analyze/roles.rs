//! The part that each parameter plays, which tells a search where other modes may lie.

use super::concavity::is_concave;
use super::effects::{distinct, is_spread};
use crate::arrange::Arrange;
use crate::engine::lower::Statement;
use crate::graph::{DrawTape, Op, Points, Sym, Values, View};

#[derive(Clone, Debug)]
pub(crate) struct Roles {
    /// For each parameter, whether all it does to the outcomes is to set their spread.
    pub(crate) spreads: Vec<bool>,
    /// The parameters that are estimated scales of other parameters.
    pub(crate) scales: Vec<usize>,
    /// The parameters that act on a column inside a curved function, as a change point does.
    pub(crate) nonlinear: Vec<usize>,
    /// Those of them that are inside a sine or cosine.
    pub(crate) periodic: Vec<usize>,
    /// The parameters in which the density may have a kink.
    pub(crate) kinked: Vec<usize>,
    /// The vectors that may have an entry for each hidden state, or each component of a mixture.
    pub(crate) components: Vec<Vec<usize>>,
    /// Whether the log density is provably concave while the spreads and scales are held fixed.
    pub(crate) concave: bool,
    phases: Vec<Phase>,
    /// The position among all the model's parameters of each one here.
    positions: Vec<usize>,
}

/// What a sine or cosine is taken of.
#[derive(Clone, Debug)]
struct Phase {
    params: Vec<usize>,
    tape: DrawTape,
    columns: Vec<Values>,
    rows: usize,
}

/// How the phases of the rows turn along a parameter's knots.
pub(crate) struct Turns {
    /// The most that any turns, from each knot to the next.
    pub(crate) turns: Vec<f64>,
    /// About how many rows turn.
    pub(crate) rows: usize,
    /// The steps of the coarsest even spacing that has all their times, which is vast if none does.
    pub(crate) ticks: f64,
}

/// The range of `times` over the greatest common divisor of their gaps, by Euclid's algorithm.
fn lattice_steps(mut times: Vec<f64>) -> f64 {
    /// The share of the range that may be rounding.
    const ROUNDING: f64 = 1e-7;
    times.retain(|time| time.is_finite());
    times.sort_unstable_by(f64::total_cmp);
    let [first, .., last] = times[..] else { return 0.0 };
    let range = last - first;
    let mut divisor = range;
    for pair in times.windows(2) {
        let mut rest = pair[1] - pair[0];
        while rest > ROUNDING * range {
            let left = divisor % rest;
            (divisor, rest) = (rest, left.min(rest - left));
        }
    }
    if range > 0.0 { range / divisor } else { 0.0 }
}

/// For each of so many `params`, whether all it does to the outcomes is to set their spread.
pub(super) fn spreads(params: usize, statements: &[Statement<'_, '_>]) -> Vec<bool> {
    let mut spreads = vec![false; params];
    let mut locations = vec![false; params];
    for outcome in statements.iter().filter(|statement| statement.line.is_outcome()) {
        for (k, arg) in outcome.args.iter().enumerate() {
            let marks = if is_spread(&**outcome.family, k) { &mut spreads } else { &mut locations };
            arg.params().into_iter().for_each(|at| marks[at] = true);
        }
    }
    spreads.iter().zip(locations).map(|(&spread, location)| spread && !location).collect()
}

impl Roles {
    pub(super) fn of(
        statements: &[Statement<'_, '_>],
        densities: &[Sym<'_>],
        columns: &[Values],
        spreads: Vec<bool>,
        scales: Vec<usize>,
    ) -> Self {
        let outcomes: Vec<_> = statements.iter().filter(|each| each.line.is_outcome()).collect();
        let phases: Vec<Phase> = outcomes.iter().flat_map(|each| phases(each, columns)).collect();
        let periodic = distinct(phases.iter().flat_map(|phase| phase.params.clone()).collect());
        let mut free: Vec<bool> = spreads.iter().map(|spread| !spread).collect();
        scales.iter().for_each(|&at| free[at] = false);
        Self {
            nonlinear: distinct([nonlinear(&outcomes), periodic.clone()].concat()),
            kinked: distinct([kinked(densities), compared(&outcomes)].concat()),
            components: components(statements),
            concave: statements
                .iter()
                .zip(densities)
                .all(|(own, &density)| is_concave(own, density, &free)),
            positions: (0..spreads.len()).collect(),
            spreads,
            scales,
            periodic,
            phases,
        }
    }

    /// Whether the parameter `at` is a spread or a scale.
    pub(crate) fn is_width(&self, at: usize) -> bool {
        self.spreads[at] || self.scales.contains(&at)
    }

    /// The roles of just the parameters at `positions`, which rise, numbered among themselves.
    pub(crate) fn subset(&self, positions: &[usize]) -> Self {
        let among = |all: &[usize]| -> Vec<usize> {
            all.iter().filter_map(|at| positions.binary_search(at).ok()).collect()
        };
        Self {
            spreads: positions.iter().map(|&at| self.spreads[at]).collect(),
            scales: among(&self.scales),
            nonlinear: among(&self.nonlinear),
            periodic: among(&self.periodic),
            kinked: among(&self.kinked),
            components: self.components.iter().map(|vector| among(vector)).collect(),
            concave: self.concave,
            phases: self.phases.clone(),
            positions: positions.to_vec(),
        }
    }

    /// How the rows' phases turn as the parameter `at` goes through the `knots`. `params` are all the
    /// model's.
    pub(crate) fn phase_turns(&self, params: &[f64], at: usize, knots: &[f64]) -> Turns {
        /// Rows that are enough to show how far a column ranges.
        const READ: usize = 4096;
        let at = self.positions[at];
        let count = knots.len();
        let mut values: Vec<f64> =
            params.iter().flat_map(|&value| std::iter::repeat_n(value, count)).collect();
        values[at * count..][..count].copy_from_slice(knots);
        let points = Points { values: &values, count };

        let mut turns = vec![0.0_f64; count.saturating_sub(1)];
        let mut angles = vec![0.0; count];
        let mut turning = 0;
        let mut ticks = 0.0_f64;
        for phase in self.phases.iter().filter(|phase| count > 1 && phase.params.contains(&at)) {
            let hoisted = phase.tape.hoist(points);
            let mut scratch = phase.tape.scratch();
            // An odd stride does not fall in step with groups that take turns.
            let stride = (phase.rows / READ) | 1;
            let mut rows = 0;
            let mut times = Vec::new();
            for row in (0..phase.rows).rev().step_by(stride) {
                let place = (&phase.columns[..], row);
                phase.tape.run(&mut scratch, points, &hoisted, place, &[], &mut angles);
                for (turn, pair) in turns.iter_mut().zip(angles.windows(2)) {
                    *turn = turn.max((pair[1] - pair[0]).abs());
                }
                rows += if angles[0] == angles[count - 1] { 0 } else { stride };
                times.push(angles[count - 1] - angles[count / 2]);
            }
            turning = turning.max(rows);
            ticks = ticks.max(lattice_steps(times));
        }
        Turns { turns, rows: turning, ticks }
    }
}

fn phases<'g>(outcome: &Statement<'g, '_>, columns: &[Values]) -> Vec<Phase> {
    let graph = outcome.variate.graph();
    let nodes = graph.walk(&outcome.args, Sym::has_param).into_iter();
    let mut angles: Vec<Sym<'g>> =
        nodes.filter_map(|node| node.inside(Op::Sin).or(node.inside(Op::Cos))).collect();
    angles.retain(|angle| angle.has_param() && angle.has_column());
    angles.arrange_by_key(|angle| angle.id());
    angles.dedup();
    let phase = |angle: Sym<'g>| Phase {
        params: angle.params(),
        tape: DrawTape::compile(graph, &[angle]),
        columns: columns.to_vec(),
        rows: outcome.rows,
    };
    angles.into_iter().map(phase).collect()
}

fn nonlinear(outcomes: &[&Statement<'_, '_>]) -> Vec<usize> {
    /// Past this many scalars, or entries of vectors, a scan of each costs more than it is likely
    /// to find.
    const MOST: usize = 12;
    let mut scalars = Vec::new();
    let mut entries = Vec::new();
    for &arg in outcomes.iter().flat_map(|outcome| &outcome.args) {
        let unlinked = arg.unlinked();
        let is_curved =
            |node: Sym<'_>| !matches!(node.view(), View::Op(Op::Add | Op::Sub | Op::Mul, _));
        let mut curved =
            arg.graph().walk(&[unlinked], |node| node.has_column() && !is_curved(node));
        curved.retain(|&node| node.has_column() && is_curved(node));
        for node in arg.graph().walk(&curved, Sym::has_param) {
            let found = if node.varies() { &mut entries } else { &mut scalars };
            found.extend(node.as_params().into_iter().flatten());
        }
    }
    [scalars, entries].map(distinct).into_iter().filter(|own| own.len() <= MOST).flatten().collect()
}

fn components(statements: &[Statement<'_, '_>]) -> Vec<Vec<usize>> {
    /// A longer vector is of groups.
    const MOST: usize = 10;
    let is_mixed = |own: &Statement<'_, '_>| {
        own.line.states().is_some() || own.family.any(&|family| family.name() == "mixture")
    };
    if !statements.iter().any(is_mixed) {
        return Vec::new();
    }
    let priors = statements.iter().filter(|own| !own.line.is_outcome());
    priors.map(|own| own.variate.params()).filter(|own| (2..=MOST).contains(&own.len())).collect()
}

/// The parameters that are compared with a column, as in the hinge `(x > k) * (x - k)`.
fn compared(outcomes: &[&Statement<'_, '_>]) -> Vec<usize> {
    let nodes = outcomes.iter().flat_map(|own| own.variate.graph().walk(&own.args, Sym::has_param));
    let tests = nodes.filter(|node| node.has_column() && node.inside(Op::Less).is_some());
    tests.flat_map(Sym::params).collect()
}

fn kinked(densities: &[Sym<'_>]) -> Vec<usize> {
    let Some(first) = densities.first() else { return Vec::new() };
    let nodes = first.graph().walk(densities, Sym::has_param).into_iter();
    let corners = nodes.filter_map(|node| match node.view() {
        View::Op(Op::Abs, [inner, ..]) if inner.range().surrounds(0.0) => Some(inner),
        View::Op(Op::Max, _) => Some(node),
        _ => None,
    });
    distinct(corners.flat_map(Sym::params).collect())
}
