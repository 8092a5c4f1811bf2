//! A prediction compiled for some draws, waiting for its rows.

use std::fmt;
use std::sync::Arc;

use super::Prediction;
use crate::data::Data;
use crate::dist::Family;
use crate::draws::Draws;
use crate::engine::{Generate, Lowering, Source, draw_within};
use crate::error::{Result, err};
use crate::graph::{DrawScratch, DrawTape, Graph, Interval, Sym, Values, View};
use crate::model::Line;
use crate::summary::first_not_finite;
use crate::{limits, random};

/// A [`link`](crate::link) or [`sim`](crate::sim) that is prepared once and then answers any number
/// of tables, from any number of threads. Cloning is cheap.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
/// let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 1000, 42)?;
///
/// let predictor = Sim::new().prepare(&post, "y", 42)?;
/// for x in [1.5, 2.5] {
///     let answer = predictor.predict(&Data::from_columns([("x", [x])])?)?.pi(0.89)?;
///     assert!(answer.lower()[0] < 2.0 * x && 2.0 * x < answer.upper()[0]);
/// }
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
pub struct Predictor(pub(super) Arc<Plan>);

pub(super) struct Plan {
    pub(super) draws: Draws,
    pub(super) name: String,
    pub(super) sources: Vec<(Source, usize)>,
    /// The random quantities, each after those it depends on.
    stages: Vec<Stage>,
    /// The quantity, unless it is simply the last stage.
    result: Option<Pass>,
    seed: u64,
}

/// A tape with what it needs only once for these draws.
struct Pass {
    tape: DrawTape,
    hoisted: Vec<f64>,
    outputs: usize,
}

struct Stage {
    name: String,
    family: &'static Family,
    support: Interval,
    args: Pass,
    /// For a new group, the column of codes. A negative code stands for a new label.
    code: Option<usize>,
}

/// One thread's working memory.
pub(super) struct Workspace {
    /// One for each stage, and then one for the result.
    tapes: Vec<DrawScratch>,
    drawn: Vec<f64>,
    values: Vec<f64>,
}

impl Predictor {
    pub(super) fn of_line(
        draws: &Draws,
        line: &Line,
        generate: Generate,
        seed: u64,
    ) -> Result<Self> {
        let (graph, schema) = (Graph::new(), draws.schema()?);
        let mut lowering = Lowering::unbound(&graph, schema, generate);
        let root = lowering.value(&schema.spec().lines[line.handle.line])?;
        Self::new(draws, &lowering, root, line.name.clone(), seed)
    }

    pub(crate) fn new<'g>(
        draws: &Draws,
        lowering: &Lowering<'g, '_>,
        root: Sym<'g>,
        name: String,
        seed: u64,
    ) -> Result<Self> {
        let mut held = 0;
        let mut pass = |roots: &[Sym<'g>]| {
            let tape = DrawTape::compile(lowering.graph, roots);
            held += tape.hoisted() + roots.len() + 1;
            limits::check(
                "draws times the parts of the formula",
                &[draws.count(), held],
                limits::STORED_VALUES,
                "use fewer draws",
            )?;
            Ok(Pass { hoisted: tape.hoist(draws.points()), tape, outputs: roots.len() })
        };
        let mut stages = Vec::new();
        for stage in &lowering.stages {
            let (line, args) = (stage.line, pass(&stage.args)?);
            let family = line.dist().expect("a stage draws from a distribution").family;
            stages.push(Stage {
                name: line.name.clone(),
                family,
                support: lowering.schema.hull(lowering.schema.span(line)),
                args,
                code: stage.code,
            });
        }
        let result =
            if matches!(root.view(), View::Input(_)) { None } else { Some(pass(&[root])?) };
        Ok(Self(Arc::new(Plan {
            draws: draws.clone(),
            name,
            sources: lowering.sources.clone(),
            stages,
            result,
            seed,
        })))
    }

    /// The prediction at each row of `data`.
    ///
    /// # Errors
    ///
    /// `data` has no rows, lacks a column, has a missing value or a group that was not fitted; or
    /// the job is past the [`limits`].
    pub fn predict(&self, data: &Data) -> Result<Prediction> {
        let (plan, rows) = (&self.0, data.rows());
        if rows == 0 {
            return Err(err!(Shape, "the table to predict `{}` for has no rows", plan.name));
        }
        limits::check(
            "rows to predict",
            &[rows],
            limits::STORED_VALUES / 4,
            "predict them in parts",
        )?;
        limits::check(
            "draws times rows",
            &[plan.draws.count(), rows],
            limits::DRAWS_TIMES_ROWS,
            "use fewer draws, or predict the rows in parts",
        )?;
        let mut columns = Vec::new();
        for (source, first) in &plan.sources {
            columns.resize(*first, Values::default());
            columns.extend(
                source.fetch(plan.draws.schema()?, data)?.into_iter().map(|numbers| numbers.values),
            );
        }
        Ok(Prediction { predictor: self.clone(), columns, rows })
    }
}

