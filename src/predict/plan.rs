//! A prediction compiled for some draws: the random stages, and then the quantity.

use std::sync::Arc;

use super::averaging::{self, Averaging};
use crate::dist::Family;
use crate::draws::Draws;
use crate::engine::{self, AtNewPoints, Lowering, Need, Source};
use crate::error::Result;
use crate::graph::{DrawTape, Graph, Interval, Sym, View};
use crate::{limits, random};

pub(super) struct Plan {
    pub(super) draws: Draws,
    pub(super) name: String,
    /// What is read from a table, each with the index of its first column.
    pub(super) sources: Vec<(Source, usize)>,
    /// The random quantities, each after those it depends on.
    pub(super) stages: Vec<Stage>,
    pub(super) result: Pass,
    /// The stage whose values the result is, if it is no more than that.
    pub(super) result_stage: Option<usize>,
    pub(super) averaging: Averaging,
    /// Whether it is NaN in a row where not just one of an outcome's conditions holds.
    pub(super) is_conditional: bool,
}

/// What becomes of the random stages, other than the effects of named new groups.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Randomness {
    /// Each gets one value for each draw.
    Simulated,
    /// The quantity is averaged over them.
    Averaged,
}

/// A tape with what it needs only once for these draws.
pub(super) struct Pass {
    pub(super) tape: DrawTape,
    pub(super) hoisted: Vec<f64>,
    pub(super) outputs: usize,
}

impl Pass {
    /// `held` is how many values other passes keep for each draw, which count against the limit.
    pub(super) fn new<'g>(
        draws: &Draws,
        graph: &'g Graph,
        roots: &[Sym<'g>],
        held: usize,
    ) -> Result<Self> {
        let tape = DrawTape::compile(graph, roots);
        let sizes = [draws.count(), held + tape.hoisted() + roots.len()];
        let what = "draws times the parts of the formula";
        limits::check(what, &sizes, limits::STORED_VALUES, "use fewer draws")?;
        Ok(Self { hoisted: tape.hoist(draws.points()), tape, outputs: roots.len() })
    }
}

pub(super) struct Stage {
    pub(super) name: String,
    /// How many earlier stages are of the same line, as for the two effects in `s[home] - s[away]`.
    pub(super) repeat: u64,
    pub(super) family: Arc<dyn Family>,
    pub(super) support: Interval,
    /// Gives the arguments or, if the stage is summed over, the probability of each value.
    pub(super) pass: Pass,
    /// For a new group, the column of codes. A negative code stands for a new label.
    pub(super) code: Option<usize>,
    /// For a fact about groups, the column of their codes.
    pub(super) group: Option<usize>,
    /// The columns that the stage depends on, each with a hash of its name.
    pub(super) reads: Vec<(usize, u64)>,
    pub(super) needs: Vec<Need>,
    pub(super) process: Option<AtNewPoints>,
}

impl Plan {
    pub(super) fn new<'g>(
        draws: &Draws,
        lowering: &Lowering<'g, '_>,
        root: Sym<'g>,
        name: String,
        randomness: Randomness,
    ) -> Result<Self> {
        let averaging = match randomness {
            Randomness::Simulated => Averaging::None,
            Randomness::Averaged => Averaging::choose(lowering, root),
        };
        let mut held = 1;
        let mut pass = |roots: &[Sym<'g>]| {
            let pass = Pass::new(draws, lowering.graph, roots, held)?;
            held += pass.tape.hoisted() + roots.len() + 1;
            Ok::<_, crate::Error>(pass)
        };
        let mut stages: Vec<Stage> = Vec::new();
        for (k, stage) in lowering.stages.iter().enumerate() {
            stages.push(Stage {
                name: stage.line.name.clone(),
                repeat: stages.iter().filter(|other| other.name == stage.line.name).count() as u64,
                family: averaging::family(stage).clone(),
                support: averaging::support(lowering, stage),
                pass: pass(&averaging.roots(k, stage))?,
                code: stage.code,
                group: stage.group,
                needs: stage.needs.clone(),
                process: stage.process.clone(),
                reads: columns_read(lowering, stage, &stages),
            });
        }
        let result = pass(&[root])?;
        let result_stage =
            (0..stages.len()).find(|&k| matches!(root.view(), View::Input(at) if at == k));
        let sources = lowering.sources.clone();
        Ok(Self {
            draws: draws.clone(),
            name,
            sources,
            stages,
            result,
            result_stage,
            averaging,
            is_conditional: false,
        })
    }

    pub(super) fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.stages.iter().map(|stage| &stage.pass).chain([&self.result])
    }

    /// Roughly the operations to evaluate every stage and the quantity once, at one row.
    pub(super) fn work(&self) -> usize {
        let steps: usize = self.passes().map(|pass| pass.tape.steps()).sum();
        (self.draws.count() + 100) * (steps + 20 * self.stages.len() + 10)
    }
}

/// The names of the columns that `source` reads from a table.
pub(super) fn columns_of(source: &Source) -> Vec<String> {
    match source {
        Source::Matrix { name, width } => (1..=*width).map(|k| format!("{name}.{k}")).collect(),
        _ if source.column().is_empty() => Vec::new(),
        _ => vec![source.column().to_owned()],
    }
}

/// The columns that a stage reads, itself or through `earlier` ones. Names stand for positions,
/// so that an outcome has the same noise in every prediction that simulates it.
fn columns_read<'g>(
    lowering: &Lowering<'g, '_>,
    stage: &engine::Stage<'g, '_>,
    earlier: &[Stage],
) -> Vec<(usize, u64)> {
    let hashed = |column: usize| {
        let (source, first) = lowering.sources.iter().rfind(|(_, first)| *first <= column)?;
        Some((column, random::key((column - first) as u64, source.column())))
    };
    let mut reads = Vec::new();
    for node in lowering.graph.walk(&stage.args, Sym::varies) {
        match node.view() {
            View::Column(column) => reads.extend(hashed(column)),
            View::Input(k) => {
                reads.extend(earlier.get(k).into_iter().flat_map(|stage| &stage.reads))
            }
            _ => {}
        }
    }
    reads.sort_unstable();
    reads.dedup();
    reads
}
