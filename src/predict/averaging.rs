//! How a quantity is averaged over the random stages that it depends on.
//!
//! Simulation would add noise to each draw, and so widen every interval. So a stage with a few
//! values is summed over, and a Normal one is integrated by Gauss-Hermite quadrature.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::quadrature::gauss_hermite;
use crate::dist::Family;
use crate::engine::{Lowering, Stage};
use crate::graph::{Interval, Op, Sym, View};

/// Nodes for one Normal stage. They give the mean of `inv_logit(3 z)` to about 1e-4, and that of
/// `exp(3 z)` to rounding.
const MOST_NODES: usize = 32;

/// Fewer nodes than this do worse than simulation, once an sd on the logit scale is 3 or so.
const FEWEST_NODES: usize = 13;

/// Points in the product of all the stages' rules. Simulation takes as many.
const MOST_POINTS: usize = 2500;

pub(super) enum Averaging {
    /// There is nothing to average over.
    None,
    /// Over every combination of the stages' nodes, with a rule for each stage.
    Rules(Vec<Rule>),
    /// Over repeated simulation.
    Replicates,
}

pub(super) enum Rule {
    /// The effect of a named new group, which is drawn and not averaged over.
    Drawn,
    /// Each value in turn, weighted by its probability.
    Values(Vec<f64>),
    /// Standard scores with their weights. If `log`, they are of the stage's logarithm.
    Normal { nodes: Vec<(f64, f64)>, log: bool },
}

impl Rule {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Drawn => 1,
            Self::Values(values) => values.len(),
            Self::Normal { nodes, .. } => nodes.len(),
        }
    }

    /// The rule for a stage, with no Normal nodes yet.
    fn of(lowering: &Lowering<'_, '_>, stage: &Stage<'_, '_>) -> Option<Self> {
        if stage.code.is_some() {
            return Some(Self::Drawn);
        }
        let family = family(stage);
        let support = support(lowering, stage);
        let normal = |log| Self::Normal { nodes: Vec::new(), log };
        match family.name() {
            // Outer nodes would lie past a spline's knots, where hardly any draw does.
            "dnorm" | "dlnorm" if !stage.needs.is_empty() => None,
            "dnorm" if support == Interval::ALL => Some(normal(false)),
            "dlnorm" if support.meet(Interval::POSITIVE) == Interval::POSITIVE => {
                Some(normal(true))
            }
            _ if family.is_discrete() && !stage.args.is_empty() => {
                let [lo, hi] = family.support(stage.args[0], &stage.args);
                let (lo, hi) = (lo.as_const()?.ceil(), hi.as_const()?.floor());
                let values = || (lo as u32..=hi as u32).map(f64::from).collect();
                (hi - lo < MOST_NODES as f64).then(|| Self::Values(values()))
            }
            _ => None,
        }
    }
}

impl Averaging {
    pub(super) fn choose<'g>(lowering: &Lowering<'g, '_>, root: Sym<'g>) -> Self {
        if lowering.stages.iter().all(|stage| stage.code.is_some()) {
            return Self::None;
        }
        let rules = lowering.stages.iter().map(|stage| Rule::of(lowering, stage));
        let Some(mut rules) = rules.collect::<Option<Vec<Rule>>>() else { return Self::Replicates };
        if has_corner(lowering, &rules, root) {
            return Self::Replicates;
        }
        let sizes = |nodes: usize| {
            let size = move |rule: &Rule| match rule {
                Rule::Normal { .. } => nodes,
                _ => rule.len(),
            };
            rules.iter().map(size).fold(1, usize::saturating_mul)
        };
        let choices =
            if is_linear(lowering, &rules, root) { 1..=1 } else { FEWEST_NODES..=MOST_NODES };
        let Some(count) = choices.rev().find(|&count| sizes(count) <= MOST_POINTS) else {
            return Self::Replicates;
        };
        for rule in &mut rules {
            if let Rule::Normal { nodes, .. } = rule {
                *nodes = gauss_hermite(count);
            }
        }
        Self::Rules(rules)
    }

    /// What the pass of stage `k` works out.
    pub(super) fn roots<'g>(&self, k: usize, stage: &Stage<'g, '_>) -> Vec<Sym<'g>> {
        if let Self::Rules(rules) = self
            && let Rule::Values(values) = &rules[k]
        {
            let probability = |&value: &f64| {
                family(stage).guarded(stage.args[0].constant(value), &stage.args).exp()
            };
            return values.iter().map(probability).collect();
        }
        stage.args.clone()
    }
}

pub(super) fn family<'a>(stage: &Stage<'_, 'a>) -> &'a Arc<dyn Family> {
    &stage.line.dist().expect("a stage draws from a distribution").family
}

/// Where the model allows a stage's values.
pub(super) fn support(lowering: &Lowering<'_, '_>, stage: &Stage<'_, '_>) -> Interval {
    lowering.schema.hull(lowering.schema.span(stage.line))
}

/// Whether a Normal stage passes through a step or a corner, which quadrature cannot follow.
fn has_corner<'g>(lowering: &Lowering<'g, '_>, rules: &[Rule], root: Sym<'g>) -> bool {
    let args = lowering.stages.iter().flat_map(|stage| stage.args.iter().copied());
    let roots: Vec<Sym<'g>> = args.chain([root]).collect();
    let mut nodes = root.graph().walk(&roots, |_| true).into_iter();
    nodes.any(|node| {
        matches!(node.view(), View::Op(Op::Less | Op::Max | Op::Abs, _))
            && degree(node, &|k| matches!(rules[k], Rule::Normal { .. })) > 0
    })
}

/// Whether the mean of `root` is its value at the means of the Normal stages.
fn is_linear<'g>(lowering: &Lowering<'g, '_>, rules: &[Rule], root: Sym<'g>) -> bool {
    let degree = |node: Sym<'g>| degree(node, &|k| matches!(rules[k], Rule::Normal { .. }));
    let passes_on_means = |(stage, rule): (&Stage<'g, '_>, &Rule)| match rule {
        Rule::Normal { log, .. } => !log && degree(stage.args[0]) <= 1,
        _ => stage.args.iter().all(|&arg| degree(arg) == 0),
    };
    degree(root) <= 1 && lowering.stages.iter().zip(rules).all(passes_on_means)
}

/// 0 if `root` does not depend on the `counted` stages, 1 if it is linear in them, and else 2.
fn degree(root: Sym<'_>, counted: &dyn Fn(usize) -> bool) -> u8 {
    let mut degrees = FxHashMap::<Sym<'_>, u8>::default();
    for node in root.graph().walk(&[root], |_| true) {
        let degree = match node.view() {
            View::Input(k) => u8::from(counted(k)),
            View::Op(Op::Add | Op::Sub, [a, b, _]) => degrees[&a].max(degrees[&b]),
            View::Op(Op::Mul, [a, b, _]) => degrees[&a] + degrees[&b],
            View::Op(Op::Div, [a, b, _]) => degrees[&a] + 2 * degrees[&b],
            _ => 2 * node.args().map(|arg| degrees[&arg]).max().unwrap_or(0),
        };
        degrees.insert(node, degree.min(2));
    }
    degrees[&root]
}
