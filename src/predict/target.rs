//! The line of a model that a prediction is of.

use crate::data::Data;
use crate::error::{Error, Result, err};
use crate::model::{Line, Shape, Spec};

pub(crate) fn find_outcome<'a>(spec: &'a Spec, name: &str) -> Result<&'a Line> {
    spec.outcome_called(name).ok_or_else(|| {
        let known: Vec<_> = spec.outcomes().map(|line| &line.name).collect();
        Error::unknown("outcome", name, &known)
    })
}

/// The line of a defined quantity or a scalar parameter.
pub(super) fn find_defined<'a>(spec: &'a Spec, name: &str) -> Result<&'a Line> {
    let has_value = |line: &&Line| {
        !line.is_outcome()
            && !line.is_hidden()
            && line.shape().is_none_or(|shape| *shape == Shape::Scalar)
    };
    match spec.find(name) {
        Some(line) if has_value(&line) => Ok(line),
        Some(line) if line.is_outcome() => Err(err!(
            UnknownName,
            "`{name}` is an outcome; simulate it with `sim`, or take its mean with `expected`"
        )
        .naming([name])),
        _ => {
            let known: Vec<_> =
                spec.lines.iter().filter(has_value).map(|line| &line.name).collect();
            Err(Error::unknown("defined quantity", name, &known))
        }
    }
}

/// The lines of the outcomes to simulate for `target`: all but the `given` ones.
pub(super) fn simulated_outcomes(
    spec: &Spec,
    target: &Line,
    given: &[String],
) -> Result<Vec<usize>> {
    let mut lines: Vec<usize> = spec.outcomes().map(|line| line.handle.line).collect();
    for name in given {
        let given = find_outcome(spec, name)?;
        if given.handle == target.handle {
            return Err(err!(Setting, "`{name}` cannot be both given and simulated").naming([name]));
        }
        lines.retain(|&line| line != given.handle.line);
    }
    Ok(lines)
}

/// The lines of the discrete values that are summed out, and that `data` lack in some row.
pub(super) fn unknown_states(spec: &Spec, data: &Data) -> Vec<usize> {
    let is_unknown = |line: &&Line| {
        line.states().is_some() && data.find(&line.name).is_none_or(|own| own.missing() > 0)
    };
    spec.outcomes().filter(is_unknown).map(|line| line.handle.line).collect()
}
