//! Parameters that place a step, and so have no derivative to follow.
//!
//! A comparison that holds a parameter may make a step, as `ifelse(x > k, a, b)` does, or just a
//! hinge, as `(x > k) * (x - k)` does. To tell which, each parameter is moved to where the
//! comparison turns, and the line's arguments are read on both sides.

use std::ops::Range;

use crate::engine::lower::{Statement, Store};
use crate::engine::schema::Schema;
use crate::error::{Result, err, list};
use crate::expr::{Precedence, Token};
use crate::graph::{DrawScratch, DrawTape, Interval, Op, Points, Sym, Values};
use crate::model::Line;
use crate::random;

/// The rows that are tried, evenly spread. A step is nearly always in every row.
const ROWS: usize = 24;

/// Distances on each side of a turn, relative to the parameter. Across the first a hinge changes
/// 10,000 times less than across the second, and a step just as much.
const NEAR: f64 = 1e-13;
const FAR: f64 = 1e-9;

/// A relative change that may be rounding, as where a formula gives way to its limit.
const ROUNDING: f64 = 1e-10;

/// Refuses a parameter that places a step, for a `method` that follows the gradient.
pub(in crate::engine) fn check_smooth<'g>(
    schema: &Schema,
    statements: &[Statement<'g, '_>],
    store: &Store<'g>,
    method: &str,
) -> Result<()> {
    // The comparisons inside densities and CDFs join their pieces smoothly.
    let is_comparison = |token: &Token| match token {
        Token::Call(func) => func.precedence() == Precedence::Comparison,
        _ => false,
    };
    if !schema.spec().lines.iter().flat_map(Line::tokens).any(is_comparison) {
        return Ok(());
    }
    let mut found: Vec<usize> =
        statements.iter().flat_map(|own| stepped(schema, own, store)).collect();
    if found.is_empty() {
        return Ok(());
    }
    found.sort_unstable();
    found.dedup();
    let names = schema.names.pick(found);
    let error = err!(
        Model,
        "the place of a step depends on {}, so the density jumps, and the gradient that `{method}` \
         follows says nothing of that; use `metropolis` or `grid`, or smooth the step, as in \
         `inv_logit((x - k) / width)`",
        list(&names)
    );
    Err(error.naming(names))
}

/// The parameters that place a step in the arguments of `statement`.
fn stepped<'g>(schema: &Schema, statement: &Statement<'g, '_>, store: &Store<'g>) -> Vec<usize> {
    let graph = statement.variate.graph();
    let nodes = graph.walk(&statement.args, Sym::has_param);
    let tests =
        nodes.into_iter().filter(|node| node.has_param() && node.inside(Op::Less).is_some());
    let mut found = Vec::new();
    for test in tests {
        let params = test.params();
        let mut probe = Probe::new(schema, test, &statement.args, &store.columns);
        let spans = schema.spec().params().map(|line| schema.span(line));
        let mut spans = spans.filter(|span| params.iter().any(|at| span.contains(at)));
        // One row at random from each stretch, as an even stride can fall in step with the groups.
        let stride = statement.rows.div_ceil(ROWS).max(1);
        let pick = |first: usize| {
            first + (random::mix(first as u64) % stride.min(statement.rows - first) as u64) as usize
        };
        let rows = (0..statement.rows).step_by(stride).map(pick);
        if spans.any(|span| rows.clone().any(|row| probe.jumps(span.clone(), row))) {
            found.extend(params);
        }
    }
    found
}

/// A comparison and the arguments that hold it, at a point that can be moved.
struct Probe<'a> {
    schema: &'a Schema,
    tape: DrawTape,
    scratch: DrawScratch,
    columns: &'a [Values],
    point: Vec<f64>,
    outputs: usize,
}

impl<'a> Probe<'a> {
    fn new<'g>(schema: &'a Schema, test: Sym<'g>, args: &[Sym<'g>], columns: &'a [Values]) -> Self {
        let tape = DrawTape::compile(test.graph(), &[&[test], args].concat());
        // Multiples of the golden ratio keep any two parameters apart, so that no step is flat by chance.
        let ordinary = |(at, &support): (usize, &Interval)| {
            within(support, ((at + 1) as f64 * 0.618_033_988_749_895).fract() + 0.25)
        };
        let point = schema.design.support.iter().enumerate().map(ordinary).collect();
        Self { schema, scratch: tape.scratch(), tape, columns, point, outputs: 1 + args.len() }
    }

    /// The comparison and then the arguments in `row`, with the parameters of `span` at `value`.
    fn at(&mut self, span: &Range<usize>, value: f64, row: usize) -> Vec<f64> {
        let kept = self.point[span.clone()].to_vec();
        self.point[span.clone()].fill(value);
        let points = Points::one(&self.point);
        let mut outputs = vec![0.0; self.outputs];
        let hoisted = self.tape.hoist(points);
        self.tape.run(&mut self.scratch, points, &hoisted, (self.columns, row), &[], &mut outputs);
        self.point[span.clone()].copy_from_slice(&kept);
        outputs
    }

    /// A value of `span` at which the comparison turns in `row`.
    fn turn(&mut self, span: &Range<usize>, row: usize) -> Option<f64> {
        let support = self.schema.hull(span.clone());
        let sizes = (-10..=20).map(|power| 4f64.powi(power));
        let ladder = sizes.clone().rev().map(|size| -size).chain(sizes);
        let mut ladder = ladder.map(|x| within(support, x));
        let mut before = ladder.next()?;
        let first = self.at(span, before, row)[0];
        let mut after = ladder.find(|&x| {
            let has_turned = self.at(span, x, row)[0] != first;
            before = if has_turned { before } else { x };
            has_turned
        })?;
        for _ in 0..f64::MANTISSA_DIGITS + 2 {
            let middle = before.midpoint(after);
            if self.at(span, middle, row)[0] == first {
                before = middle;
            } else {
                after = middle;
            }
        }
        Some(after)
    }

    fn jumps(&mut self, span: Range<usize>, row: usize) -> bool {
        let Some(turn) = self.turn(&span, row) else { return false };
        let size = turn.abs().max(1e-6);
        let [far_left, left, right, far_right] =
            [-FAR, -NEAR, NEAR, FAR].map(|step| self.at(&span, turn + step * size, row));
        (1..self.outputs).any(|k| {
            let jump = (right[k] - left[k]).abs();
            jump > 0.5 * (far_right[k] - far_left[k]).abs() && jump > ROUNDING * left[k].abs()
        })
    }
}

/// A rising map of the real line onto `support`.
fn within(support: Interval, x: f64) -> f64 {
    let positive = if x < 0.0 { 1.0 / (1.0 - x) } else { 1.0 + x };
    match (support.lo.is_finite(), support.hi.is_finite()) {
        (true, true) => support.lo + (support.hi - support.lo) * positive / (1.0 + positive),
        (true, false) => support.lo + positive,
        (false, true) => support.hi - 1.0 / positive,
        (false, false) => x,
    }
}