impl Plan {
    fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.stages.iter().map(|stage| &stage.args).chain(&self.result)
    }

    /// Roughly the operations for each row.
    pub(super) fn work(&self) -> usize {
        (self.draws.count() + 100)
            * (self.passes().map(|pass| pass.tape.steps()).sum::<usize>()
                + 20 * self.stages.len()
                + 10)
    }

    pub(super) fn workspace(&self) -> Workspace {
        let widest = self.passes().map(|pass| pass.outputs).max().unwrap_or(0);
        let tapes = self.passes().map(|pass| pass.tape.scratch()).collect();
        Workspace {
            tapes,
            drawn: vec![0.0; self.stages.len() * self.draws.count()],
            values: vec![0.0; widest * self.draws.count()],
        }
    }

    /// The quantity at one row, for every draw. The values are finite.
    pub(super) fn row<'w>(
        &self,
        workspace: &'w mut Workspace,
        columns: &[Values],
        row: usize,
    ) -> Result<&'w [f64]> {
        let (Workspace { tapes, drawn, values }, points, count) =
            (workspace, self.draws.points(), self.draws.count());
        for (k, (Stage { name, family, support, args, code }, scratch)) in
            self.stages.iter().zip(&mut *tapes).enumerate()
        {
            let mut rng = match code.map(|code| columns[code][row]) {
                Some(0.0..) => continue,
                Some(label) => {
                    random::stream(random::key(self.seed, "new group"), name, label.to_bits())
                }
                None => random::stream(random::key(self.seed, "sim"), name, row as u64),
            };
            let values = &mut values[..args.outputs * count];
            args.tape.run(scratch, points, &args.hoisted, (columns, row), drawn, values);
            draw_within(
                family,
                values,
                *support,
                &mut rng,
                &mut drawn[k * count..][..count],
                || format!("`{name}`, row {}", row + 1),
            )
            .map_err(|error| error.naming([name]).at_index(row))?;
        }
        let Some((result, scratch)) = self.result.as_ref().zip(tapes.last_mut()) else {
            return Ok(&drawn[drawn.len() - count..]);
        };
        let values = &mut values[..count];
        result.tape.run(scratch, points, &result.hoisted, (columns, row), drawn, values);
        match first_not_finite(values) {
            None => Ok(values),
            Some(draw) => {
                let (name, value) = (&self.name, values[draw]);
                let error = err!(
                    InvalidValue,
                    "`{name}`, row {}, draw {}: the value is {value}; the model does not hold for this row at that draw",
                    row + 1,
                    draw + 1
                );
                Err(error.naming([name]).at_index(row))
            }
        }
    }
}

impl fmt::Debug for Predictor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictor")
            .field("name", &self.0.name)
            .field("draws", &self.0.draws)
            .finish_non_exhaustive()
    }
}
