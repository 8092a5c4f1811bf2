//! Array functions that bring their own derivative rules.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

/// A function from arrays, laid end to end, to one array.
pub(crate) trait Operation: Debug + Send + Sync + RefUnwindSafe {
    /// The length of the output.
    fn len(&self) -> usize;

    /// Roughly the operations in [`Operation::forward`].
    fn work(&self) -> usize;

    /// Whether the inputs are a matrix and a vector, and the output is their product.
    fn is_matrix_times_vector(&self) -> bool {
        false
    }

    /// Fills `output`, with NaN where there is no answer, which makes a density 0. `kept` is this
    /// caller's working memory, and comes to [`Operation::reverse`] as it is left.
    fn forward(&self, input: &[f64], output: &mut [f64], kept: &mut Vec<f64>);

    /// Writes `J' adjoint` into `input_adjoint`, which comes as zeros. `J` is the Jacobian at the
    /// last `forward`. This may be called again with another `adjoint`.
    fn reverse(
        &self,
        input: &[f64],
        output: &[f64],
        kept: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    );

    /// How the output and `J' adjoint` change as the input moves along `direction`. Only Hessians
    /// need this. The default takes central differences of the exact rules.
    fn tangents(
        &self,
        input: &[f64],
        output: &[f64],
        adjoint: &[f64],
        direction: &[f64],
        found: &mut Tangents,
    ) {
        tangents_by_differences(self, input, output, adjoint, direction, found);
    }
}

/// What [`Operation::tangents`] finds. It is used again and again, since for a long series new memory
/// takes as long as the arithmetic.
#[derive(Default)]
pub(crate) struct Tangents {
    pub(crate) of_output: Vec<f64>,
    /// That of `J' adjoint`.
    pub(crate) of_adjoint: Vec<f64>,
    pub(crate) work: [Vec<f64>; 4],
}

/// Makes `memory` so many zeros.
pub(super) fn zeros(memory: &mut Vec<f64>, len: usize) -> &mut [f64] {
    memory.clear();
    memory.resize(len, 0.0);
    memory
}

pub(super) fn tangents_by_differences(
    operation: &(impl Operation + ?Sized),
    input: &[f64],
    output: &[f64],
    adjoint: &[f64],
    direction: &[f64],
    found: &mut Tangents,
) {
    let Tangents { of_output, of_adjoint, work: [moved, kept, other_output, other_adjoint] } =
        found;
    let mut at = |step: f64, [moved_output, input_adjoint]: &mut [&mut [f64]; 2]| {
        moved.clear();
        moved.extend(input.iter().zip(direction).map(|(x, d)| x + step * d));
        input_adjoint.fill(0.0);
        operation.forward(moved, moved_output, kept);
        operation.reverse(moved, moved_output, kept, adjoint, input_adjoint);
    };
    let mut up = [zeros(of_output, output.len()), zeros(of_adjoint, input.len())];
    let mut down = [zeros(other_output, output.len()), zeros(other_adjoint, input.len())];
    let mut step = first_step(input, direction);
    for left in (0..=MOST_RESCALINGS).rev() {
        at(-step, &mut down);
        at(step, &mut up);
        let Some(factor) = rescaling(&down, &up).filter(|_| left > 0) else { break };
        step *= factor;
    }
    let scale = 0.5 / step;
    for (up, down) in up.into_iter().zip(down) {
        up.iter_mut().zip(down).for_each(|(up, down)| *up = (*up - *down) * scale);
    }
}

/// The relative change that balances a central difference's rounding against its truncation: about
/// the cube root of the machine's precision.
const BEST_CHANGE: f64 = 1e-5;

/// How far off that change may be. Either error is then still below 1e-7.
const SLACK: f64 = 30.0;

/// Each rescaling is by at most `1 / BEST_CHANGE`, so these span any input that is not subnormal
/// beside the others.
const MOST_RESCALINGS: usize = 4;

/// A step that changes the inputs by about [`BEST_CHANGE`] of themselves.
fn first_step(input: &[f64], direction: &[f64]) -> f64 {
    let length: f64 = direction.iter().map(|d| d * d).sum();
    let size: f64 = input.iter().zip(direction).map(|(x, d)| (x * d).abs()).sum();
    BEST_CHANGE * if size > 0.0 { size / length } else { length.sqrt().recip() }
}

/// What to multiply a step by, if the results on its two sides differ too little or too much.
fn rescaling(down: &[&mut [f64]; 2], up: &[&mut [f64]; 2]) -> Option<f64> {
    let change = |k: usize| {
        let mut gap = 0.0;
        let mut size = 0.0;
        for (up, down) in up[k].iter().zip(&*down[k]) {
            gap += (up - down).abs();
            size += up.abs().max(down.abs());
        }
        if size == 0.0 { 0.0 } else { gap / size }
    };
    let changes = [change(0), change(1)];
    if !changes.iter().all(|change| change.is_finite()) {
        return Some(SLACK.powi(-2));
    }
    // A result that passes through 0 changes by all of itself at any step, and says nothing.
    let greatest = changes.into_iter().filter(|&change| change < 1.0).reduce(f64::max)?;
    let factor = (BEST_CHANGE / greatest).min(1.0 / BEST_CHANGE);
    Some(factor).filter(|factor| !(1.0 / SLACK..SLACK).contains(factor))
}
