//! What a prediction draws at random, where a fit reads the data.

use crate::error::{Result, err, list};
use crate::expr::Process;
use crate::expr::number;
use crate::graph::Sym;
use crate::model::Line;

#[derive(Clone, Debug, Default)]
pub(crate) struct Generate {
    /// The lines of the outcomes to simulate.
    pub(crate) outcomes: Vec<usize>,
    /// The lines of the group effects that are not simply looked up.
    pub(crate) effects: Vec<usize>,
    /// What takes their place.
    pub(crate) groups: GroupChoice,
    /// Whether splines carry on past their outer knots, as they must for a held-out extreme.
    pub(crate) extrapolates: bool,
}

/// Which groups a prediction is for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum GroupChoice {
    /// Those that the table names. One that was not fitted is drawn from the prior.
    #[default]
    New,
    /// The one at the centre of the prior.
    Average,
    /// Any, drawn from the prior.
    Population,
}

/// A random quantity, which is the graph's input with the same position as the stage.
pub(crate) struct Stage<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) args: Vec<Sym<'g>>,
    /// For a new group, the column that is negative in the rows that need it.
    pub(crate) code: Option<usize>,
    /// For a fact about groups, the column of their codes. The rows of a group share its value.
    pub(crate) group: Option<usize>,
    /// What later lines need of a simulated outcome.
    pub(crate) needs: Vec<Need>,
    /// If this is a process, whose values are found for a whole table at once.
    pub(crate) process: Option<AtNewPoints>,
}

/// A process at points that a prediction's table places.
#[derive(Clone, Debug)]
pub(crate) struct AtNewPoints {
    pub(crate) process: std::sync::Arc<Process>,
    pub(crate) wanted: Conditional,
}

/// What is wanted of a process at a new point, given the fitted ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Conditional {
    Draw,
    /// A draw of the curve, without the noise that each row has by itself.
    Curve,
    Mean,
    Sd,
}

/// The values that a use of a simulated outcome can take.
#[derive(Clone, Debug)]
pub(crate) enum Need {
    /// It indexes `vector`, which has entries for these values.
    Level { vector: String, values: Vec<f64> },
    /// It is the argument of a spline with these outer knots.
    Knots([f64; 2]),
}

impl Need {
    /// Refuses the first of the `draws` of `outcome` at this `row` that does not meet the need.
    pub(crate) fn check(&self, outcome: &str, row: usize, draws: &[f64]) -> Result<()> {
        let Some(draw) = draws.iter().position(|&x| !self.allows(x)) else { return Ok(()) };
        let fault = match self {
            Self::Level { vector, values } => {
                let levels: Vec<String> = values.iter().map(|&x| number(x)).collect();
                format!(
                    "is not among the levels of `{vector}`, which are {}; declare it with `levels`",
                    list(&levels)
                )
            }
            Self::Knots([lo, hi]) => format!(
                "is outside the spline's knots, which run from {} to {}; place wider knots",
                number(*lo),
                number(*hi)
            ),
        };
        let error = err!(
            InvalidValue,
            "`{outcome}`, row {}, draw {}: the simulated value {} {fault}, or set `{outcome}` \
             with `Sim::given`",
            row + 1,
            draw + 1,
            number(draws[draw])
        );
        Err(error.naming([outcome]).at_index(row))
    }

    fn allows(&self, x: f64) -> bool {
        match self {
            Self::Level { values, .. } => values.contains(&x),
            Self::Knots([lo, hi]) => (*lo..=*hi).contains(&x),
        }
    }
}
