//! Array functions that bring their own derivative rules.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

/// A function from arrays, laid end to end, to one array.
pub(crate) trait Operation: Debug + Send + Sync + RefUnwindSafe {
    /// The length of the output.
    fn len(&self) -> usize;

    /// Roughly the operations in [`Operation::forward`].
    fn work(&self) -> usize;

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
    ) -> (Vec<f64>, Vec<f64>) {
        tangents_by_differences(self, input, output, adjoint, direction)
    }
}

pub(super) fn tangents_by_differences(
    operation: &(impl Operation + ?Sized),
    input: &[f64],
    output: &[f64],
    adjoint: &[f64],
    direction: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    let at = |step: f64| {
        let moved: Vec<f64> = input.iter().zip(direction).map(|(x, d)| x + step * d).collect();
        let mut output = vec![0.0; output.len()];
        let mut input_adjoint = vec![0.0; input.len()];
        let mut kept = Vec::new();
        operation.forward(&moved, &mut output, &mut kept);
        operation.reverse(&moved, &output, &mut kept, adjoint, &mut input_adjoint);
        [output, input_adjoint]
    };
    let mut step = first_step(input, direction);
    let mut sides = [at(-step), at(step)];
    for _ in 0..MOST_RESCALINGS {
        let Some(factor) = rescaling(&sides) else { break };
        step *= factor;
        sides = [at(-step), at(step)];
    }
    let slopes = |k: usize| {
        sides[1][k].iter().zip(&sides[0][k]).map(|(up, down)| (up - down) / (2.0 * step))
    };
    (slopes(0).collect(), slopes(1).collect())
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

/// What to multiply a step by, if the results on its two `sides` differ too little or too much.
fn rescaling([down, up]: &[[Vec<f64>; 2]; 2]) -> Option<f64> {
    let change = |k: usize| {
        let pairs = || up[k].iter().zip(&down[k]);
        let gap: f64 = pairs().map(|(up, down)| (up - down).abs()).sum();
        let size: f64 = pairs().map(|(up, down)| up.abs().max(down.abs())).sum();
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
