//! What can be wrong with a statement on its rows, said with the row and its data.

use super::statement::Statement;
use super::store::Store;
use super::table::source_of;
use crate::dist::{ArgRole, Domain};
use crate::engine::schema::{Schema, Source};
use crate::error::{Error, Result, err};
use crate::expr::number;
use crate::graph::{DrawTape, Op, Points, Sym, View};

/// Curvature goes as one over a scale's square. Past this it underflows, and the data seem to say
/// nothing.
const WIDEST_SCALE: f64 = 1e150;

/// The cells of a row that a message shows. More would bury the one at fault.
const SHOWN_CELLS: usize = 6;

pub(super) struct Check<'s, 'g> {
    statement: &'s Statement<'g, 's>,
    schema: &'s Schema,
    sources: &'s [(Source, usize)],
}

impl<'s, 'g> Check<'s, 'g> {
    pub(super) fn of(
        statement: &'s Statement<'g, 's>,
        schema: &'s Schema,
        sources: &'s [(Source, usize)],
    ) -> Self {
        Self { statement, schema, sources }
    }

    /// Checks whatever of the statement depends on data alone.
    pub(super) fn data(&self, store: &mut Store<'g>) -> Result<()> {
        let Statement { line, family, args, rows, .. } = self.statement;
        for (k, &arg) in args.iter().enumerate().filter(|(_, arg)| !arg.has_param()) {
            if let Some((row, value)) = first_outside(store, arg, family.arg(k).domain, *rows) {
                return Err(self.at_row(store, row, |place| family.bad_arg(k, value, place)));
            }
        }
        if line.is_outcome() {
            self.scale(store)?;
            self.outcome(store)?;
        }
        Ok(())
    }

    /// Refuses a value that the distribution cannot give.
    fn outcome(&self, store: &mut Store<'g>) -> Result<()> {
        let &Statement { line, family, variate, ref args, rows, .. } = self.statement;
        let refuse = |row: usize, value: f64, fault: String| {
            let error = err!(
                InvalidValue,
                "column `{}`, row {}: {} is {fault}, so `{}` cannot give it",
                line.name,
                row + 1,
                number(value),
                family.name()
            );
            Err(error.naming([&line.name]).at_index(row))
        };
        if let Some((row, value)) = first_outside(store, variate, family.domain, rows) {
            return refuse(row, value, format!("not {}", family.domain.description()));
        }
        let [lo, hi] = family.support(variate, args);
        for (edge, room, side) in [(lo, variate - lo, "below"), (hi, hi - variate, "above")] {
            if !edge.has_param()
                && room.range().lo < 0.0
                && let Some(row) = store.values(room, rows).iter().position(|&room| room < 0.0)
            {
                let edge = number(store.values(edge, rows)[row]);
                return refuse(row, store.values(variate, rows)[row], format!("{side} {edge}"));
            }
        }
        Ok(())
    }

    /// Refuses an outcome's scale, or a known factor of it, that is too wide to work with.
    fn scale(&self, store: &mut Store<'g>) -> Result<()> {
        let Statement { family, args, rows, .. } = self.statement;
        let Some(scale) = family.arg_with(ArgRole::Scale, args) else { return Ok(()) };
        let factors = match scale.view() {
            View::Op(Op::Mul, [a, b, _]) if scale.has_param() => [a, b],
            _ => [scale; 2],
        };
        let known = |factor: &Sym<'g>| !factor.has_param() && factor.range().hi > WIDEST_SCALE;
        let Some(factor) = factors.into_iter().find(known) else { return Ok(()) };
        let values = store.values(factor, *rows);
        let Some(row) = values.iter().position(|&value| value > WIDEST_SCALE) else {
            return Ok(());
        };
        Err(self.at_row(store, row, |place| {
            let (value, widest) = (number(values[row]), number(WIDEST_SCALE));
            err!(InvalidValue, "{place}: a scale of {value} is above {widest}; rescale the outcome")
        }))
    }

    /// Says why the density is not finite at `point`, if it is not.
    pub(super) fn density_at(&self, point: &[f64], store: &Store<'g>) -> Result<()> {
        let Statement { family, variate, args, rows, .. } = self.statement;
        let roots = [&args[..], &[*variate, self.statement.log_density()]].concat();
        let tape = DrawTape::compile(store.graph, &roots);
        let points = Points::one(point);
        let hoisted = tape.hoist(points);
        let mut scratch = tape.scratch();
        let mut values = vec![0.0; roots.len()];
        for row in 0..*rows {
            tape.run(&mut scratch, points, &hoisted, (&store.columns, row), &[], &mut values);
            let [ref args @ .., variate, density] = values[..] else { continue };
            if density.is_finite() {
                continue;
            }
            let is_outside = |&k: &usize| family.arg(k).domain.first_outside(&[args[k]]).is_some();
            return Err(self.at_row(store, row, |place| {
                if let Some(k) = (0..args.len()).find(is_outside) {
                    return family.bad_arg(k, args[k], place);
                }
                let args: Vec<String> = args.iter().map(|&arg| number(arg)).collect();
                err!(
                    InvalidValue,
                    "{place}: the log density of {} under `{}({})` is {}",
                    number(variate),
                    family.name(),
                    args.join(", "),
                    number(density)
                )
            }));
        }
        Ok(())
    }

    /// The error that `describe` makes of the place: an outcome's row with its data, or a parameter.
    fn at_row(&self, store: &Store<'g>, row: usize, describe: impl FnOnce(&str) -> Error) -> Error {
        let Statement { line, args, .. } = self.statement;
        if !line.is_outcome() {
            let name = &self.schema.names.all[self.schema.span(line).start + row];
            return describe(&format!("the prior of `{name}`")).naming([name]);
        }
        let mut read: Vec<usize> =
            args.iter().flat_map(|&arg| Store::read_by(arg)).map(|(_, at)| at).collect();
        read.sort_unstable();
        read.dedup();
        let cell = |&at: &usize| match source_of(self.sources, at)? {
            Source::Numbers(name) => {
                Some(format!("`{name}` is {}", number(store.columns[at][row])))
            }
            _ => None,
        };
        let cells: Vec<String> = read.iter().filter_map(cell).take(SHOWN_CELLS).collect();
        let mut place = format!("`{}`, row {}", line.name, row + 1);
        if !cells.is_empty() {
            place = format!("{place}, where {}", cells.join(", "));
        }
        describe(&place).naming([&line.name]).at_index(row)
    }
}

/// The first row in which `node`, which depends on data alone, is outside `domain`, and its value.
fn first_outside<'g>(
    store: &mut Store<'g>,
    node: Sym<'g>,
    domain: Domain,
    rows: usize,
) -> Option<(usize, f64)> {
    let ends = [node.range().lo, node.range().hi];
    let is_whole = domain != Domain::Count || store.is_integer(node);
    match node.view() {
        View::Const(value) => domain.first_outside(&[value]).map(|_| (0, value)),
        View::Column(_) if domain.first_outside(&ends).is_none() && is_whole => None,
        _ => {
            let values = store.values(node, rows);
            domain.first_outside(&values).map(|row| (row, values[row]))
        }
    }
}
