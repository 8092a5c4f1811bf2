//! What can be wrong with a statement on its rows, said with the row and its data.

use super::statement::Statement;
use super::store::Store;
use super::table::source_of;
use crate::dist::{ArgRole, Case, Censoring, Domain, Remark};
use crate::engine::schema::{Schema, Source};
use crate::error::{Error, Result, err, list};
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
        let about = |error: Error| {
            error.reworded(|why| format!("`{}`: {why}", line.name)).naming([&line.name])
        };
        family.check(args).map_err(about)?;
        for case in self.statement.cases() {
            let Case { test, family, args } = case;
            for (k, &arg) in args.iter().enumerate().filter(|(_, arg)| !arg.has_param()) {
                if let Some((row, value)) =
                    first_outside(store, arg, family.arg(k).domain, test, *rows)
                {
                    return Err(self.at_row(store, row, |place| family.bad_arg(k, value, place)));
                }
            }
            if let Some(censoring) = self.statement.censoring {
                censoring.limits(family, self.statement.variate, args).map_err(about)?;
            }
            if line.is_outcome() {
                self.remarks(store, test)?;
            }
            // A definition may stand left of `~`.
            if line.is_outcome() && !self.statement.variate.has_param() {
                self.outcome(store, case)?;
            }
        }
        if line.is_outcome() { self.scale(store) } else { Ok(()) }
    }

    /// Refuses a bad weight or code of censoring, in the rows that pass `test`.
    fn remarks(&self, store: &mut Store<'g>, test: Sym<'g>) -> Result<()> {
        let &Statement { line, variate, rows, censoring, weight, .. } = self.statement;
        let refuse = |remark: Remark, node: Sym<'g>, row: usize, fault: String| {
            let read =
                Store::read_by(node).into_iter().filter_map(|(_, at)| source_of(self.sources, at));
            let columns: Vec<&str> = read.map(Source::column).collect();
            let from = match columns[..] {
                [] => String::new(),
                _ => format!(", from column {}", list(&columns)),
            };
            let name = remark.line_name(&line.name);
            Err(err!(InvalidValue, "`{name}`{from}, row {}: {fault}", row + 1)
                .naming(columns)
                .at_index(row))
        };
        if let Some((row, value)) = first_outside(store, weight, Domain::NonNegative, test, rows) {
            let fault = format!("{} is not a weight, which is a number from 0 up", number(value));
            return refuse(Remark::Weights, weight, row, fault);
        }
        let Some(censoring @ Censoring { code, upper }) = censoring else { return Ok(()) };
        let mut codes = vec![Censoring::AT_MOST, Censoring::EXACT, Censoring::AT_LEAST];
        codes.extend(upper.map(|_| Censoring::BETWEEN));
        let is_known = code.graph().sum(codes.into_iter().map(|own| censoring.rows(own)));
        if let Some(row) = first_row(store, is_known.not(), test, rows) {
            let fault = format!(
                "{} is not a code of censoring: 0 is exact, 1 a lower limit, -1 an upper limit, and \
                 2 an interval, with `censored({}, upper)`",
                number(store.values(code, rows)[row]),
                line.name
            );
            return refuse(Remark::Censored, code, row, fault);
        }
        let Some(upper) = upper else { return Ok(()) };
        let is_empty = if self.statement.family.is_discrete() {
            upper.less(variate)
        } else {
            variate.less(upper).not()
        };
        let Some(row) = first_row(store, is_empty * censoring.rows(Censoring::BETWEEN), test, rows)
        else {
            return Ok(());
        };
        let [from, to] = [variate, upper].map(|end| number(store.values(end, rows)[row]));
        refuse(Remark::Censored, upper, row, format!("the interval from {from} to {to} is empty"))
    }

    /// Refuses a value that the distribution cannot give, or a limit that it cannot meet.
    fn outcome(
        &self,
        store: &mut Store<'g>,
        Case { test, family, args }: Case<'_, 'g>,
    ) -> Result<()> {
        let &Statement { line, variate, rows, censoring, .. } = self.statement;
        let refuse = |row: usize, value: f64, fault: String| {
            let error = err!(
                InvalidValue,
                "column `{}`, row {}: {} is {fault}, so {} cannot give it",
                line.name,
                row + 1,
                number(value),
                family.title()
            );
            Err(error.naming([&line.name]).at_index(row))
        };
        let with_code = |code: f64| match censoring {
            Some(censoring) => censoring.rows(code),
            None => test.constant(f64::from(code == Censoring::EXACT)),
        };
        let [exact, at_most, at_least] =
            [Censoring::EXACT, Censoring::AT_MOST, Censoring::AT_LEAST].map(with_code);
        let domain = family.domain();
        if let Some((row, value)) =
            first_outside(store, variate, domain, test.truth() * exact, rows)
        {
            return refuse(row, value, format!("not {}", domain.description()));
        }
        let [lo, hi] = family.support(variate, args);
        let sides = [
            (lo, variate.below(lo), exact + at_most, "below"),
            (hi, hi.below(variate), exact + at_least + with_code(Censoring::BETWEEN), "above"),
        ];
        for (edge, is_beyond, matters, side) in sides {
            if !edge.has_param()
                && let Some(row) = first_row(store, is_beyond.mul_no_nan(matters), test, rows)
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
            let value = number(values[row]);
            let widest = number(WIDEST_SCALE);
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
                err!(
                    InvalidValue,
                    "{place}: the log density of {} under `{}` is {}",
                    number(variate),
                    family.text_of_numbers(args),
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

/// The first row in which neither `node` nor `test` is 0. Both depend on data alone.
fn first_row<'g>(
    store: &mut Store<'g>,
    node: Sym<'g>,
    test: Sym<'g>,
    rows: usize,
) -> Option<usize> {
    let both = node.mul_no_nan(test);
    if both.is(0.0) {
        return None;
    }
    store.values(both, rows).iter().position(|&value| value != 0.0)
}

/// The first row that passes `test` and in which `node` is outside `domain`, and its value there.
fn first_outside<'g>(
    store: &mut Store<'g>,
    node: Sym<'g>,
    domain: Domain,
    test: Sym<'g>,
    rows: usize,
) -> Option<(usize, f64)> {
    let ends = [node.range().lo, node.range().hi];
    let is_whole = domain != Domain::Count || store.is_integer(node);
    match node.view() {
        View::Const(value) => domain.first_outside(&[value]).map(|_| (0, value)),
        View::Column(_) if domain.first_outside(&ends).is_none() && is_whole => None,
        _ => {
            let allowed = node.constant(if domain == Domain::Fraction { 0.5 } else { 1.0 });
            let values = store.values(test.select(node, allowed), rows);
            domain.first_outside(&values).map(|row| (row, values[row]))
        }
    }
}
