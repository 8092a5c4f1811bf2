//! The density at every point of a grid.

use std::sync::Arc;

use super::{Axis, GridFit};
use crate::engine::{Batch, Schema};
use crate::graph::Points;

/// Points that are evaluated at once.
const CHUNK: usize = 1 << 15;

/// The posterior on `axes`, unless it is 0 at every point.
pub(super) fn evaluate(schema: &Arc<Schema>, density: &Batch, axes: &[Axis]) -> Option<GridFit> {
    let mut values: Vec<Vec<f64>> = axes.iter().map(|axis| axis.values()).collect();
    let mut ln_density = log_densities(schema, density, &values);
    // A density may be infinite on a bound and yet have little mass there. The middle of the half
    // step next to the bound then stands for it.
    if ln_density.contains(&f64::INFINITY) {
        for (values, axis) in values.iter_mut().zip(axes) {
            (values[0], values[axis.points - 1]) =
                (axis.lo + axis.step() / 4.0, axis.hi - axis.step() / 4.0);
        }
        ln_density = log_densities(schema, density, &values);
    }
    GridFit::new(schema.clone(), values, axes.iter().map(|axis| axis.step()).collect(), ln_density)
}

fn log_densities(schema: &Schema, density: &Batch, axes: &[Vec<f64>]) -> Vec<f64> {
    let total = axes.iter().map(Vec::len).product();
    let (mut ln_density, mut values) = (vec![0.0; total], vec![0.0; CHUNK.min(total) * axes.len()]);
    for (chunk, out) in ln_density.chunks_mut(CHUNK).enumerate() {
        let (count, mut stride) = (out.len(), total);
        for (axis, values) in axes.iter().zip(values.chunks_mut(count)) {
            stride /= axis.len();
            let (mut place, mut left) =
                (chunk * CHUNK / stride % axis.len(), stride - chunk * CHUNK % stride);
            for value in values {
                *value = axis[place];
                left -= 1;
                if left == 0 {
                    (place, left) = (if place + 1 == axis.len() { 0 } else { place + 1 }, stride);
                }
            }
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
