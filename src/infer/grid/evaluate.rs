//! The density at every point of a grid.

use std::sync::Arc;

use super::axis::Axis;
use super::bound::{PROBES, PowerLaw};
use super::fit::GridFit;
use crate::engine::{Batch, Schema};
use crate::graph::Points;

/// Points that are evaluated at once.
const CHUNK: usize = 1 << 15;

/// The posterior on `axes`, unless it is 0 at every point.
pub(super) fn evaluate(schema: &Arc<Schema>, density: &Batch, axes: &[Axis]) -> Option<GridFit> {
    let mut values: Vec<Vec<f64>> = axes.iter().map(|axis| axis.values()).collect();
    let mut ln_density = log_densities(schema, density, &values);
    if ln_density.contains(&f64::INFINITY) {
        ln_density = with_infinite_ends(schema, density, axes, &mut values, &ln_density);
    }
    GridFit::new(schema.clone(), values, axes.iter().map(|axis| axis.step()).collect(), ln_density)
}

/// An end of an axis at which the density is somewhere infinite.
struct End {
    axis: usize,
    index: usize,
    bound: f64,
    /// One step inward.
    step: f64,
}

impl End {
    /// The law that the density follows near the bound, at each combination of the other `values`.
    fn laws(
        &self,
        ln_density: impl Fn(&[Vec<f64>]) -> Vec<f64>,
        values: &[Vec<f64>],
    ) -> Vec<PowerLaw> {
        let probes = PROBES.map(|steps| self.bound + steps * self.step);
        let [far, near] = probes.map(|probe| {
            let mut values = values.to_vec();
            values[self.axis] = vec![probe];
            ln_density(&values)
        });
        let distances = probes.map(|probe| (probe - self.bound) / self.step);
        far.into_iter()
            .zip(near)
            .map(|(far, near)| PowerLaw::through(distances, [far, near]))
            .collect()
    }
}

/// The log densities, with each end that `plain` has infinite given its true mass. Its entry of
/// `values` moves inward, to the centre of that mass.
fn with_infinite_ends(
    schema: &Schema,
    density: &Batch,
    axes: &[Axis],
    values: &mut [Vec<f64>],
    plain: &[f64],
) -> Vec<f64> {
    let ln_density = |values: &[Vec<f64>]| log_densities(schema, density, values);
    let shape: Vec<usize> = values.iter().map(Vec::len).collect();
    let positions = |end: &End| {
        let stride: usize = shape[end.axis + 1..].iter().product();
        let index = end.index;
        let length = shape[end.axis];
        (0..plain.len()).filter(move |at| at / stride % length == index)
    };
    let ends = axes.iter().enumerate().flat_map(|(axis, own)| {
        let first = End { axis, index: 0, bound: own.lo, step: own.step() };
        [first, End { axis, index: own.points - 1, bound: own.hi, step: -own.step() }]
    });
    // Where two ends meet, one that is finite elsewhere is infinite too.
    let is_inner = |at: usize, axis: usize| {
        let index = |other: usize| at / shape[other + 1..].iter().product::<usize>() % shape[other];
        (0..shape.len()).all(|other| other == axis || index(other) % (shape[other] - 1) != 0)
    };
    let is_infinite =
        |end: &End| positions(end).any(|at| plain[at] == f64::INFINITY && is_inner(at, end.axis));
    let ends: Vec<End> = ends.filter(is_infinite).collect();
    for end in &ends {
        values[end.axis][end.index] = end.bound + end.step / 4.0;
    }
    for end in &ends {
        let laws =
            end.laws(ln_density, values).into_iter().filter(|law| law.ln_end_density().is_finite());
        let heaviest = laws.max_by(|a, b| a.ln_end_density().total_cmp(&b.ln_end_density()));
        if let Some(law) = heaviest {
            values[end.axis][end.index] = end.bound + law.centre() * end.step;
        }
    }
    let moved = ln_density(values);
    let mut corrected = moved.clone();
    for end in &ends {
        for (at, law) in positions(end).zip(end.laws(ln_density, values)) {
            // As a change, so that a corner gets that of each of its ends.
            corrected[at] += law.ln_end_density() - moved[at];
        }
    }
    corrected
}

fn log_densities(schema: &Schema, density: &Batch, axes: &[Vec<f64>]) -> Vec<f64> {
    let total = axes.iter().map(Vec::len).product();
    let mut ln_density = vec![0.0; total];
    let mut values = vec![0.0; CHUNK.min(total) * axes.len()];
    for (chunk, out) in ln_density.chunks_mut(CHUNK).enumerate() {
        let count = out.len();
        let mut stride = total;
        for (axis, values) in axes.iter().zip(values.chunks_mut(count)) {
            stride /= axis.len();
            fill_axis(axis, stride, chunk * CHUNK, values);
        }
        let points = Points { values: &values, count };
        density.fill(points, out);
        for pair in schema.design.ordered.iter().flat_map(|chain| chain.windows(2)) {
            let crossed =
                points.param(pair[0]).iter().zip(points.param(pair[1])).map(|(a, b)| a >= b);
            out.iter_mut()
                .zip(crossed)
                .filter(|(_, crossed)| *crossed)
                .for_each(|(out, _)| *out = f64::NEG_INFINITY);
        }
    }
    ln_density
}

/// Writes the coordinate along `axis` of the points from the `first` on. It moves to its next value
/// every `stride` points.
fn fill_axis(axis: &[f64], stride: usize, first: usize, values: &mut [f64]) {
    let mut place = first / stride % axis.len();
    let mut held = stride - first % stride;
    let mut rest = values;
    while !rest.is_empty() {
        let count = if stride == 1 { axis.len() - place } else { held }.min(rest.len());
        let (run, later) = rest.split_at_mut(count);
        if stride == 1 {
            run.copy_from_slice(&axis[place..][..count]);
            place = 0;
        } else {
            run.fill(axis[place]);
            place = (place + 1) % axis.len();
            held = stride;
        }
        rest = later;
    }
}
